//! The temporary folder in which everything is built and run.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::domain::context::Context;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::os::reaper::Reaper;
use crate::os::{Supervisor, files};

const PREFIX: &str = "seed-scratch-";
/// Locked for as long as the folder is in use.
const IN_USE: &str = "in-use";

/// Dropping it ends every process that its supervisor started, and removes the folder.
pub struct Scratch {
    pub path: PathBuf,
    pub supervisor: Supervisor,
    /// See [`Context::executable`].
    pub executable: PathBuf,
    _reaper: Reaper,
    _in_use: File,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot make scratch space in {}: {source}. Set TMPDIR to a folder that you can write to, with room for a build",
    parent.display()
)]
struct NoScratchSpace {
    parent: PathBuf,
    source: io::Error,
}

impl Cause for NoScratchSpace {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl Scratch {
    pub fn create(context: &Context) -> Result<Scratch> {
        let parent = std::env::temp_dir();
        remove_abandoned(&parent);
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(0o700));
        let folder = parent
            .canonicalize()
            .and_then(|parent| builder.tempdir_in(parent));
        let folder = folder.map_err(|source| NoScratchSpace { parent, source })?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let unique = folder.path().to_string_lossy();
        let unique = unique.rsplit(PREFIX).next().unwrap_or_default();
        let tag = format!("SEED_RUN_{unique}_{}", now.as_nanos());
        let _reaper = Reaper::start(&context.executable, &tag, folder.path())?;
        let path = folder.keep();
        // It takes its name only once it is locked, so that no other run finds it unlocked.
        let in_use = tempfile::NamedTempFile::new_in(&path).at(&path)?;
        in_use.as_file().lock().at(&path)?;
        Ok(Scratch {
            _in_use: in_use.persist(path.join(IN_USE)).at(&path)?,
            supervisor: Supervisor::new(&context.cancellation).in_scratch(&path, &tag)?,
            executable: context.executable.clone(),
            path,
            _reaper,
        })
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
            files::remove(&entry.path());
        }
    }
}
