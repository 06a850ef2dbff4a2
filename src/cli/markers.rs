//! `seed mark`, `apply` and `revert`.

use super::arguments::{Apply, Mark, Revert};
use super::progress::with_progress;
use super::{context, print};
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::jobs::markers;
use crate::report::diff;

pub fn mark(mark: &Mark) -> Result<()> {
    let marked = with_progress(|events| {
        markers::mark(mark.faults.choice(), &mark.out, &context()?, events)
    })?;
    let (faults, files) = (
        counted(marked.faults, "fault"),
        counted(marked.files, "file"),
    );
    let (copy, first) = (marked.root.display(), marked.first_number);
    print(|to| {
        writeln!(
            to,
            "Marked {faults} in {files} of {copy}, numbered from {first}."
        )?;
        writeln!(to, "To judge them: seed --app {copy} --count all")?;
        writeln!(to, "To try one:    seed apply {first} --app {copy}")
    })
}

pub fn apply(apply: &Apply) -> Result<()> {
    let (fault, texts) = markers::apply(&apply.fault, &apply.app)?;
    print(|to| {
        write!(to, "{}", diff::of(&fault, &texts))?;
        writeln!(
            to,
            "Applied fault {}. To undo it: seed revert --app {}",
            fault.id,
            apply.app.display()
        )
    })
}

pub fn revert(revert: &Revert) -> Result<()> {
    let reverted = markers::revert(&revert.app)?;
    print(|to| match reverted {
        Some(fault) => writeln!(to, "Reverted fault {fault}."),
        None => writeln!(to, "No fault is applied in {}.", revert.app.display()),
    })
}
