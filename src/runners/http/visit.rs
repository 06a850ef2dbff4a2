//! One worker's use of a server: starting it, and running one test against it.

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::browser::{Browser, NoAnswer};
use super::{HttpRunner, Row, ServerError};
use crate::domain::error::{At, Result};
use crate::domain::parallel::lock;
use crate::judge::{Conditions, Ending, Observation, Purpose, TestLimits, Worker};
use crate::os::{Daemon, End, LOOPBACK, Limits, Port};
use crate::runners::process;
use crate::subject::config::Reset;

/// A server has this long to listen on the original.
pub const START_LIMIT: Duration = Duration::from_secs(60);
/// Under a fault it has this many times its time on the original, plus a floor.
const START_FACTOR: u32 = 10;
const START_FLOOR: Duration = Duration::from_secs(3);
const LOG_LINES_SHOWN: usize = 30;

pub struct Visit<'a> {
    pub site: &'a HttpRunner<'a>,
    pub worker: &'a Worker,
    pub conditions: Conditions,
}

impl<'a> Visit<'a> {
    fn port(&self) -> Result<u16> {
        match &mut *lock(&self.worker.port) {
            Some(port) => Ok(port.number),
            none => Ok(none.insert(Port::claim().at("a loopback port")?).number),
        }
    }

    fn without_port(&self, page: Vec<u8>) -> Vec<u8> {
        match &*lock(&self.worker.port) {
            Some(port) => port.blanked(page),
            None => page,
        }
    }

    fn arm(&self, limits: TestLimits) -> Result<()> {
        let Conditions { slot, regions, .. } = self.conditions;
        self.worker.control.arm(slot, limits.steps, regions, 0)
    }

    fn log(&self) -> PathBuf {
        self.worker.folder.join("server.log")
    }

    pub fn on_a_new_server(&self, row: &Row) -> Result<(Option<Daemon<'a>>, Observation)> {
        let time_to_start = time_to_start(row.limits, self.conditions);
        // A server that exits at once may only have found its port taken.
        for _ in 0..2 {
            self.site.reset_from_outside(self.worker)?;
            self.arm(row.limits)?;
            let spec = self.site.start.with_values(&[&self.port()?.to_string()]);
            let (started, server) = (
                Instant::now(),
                Daemon::start(
                    &self.worker.supervisor,
                    &process::for_worker(spec, self.worker),
                    &self.log(),
                )?,
            );
            while started.elapsed() < time_to_start && !server.has_exited() {
                if let Some(seen) = self.attempt(&server, row, true)? {
                    return Ok((
                        Some(server),
                        Observation {
                            start: started.elapsed(),
                            ..seen
                        },
                    ));
                }
                self.worker
                    .supervisor
                    .cancellation
                    .sleep(Duration::from_micros(200).max(started.elapsed() / 10))?;
            }
            if !server.has_exited() {
                return self.unstarted(
                    Ending::Stalled,
                    &format!(
                        "does not listen on {LOOPBACK}:{{port}} within {} s",
                        time_to_start.as_secs()
                    ),
                );
            }
            *lock(&self.worker.port) = None;
        }
        self.unstarted(Ending::Unstarted, "exits before it listens")
    }

    fn unstarted(&self, ending: Ending, cause: &str) -> Result<(Option<Daemon<'a>>, Observation)> {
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
        Err(ServerError::DoesNotStart {
            place: self.site.settings.place.clone(),
            cause: cause.to_owned(),
            printed,
        }
        .into())
    }

    /// None if the server is not listening. It is not asked first, since a connection that is no
    /// part of a test would run code that the test does not.
    pub fn attempt(
        &self,
        server: &Daemon,
        row: &Row,
        is_first: bool,
    ) -> Result<Option<Observation>> {
        let (port, own) = (self.port()?, row.limits);
        let warm_up = if is_first {
            own.start
        } else {
            self.arm(own).map(|()| Duration::ZERO)?
        };
        let limits = Limits {
            time: own.time + warm_up,
            memory: own.memory,
            ..Limits::NONE
        };
        let (started, marks) = (
            Instant::now(),
            self.site.logs.mark(self.conditions, Some(self.log())),
        );
        let (seen, passed, memory) =
            server.watch(limits, || self.send_requests(port, row, is_first))?;
        let (Some(mut seen), time) = (seen?, started.elapsed()) else {
            return Ok(None);
        };
        if self.conditions.regions > 0 || self.conditions.purpose != Purpose::Verdict {
            server.wait_until_idle();
        }
        seen.ending = match passed {
            Some(End::OutOfTime) => Ending::Hung,
            Some(_) => Ending::OutOfMemory,
            None => seen.ending,
        };
        let [output, earlier] = [seen.output, seen.earlier].map(|text| self.without_port(text));
        let seen = Observation {
            output,
            earlier,
            time,
            memory,
            remarks: marks.added(),
            ..seen
        };
        process::traced(seen, self.worker, own).map(Some)
    }

    fn send_requests(&self, port: u16, row: &Row, is_first: bool) -> Result<Option<Observation>> {
        let (mut browser, mut has_connected) = (Browser::new(port), false);
        let refusal = match &self.site.settings.reset {
            Reset::Request(request) => {
                let mut own = Browser::new(port);
                has_connected = true;
                match own.visit(request, &[&port.to_string()]) {
                    Err(NoAnswer::NotListening) => return Ok(None),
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
                if TcpStream::connect((LOOPBACK, port)).is_err() {
                    return Ok(None);
                }
                self.site.run_reset(self.worker, port)?.err()
            }
            _ => None,
        };
        match refusal {
            Some(printed) if self.conditions.is_original && is_first => {
                return Err(self.site.reset_error(printed));
            }
            Some(_) => return Ok(Some(Observation::new(Ending::Crashed))),
            None => {}
        }
        for request in row.requests {
            match browser.visit(request, &row.values) {
                Ok(()) => has_connected = true,
                Err(NoAnswer::NotListening)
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

fn time_to_start(limits: TestLimits, conditions: Conditions) -> Duration {
    if conditions.is_original {
        START_LIMIT
    } else {
        START_FLOOR + limits.start * START_FACTOR
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_has_a_minute_to_start_on_the_original_and_a_scaled_time_under_a_fault() {
        let limits = TestLimits {
            start: Duration::from_millis(200),
            ..TestLimits::ON_THE_ORIGINAL
        };
        let seconds = |is_original| {
            time_to_start(
                limits,
                Conditions {
                    is_original,
                    ..Conditions::default()
                },
            )
            .as_secs()
        };
        assert_eq!([seconds(true), seconds(false)], [60, 5]);
    }
}
