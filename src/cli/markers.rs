//! `seed mark`, `apply` and `revert`.

use std::fs;
use std::path::Path;

use super::arguments::{Apply, Mark, Revert};
use super::progress::Progress;
use super::{is_in_use, print};
use crate::domain::error::{At, Error, Result};
use crate::domain::event::Events;
use crate::domain::fault;
use crate::domain::fault::Fault;
use crate::domain::text::counted;
use crate::jobs::run;
use crate::jobs::run::Origin;
use crate::markers;
use crate::report::diff;
use crate::subject::{self, applied, config};
use crate::suites::covering::listing::Scope;

pub fn mark(mark: &Mark) -> Result<()> {
    let out = &mark.out;
    if is_in_use(out) {
        return Err(Error::Input(format!(
            "--out {} is in use; name a new or empty folder",
            out.display()
        )));
    }
    let subject = mark.faults.open_subject()?;
    let mut choice = mark.faults.choice(&subject)?;
    if choice
        .origin
        .replace(Origin::Generated)
        .is_some_and(|origin| origin != Origin::Generated)
    {
        return Err(Error::Input(
            "`seed mark` writes generated faults; leave out `--faults`".into(),
        ));
    }
    let progress = Progress::new();
    let faults = run::list(&subject, &choice, Events(&|event| progress.show(event)))?;
    drop(progress);
    // A number that any file has taken would join two faults into one.
    let root = subject.pristine.path_of(&subject.root);
    let mut texts = markers::read_marked(&root, subject::markable_files(&root, &subject.config))?;
    texts.extend(subject.texts_of(faults.iter())?);
    let (marked, first) = markers::mark(&texts, &Vec::from_iter(&faults))?;
    let copy = subject.copy_into(out)?;
    for (file, text) in &marked {
        fs::write(copy.join(file), text).at(copy.join(file))?;
    }
    print(|to| {
        let (count, copy) = (counted(faults.len(), "fault"), copy.display());
        writeln!(
            to,
            "Marked {count} in {} of {copy}, numbered from {first}.",
            counted(marked.len(), "file")
        )?;
        writeln!(to, "To judge them: seed --app {copy} --count all")?;
        writeln!(to, "To try one:    seed apply {first} --app {copy}")
    })
}

pub fn apply(apply: &Apply) -> Result<()> {
    let root = folder(&apply.app)?;
    applied::refuse_if_applied(root)?;
    let texts = markers::read_marked(
        root,
        subject::markable_files(root, &config::load(root, Scope::default())?),
    )?;
    let faults = markers::faults(&texts)?;
    let (listed, shown): (Vec<&Fault>, _) = (faults.iter().collect(), root.display());
    let position = fault::find(&apply.fault, &listed).map_err(|cause| {
        Error::Input(if faults.is_empty() {
            format!("{shown} has no markers; `seed mark` writes a copy that has")
        } else {
            format!("{cause}; `seed list --app {shown} --count all` lists the markers")
        })
    })?;
    applied::apply(root, &faults[position], &texts)?;
    print(|to| {
        write!(to, "{}", diff::of(&faults[position], &texts))?;
        writeln!(
            to,
            "Applied fault {}. To undo it: seed revert --app {shown}",
            faults[position].id
        )
    })
}

pub fn revert(revert: &Revert) -> Result<()> {
    let reverted = applied::revert(folder(&revert.app)?)?;
    print(|to| match reverted {
        Some(fault) => writeln!(to, "Reverted fault {fault}."),
        None => writeln!(to, "No fault is applied in {}.", revert.app.display()),
    })
}

fn folder(app: &Path) -> Result<&Path> {
    if app.is_dir() {
        Ok(app)
    } else {
        Err(Error::Input(format!(
            "--app {} is not a folder; name one with marked sources, as `seed mark` writes",
            app.display()
        )))
    }
}
