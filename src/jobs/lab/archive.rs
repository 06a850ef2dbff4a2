//! Unpacks zip files that nobody has checked.

use std::fs::{self, File};
use std::io::ErrorKind::{
    self, AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory, QuotaExceeded,
    StorageFull,
};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::leftovers::is_hidden;
use crate::domain::context::Cancellation;
use crate::domain::error::{At, Result};
use crate::domain::text::counted;

/// The most that may be unpacked.
#[derive(Clone, Copy)]
pub struct Room {
    pub bytes: u64,
    pub files: usize,
}

pub const FOR_A_CLASS: Room = Room {
    bytes: 2048 << 20,
    files: 200_000,
};
pub const FOR_A_STUDENT: Room = Room {
    bytes: 100 << 20,
    files: 20_000,
};

const ABOUT_A_NAME: [ErrorKind; 5] = [
    AlreadyExists,
    InvalidFilename,
    InvalidInput,
    IsADirectory,
    NotADirectory,
];

/// The names of the entries that were left out, each with why; or why the whole archive is refused.
pub type Unpacked = std::result::Result<Vec<(String, &'static str)>, String>;

impl Room {
    /// Opens an archive that fits, and takes its size off. The sizes that it declares may be lies, so
    /// its entries must be read with [`copy`].
    pub fn open<R: Read + Seek>(&mut self, zip: R) -> std::result::Result<ZipArchive<R>, String> {
        let mut archive = ZipArchive::new(zip).map_err(unreadable)?;
        let mut bytes = 0u64;
        for at in 0..archive.len().min(self.files) {
            bytes = bytes.saturating_add(archive.by_index_raw(at).map_err(unreadable)?.size());
        }
        if bytes > self.bytes || archive.len() > self.files {
            return Err(format!(
                "is too large: unpacked, it may have {} and {} MiB",
                counted(self.files, "file"),
                self.bytes >> 20
            ));
        }
        self.bytes -= bytes;
        self.files -= archive.len();
        Ok(archive)
    }
}

pub fn unreadable(why: impl std::fmt::Display) -> String {
    format!("cannot be unpacked ({why})")
}

/// Copies the content of an entry, but no more than it declares.
pub fn copy(
    archive: &mut ZipArchive<impl Read + Seek>,
    at: usize,
    to: &mut impl Write,
) -> io::Result<()> {
    let entry = archive.by_index(at)?;
    let size = entry.size();
    if io::copy(&mut entry.take(size + 1), to)? > size {
        return Err(io::Error::other("a file is larger than it says"));
    }
    Ok(())
}

/// None for a name that could lead out of the folder, or into another student's.
fn inside(name: &str) -> Option<PathBuf> {
    // Some programs on Windows write its own separator.
    let parts = Vec::from_iter(name.split(['/', '\\']));
    let is_absolute = parts[0].is_empty() || parts[0].ends_with(':');
    let named = parts.iter().filter(|part| !["", "."].contains(part));
    (!is_absolute && !parts.contains(&"..")).then(|| named.collect())
}

/// Writes plain files only, and only under `into`. Hidden ones, such as git's, are of no use.
pub fn unpack(
    zip: &Path,
    into: &Path,
    room: &mut Room,
    cancellation: &Cancellation,
) -> Result<Unpacked> {
    let opened = File::open(zip).map_err(unreadable);
    let mut archive = match opened.and_then(|file| room.open(BufReader::new(file))) {
        Ok(archive) => archive,
        Err(why) => return Ok(Err(why)),
    };
    fs::create_dir_all(into).at(into)?;
    let mut left_out = Vec::new();
    for at in 0..archive.len() {
        cancellation.check()?;
        let Ok((name, is_link, is_folder)) = archive.by_index_raw(at).and_then(|entry| {
            Ok((
                entry.name()?.into_owned(),
                entry.is_symlink(),
                entry.is_dir(),
            ))
        }) else {
            return Ok(Err(unreadable("a file's name is damaged")));
        };
        match inside(&name) {
            _ if is_folder => {}
            None => left_out.push((name, "its path leads out of the archive")),
            Some(path) if path.ancestors().any(is_hidden) => {}
            Some(_) if is_link => left_out.push((name, "it is a link")),
            Some(path) => match create(&into.join(path)) {
                Ok(mut file) => match copy(&mut archive, at, &mut file) {
                    Err(error) if ![StorageFull, QuotaExceeded].contains(&error.kind()) => {
                        return Ok(Err(unreadable(error)));
                    }
                    copied => copied.at(into)?,
                },
                Err(error) if ABOUT_A_NAME.contains(&error.kind()) => {
                    left_out.push((name, "its name is taken, or too long"));
                }
                Err(error) => return Err(error).at(into),
            },
        }
    }
    Ok(Ok(left_out))
}

fn create(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)
}

/// The folder that is all that `folder` holds, as when a whole folder was zipped.
pub fn only_folder(folder: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(folder).ok()?.flatten();
    let first = entries.next()?.path();
    (first.is_dir() && entries.next().is_none()).then_some(first)
}
