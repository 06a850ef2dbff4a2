//! Collects a child's output, and keeps it to its limits, until it is done.

use std::io::{self, PipeReader, Read};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::command::{End, Finished, Limits};
use super::usage::Usage;
use crate::domain::context::{CHECK_EVERY, Cancellation};

const STDERR_KEPT: usize = 32 << 10;
/// Most tests end within this time, and a pipe holds what they print. Waking for each of their
/// writes would cost as much as they do.
const FIRST_WAIT: Duration = Duration::from_millis(2);

/// Standard output and standard error.
pub struct Pipes([PipeReader; 2]);

pub struct Watched {
    pub limit_passed: Option<End>,
    streams: [Stream; 2],
    time: Duration,
    peak_memory: u64,
}

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    cap: usize,
    keeps_end: bool,
    is_cut: bool,
    is_closed: bool,
}

impl Pipes {
    /// Also returns the ends that the child writes to.
    pub fn new() -> io::Result<(Pipes, [OwnedFd; 2])> {
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        Ok((
            Pipes([stdout, stderr]),
            [stdout_end.into(), stderr_end.into()],
        ))
    }

    /// Returns once `done` can be read, a limit is passed, or we are interrupted.
    pub fn watch(
        &self,
        done: BorrowedFd,
        mut usage: Usage,
        limits: Limits,
        cancellation: &Cancellation,
    ) -> io::Result<Watched> {
        let mut streams = [
            Stream {
                cap: limits.output,
                ..Stream::default()
            },
            Stream {
                cap: STDERR_KEPT,
                keeps_end: true,
                ..Stream::default()
            },
        ];
        let (mut passed, mut is_early) = (None, true);
        while passed.is_none() && cancellation.check().is_ok() {
            let open = (0..2)
                .filter(|&at| !is_early && !streams[at].is_closed)
                .collect::<Vec<_>>();
            let mut waited: Vec<_> = open
                .iter()
                .map(|&at| PollFd::new(&self.0[at], PollFlags::IN))
                .collect();
            waited.push(PollFd::new(&done, PollFlags::IN));
            let timeout = if std::mem::take(&mut is_early) {
                FIRST_WAIT
            } else {
                CHECK_EVERY
            };
            match poll(
                &mut waited,
                Some(&Timespec::try_from(timeout).map_err(io::Error::other)?),
            ) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if !waited[open.len()].revents().is_empty() {
                streams
                    .iter_mut()
                    .zip(&self.0)
                    .try_for_each(|(stream, pipe)| stream.read_available(pipe))?;
                break;
            }
            for (&at, _) in open
                .iter()
                .zip(&waited)
                .filter(|(_, fd)| !fd.revents().is_empty())
            {
                streams[at].read_available(&self.0[at])?;
            }
            if usage.since_last_sample() >= CHECK_EVERY {
                passed = usage.limit_passed(limits);
            }
        }
        Ok(Watched {
            limit_passed: passed,
            streams,
            time: usage.started.elapsed(),
            peak_memory: usage.peak_memory(),
        })
    }
}

impl Watched {
    pub fn finished(self, end: End) -> Finished {
        let [stdout, stderr] = self.streams;
        Finished {
            end,
            is_cut: stdout.is_cut,
            stdout: stdout.bytes,
            stderr: stderr.bytes,
            time: self.time,
            peak_memory: self.peak_memory,
        }
    }
}

impl Stream {
    /// Never blocks: a process that the child left behind may hold the pipe open.
    fn read_available(&mut self, mut pipe: &PipeReader) -> io::Result<()> {
        let (kept, waiting) = (self.bytes.len(), rustix::io::ioctl_fionread(pipe)? as usize);
        self.is_closed = waiting == 0;
        self.bytes.resize(kept + waiting, 0);
        pipe.read_exact(&mut self.bytes[kept..])?;
        if let Some(excess @ 1..) = self.bytes.len().checked_sub(self.cap) {
            self.is_cut = true;
            if self.keeps_end {
                drop(self.bytes.drain(..excess))
            } else {
                self.bytes.truncate(self.cap)
            }
        }
        Ok(())
    }
}
