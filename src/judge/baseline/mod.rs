//! What each test does on the original program, and the limits that follow from that.

mod collisions;
mod order;
mod recheck;
mod set_aside;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;

use super::flaky_output;
use super::observation::{Ending, Observation};
use super::pool::Pool;
use super::quarantine::Quarantine;
use super::runner::{Conditions, Sharing, TestLimits};
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{How, SetAside};

/// A test hangs when it takes this many times its time on the original, plus a floor.
const HANG_FACTOR: u32 = 10;
const PROCESS_FLOOR: Duration = Duration::from_secs(1);
/// It is short, since one fault may hang thousands of calls.
const CALL_FLOOR: Duration = Duration::from_millis(10);
const WEB_FLOOR: Duration = Duration::from_millis(250);
/// No process is started within it.
const SESSION_FLOOR: Duration = Duration::from_millis(500);
const MEMORY_FLOOR: u64 = 1 << 30;
const MEMORY_FACTOR: u64 = 4;
/// How often a test in doubt is run again to see whether it is flaky.
const RETRIES: usize = 8;

#[derive(Default)]
pub struct Baseline {
    /// For every test of the pool, set aside or not.
    pub expected: Vec<Expected>,
    /// The tests that are not set aside, ascending.
    pub kept: Vec<usize>,
    pub set_aside: Vec<SetAside>,
    /// Calls may affect each other, so each needs a process of its own.
    pub(super) isolated: bool,
    /// The server's reset leaves something behind, so each test needs a new server.
    restarts: bool,
    pub(super) quarantine: Quarantine,
    /// The tests of sessions that are known to pass with no other before them.
    pub(super) sound_alone: TestSet,
}

#[derive(Clone)]
pub struct Expected {
    pub ending: Ending,
    pub output: Arc<[u8]>,
    pub earlier: Arc<[u8]>,
    pub time: Duration,
    pub limits: TestLimits,
}

/// Tests that have just had their first two runs.
struct NewTests {
    first: usize,
    /// What each printed besides its output.
    remarks: Vec<String>,
    /// Those that did something else the second time.
    differing: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the subject has no tests, or all are skipped. Write some, or describe a unit in seed.toml"
)]
struct NoTests;

impl Cause for NoTests {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--timeout is too short: {test} takes {time:.1?} with no fault, so it could seem to hang. Allow at least twice that, or leave it out with --skip-test"
)]
struct TimeoutTooShort {
    test: String,
    time: Duration,
}

impl Cause for TimeoutTooShort {}

impl Expected {
    pub fn revealed_by(&self, seen: &Observation) -> Option<How> {
        (seen.ending != self.ending || seen.output != *self.output || seen.earlier != *self.earlier)
            .then(|| seen.ending.how())
    }
}

impl Baseline {
    /// Runs the pool on the original. Deferred tests are left for later if there are sound others.
    /// `keeps_state` says that one call may leave something behind for the next.
    pub(super) fn take(pool: &mut Pool, keeps_state: bool) -> Result<Baseline> {
        if !pool.is_empty() {
            let baseline = Baseline::of_tests_so_far(pool, keeps_state)?;
            if pool.has_deferred() || !baseline.kept.is_empty() {
                return Ok(baseline);
            }
        }
        pool.add_deferred()?;
        if pool.is_empty() {
            return Err(NoTests.into());
        }
        Baseline::of_tests_so_far(pool, keeps_state)
    }

    fn of_tests_so_far(pool: &Pool, keeps_state: bool) -> Result<Baseline> {
        let empty = |restarts| Baseline {
            isolated: keeps_state,
            restarts,
            ..Baseline::default()
        };
        let mut baseline = empty(false);
        let mut new = baseline.run_new_tests_twice(pool)?;
        if pool.keeps_servers() && are_steady_on_new_servers(pool, &new.differing)? {
            let mut restarting = empty(true);
            let again = restarting.run_new_tests_twice(pool)?;
            if again.differing.len() < new.differing.len() / 2 + 1 {
                pool.events.notice("the server will be started anew for each test, since tests affect each other in spite of `reset`. That is slow; have `reset` undo all that a test changes");
                (baseline, new) = (restarting, again);
            }
        }
        baseline.set_aside_unsound(pool, &new).map(|()| baseline)
    }

    /// Finds and runs the deferred tests in the present build, unless that has been done.
    pub(super) fn add_deferred(&mut self, pool: &mut Pool) -> Result<()> {
        pool.add_deferred()?;
        if self.expected.len() == pool.len() {
            return Ok(());
        }
        let new = self.run_new_tests_twice(pool)?;
        self.set_aside_unsound(pool, &new)
    }

    /// The same in an instrumented build, which saves compiling them twice. Unless all are sound
    /// there, they are left out again for the original to decide, and this returns false.
    pub(super) fn try_deferred(&mut self, pool: &mut Pool) -> Result<bool> {
        let (known, set_aside) = (self.expected.len(), self.set_aside.len());
        match self.add_deferred(pool) {
            Ok(()) if self.set_aside.len() == set_aside => return Ok(true),
            Err(error) if error.kind() != ErrorKind::Subject => return Err(error),
            _ => {}
        }
        self.expected.truncate(known);
        self.kept.retain(|&test| test < known);
        self.set_aside.truncate(set_aside);
        pool.remove_deferred();
        Ok(false)
    }

    fn run_new_tests_twice(&mut self, pool: &Pool) -> Result<NewTests> {
        let (first, events) = (self.expected.len(), pool.events);
        let tests: Vec<usize> = (first..pool.len()).collect();
        let stage = match first {
            0 => "running the tests on the original",
            _ => "running the remaining tests with no fault",
        };
        events.stage(stage, Some(2 * tests.len()));
        let (mut expected, remarks): (Vec<Expected>, Vec<_>) = self
            .first_run(pool, &tests, !pool.has_sessions(), events)?
            .into_iter()
            .unzip();
        // Only some tests started a server, but under a fault any may have to.
        let starts = expected.iter().map(|test| test.limits.start);
        let starts: Vec<Duration> = starts.filter(|start| !start.is_zero()).sorted().collect();
        let median = starts.get(starts.len() / 2).copied().unwrap_or_default();
        expected
            .iter_mut()
            .for_each(|test| test.limits.start = median);
        self.expected.extend(expected);
        self.kept.extend(tests);

        self.set_aside_runaways(pool, first)?;
        self.allow_for_shared_set_up(pool, first);
        self.set_timeout(pool, first)?;
        self.wait_for_clocks(pool, first..pool.len())?;
        let mut again = self.kept.clone();
        again.retain(|&test| test >= first);
        // In another order, what one test leaves on a server or in a session meets other tests.
        if pool.keeps_servers() || pool.has_sessions() {
            again.reverse();
        }
        let mut differing = self.differing(pool, &again, events)?;
        differing.sort_unstable();
        if !self.isolated && differing.iter().any(|&test| pool.is_call(test)) {
            self.isolated = true;
            differing = self.differing(pool, &differing, events)?;
        }
        let differing = self.without_order(pool, first, differing)?;
        let differing = self.without_collisions(pool, first, differing)?;
        Ok(NewTests {
            first,
            remarks,
            differing,
        })
    }

    /// Puts the user's time limit in the place of ours.
    fn set_timeout(&mut self, pool: &Pool, first: usize) -> Result<()> {
        let Some(timeout) = pool.workers[0].testing.timeout else {
            return Ok(());
        };
        for &test in self.kept.iter().filter(|&&test| test >= first) {
            let Expected { time, limits, .. } = &mut self.expected[test];
            if 2 * *time > timeout {
                let (test, time) = (pool.test(test).name.clone(), *time);
                return Err(TimeoutTooShort { test, time }.into());
            }
            limits.time = timeout;
        }
        Ok(())
    }

    /// What each test does and may take, with what it printed besides.
    fn first_run(
        &self,
        pool: &Pool,
        tests: &[usize],
        isolated: bool,
        events: Events,
    ) -> Result<Vec<(Expected, String)>> {
        // Many tests share an output, and outputs can be large.
        let outputs = Mutex::new(HashSet::<Arc<[u8]>>::new());
        let shared = |output: Vec<u8>| {
            let mut outputs = lock(&outputs);
            let output = outputs
                .get(&output[..])
                .cloned()
                .unwrap_or_else(|| output.into());
            outputs.insert(output.clone());
            output
        };
        let alone = Conditions {
            isolated,
            ..self.conditions()
        };
        pool.run_on_the_original(pool.workers, tests, alone, events, |test, seen| {
            let expected = Expected {
                limits: limits(pool.sharing(test), &seen),
                ending: seen.ending,
                output: shared(seen.output),
                earlier: shared(seen.earlier),
                time: seen.time,
            };
            (expected, seen.remarks)
        })
    }

    fn wait_for_clocks(&self, pool: &Pool, tests: impl Iterator<Item = usize>) -> Result<()> {
        let outputs =
            tests.flat_map(|test| [&self.expected[test].output, &self.expected[test].earlier]);
        let distinct = outputs.unique_by(|output| output.as_ptr());
        flaky_output::wait_for_clocks(distinct.map(|output| &**output), pool, pool.events)
    }

    /// The conditions under which every test does what is expected of it.
    pub fn conditions(&self) -> Conditions {
        Conditions {
            isolated: self.isolated,
            restarts: self.restarts,
            ..Conditions::default()
        }
    }

    /// Those of the tests that now do something else, with no fault active.
    pub(super) fn differing(
        &self,
        pool: &Pool,
        tests: &[usize],
        events: Events,
    ) -> Result<Vec<usize>> {
        self.differing_under(self.conditions(), pool, tests, events)
    }

    fn differing_under(
        &self,
        conditions: Conditions,
        pool: &Pool,
        tests: &[usize],
        events: Events,
    ) -> Result<Vec<usize>> {
        let differs = |test: usize, seen| {
            self.expected[test].revealed_by(&seen)?;
            self.quarantine.keep_sample(test, seen);
            Some(test)
        };
        let found = pool.run_on_the_original(pool.workers, tests, conditions, events, differs)?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Those of the tests that differ at least once in several more runs, and those that always do.
    pub(super) fn retry(&self, pool: &Pool, tests: &[usize]) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut misses = BTreeMap::<usize, usize>::new();
        for _ in 0..RETRIES {
            for test in
                self.differing_under(self.without_sessions(pool), pool, tests, Events::SILENT)?
            {
                *misses.entry(test).or_default() += 1;
            }
        }
        let always = misses.iter().filter(|(_, count)| **count == RETRIES);
        let always = always.map(|(test, _)| *test).collect();
        Ok((misses.into_keys().collect(), always))
    }

    /// What the kept tests take on the original, one after another.
    pub(super) fn time_of_all(&self) -> Duration {
        self.kept.iter().map(|&test| self.expected[test].time).sum()
    }

    /// Whether the test is kept.
    pub fn has(&self, test: usize) -> bool {
        self.kept.binary_search(&test).is_ok()
    }
}

/// What a test may take under a fault, given what it took on the original.
fn limits(sharing: Sharing, seen: &Observation) -> TestLimits {
    let floor = match sharing {
        Sharing::Process => CALL_FLOOR,
        Sharing::Session => SESSION_FLOOR,
        Sharing::Server { .. } => WEB_FLOOR,
        Sharing::Nothing | Sharing::Command => PROCESS_FLOOR,
    };
    TestLimits {
        time: floor + seen.time * HANG_FACTOR,
        memory: MEMORY_FLOOR.max(seen.memory * MEMORY_FACTOR),
        steps: u64::MAX,
        start: seen.start,
    }
}

/// Whether any of a few of these web tests does the same twice when it has a server to itself.
fn are_steady_on_new_servers(pool: &Pool, tests: &[usize]) -> Result<bool> {
    let web_tests = tests.iter().copied().filter(|&test| pool.is_web(test));
    let few = web_tests.take(RETRIES).collect_vec();
    let conditions = Conditions {
        restarts: true,
        ..Conditions::default()
    };
    let run = || {
        pool.run_on_the_original(pool.workers, &few, conditions, Events::SILENT, |_, seen| {
            [seen.earlier, seen.output].concat()
        })
    };
    let first = run()?;
    flaky_output::wait_for_clocks(first.iter().map(Vec::as_slice), pool, Events::SILENT)?;
    Ok(first
        .iter()
        .zip(run()?)
        .any(|(first, second)| *first == second))
}
