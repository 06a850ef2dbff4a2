//! Reaches a verdict on each fault, by switching it on or by rebuilding with it.

use std::collections::HashMap;
use std::sync::Mutex;

use super::baseline::Baseline;
use super::harness::Harness;
use super::reach::Reach;
use super::rig::Rig;
use super::station::Station;
use super::trial::Trial;
use crate::engine::rewrite::Marked;
use crate::error::Result;
use crate::fault::{Fault, How, Status};
use crate::plan::Candidate;
use crate::store::{Outcome, Verdict};
use crate::subject::bench::Bench;
use crate::workers::{self, lock};

pub type Record<'a> = &'a (dyn Fn(&Fault, Outcome) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub baseline: &'a Baseline,
    pub reach: &'a Reach,
    pub first_kill: bool,
}

/// A bench that is rebuilt for each fault, with its pool.
pub struct Rebuilder<'s> {
    bench: Bench<'s>,
    /// Found with its first build.
    harness: Option<Harness<'s>>,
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
        let controls = Mutex::new(HashMap::<(u32, usize), bool>::new());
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
            // or the depth of its stack) has not shown that it can tell the fault.
            let mut untried: Vec<usize> = revealing.iter().map(|(test, _)| *test).collect();
            untried.retain(|&test| !lock(&controls).contains_key(&(slot.control, test)));
            let misled = Trial {
                slot: slot.control,
                first_kill: false,
                ..trial
            }
            .revealing(&untried)?;
            let mut controls = lock(&controls);
            controls.extend(untried.into_iter().map(|test| ((slot.control, test), true)));
            controls.extend(
                misled
                    .into_iter()
                    .map(|(test, _)| ((slot.control, test), false)),
            );
            if revealing
                .iter()
                .any(|(test, _)| !controls[&(slot.control, *test)])
            {
                return Ok(Some(candidate));
            }
            drop(controls);
            record(&candidate.fault, self.verdict(candidate, &revealing)).map(|()| None)
        })?;
        Ok(left.into_iter().flatten().collect())
    }

    /// As the reference, this runs every test, whatever it reaches.
    pub fn by_rewriting<'s>(
        self,
        rig: &mut Rig<'s>,
        rebuilders: &mut Vec<Rebuilder<'s>>,
        faults: &[&Candidate],
        record: Record,
    ) -> Result<()> {
        let Rig {
            bench,
            harness: first,
            stations,
            tools,
            ..
        } = rig;
        let missing: Vec<usize> = (rebuilders.len()..stations.len().min(faults.len())).collect();
        rebuilders.extend(workers::map(stations, &missing, |_, number| {
            let bench = bench.for_rebuilds(&format!("rebuild{number}"))?;
            Ok(Rebuilder {
                bench,
                harness: None,
            })
        })?);
        let marked = Marked::new(
            bench.subject,
            &faults
                .iter()
                .map(|candidate| &candidate.fault)
                .collect::<Vec<_>>(),
        )?;
        rebuilders
            .iter()
            .try_for_each(|rebuilder| marked.install(&rebuilder.bench))?;
        let (doctests, others): (Vec<usize>, Vec<usize>) = self
            .in_order()
            .into_iter()
            .partition(|&test| first.is_doctest(test));
        let mut workers: Vec<_> = stations.iter().zip(rebuilders).collect();
        workers::map(
            &mut workers,
            faults,
            |(station, Rebuilder { bench, harness }), candidate| {
                marked.apply(&candidate.fault.id, bench)?;
                let linked = match bench.build()? {
                    Ok(built) => {
                        let harness = match harness {
                            Some(known) => known,
                            None => harness.insert(first.like(bench, &built)?),
                        };
                        harness
                            .relink(bench, &built, tools.linker())?
                            .map(|()| harness)
                    }
                    Err(broken) => Err(broken.message),
                };
                let outcome = match linked {
                    Err(message) => Outcome::DoesNotBuild(bench.in_users_paths(&message)),
                    Ok(harness) => {
                        let mut revealing = self.trial(harness, station).revealing(&others)?;
                        if !self.first_kill || revealing.is_empty() {
                            harness.recompile_doctests(bench)?;
                            revealing.extend(self.trial(harness, station).revealing(&doctests)?);
                        }
                        self.verdict(candidate, &revealing)
                    }
                };
                marked.revert(&candidate.fault.id, bench)?;
                record(&candidate.fault, outcome)
            },
        )?;
        Ok(())
    }

    fn trial<'t>(&'t self, harness: &'t Harness, station: &'t Station) -> Trial<'t> {
        Trial {
            harness,
            baseline: self.baseline,
            station,
            slot: 0,
            steps: None,
            first_kill: self.first_kill,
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

    fn verdict(self, candidate: &Candidate, revealing: &[(usize, How)]) -> Outcome {
        let reaching = self.reach.tests(candidate).map(|tests| {
            self.baseline
                .pool
                .iter()
                .copied()
                .filter(|&test| tests.contains(test))
                .collect()
        });
        let status = match &reaching {
            _ if !revealing.is_empty() => Status::Detected,
            Some(tests) if crate::store::TestSet::is_empty(tests) => Status::Unreached,
            _ => Status::Survived,
        };
        Outcome::Judged(Verdict {
            status,
            how: revealing.iter().map(|(_, how)| *how).collect(),
            revealing: revealing.iter().map(|(test, _)| *test).collect(),
            reaching,
        })
    }
}
