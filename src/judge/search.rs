//! Reaches a verdict on each fault, by switching it on or by rebuilding with it.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use itertools::Itertools;

use super::baseline::Baseline;
use super::engine::rewrite;
use super::engine::rewrite::Rebuilt;
use super::original::Rig;
use super::pool::Harness;
use super::reach::Reach;
use super::trial::Trial;
use super::worker::Worker;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel;
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{How, Outcome, Verdict};
use crate::lang::rust::constants;
use crate::plan::Candidate;
use crate::store::Finding;
use crate::wire::ALL_CONTROLS;

const WIDEST_ROUND: usize = 256;
/// One worker takes this many faults of a function in a row, and tries first the tests that
/// revealed the earlier ones. So the order does not depend on how the workers take turns.
const LONGEST_SERIES: usize = 24;

pub type Record<'a> = &'a (dyn Fn(&Fault, Outcome) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub baseline: &'a Baseline,
    pub reach: &'a Reach,
    pub first_kill: bool,
    pub groups: &'a [Group],
}

/// One submission's tests, ascending, and the ids of the faults that count for it.
#[derive(Clone)]
pub struct Group {
    pub tests: Vec<usize>,
    pub faults: HashSet<String>,
}

impl Judge<'_> {
    /// Returns the faults that the switch engine cannot judge.
    pub fn by_switching<'c>(
        self,
        rig: &mut Rig,
        faults: &[&'c Candidate],
        record: Record,
    ) -> Result<Vec<&'c Candidate>> {
        let (harness, pool) = (&rig.harness, self.in_order());
        let (controls, sources) = (Controls::default(), &rig.tools.sources);
        let unwatched = self.reach.unwatched(sources);
        let body = |candidate: &Candidate| candidate.run_time.map(|(source, at)| (source, at.body));
        let series = faults
            .chunk_by(|a, b| self.first_kill && body(a) == body(b))
            .flat_map(|neighbours| neighbours.chunks(LONGEST_SERIES))
            .collect_vec();
        let left = parallel::map(&mut rig.workers, &series, |worker, series| {
            let (mut left, mut killers) = (Vec::new(), Vec::new());
            for &candidate in *series {
                let trial = self.trial(harness, worker);
                worker.control.take_entries()?;
                match self.switched(trial, candidate, &pool, &killers, &controls)? {
                    Some(revealing) => {
                        killers.extend(revealing.first().map(|(test, _)| *test));
                        let (verdict, mut entered) =
                            (self.verdict(candidate, &revealing), unwatched.clone());
                        entered.add_all(&worker.control.take_entries()?.into_iter().collect());
                        record(&candidate.fault, Outcome::Judged(verdict.clone()))?;
                        rig.carryover
                            .note(sources, candidate, Finding { verdict, entered });
                    }
                    None => left.push(candidate),
                }
            }
            Ok(left)
        })?;
        Ok(left.into_iter().flatten().collect())
    }

    /// `killers` revealed the faults just before this one. None if it must be rebuilt.
    fn switched(
        self,
        trial: Trial,
        candidate: &Candidate,
        pool: &[usize],
        killers: &[usize],
        controls: &Controls,
    ) -> Result<Option<Vec<(usize, How)>>> {
        let (Some(slot), Some(reaching)) =
            (self.reach.slot(candidate), self.reach.tests(candidate))
        else {
            return Ok(None);
        };
        let trial = Trial {
            slot: slot.fault,
            steps: Some(&self.reach.steps),
            ..trial
        };
        let mut tests = pool.to_vec();
        tests.retain(|&test| reaching.contains(test));
        for killer in killers {
            if let Some(at) = tests.iter().position(|test| test == killer) {
                let as_quick =
                    tests[..at].partition_point(|&test| self.pace(test) < self.pace(*killer));
                tests[as_quick..=at].rotate_right(1);
            }
        }
        let revealing = self.search(trial, candidate, &tests)?;
        // A test that also tells the unedited copy from the original (by a line number, say,
        // or the depth of its stack) has not shown that it can tell the fault. Few tests tell
        // any copy, and one run with all of them on clears the rest.
        let witnesses = revealing.iter().map(|(test, _)| *test).collect();
        let wary = controls.failing(trial, ALL_CONTROLS, witnesses)?;
        Ok(controls
            .failing(trial, slot.control, wary)?
            .is_empty()
            .then_some(revealing))
    }

    /// Returns the faults that may change something.
    pub fn by_comparing_constants<'c>(
        self,
        rig: &Rig,
        faults: &[&'c Candidate],
        record: Record,
    ) -> Result<Vec<&'c Candidate>> {
        // What a test command builds is out of our sight.
        if !rig.can_instrument() {
            return Ok(faults.to_vec());
        }
        let (unchanged, mut left) = (
            constants::unchanged(&rig.workdir, &rig.tools.sources, faults)?,
            Vec::new(),
        );
        for (number, &candidate) in faults.iter().enumerate() {
            if unchanged.contains(&number) {
                record(
                    &candidate.fault,
                    Outcome::Judged(self.verdict(candidate, &[])),
                )?
            } else {
                left.push(candidate)
            }
        }
        Ok(left)
    }

    pub fn by_rewriting(self, rig: &mut Rig, faults: &[&Candidate], record: Record) -> Result<()> {
        let judged = rewrite::each(rig, faults, |candidate, rebuilt| {
            let outcome = match rebuilt {
                Ok(mut rebuilt) => {
                    let verdict =
                        self.verdict(candidate, &self.revealing_in(&mut rebuilt, candidate)?);
                    Outcome::Judged(Verdict {
                        rebuilt: true,
                        ..verdict
                    })
                }
                Err(message) => Outcome::DoesNotBuild(message),
            };
            record(&candidate.fault, outcome)
        });
        judged.map(drop)
    }

    /// As the reference, this runs every test, whatever it reaches.
    pub fn revealing_in(
        self,
        rebuilt: &mut Rebuilt,
        candidate: &Candidate,
    ) -> Result<Vec<(usize, How)>> {
        let Rebuilt {
            workdir,
            harness,
            worker,
        } = rebuilt;
        let (doctests, others): (Vec<usize>, Vec<usize>) = self
            .in_order()
            .into_iter()
            .partition(|&test| harness.is_doctest(test));
        let mut revealing = self.search(self.trial(harness, worker), candidate, &others)?;
        if !self.first_kill || revealing.is_empty() {
            harness.recompile_doctests(workdir)?;
            revealing.extend(self.trial(harness, worker).revealing(&doctests)?);
        }
        Ok(revealing)
    }

    /// With groups, this goes in rounds, each with a few more tests of every group that has not
    /// revealed the fault yet. A test that several have is run once.
    fn search(
        self,
        trial: Trial,
        candidate: &Candidate,
        tests: &[usize],
    ) -> Result<Vec<(usize, How)>> {
        if self.groups.is_empty() {
            return trial.revealing(tests);
        }
        let mut open: Vec<&Group> = self
            .groups
            .iter()
            .filter(|group| group.faults.contains(&candidate.fault.id))
            .collect();
        let (mut untried, mut found, mut width) = (
            HashSet::<usize>::from_iter(tests.iter().copied()),
            Vec::new(),
            1,
        );
        loop {
            let next = open.iter().flat_map(|group| {
                group
                    .tests
                    .iter()
                    .copied()
                    .filter(|test| untried.contains(test))
                    .take(width)
            });
            let round: Vec<usize> = next.sorted().dedup().collect();
            if round.is_empty() {
                return Ok(found);
            }
            found.extend(trial.revealing(&round)?);
            round.iter().for_each(|test| _ = untried.remove(test));
            open.retain(|group| {
                found
                    .iter()
                    .all(|(test, _)| group.tests.binary_search(test).is_err())
            });
            width = WIDEST_ROUND.min(2 * width);
        }
    }

    pub fn trial<'t>(&'t self, harness: &'t Harness, worker: &'t Worker) -> Trial<'t> {
        Trial {
            harness,
            baseline: self.baseline,
            worker,
            slot: 0,
            steps: None,
            first_kill: self.first_kill,
            alone: false,
        }
    }

    /// Quick tests first.
    fn in_order(self) -> Vec<usize> {
        let mut pool = self.baseline.pool.clone();
        if self.first_kill {
            pool.sort_by_key(|&test| self.pace(test));
        }
        pool
    }

    /// Coarse, so that noise seldom changes the order.
    fn pace(self, test: usize) -> u32 {
        (self.baseline.expected[test].time.as_millis() / 50 + 1).ilog2()
    }

    fn verdict(self, candidate: &Candidate, revealing: &[(usize, How)]) -> Verdict {
        let (tests, reaching) = (
            revealing.iter().map(|(test, _)| *test),
            self.reach.tests(candidate),
        );
        Verdict::new(
            tests.collect(),
            revealing.iter().map(|(_, how)| *how).collect(),
            reaching.cloned(),
        )
    }
}

/// For each slot of unedited copies, the tests that have been tried with it on, and those that failed.
#[derive(Default)]
struct Controls(Mutex<HashMap<u32, (TestSet, TestSet)>>);

impl Controls {
    fn failing(&self, trial: Trial, slot: u32, mut tests: Vec<usize>) -> Result<Vec<usize>> {
        let mut untried = tests.clone();
        if let Some((tried, _)) = lock(&self.0).get(&slot) {
            untried.retain(|&test| !tried.contains(test));
        }
        let failed = Trial {
            slot,
            first_kill: false,
            ..trial
        }
        .revealing(&untried)?;
        let mut known = lock(&self.0);
        let (tried, failing) = known.entry(slot).or_default();
        untried.into_iter().for_each(|test| tried.insert(test));
        failed
            .into_iter()
            .for_each(|(test, _)| failing.insert(test));
        tests.retain(|&test| failing.contains(test));
        Ok(tests)
    }
}
