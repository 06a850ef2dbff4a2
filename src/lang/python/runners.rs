//! The two kinds of test that run in a session: a project's own, and the rows of a `call` unit.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::sessions::Sessions;
use crate::domain::action::Action;
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::template::Piece;
use crate::domain::text::listed;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, Worker,
};
use crate::runners::rows;
use crate::subject::config::Unit;
use crate::suites::model::Frames;

const FILES_NAMED: usize = 5;

pub struct OwnTests<'s> {
    pub sessions: Arc<Sessions<'s>>,
    pub is_instrumented: bool,
    pub interpreter: PathBuf,
    pub has_pytest: bool,
}

pub struct Calls<'s> {
    pub sessions: Arc<Sessions<'s>>,
    pub is_instrumented: bool,
    pub unit: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{files} cannot run without pytest, which is not installed for {}. Install it there, or name the project's interpreter with --python", interpreter.display())]
struct NoPytest {
    files: String,
    interpreter: PathBuf,
}

impl Cause for NoPytest {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{place}: Python cannot make this call. Name each function with its module, as in `fares.price({{age}})`.\n{said}"
)]
struct BadCall {
    place: String,
    said: String,
}

impl Cause for BadCall {}

fn notice_if_plain(sessions: &Sessions, events: Events) {
    if sessions.is_plain() {
        events.notice("every fault will get a new interpreter, which is slow, since the subject cannot be imported with seed's probes in it. Leave the file that inspects its own code out of `sources` in seed.toml");
    }
}

impl Runner for OwnTests<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Session.into()
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        let found = self.sessions.discover(worker)?;
        if !found.needing_pytest.is_empty() {
            return Err(NoPytest {
                files: listed(&found.needing_pytest, FILES_NAMED),
                interpreter: self.interpreter.clone(),
            }
            .into());
        }
        if !self.has_pytest && !worker.testing.arguments.is_empty() {
            return Err(NoPytest {
                files: "--test-arg".to_owned(),
                interpreter: self.interpreter.clone(),
            }
            .into());
        }
        for (file, error) in &found.errors {
            if self.sessions.are_a_students() {
                // pytest marks the lines of each exception, and the last is the cause.
                let lines = error.trim_end().lines().rev();
                let cause = Vec::from_iter(lines.map_while(|line| line.strip_prefix("E ")));
                let cause = cause.iter().rev().map(|line| line.trim()).join(" ");
                let cause = self.sessions.workdir.in_users_paths(&cause);
                events.notice(format!("{file} cannot be imported: {cause}"));
                continue;
            } else if found.tests.is_empty() {
                return Err(self.sessions.does_not_start(error));
            }
            let cause = error.trim_end().lines().last().unwrap_or_default();
            let cause = self
                .sessions
                .workdir
                .in_users_paths(cause.trim_start_matches("E "));
            events.notice(format!(
                "the tests of {file} are left out, since they cannot be collected: {}",
                cause.trim()
            ));
        }
        notice_if_plain(&self.sessions, events);
        let test = |name: String| TestCase {
            unit: name.split("::").next().unwrap_or_default().to_owned(),
            name,
            row: None,
        };
        Ok(found.tests.into_iter().map(test).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let tests = Vec::from_iter(tasks.iter().map(|task| (task.position.into(), task.limits)));
        let mut observations =
            self.sessions
                .run(worker, &tests, conditions, self.is_instrumented)?;
        for seen in observations
            .iter_mut()
            .filter(|seen| !seen.remarks.is_empty())
        {
            seen.remarks = self.sessions.workdir.in_users_paths(&seen.remarks);
        }
        Ok(observations)
    }

    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        let is_of_unit = |own: &Task| own.test.unit == task.test.unit;
        let count = all.iter().rposition(is_of_unit).unwrap_or_default() + 1;
        let tests = all[..count].iter();
        let tests = Vec::from_iter(tests.map(|own| (own.position.into(), own.limits)));
        let conditions = Conditions {
            is_original: true,
            ..Conditions::default()
        };
        let seen = self
            .sessions
            .run(worker, &tests, conditions, self.is_instrumented)?;
        let mut own = seen.iter().zip(all).filter(|(_, test)| is_of_unit(test));
        Ok(seen.len() == count && own.all(|(seen, _)| seen.ending == Ending::Normal))
    }
}

impl Runner for Calls<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Process.into()
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        let units = &self.sessions.workdir.subject.config.units;
        // All units share their sessions.
        if units
            .iter()
            .position(|unit| matches!(unit.action, Action::Call(_)))
            == Some(self.unit)
        {
            let errors = self.sessions.discover(worker)?.errors;
            if let Some((unit, said)) = units
                .iter()
                .find_map(|unit| Some((unit, errors.get(&unit.name)?)))
            {
                let said = self.sessions.workdir.in_users_paths(said.trim_end());
                let place = unit.place.clone();
                return Err(BadCall { place, said }.into());
            }
            notice_if_plain(&self.sessions, events);
        }
        Ok(rows::tests(units, self.unit))
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let units = &self.sessions.workdir.subject.config.units;
        let test = |task: &Task| {
            (
                json!([task.test.unit, rows::values(units, task.test)]),
                task.limits,
            )
        };
        let tests = Vec::from_iter(tasks.iter().map(test));
        self.sessions
            .run(worker, &tests, conditions, self.is_instrumented)
    }
}

/// The `call` units, by name; None if there are none.
pub fn calls(units: &[Unit]) -> Option<Value> {
    let described = units.iter().filter_map(|unit| match &unit.action {
        Action::Call(pieces) => Some((unit.name.clone(), json!(call(pieces, &unit.frames)))),
        _ => None,
    });
    Some(Value::Object(described.collect())).filter(|calls| *calls != json!({}))
}

/// For each placeholder of a call: its parameter's position and name, and the type that is stated.
pub type Placeholders<'a> = Vec<(usize, &'a str, Option<&'a str>)>;

/// The arguments of `Call` in `runtime/_seed/values.py`.
pub fn call<'a>(pieces: &'a [Piece], frames: &'a Frames) -> (String, Placeholders<'a>) {
    let (mut text, mut values) = (String::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Text(own) => text += own,
            Piece::Value { parameter, as_type } => {
                text += &format!("_{}", values.len());
                values.push((
                    *parameter,
                    &*frames.parameters[*parameter].name,
                    as_type.as_deref(),
                ));
            }
            Piece::Binary => text += "{bin}",
        }
    }
    (text, values)
}
