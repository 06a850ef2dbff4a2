//! Turns what a run learnt into its stored record.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs;
use std::time::SystemTime;

use super::run::Settings;
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::key;
use crate::domain::key::Encode;
use crate::domain::template::Piece;
use crate::domain::verdict::{Engine, Outcome};
use crate::judge::baseline::Baseline;
use crate::judge::original::Rig;
use crate::judge::pool::{Case, Harness};
use crate::operators::survey::ItemKind;
use crate::plan::Candidate;
use crate::store::{Journal, Judged, Metrics, Oracle, Output, Pool, PoolUnit, Run, Test, Unbuilt};
use crate::subject::Subject;
use crate::subject::config::Config;
use crate::suites::covering::listing::Scope;

/// Everything that a verdict depends on. One stored under another fingerprint is never reused.
pub fn fingerprint(rig: &Rig, settings: &Settings, baseline: &Baseline) -> String {
    let mut hasher = circumstances(rig, settings, &rig.workdir.subject.digest);
    // Outputs catch what the files do not: an upgraded interpreter, say, or a changed variable.
    for &test in &baseline.pool {
        let expected = &baseline.expected[test];
        let seen = (
            test,
            rig.harness.name(test),
            expected.ending,
            expected.output.len(),
        );
        hasher.update(seen.encoded().as_bytes());
        hasher.update(&expected.output).update(&expected.earlier);
    }
    hasher.finalize().to_string()
}

/// All that a verdict depends on besides what the tests do. `files` stands for the subject's.
pub fn circumstances(rig: &Rig, settings: &Settings, files: &str) -> blake3::Hasher {
    let subject = rig.workdir.subject;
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
    let parts = key::tuple(&[
        &env!("CARGO_PKG_VERSION"),
        &files,
        &project.toolchain,
        &project.options,
        &flags,
        &settings.engine,
        &settings.first_kill,
        &fs::read(rig.workdir.lock_file()).ok(),
        &installed_programs(&subject.config),
    ]);
    hasher.update(parts.as_bytes());
    // A sampled pool also depends on the seed and the strength.
    for unit in subject
        .config
        .units
        .iter()
        .filter(|unit| unit.frames.sample.is_some())
    {
        hasher.update(unit.frames.frames.encoded().as_bytes());
    }
    hasher
}

/// Equal for two requests that must give the same run, where that is known without building or
/// running anything. `flags` spells out the request. A program that cargo does not build may have
/// changed unseen, so a subject that starts one has no key.
pub fn request_key(subject: &Subject, flags: &str) -> Option<String> {
    let config = &subject.config;
    if !subject.project.is_cargo() || !installed_programs(config).is_empty() {
        return None;
    }
    let is_the_shells = |name: &OsString| {
        ["_", "OLDPWD", "PWD", "SHLVL"]
            .iter()
            .any(|own| name == own)
            || name.as_encoded_bytes().starts_with(b"SLURM")
    };
    let environment: BTreeMap<_, _> = std::env::vars_os()
        .filter(|(name, _)| !is_the_shells(name))
        .collect();
    let own = fs::metadata(std::env::current_exe().ok()?).ok()?;
    let parts = key::tuple(&[
        &flags,
        &subject.name,
        &subject.digest,
        &subject.project.toolchain,
        &Vec::from_iter(environment),
        &own.len(),
        &own.modified().ok(),
    ]);
    Some(blake3::hash(parts.as_bytes()).to_string())
}

/// The size and age of each program on the PATH that `seed.toml` starts: its toolchain.
fn installed_programs(config: &Config) -> Vec<Option<(u64, Option<SystemTime>)>> {
    let of_units = config.units.iter().filter_map(|unit| match &unit.action {
        Action::Command(words) => Some(words),
        _ => None,
    });
    let of_units = of_units
        .chain(config.server.iter().map(|server| &server.start))
        .filter_map(|words| match &words[0][..] {
            [Piece::Text(program)] => Some(program),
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
    wanted: &[&Candidate],
    journal: &Journal,
) -> Result<Run> {
    let judged = wanted.iter().filter_map(|candidate| {
        Some(Judged {
            fault: candidate.fault.clone(),
            verdict: journal.verdict(&candidate.fault.id)?,
        })
    });
    let unbuilt =
        wanted
            .iter()
            .filter_map(|candidate| match journal.outcome(&candidate.fault.id)? {
                Outcome::DoesNotBuild(message) => Some(Unbuilt {
                    fault: candidate.fault.clone(),
                    message,
                }),
                Outcome::Judged(_) => None,
            });
    let drawn = wanted.iter().map(|candidate| &candidate.fault);
    Ok(Run {
        count: settings.choice.count,
        engine: if rig.can_instrument() {
            settings.engine
        } else {
            Engine::Rewrite
        },
        first_kill: settings.first_kill,

        unbuilt: unbuilt.collect(),

        is_marked: rig.is_marked,
        oracle: Oracle::Seeded,
        sources: rig.workdir.subject.texts_of(drawn)?,
        ..of_faults(rig, settings, baseline, judged.collect(), journal)
    })
}

/// The record of faults that were found rather than seeded. Their verdicts number the tests as the
/// harness does.
pub fn of_faults(
    rig: &Rig,
    settings: &Settings,
    baseline: &Baseline,
    mut faults: Vec<Judged>,
    journal: &Journal,
) -> Run {
    let subject = rig.workdir.subject;
    faults
        .iter_mut()
        .for_each(|judged| judged.verdict.keep_only(&baseline.pool));
    let coverage = journal
        .coverage()
        .filter(|coverage| settings.with_coverage && coverage.fits(rig.harness.tests.len()));
    let pool = Pool {
        coverage: coverage.unwrap_or_default().of_tests(&baseline.pool),
        ..pool(subject, &rig.harness, baseline)
    };
    let scope = Scope {
        strength: settings.strength,
        seed: settings.choice.seed,
    };
    Run {
        digest: subject.digest.clone(),
        toolchain: subject
            .project
            .toolchain
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned(),
        set_aside: baseline.set_aside.clone(),
        metrics: metrics(rig),
        ..Run::unseeded(
            subject.name.clone(),
            Oracle::Errors,
            pool.into(),
            faults,
            scope,
        )
    }
}

fn metrics(rig: &Rig) -> Option<Metrics> {
    let files = rig
        .tools
        .sources
        .files
        .iter()
        .filter(|source| rig.workdir.subject.config.admits(&source.file));
    let lines = files
        .clone()
        .flat_map(|source| source.text.lines())
        .map(str::trim);
    let items = files.clone().flat_map(|source| &source.survey.items);
    let metrics = Metrics {
        files: files.count(),
        lines: lines
            .filter(|line| !line.is_empty() && !line.starts_with("//"))
            .count(),
        functions: items.filter(|item| item.kind != ItemKind::Constant).count(),
    };
    (metrics.files > 0).then_some(metrics)
}

fn pool(subject: &Subject, harness: &Harness, baseline: &Baseline) -> Pool {
    let (declared, output) = (&subject.config.units, &subject.config.output);
    let mut pool = Pool {
        masks: output.masks.iter().map(ToString::to_string).collect(),
        subtypes: output.subtypes.patterns().to_vec(),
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
