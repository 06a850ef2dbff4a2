//! Our side of the runtime's fork server: runs an instrumented program without loading it each time.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{CommandSpec, End, Finished, Limits, Pipes};
use crate::wire::{FORK_SERVER_VARIABLE, REQUEST_BYTES};

const START_LIMIT: Duration = Duration::from_secs(10);

pub struct ForkServer {
    child: duct::Handle,
    leader: Pid,
    socket: UnixStream,
    pipes: Pipes,
    /// A run has left processes or been stopped, so the group must go.
    pub is_spent: bool,
}

impl ForkServer {
    /// Whether the program holds the runtime. One that does not would just run.
    pub fn is_in(launch: &CommandSpec) -> bool {
        let name = regex::bytes::Regex::new(&FORK_SERVER_VARIABLE.to_string_lossy());
        name.is_ok_and(|name| {
            fs::read(launch.located())
                .is_ok_and(|program| program.starts_with(b"\x7fELF") && name.is_match(&program))
        })
    }

    pub fn start(launch: &CommandSpec) -> io::Result<ForkServer> {
        let ((mut socket, theirs), (pipes, ends)) = (UnixStream::pair()?, Pipes::new()?);
        let asked = launch
            .clone()
            .env(OsStr::from_bytes(FORK_SERVER_VARIABLE.to_bytes()), "1");
        let (child, leader) = asked.spawn(Some(theirs.into()), ends)?;
        let is_ready = socket
            .set_read_timeout(Some(START_LIMIT))
            .and_then(|()| socket.read_exact(&mut [0]));
        let fork_server = ForkServer {
            child,
            leader,
            socket,
            pipes,
            is_spent: false,
        };
        is_ready.map(|()| fork_server)
    }

    /// `launch` differs from the first only in the text of its arguments. None if it must be
    /// started in the usual way after all.
    pub fn run(&mut self, launch: &CommandSpec, limits: Limits) -> Option<Finished> {
        let words = launch.args.iter().map(|word| word.as_bytes());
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
        let started = Instant::now();
        self.socket.write_all(&request).ok()?;
        let mut watched = self
            .pipes
            .watch(self.leader, self.socket.as_fd(), started, limits)
            .ok()?;
        super::check_interrupt().ok()?;
        if let Some(limit) = watched.passed.take() {
            return Some(watched.ending(limit));
        }
        let mut answer = [[0; 4]; 2];
        self.socket.read_exact(answer.as_flattened_mut()).ok()?;
        let [status, has_left_some] = answer.map(i32::from_ne_bytes);
        self.is_spent = has_left_some != 0;
        Some(watched.ending(End::Exited(ExitStatus::from_raw(status))))
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        let _ = kill_process_group(self.leader, Signal::KILL);
        let _ = self.child.wait();
    }
}
