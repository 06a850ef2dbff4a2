//! A child that stays, and exchanges lines with us on a socket that is its standard input.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};

use super::command::{CommandSpec, End, Limits};
use crate::domain::context::CHECK_EVERY;

use super::supervisor::{Child, Supervisor, new_log};
use super::usage::Usage;
use crate::domain::error::{At, Result};

/// Dropping it ends its whole process group, and those of its delegates.
pub struct Coprocess {
    supervisor: Supervisor,
    child: Child,
    socket: BufReader<UnixStream>,
    /// Processes that work for it, each forked by the one before and leading a group of its own.
    delegates: Vec<Pid>,
    /// The most memory that was seen while the last line was awaited.
    pub peak_memory: u64,
}

pub enum Received {
    Line(Vec<u8>),
    /// The last delegate, or else the child, has been killed for this.
    Passed(End),
    Exited,
}

impl Coprocess {
    /// Both output streams go to a new file.
    pub fn start(supervisor: &Supervisor, spec: &CommandSpec, log: &Path) -> Result<Coprocess> {
        let (ours, theirs) = UnixStream::pair().at(&spec.program)?;
        ours.set_read_timeout(Some(CHECK_EVERY)).at(&spec.program)?;
        Ok(Coprocess {
            child: supervisor.spawn(spec, Some(theirs.into()), new_log(log)?)?,
            supervisor: supervisor.clone(),
            socket: BufReader::new(ours),
            delegates: Vec::new(),
            peak_memory: 0,
        })
    }

    /// If the child has gone, the next `receive` says so.
    pub fn send(&mut self, line: &str) {
        let _ = self
            .socket
            .get_mut()
            .write_all(format!("{line}\n").as_bytes());
    }

    /// Limits apply to this process, until it is forgotten.
    pub fn delegate(&mut self, process: i32) {
        self.delegates.extend(Pid::from_raw(process));
    }

    pub fn forget_delegate(&mut self) {
        self.delegates.pop();
    }

    /// The next line that is not empty.
    pub fn receive(&mut self, limits: Limits) -> Result<Received> {
        let watched = *self.delegates.last().unwrap_or(&self.child.leader);
        let mut usage = Usage::new(self.supervisor.platform, watched, Instant::now());
        let mut line = Vec::new();
        loop {
            let read = self.socket.read_until(b'\n', &mut line);
            self.supervisor.cancellation.check()?;
            self.peak_memory = usage.peak_memory();
            match read.map_err(|error| error.kind()) {
                Ok(_) if line == b"\n" => line.clear(),
                Ok(_) if line.ends_with(b"\n") => return Ok(Received::Line(line)),
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) if !self.child.has_exited() => {
                    if let Some(limit) = usage.limit_passed(limits) {
                        let _ = kill_process_group(watched, Signal::KILL);
                        return Ok(Received::Passed(limit));
                    }
                }
                _ => return Ok(Received::Exited),
            }
        }
    }
}

impl Drop for Coprocess {
    fn drop(&mut self) {
        for &delegate in &self.delegates {
            let _ = kill_process_group(delegate, Signal::KILL);
        }
    }
}
