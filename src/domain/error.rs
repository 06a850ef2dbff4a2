//! Why a command stopped. Each kind has its own exit code.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Wrong usage or input.
    #[error("{0}")]
    Input(String),
    /// The subject does not build, or does not pass, with no fault in it.
    #[error("{0}")]
    Subject(String),
    #[error("interrupted; run the same command to go on from here")]
    Interrupted,
    #[error("{}: {source}{}", path.display(), advice(source))]
    File { path: PathBuf, source: io::Error },
}

impl Error {
    /// Whether another subject could still be run: not after an interrupt, or on a full disk.
    pub fn is_the_subjects(&self) -> bool {
        match self {
            Error::Input(_) | Error::Subject(_) => true,
            Error::File { source, .. } => advice(source).is_empty(),
            Error::Interrupted => false,
        }
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            ". Make room (scratch space is under TMPDIR), then run the same command to go on from here"
        }
        _ => "",
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Names the file or program that a system call failed on.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::File {
            path: path.as_ref().to_owned(),
            source: source.into(),
        })
    }
}
