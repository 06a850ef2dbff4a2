//! Why a job stopped. Each module declares its own errors, and [`Error`] carries any of them.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Why a job stopped. Its text says what failed, where, and what to do.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    cause: Box<dyn std::error::Error + Send + Sync>,
}

/// What has to be mended after an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag, or a file that the user wrote.
    Input,
    /// The subject, which does not build or pass its tests with no fault in it.
    Subject,
    /// The machine: a full disk, a missing permission, or a tool that is missing or failed.
    Machine,
    /// Nothing: the job was cancelled, and can be resumed.
    Interrupted,
}

/// For a build or a test that fails with no fault in the subject.
pub const COPY_ADVICE: &str = "seed works in a copy of the project. If that needs files from outside it, name them in seed.toml: copy = [\"../data\"]";

pub type Result<T> = std::result::Result<T, Error>;

/// An error that one module declares.
pub trait Cause: std::error::Error + Send + Sync + 'static {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Input
    }
}

impl<C: Cause> From<C> for Error {
    fn from(cause: C) -> Error {
        Error {
            kind: cause.kind(),
            cause: Box::new(cause),
        }
    }
}

impl Error {
    /// What has to be mended.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether a job on any other subject would fail too.
    pub(crate) fn stops_every_job(&self) -> bool {
        let file = self.cause.downcast_ref::<FileError>();
        self.kind == ErrorKind::Interrupted || file.is_some_and(|file| is_full(&file.source))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Error {}

#[derive(Debug, thiserror::Error)]
#[error("interrupted; run the same command to go on from here")]
pub struct Interrupted;

impl Cause for Interrupted {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Interrupted
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {source}{}", path.display(), advice(source))]
struct FileError {
    path: PathBuf,
    source: io::Error,
}

impl Cause for FileError {
    fn kind(&self) -> ErrorKind {
        use io::ErrorKind::{InvalidData, IsADirectory, NotADirectory, NotFound};
        match self.source.kind() {
            NotFound | NotADirectory | IsADirectory | InvalidData => ErrorKind::Input,
            _ => ErrorKind::Machine,
        }
    }
}

fn is_full(error: &io::Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded)
}

/// A sentence to append to a failure of the machine; empty if there is no usual remedy.
pub fn advice(error: &io::Error) -> &'static str {
    use io::ErrorKind::{OutOfMemory, PermissionDenied, ReadOnlyFilesystem, WouldBlock};
    /// ENFILE and EMFILE, which have these numbers on Linux and macOS, and no `io::ErrorKind`.
    const TOO_MANY_FILES: [Option<i32>; 2] = [Some(23), Some(24)];
    match error.kind() {
        _ if is_full(error) => {
            ". Make room (scratch space is under TMPDIR), then run the same command to go on from here"
        }
        PermissionDenied | ReadOnlyFilesystem => {
            ". Give your user access to it, or choose another place: --out for results, TMPDIR for scratch space"
        }
        OutOfMemory | WouldBlock => ". The machine is short of memory or processes; lower --jobs",
        _ if TOO_MANY_FILES.contains(&error.raw_os_error()) => {
            ". Raise the limit on open files (`ulimit -n`), or lower --jobs"
        }
        _ => "",
    }
}

/// Names the file that a system call failed on.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| {
            let (path, source) = (path.as_ref().to_owned(), source.into());
            FileError { path, source }.into()
        })
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_failure_of_the_machine_names_the_path_and_a_remedy() {
        for (number, remedy) in [
            (Errno::NOSPC, "Make room"),
            (Errno::DQUOT, "Make room"),
            (Errno::ACCESS, "Give your user access"),
            (Errno::ROFS, "choose another place"),
            (Errno::MFILE, "ulimit -n"),
            (Errno::AGAIN, "lower --jobs"),
        ] {
            let error = Err::<(), _>(number).at("some/file").unwrap_err();
            let text = error.to_string();
            assert!(
                text.starts_with("some/file: ") && text.contains(remedy),
                "{text}"
            );
            assert_eq!(error.kind(), ErrorKind::Machine);
            assert_eq!(error.stops_every_job(), remedy == "Make room");
        }
    }
}
