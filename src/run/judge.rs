//! Reaches a verdict on each fault, by switching it on or by rebuilding with it.

use std::collections::HashMap;
use std::sync::Mutex;

use super::baseline::Baseline;
use super::harness::Harness;
use super::reach::Reach;
use super::rebuild::{self, Rebuilt};
use super::rig::Rig;
use super::station::Station;
use super::trial::Trial;
use crate::error::Result;
use crate::fault::{Fault, How};
use crate::plan::Candidate;
use crate::store::{Outcome, Verdict};
use crate::wire::ALL_CONTROLS;
use crate::workers::{self, lock};

pub type Record<'a> = &'a (dyn Fn(&Fault, Outcome) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub baseline: &'a Baseline,
    pub reach: &'a Reach,
    pub first_kill: bool,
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
        let controls = Controls::default();
        let left = workers::map(&mut rig.stations, faults, |station, &candidate| {
            let (Some(slot), Some(reaching)) =
                (self.reach.slot(candidate), self.reach.tests(candidate))
            else {
                return Ok(Some(candidate));
            };
            let trial = Trial {
                slot: slot.fault,
                steps: Some(&self.reach.steps),
                ..self.trial(harness, station)
            };
            let tests: Vec<usize> = pool
                .iter()
                .copied()
                .filter(|&test| reaching.contains(test))
                .collect();
            let revealing = trial.revealing(&tests)?;
            // A test that also tells the unedited copy from the original (by a line number, say,
            // or the depth of its stack) has not shown that it can tell the fault. Few tests tell
            // any copy, and one run with all of them on clears the rest.
            let witnesses = revealing.iter().map(|(test, _)| *test).collect();
            let wary = controls.failing(trial, ALL_CONTROLS, witnesses)?;
            if !controls.failing(trial, slot.control, wary)?.is_empty() {
                return Ok(Some(candidate));
            }
            record(
                &candidate.fault,
                Outcome::Judged(self.verdict(candidate, &revealing)),
            )
            .map(|()| None)
        })?;
        Ok(left.into_iter().flatten().collect())
    }

    pub fn by_rewriting(self, rig: &mut Rig, faults: &[&Candidate], record: Record) -> Result<()> {
        let judged = rebuild::each(rig, faults, |candidate, rebuilt| {
            let outcome = match rebuilt {
                Ok(mut rebuilt) => {
                    let verdict = self.verdict(candidate, &self.revealing_in(&mut rebuilt)?);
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
    pub fn revealing_in(self, rebuilt: &mut Rebuilt) -> Result<Vec<(usize, How)>> {
        let Rebuilt {
            bench,
            harness,
            station,
        } = rebuilt;
        let (doctests, others): (Vec<usize>, Vec<usize>) = self
            .in_order()
            .into_iter()
            .partition(|&test| harness.is_doctest(test));
        let mut revealing = self.trial(harness, station).revealing(&others)?;
        if !self.first_kill || revealing.is_empty() {
            harness.recompile_doctests(bench)?;
            revealing.extend(self.trial(harness, station).revealing(&doctests)?);
        }
        Ok(revealing)
    }

    pub fn trial<'t>(&'t self, harness: &'t Harness, station: &'t Station) -> Trial<'t> {
        Trial {
            harness,
            baseline: self.baseline,
            station,
            slot: 0,
            steps: None,
            first_kill: self.first_kill,
            alone: false,
        }
    }

    /// Quick tests first. The steps are coarse, so that noise seldom changes the order.
    fn in_order(self) -> Vec<usize> {
        let mut pool = self.baseline.pool.clone();
        if self.first_kill {
            pool.sort_by_key(|&test| {
                (self.baseline.expected[test].time.as_millis() / 50 + 1).ilog2()
            });
        }
        pool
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

/// Whether a test fails with a slot of unedited copies switched on, for those that have been tried.
#[derive(Default)]
struct Controls(Mutex<HashMap<(u32, usize), bool>>);

impl Controls {
    fn failing(&self, trial: Trial, slot: u32, mut tests: Vec<usize>) -> Result<Vec<usize>> {
        let mut untried = tests.clone();
        untried.retain(|&test| !lock(&self.0).contains_key(&(slot, test)));
        let failed = Trial {
            slot,
            first_kill: false,
            ..trial
        }
        .revealing(&untried)?;
        let mut fails = lock(&self.0);
        fails.extend(untried.into_iter().map(|test| ((slot, test), false)));
        fails.extend(failed.into_iter().map(|(test, _)| ((slot, test), true)));
        tests.retain(|&test| fails[&(slot, test)]);
        Ok(tests)
    }
}
