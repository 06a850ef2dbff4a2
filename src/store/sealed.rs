//! Files that are copied between machines, and so carry a checksum: a first line with the format's
//! version and a hash of the rest, then JSON.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic;
use crate::domain::error::{At, Result};

const FORMAT: u32 = 1;

/// What is wrong with a file. The caller puts the file's name before this text, and advice after.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("cannot be read ({source})")]
    Io { source: io::Error },
    #[error("was written by a newer seed")]
    Newer,
    #[error("is damaged ({source})")]
    Json { source: serde_json::Error },
    #[error("is damaged")]
    WrongHash,
}

/// Writes the file whole or not at all, and returns the hash of its content.
pub fn write(path: &Path, content: &impl Serialize) -> Result<String> {
    let json = serde_json::to_vec(content).at(path)?;
    let hash = blake3::hash(&json).to_string();
    atomic::write(path, &path.with_extension("draft"), |file| {
        writeln!(file, "seed {FORMAT} {hash}")?;
        file.write_all(&json)
    })?;
    Ok(hash)
}

/// Returns the file's content, and the hash of that.
pub fn read<T: DeserializeOwned>(path: &Path) -> std::result::Result<(T, String), Unreadable> {
    let bytes = fs::read(path).map_err(|source| Unreadable::Io { source })?;
    let (seal, json) = bytes.split_at(
        bytes
            .iter()
            .position(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1),
    );
    let (seal, hash) = (
        String::from_utf8_lossy(seal),
        blake3::hash(json).to_string(),
    );
    match Vec::from_iter(seal.split_whitespace())[..] {
        ["seed", format, _] if format.parse().is_ok_and(|format: u32| format > FORMAT) => {
            Err(Unreadable::Newer)
        }
        ["seed", _, sealed] if sealed == hash => Ok((
            serde_json::from_slice(json).map_err(|source| Unreadable::Json { source })?,
            hash,
        )),
        _ => Err(Unreadable::WrongHash),
    }
}
