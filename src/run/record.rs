//! Turns what a run learnt into its stored record.

use std::collections::HashMap;
use std::fs;
use std::time::SystemTime;

use super::Settings;
use super::baseline::Baseline;
use super::harness::{Case, Harness};
use super::rig::Rig;
use crate::engine::Engine;
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{
    self, Journal, Judged, Outcome, Output, Pool, PoolUnit, Run, Test, Unbuilt, Verdict,
};
use crate::subject::Subject;
use crate::subject::config::{Action, Config};
use crate::subject::template::Piece;

/// Everything that a verdict depends on. One stored under another fingerprint is never reused.
pub fn fingerprint(rig: &Rig, settings: &Settings, baseline: &Baseline) -> String {
    let (subject, harness) = (rig.bench.subject, &rig.harness);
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
        fs::read(rig.bench.lock_file()).ok(),
        installed_programs(&subject.config),
    );
    hasher.update(format!("{parts:?}").as_bytes());
    // A sampled pool also depends on the seed and the strength.
    for unit in subject
        .config
        .units
        .iter()
        .filter(|unit| unit.frames.sample.is_some())
    {
        hasher.update(format!("{:?}", unit.frames.frames).as_bytes());
    }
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

/// The size and age of each program on the PATH that `seed.toml` starts: its toolchain.
fn installed_programs(config: &Config) -> Vec<Option<(u64, Option<SystemTime>)>> {
    let of_units = config.units.iter().filter_map(|unit| match &unit.action {
        Action::Command(words) if let [Piece::Text(program)] = &words[0][..] => Some(program),
        _ => None,
    });
    let commands = config
        .build
        .iter()
        .chain(config.test.iter().map(|test| &test.words));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let stamp = |program: &String| {
        let found = std::env::split_paths(&path)
            .find_map(|folder| fs::metadata(folder.join(program)).ok())?;
        Some((found.len(), found.modified().ok()))
    };
    commands
        .map(|words| &words[0])
        .chain(of_units)
        .map(stamp)
        .collect()
}

pub fn assemble(
    rig: &Rig,
    settings: &Settings,
    baseline: &Baseline,
    plan: &Plan,
    journal: &Journal,
) -> Result<Run> {
    let (subject, harness) = (rig.bench.subject, &rig.harness);
    let renumbered = |tests: &store::TestSet| {
        tests
            .iter()
            .filter_map(|test| baseline.pool.binary_search(&test).ok())
            .collect()
    };
    let judged = plan.faults.iter().filter_map(|candidate| {
        let Verdict {
            revealing,
            how,
            reaching,
            rebuilt,
            ..
        } = journal.verdict(&candidate.fault.id)?;
        let verdict = Verdict::new(
            renumbered(&revealing),
            how,
            reaching.as_ref().map(renumbered),
        );
        Some(Judged {
            fault: candidate.fault.clone(),
            verdict: Verdict { rebuilt, ..verdict },
        })
    });
    let unbuilt =
        plan.unbuilt
            .iter()
            .filter_map(|candidate| match journal.outcome(&candidate.fault.id)? {
                Outcome::DoesNotBuild(message) => Some(Unbuilt {
                    fault: candidate.fault.clone(),
                    message,
                }),
                Outcome::Judged(_) => None,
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
        engine: if rig.can_instrument() {
            settings.engine
        } else {
            Engine::Rewrite
        },
        first_kill: settings.first_kill,
        strength: settings.strength,
        shares: plan.shares.clone(),
        pool: pool(subject, harness, baseline),
        set_aside: baseline.set_aside.clone(),
        faults: judged.collect(),
        unbuilt: unbuilt.collect(),
        population: plan.population,
        is_marked: rig.is_marked,
        audit: None,
        sources: subject.texts_of(
            plan.faults
                .iter()
                .chain(&plan.unbuilt)
                .map(|candidate| &candidate.fault),
        )?,
    })
}

fn pool(subject: &Subject, harness: &Harness, baseline: &Baseline) -> Pool {
    let declared = &subject.config.units;
    let mut pool = Pool {
        masks: subject
            .config
            .masks
            .iter()
            .map(ToString::to_string)
            .collect(),
        binary: subject.project.binary().map(str::to_owned),
        ..Pool::default()
    };
    for unit in declared {
        let mut frames = unit.frames.clone();
        frames.frames.clear();
        pool.units.push(PoolUnit {
            name: unit.name.clone(),
            frames,
            action: Some(unit.action.clone()),
        });
    }
    let mut numbers = HashMap::new();
    for &test in &baseline.pool {
        let (name, expected) = (harness.name(test), &baseline.expected[test]);
        pool.tests.push(match harness.tests[test] {
            Case::Own(_) | Case::Reported(_) => Test {
                name,
                unit: harness.unit(test).to_owned(),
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
