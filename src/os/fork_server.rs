//! Our side of a fork server: an instrumented program that is loaded once, stops before any of its
//! own code has run, and forks for each test. The messages are described in `protocol`.

use std::ffi::OsStr;
use std::fs;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::command::{CommandSpec, End, Finished, Limits};
use super::pipes::Pipes;
use super::protocol::{FORK_SERVER_VARIABLE, REQUEST_BYTES};
use super::supervisor::{Child, Supervisor};
use super::usage::Usage;

const START_LIMIT: Duration = Duration::from_secs(10);

pub struct ForkServer {
    child: Child,
    socket: UnixStream,
    pipes: Pipes,
    /// A test was stopped or left processes behind, so the whole group must be ended.
    pub is_spent: bool,
}

impl ForkServer {
    /// Whether the program has a fork server in it. One that has none would just run.
    pub fn is_in(spec: &CommandSpec) -> bool {
        let name = regex::bytes::Regex::new(&FORK_SERVER_VARIABLE.to_string_lossy());
        name.is_ok_and(|name| {
            fs::read(spec.located())
                .is_ok_and(|program| program.starts_with(b"\x7fELF") && name.is_match(&program))
        })
    }

    /// None if the program declines, as it does where the system refuses what it needs.
    pub fn start(supervisor: &Supervisor, spec: &CommandSpec) -> Option<ForkServer> {
        let ((mut socket, theirs), (pipes, ends)) = (UnixStream::pair().ok()?, Pipes::new().ok()?);
        let variable = OsStr::from_bytes(FORK_SERVER_VARIABLE.to_bytes());
        let spec = spec.clone().env(variable, "1");
        let child = supervisor.spawn(&spec, Some(theirs.into()), ends).ok()?;
        socket.set_read_timeout(Some(START_LIMIT)).ok()?;
        socket.read_exact(&mut [0]).ok()?;
        Some(ForkServer {
            child,
            socket,
            pipes,
            is_spent: false,
        })
    }

    /// `spec` differs from the one it was started with only in the text of its arguments. None if
    /// the test must be started in the usual way after all.
    pub fn run(
        &mut self,
        supervisor: &Supervisor,
        spec: &CommandSpec,
        limits: Limits,
    ) -> Option<Finished> {
        let words = spec.args.iter().map(|word| word.as_bytes());
        let mut request: Vec<u8> = words
            .clone()
            .flat_map(|word| [word, &[0]])
            .flatten()
            .copied()
            .collect();
        if request.len() > REQUEST_BYTES || words.flatten().any(|&byte| byte == 0) {
            return None;
        }
        request.resize(REQUEST_BYTES, 0);
        self.is_spent = true;
        let usage = Usage::new(supervisor.platform, self.child.leader, Instant::now());
        self.socket.write_all(&request).ok()?;
        let watched = self
            .pipes
            .watch(self.socket.as_fd(), usage, limits, &supervisor.cancellation)
            .ok()?;
        supervisor.cancellation.check().ok()?;
        if let Some(limit) = watched.limit_passed {
            return Some(watched.finished(limit));
        }
        let mut answer = [[0; 4]; 2];
        self.socket.read_exact(answer.as_flattened_mut()).ok()?;
        let [status, has_left_processes] = answer.map(i32::from_ne_bytes);
        self.is_spent = has_left_processes != 0;
        Some(watched.finished(End::Exited(ExitStatus::from_raw(status))))
    }
}
