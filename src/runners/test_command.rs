//! The user's own test command as the pool: one row for its exit status, or a row for each test
//! in the JUnit XML that it writes.

use std::fs;
use std::path::PathBuf;

use globset::Glob;

use super::Build;
use super::junit::{self, Mark, Marks, NO_UNIT, read_report};
use super::process::{self, Process};
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};
use crate::os::CommandSpec;
use crate::subject::config::TestCommand;
use crate::subject::files_matching;

const NOT_RUN: &str = "under some faults the `test` command does not report every test, and one that it leaves out reveals nothing. If it stops at the first failure, turn that off: the matrix will have gaps";

pub struct TestCommandRunner {
    spec: CommandSpec,
    junit: Option<Glob>,
}

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error(
        "the `test` command reported no test in `{glob}`, even with no fault seeded. It printed:\n{printed}"
    )]
    NoTests { glob: Glob, printed: String },
    #[error("{} is not JUnit XML: {source}", file.display())]
    NotXml {
        file: PathBuf,
        source: roxmltree::Error,
    },
}

impl Cause for ReportError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl Runner for TestCommandRunner {
    fn capabilities(&self) -> Capabilities {
        Sharing::Command.into()
    }

    fn tests(&self, worker: &Worker, _: Events) -> Result<Vec<TestCase>> {
        let case = |unit, name| TestCase {
            name,
            unit,
            row: None,
        };
        let Some(junit) = &self.junit else {
            return Ok(vec![case(NO_UNIT.into(), NO_UNIT.into())]);
        };
        let (seen, marks) =
            self.run_command(worker, TestLimits::ON_THE_ORIGINAL, Conditions::default())?;
        let marks = marks?;
        if marks.is_empty() {
            return Err(ReportError::NoTests {
                glob: junit.clone(),
                printed: seen.remarks,
            }
            .into());
        }
        let run = marks.into_iter().filter(|(_, mark)| *mark != Mark::Skipped);
        Ok(run.map(|(test, _)| case(test.unit, test.name)).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let (whole, marks) = self.run_command(worker, tasks[0].limits, conditions)?;
        if self.junit.is_none() {
            return Ok(vec![whole]);
        }
        // A report that was cut short tells nothing.
        let marks = marks.unwrap_or_default();
        let endings = junit::endings(tasks[0].found, &marks, whole.ending);
        let observation = |task: &Task| {
            let ending = endings[task.position].unwrap_or(Ending::Normal);
            let remarks = if ending == Ending::Normal {
                String::new()
            } else {
                whole.remarks.clone()
            };
            Observation {
                time: whole.time,
                memory: whole.memory,
                remarks,
                caveat: endings[task.position].is_none().then_some(NOT_RUN),
                ..Observation::new(ending)
            }
        };
        Ok(tasks.iter().map(observation).collect())
    }
}

impl TestCommandRunner {
    pub fn new(build: &dyn Build, command: &TestCommand) -> TestCommandRunner {
        TestCommandRunner {
            spec: (build.command(&command.words)).args(&build.workdir().subject.testing.arguments),
            junit: command.junit.clone(),
        }
    }

    /// What the whole command did, and what its reports say.
    fn run_command(
        &self,
        worker: &Worker,
        limits: TestLimits,
        conditions: Conditions,
    ) -> Result<(Observation, std::result::Result<Marks, ReportError>)> {
        for stale in self.reports() {
            fs::remove_file(&stale).at(&stale)?;
        }
        let read = |finished| process::pass_or_fail(&finished, false);
        let whole = Process::from(self.spec.clone()).run(worker, limits, conditions, read)?;
        let mut marks = Marks::new();
        let read = self.reports().iter().try_for_each(|report| {
            let file = report
                .strip_prefix(&self.spec.dir)
                .unwrap_or(report)
                .to_owned();
            let bytes = fs::read(report).unwrap_or_default();
            read_report(&encoding_rs::UTF_8.decode(&bytes).0, &mut marks)
                .map_err(|source| ReportError::NotXml { file, source })
        });
        Ok((whole, read.map(|()| marks)))
    }

    fn reports(&self) -> Vec<PathBuf> {
        self.junit
            .iter()
            .flat_map(|junit| files_matching(&self.spec.dir, junit))
            .collect()
    }
}
