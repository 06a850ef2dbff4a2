//! What is known of tests that may be flaky, shared by all workers.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use super::observation::Observation;
use crate::domain::parallel::lock;

const SAMPLES_KEPT: usize = 64;

#[derive(Default)]
pub struct Quarantine {
    /// Tests that have both revealed and missed the same fault.
    suspects: Mutex<BTreeSet<usize>>,
    /// How often each test has done as expected with a fault active.
    passes: Mutex<HashMap<usize, usize>>,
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

    pub fn note_passes(&self, tests: &[usize]) {
        let mut passes = lock(&self.passes);
        (tests.iter()).for_each(|&test| *passes.entry(test).or_default() += 1);
    }

    pub fn passes(&self, test: usize) -> usize {
        lock(&self.passes).get(&test).copied().unwrap_or(0)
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
