//! Tests that have given two answers under one fault, and the search for unstable ones among them.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Duration;

use super::baseline::Baseline;
use super::observation::Observation;
use super::original::Rig;
use crate::domain::error::Result;
use crate::domain::parallel::lock;
use crate::domain::verdict::Verdict;

/// How often a test is run again on the original: one that has wavered, and one on whose word
/// alone a fault was detected.
const TRIES_OF_SUSPECTS: usize = 40;
const TRIES_OF_SOLE_WITNESSES: usize = 4;
/// A test gets this many tries however slow it is, and more only while they fit in this time.
const SURE_TRIES: usize = 8;
const TIME_FOR_TRIES: Duration = Duration::from_secs(1);
const SAMPLES_KEPT: usize = 64;

#[derive(Default)]
pub struct Quarantine {
    /// For each test. One that uses a fixed port or file may trip over itself under another fault.
    turns: Vec<RwLock<()>>,
    suspects: Mutex<BTreeSet<usize>>,
    /// Tests that have been tried again on the original, with how often.
    tried: BTreeSet<(usize, usize)>,
    /// What a few tests did instead when they differed on the original.
    samples: Mutex<Vec<(usize, Observation)>>,
}

impl Quarantine {
    pub fn make_room(&mut self, tests: usize) {
        self.turns.resize_with(tests, RwLock::default);
    }

    pub fn keep_sample(&self, test: usize, seen: Observation) {
        let mut samples = lock(&self.samples);
        if samples.len() < SAMPLES_KEPT {
            samples.push((test, seen));
        }
    }

    /// Takes them all, to make room for those of later tests.
    pub fn samples_of(&self, tests: &[usize]) -> Vec<(usize, Observation)> {
        let mut samples = std::mem::take(&mut *lock(&self.samples));
        samples.retain(|(test, _)| tests.contains(test));
        samples.sort_by_key(|(test, _)| *test);
        samples
    }

    pub fn suspect(&self, tests: &[usize]) {
        lock(&self.suspects).extend(tests);
    }

    pub fn is_suspect(&self, test: usize) -> bool {
        lock(&self.suspects).contains(&test)
    }

    /// If `alone`, no other worker runs the same test meanwhile.
    pub fn in_turn<T>(&self, test: usize, alone: bool, run: impl FnOnce() -> T) -> T {
        let turn = &self.turns[test];
        let _held = (
            alone.then(|| turn.write().unwrap_or_else(PoisonError::into_inner)),
            (!alone).then(|| turn.read().unwrap_or_else(PoisonError::into_inner)),
        );
        run()
    }
}

/// Sets aside the tests behind these verdicts that turn out to be unstable on the original.
pub fn settle(rig: &mut Rig, baseline: &mut Baseline, verdicts: &[Verdict]) -> Result<()> {
    let is_sole = |verdict: &&Verdict| verdict.revealing.len() == 1;
    let sole: BTreeSet<usize> = verdicts
        .iter()
        .filter(is_sole)
        .flat_map(|verdict| verdict.revealing.iter())
        .collect();
    let suspects = lock(&baseline.quarantine.suspects).clone();
    // An output with a date in it may have moved on since the baseline, and so revealed every fault.
    let has_output = |test: &usize| !baseline.expected[*test].output.is_empty();
    let witnesses = verdicts.iter().flat_map(|verdict| verdict.revealing.iter());
    let dated = witnesses.filter(has_output).collect();
    for (tests, tries) in [
        (suspects, TRIES_OF_SUSPECTS),
        (sole, TRIES_OF_SOLE_WITNESSES),
        (dated, 1),
    ] {
        let mut tests = Vec::from_iter(tests);
        tests.retain(|&test| baseline.has(test) && baseline.quarantine.tried.insert((test, tries)));
        if !tests.is_empty() {
            rig.events
                .stage("checking that tests are stable", Some(tests.len() * tries));
        }
        let mut unstable = Vec::new();
        for done in 0..tries {
            let has_time =
                |test: &usize| baseline.expected[*test].time * (done as u32) < TIME_FOR_TRIES;
            tests.retain(|test| done < SURE_TRIES || has_time(test));
            unstable.extend(baseline.differing(
                &rig.harness,
                &mut rig.workers,
                &tests,
                rig.events,
            )?);
            unstable.sort_unstable();
            tests.retain(|test| unstable.binary_search(test).is_err());
        }
        baseline.set_aside_unstable(&rig.harness, &unstable, rig.events)?;
    }
    Ok(())
}
