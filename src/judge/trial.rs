//! Runs tests against one fault, and says which reveal it.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use super::baseline::Baseline;
use super::observation::{Ending, Observation};
use super::pool::Pool;
use super::runner::{Conditions, TestLimits};
use super::worker::Worker;
use crate::domain::error::Result;
use crate::domain::verdict::How;

/// The step budget is this many times a test's steps on the original, plus a floor that grows
/// with its time limit.
const BUDGET_FACTOR: u64 = 20;
const STEPS_PER_MILLISECOND_OF_LIMIT: u64 = 2_000;
/// Where only the first revealing test is wanted, a test that passes this smaller budget is put off
/// until the others have been tried.
const FACTOR_BEFORE_WAITING: u64 = 3;
const STEPS_BEFORE_WAITING: u64 = 20_000;
/// How long the clock may spend on confirming that one fault's overruns are hangs.
const CONFIRMATION_TIME: Duration = Duration::from_secs(1);
/// Where no more than this many tests reveal a fault, each is run again; where more do, the first is.
const FEW_REVEALERS: usize = 3;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub pool: &'a Pool<'a>,
    pub baseline: &'a Baseline,
    pub worker: &'a Worker,
    pub slot: u32,
    /// Each test's steps on the original, where a step budget may stop it early.
    pub steps: Option<&'a [u64]>,
    pub first_kill: bool,
    /// No other worker runs the same test meanwhile.
    pub alone: bool,
}

/// Each test that reveals a fault, with how it does.
pub type Revealing = Vec<(usize, How)>;

impl<'a> Trial<'a> {
    /// With no fault switched on, and no step budget.
    pub fn new(
        pool: &'a Pool,
        baseline: &'a Baseline,
        worker: &'a Worker,
        first_kill: bool,
    ) -> Trial<'a> {
        Trial {
            pool,
            baseline,
            worker,
            slot: 0,
            steps: None,
            first_kill,
            alone: false,
        }
    }

    /// Those of the tests that reveal the fault, once hangs and chance have been ruled out.
    pub fn revealing(self, tests: &[usize]) -> Result<Revealing> {
        let mut found = self.differing(tests)?;
        let mut refuted = self.confirm_timeouts(&mut found)?;
        if self.first_kill && !refuted.is_empty() {
            // The tests that were put off get their turn with the rest.
            found.clear();
        }
        self.confirm_overruns(&mut found)?;
        refuted.extend(self.refuted(&found)?);
        found.retain(|(test, _)| !refuted.contains(test));
        if self.first_kill && !refuted.is_empty() {
            return self.revealing(&Vec::from_iter(
                tests.iter().copied().filter(|test| !refuted.contains(test)),
            ));
        }
        if !found.is_empty() {
            self.worker.require_free_space()?;
        }
        Ok(found
            .into_iter()
            .map(|(test, ending)| (test, ending.how()))
            .collect())
    }

    /// A stall of the machine can look like a hang, so each test that ran out of time is run again.
    /// Returns those that then do as expected.
    fn confirm_timeouts(self, found: &mut Vec<(usize, Ending)>) -> Result<Vec<usize>> {
        let timed_out = found.extract_if(.., |(_, ending)| *ending == Ending::Hung);
        let mut timed_out: Vec<usize> = timed_out.map(|(test, _)| test).collect();
        let confirmed = Trial {
            alone: true,
            ..self.by_the_clock()
        }
        .differing(&timed_out)?;
        let revealing: HashSet<usize> = confirmed.iter().map(|(test, _)| *test).collect();
        timed_out.retain(|test| !revealing.contains(test));
        found.extend(confirmed);
        Ok(timed_out)
    }

    /// The tests that revealed the fault by chance, since they do not in two more runs.
    fn refuted(self, found: &[(usize, Ending)]) -> Result<Vec<usize>> {
        let quarantine = &self.baseline.quarantine;
        let ended = found.iter().filter(|(_, ending)| !ending.is_runaway());
        let revealers: Vec<usize> = ended.map(|(test, _)| *test).collect();
        let (first, rest): (Vec<usize>, Vec<usize>) = revealers.iter().partition(|&&test| {
            revealers.len() <= FEW_REVEALERS
                || test == revealers[0]
                || ((self.pool.is_web(test) || self.pool.is_in_session(test))
                    && Some(&test) == revealers.last())
                // What the first failure has left behind most likely shows in the next.
 || (self.pool.isolates_cheaply(test) && [1, revealers.len() / 2].map(|at| revealers[at]).contains(&test))
 || quarantine.is_suspect(test)
        });
        let again = Trial {
            alone: true,
            first_kill: false,
            ..self.by_the_clock()
        };
        let silent = |mut tests: Vec<usize>| {
            let revealing: HashSet<usize> = again
                .differing(&tests)?
                .iter()
                .map(|(test, _)| *test)
                .collect();
            tests.retain(|test| !revealing.contains(test));
            Ok(tests)
        };
        let mut unsteady: Vec<usize> = silent(first)?;
        if !unsteady.is_empty() {
            self.pool.turns.expect_collisions();
            unsteady.extend(silent(rest)?);
        }
        quarantine.suspect(&unsteady);
        silent(unsteady)
    }

    fn has_enough(self, found: &[(usize, Ending)]) -> bool {
        self.first_kill
            && found
                .last()
                .is_some_and(|(_, ending)| *ending != Ending::Overran)
    }

    /// Without the step budget, so that only the time limit can stop a test.
    fn by_the_clock(self) -> Self {
        Trial {
            steps: None,
            ..self
        }
    }

    /// Runs each test once, and returns those that do not do what is expected.
    pub fn differing(self, tests: &[usize]) -> Result<Vec<(usize, Ending)>> {
        let limits = |test: usize| {
            let limits = self.baseline.expected[test].limits;
            let Some(steps) = self.steps else {
                return limits;
            };
            let floor = limits.time.as_millis() as u64 * STEPS_PER_MILLISECOND_OF_LIMIT;
            let steps = if self.first_kill {
                steps[test] * FACTOR_BEFORE_WAITING + STEPS_BEFORE_WAITING
            } else {
                steps[test] * BUDGET_FACTOR + floor
            };
            TestLimits { steps, ..limits }
        };
        let conditions = Conditions {
            slot: self.slot,
            may_stop: self.first_kill,
            alone: self.alone,
            // A fault may defeat the server's reset, and a test must reveal it by itself.
            restarts: self.alone || self.baseline.conditions().restarts,
            isolated: self.baseline.isolated || (self.alone && self.pool.has_sessions()),
            ..self.baseline.conditions()
        };
        let (mut found, mut passed) = (Vec::new(), Vec::new());
        let mut note = |test: usize, seen: Observation| {
            if self.baseline.expected[test].revealed_by(&seen).is_some() {
                found.push((test, seen.ending));
            } else if self.first_kill {
                passed.push(test);
            }
            if self.has_enough(&found) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        self.pool
            .run(self.worker, tests, conditions, &limits, &mut note)?;
        self.baseline.quarantine.note_passes(&passed);
        Ok(found)
    }

    /// A fault that is merely slower is not detected, so the budget alone decides nothing. Some
    /// overruns are run again by the clock; unless all of those run away, all the others are too.
    fn confirm_overruns(self, found: &mut Vec<(usize, Ending)>) -> Result<()> {
        let overran: Vec<usize> = found
            .extract_if(.., |(_, ending)| *ending == Ending::Overran)
            .map(|(test, _)| test)
            .collect();
        if self.first_kill {
            // A hang takes its whole time limit to prove, so it is the last resort.
            found.extend(self.by_the_clock().differing(if found.is_empty() {
                &overran
            } else {
                &[]
            })?);
            return Ok(());
        }
        let limit = |test: &usize| self.baseline.expected[*test].limits.time;
        let Some(cheapest) = overran
            .iter()
            .copied()
            .min_by_key(|test| limit(test).as_secs())
        else {
            return Ok(());
        };
        let sample: Vec<usize> = match CONFIRMATION_TIME.as_millis() / limit(&cheapest).as_millis()
        {
            0 | 1 => vec![cheapest],
            affordable => overran
                .iter()
                .copied()
                .step_by(overran.len().div_ceil(affordable as usize))
                .collect(),
        };
        let rest: Vec<usize> = overran
            .into_iter()
            .filter(|test| !sample.contains(test))
            .collect();
        let confirmed = self.by_the_clock().differing(&sample)?;
        let runs_away = |(_, ending): &(usize, Ending)| ending.is_runaway();
        if confirmed.len() == sample.len() && confirmed.iter().all(runs_away) {
            found.extend(rest.into_iter().map(|test| (test, confirmed[0].1)))
        } else {
            found.extend(self.by_the_clock().differing(&rest)?)
        }
        found.extend(confirmed);
        Ok(())
    }
}
