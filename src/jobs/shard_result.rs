//! The outcomes of some of a subject's faults, with all that there were to draw from. Any seed's
//! run can be made from it, if its faults are among those.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::domain::fault::Fault;
use crate::domain::share::Share;
use crate::plan;
use crate::plan::{Candidate, Catalogue};
use crate::store::{Draw, Oracle, Run};

/// Part of the stored format of a shard.
#[derive(Serialize, Deserialize)]
pub struct ShardResult {
    /// Its faults are those that were judged, in any order; it has no shares yet.
    pub run: Run,
    pub catalogue: Catalogue,
}

impl ShardResult {
    /// The run of every fault that these seeds draw. Fails with the id of one that was not judged.
    pub fn into_run(self, seeds: &[u64]) -> Result<Run, String> {
        let ShardResult { mut run, catalogue } = self;
        if run.oracle != Oracle::Seeded {
            let all = |&seed| Draw {
                seed,
                faults: (0..run.faults.len()).collect(),
                shares: Vec::new(),
            };
            return Ok(Run {
                draws: seeds.iter().map(all).collect(),
                ..run
            });
        }
        let unbuildable: HashSet<String> = run
            .unbuilt
            .iter()
            .map(|unbuilt| unbuilt.fault.id.clone())
            .collect();
        let plans: Vec<_> = seeds
            .iter()
            .map(|&seed| plan::draw(&catalogue, run.count, seed, &unbuildable))
            .collect();
        let drawn = in_order(plans.iter().flat_map(|plan| &plan.faults));
        run.faults = picked(&drawn, run.faults, |judged| &judged.fault)?;
        run.unbuilt = picked(
            &in_order(plans.iter().flat_map(|plan| &plan.unbuilt)),
            run.unbuilt,
            |unbuilt| &unbuilt.fault,
        )?;
        let faults = run
            .faults
            .iter()
            .map(|judged| &judged.fault)
            .chain(run.unbuilt.iter().map(|unbuilt| &unbuilt.fault));
        let files: HashSet<&str> = faults.flat_map(Fault::files).collect();
        run.sources.retain(|file, _| files.contains(file.as_str()));

        let positions: HashMap<&String, usize> = drawn
            .iter()
            .map(|candidate| &candidate.fault.id)
            .zip(0..)
            .collect();
        let draws = plans.iter().zip(seeds).map(|(plan, &seed)| Draw {
            seed,
            faults: plan
                .faults
                .iter()
                .map(|candidate| positions[&candidate.fault.id])
                .collect(),
            shares: plan.shares.clone(),
        });
        let scale = drawn.len().max(1) as f64 / plans[0].faults.len().max(1) as f64;
        Ok(Run {
            shares: plans[0]
                .shares
                .iter()
                .map(|share| Share {
                    due: share.due * scale,
                    ..*share
                })
                .collect(),
            population: plans[0].population,
            draws: draws.collect(),
            ..run
        })
    }
}

fn in_order<'a: 'b, 'b>(faults: impl Iterator<Item = &'b &'a Candidate>) -> Vec<&'a Candidate> {
    let mut faults = faults.copied().collect();
    plan::sort_by_place(&mut faults);
    faults
}

/// Those of `known` that are wanted, in that order. Fails with the id of one that is missing.
fn picked<T>(
    wanted: &[&Candidate],
    known: Vec<T>,
    fault: impl Fn(&T) -> &Fault,
) -> Result<Vec<T>, String> {
    let mut known: HashMap<String, T> = known
        .into_iter()
        .map(|own| (fault(&own).id.clone(), own))
        .collect();
    wanted
        .iter()
        .map(|candidate| {
            known
                .remove(&candidate.fault.id)
                .ok_or_else(|| candidate.fault.id.clone())
        })
        .collect()
}
