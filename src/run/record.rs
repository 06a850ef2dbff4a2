//! Turns what a run learnt into its stored record.

use std::collections::HashMap;

use super::Settings;
use super::baseline::Baseline;
use super::harness::{Case, Harness};
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{
    self, Journal, Judged, Outcome, Output, Pool, PoolUnit, Run, Test, Unbuilt, Verdict,
};
use crate::subject::Subject;

/// Everything that a verdict depends on. One stored under another fingerprint is never reused.
pub fn fingerprint(
    subject: &Subject,
    settings: &Settings,
    harness: &Harness,
    baseline: &Baseline,
) -> String {
    let project = &subject.project;
    let is_for_builds = |name: &str| {
        name.starts_with("CARGO_PROFILE_")
            || name.contains("RUSTFLAGS")
            || name.contains("RUSTDOCFLAGS")
    };
    let mut flags: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| is_for_builds(&name.to_string_lossy()))
        .collect();
    flags.sort();
    let mut hasher = blake3::Hasher::new();
    let parts = (
        env!("CARGO_PKG_VERSION"),
        &subject.digest,
        &project.toolchain,
        &project.options,
        flags,
        settings.engine,
        settings.first_kill,
    );
    hasher.update(format!("{parts:?}").as_bytes());
    // Outputs catch what the files do not: an upgraded interpreter, say, or a changed variable.
    for &test in &baseline.pool {
        let expected = &baseline.expected[test];
        hasher.update(
            format!(
                "{:?}",
                (
                    test,
                    harness.name(test),
                    expected.ending,
                    expected.output.len()
                )
            )
            .as_bytes(),
        );
        hasher.update(&expected.output);
    }
    hasher.finalize().to_string()
}

pub fn assemble(
    subject: &Subject,
    settings: &Settings,
    harness: &Harness,
    baseline: &Baseline,
    plan: &Plan,
    journal: &Journal,
) -> Result<Run> {
    let position: HashMap<usize, usize> = baseline.pool.iter().copied().zip(0..).collect();
    let renumbered = |tests: &store::TestSet| {
        tests
            .iter()
            .filter_map(|test| position.get(&test).copied())
            .collect()
    };
    let judged =
        plan.faults
            .iter()
            .filter_map(|candidate| match journal.outcome(&candidate.fault.id)? {
                Outcome::Judged(verdict) => Some(Judged {
                    fault: candidate.fault.clone(),
                    verdict: Verdict {
                        revealing: renumbered(&verdict.revealing),
                        reaching: verdict.reaching.as_ref().map(renumbered),
                        ..verdict
                    },
                }),
                Outcome::DoesNotBuild(_) => None,
            });
    Ok(Run {
        format: store::FORMAT,
        tool: env!("CARGO_PKG_VERSION").to_owned(),
        subject: subject.name.clone(),
        digest: subject.digest.clone(),
        toolchain: subject
            .project
            .toolchain
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned(),
        seed: settings.choice.seed,
        count: settings.choice.count,
        engine: settings.engine,
        first_kill: settings.first_kill,
        shares: plan.shares.clone(),
        pool: pool(subject, harness, baseline),
        set_aside: baseline.set_aside.clone(),
        faults: judged.collect(),
        unbuilt: Vec::<Unbuilt>::new(),
        sources: subject.texts_of(plan.faults.iter().map(|candidate| &candidate.fault))?,
    })
}

fn pool(subject: &Subject, harness: &Harness, baseline: &Baseline) -> Pool {
    let declared = &subject.config.units;
    let mut pool = Pool::default();
    for unit in declared {
        let mut frames = unit.frames.clone();
        frames.frames.clear();
        pool.units.push(PoolUnit {
            name: unit.name.clone(),
            frames,
        });
    }
    let mut numbers = HashMap::new();
    for &test in &baseline.pool {
        let (name, expected) = (harness.name(test), &baseline.expected[test]);
        pool.tests.push(match harness.tests[test] {
            Case::Own(ref own) => Test {
                name,
                unit: own.unit.clone(),
                output: None,
            },
            Case::Row { unit, frame } => {
                pool.units[unit]
                    .frames
                    .frames
                    .push(declared[unit].frames.frames[frame].clone());
                let output = *numbers
                    .entry((expected.ending, &expected.output))
                    .or_insert_with(|| {
                        pool.outputs
                            .push(Output::new(expected.ending.describe(), &expected.output));
                        pool.outputs.len() - 1
                    });
                Test {
                    name,
                    unit: declared[unit].name.clone(),
                    output: Some(output),
                }
            }
        });
    }
    pool
}
