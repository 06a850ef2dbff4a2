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
use super::libtest::{self, Invocation, OwnTest};
use super::switch::COPIES_PREFIX;
use super::tools;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::judge::{
    Capabilities, Conditions, Observation, Runner, Sharing, Task, TestCase, Worker,
};
use crate::os::{CommandSpec, Limits};

pub const UNIT: &str = "doc";

/// From edition 2024, rustdoc merges doctests into one executable. Given this variable, that
/// starts the named program for each test, with the test's number in its environment.
const MERGED_RUNNER: &str = "RUSTDOC_DOCTEST_BIN_PATH";

const NO_CAPTURE: &str = "RUST_TEST_NOCAPTURE";

/// Cargo adds these to the flags in its configuration.
const ADDED_FLAGS: &str = "CARGO_BUILD_RUSTDOCFLAGS";

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^test (?<name>(?<item>.+) \(line (?<line>\d+)\))(?: - [a-z ]+)? \.\.\. (?:<(?<tag>r\w+)>)?(?<result>ok|FAILED)";
    Regex::new(pattern).expect("a valid pattern")
});

/// Rustdoc's count of the tests that it ran.
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^test result: \S+ (\d+) passed; (\d+) failed").expect("a valid pattern")
});

/// What cargo prints before it starts rustdoc on a package.
const HEADING: &str = "\n   Doc-tests ";

#[derive(Debug, thiserror::Error)]
enum RustdocError {
    #[error("rustdoc cannot find the doctests; mend that, or pass --no-doctests:\n{printed}")]
    OnTheOriginal { printed: String },
    #[error(
        "rustdoc failed on a build with a fault in it, which says nothing about the fault. Run the same command to try again, or pass --no-doctests:\n{printed}"
    )]
    UnderAFault { printed: String },
}

impl Cause for RustdocError {
    fn kind(&self) -> ErrorKind {
        match self {
            RustdocError::OnTheOriginal { .. } => ErrorKind::Subject,
            RustdocError::UnderAFault { .. } => ErrorKind::Machine,
        }
    }
}

/// What rustdoc made of the doctests.
struct Compiled {
    /// None if it did not get through all of them, or its report cannot be read whole.
    tests: Option<Vec<OwnTest>>,
    printed: String,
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
            isolates_cheaply: false,
        }
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        let Compiled { tests, printed } = compile(&self.cargo)?;
        let found = tests.ok_or(RustdocError::OnTheOriginal { printed })?;
        Ok(self
            .compiled
            .get_or_init(|| found)
            .iter()
            .map(OwnTest::case)
            .collect())
    }

    fn prepare(&self, tests: usize) -> Result<()> {
        let _compiling = lock(&self.compiling);
        if self.compiled.get().is_some() {
            return Ok(());
        }
        let Compiled {
            tests: found,
            printed,
        } = compile(&self.cargo)?;
        let found =
            found.filter(|found| found.len() == tests && !has_unexplained_failure(&printed));
        // An instrumented build is not trusted once its doctests fail, so that needs no error.
        if found.is_none() && !self.cargo.is_instrumented() {
            self.cargo.workdir.require_room()?;
            // A faulty proc macro can crash the compiler, or hang it.
            if self.cargo.macro_limits.is_none() {
                return Err(RustdocError::UnderAFault { printed }.into());
            }
        }
        *lock(&self.cargo.doctest_report) = printed;
        self.compiled.get_or_init(|| found.unwrap_or_default());
        Ok(())
    }

    /// A doctest goes by its position, since a fault may move the line that is in its name.
    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let env = self.cargo.env_of_tests();
        let run = |task: &Task| {
            let own = self.compiled.get().and_then(|all| all.get(task.position));
            let failed = Invocation::Decided { passed: false };
            own.map_or(&failed, |own| &own.invocation)
                .run(worker, task.limits, conditions, &env)
        };
        tasks.iter().map(run).collect()
    }
}

/// Compiles the doctests, and returns what rustdoc printed.
pub fn report(cargo: &Cargo) -> Result<String> {
    Ok(compile(cargo)?.printed)
}

/// What the report says of the first doctest that did not compile.
pub fn first_uncompiled(report: &str) -> Option<&str> {
    let mut failures = report.split("\n---- ").skip(1);
    failures.find_map(|own| Some(own.split_once("Couldn't compile the test.")?.0.trim_end()))
}

/// The doctests in the order of their items and lines, which no fault changes.
fn compile(cargo: &Cargo) -> Result<Compiled> {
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
        return Ok(Compiled {
            tests: Some(Vec::new()),
            printed: String::new(),
        });
    }
    let (records, log) = (
        workdir.fresh_folder("doctests")?,
        workdir.folder.join("doctests.log"),
    );
    // The user's settings must not change what cargo and libtest print.
    let command = cargo
        .command("test", &packages, &records)
        .env(ADDED_FLAGS, rustdoc_flags(cargo))
        .env("CARGO_TERM_QUIET", "false")
        .env("CARGO_TERM_VERBOSE", "false")
        .env("CARGO_TERM_PROGRESS_WHEN", "never")
        .env(NO_CAPTURE, "0")
        .env(tools::DOCTEST_LOG, &log)
        .args(["--doc", "--no-fail-fast", "--", "--test-threads=1"])
        .args(libtest::choosing_tests(&workdir.subject.testing.arguments));
    let mut printed = run_logged(cargo, &command, &log)?;
    let mut found = tests_in(&printed, &records, cargo, &command, None)?;
    let reports = Vec::from_iter(printed.split(HEADING).skip(1));
    let mut is_whole = reports.len() == packages.len()
        && reports.iter().all(|report| {
            is_read_whole(report) || merged_tags(report).next().is_some() && !TOTAL.is_match(report)
        });
    for tag in merged_tags(&printed.clone()) {
        let merged = kept(&records, tag, cargo, &command)?;
        let runner = tools::folder(workdir.subject).join(tools::RUNNER);
        let lister = merged
            .clone()
            .env(MERGED_RUNNER, runner)
            .env(NO_CAPTURE, "0")
            .env(tools::RECORDS, &records)
            .env(tools::DOCTEST_LOG, &log);
        let report = run_logged(cargo, &lister, &log)?;
        found.extend(tests_in(&report, &records, cargo, &lister, Some(&merged))?);
        is_whole &= is_read_whole(&report);
        printed += &report;
    }
    // The faulty copies of a function repeat the doctests of the items inside it.
    found.retain(|(_, test)| !test.name.contains(COPIES_PREFIX));
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(Compiled {
        tests: is_whole.then(|| found.into_iter().map(|(_, test)| test).collect()),
        printed: workdir.in_users_paths(&printed),
    })
}

/// Whether libtest came to its end, and counts as many tests as can be read from its report.
fn is_read_whole(report: &str) -> bool {
    let totals = TOTAL
        .captures_iter(report)
        .flat_map(|total| total.extract::<2>().1);
    let total = totals.flat_map(str::parse::<usize>).reduce(|a, b| a + b);
    total == Some(RESULT.find_iter(report).count())
}

/// Whether a doctest failed to compile with no error at any place in the source, as it does when the
/// compiler crashes or is killed.
fn has_unexplained_failure(printed: &str) -> bool {
    printed.split("\n---- ").skip(1).any(|failure| {
        let has_line = |start| {
            failure
                .lines()
                .any(|line| line.trim_start().starts_with(start))
        };
        has_line("Couldn't compile the test.")
            && (!has_line("--> ") || has_line("error: internal compiler error"))
    })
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

/// What the command printed, after a line end.
fn run_logged(cargo: &Cargo, spec: &CommandSpec, log: &Path) -> Result<String> {
    let limits = cargo.macro_limits.unwrap_or(Limits::NONE);
    (cargo.workdir.subject.supervisor()).run_logged(spec, log, limits)?;
    Ok(format!(
        "\n{}",
        String::from_utf8_lossy(&fs::read(log).at(log)?)
    ))
}

/// A tag with no test's name before it is that of a merged executable.
fn merged_tags(printed: &str) -> impl Iterator<Item = &str> {
    let alone = printed.lines().filter(|line| line.starts_with("<r"));
    alone.flat_map(|line| {
        line.split_inclusive('>')
            .map_while(|tag| tag.strip_prefix('<')?.strip_suffix('>'))
    })
}

fn kept(records: &Path, tag: &str, cargo: &Cargo, caller: &CommandSpec) -> Result<CommandSpec> {
    let spec = tools::read_record(&records.join(tag).with_extension("json"), caller)?;
    Ok(cargo.through_runner(CommandSpec {
        program: records.join(tag).with_extension("exe").into(),
        ..spec
    }))
}

type Place = (String, usize);

fn tests_in(
    printed: &str,
    records: &Path,
    cargo: &Cargo,
    caller: &CommandSpec,
    merged: Option<&CommandSpec>,
) -> Result<Vec<(Place, OwnTest)>> {
    let test = |found: regex::Captures| {
        let passed = &found["result"] == "ok";
        let invocation = match found.name("tag") {
            None => Invocation::Decided { passed },
            Some(tag) => {
                let mut spec = kept(records, tag.as_str(), cargo, caller)?;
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
