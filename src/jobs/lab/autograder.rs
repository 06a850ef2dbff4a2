//! `seed lab autograder`: the folder that Gradescope builds an autograder from.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::key::Key;
use super::{DATA, KEY, set_up, write_file};
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Result};
use crate::os::files;

#[derive(Debug, thiserror::Error)]
enum AutograderError {
    #[error("--out {} is in use; name a new or empty folder", .0.display())]
    InUse(PathBuf),
    #[error("--out {} is inside the key or a handout; name a folder of its own, which students never get", .0.display())]
    Inside(PathBuf),
}

impl Cause for AutograderError {}

/// Writes the two scripts, the key and this very program into `out`.
pub fn write(lab: &Path, out: &Path, context: &Context) -> Result<()> {
    let key = Key::open(lab)?;
    let (terms, folder) = (&key.settings.terms, key.folder.canonicalize().at(lab)?);
    let whole = std::path::absolute(out).at(out)?;
    let existing = whole.ancestors().find_map(|own| own.canonicalize().ok());
    if files::is_in_use(out) {
        return Err(AutograderError::InUse(out.into()).into());
    } else if (existing.unwrap_or_default().ancestors())
        .any(|own| own == folder || own.join(DATA).exists())
    {
        return Err(AutograderError::Inside(out.into()).into());
    }
    for entry in walkdir::WalkDir::new(&folder) {
        let from = entry.at(&folder)?.into_path();
        let to = out
            .join(KEY)
            .join(from.strip_prefix(&folder).unwrap_or(&from));
        if from.is_dir() {
            fs::create_dir_all(&to).at(&to)?;
        } else {
            fs::copy(&from, &to).at(&to)?;
        }
    }
    // A zip file may lose the permission to run a program.
    let seed = "chmod +x \"$here/seed\"\n\"$here/seed\" --version\n";
    let set_up = set_up::toolchain(terms, &folder.join(&terms.subject)) + seed;
    for (name, content) in [
        ("setup.sh", set_up.into_bytes()),
        (
            "run_autograder",
            include_bytes!("set_up/run_autograder").into(),
        ),
        (
            "seed",
            fs::read(&context.executable).at(&context.executable)?,
        ),
    ] {
        let path = out.join(name);
        write_file(&path, content)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).at(&path)?;
    }
    Ok(())
}
