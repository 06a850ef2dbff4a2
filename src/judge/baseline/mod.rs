//! What each test does on the original program, and the limits that follow from that.

mod set_aside;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;

use super::observation::{Ending, Observation};
use super::original::Rig;
use super::outputs;
use super::pool::Harness;
use super::quarantine::Quarantine;
use super::worker::{Conditions, TestLimits, Worker};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::parallel;
use crate::domain::parallel::lock;
use crate::domain::verdict::{How, SetAside};

/// A test hangs when it takes this many times its time on the original, plus a floor.
const HANG_FACTOR: u32 = 10;
const PROCESS_FLOOR: Duration = Duration::from_secs(1);
/// One fault may hang thousands of calls.
const CALL_FLOOR: Duration = Duration::from_millis(10);
const WEB_FLOOR: Duration = Duration::from_millis(250);
const MEMORY_FLOOR: u64 = 1 << 30;
const MEMORY_FACTOR: u64 = 4;
/// How often a test in doubt is run again to see whether it is unstable.
const RETRIES: usize = 8;
const CALLS_AT_ONCE: usize = 512;

pub struct Baseline {
    /// For every test, set aside or not.
    pub expected: Vec<Expected>,
    /// The tests that are kept, in order.
    pub pool: Vec<usize>,
    pub set_aside: Vec<SetAside>,
    /// Calls may affect each other, so each needs a process of its own.
    pub isolated: bool,
    /// The server's reset leaves something behind, so each test needs a new one.
    restarts: bool,
    pub quarantine: Quarantine,
}

/// Tests that have just had their first two runs.
struct Newcomers {
    first: usize,
    /// What each printed besides its output.
    remarks: Vec<String>,
    /// Those that did something else the second time.
    differing: Vec<usize>,
}

#[derive(Clone)]
pub struct Expected {
    pub ending: Ending,
    pub output: Arc<[u8]>,
    pub earlier: Arc<[u8]>,
    pub time: Duration,
    pub allowance: TestLimits,
}

impl Expected {
    pub fn revealed_by(&self, seen: &Observation) -> Option<How> {
        (seen.ending != self.ending || seen.output != *self.output || seen.earlier != *self.earlier)
            .then(|| seen.ending.how())
    }
}

/// Runs tests on all workers at once, and keeps what `keep` makes of each observation.
pub fn pass<T: Send>(
    harness: &Harness,
    workers: &mut [Worker],
    tests: &[usize],
    conditions: Conditions,
    events: Events,
    keep: impl Fn(usize, Observation) -> T + Sync,
) -> Result<Vec<T>> {
    let conditions = Conditions {
        is_original: true,
        ..conditions
    };
    let is_batched = |&a: &usize, &b: &usize| {
        harness.run_together(a, b)
            && (harness.is_one_command() || a / CALLS_AT_ONCE == b / CALLS_AT_ONCE)
    };
    let batches: Vec<&[usize]> = tests.chunk_by(is_batched).collect();
    let kept = parallel::map(workers, &batches, |worker, batch| {
        let mut kept = Vec::new();
        harness.observe(
            worker,
            batch,
            conditions,
            &|_| harness.on_the_original(),
            &mut |test, seen| {
                kept.push(keep(test, seen));
                events.advance(1);
                ControlFlow::Continue(())
            },
        )?;
        Ok(kept)
    })?;
    Ok(kept.into_iter().flatten().collect())
}

impl Baseline {
    pub fn take(rig: &mut Rig) -> Result<Baseline> {
        rig.harness.add_doctests(&rig.workdir)?;
        if rig.harness.tests.is_empty() {
            return Err(Error::Subject(
                "the subject has no tests. Write some, or describe a unit in seed.toml".into(),
            ));
        }
        Baseline::of_tests_so_far(rig)
    }

    /// Leaves the doctests for later, if there are other tests.
    pub fn take_before_doctests(rig: &mut Rig) -> Result<Baseline> {
        if !rig.harness.tests.is_empty()
            && let baseline = Baseline::of_tests_so_far(rig)?
            && !baseline.pool.is_empty()
        {
            return Ok(baseline);
        }
        Baseline::take(rig)
    }

    fn of_tests_so_far(rig: &mut Rig) -> Result<Baseline> {
        let with = |restarts| Baseline {
            expected: Vec::new(),
            pool: Vec::new(),
            set_aside: Vec::new(),
            isolated: rig.tools.sources.declare_state(),
            restarts,
            quarantine: Quarantine::default(),
        };
        let (mut baseline, mut afresh) = (with(false), with(true));
        let mut seen = baseline.twice(rig)?;
        if rig.harness.keeps_servers() && are_steady_on_new_servers(rig, &seen.differing)? {
            let again = afresh.twice(rig)?;
            if again.differing.len() < seen.differing.len() / 2 + 1 {
                rig.events.notice("the server will be started anew for each test, since tests affect each other in spite of `reset`");
                (baseline, seen) = (afresh, again);
            }
        }
        baseline.account_for(rig, &seen).map(|()| baseline)
    }

    /// Compiles and runs them as the workdir now is, unless that has been done.
    pub fn add_doctests(&mut self, rig: &mut Rig) -> Result<()> {
        rig.harness.add_doctests(&rig.workdir)?;
        if self.expected.len() == rig.harness.tests.len() {
            return Ok(());
        }
        let seen = self.twice(rig)?;
        self.account_for(rig, &seen)
    }

    /// The same on an instrumented workdir, which saves compiling them twice. Unless all are in
    /// order there, they are left out again, for the original to decide.
    pub fn try_doctests(&mut self, rig: &mut Rig) -> Result<bool> {
        let (known, set_aside) = (self.expected.len(), self.set_aside.len());
        match self.add_doctests(rig) {
            Ok(()) if self.set_aside.len() == set_aside => {
                return Ok(true);
            }
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Subject => {}
            Err(error) => return Err(error),
        }
        self.expected.truncate(known);
        self.pool.retain(|&test| test < known);
        self.set_aside.truncate(set_aside);
        rig.harness.tests.truncate(known);
        rig.harness.lacks_doctests = true;
        Ok(false)
    }

    fn account_for(&mut self, rig: &mut Rig, seen: &Newcomers) -> Result<()> {
        let (harness, workers, events) = (&rig.harness, &mut rig.workers, rig.events);
        self.set_aside_unstable(harness, &seen.differing, events)?;
        self.account_for_failures(harness, workers, seen, events)
    }

    /// Takes in the tests that it does not have yet.
    fn twice(&mut self, rig: &mut Rig) -> Result<Newcomers> {
        let (harness, workers, events) = (&rig.harness, &mut rig.workers, rig.events);
        let (first_new, restarts) = (self.expected.len(), self.restarts);
        let pool: Vec<usize> = (first_new..harness.tests.len()).collect();
        let stage = match first_new {
            0 => "running the tests on the original",
            _ => "running the doctests with no fault",
        };
        events.stage(stage, Some(2 * pool.len()));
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
            isolated: true,
            restarts,
            ..Conditions::default()
        };
        let first = pass(harness, workers, &pool, alone, events, |test, seen| {
            let floor = match test {
                _ if harness.is_call(test) => CALL_FLOOR,
                _ if harness.is_web(test) => WEB_FLOOR,
                _ => PROCESS_FLOOR,
            };
            let allowance = TestLimits {
                time: floor + seen.time * HANG_FACTOR,
                memory: MEMORY_FLOOR.max(seen.memory * MEMORY_FACTOR),
                steps: u64::MAX,
                start: seen.start,
            };
            let (output, earlier) = (shared(seen.output), shared(seen.earlier));
            (
                Expected {
                    ending: seen.ending,
                    output,
                    earlier,
                    time: seen.time,
                    allowance,
                },
                seen.remarks,
            )
        })?;
        let (mut expected, remarks): (Vec<Expected>, Vec<_>) = first.into_iter().unzip();
        let starts = expected
            .iter()
            .map(|test| test.allowance.start)
            .filter(|start| !start.is_zero());
        let starts: Vec<Duration> = starts.sorted().collect();
        let start = starts.get(starts.len() / 2).copied().unwrap_or_default();
        expected
            .iter_mut()
            .for_each(|test| test.allowance.start = start);
        self.expected.extend(expected);
        self.pool.extend(pool);
        self.quarantine.make_room(self.expected.len());
        if harness.patience.is_some() {
            let mut stuck = Vec::from_iter(first_new..self.expected.len());
            stuck.retain(|&test| self.expected[test].ending.is_runaway());
            self.set_aside(harness, &stuck, "it does not always end", "", events)?;
        } else {
            self.refuse_runaways(harness)?;
        }
        outputs::let_clocks_move(lock(&outputs).iter().map(|output| &**output), events)?;
        let mut again = self.pool.clone();
        again.retain(|&test| test >= first_new);
        // In another order, what one test leaves on a server meets other tests.
        if harness.keeps_servers() {
            again.reverse();
        }
        let mut differing = self.differing(harness, workers, &again, events)?;
        differing.sort_unstable();
        if !self.isolated && differing.iter().any(|&test| harness.is_call(test)) {
            self.isolated = true;
            differing = self.differing(harness, workers, &differing, events)?;
        }
        Ok(Newcomers {
            first: first_new,
            remarks,
            differing,
        })
    }

    pub fn conditions(&self) -> Conditions {
        Conditions {
            isolated: self.isolated,
            restarts: self.restarts,
            ..Conditions::default()
        }
    }

    /// Those of the tests that now do something else, with no fault on.
    pub fn differing(
        &self,
        harness: &Harness,
        workers: &mut [Worker],
        tests: &[usize],
        events: Events,
    ) -> Result<Vec<usize>> {
        let differs = |test: usize, seen| {
            self.expected[test].revealed_by(&seen)?;
            self.quarantine.keep_sample(test, seen);
            Some(test)
        };
        Ok(
            pass(harness, workers, tests, self.conditions(), events, differs)?
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    /// Those of the tests that differ at least once in several more runs, and those that always do.
    pub fn retry(
        &self,
        harness: &Harness,
        workers: &mut [Worker],
        tests: &[usize],
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut misses = std::collections::BTreeMap::<usize, usize>::new();
        for _ in 0..RETRIES {
            for test in self.differing(harness, workers, tests, Events(&|_| {}))? {
                *misses.entry(test).or_default() += 1;
            }
        }
        let always = misses
            .iter()
            .filter(|(_, count)| **count == RETRIES)
            .map(|(test, _)| *test)
            .collect();
        Ok((misses.into_keys().collect(), always))
    }

    pub fn has(&self, test: usize) -> bool {
        self.pool.binary_search(&test).is_ok()
    }
}

/// Whether any of a few of these web tests does the same twice when it has a server to itself.
fn are_steady_on_new_servers(rig: &mut Rig, tests: &[usize]) -> Result<bool> {
    let few = tests
        .iter()
        .copied()
        .filter(|&test| rig.harness.is_web(test))
        .take(RETRIES)
        .collect_vec();
    let (conditions, quietly) = (
        Conditions {
            restarts: true,
            ..Conditions::default()
        },
        Events(&|_| {}),
    );
    let mut run = || {
        pass(
            &rig.harness,
            &mut rig.workers,
            &few,
            conditions,
            quietly,
            |_, seen| [seen.earlier, seen.output].concat(),
        )
    };
    let first = run()?;
    outputs::let_clocks_move(first.iter().map(Vec::as_slice), quietly)?;
    Ok(first
        .iter()
        .zip(run()?)
        .any(|(first, second)| *first == second))
}

/// The first few names.
pub fn names(harness: &Harness, tests: &[usize]) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<String> = tests
        .iter()
        .take(SHOWN)
        .map(|&test| harness.name(test))
        .collect();
    if tests.len() > SHOWN {
        names.push(format!("and {} more", tests.len() - SHOWN));
    }
    names.join(", ")
}
