//! The time and memory that a process and its descendants are charged with.

use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::command::{End, Limits};
use super::platform::{Platform, Sample};

/// A runnable process is charged at least this part of the elapsed time. That ends one whose
/// processor time is hidden from us, as its orphans' time is.
const LEAST_SHARE: u32 = 50;
/// Where the system does not say what a process waits for, one that has had no processor time for
/// this long is taken to be asleep.
const LONGEST_QUEUEING: Duration = Duration::from_secs(1);

pub struct Usage {
    platform: &'static dyn Platform,
    leader: Pid,
    pub started: Instant,
    last_sample: Instant,
    account: Account,
}

#[derive(Default)]
struct Account {
    /// Elapsed time, less that spent queueing for a processor, so that a busy machine makes no hangs.
    time: Duration,
    peak_memory: u64,
    /// Processor time at the last sample, and how long it has not grown.
    cpu: Duration,
    idle: Duration,
}

impl Usage {
    pub fn new(platform: &'static dyn Platform, leader: Pid, started: Instant) -> Usage {
        Usage {
            platform,
            leader,
            started,
            last_sample: started,
            account: Account::default(),
        }
    }

    pub fn since_last_sample(&self) -> Duration {
        self.last_sample.elapsed()
    }

    pub fn peak_memory(&self) -> u64 {
        self.account.peak_memory
    }

    /// Takes a sample, and says which limit has been passed, if any.
    pub fn limit_passed(&mut self, limits: Limits) -> Option<End> {
        let elapsed = std::mem::replace(&mut self.last_sample, Instant::now()).elapsed();
        self.account.add(elapsed, self.platform.sample(self.leader));
        if self.account.peak_memory > limits.memory {
            Some(End::OutOfMemory)
        } else {
            (self.account.time > limits.time).then_some(End::OutOfTime)
        }
    }
}

impl Account {
    fn add(&mut self, elapsed: Duration, sample: Sample) {
        let used = sample.cpu.saturating_sub(self.cpu);
        self.cpu = sample.cpu;
        self.idle = if used.is_zero() {
            self.idle + elapsed
        } else {
            Duration::ZERO
        };
        self.time += if sample.is_runnable.unwrap_or(self.idle < LONGEST_QUEUEING) {
            used.clamp(elapsed / LEAST_SHARE, elapsed)
        } else {
            elapsed
        };
        self.peak_memory = self.peak_memory.max(sample.resident_bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In milliseconds, for ten samples half a second apart.
    fn charged(cpu_each: u64, is_runnable: Option<bool>) -> u128 {
        let mut account = Account::default();
        for count in 1..=10 {
            let sample = Sample {
                cpu: Duration::from_millis(count * cpu_each),
                resident_bytes: 0,
                is_runnable,
            };
            account.add(Duration::from_millis(500), sample);
        }
        account.time.as_millis()
    }

    #[test]
    fn sleeping_and_computing_are_charged_but_queueing_for_a_processor_is_not() {
        assert_eq!(charged(0, Some(false)), 5000);
        assert_eq!(charged(100, Some(true)), 1000);
        assert_eq!(charged(1000, Some(true)), 5000);
        assert_eq!(charged(0, Some(true)), 100);
    }

    #[test]
    fn where_the_state_is_unknown_a_long_stop_is_taken_for_sleep() {
        assert_eq!(charged(100, None), 1000);
        assert_eq!(charged(0, None), 4510);
    }
}
