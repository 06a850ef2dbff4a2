//! Web units: a server is started, reset before each test, and replaced when a fault breaks it.

mod browser;
mod cookies;
mod form;
mod message;
mod visit;

pub use message::Message;
use visit::{START_LIMIT, Visit};

use super::command::Command;
use super::logs::Logs;
use super::{Build, process, rows};
use crate::domain::action::{Action, Request};
use crate::domain::error::{Cause, Error, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::domain::template;
use crate::judge::{
    Capabilities, Conditions, Observation, Purpose, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};
use crate::os::{Daemon, Limits};
use crate::subject::config::{Reset, Server, Unit};

pub struct HttpRunner<'s> {
    units: &'s [Unit],
    /// The positions of those that it runs.
    own: Vec<usize>,
    settings: &'s Server,
    start: Command,
    reset: Option<Command>,
    logs: Logs<'s>,
}

struct Row<'a> {
    requests: &'a [Request],
    values: Vec<&'a str>,
    limits: TestLimits,
}

#[derive(Debug, thiserror::Error)]
enum ServerError {
    #[error("{place}: the server's `reset` fails:\n{printed}")]
    ResetFails { place: String, printed: String },
    #[error("{place}: even with no fault seeded, the server {cause}. It printed{printed}")]
    DoesNotStart {
        place: String,
        cause: String,
        printed: String,
    },
}

impl Cause for ServerError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl<'s> HttpRunner<'s> {
    pub fn new(build: &dyn Build<'s>, own: &[usize]) -> Result<HttpRunner<'s>> {
        let config = &build.workdir().subject.config;
        let settings = config.server.as_ref().expect("requests come with a server");
        let command = |words| Command::new(build, &settings.place, words);
        Ok(HttpRunner {
            units: &config.units,
            own: own.to_vec(),
            settings,
            start: command(&settings.start)?,
            reset: match &settings.reset {
                Reset::Command(words) => Some(command(words)?),
                _ => None,
            },
            logs: Logs::of(build.workdir()),
        })
    }

    fn row<'t>(&'t self, task: &Task<'t>) -> Row<'t> {
        let requests = match task.test.row.map(|row| &self.units[row.unit].action) {
            Some(Action::Requests(requests)) => &requests[..],
            _ => &[],
        };
        Row {
            requests,
            values: rows::values(self.units, task.test),
            limits: task.limits,
        }
    }

    /// A reset command that does not name the port cannot be meant for one server alone. It resets
    /// something that all copies of the subject share, such as a database.
    fn resets_from_outside(&self) -> bool {
        matches!(&self.settings.reset, Reset::Command(words) if !template::has_values(words))
    }

    fn reset_from_outside(&self, worker: &Worker) -> Result<()> {
        if !self.resets_from_outside() {
            return Ok(());
        }
        self.run_reset(worker, 0)?
            .map_err(|printed| self.reset_error(printed))
    }

    /// Fails with what the command printed.
    fn run_reset(&self, worker: &Worker, port: u16) -> Result<std::result::Result<(), String>> {
        let Some(reset) = &self.reset else {
            return Ok(Ok(()));
        };
        let spec = process::for_worker(reset.with_values(&[&port.to_string()]), worker);
        let finished = worker.supervisor.run(&spec, Limits::of_time(START_LIMIT))?;
        Ok(if finished.succeeded() {
            Ok(())
        } else {
            Err(finished.stdout_text() + &finished.stderr_text())
        })
    }

    fn reset_error(&self, printed: String) -> Error {
        let place = self.settings.place.clone();
        ServerError::ResetFails { place, printed }.into()
    }
}

impl Runner for HttpRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        let is_kept = !matches!(self.settings.reset, Reset::Restart);
        Sharing::Server { is_kept }.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        Ok(self
            .own
            .iter()
            .flat_map(|&unit| rows::tests(self.units, unit))
            .collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let _alone = self
            .resets_from_outside()
            .then(|| lock(&worker.outside_state));
        let visit = Visit {
            site: self,
            worker,
            conditions,
        };
        let (mut running, mut observations) = (None::<Daemon>, Vec::new());
        for row in tasks.iter().map(|task| self.row(task)) {
            let on_a_used_server = match &running {
                Some(server) => {
                    self.reset_from_outside(worker)?;
                    visit.attempt(server, &row, false)?
                }
                None => None,
            };
            // The last test may have broken the server after its answer, so only a failure on a new
            // server counts.
            let seen = match on_a_used_server.filter(|seen| seen.ending.is_answer()) {
                Some(seen) => seen,
                None => {
                    drop(running.take());
                    let (server, seen) = visit.on_a_new_server(&row)?;
                    running = server.filter(|_| seen.ending.is_answer());
                    seen
                }
            };
            let is_unstarted = seen.ending.is_unstarted();
            observations.push(seen);
            if is_unstarted {
                break;
            }
        }
        if let Some(server) = running.filter(|_| conditions.purpose == Purpose::Lcov) {
            server.terminate();
        }
        Ok(observations)
    }
}
