//! What is known of tests that may be flaky, shared by all workers.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::observation::Observation;
use crate::domain::parallel::lock;

const SAMPLES_KEPT: usize = 64;

#[derive(Default)]
pub struct Quarantine {
    /// Tests that have both revealed and missed the same fault.
    suspects: Mutex<BTreeSet<usize>>,
    /// Tests that have been run again on the original, each with the number of times.
    pub retried: BTreeSet<(usize, usize)>,
    /// What a few tests did instead when they differed on the original.
    samples: Mutex<Vec<(usize, Observation)>>,
}

impl Quarantine {
    pub fn keep_sample(&self, test: usize, seen: Observation) {
        let mut samples = lock(&self.samples);
        if samples.len() < SAMPLES_KEPT {
            samples.push((test, seen));
        }
    }

    /// Returns those of these tests, and drops the rest to make room for later ones.
    pub fn take_samples(&self, tests: &[usize]) -> Vec<(usize, Observation)> {
        let mut samples = std::mem::take(&mut *lock(&self.samples));
        samples.retain(|(test, _)| tests.contains(test));
        samples.sort_by_key(|(test, _)| *test);
        samples
    }

    pub fn suspect(&self, tests: &[usize]) {
        lock(&self.suspects).extend(tests);
    }

    pub fn suspects(&self) -> BTreeSet<usize> {
        lock(&self.suspects).clone()
    }

    pub fn is_suspect(&self, test: usize) -> bool {
        lock(&self.suspects).contains(&test)
    }
}
