//! A child that stays while several tests use it, as a server does.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{CommandSpec, End, LOOK_EVERY, Limits, check_interrupt, usage};
use crate::domain::error::{At, Result};

const GLANCE_EVERY: Duration = Duration::from_micros(200);

/// Dropping it ends its whole group.
pub struct Daemon {
    child: duct::Handle,
    leader: Pid,
}

impl Daemon {
    /// Both output streams go to a new file.
    pub fn start(launch: &CommandSpec, log: &Path) -> Result<Daemon> {
        check_interrupt()?;
        File::create(log).at(log)?;
        let open = || File::options().append(true).open(log).at(log);
        let (child, leader) = launch
            .spawn(None, [open()?.into(), open()?.into()])
            .at(&launch.program)?;
        Ok(Daemon { child, leader })
    }

    /// It is not reaped, so that the group's number stays ours.
    pub fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(self.leader), options), Ok(None))
    }

    /// Does `work`, which waits on the child. The child is killed if it passes a limit meanwhile.
    /// Returns that limit too, and the most memory seen.
    pub fn watch<T>(
        &self,
        limits: Limits,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Option<End>, u64)> {
        let (working, done) = mpsc::channel::<()>();
        let mut usage = usage::Usage::new(self.leader, Instant::now());
        let (mut passed, watched) = (None, &mut usage);
        let result = std::thread::scope(|scope| {
            let passed = &mut passed;
            scope.spawn(move || {
                while done.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                    *passed = watched.limit_passed(limits);
                    if passed.is_some() || check_interrupt().is_err() {
                        return self.signal(Signal::KILL);
                    }
                }
            });
            let _working = working;
            work()
        });
        check_interrupt().map(|()| (result, passed, usage.peak_memory))
    }

    /// Waits a while for it to finish what it does after answering.
    pub fn settle(&self) {
        wait_while(Duration::from_millis(500), || usage::is_busy(self.leader));
    }

    /// Lets it write out what it has gathered.
    pub fn stop_gently(self) {
        self.signal(Signal::TERM);
        wait_while(Duration::from_secs(10), || !self.has_exited());
    }

    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.leader, signal);
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.child.wait();
    }
}

fn wait_while(longest: Duration, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while holds() && started.elapsed() < longest && check_interrupt().is_ok() {
        std::thread::sleep(GLANCE_EVERY.max(started.elapsed() / 8));
    }
}
