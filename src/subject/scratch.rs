//! The temporary folder in which everything is built and run.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::domain::error::{At, Result};
use crate::lang::rust::tools;
use crate::os::reaper;
use crate::os::reaper::Reaper;

const PREFIX: &str = "seed-scratch-";
/// Locked for as long as the folder is in use.
const IN_USE: &str = "in-use";

pub struct Scratch {
    pub path: PathBuf,
    _reaper: Reaper,
    _in_use: File,
}

impl Scratch {
    pub fn create() -> Result<Scratch> {
        let parent = std::env::temp_dir();
        let parent = parent.canonicalize().at(&parent)?;
        remove_abandoned(&parent);
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(&parent).at(&parent)?;
        let _reaper = Reaper::start(folder.path())?;
        let path = folder.keep();
        // It takes its name only once it is locked, so that no other run finds it unlocked.
        let in_use = tempfile::NamedTempFile::new_in(&path).at(&path)?;
        in_use.as_file().lock().at(&path)?;
        let _in_use = in_use.persist(path.join(IN_USE)).at(&path)?;
        let scratch = Scratch {
            path,
            _reaper,
            _in_use,
        };
        let (own, tools) = (
            std::env::current_exe().at("seed")?,
            scratch.folder("tools")?,
        );
        for name in [tools::COMPILER, tools::RUNNER, tools::SPARER] {
            symlink(&own, tools.join(name)).at(&tools)?;
        }
        Ok(scratch)
    }

    /// A folder of this name, made if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join(name);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(folder)
    }
}

/// Reclaims what runs left when they were killed together with their reapers.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && File::open(entry.path().join(IN_USE)).is_ok_and(|file| file.try_lock().is_ok())
        {
            reaper::remove(&entry.path());
        }
    }
}
