//! What becomes of a test that fails, wavers or runs away with no fault in the subject.

use std::collections::HashSet;

use super::{Baseline, Newcomers, names};
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::text::counted;
use crate::domain::verdict::SetAside;
use crate::judge::observation::Ending;
use crate::judge::outputs;
use crate::judge::pool::{Case, Harness};
use crate::judge::worker::{OUTPUT_CAP, TestLimits, Worker};

impl Baseline {
    pub fn set_aside_unstable(
        &mut self,
        harness: &Harness,
        tests: &[usize],
        events: Events,
    ) -> Result<()> {
        let samples = self.quarantine.samples_of(tests);
        let pairs = samples.iter().flat_map(|(test, seen)| {
            let expected = &self.expected[*test];
            [
                (&*expected.output, &seen.output[..]),
                (&*expected.earlier, &seen.earlier[..]),
            ]
        });
        let advice = outputs::advice(pairs.collect());
        self.set_aside(
            harness,
            tests,
            "it does not do the same each time",
            &advice,
            events,
        )
    }

    /// Sets aside what an earlier part of this run did.
    pub fn resume(
        &mut self,
        harness: &Harness,
        earlier: &[SetAside],
        events: Events,
    ) -> Result<()> {
        let names: HashSet<&String> = earlier.iter().map(|aside| &aside.test).collect();
        let mut tests = self.pool.clone();
        tests.retain(|&test| names.contains(&harness.name(test)));
        self.set_aside_unstable(harness, &tests, events)
    }

    pub fn set_aside(
        &mut self,
        harness: &Harness,
        tests: &[usize],
        reason: &str,
        advice: &str,
        events: Events,
    ) -> Result<()> {
        if tests.is_empty() {
            return Ok(());
        }
        let gone: HashSet<usize> = tests.iter().copied().collect();
        self.pool.retain(|test| !gone.contains(test));
        self.set_aside.extend(tests.iter().map(|&test| SetAside {
            test: harness.name(test),
            reason: reason.to_owned(),
        }));
        let names = names(harness, tests);
        if self.pool.is_empty() && harness.lacks_doctests {
            // The baseline will be taken again, with them.
            return Ok(());
        } else if self.pool.is_empty() && harness.patience.is_none() {
            return Err(Error::Subject(format!(
                "no test is left to run: on the original, {reason}: {names}.{advice}"
            )));
        }
        events.notice(format!(
            "{} set aside, since on the original {reason}: {names}.{advice}",
            counted(tests.len(), "test")
        ));
        Ok(())
    }

    pub fn refuse_runaways(&self, harness: &Harness) -> Result<()> {
        let stuck = self
            .expected
            .iter()
            .enumerate()
            .find_map(|(test, expected)| match expected.ending {
                Ending::Hung => Some((
                    test,
                    format!(
                        "runs for more than {} s",
                        TestLimits::ON_THE_ORIGINAL.time.as_secs()
                    ),
                )),
                Ending::Flooded => {
                    Some((test, format!("prints more than {} MiB", OUTPUT_CAP >> 20)))
                }
                _ => None,
            });
        match stuck {
            Some((test, cause)) => Err(Error::Subject(format!(
                "with no fault in the subject, {} {cause}",
                harness.name(test)
            ))),
            None => Ok(()),
        }
    }

    /// One of the crate's own tests that fails stops the run, unless it is unstable or only
    /// needs the company that `cargo test` gives it.
    pub fn account_for_failures(
        &mut self,
        harness: &Harness,
        workers: &mut [Worker],
        seen: &Newcomers,
        events: Events,
    ) -> Result<()> {
        let mut failing = self.pool.clone();
        failing.retain(|&test| {
            test >= seen.first
                && !matches!(harness.tests[test], Case::Row { .. })
                && self.expected[test].ending != Ending::Normal
        });
        let (unstable, _) = self.retry(harness, workers, &failing)?;
        let (mut dependent, mut broken) = (Vec::new(), Vec::new());
        for group in failing.chunk_by(|&a, &b| harness.unit(a) == harness.unit(b)) {
            let passes = harness.passes_in_company(&workers[0], group[0])?;
            let steady = group
                .iter()
                .copied()
                .filter(|test| !unstable.contains(test));
            if passes {
                dependent.extend(steady)
            } else {
                broken.extend(steady)
            }
        }
        if harness.patience.is_some() {
            self.set_aside(harness, &broken, "it fails", "", events)?;
        } else if let Some(&first) = broken.first() {
            let lines: Vec<&str> = seen.remarks[first - seen.first]
                .trim()
                .lines()
                .take(40)
                .collect();
            return Err(Error::Subject(format!(
                "{} with no fault in the subject, so no verdict could be trusted: {}\nMend or ignore them first.\n\n{}",
                if broken.len() == 1 {
                    "1 test fails".to_owned()
                } else {
                    format!("{} tests fail", broken.len())
                },
                names(harness, &broken),
                lines.join("\n")
            )));
        }
        self.set_aside_unstable(harness, &unstable, events)?;
        self.set_aside(
            harness,
            &dependent,
            "it passes only beside other tests",
            "",
            events,
        )
    }
}
