//! What becomes of a test that fails, is flaky or never ends with no fault in the subject.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Baseline, NewTests};
use crate::domain::error::{COPY_ADVICE, Cause, ErrorKind, Result};
use crate::domain::text::counted;
use crate::domain::verdict::SetAside;
use crate::judge::flaky_output;
use crate::judge::observation::Ending;
use crate::judge::pool::{Authors, Pool};
use crate::judge::runner::{OUTPUT_CAP, TestLimits};

const FAILURE_LINES_SHOWN: usize = 40;

#[derive(Debug, thiserror::Error)]
enum UnsoundTests {
    #[error("no test is left to run, since even with no fault seeded {reason}: {names}.{advice}")]
    NoneLeft {
        reason: &'static str,
        names: String,
        advice: String,
    },
    #[error(
        "even with no fault seeded, {name} runs for more than {} s",
        TestLimits::ON_THE_ORIGINAL.time.as_secs()
    )]
    Hangs { name: String },
    #[error("even with no fault seeded, {name} prints more than {} MiB", OUTPUT_CAP >> 20)]
    Floods { name: String },
    #[error(
        "{count} {} with no fault seeded, so no verdict could be trusted: {names}\nMake them pass, or mark them as ignored; --skip-test leaves them out too.\n\n{printed}\n\n{COPY_ADVICE}",
        if *count == 1 { "test fails" } else { "tests fail" }
    )]
    Fail {
        count: usize,
        names: String,
        printed: String,
    },
}

impl Cause for UnsoundTests {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl Baseline {
    pub(in crate::judge) fn set_aside_flaky(&mut self, pool: &Pool, tests: &[usize]) -> Result<()> {
        let samples = self.quarantine.take_samples(tests);
        let pairs = samples.iter().flat_map(|(test, seen)| {
            let expected = &self.expected[*test];
            [
                (&*expected.output, &seen.output[..]),
                (&*expected.earlier, &seen.earlier[..]),
            ]
        });
        let advice = flaky_output::advice(pairs.collect());
        self.set_aside(pool, tests, "it does not do the same each time", advice)
    }

    /// Sets aside the tests that an earlier part of this run did.
    pub(in crate::judge) fn resume(&mut self, pool: &Pool, earlier: &[SetAside]) -> Result<()> {
        let names: HashSet<&String> = earlier.iter().map(|aside| &aside.test).collect();
        let mut tests = self.kept.clone();
        tests.retain(|&test| names.contains(&pool.test(test).name));
        self.set_aside_flaky(pool, &tests)
    }

    fn set_aside(
        &mut self,
        pool: &Pool,
        tests: &[usize],
        reason: &'static str,
        advice: String,
    ) -> Result<()> {
        if tests.is_empty() {
            return Ok(());
        }
        let gone: HashSet<usize> = tests.iter().copied().collect();
        self.kept.retain(|test| !gone.contains(test));
        self.set_aside.extend(tests.iter().map(|&test| SetAside {
            test: pool.test(test).name.clone(),
            reason: reason.to_owned(),
        }));
        let names = pool.names(tests);
        if self.kept.is_empty() && !pool.has_deferred() {
            // The baseline will be taken again, with the deferred tests.
            return Ok(());
        } else if self.kept.is_empty() && matches!(pool.authors, Authors::Maintainers) {
            return Err(UnsoundTests::NoneLeft {
                reason,
                names,
                advice,
            }
            .into());
        }
        pool.events.notice(format!(
            "{} set aside and not counted, since even with no fault seeded {reason}: {names}.{advice}",
            counted(tests.len(), "test")
        ));
        Ok(())
    }

    /// Of the tests from `first` on.
    pub(super) fn set_aside_runaways(&mut self, pool: &Pool, first: usize) -> Result<()> {
        let mut tests = Vec::from_iter(first..self.expected.len());
        if !matches!(pool.authors, Authors::Maintainers) {
            let is_outside = matches!(pool.authors, Authors::Outsiders(_));
            tests.retain(|&test| {
                let ending = self.expected[test].ending;
                ending.is_runaway() || is_outside && ending == Ending::Flooded
            });
            return self.set_aside(pool, &tests, "it does not always end", String::new());
        }
        for test in tests {
            let name = || pool.test(test).name.clone();
            match self.expected[test].ending {
                Ending::Hung => return Err(UnsoundTests::Hangs { name: name() }.into()),
                Ending::Flooded => return Err(UnsoundTests::Floods { name: name() }.into()),
                _ => {}
            }
        }
        Ok(())
    }

    /// One of the subject's own tests that fails stops the run, unless it is flaky, or passes when
    /// it is run together with the others of its unit.
    pub(super) fn set_aside_unsound(&mut self, pool: &Pool, new: &NewTests) -> Result<()> {
        self.set_aside_flaky(pool, &new.differing)?;
        let mut failing = self.kept.clone();
        failing.retain(|&test| {
            test >= new.first
                && pool.test(test).row.is_none()
                && self.expected[test].ending != Ending::Normal
        });
        let (flaky, _) = self.retry(pool, &failing)?;
        let (mut dependent, mut broken) = (Vec::new(), Vec::new());
        for unit in failing.chunk_by(|&a, &b| pool.test(a).unit == pool.test(b).unit) {
            let steady = unit.iter().copied().filter(|test| !flaky.contains(test));
            if pool.passes_together(unit[0])? {
                dependent.extend(steady)
            } else {
                broken.extend(steady)
            }
        }
        if let (Authors::Maintainers, Some(&first)) = (pool.authors, broken.first()) {
            let lines = new.remarks[first - new.first].trim().lines();
            return Err(UnsoundTests::Fail {
                count: broken.len(),
                names: pool.names(&broken),
                printed: lines.take(FAILURE_LINES_SHOWN).join("\n"),
            }
            .into());
        }
        self.set_aside(pool, &broken, "it fails", String::new())?;
        self.set_aside_flaky(pool, &flaky)?;
        self.set_aside_as_dependent(pool, &dependent)
    }

    pub(super) fn set_aside_as_dependent(&mut self, pool: &Pool, tests: &[usize]) -> Result<()> {
        self.set_aside(
            pool,
            tests,
            "it passes only beside other tests",
            String::new(),
        )
    }
}
