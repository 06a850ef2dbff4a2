//! What the standard library lacks for files.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::domain::error::{At, Result};

/// Removes a file or a folder, even one in which a test has left read-only folders. Says whether it
/// is gone.
pub fn remove(path: &Path) -> bool {
    if fs::remove_file(path).is_err() && fs::remove_dir_all(path).is_err() {
        for entry in walkdir::WalkDir::new(path).into_iter().flatten() {
            if entry.file_type().is_dir() {
                let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700));
            }
        }
        let _ = fs::remove_dir_all(path);
    }
    !path.exists()
}

/// Makes an empty folder, in place of whatever is there.
pub fn recreate_folder(folder: &Path) -> Result<()> {
    remove(folder);
    fs::create_dir_all(folder).at(folder)
}

/// Fails as a write to a full disk would, if the folder's disk has less room than this.
pub fn require_free_space(folder: &Path, bytes: u64) -> Result<()> {
    let disk = rustix::fs::statvfs(folder).at(folder)?;
    // Some network file systems report no size at all.
    if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes {
        return Err(rustix::io::Errno::NOSPC).at(folder);
    }
    Ok(())
}

/// Fails if this much cannot be written in the folder. Only a write shows a quota.
pub fn require_room(folder: &Path, bytes: u64) -> Result<()> {
    let mut file = tempfile::tempfile_in(folder).at(folder)?;
    io::copy(&mut io::repeat(1).take(bytes), &mut file).at(folder)?;
    file.sync_data().at(folder)
}

/// Writes a file, and makes its folder if need be.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
    fs::write(path, content).at(path)
}

/// Whether something other than an empty folder is there.
pub fn is_in_use(path: &Path) -> bool {
    path.exists() && !fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}
