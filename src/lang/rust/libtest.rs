//! A crate's unit and integration tests, found as `cargo test` would find them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use cargo_metadata::{Artifact, TargetKind};
use itertools::Itertools;

use super::{project, tools};
use crate::domain::error::{Error, Result};
use crate::judge::observation::{Ending, Observation};
use crate::judge::pool::{Case, Harness};
use crate::judge::worker::{Conditions, TestLimits, Worker};
use crate::os::{CommandSpec, Limits};
use crate::subject::workdir::{Built, Workdir};

/// One of the crate's own tests.
#[derive(Clone)]
pub struct OwnTest {
    pub name: String,
    pub unit: String,
    pub trial: Trial,
}

#[derive(Clone)]
pub enum Trial {
    /// One test of a libtest executable, by name.
    Named(Arc<CommandSpec>, String),
    Whole {
        launch: CommandSpec,
        should_fail: bool,
    },
    /// A doctest that was only compiled, with the result.
    Decided { passed: bool },
}

impl Trial {
    pub fn observe(
        &self,
        worker: &Worker,
        allowance: TestLimits,
        conditions: Conditions,
    ) -> Result<Observation> {
        let (launch, should_fail) = match self {
            Trial::Decided { passed: true } => return Ok(Observation::new(Ending::Normal)),
            Trial::Decided { passed: false } => return Ok(Observation::new(Ending::Failed)),
            Trial::Named(executable, name) => (
                CommandSpec::clone(executable).args(["--exact", name, "--test-threads=1"]),
                false,
            ),
            Trial::Whole {
                launch,
                should_fail,
            } => (launch.clone(), *should_fail),
        };
        let conditions = Conditions {
            main_thread_waits: matches!(self, Trial::Named(..)),
            ..conditions
        };
        worker.run(launch, allowance, conditions, |finished| {
            Observation::of_test(&finished, should_fail)
        })
    }

    /// The test together with all the others of its executable, as `cargo test` runs them.
    pub fn in_company(&self) -> Option<Trial> {
        let Trial::Named(executable, _) = self else {
            return None;
        };
        Some(Trial::Whole {
            launch: CommandSpec::clone(executable),
            should_fail: false,
        })
    }
}

/// Cargo is asked to run the tests through a runner that only records how it would.
pub fn discover(workdir: &Workdir, built: &Built) -> Result<Vec<OwnTest>> {
    let project = &workdir.subject.project;
    let records = workdir.fresh_folder("executables")?;
    let is_test = |artifact: &&Artifact| artifact.profile.test && artifact.executable.is_some();
    let cargo = workdir
        .cargo("test", &project.tested, &records)
        .args(project.chosen_targets().pad_using(1, |_| "--tests".into()));
    if built.artifacts.iter().any(|artifact| is_test(&artifact)) {
        let finished = cargo.run(Limits::NONE)?;
        if !finished.succeeded() {
            return Err(Error::Subject(format!(
                "cargo cannot start the tests:\n{}",
                finished.stderr_text()
            )));
        }
    }
    let mut tests = Vec::new();
    for launch in tools::read_records(&records, &cargo)? {
        let is_launched = |artifact: &&Artifact| {
            artifact
                .executable
                .as_ref()
                .is_some_and(|path| path.as_os_str() == launch.program)
        };
        let Some(artifact) = built.artifacts.iter().filter(is_test).find(is_launched) else {
            continue;
        };
        let unit = unit_name(artifact, project.tested.len() > 1);
        if !has_harness(artifact) {
            tests.push(OwnTest {
                name: unit.clone(),
                unit,
                trial: Trial::Whole {
                    launch,
                    should_fail: false,
                },
            });
            continue;
        }
        let ignored: HashSet<String> = list(&launch, &["--ignored"])?.into_iter().collect();
        let (names, executable) = (list(&launch, &[])?, Arc::new(launch));
        tests.extend(
            names
                .into_iter()
                .filter(|name| !ignored.contains(name))
                .map(|name| OwnTest {
                    name: format!("{unit}::{name}"),
                    unit: unit.clone(),
                    trial: Trial::Named(executable.clone(), name),
                }),
        );
    }
    tests.sort_by(|a, b| (&a.unit, &a.name).cmp(&(&b.unit, &b.name)));
    Ok(tests)
}

/// Only those of crates that are also built without tests, which shows whether their faults compile.
pub fn idle_executables(built: &Built, harness: &Harness) -> Vec<PathBuf> {
    let program = |case: &Case| match case {
        Case::Own(OwnTest {
            trial: Trial::Named(launch, _),
            ..
        }) => Some(PathBuf::from(&launch.program)),
        _ => None,
    };
    let busy: HashSet<PathBuf> = harness.tests.iter().filter_map(program).collect();
    let (tests, plain): (Vec<&Artifact>, Vec<&Artifact>) = built
        .artifacts
        .iter()
        .partition(|artifact| artifact.profile.test);
    let own = tests
        .into_iter()
        .filter(|test| plain.iter().any(|other| other.target == test.target) && has_harness(test));
    let executables = own.filter_map(|artifact| Some(PathBuf::from(artifact.executable.as_ref()?)));
    executables.filter(|path| !busy.contains(path)).collect()
}

fn list(executable: &CommandSpec, filter: &[&str]) -> Result<Vec<String>> {
    let listed = executable
        .clone()
        .args(["--list", "--format=terse"])
        .args(filter)
        .run(Limits::NONE)?;
    if !listed.succeeded() {
        let program = executable.program.display();
        return Err(Error::Subject(format!(
            "{program} cannot list its tests:\n{}",
            listed.stderr_text()
        )));
    }
    let name = |line: &str| {
        Some(
            line.strip_suffix(": test")
                .or(line.strip_suffix(": benchmark"))?
                .to_owned(),
        )
    };
    Ok(listed.stdout_text().lines().filter_map(name).collect())
}

/// The manifest's word for a target's kind.
fn section(artifact: &Artifact) -> &'static str {
    match artifact.target.kind[0] {
        TargetKind::Bin => "bin",
        TargetKind::Test => "test",
        TargetKind::Example => "example",
        TargetKind::Bench => "bench",
        _ => "lib",
    }
}

fn unit_name(artifact: &Artifact, with_package: bool) -> String {
    let unit = match section(artifact) {
        "lib" => "lib".to_owned(),
        section => format!("{section}/{}", artifact.target.name),
    };
    let manifest = project::read_manifest(artifact.manifest_path.as_std_path());
    match manifest
        .get("package")
        .and_then(|package| package.get("name")?.as_str())
    {
        Some(package) if with_package => format!("{package}/{unit}"),
        _ => unit,
    }
}

/// Cargo's messages do not say, and an executable without libtest would run when asked to list.
fn has_harness(artifact: &Artifact) -> bool {
    let manifest = project::read_manifest(artifact.manifest_path.as_std_path());
    let is_this = |target: &&toml::Value| {
        target.get("name").and_then(toml::Value::as_str) == Some(&artifact.target.name)
    };
    let declared = match manifest.get(section(artifact)) {
        Some(toml::Value::Array(targets)) => targets.iter().find(is_this),
        library => library,
    };
    declared
        .and_then(|target| target.get("harness")?.as_bool())
        .unwrap_or(true)
}
