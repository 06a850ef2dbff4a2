//! A child that stays while several tests use it, as a server does.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::command::{CommandSpec, End, Limits};
use super::supervisor::{Child, Supervisor, new_log};
use super::usage::Usage;
use crate::domain::context::CHECK_EVERY;
use crate::domain::error::Result;

const SHORTEST_WAIT: Duration = Duration::from_micros(200);

/// Dropping it ends its whole process group.
pub struct Daemon<'a> {
    supervisor: &'a Supervisor,
    child: Child,
}

impl<'a> Daemon<'a> {
    /// Both output streams go to a new file.
    pub fn start(supervisor: &'a Supervisor, spec: &CommandSpec, log: &Path) -> Result<Daemon<'a>> {
        let child = supervisor.spawn(spec, None, new_log(log)?)?;
        Ok(Daemon { supervisor, child })
    }

    pub fn has_exited(&self) -> bool {
        self.child.has_exited()
    }

    /// Does `work`, which waits on the child. The child is killed if it passes a limit meanwhile.
    /// Returns that limit too, and the most memory seen.
    pub fn watch<T>(
        &self,
        limits: Limits,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Option<End>, u64)> {
        let (working, done) = mpsc::channel::<()>();
        let cancellation = &self.supervisor.cancellation;
        let mut usage = Usage::new(self.supervisor.platform, self.child.leader, Instant::now());
        let (mut passed, watched) = (None, &mut usage);
        let result = std::thread::scope(|scope| {
            let passed = &mut passed;
            scope.spawn(move || {
                while done.recv_timeout(CHECK_EVERY) == Err(RecvTimeoutError::Timeout) {
                    *passed = watched.limit_passed(limits);
                    if passed.is_some() || cancellation.check().is_err() {
                        return self.child.signal(Signal::KILL);
                    }
                }
            });
            let _working = working;
            work()
        });
        cancellation.check()?;
        Ok((result, passed, usage.peak_memory()))
    }

    /// Waits a while for it to finish what it does after answering.
    pub fn wait_until_idle(&self) {
        let sample = || self.supervisor.platform.sample(self.child.leader);
        self.wait_while(Duration::from_millis(500), || {
            sample().is_runnable == Some(true)
        });
    }

    /// Asks it to exit, so that it can write out what it has gathered.
    pub fn terminate(self) {
        self.child.signal(Signal::TERM);
        self.wait_while(Duration::from_secs(10), || !self.has_exited());
    }

    fn wait_while(&self, longest: Duration, holds: impl Fn() -> bool) {
        let (started, cancellation) = (Instant::now(), &self.supervisor.cancellation);
        while holds() && started.elapsed() < longest && cancellation.check().is_ok() {
            std::thread::sleep(SHORTEST_WAIT.max(started.elapsed() / 8));
        }
    }
}
