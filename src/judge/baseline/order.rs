//! Tests that share a session, and so may depend on those that ran before them. A fork for each would
//! cost more than most tests do, so only those get one that give cause, or that reveal a fault.

use std::time::Duration;

use super::Baseline;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::observation::Ending;
use crate::judge::pool::Pool;
use crate::judge::runner::Conditions;

/// A test is taken to need no more shared set-ups than this.
const MOST_SET_UPS: u32 = 5;

impl Baseline {
    /// As [`Baseline::conditions`], but no test follows another in a session.
    pub(in crate::judge) fn without_sessions(&self, pool: &Pool) -> Conditions {
        Conditions {
            isolated: self.isolated || pool.has_sessions(),
            ..self.conditions()
        }
    }

    /// What many tests need was set up in the time of the first, but any may have to under a fault.
    pub(super) fn allow_for_shared_set_up(&mut self, pool: &Pool, first: usize) {
        let tests = (first..pool.len()).filter(|&test| pool.is_in_session(test));
        let times = Vec::from_iter(tests.clone().map(|test| self.expected[test].time));
        let longest = times.iter().copied().max().unwrap_or_default();
        let set_up = (longest * MOST_SET_UPS).min(times.iter().sum::<Duration>());
        tests.for_each(|test| self.expected[test].limits.time += 2 * set_up);
    }

    /// Takes what is expected of a doubtful test from a run by itself. If it passes there, others have
    /// disturbed it, and from now on all are kept apart. Returns those that still differ.
    pub(super) fn without_order(
        &mut self,
        pool: &Pool,
        first: usize,
        mut differing: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let passes =
            |baseline: &Baseline, test: usize| baseline.expected[test].ending == Ending::Normal;
        let is_doubtful = |&test: &usize| {
            pool.is_in_session(test)
                && (!passes(self, test) || differing.binary_search(&test).is_ok())
        };
        let doubtful = Vec::from_iter((first..pool.len()).filter(is_doubtful));
        let alone = self.first_run(pool, &doubtful, true, Events::SILENT)?;
        for (&test, (expected, _)) in doubtful.iter().zip(alone) {
            self.expected[test].ending = expected.ending;
        }
        let passing = Vec::from_iter(doubtful.into_iter().filter(|&test| passes(self, test)));
        let (flaky, _) = self.retry(pool, &passing)?;
        if flaky.len() < passing.len() {
            self.isolated = true;
            pool.events.notice(format!(
                "every test will get a process of its own, which is slower, since these fail after some others but pass alone: {}",
                pool.names(&passing)
            ));
        }
        differing.retain(|&test| !pool.is_in_session(test));
        differing.extend(flaky);
        differing.sort_unstable();
        Ok(differing)
    }

    /// Sets aside those of these revealing tests that fail by themselves on the original. Returns all
    /// that did so even once.
    pub(super) fn set_aside_dependent(
        &mut self,
        pool: &Pool,
        mut tests: Vec<usize>,
    ) -> Result<Vec<usize>> {
        tests.retain(|&test| {
            pool.is_in_session(test) && self.has(test) && !self.sound_alone.contains(test)
        });
        tests.iter().for_each(|&test| self.sound_alone.insert(test));
        let differing =
            self.differing_under(self.without_sessions(pool), pool, &tests, Events::SILENT)?;
        self.quarantine.suspect(&differing);
        let (_, always) = self.retry(pool, &differing)?;
        self.set_aside_as_dependent(pool, &always)
            .map(|()| differing)
    }
}
