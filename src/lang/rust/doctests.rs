//! A crate's doctests, compiled once by rustdoc and kept, so that each can be run again.
//!
//! Rustdoc hands each executable to our runner, which keeps it, reports success, and writes a
//! tag into the log just after libtest has written the test's name there.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Mutex, OnceLock};

use cargo_metadata::{Package, Target, TargetKind};
use regex::Regex;

use super::cargo::Cargo;
use super::libtest::{Invocation, OwnTest};
use super::switch::COPIES_PREFIX;
use super::tools;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::parallel::lock;
use crate::judge::{
    Capabilities, Conditions, Observation, Runner, Sharing, Task, TestCase, Worker,
};
use crate::os::{CommandSpec, Limits};
use crate::subject::Workdir;

pub const UNIT: &str = "doc";

/// From edition 2024, rustdoc merges doctests into one executable. Given this variable, that
/// starts the named program for each test, with the test's number in its environment.
const MERGED_RUNNER: &str = "RUSTDOC_DOCTEST_BIN_PATH";

/// Cargo adds these to the flags in its configuration.
const ADDED_FLAGS: &str = "CARGO_BUILD_RUSTDOCFLAGS";

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^test (?<name>(?<item>.+) \(line (?<line>\d+)\))(?: - [a-z ]+)? \.\.\. (?:<(?<tag>r\w+)>)?(?<result>ok|FAILED)";
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Debug, thiserror::Error)]
#[error("rustdoc cannot find the doctests; mend that, or pass --no-doctests:\n{printed}")]
struct RustdocFailed {
    printed: String,
}

impl Cause for RustdocFailed {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

/// Doctests are linked when they are compiled, so each build of the subject needs its own.
pub struct DoctestRunner<'s> {
    cargo: Cargo<'s>,
    compiled: OnceLock<Vec<OwnTest>>,
    compiling: Mutex<()>,
}

impl<'s> DoctestRunner<'s> {
    pub fn new(cargo: &Cargo<'s>) -> DoctestRunner<'s> {
        DoctestRunner {
            cargo: cargo.clone(),
            compiled: OnceLock::new(),
            compiling: Mutex::default(),
        }
    }
}

impl Runner for DoctestRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            sharing: Sharing::Nothing,
            is_deferred: true,
        }
    }

    fn tests(&self, _: &Worker) -> Result<Vec<TestCase>> {
        let found = compile(&self.cargo)??;
        Ok(self
            .compiled
            .get_or_init(|| found)
            .iter()
            .map(OwnTest::case)
            .collect())
    }

    fn prepare(&self, tests: usize) -> Result<()> {
        let _compiling = lock(&self.compiling);
        if self.compiled.get().is_none() {
            let found = compile(&self.cargo)?
                .ok()
                .filter(|found| found.len() == tests);
            self.compiled.get_or_init(|| found.unwrap_or_default());
        }
        Ok(())
    }

    /// A doctest goes by its position, since a fault may move the line that is in its name.
    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let run = |task: &Task| {
            let own = self.compiled.get().and_then(|all| all.get(task.position));
            let failed = Invocation::Decided { passed: false };
            own.map_or(&failed, |own| &own.invocation)
                .run(worker, task.limits, conditions)
        };
        tasks.iter().map(run).collect()
    }
}

/// The doctests in the order of their items and lines, which no fault changes.
fn compile(cargo: &Cargo) -> Result<std::result::Result<Vec<OwnTest>, RustdocFailed>> {
    let (project, workdir) = (cargo.project, &cargo.workdir);
    let is_documented = |target: &Target| {
        target.doctest
            && target.kind.iter().any(|kind| {
                matches!(
                    kind,
                    TargetKind::Lib | TargetKind::RLib | TargetKind::ProcMacro
                )
            })
    };
    let packages: Vec<Package> = project
        .tested
        .iter()
        .filter(|p| p.targets.iter().any(is_documented))
        .cloned()
        .collect();
    if packages.is_empty() || project.options.no_doctests {
        return Ok(Ok(Vec::new()));
    }
    let (records, log) = (
        workdir.fresh_folder("doctests")?,
        workdir.folder.join("doctests.log"),
    );
    let cargo = cargo
        .command("test", &packages, &records)
        .env(ADDED_FLAGS, rustdoc_flags(cargo))
        .env(tools::DOCTEST_LOG, &log);
    let cargo = cargo.args(["--doc", "--no-fail-fast", "--", "--test-threads=1"]);
    let (succeeded, printed) = run_logged(workdir, &cargo, &log)?;
    let mut found = tests_in(&printed, &records, &cargo, None)?;
    if !succeeded && found.is_empty() {
        return Ok(Err(RustdocFailed {
            printed: workdir.in_users_paths(&printed),
        }));
    }
    for tag in merged_tags(&printed) {
        let merged = kept(&records, tag, &cargo)?;
        let runner = tools::folder(workdir.subject).join(tools::RUNNER);
        let lister = merged
            .clone()
            .env(MERGED_RUNNER, runner)
            .env(tools::RECORDS, &records)
            .env(tools::DOCTEST_LOG, &log);
        found.extend(tests_in(
            &run_logged(workdir, &lister, &log)?.1,
            &records,
            &lister,
            Some(&merged),
        )?);
    }
    // The faulty copies of a function repeat the doctests of the items inside it.
    found.retain(|(_, test)| !test.name.contains(COPIES_PREFIX));
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(Ok(found.into_iter().map(|(_, test)| test).collect()))
}

/// The user's flags, and ours, which only save time.
fn rustdoc_flags(cargo: &Cargo) -> OsString {
    let mut flags = std::env::var_os(ADDED_FLAGS).unwrap_or_default();
    // Linking the standard library's debug information is much of a doctest's cost.
    flags.push(" -Cstrip=debuginfo");
    // Rustdoc forgives a name that it cannot resolve, but first searches every crate for it.
    // Cargo splits these flags at blanks.
    if let Some((_, runtime)) = cargo.env.iter().find(|(name, _)| *name == tools::RUNTIME)
        && !runtime.to_string_lossy().contains(char::is_whitespace)
    {
        flags.push(" --extern=");
        flags.push(tools::extern_runtime(runtime));
    }
    flags
}

fn run_logged(workdir: &Workdir, spec: &CommandSpec, log: &Path) -> Result<(bool, String)> {
    let finished = workdir
        .subject
        .supervisor()
        .run_logged(spec, log, Limits::NONE)?;
    let printed = String::from_utf8_lossy(&fs::read(log).at(log)?).into_owned();
    workdir.check_for_machine_failure(&printed)?;
    Ok((finished.succeeded(), printed))
}

/// A tag with no test's name before it is that of a merged executable.
fn merged_tags(printed: &str) -> impl Iterator<Item = &str> {
    let alone = printed.lines().filter(|line| line.starts_with("<r"));
    alone.flat_map(|line| {
        line.split_inclusive('>')
            .map_while(|tag| tag.strip_prefix('<')?.strip_suffix('>'))
    })
}

fn kept(records: &Path, tag: &str, caller: &CommandSpec) -> Result<CommandSpec> {
    let spec = tools::read_record(&records.join(tag).with_extension("json"), caller)?;
    Ok(CommandSpec {
        program: records.join(tag).with_extension("exe").into(),
        ..spec
    })
}

type Place = (String, usize);

fn tests_in(
    printed: &str,
    records: &Path,
    caller: &CommandSpec,
    merged: Option<&CommandSpec>,
) -> Result<Vec<(Place, OwnTest)>> {
    let test = |found: regex::Captures| {
        let passed = &found["result"] == "ok";
        let invocation = match found.name("tag") {
            None => Invocation::Decided { passed },
            Some(tag) => {
                let mut spec = kept(records, tag.as_str(), caller)?;
                if let Some(merged) = merged {
                    spec = CommandSpec {
                        env: [merged.env.clone(), spec.env].concat(),
                        ..merged.clone()
                    };
                }
                // The runner reported success, so a test that failed is one that should panic.
                Invocation::Whole {
                    spec,
                    should_fail: !passed,
                }
            }
        };
        let place = (found["item"].to_owned(), found["line"].parse().unwrap_or(0));
        Ok((
            place,
            OwnTest {
                name: found["name"].to_owned(),
                unit: UNIT.to_owned(),
                invocation,
            },
        ))
    };
    RESULT.captures_iter(printed).map(test).collect()
}
