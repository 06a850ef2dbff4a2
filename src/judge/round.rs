//! Judges some faults with one instrumented build, and rebuilds for those that it cannot switch on.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use itertools::Itertools;

use super::clock::Clock;
use super::engine::{Copies, Either, Engine, Rewrite, Split, Switch, Tried};
use super::incremental::{Cache, Earlier};
use super::options::Options;
use super::original::Original;
use super::reach::Reach;
use super::trial::Trial;
use super::worker::Worker;
use super::{cost, search};
use crate::domain::error::Result;
use crate::domain::parallel;
use crate::domain::test_set::TestSet;
use crate::domain::text::counted;
use crate::domain::verdict::{self, Outcome, Verdict};
use crate::plan::Candidate;
use crate::store::{Finding, Journal};

/// One worker takes up to this many faults of a function in a row, and tries first the tests that
/// revealed the earlier ones. So the order does not depend on how the workers take turns.
const LONGEST_SERIES: usize = 24;
/// A pool that takes less than this is cheap beside a build.
const QUICK_TESTS: Duration = Duration::from_secs(2);

pub struct Round<'a, 's, 'c> {
    pub original: &'a Original<'s>,
    pub journal: &'a Journal,
    pub cache: &'a Cache,
    pub options: Options<'a>,
    pub copies: &'a Copies<'s>,
    pub clock: Option<&'a Clock>,
    pub reach: &'a Reach,
    pub earlier: Earlier<'c>,
}

impl<'a, 's, 'c> Round<'a, 's, 'c> {
    /// `due` are those of the `faults` that were built in. Any other whose earlier verdict does not
    /// hold after all is left for the next round.
    pub fn judge(mut self, faults: &[&'c Candidate], mut due: Vec<&'c Candidate>) -> Result<()> {
        let reused = self.reuse(faults)?;
        due.retain(|own| !reused.contains(&*own.fault.id));
        if !self.options.first_kill
            && self.options.groups.is_empty()
            && self.earlier.findings.is_empty()
        {
            cost::notice_slow_test(self.original, self.reach, &due);
        }
        if self.options.engine == verdict::Engine::Switch {
            due = match self.clock {
                Some(clock) if clock.are_builds_quick() => self.judge_in_order(due)?,
                _ => self.judge_switched(&due)?,
            };
        }
        if !due.is_empty() {
            let stage = format!("rebuilding for {}", counted(due.len(), "fault"));
            self.original.pool.events.stage(stage, Some(due.len()));
            let workers = self.workers_for_rebuilds(due.len());
            let series = due.chunks(1).collect_vec();
            self.judge_with(&self.rewrite_engine(&due)?, workers, &series)?;
        }
        Ok(())
    }

    /// Each needs a working copy of its own, which a few faults are not worth unless the tests are slow.
    fn workers_for_rebuilds(&self, faults: usize) -> &'s [Worker] {
        let Original {
            language,
            pool,
            baseline,
        } = self.original;
        let each = if baseline.time_of_all() < QUICK_TESTS {
            language.builds_worth_a_copy()
        } else {
            1
        };
        &pool.workers[..faults.div_ceil(each).min(pool.workers.len())]
    }

    /// Returns the faults that need a build.
    fn judge_switched(&self, due: &[&'c Candidate]) -> Result<Vec<&'c Candidate>> {
        let switchable = due.iter().filter(|own| self.reach.slot(own).is_some());
        (self.original.pool.events).stage("judging faults", Some(switchable.count()));
        let body = |fault: &Candidate| fault.run_time.map(|at| at.body);
        let functions = due.chunk_by(|a, b| self.options.first_kill && body(a) == body(b));
        let series = functions.flat_map(|faults| faults.chunks(LONGEST_SERIES));
        let (engine, workers) = (self.switch_engine(due)?, self.original.pool.workers);
        let declined = self.judge_with(&*engine, workers, &series.collect_vec())?;
        self.without_unchanged(declined.clone(), &declined)
    }

    /// A sample is taken in order, so a fault that needs a build leaves a gap in it if it is put off.
    fn judge_in_order(&self, due: Vec<&'c Candidate>) -> Result<Vec<&'c Candidate>> {
        let slotless = due
            .iter()
            .copied()
            .filter(|own| self.reach.slot(own).is_none());
        let due = self.without_unchanged(due.clone(), &slotless.collect_vec())?;
        (self.original.pool.events).stage("judging faults", Some(due.len()));
        let (switch, rewrite) = (self.switch_engine(&due)?, self.rewrite_engine(&due)?);
        let (workers, series) = (self.original.pool.workers, due.chunks(1).collect_vec());
        self.judge_with(&Either([&*switch, &rewrite]), workers, &series)
    }

    /// Records those of the `asked` faults that leave the program as it is, and so need no test.
    fn without_unchanged(
        &self,
        mut due: Vec<&'c Candidate>,
        asked: &[&Candidate],
    ) -> Result<Vec<&'c Candidate>> {
        let unchanged = self.original.language.unchanged(asked)?;
        for fault in due.extract_if(.., |own| unchanged.contains(&own.fault.id)) {
            let verdict = Verdict::new(
                TestSet::default(),
                BTreeSet::new(),
                self.reach.tests(fault).cloned(),
            );
            self.journal
                .append(&fault.fault.id, Outcome::Judged(verdict))?;
        }
        Ok(due)
    }

    fn rewrite_engine(&self, faults: &[&Candidate]) -> Result<Rewrite<'a, 's>> {
        Rewrite::new(self.original, self.copies, faults, self.options.is_marked)
    }

    fn switch_engine(&self, faults: &[&Candidate]) -> Result<Box<dyn Engine + '_>> {
        let switch = Switch::new(self.reach);
        Ok(match &self.reach.untrusted[..] {
            [] => Box::new(switch),
            untrusted => Box::new(Split {
                switch,
                rewrite: self.rewrite_engine(faults)?,
                untrusted,
            }),
        })
    }

    /// Shares the series among the workers. Returns the faults that the engine declined.
    fn judge_with(
        &self,
        engine: &dyn Engine,
        workers: &[Worker],
        series: &[&[&'c Candidate]],
    ) -> Result<Vec<&'c Candidate>> {
        let (Original { pool, baseline, .. }, options) = (self.original, self.options);
        let tests = search::in_order(baseline, options.first_kill);
        let declined = parallel::map(workers, series, |worker, series| {
            let trial = Trial::new(pool, baseline, worker, options.first_kill);
            let (mut declined, mut likely) = (Vec::new(), Vec::new());
            for &fault in series
                .iter()
                .take_while(|_| !self.clock.is_some_and(Clock::is_late))
            {
                let search = |trial: Trial, tests: &[usize]| match options.groups {
                    [] => trial.revealing(&search::promoted(baseline, tests, &likely)),
                    groups => search::by_groups(trial, groups, &fault.fault.id, tests),
                };
                let earlier = self.earlier_like(fault);
                let tried = earlier.and_then(|own| own.verdict.reaching.as_ref());
                let mut due = tests.clone();
                due.retain(|&test| tried.is_none_or(|tried| !tried.contains(test)));
                let (revealing, entered, rebuilt) =
                    match engine.with_fault(trial, fault, &due, &search)? {
                        Tried::Switched(revealing, entered) => (revealing, entered, false),
                        Tried::Rebuilt(revealing) => (revealing, TestSet::default(), true),
                        Tried::DoesNotBuild(message) => {
                            self.journal
                                .append(&fault.fault.id, Outcome::DoesNotBuild(message))?;
                            pool.events.advance(1);
                            continue;
                        }
                        Tried::Declined => {
                            declined.push(fault);
                            continue;
                        }
                    };
                likely.extend(revealing.first().map(|(test, _)| *test));
                let tests = revealing.iter().map(|(test, _)| *test).collect();
                let verdict =
                    Verdict::new(tests, revealing.iter().map(|(_, how)| *how).collect(), None);
                let mut found = Finding {
                    verdict: Verdict { rebuilt, ..verdict },
                    entered,
                };
                if let Some(earlier) = earlier {
                    found.verdict.revealing.add_all(&earlier.verdict.revealing);
                    found.verdict.how.extend(&earlier.verdict.how);
                    found.entered.add_all(&earlier.entered);
                }
                self.record(fault, found)?;
                pool.events.advance(1);
            }
            Ok(declined)
        })?;
        Ok(declined.into_iter().flatten().collect())
    }

    /// An earlier finding that was made by the same engine as this one will be.
    fn earlier_like(&self, fault: &Candidate) -> Option<&Finding> {
        let needs_build = self.reach.slot(fault).is_none() || !self.reach.untrusted.is_empty();
        let earlier = self.earlier.findings.get(&*fault.fault.id);
        earlier.filter(|own| own.verdict.rebuilt == needs_build)
    }

    /// The tests that must be tried on a fault for a verdict of this kind.
    fn exposed(&self, fault: &Candidate, rebuilt: bool) -> Option<TestSet> {
        if rebuilt {
            Some(self.original.baseline.kept.iter().copied().collect())
        } else {
            self.reach.exposed(fault).cloned()
        }
    }

    /// The verdict's status and reach are set here.
    fn record(&self, fault: &Candidate, Finding { verdict, entered }: Finding) -> Result<()> {
        let (rebuilt, reaching) = (verdict.rebuilt, self.reach.tests(fault).cloned());
        let mut verdict = Verdict {
            rebuilt,
            ..Verdict::new(verdict.revealing, verdict.how, reaching)
        };
        self.journal
            .append(&fault.fault.id, Outcome::Judged(verdict.clone()))?;
        // A later run must know every test that was tried.
        verdict.reaching = self.exposed(fault, rebuilt);
        self.cache.keep(fault, Finding { verdict, entered });
        Ok(())
    }

    /// Records the earlier verdicts that still hold, and returns their ids. Keeps those to which only
    /// some more tests must be added.
    fn reuse(&mut self, faults: &[&'c Candidate]) -> Result<HashSet<&'c str>> {
        let (mut reused, mut new_tests) = (HashSet::new(), TestSet::default());
        for &fault in faults {
            let Some(found) = self.earlier.findings.remove(&*fault.fault.id) else {
                continue;
            };
            let exposed = self.exposed(fault, found.verdict.rebuilt);
            match exposed.and_then(|tests| self.earlier.untried(&found.verdict, &tests)) {
                Some(untried) if untried.is_empty() => {
                    self.record(fault, found)?;
                    reused.insert(&*fault.fault.id);
                }
                Some(untried) if self.earlier.has_new_tests => {
                    new_tests.add_all(&untried);
                    self.earlier.findings.insert(&fault.fault.id, found);
                }
                _ => {}
            }
        }
        let events = self.original.pool.events;
        if !reused.is_empty() {
            events.notice(format!(
                "keeping {}: the tests of those faults run none of the code that you changed",
                counted(reused.len(), "earlier verdict")
            ));
        }
        if !new_tests.is_empty() {
            events.notice(format!(
                "trying only {} on {}, since the others have been tried",
                counted(new_tests.len(), "new or edited test"),
                counted(self.earlier.findings.len(), "fault")
            ));
        }
        Ok(reused)
    }
}
