//! The outcomes of some of a subject's faults, with all that there were to draw from. Any seed's
//! run can be made from it, if its faults are among those.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::given;
use crate::domain::fault::Fault;
use crate::domain::share::Share;
use crate::domain::text::listed;
use crate::plan;
use crate::plan::{Candidate, Catalogue};
use crate::store::{Draw, Oracle, Run};

/// Part of the stored format of a shard.
#[derive(Serialize, Deserialize)]
pub struct ShardResult {
    /// Its faults are those that were judged, in any order.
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
        // Every seed has all the patches, which follow the faults that were drawn.
        let mut patches = Vec::from_iter(run.faults.extract_if(.., |own| own.fault.is_patch()));
        let mut unbuilt = Vec::from_iter(run.unbuilt.extract_if(.., |own| own.fault.is_patch()));
        patches.sort_by(|a, b| a.fault.id.cmp(&b.fault.id));
        unbuilt.sort_by(|a, b| a.fault.id.cmp(&b.fault.id));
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
        let of_patches = drawn.len()..drawn.len() + patches.len();
        run.faults.extend(patches);
        run.unbuilt.extend(unbuilt);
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
                .chain(of_patches.clone())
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
            population: plans[0].population + of_patches.len(),
            draws: draws.collect(),
            part: None,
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

/// Why shards cannot be joined. `part` is a position among them.
pub enum Conflict {
    /// Its verdicts need these tests, which other shards found unstable.
    Unstable { part: usize, tests: String },
    /// It differs in this from the first.
    Differs { part: usize, aspect: &'static str },
    /// With the fault's id.
    Unjudged(String),
}

/// The run that one machine would have made. There is at least one part.
pub fn join(parts: Vec<ShardResult>, seeds: &[u64]) -> Result<Run, Conflict> {
    // A test that any shard found unstable is set aside in all.
    let set_aside = parts.iter().flat_map(|part| &part.run.set_aside);
    let set_aside = set_aside
        .unique_by(|own| &own.test)
        .sorted_by_key(|own| &own.test);
    let set_aside = set_aside.cloned().collect_vec();
    let mut whole: Option<ShardResult> = None;
    for (at, mut part) in parts.into_iter().enumerate() {
        part.run
            .set_aside(&set_aside)
            .map_err(|()| Conflict::Unstable {
                part: at,
                tests: listed(set_aside.iter().map(|own| &own.test), 5),
            })?;
        match &mut whole {
            None => whole = Some(part),
            Some(whole) => match difference(whole, &part) {
                Some(aspect) => return Err(Conflict::Differs { part: at, aspect }),
                None => absorb(&mut whole.run, part.run),
            },
        }
    }
    let whole = whole.expect("there is a part");
    whole.into_run(seeds).map_err(Conflict::Unjudged)
}

/// The first thing that shows two shards to have judged different versions of a case.
fn difference(a: &ShardResult, b: &ShardResult) -> Option<&'static str> {
    let ids = |part: &ShardResult| {
        part.catalogue
            .opportunities
            .iter()
            .flat_map(|site| &site.faults)
            .map(|own| own.fault.id.clone())
            .collect_vec()
    };
    let tests = |part: &ShardResult| {
        serde_json::to_vec(&(&part.run.pool.tests, &part.run.pool.outputs)).ok()
    };
    let given = |part: &ShardResult| {
        let Run {
            inputs, compared, ..
        } = &part.run;
        let is_given = |name: &str| given::FOLDERS.iter().any(|own| name.starts_with(own));
        let texts = Vec::from_iter(inputs.iter().filter(|(name, _)| is_given(name)));
        serde_json::to_vec(&(texts, &compared.suites, &compared.outside)).ok()
    };
    let differences = [
        (a.run.digest != b.run.digest, "the files"),
        (given(a) != given(b), "the --compare or --patches files"),
        (a.run.toolchain != b.run.toolchain, "the toolchain"),
        (ids(a) != ids(b), "the faults"),
        (a.run.accepted != b.run.accepted, "the baseline"),
        (tests(a) != tests(b), "the tests or outputs"),
    ];
    differences
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
}

/// Adds the verdicts of another shard. A fault that both judged keeps its first verdict.
fn absorb(whole: &mut Run, part: Run) {
    let known: HashSet<String> = whole
        .faults
        .iter()
        .map(|judged| judged.fault.id.clone())
        .collect();
    whole.faults.extend(
        part.faults
            .into_iter()
            .filter(|judged| !known.contains(&judged.fault.id)),
    );
    whole.unbuilt.extend(part.unbuilt);
    Arc::make_mut(&mut whole.compared).absorb(&part.compared);
    whole.sources.extend(part.sources);
    whole.triage.extend(part.triage);
    if let (Some(proofs), Some(own)) = (&mut whole.proofs, part.proofs) {
        proofs.audited += own.audited;
        proofs.wrong.extend(own.wrong);
    }
    if let (Some(audit), Some(own)) = (&mut whole.audit, part.audit) {
        audit.checked += own.checked;
        audit.differences.extend(own.differences);
    }
}
