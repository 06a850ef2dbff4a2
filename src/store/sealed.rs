//! Files that travel between machines, and so carry a hash of their content: a line with that
//! and the format's version, then JSON.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::domain::error::{At, Result};

const FORMAT: u32 = 1;

/// Whole or not at all. Returns the hash.
pub fn write(path: &Path, content: &impl Serialize) -> Result<String> {
    let json = serde_json::to_vec(content).at(path)?;
    let (hash, draft) = (
        blake3::hash(&json).to_string(),
        path.with_extension("draft"),
    );
    let mut file = fs::File::create(&draft).at(path)?;
    writeln!(file, "seed {FORMAT} {hash}")
        .and_then(|()| file.write_all(&json))
        .at(path)?;
    fs::rename(draft, path).at(path).map(|()| hash)
}

/// With its hash. Fails with what is wrong with the file, as a predicate.
pub fn read<T: DeserializeOwned>(path: &Path) -> std::result::Result<(T, String), String> {
    let bytes = fs::read(path).map_err(|why| format!("cannot be read ({why})"))?;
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
            Err("was written by a newer seed".into())
        }
        ["seed", _, sealed] if sealed == hash => Ok((
            serde_json::from_slice(json).map_err(|why| format!("is damaged ({why})"))?,
            hash,
        )),
        _ => Err("is damaged".into()),
    }
}
