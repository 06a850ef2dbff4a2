//! Reads a finished run or study back from its folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{FOLDER, FORMAT, Oracle, RUN_FILE, Run, STUDY_FILE, UNFINISHED_FILE};
use crate::domain::error::{At, Cause, Result};

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error("{out} holds a study; each of its subjects has a run in {}", out.join("subjects").display())]
    IsAStudy { out: PathBuf },
    #[error("{out} holds no finished run; name the --out folder of one, such as reports/terpcalc")]
    NoRun { out: PathBuf },
    #[error(
        "the run in {out} has not finished; `seed report {out}` stores what it has judged, if anything, and the same command goes on from there"
    )]
    Unfinished { out: PathBuf },
    #[error("{path} is damaged ({source}); run seed into {out} again")]
    DamagedRun {
        path: PathBuf,
        out: PathBuf,
        source: serde_json::Error,
    },
    #[error("{path} is damaged (its parts do not fit together); run seed into {out} again")]
    InconsistentRun { path: PathBuf, out: PathBuf },
    #[error("{path} is damaged ({source}); run the study again")]
    DamagedStudy {
        path: PathBuf,
        source: serde_json::Error,
    },
    #[error(
        "{path} was written by a newer seed (format {format}; this one reads {known}); upgrade to open it"
    )]
    Newer {
        path: PathBuf,
        format: u32,
        known: u32,
    },
}

impl Cause for ReadError {}

/// None if the folder holds no study.
pub fn load_study<T: DeserializeOwned>(out: &Path) -> Result<Option<T>> {
    let path = out.join(FOLDER).join(STUDY_FILE);
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = fs::read(&path).at(&path)?;
    refuse_newer(out, &bytes)?;
    serde_json::from_slice(&bytes).map_err(|source| ReadError::DamagedStudy { path, source }.into())
}

/// The run that `seed analyze` left in a folder; none if it holds anything else.
pub fn load_analysed(folder: &Path) -> Result<Option<Run>> {
    let run = (folder.join(FOLDER).join(RUN_FILE).is_file()).then(|| load(folder));
    Ok(run
        .transpose()?
        .filter(|run| run.oracle == Oracle::Imported))
}

pub fn has_unfinished(out: &Path) -> bool {
    out.join(FOLDER).join(UNFINISHED_FILE).is_file()
}

pub fn load(out: &Path) -> Result<Run> {
    let (path, out) = (out.join(FOLDER).join(RUN_FILE), out.to_owned());
    if out.join(FOLDER).join(STUDY_FILE).is_file() {
        return Err(ReadError::IsAStudy { out }.into());
    } else if !path.is_file() && has_unfinished(&out) {
        return Err(ReadError::Unfinished { out }.into());
    } else if !path.is_file() {
        return Err(ReadError::NoRun { out }.into());
    }
    let bytes = fs::read(&path).at(&path)?;
    refuse_newer(&out, &bytes)?;
    match serde_json::from_slice::<Run>(&bytes) {
        Ok(run) if run.is_consistent() => Ok(run),
        Ok(_) => Err(ReadError::InconsistentRun { path, out }.into()),
        Err(source) => Err(ReadError::DamagedRun { path, out, source }.into()),
    }
}

/// Fails if this JSON names a later format than [`FORMAT`]. Any other damage is left to its reader.
pub(super) fn refuse_newer(out: &Path, bytes: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_slice(bytes).map_or(Ok(()), |Versioned { format }| {
        refuse_format(out, format, FORMAT)
    })
}

/// Fails if a file's `format` is later than `known`, the latest that this version reads.
pub fn refuse_format(path: &Path, format: u32, known: u32) -> Result<()> {
    if format > known {
        let path = path.into();
        Err(ReadError::Newer {
            path,
            format,
            known,
        }
        .into())
    } else {
        Ok(())
    }
}
