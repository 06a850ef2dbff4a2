//! Child processes: each in a group of its own, under limits, and gone when its run is.

pub mod control;
pub mod daemon;
pub mod fork_server;
pub mod fork_server_pool;
pub mod pipes;
pub mod port;
pub mod reaper;
pub mod usage;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use daemon::Daemon;
pub use fork_server::ForkServer;
use pipes::Pipes;
use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, getrlimit, kill_process_group, pidfd_open, setrlimit,
};
use serde::{Deserialize, Serialize};

use crate::domain::error::{At, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C, SIGTERM and SIGHUP end the run in good order.
pub fn catch_interrupts() {
    // Without a handler the default action still ends us, and the reaper cleans up.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
}

/// Many faults crash, and none of them should leave a core file.
pub fn forbid_core_dumps() {
    let maximum = getrlimit(Resource::Core).maximum;
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum,
        },
    );
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) {
        Err(crate::domain::error::Interrupted.into())
    } else {
        Ok(())
    }
}

/// Sleeps, but not through an interrupt.
pub fn pause(length: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = length.checked_sub(started.elapsed()) {
        check_interrupt()?;
        std::thread::sleep(left.min(LOOK_EVERY));
    }
    check_interrupt()
}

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
    /// There was more output than the limit.
    pub is_cut: bool,
    /// The last of it.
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

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).trim_end().to_owned()
    }
}

const LOOK_EVERY: Duration = Duration::from_millis(25);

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

    /// A relative path is taken from the folder in which the program runs.
    fn located(&self) -> OsString {
        if self.program.as_encoded_bytes().contains(&b'/') {
            self.dir.join(&self.program).into()
        } else {
            self.program.clone()
        }
    }

    pub fn run(&self, limits: Limits) -> Result<Finished> {
        self.run_to(None, limits)
    }

    /// Sends both output streams to a new file, to which others may append meanwhile.
    pub fn run_logged(&self, log: &Path, limits: Limits) -> Result<Finished> {
        File::create(log).at(log)?;
        self.run_to(
            Some(File::options().append(true).open(log).at(log)?),
            limits,
        )
    }

    fn run_to(&self, log: Option<File>, limits: Limits) -> Result<Finished> {
        check_interrupt()?;
        let finished = self.supervise(log, limits);
        // Whatever an interrupted child did says nothing about the subject.
        check_interrupt()?;
        finished.at(&self.program)
    }

    fn spawn(
        &self,
        stdin: Option<OwnedFd>,
        [stdout, stderr]: [OwnedFd; 2],
    ) -> io::Result<(duct::Handle, Pid)> {
        let (dir, env) = (self.dir.clone(), self.env.clone());
        let command = duct::cmd(self.located(), &self.args);
        let started = stdin
            .map_or_else(|| command.stdin_null(), |stdin| command.stdin_file(stdin))
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked()
            .before_spawn(move |command| {
                command.current_dir(&dir).process_group(0);
                command.envs(reaper::temporary().map(|folder| ("TMPDIR", folder)));
                command.envs(env.iter().cloned()).env(reaper::tag(), "1");
                // A backtrace costs a thousand times as much as the panic that asks for it.
                command.env_remove("RUST_BACKTRACE");
                Ok(())
            })
            .start();
        let child = started.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::other("no such program; is it installed and on the PATH?")
            }
            _ => error,
        })?;
        let leader = Pid::from_raw(child.pids()[0] as i32).ok_or(io::ErrorKind::NotFound)?;
        Ok((child, leader))
    }

    fn supervise(&self, log: Option<File>, limits: Limits) -> io::Result<Finished> {
        let (pipes, ends) = Pipes::new()?;
        let ends = match log {
            Some(log) => [log.try_clone()?.into(), log.into()],
            None => ends,
        };
        let started = Instant::now();
        let (child, leader) = self.spawn(None, ends)?;
        let exit = pidfd_open(leader, PidfdFlags::empty()).map_err(io::Error::from);
        let watched = exit.and_then(|exit| pipes.watch(leader, exit.as_fd(), started, limits));
        // The leader is not reaped yet, so the group's number is still ours.
        let _ = kill_process_group(leader, Signal::KILL);
        let (status, watched) = (child.wait()?.status, watched?);
        let end = watched.passed.unwrap_or(End::Exited(status));
        Ok(watched.ending(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limits: Limits) -> Finished {
        CommandSpec::new("sh", "/")
            .args(["-c", script])
            .run(limits)
            .unwrap()
    }

    #[test]
    fn output_and_status_are_collected() {
        let finished = shell("echo out; echo err >&2; exit 3", Limits::NONE);
        assert_eq!(
            (finished.stdout_text(), finished.stderr_text()),
            ("out\n".into(), "err".into())
        );
        assert_eq!(finished.code(), Some(3));
    }

    #[test]
    fn spinning_sleeping_and_flooding_all_run_out_of_time() {
        let limits = Limits {
            time: Duration::from_millis(50),
            output: 10,
            ..Limits::NONE
        };
        for script in ["while :; do :; done", "sleep 600; :", "yes"] {
            let finished = shell(script, limits);
            assert_eq!(finished.end, End::OutOfTime, "{script}");
            assert!(finished.stdout.len() <= 10);
        }
    }

    #[test]
    fn a_grandchild_that_hoards_memory_is_stopped() {
        let limits = Limits {
            memory: 50 << 20,
            ..Limits::NONE
        };
        let script = "head -c 2000000000 /dev/zero | tail; :";
        assert_eq!(shell(script, limits).end, End::OutOfMemory);
    }

    #[test]
    fn what_a_child_leaves_behind_is_killed() {
        let left = shell("sleep 600 & echo $!", Limits::NONE).stdout_text();
        let command_line = format!("/proc/{}/cmdline", left.trim());
        let is_gone = || std::fs::read(&command_line).unwrap_or_default().is_empty();
        let mut patience = (0..1000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
        assert!(patience.any(|_| is_gone()));
    }
}
