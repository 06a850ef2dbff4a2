//! Runs tests on the original again once they have revealed faults, in case they are flaky.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Baseline;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::Verdict;
use crate::judge::pool::Pool;

/// How often a test is run again: one that has given two answers under one fault, and one that is
/// alone in revealing a fault.
pub(super) const RUNS_OF_SUSPECTS: usize = 40;
const RUNS_OF_SOLE_REVEALERS: usize = 4;
/// One run is enough for a test that has passed under this many other faults. Had it failed at random
/// meanwhile, it would most likely have passed when that was confirmed, and be a suspect.
const PASSES_OF_STEADY_TESTS: usize = 16;
/// A test gets this many runs however slow it is, and more only while they fit in this time.
const LEAST_RUNS: usize = 8;
const TIME_FOR_RUNS: Duration = Duration::from_secs(1);

impl Baseline {
    /// Sets aside the tests behind these verdicts that turn out to be flaky. Returns all that
    /// did not do as expected, since what those revealed cannot be trusted even if they are kept.
    pub(in crate::judge) fn recheck(
        &mut self,
        pool: &Pool,
        verdicts: &[Verdict],
    ) -> Result<Vec<usize>> {
        let revealing = verdicts.iter().map(|verdict| &verdict.revealing);
        let mut revealers = TestSet::default();
        revealing.clone().for_each(|tests| revealers.add_all(tests));
        let mut unsteady = self.set_aside_dependent(pool, revealers.iter().collect())?;
        let sole = revealing.clone().filter(|tests| tests.len() == 1);
        let is_steady = |&test: &usize| self.quarantine.passes(test) >= PASSES_OF_STEADY_TESTS;
        let (steady, sole): (BTreeSet<usize>, BTreeSet<usize>) =
            sole.flat_map(|tests| tests.iter()).partition(is_steady);
        // An output with a date in it may have moved on since the baseline, and so revealed every fault.
        let has_output = |test: &usize| !self.expected[*test].output.is_empty();
        let once = revealing
            .flat_map(|tests| tests.iter())
            .filter(has_output)
            .chain(steady)
            .collect();
        for (tests, runs) in [
            (self.quarantine.suspects(), RUNS_OF_SUSPECTS),
            (sole, RUNS_OF_SOLE_REVEALERS),
            (once, 1),
        ] {
            let mut tests = Vec::from_iter(tests);
            tests.retain(|&test| self.has(test) && self.quarantine.retried.insert((test, runs)));
            if !tests.is_empty() {
                pool.events
                    .stage("checking that tests are stable", Some(tests.len() * runs));
            }
            let differing = self.differing_in_runs(pool, tests, runs, pool.events)?;
            let flaky = self.flaky_when_apart(pool, &differing)?;
            self.set_aside_flaky(pool, &flaky)?;
            unsteady.extend(differing);
        }
        Ok(unsteady)
    }

    /// Those of the tests that differ in any of up to `runs` more runs, ascending.
    pub(super) fn differing_in_runs(
        &self,
        pool: &Pool,
        mut tests: Vec<usize>,
        runs: usize,
        events: Events,
    ) -> Result<Vec<usize>> {
        let mut differing = Vec::new();
        for done in 0..runs {
            let has_time = |test: &usize| self.expected[*test].time * (done as u32) < TIME_FOR_RUNS;
            tests.retain(|test| done < LEAST_RUNS || has_time(test));
            differing.extend(self.differing(pool, &tests, events)?);
            differing.sort_unstable();
            tests.retain(|test| differing.binary_search(test).is_err());
        }
        Ok(differing)
    }
}
