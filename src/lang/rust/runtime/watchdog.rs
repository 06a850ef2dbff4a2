//! Keeps each row of a `call` unit to its limits of time and memory. Time spent waiting for a
//! processor does not count, so that a busy machine makes no hangs.

use std::os::raw::c_int;
use std::os::unix::io::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::reports::Reports;
use crate::{system, wire};

const SAMPLE_EVERY_MILLISECONDS: c_int = 2;
/// `ps` is dear, so it is asked only about a row that has run for this long.
const QUIET_TIME: Duration = Duration::from_millis(8);
/// A row whose state cannot be learnt is charged this part of the elapsed time, so that it ends.
const LEAST_SHARE: u32 = 50;

#[derive(Clone, Copy)]
pub struct Watchdog {
    memory_cap: u64,
    /// The parent reads all that it needs from `/proc`. Otherwise the child limits its own processor
    /// time with a timer, and the parent asks `ps` whether it sleeps and how much memory it holds.
    uses_proc: bool,
}

struct Sample {
    /// As `ps` has it: `S` for asleep, `Z` for exited.
    state: char,
    resident_bytes: u64,
}

impl Watchdog {
    pub fn new(memory_cap: u64) -> Watchdog {
        let is_allowed = cfg!(all(target_os = "linux", not(portable)));
        Watchdog {
            memory_cap,
            uses_proc: is_allowed && from_proc(system::getpid()).is_some(),
        }
    }

    /// In the child.
    pub fn start_row(self, limit: Duration) {
        if !self.uses_proc {
            let value = system::Timeval {
                seconds: limit.as_secs() as i64,
                microseconds: limit.subsec_micros().into(),
            };
            // SAFETY: it reads two times from where there are two.
            unsafe { system::setitimer(system::ITIMER_PROF, &[Default::default(), value], 0) };
        }
    }

    /// Whether a child with this wait status was ended by its timer.
    pub fn has_timed_out(status: c_int) -> bool {
        status & 0x7f == system::SIGPROF
    }

    /// In the parent: waits for the child to end, or returns the row that passed a limit, and which.
    /// The child holds the other end of `alive`.
    pub fn wait(
        self,
        child: c_int,
        alive: &UnixStream,
        reports: &Reports,
        limit_of: &dyn Fn(usize) -> Option<Duration>,
    ) -> Option<(usize, u64)> {
        let mut ended = system::PollFd {
            fd: alive.as_raw_fd(),
            events: system::POLLIN,
            returned: 0,
        };
        let (mut watched, mut row_started, mut spent) =
            (usize::MAX, Instant::now(), Duration::ZERO);
        let (mut last_sample, mut last_cpu) = (Instant::now(), Duration::ZERO);
        // SAFETY: one descriptor is passed, and it is open.
        while unsafe { system::poll(&mut ended, 1, SAMPLE_EVERY_MILLISECONDS) } <= 0 {
            let (row, now) = (reports.row(), Instant::now());
            if !self.uses_proc && row == watched && now - row_started < QUIET_TIME {
                continue;
            }
            let cpu = if self.uses_proc {
                cpu_time(child)
            } else {
                Duration::ZERO
            };
            let (elapsed, used) = (now - last_sample, cpu.saturating_sub(last_cpu));
            (last_sample, last_cpu) = (now, cpu);
            let Some(limit) = limit_of(row).filter(|_| row == watched) else {
                (watched, row_started, spent) = (row, now, Duration::ZERO);
                continue;
            };
            let sample = if self.uses_proc {
                Some(from_proc(child)?)
            } else {
                from_ps(child)
            };
            spent += match sample.as_ref().map(|sample| sample.state) {
                Some('Z') => return None,
                // On macOS, `I` is a sleep of over 20 seconds.
                Some('S' | 'I') => elapsed,
                Some(_) => used,
                None => elapsed / LEAST_SHARE,
            };
            if sample.is_some_and(|sample| sample.resident_bytes > self.memory_cap) {
                return Some((row, wire::OUT_OF_MEMORY));
            } else if spent > limit {
                return Some((row, wire::HUNG));
            }
        }
        None
    }
}

/// See proc_pid_stat(5).
fn from_proc(process: c_int) -> Option<Sample> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit(") ").next()?.split(' ');
    Some(Sample {
        state: fields.next()?.chars().next()?,
        resident_bytes: fields.nth(20)?.parse::<u64>().ok()? * system::getpagesize() as u64,
    })
}

fn from_ps(process: c_int) -> Option<Sample> {
    let mut ps = Command::new("ps");
    ps.args(["-o", "state=", "-o", "rss=", "-p", &process.to_string()]);
    let printed = String::from_utf8(ps.output().ok()?.stdout).ok()?;
    let mut fields = printed.split_whitespace();
    Some(Sample {
        state: fields.next()?.chars().next()?,
        resident_bytes: fields.next()?.parse::<u64>().ok()? * 1024,
    })
}

#[cfg(target_os = "linux")]
fn cpu_time(process: c_int) -> Duration {
    let (mut clock, mut time) = (0, system::Timespec::default());
    // SAFETY: both calls only write to the variables passed.
    unsafe {
        if system::clock_getcpuclockid(process, &mut clock) == 0 {
            system::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.seconds as u64, time.nanoseconds as u32)
}

#[cfg(not(target_os = "linux"))]
fn cpu_time(_: c_int) -> Duration {
    Duration::ZERO
}
