//! Tells a flaky test from a sound one that was disturbed by another running beside it.

use super::Baseline;
use super::recheck::RUNS_OF_SUSPECTS;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::text::counted;
use crate::judge::observation::Ending;
use crate::judge::pool::Pool;

impl Baseline {
    /// For the new tests from `first` on, whose first run may itself have been disturbed. Those that
    /// failed or were `differing` start again, apart. Returns those that still differ.
    pub(super) fn without_collisions(
        &mut self,
        pool: &Pool,
        first: usize,
        differing: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let fails = |test: usize, ending| pool.test(test).row.is_none() && ending != Ending::Normal;
        let mut doubtful = self.kept.clone();
        doubtful.retain(|&test| {
            let is_unsound =
                fails(test, self.expected[test].ending) || differing.binary_search(&test).is_ok();
            test >= first && is_unsound && may_have_collided(pool, test)
        });
        pool.turns.set_apart(&doubtful, true);
        let again = self.first_run(pool, &doubtful, true, Events::SILENT)?;
        pool.turns.set_apart(&doubtful, false);
        let mut earlier = Vec::new();
        for (test, (expected, _)) in doubtful.into_iter().zip(again) {
            if !fails(test, expected.ending) && !expected.ending.is_runaway() {
                earlier.push((test, std::mem::replace(&mut self.expected[test], expected)));
            }
        }
        let tests = Vec::from_iter(earlier.iter().map(|(test, _)| *test));
        self.wait_for_clocks(pool, tests.iter().copied())?;
        let flaky = self.flaky_when_apart(pool, &tests)?;
        for (test, expected) in earlier {
            self.expected[test].limits.start = expected.limits.start;
        }
        let mut differing = differing;
        differing.retain(|test| tests.binary_search(test).is_err());
        differing.extend(flaky);
        differing.sort_unstable();
        Ok(differing)
    }

    /// These tests have done something else with no fault active. Those that never do so when nothing
    /// runs beside them are kept, and run apart from now on. Returns the others.
    pub(in crate::judge) fn flaky_when_apart(
        &mut self,
        pool: &Pool,
        tests: &[usize],
    ) -> Result<Vec<usize>> {
        let (mut sound, mut flaky): (Vec<usize>, Vec<usize>) = tests
            .iter()
            .partition(|&&test| may_have_collided(pool, test));
        pool.turns.set_apart(&sound, true);
        flaky.extend(self.differing_in_runs(
            pool,
            sound.clone(),
            RUNS_OF_SUSPECTS,
            Events::SILENT,
        )?);
        flaky.sort_unstable();
        pool.turns.set_apart(&flaky, false);
        sound.retain(|test| flaky.binary_search(test).is_err());
        if !sound.is_empty() {
            pool.turns.expect_collisions();
            pool.events.notice(format!(
                "{} will be run one at a time, which is slower, since tests that run side by side disturb them; give each test its own file or port: {}",
                counted(sound.len(), "test"),
                pool.names(&sound)
            ));
        }
        Ok(flaky)
    }
}

/// What one test leaves on a server that is kept would not show if only a few were run again.
fn may_have_collided(pool: &Pool, test: usize) -> bool {
    pool.workers.len() > 1 && !(pool.is_web(test) && pool.keeps_servers())
}
