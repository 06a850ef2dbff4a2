//! A crate's unit and integration tests, found as `cargo test` would find them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use cargo_metadata::{Artifact, TargetKind};
use itertools::Itertools;

use super::cargo::{Built, Cargo};
use super::tools;
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::text;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};
use crate::os::{CommandSpec, Limits};
use crate::runners::process::{self, Process};

const WITH_IGNORED: [&str; 2] = ["--include-ignored", "--ignored"];

/// One of the crate's own tests, in one working copy.
pub struct OwnTest {
    pub name: String,
    pub unit: String,
    pub invocation: Invocation,
}

pub enum Invocation {
    /// One test of a libtest executable, by name.
    Named(Arc<CommandSpec>, String),
    /// An executable that is one test.
    Whole {
        spec: CommandSpec,
        should_fail: bool,
    },
    /// A doctest that was only compiled, with the result.
    Decided { passed: bool },
}

#[derive(Debug, thiserror::Error)]
enum LibtestError {
    #[error("cargo cannot start the tests:\n{message}")]
    CannotStart { message: String },
    #[error("{} cannot list its tests:\n{message}", program.display())]
    CannotList { program: PathBuf, message: String },
    #[error("two builds of the subject have different tests")]
    DifferentTests,
}

impl Cause for LibtestError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl OwnTest {
    pub fn case(&self) -> TestCase {
        TestCase {
            name: self.name.clone(),
            unit: self.unit.clone(),
            row: None,
        }
    }
}

impl Invocation {
    pub fn run(
        &self,
        worker: &Worker,
        limits: TestLimits,
        conditions: Conditions,
        env: &[(OsString, OsString)],
    ) -> Result<Observation> {
        let (mut process, should_fail) = match self {
            Invocation::Decided { passed: true } => return Ok(Observation::new(Ending::Normal)),
            Invocation::Decided { passed: false } => return Ok(Observation::new(Ending::Failed)),
            Invocation::Named(executable, name) => {
                let spec =
                    CommandSpec::clone(executable).args(["--exact", name, "--test-threads=1"]);
                (
                    Process {
                        spec,
                        main_thread_waits: true,
                    },
                    false,
                )
            }
            Invocation::Whole { spec, should_fail } => (spec.clone().into(), *should_fail),
        };
        process.spec.env.extend_from_slice(env);
        process.run(worker, limits, conditions, |finished| {
            process::pass_or_fail(&finished, should_fail)
        })
    }
}

pub struct LibtestRunner {
    pub tests: Arc<[OwnTest]>,
    /// Added to the environment of each.
    pub env: Vec<(OsString, OsString)>,
}

impl LibtestRunner {
    fn invocation(&self, task: &Task) -> Result<&Invocation> {
        let own = self
            .tests
            .get(task.position)
            .filter(|own| own.name == task.test.name);
        Ok(&own.ok_or(LibtestError::DifferentTests)?.invocation)
    }
}

impl Runner for LibtestRunner {
    fn capabilities(&self) -> Capabilities {
        Sharing::Nothing.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        Ok(self.tests.iter().map(OwnTest::case).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let run = |task| {
            self.invocation(task)?
                .run(worker, task.limits, conditions, &self.env)
        };
        tasks.iter().map(run).collect()
    }

    /// Runs the tests of one executable in one process, as `cargo test` does.
    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        let Invocation::Named(executable, _) = self.invocation(&task)? else {
            return Ok(false);
        };
        let mut spec = CommandSpec::clone(executable).args(["--exact"]);
        for own in all.iter().filter(|own| own.test.unit == task.test.unit) {
            if let Invocation::Named(_, name) = self.invocation(own)? {
                spec = spec.args([name]);
            }
        }
        let all = Invocation::Whole {
            spec,
            should_fail: false,
        };
        Ok(all
            .run(worker, task.limits, Conditions::default(), &self.env)?
            .ending
            == Ending::Normal)
    }
}

/// Cargo is asked to run the tests through a runner that only records how it would.
pub fn discover(cargo: &Cargo, built: &Built) -> Result<Vec<OwnTest>> {
    let (project, workdir) = (cargo.project, &cargo.workdir);
    let records = workdir.fresh_folder("executables")?;
    let is_test = |artifact: &&Artifact| artifact.profile.test && artifact.executable.is_some();
    let start = cargo
        .command("test", &project.tested, &records)
        .args(project.chosen_targets().pad_using(1, |_| "--tests".into()));
    if built.artifacts.iter().any(|artifact| is_test(&artifact)) {
        let finished = workdir.run(&start, Limits::NONE)?;
        if !finished.succeeded() {
            return Err(LibtestError::CannotStart {
                message: finished.stderr_text(),
            }
            .into());
        }
    }
    let (mut tests, arguments) = (Vec::new(), &workdir.subject.testing.arguments);
    let choosing = choosing_tests(arguments);
    for spec in tools::read_records(&records, &start)? {
        let is_launched = |artifact: &&Artifact| {
            artifact
                .executable
                .as_ref()
                .is_some_and(|path| path.as_os_str() == spec.program)
        };
        let Some(artifact) = built.artifacts.iter().filter(is_test).find(is_launched) else {
            continue;
        };
        let spec = cargo.through_runner(spec);
        let unit = unit_name(artifact, project.tested.len() > 1);
        if !has_harness(artifact) {
            tests.push(OwnTest {
                name: unit.clone(),
                unit,
                invocation: Invocation::Whole {
                    spec: spec.args(arguments),
                    should_fail: false,
                },
            });
            continue;
        }
        let names = list(cargo, &spec, &choosing)?;
        let (spec, ignored) = if choosing.iter().any(|word| WITH_IGNORED.contains(word)) {
            (spec.args(&WITH_IGNORED[..1]), HashSet::new())
        } else {
            let ignored = HashSet::<String>::from_iter(list(cargo, &spec, &["--ignored"])?);
            (spec, ignored)
        };
        let executable = Arc::new(spec);
        tests.extend(
            names
                .into_iter()
                .filter(|name| !ignored.contains(name))
                .map(|name| OwnTest {
                    name: format!("{unit}::{name}"),
                    unit: unit.clone(),
                    invocation: Invocation::Named(executable.clone(), name),
                }),
        );
    }
    tests.sort_by(|a, b| (&a.unit, &a.name).cmp(&(&b.unit, &b.name)));
    Ok(tests)
}

/// The user's arguments for libtest, without those about threads and printing, which are ours to set.
pub fn choosing_tests(arguments: &[String]) -> Vec<&str> {
    let (mut words, mut kept) = (arguments.iter(), Vec::new());
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').unzip();
        match flag.unwrap_or(word) {
            "--test-threads" | "--color" | "--format" => {
                _ = value.or_else(|| words.next().map(|own| &**own))
            }
            "--nocapture" | "--no-capture" | "--show-output" | "--quiet" | "-q" => {}
            _ => kept.push(word.as_str()),
        }
    }
    kept
}

/// The test executables that hold no test, and so need not be built again. One whose crate is not also
/// built without tests is kept, since only its build shows whether that crate's faults compile.
pub fn idle_executables(built: &Built, own: &[OwnTest]) -> Vec<PathBuf> {
    // With a runner, the executable is among the arguments.
    let programs = |test: &OwnTest| match &test.invocation {
        Invocation::Named(spec, _) => [std::slice::from_ref(&spec.program), &spec.args].concat(),
        _ => Vec::new(),
    };
    let busy: HashSet<PathBuf> = own.iter().flat_map(programs).map(PathBuf::from).collect();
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

fn list(cargo: &Cargo, executable: &CommandSpec, filter: &[&str]) -> Result<Vec<String>> {
    let ask = executable
        .clone()
        .args(["--list", "--format=terse"])
        .args(filter);
    let listed = cargo.workdir.run(&ask, Limits::NONE)?;
    if !listed.succeeded() {
        return Err(LibtestError::CannotList {
            program: executable.program.clone().into(),
            message: listed.stderr_text(),
        }
        .into());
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
    let manifest = text::read_toml(artifact.manifest_path.as_std_path());
    match manifest
        .get("package")
        .and_then(|package| package.get("name")?.as_str())
    {
        Some(package) if with_package => format!("{package}/{unit}"),
        _ => unit,
    }
}

/// Read from the manifest, since cargo's messages do not say, and an executable without libtest would
/// run its test when asked to list it.
fn has_harness(artifact: &Artifact) -> bool {
    let manifest = text::read_toml(artifact.manifest_path.as_std_path());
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
