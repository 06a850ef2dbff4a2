//! How much a run with a time limit takes on, so that it ends in good order.

use std::time::{Duration, Instant};

use super::original::Original;

/// The first instrumented build holds this many faults for each second of each worker; each later
/// one holds several times as many as the last.
const FAULTS_PER_SECOND: f64 = 2.0;
/// Where tests are slow it holds fewer: a fault is taken to cost this share of their time.
const SHARE_OF_TESTS: f64 = 0.05;
const FEWEST_IN_A_BUILD: usize = 200;
const GROWTH: usize = 4;
const QUICK_BUILDS: u32 = 10;
/// The checks that follow the verdicts run tests on the original about this often.
const LAST_RUNS: u32 = 5;

pub struct Clock {
    /// No fault is begun after this.
    last_start: Instant,
    faults_in_next_build: usize,
    last_build: Duration,
}

impl Clock {
    /// At `deadline` the job is cancelled.
    pub fn new(deadline: Instant, Original { pool, baseline, .. }: &Original) -> Clock {
        let (left, workers) = (
            deadline.saturating_duration_since(Instant::now()),
            pool.workers.len(),
        );
        let all_tests = baseline.time_of_all();
        let reserve = (all_tests * LAST_RUNS / workers as u32 + left / 20).min(left / 3);
        let each = (all_tests.as_secs_f64() * SHARE_OF_TESTS).max(1.0 / FAULTS_PER_SECOND);
        let faults = left.as_secs_f64() * workers as f64 / each;
        Clock {
            last_start: deadline - reserve,
            faults_in_next_build: FEWEST_IN_A_BUILD.max(faults as usize),
            last_build: Duration::ZERO,
        }
    }

    pub fn is_late(&self) -> bool {
        Instant::now() >= self.last_start
    }

    /// How many faults to build in next; 0 if a build would use up most of what is left.
    pub fn room(&self) -> usize {
        if Instant::now() + 2 * self.last_build < self.last_start {
            self.faults_in_next_build
        } else {
            0
        }
    }

    /// Otherwise a few faults that need a build of their own would use up the time.
    pub fn are_builds_quick(&self) -> bool {
        Instant::now() + self.last_build * QUICK_BUILDS < self.last_start
    }

    pub fn note_build(&mut self, took: Duration) {
        self.last_build = took;
        self.faults_in_next_build = self.faults_in_next_build.saturating_mul(GROWTH);
    }
}
