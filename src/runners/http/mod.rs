//! Web units: a server is started, reset before each test, and replaced when a fault breaks it.

pub mod browser;

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use browser::{Browser, HOST, Silence};

use super::command::Command;
use super::logs::Logs;
use crate::domain::action::Request;
use crate::domain::error::{Error, Result};
use crate::domain::parallel::lock;
use crate::domain::template;
use crate::judge::observation::{Ending, Observation};
use crate::judge::worker::{Conditions, Purpose, TestLimits, Worker};
use crate::os;
pub use crate::os::port::Port;
use crate::os::{Daemon, End, Limits};
use crate::subject::config::{Reset, Server};
use crate::subject::workdir::{Built, Workdir};

/// A server has this long to listen: on the original, and with a fault, beside a multiple of its
/// time on the original.
const START_LIMIT: Duration = Duration::from_secs(60);
const START_FLOOR: Duration = Duration::from_secs(3);
const START_FACTOR: u32 = 10;
const LOG_LINES_SHOWN: usize = 30;

/// Held while a server runs whose state all copies of the subject may share, as with a database.
static SHARED_STATE: Mutex<()> = Mutex::new(());

pub struct Site<'s> {
    settings: &'s Server,
    start: Command,
    reset: Option<Command>,
    logs: Logs<'s>,
}

pub struct Row<'a> {
    pub requests: &'a [Request],
    pub values: Vec<&'a str>,
    pub allowance: TestLimits,
}

impl<'s> Site<'s> {
    pub fn new(workdir: &Workdir<'s>, built: &Built, settings: &'s Server) -> Result<Site<'s>> {
        let command = |words| Command::new(workdir, built, &settings.place, words);
        Ok(Site {
            settings,
            start: command(&settings.start)?,
            reset: match &settings.reset {
                Reset::Command(words) => Some(command(words)?),
                _ => None,
            },
            logs: Logs::of(workdir),
        })
    }

    pub fn restarts_for_each_test(&self) -> bool {
        matches!(self.settings.reset, Reset::Restart)
    }

    /// A command that does not name the port cannot be meant for one server alone.
    fn resets_from_outside(&self) -> bool {
        matches!(&self.settings.reset, Reset::Command(words) if !template::has_values(words))
    }

    /// One observation for each row, up to one for which the server does not start.
    pub fn observe(
        &self,
        worker: &Worker,
        rows: &[Row],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let _alone = self.resets_from_outside().then(|| lock(&SHARED_STATE));
        let visit = Visit {
            site: self,
            worker,
            conditions,
        };
        let (mut running, mut observations) = (None::<Daemon>, Vec::new());
        for row in rows {
            let on_a_used_server = match &running {
                Some(server) => {
                    self.reset_from_outside(worker)?;
                    visit.attempt(server, row, false)?
                }
                None => None,
            };
            // The last test may have broken the server after its answer, so only a new one counts.
            let seen = match on_a_used_server.filter(|seen| seen.ending.is_answer()) {
                Some(seen) => seen,
                None => {
                    drop(running.take());
                    let (server, seen) = visit.on_a_new_server(row)?;
                    running = server.filter(|_| seen.ending.is_answer());
                    seen
                }
            };
            let is_hopeless = seen.ending.is_unstarted();
            observations.push(seen);
            if is_hopeless {
                break;
            }
        }
        if let Some(server) = running.filter(|_| conditions.purpose == Purpose::Lcov) {
            server.stop_gently();
        }
        Ok(observations)
    }

    fn reset_from_outside(&self, worker: &Worker) -> Result<()> {
        if self.resets_from_outside() {
            self.run_reset(worker, 0)?
                .map_err(|printed| self.reset_error(&printed))
        } else {
            Ok(())
        }
    }

    /// Fails with what the command printed.
    fn run_reset(&self, worker: &Worker, port: u16) -> Result<std::result::Result<(), String>> {
        let Some(reset) = &self.reset else {
            return Ok(Ok(()));
        };
        let limits = Limits {
            time: START_LIMIT,
            ..Limits::NONE
        };
        let finished = worker
            .prepare(reset.launch(&[&port.to_string()]))
            .run(limits)?;
        Ok(if finished.succeeded() {
            Ok(())
        } else {
            Err(finished.stdout_text() + &finished.stderr_text())
        })
    }

    fn reset_error(&self, printed: &str) -> Error {
        Error::Subject(format!(
            "{}: the server's `reset` fails:\n{printed}",
            self.settings.place
        ))
    }
}

/// One worker's use of a site.
struct Visit<'a> {
    site: &'a Site<'a>,
    worker: &'a Worker,
    conditions: Conditions,
}

impl Visit<'_> {
    fn log(&self) -> PathBuf {
        self.worker.folder.join("server.log")
    }

    fn on_a_new_server(&self, row: &Row) -> Result<(Option<Daemon>, Observation)> {
        let patience = if self.conditions.is_original {
            START_LIMIT
        } else {
            START_FLOOR + row.allowance.start * START_FACTOR
        };
        // A server that exits at once may only have found its port taken.
        for _ in 0..2 {
            self.site.reset_from_outside(self.worker)?;
            self.worker.arm(row.allowance, self.conditions)?;
            let launch = self.site.start.launch(&[&self.worker.port()?.to_string()]);
            let (started, server) = (
                Instant::now(),
                Daemon::start(&self.worker.prepare(launch), &self.log())?,
            );
            while started.elapsed() < patience && !server.has_exited() {
                if let Some(seen) = self.attempt(&server, row, true)? {
                    return Ok((
                        Some(server),
                        Observation {
                            start: started.elapsed(),
                            ..seen
                        },
                    ));
                }
                os::pause(Duration::from_micros(200).max(started.elapsed() / 10))?;
            }
            if !server.has_exited() {
                return self.unstarted(
                    Ending::Stalled,
                    &format!(
                        "does not listen on {HOST}:{{port}} within {} s",
                        patience.as_secs()
                    ),
                );
            }
            self.worker.give_up_port();
        }
        self.unstarted(Ending::Unstarted, "exits before it listens")
    }

    fn unstarted(&self, ending: Ending, cause: &str) -> Result<(Option<Daemon>, Observation)> {
        if !self.conditions.is_original {
            return Ok((None, Observation::new(ending)));
        }
        let printed =
            String::from_utf8_lossy(&fs::read(self.log()).unwrap_or_default()).into_owned();
        let lines: Vec<&str> = printed.lines().collect();
        let printed = match lines.len() {
            0 => " nothing.".to_owned(),
            count => format!(
                ":\n{}",
                lines[count.saturating_sub(LOG_LINES_SHOWN)..].join("\n")
            ),
        };
        Err(Error::Subject(format!(
            "{}: with no fault in it, the server {cause}. It printed{printed}",
            self.site.settings.place
        )))
    }

    /// None if the server is not listening. It is not asked first, since a connection that is no
    /// part of a test would run code that the test does not.
    fn attempt(&self, server: &Daemon, row: &Row, is_first: bool) -> Result<Option<Observation>> {
        let (port, allowance) = (self.worker.port()?, row.allowance);
        let warm_up = if is_first {
            allowance.start
        } else {
            self.worker
                .arm(allowance, self.conditions)
                .map(|()| Duration::ZERO)?
        };
        let limits = Limits {
            time: allowance.time + warm_up,
            memory: allowance.memory,
            ..Limits::NONE
        };
        let (started, marks) = (
            Instant::now(),
            self.site.logs.mark(self.conditions, Some(self.log())),
        );
        let (seen, passed, memory) = server.watch(limits, || self.converse(port, row, is_first))?;
        let (Some(mut seen), time) = (seen?, started.elapsed()) else {
            return Ok(None);
        };
        if self.conditions.regions > 0 || self.conditions.purpose != Purpose::Verdict {
            server.settle();
        }
        seen.ending = match passed {
            Some(End::OutOfTime) => Ending::Hung,
            Some(_) => Ending::OutOfMemory,
            None => seen.ending,
        };
        let [output, earlier] =
            [seen.output, seen.earlier].map(|text| self.worker.without_port(text));
        let seen = Observation {
            output,
            earlier,
            time,
            memory,
            remarks: marks.added(),
            ..seen
        };
        self.worker.traced(seen, allowance).map(Some)
    }

    fn converse(&self, port: u16, row: &Row, is_first: bool) -> Result<Option<Observation>> {
        let (mut browser, mut has_connected) = (Browser::new(port), false);
        let refusal = match &self.site.settings.reset {
            Reset::Request(request) => {
                let mut own = Browser::new(port);
                has_connected = true;
                match own.visit(request, &[]) {
                    Err(Silence::NotListening) => return Ok(None),
                    Ok(()) if matches!(own.seen.ending, Ending::Answered(..400)) => None,
                    _ => Some(format!(
                        "{}\n{}",
                        own.seen.ending.describe(),
                        String::from_utf8_lossy(&own.seen.output)
                    )),
                }
            }
            Reset::Command(_) if !self.site.resets_from_outside() => {
                has_connected = true;
                if TcpStream::connect((HOST, port)).is_err() {
                    return Ok(None);
                }
                self.site.run_reset(self.worker, port)?.err()
            }
            _ => None,
        };
        match refusal {
            Some(printed) if self.conditions.is_original && is_first => {
                return Err(self.site.reset_error(&printed));
            }
            Some(_) => return Ok(Some(Observation::new(Ending::Crashed))),
            None => {}
        }
        for request in row.requests {
            match browser.visit(request, &row.values) {
                Ok(()) => has_connected = true,
                Err(Silence::NotListening)
                    if !has_connected && browser.seen.ending == Ending::Normal =>
                {
                    return Ok(None);
                }
                Err(_) => {
                    browser.seen.follow_with(Ending::Crashed);
                    break;
                }
            }
        }
        Ok(Some(browser.seen))
    }
}
