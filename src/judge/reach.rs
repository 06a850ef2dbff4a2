//! The instrumented baseline: which tests run each fault's site, and how many steps each takes.

use std::sync::Mutex;
use std::time::Duration;

use super::baseline::Baseline;
use super::language::{Schemata, Slot};
use super::observation::Observation;
use super::pool::{Authors, Pool};
use super::runner::Conditions;
use crate::domain::coverage::{Coverage, Measure};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::domain::text::counted;
use crate::os::control::Trace;
use crate::plan::Candidate;

/// Roughly, with the pages that the new process must copy.
const TIME_OF_A_FORK: Duration = Duration::from_millis(10);
const WAY_OUT: &str = "Leave them out with --skip-test, or have them not depend on the subject's source text, sizes or stack";

/// The default knows nothing, so that every fault is rebuilt.
#[derive(Default)]
pub struct Reach {
    pub schemata: Schemata,
    tests_of_region: Vec<TestSet>,
    /// For each test of the pool: its steps, and a hash of the branches that it takes.
    pub steps: Vec<u64>,
    paths: Vec<u64>,
    /// The tests that always do something else in the instrumented build. They are taken to reach every site.
    pub untrusted: Vec<usize>,
}

impl Reach {
    /// The tests that run the fault's site; None where that is not known.
    pub fn tests(&self, candidate: &Candidate) -> Option<&TestSet> {
        Some(&self.tests_of_region[*self.schemata.regions.get(&candidate.fault.id)?])
    }

    /// The tests that could reveal the fault, whether or not they run its site; None where that is not known.
    pub fn exposed(&self, candidate: &Candidate) -> Option<&TestSet> {
        Some(&self.tests_of_region[*self.schemata.affected.get(&candidate.fault.id)?])
    }

    /// None for a fault that cannot be switched on.
    pub fn slot(&self, candidate: &Candidate) -> Option<Slot> {
        self.exposed(candidate)
            .and(self.schemata.slots.get(&candidate.fault.id).copied())
    }

    /// Runs the pool on an instrumented build. Fails with why that cannot be trusted.
    pub fn record(
        pool: &Pool,
        baseline: &mut Baseline,
        schemata: Schemata,
    ) -> Result<std::result::Result<Reach, String>> {
        pool.events
            .stage("seeing what each test reaches", Some(baseline.kept.len()));
        let mut reach = Reach {
            tests_of_region: vec![TestSet::default(); schemata.region_count],
            steps: vec![0; pool.len()],
            paths: vec![0; pool.len()],
            untrusted: Vec::new(),
            schemata,
        };
        let mut differing = Vec::new();
        if !reach.trace_together(pool, baseline)? {
            differing = reach.trace(pool, baseline, &baseline.kept)?;
            let sound = baseline
                .kept
                .iter()
                .filter(|test| differing.binary_search(test).is_err());
            baseline.sound_alone.add_all(&sound.copied().collect());
        }
        let (_, mut always) = baseline.retry(pool, &differing)?;
        let readers = reach.schemata.reads_source.iter();
        always.extend(readers.flat_map(|&region| reach.tests_of_region[region].iter()));
        always.sort_unstable();
        always.dedup();
        // One student's test must not slow the grading of all, so it is set aside below.
        let needs_rebuilds = !always.is_empty() && !matches!(pool.authors, Authors::Students(_));
        let are_all_changed = !always.is_empty() && always.len() == baseline.kept.len();
        if are_all_changed || (needs_rebuilds && reach.schemata.took_risks) {
            return Ok(Err(format!(
                "it changes what these tests do: {}. {WAY_OUT}",
                pool.names(&always)
            )));
        } else if reach.schemata.may_run_elsewhere && reach.steps.iter().all(|&steps| steps == 0) {
            return Ok(Err("no test was seen to run its code, perhaps since the configured `runner` starts it on another machine. Use one that shares this machine's files".into()));
        }
        if needs_rebuilds {
            pool.events.notice(format!(
                "{} will need a build of each fault, which is slow, since instrumenting the subject changes what they do: {}. {WAY_OUT}. With --first-kill, only the faults that no other test reveals are built",
                counted(always.len(), "test"),
                pool.names(&always)
            ));
            differing.retain(|test| !always.contains(test));
            let all: TestSet = always.iter().copied().collect();
            reach
                .tests_of_region
                .iter_mut()
                .for_each(|tests| tests.add_all(&all));
            reach.untrusted = always;
        }
        let flaky = baseline.flaky_when_apart(pool, &differing)?;
        baseline.set_aside_flaky(pool, &flaky)?;
        // A test that was disturbed may have stopped before it reached all that it does.
        let disturbed = Vec::from_iter(differing.into_iter().filter(|&test| baseline.has(test)));
        let flaky = reach.trace(pool, baseline, &disturbed)?;
        baseline.set_aside_flaky(pool, &flaky)?;
        baseline.isolated = baseline.isolated || reach.calls_keep_state(pool, baseline)?;
        Ok(Ok(reach))
    }

    /// Saves a fork for each test of a session, where that is dear beside the tests and nothing seems to
    /// be remembered: each does the very same whichever others come before it. Says whether that held.
    fn trace_together(&mut self, pool: &Pool, baseline: &Baseline) -> Result<bool> {
        let is_quick = |&&test: &&usize| baseline.expected[test].time < TIME_OF_A_FORK;
        if !pool.has_sessions()
            || baseline.isolated
            || self.schemata.may_remember
            || 2 * baseline.kept.iter().filter(is_quick).count() < baseline.kept.len()
        {
            return Ok(false);
        }
        let together = Conditions {
            regions: self.schemata.region_count,
            ..Conditions::default()
        };
        let trace = |test: usize, seen: Observation| {
            baseline.expected[test]
                .revealed_by(&seen)
                .is_none()
                .then_some(seen.trace)
        };
        let reversed = Vec::from_iter(baseline.kept.iter().copied().rev());
        let backwards =
            pool.run_on_the_original(pool.workers, &reversed, together, Events::SILENT, trace)?;
        let forwards = pool.run_on_the_original(
            pool.workers,
            &baseline.kept,
            together,
            Events::SILENT,
            trace,
        )?;
        let is_steady = forwards.iter().eq(backwards.iter().rev()) && !forwards.contains(&None);
        if is_steady {
            for (&test, trace) in baseline.kept.iter().zip(forwards.iter().flatten()) {
                self.note(test, trace);
            }
        }
        Ok(is_steady)
    }

    fn note(&mut self, test: usize, trace: &Trace) {
        (self.steps[test], self.paths[test]) = (trace.steps, trace.path);
        for &region in &trace.regions {
            self.tests_of_region[region].insert(test);
        }
    }

    /// Notes what these tests reach, and returns those that do not do as expected.
    fn trace(&mut self, pool: &Pool, baseline: &Baseline, tests: &[usize]) -> Result<Vec<usize>> {
        // A value that is computed once would otherwise seem to be reached by the first call only.
        let alone = Conditions {
            regions: self.schemata.region_count,
            isolated: true,
            restarts: true,
            ..Conditions::default()
        };
        let shared = Mutex::new(self);
        let differs = |test: usize, seen: Observation| {
            lock(&shared).note(test, &seen.trace);
            baseline.expected[test].revealed_by(&seen).map(|_| test)
        };
        let differing =
            pool.run_on_the_original(pool.workers, tests, alone, pool.events, differs)?;
        Ok(differing.into_iter().flatten().collect())
    }

    /// Calls that take other steps in one process than alone remember something, wherever they keep it.
    fn calls_keep_state(&self, pool: &Pool, baseline: &Baseline) -> Result<bool> {
        let mut calls = baseline.kept.clone();
        calls.retain(|&test| pool.is_call(test) && !self.schemata.keeps_calls_apart);
        let remembers = |test: usize, seen: Observation| seen.trace.steps != self.steps[test];
        let together = Conditions::default();
        let found =
            pool.run_on_the_original(pool.workers, &calls, together, Events::SILENT, remembers)?;
        Ok(found.contains(&true))
    }

    /// For every test of the pool; None if the build had no probes for it.
    pub fn coverage(&self) -> Option<Coverage> {
        let measure = |probes: &[usize]| {
            let mut covered = vec![TestSet::default(); self.paths.len()];
            for (item, &probe) in probes.iter().enumerate() {
                for test in self.tests_of_region[probe].iter() {
                    covered[test].insert(item);
                }
            }
            Some(Measure::new(probes.len(), covered))
        };
        (!self.schemata.statements.is_empty() && self.untrusted.is_empty()).then(|| Coverage {
            statements: measure(&self.schemata.statements),
            branches: measure(&self.schemata.branches),
            paths: Some(self.paths.iter().collect()),
        })
    }
}
