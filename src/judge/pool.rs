//! Every test there is, numbered, with the runners of one build.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use regex::RegexSet;

use super::observation::Observation;
use super::runner::{Conditions, Purpose, Runner, Runners, Sharing, Task, TestCase, TestLimits};
use super::turns::Turns;
use super::worker::Worker;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::parallel;

/// The most tests in one batch, which bounds the outputs held at once.
const LARGEST_BATCH: usize = 4096;
/// Where the caller may stop early, batches start at this size and grow.
const FIRST_BATCH: usize = 8;
/// When all workers share a pass, each takes this many tests at a time.
const TESTS_PER_TURN: usize = 512;
const FORKS_PER_TURN: usize = 32;
const NAMES_SHOWN: usize = 5;

pub struct Pool<'s> {
    runners: Runners<'s>,
    tests: Vec<Entry>,
    /// Whether the tests of deferred runners have been found yet.
    has_deferred: bool,
    /// The positions of the patterns of skipped tests that have matched one.
    matched: HashSet<usize>,
    pub(super) turns: Arc<Turns>,
    /// Whether the user has been shown an observation's caveat.
    has_warned: Arc<AtomicBool>,
    pub authors: Authors,
    pub workers: &'s [Worker],
    pub events: Events<'s>,
}

#[derive(Clone)]
struct Entry {
    runner: usize,
    /// All the tests that its runner found, and its place among them.
    found: Arc<[TestCase]>,
    position: usize,
}

impl Entry {
    fn case(&self) -> &TestCase {
        &self.found[self.position]
    }
}

/// Whose the tests are, which decides what becomes of one that is unsound on the original.
#[derive(Clone, Copy)]
pub enum Authors {
    /// It stops the run, so that it can be mended.
    Maintainers,
    /// It is set aside, and stops nothing. A test may take this much on the original.
    Students(TestLimits),
    /// The same for tests from outside a run's pool, but none is set aside only to save builds.
    Outsiders(TestLimits),
}

#[derive(Debug, thiserror::Error)]
#[error("--skip-test: {0}")]
struct BadPattern(regex::Error);

impl Cause for BadPattern {}

impl<'s> Pool<'s> {
    /// Finds all tests but the deferred ones.
    pub fn discover(
        runners: Runners<'s>,
        workers: &'s [Worker],
        events: Events<'s>,
    ) -> Result<Pool<'s>> {
        let mut pool = Pool {
            has_deferred: runners
                .iter()
                .all(|runner| !runner.capabilities().is_deferred),
            runners,
            tests: Vec::new(),
            matched: HashSet::new(),
            turns: Arc::default(),
            has_warned: Arc::default(),
            authors: Authors::Maintainers,
            workers,
            events,
        };
        pool.add_tests(false).map(|()| pool)
    }

    fn add_tests(&mut self, deferred: bool) -> Result<()> {
        let skipped = RegexSet::new(&self.workers[0].testing.skipped).map_err(BadPattern)?;
        for (runner, own) in self.runners.iter().enumerate() {
            if own.capabilities().is_deferred == deferred {
                let found: Arc<[TestCase]> = own.tests(&self.workers[0], self.events)?.into();
                let entry = |position| Entry {
                    runner,
                    found: found.clone(),
                    position,
                };
                let is_kept = |own: &Entry| !skipped.is_match(&own.case().name);
                self.tests
                    .extend((0..found.len()).map(entry).filter(is_kept));
                let names = found.iter().map(|test| &test.name);
                (self.matched).extend(names.flat_map(|name| skipped.matches(name)));
            }
        }
        Ok(())
    }

    pub fn has_deferred(&self) -> bool {
        self.has_deferred
    }

    /// Finds the deferred tests in the present build, unless they have been found.
    pub fn add_deferred(&mut self) -> Result<()> {
        if !self.has_deferred {
            self.add_tests(true)?;
            self.has_deferred = true;
        }
        Ok(())
    }

    /// Forgets them, so that they can be found in another build.
    pub(super) fn remove_deferred(&mut self) {
        let runners = &self.runners;
        self.tests
            .retain(|test| !runners[test.runner].capabilities().is_deferred);
        self.has_deferred = false;
    }

    /// Follows a new build of the same working copy.
    pub(super) fn set_runners(&mut self, runners: Runners<'s>) {
        self.runners = runners;
    }

    /// The same tests in another working copy.
    pub(super) fn with_runners(&self, runners: Runners<'s>) -> Pool<'s> {
        Pool {
            runners,
            tests: self.tests.clone(),
            matched: self.matched.clone(),
            turns: self.turns.clone(),
            has_warned: self.has_warned.clone(),
            ..*self
        }
    }

    /// A mistyped pattern would otherwise skip nothing, unseen.
    pub fn notice_idle_patterns(&self) {
        for (at, pattern) in self.workers[0].testing.skipped.iter().enumerate() {
            if !self.matched.contains(&at) {
                self.events.notice(format!(
                    "--skip-test `{pattern}` matches no test; their names are in tests.csv"
                ));
            }
        }
    }

    pub fn keep_only(&mut self, names: &HashSet<String>) {
        self.tests.retain(|test| names.contains(&test.case().name));
    }

    pub fn len(&self) -> usize {
        self.tests.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn test(&self, test: usize) -> &TestCase {
        self.tests[test].case()
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().map(Entry::case)
    }

    /// The first few of their names, for a message.
    pub(super) fn names(&self, tests: &[usize]) -> String {
        let shown = tests.iter().take(NAMES_SHOWN);
        let mut names: Vec<String> = shown.map(|&test| self.test(test).name.clone()).collect();
        if tests.len() > NAMES_SHOWN {
            names.push(format!("and {} more", tests.len() - NAMES_SHOWN));
        }
        names.join(", ")
    }

    fn runner(&self, test: usize) -> &dyn Runner {
        &*self.runners[self.tests[test].runner]
    }

    pub(super) fn sharing(&self, test: usize) -> Sharing {
        self.runner(test).capabilities().sharing
    }

    pub fn is_deferred(&self, test: usize) -> bool {
        self.runner(test).capabilities().is_deferred
    }

    pub(super) fn isolates_cheaply(&self, test: usize) -> bool {
        self.runner(test).capabilities().isolates_cheaply
    }

    pub(super) fn is_call(&self, test: usize) -> bool {
        self.sharing(test) == Sharing::Process
    }

    pub(super) fn has_sessions(&self) -> bool {
        let mut runners = self.runners.iter();
        runners.any(|runner| runner.capabilities().sharing == Sharing::Session)
    }

    pub(super) fn is_in_session(&self, test: usize) -> bool {
        self.sharing(test) == Sharing::Session
    }

    pub(super) fn is_web(&self, test: usize) -> bool {
        matches!(self.sharing(test), Sharing::Server { .. })
    }

    /// Whether some server answers one test after another, unless the conditions forbid it.
    pub(super) fn keeps_servers(&self) -> bool {
        let mut runners = self.runners.iter();
        runners.any(|runner| runner.capabilities().sharing == Sharing::Server { is_kept: true })
    }

    /// Whether both tests can be in one batch.
    fn run_together(&self, a: usize, b: usize) -> bool {
        self.tests[a].runner == self.tests[b].runner && self.sharing(a) != Sharing::Nothing
    }

    fn limits_on_the_original(&self) -> TestLimits {
        match self.authors {
            Authors::Maintainers => TestLimits::ON_THE_ORIGINAL,
            Authors::Students(limits) | Authors::Outsiders(limits) => limits,
        }
    }

    fn task(&self, test: usize, limits: TestLimits) -> Task<'_> {
        let entry = &self.tests[test];
        Task {
            test: entry.case(),
            position: entry.position,
            found: &entry.found,
            limits,
        }
    }

    /// Runs the tests in order on one worker, until `seen` has seen enough.
    pub(super) fn run(
        &self,
        worker: &Worker,
        mut tests: &[usize],
        conditions: Conditions,
        limits: &dyn Fn(usize) -> TestLimits,
        seen: &mut dyn FnMut(usize, Observation) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut batch_size = if conditions.may_stop {
            FIRST_BATCH
        } else {
            LARGEST_BATCH
        };
        while let Some(&first) = tests.first() {
            let most = match self.sharing(first) {
                Sharing::Command => usize::MAX,
                Sharing::Session => LARGEST_BATCH,
                Sharing::Server { is_kept } if conditions.restarts || !is_kept => 1,
                _ if conditions.purpose == Purpose::Lcov => 1,
                _ => batch_size,
            };
            let others = tests[1..].iter().take(most - 1);
            let others = others.take_while(|&&test| self.run_together(first, test));
            let batch = &tests[..1 + others.count()];
            batch_size = LARGEST_BATCH.min(batch_size * 4);
            let tasks = Vec::from_iter(batch.iter().map(|&test| self.task(test, limits(test))));
            self.runner(first).prepare(self.tests[first].found.len())?;
            let keys = match self.sharing(first) {
                Sharing::Command => &[0],
                Sharing::Session => batch,
                _ => &batch[..1],
            };
            let run = || self.runner(first).run(worker, &tasks, conditions);
            let mut observations = self.turns.take(batch, keys, conditions.alone, run)?;
            if let Some(caveat) = observations.iter().find_map(|seen| seen.caveat)
                && !conditions.may_stop
                && !self.has_warned.swap(true, Relaxed)
            {
                self.events.notice(caveat);
            }
            // A server that does not start for one test starts for none.
            if let Some(last) = observations
                .last()
                .filter(|last| last.ending.is_unstarted())
                .cloned()
            {
                let web_tests = tests.iter().take_while(|&&test| self.is_web(test));
                observations.resize(web_tests.count(), last);
            }
            let done;
            (done, tests) = tests.split_at(observations.len().max(1));
            for (&test, observation) in done.iter().zip(observations) {
                if seen(test, observation).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Runs tests with no fault active, shared among `workers`. Returns what `keep` makes of each
    /// observation, in order.
    pub fn run_on_the_original<T: Send>(
        &self,
        workers: &[Worker],
        tests: &[usize],
        conditions: Conditions,
        events: Events,
        keep: impl Fn(usize, Observation) -> T + Sync,
    ) -> Result<Vec<T>> {
        let conditions = Conditions {
            is_original: true,
            ..conditions
        };
        let size = |test| match self.sharing(test) {
            Sharing::Session if conditions.isolated => FORKS_PER_TURN,
            _ => TESTS_PER_TURN,
        };
        let is_one_turn = |&a: &usize, &b: &usize| {
            self.run_together(a, b)
                && (self.sharing(a) == Sharing::Command || a / size(a) == b / size(a))
        };
        let turns: Vec<&[usize]> = tests.chunk_by(is_one_turn).collect();
        let kept = parallel::map(workers, &turns, |worker, turn| {
            let (mut kept, limits) = (Vec::new(), |_| self.limits_on_the_original());
            self.run(worker, turn, conditions, &limits, &mut |test, seen| {
                kept.push(keep(test, seen));
                events.advance(1);
                ControlFlow::Continue(())
            })?;
            Ok(kept)
        })?;
        Ok(kept.into_iter().flatten().collect())
    }

    /// See [`Runner::passes_together`].
    pub(super) fn passes_together(&self, test: usize) -> Result<bool> {
        let task = |test| self.task(test, self.limits_on_the_original());
        let own = (0..self.len()).filter(|&own| self.tests[own].runner == self.tests[test].runner);
        let all = Vec::from_iter(own.map(task));
        (self.runner(test)).passes_together(&self.workers[0], task(test), &all)
    }
}
