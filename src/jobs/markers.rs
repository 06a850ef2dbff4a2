//! `seed mark`, `apply` and `revert`.

use std::fs;
use std::path::{Path, PathBuf};

use super::choice::{Choice, Origin};
use super::list;
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::{self, Fault};
use crate::markers::{self, Texts};
use crate::os::files;
use crate::subject::{self, applied, config};

pub struct MarkedCopy {
    /// The folder that takes the place of the subject's.
    pub root: PathBuf,
    pub faults: usize,
    pub files: usize,
    pub first_number: usize,
}

#[derive(Debug, thiserror::Error)]
enum MarkerError {
    #[error("--out {} is in use; name a new or empty folder", out.display())]
    OutInUse { out: PathBuf },
    #[error("`seed mark` writes generated faults; leave out `--faults`")]
    NotGenerated,
    #[error("--app {} is not a folder; name one with marked sources, as `seed mark` writes", app.display())]
    NotAFolder { app: PathBuf },
    #[error("{} has no markers; `seed mark` writes a copy with markers", app.display())]
    NoMarkers { app: PathBuf },
    #[error("{cause}; `seed list --app {} --count all` lists the markers", app.display())]
    NoSuchMarker { cause: String, app: PathBuf },
}

impl Cause for MarkerError {}

/// Writes a copy of the subject with the planned faults as markers.
pub fn mark(
    mut choice: Choice,
    out: &Path,
    context: &Context,
    events: Events,
) -> Result<MarkedCopy> {
    if files::is_in_use(out) {
        return Err(MarkerError::OutInUse { out: out.into() }.into());
    } else if *choice.origin.get_or_insert(Origin::Generated) != Origin::Generated {
        return Err(MarkerError::NotGenerated.into());
    }
    let app = choice.open_to_plan(context)?;
    let (faults, subject) = (list::plan(&app, &choice, events)?, &app.subject);
    // All markers are read, since a number that any file has taken would join two faults into one.
    let root = subject.pristine.path_of(&subject.root);
    let mut texts = markers::read_marked(&root, subject::markable_files(&root, &subject.config))?;
    texts.extend(subject.texts_of(faults.iter())?);
    let (marked, first_number) = markers::mark(&texts, &Vec::from_iter(&faults))?;
    let root = subject.copy_into(out)?;
    for (file, text) in &marked {
        fs::write(root.join(file), text).at(root.join(file))?;
    }
    Ok(MarkedCopy {
        root,
        faults: faults.len(),
        files: marked.len(),
        first_number,
    })
}

/// Applies the fault that `typed` names, in place. Returns it, with the texts that it is an edit of.
pub fn apply(typed: &str, app: &Path) -> Result<(Fault, Texts)> {
    applied::refuse_if_applied(folder(app)?)?;
    let config = config::load(app, None)?;
    let texts = markers::read_marked(app, subject::markable_files(app, &config))?;
    let mut faults = markers::faults(&texts)?;
    if faults.is_empty() {
        return Err(MarkerError::NoMarkers { app: app.into() }.into());
    }
    let position = fault::find(typed, &Vec::from_iter(&faults));
    let fault = faults.swap_remove(position.map_err(|cause| MarkerError::NoSuchMarker {
        cause,
        app: app.into(),
    })?);
    applied::apply(app, &fault, &texts).map(|()| (fault, texts))
}

/// Returns the id of the fault that was applied, if one was.
pub fn revert(app: &Path) -> Result<Option<String>> {
    applied::revert(folder(app)?)
}

fn folder(app: &Path) -> Result<&Path> {
    if app.is_dir() {
        Ok(app)
    } else {
        Err(MarkerError::NotAFolder { app: app.into() }.into())
    }
}
