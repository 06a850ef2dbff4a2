//! What belongs to the process and not to a job. It is passed in, so that one program can run
//! several jobs, one after another or side by side.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::error::{Interrupted, Result};

/// How soon a wait notices that it has been cancelled.
pub const CHECK_EVERY: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub struct Context {
    /// A program that can act as `seed`'s helper processes.
    pub executable: PathBuf,
    pub cancellation: Cancellation,
}

/// Stops a job from another thread. Its clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    is_cancelled: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Cancellation {
    /// Ends the job's processes, and makes it return an error. The verdicts that it has reached stay
    /// in its folder, so the same job can be run again to finish it.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// A clone that counts as cancelled from that time on.
    pub(crate) fn until(&self, deadline: Option<Instant>) -> Cancellation {
        Cancellation {
            deadline,
            ..self.clone()
        }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) || self.deadline.is_some_and(|at| at <= Instant::now()) {
            return Err(Interrupted.into());
        }
        Ok(())
    }

    /// Sleeps, unless it is cancelled meanwhile.
    pub(crate) fn sleep(&self, length: Duration) -> Result<()> {
        let started = Instant::now();
        while let Some(left) = length.checked_sub(started.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(CHECK_EVERY));
        }
        self.check()
    }
}
