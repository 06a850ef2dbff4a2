//! A program to start, the limits that it runs under, and how it ended.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A program to start, in `seed`'s own environment plus `env`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommandSpec {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub dir: PathBuf,
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Time spent computing or waiting, but not time spent queueing for a processor.
    pub time: Duration,
    pub memory: u64,
    /// Bytes of standard output to keep.
    pub output: usize,
}

impl Limits {
    pub const NONE: Limits = Limits {
        time: Duration::MAX,
        memory: u64::MAX,
        output: usize::MAX,
    };

    pub fn of_time(time: Duration) -> Limits {
        Limits {
            time,
            ..Limits::NONE
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    OutOfTime,
    OutOfMemory,
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    /// There was more standard output than the limit allows.
    pub is_cut: bool,
    /// Only its end is kept.
    pub stderr: Vec<u8>,
    pub time: Duration,
    pub peak_memory: u64,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.code() == Some(0)
    }

    /// None if it was killed, by us or by a signal.
    pub fn code(&self) -> Option<i32> {
        match self.end {
            End::Exited(status) => status.code(),
            _ => None,
        }
    }

    /// Whether something outside ended it, as the system does when memory is short.
    pub fn was_killed(&self) -> bool {
        matches!(self.end, End::Exited(status) if is_kill(status))
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).trim_end().to_owned()
    }
}

impl CommandSpec {
    pub fn new(program: impl Into<OsString>, dir: impl Into<PathBuf>) -> CommandSpec {
        CommandSpec {
            program: program.into(),
            dir: dir.into(),
            ..CommandSpec::default()
        }
    }

    pub fn args<T: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = T>) -> CommandSpec {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> CommandSpec {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The same, as the last arguments of another command, unless that has no words.
    pub fn started_by(self, words: &[OsString]) -> CommandSpec {
        let mut args = [words, &[self.program], &self.args].concat();
        CommandSpec {
            program: args.remove(0),
            args,
            ..self
        }
    }

    /// A relative path is taken from the folder in which the program runs.
    pub(super) fn located(&self) -> OsString {
        if self.program.as_encoded_bytes().contains(&b'/') {
            self.dir.join(&self.program).into()
        } else {
            self.program.clone()
        }
    }
}

/// A shell reports a command's death by a signal as 128 plus its number.
pub fn is_kill(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    matches!(
        signal,
        Some(libc::SIGKILL | libc::SIGTERM | libc::SIGBUS | libc::SIGXFSZ)
    )
}
