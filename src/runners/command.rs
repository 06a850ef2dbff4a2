//! `command` units: a program is started for each row, and a value is always one argument.

use std::ffi::OsString;
use std::path::PathBuf;

use super::logs::Logs;
use super::process::{self, Process};
use super::{Build, rows};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::template::{self, Piece};
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, Worker,
};
use crate::os::{CommandSpec, Finished};
use crate::subject::config::{ConfigError, Unit};

/// A command with placeholders for values.
pub struct Command {
    words: Vec<Vec<Piece>>,
    dir: PathBuf,
    env: Vec<(OsString, OsString)>,
    binary: String,
    launcher: Vec<OsString>,
}

impl Command {
    /// `place` is its place in `seed.toml`.
    pub fn new(build: &dyn Build, place: &str, words: &[Vec<Piece>]) -> Result<Command> {
        let mut binary = String::new();
        if words.iter().flatten().any(|piece| *piece == Piece::Binary) {
            binary = build.binary().map_err(|cause| ConfigError {
                place: place.to_owned(),
                cause: format!("`{{bin}}` stands for the crate's binary, but it {cause}"),
            })?;
        }
        let is_started = words[0] == [Piece::Binary];
        Ok(Command {
            launcher: if is_started {
                build.launcher()
            } else {
                Vec::new()
            },
            words: words.to_vec(),
            dir: build.workdir().root(),
            env: build.environment(),
            binary,
        })
    }

    pub fn with_values(&self, values: &[&str]) -> CommandSpec {
        let fill = |word: &Vec<Piece>| template::fill(word, values, &self.binary);
        let spec = CommandSpec::new(fill(&self.words[0]), &self.dir);
        CommandSpec {
            env: self.env.clone(),
            ..spec
        }
        .args(self.words[1..].iter().map(fill))
        .started_by(&self.launcher)
    }
}

pub struct CommandRunner<'s> {
    units: &'s [Unit],
    unit: usize,
    command: Command,
    logs: Logs<'s>,
}

impl<'s> CommandRunner<'s> {
    pub fn new(
        build: &dyn Build<'s>,
        unit: usize,
        words: &[Vec<Piece>],
    ) -> Result<CommandRunner<'s>> {
        let units = &build.workdir().subject.config.units;
        Ok(CommandRunner {
            units,
            unit,
            command: Command::new(build, &units[unit].place, words)?,
            logs: Logs::of(build.workdir()),
        })
    }
}

impl Runner for CommandRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Nothing.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        Ok(rows::tests(self.units, self.unit))
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let run = |task: &Task| {
            let spec = self
                .command
                .with_values(&rows::values(self.units, task.test));
            let marks = self.logs.mark(conditions, None);
            let mut seen = Process::from(spec).run(worker, task.limits, conditions, observation)?;
            seen.remarks += &marks.added();
            Ok(seen)
        };
        tasks.iter().map(run).collect()
    }
}

fn observation(finished: Finished) -> Observation {
    let of_code = |code| {
        if finished.is_cut {
            Ending::Flooded
        } else {
            Ending::Exited(code)
        }
    };
    let seen = process::observation(&finished, of_code);
    Observation {
        output: finished.stdout,
        ..seen
    }
}
