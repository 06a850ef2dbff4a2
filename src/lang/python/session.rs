//! A session is a Python process that has imported the subject and collected its tests, and forks
//! for each batch of them. `runtime/_seed/session.py` is the other end.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::domain::error::Result;
use crate::judge::{Conditions, Ending, OUTPUT_CAP, Observation, TestLimits, Worker};
use crate::os::control::Trace;
use crate::os::{CommandSpec, Coprocess, End, Limits, Received, files};
use crate::runners::process::for_worker;

pub struct Session {
    process: Coprocess,
    /// The fault that was on while it imported the subject; 0 for none.
    pub slot: u32,
    pub found: Found,
    /// How long it took to start.
    pub time: Duration,
    pub has_exited: bool,
    region_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Found {
    pub tests: Vec<String>,
    /// Why a file's tests could not be collected, or a unit's call cannot be made.
    pub errors: BTreeMap<String, String>,
    pub needing_pytest: Vec<String>,
    /// It can go back to before the subject was imported.
    can_restart: bool,
}

/// How to start one.
pub struct Start<'a> {
    pub spec: CommandSpec,
    pub settings: &'a Value,
    /// For its own files.
    pub folder: PathBuf,
    pub slot: u32,
    pub region_count: usize,
    pub limits: Limits,
}

/// One test, in the words of its framework's module.
pub type Test = (Value, TestLimits);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Ready(Found),
    /// The fault would have changed what has been imported.
    Stale(()),
    /// A process has been forked, with this id.
    Started(i32),
    Seen(Seen),
    /// That process has gone.
    Ended(()),
    Done(()),
    #[serde(skip)]
    Passed(End),
    #[serde(skip)]
    Exited,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Seen {
    ending: String,
    output: String,
    remarks: String,
    seconds: f64,
    steps: u64,
    path: u64,
    regions: Vec<usize>,
}

impl Session {
    /// Fails softly with what any test would show: that the subject cannot even be imported. The
    /// session of the worker's last fault is reused if it can be.
    pub fn start(
        worker: &Worker,
        start: Start,
        last: Option<Session>,
    ) -> Result<std::result::Result<Session, Observation>> {
        let last = last.filter(|last| last.found.can_restart);
        let (started, log) = (Instant::now(), start.folder.join("log"));
        // What is made there on import must outlast the tests' own temporary folder.
        let temporary = start.folder.join("temporary");
        files::recreate_folder(&temporary)?;
        worker
            .control
            .arm(start.slot, u64::MAX, start.region_count, 0)?;
        let process = if let Some(Session { mut process, .. }) = last {
            process.forget_delegate();
            process.send(&json!("restart").to_string());
            process
        } else {
            let spec = for_worker(start.spec, worker)
                .env("TMPDIR", &temporary)
                .env("HYPOTHESIS_STORAGE_DIRECTORY", &worker.temporary);
            let mut process = Coprocess::start(&worker.supervisor, &spec, &log)?;
            process.send(&start.settings.to_string());
            process
        };
        let mut session = Session {
            process,
            slot: start.slot,
            found: Found::default(),
            time: Duration::ZERO,
            has_exited: false,
            region_count: start.region_count,
        };
        let mut message = session.receive(start.limits)?;
        if let Message::Started(process) = message {
            session.process.delegate(process);
            message = session.receive(start.limits)?;
        }
        let ending = match message {
            Message::Ready(found) => {
                (session.found, session.time) = (found, started.elapsed());
                return Ok(Ok(session));
            }
            Message::Passed(limit) => stopped_by(limit),
            _ => Ending::Failed,
        };
        Ok(Err(Observation {
            remarks: String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned(),
            ..Observation::new(ending)
        }))
    }

    fn receive(&mut self, limits: Limits) -> Result<Message> {
        loop {
            match self.process.receive(limits)? {
                // A process that is killed may leave half a line.
                Received::Line(line) => match serde_json::from_slice(&line) {
                    Ok(message) => return Ok(message),
                    Err(_) => continue,
                },
                Received::Passed(limit) => return Ok(Message::Passed(limit)),
                Received::Exited => {
                    self.has_exited = true;
                    return Ok(Message::Exited);
                }
            }
        }
    }

    /// Runs the tests until one ends its process. None if the fault must be on from the start; and no
    /// observation at all if the session has gone.
    pub fn run(
        &mut self,
        worker: &Worker,
        tests: &[Test],
        conditions: Conditions,
        is_instrumented: bool,
    ) -> Result<Option<Vec<Observation>>> {
        worker
            .control
            .arm(conditions.slot, u64::MAX, self.region_count, 0)?;
        let request = json!({
            "tests": Vec::from_iter(tests.iter().map(|(test, limits)| (test, limits.steps))),
            "slot": conditions.slot,
            "instrumented": is_instrumented,
            "traced": conditions.regions > 0,
            "isolated": conditions.isolated,
            "may_stop": conditions.may_stop,
            "explains": conditions.is_original,
            "temporary": worker.temporary.to_string_lossy(),
        });
        self.process.send(&request.to_string());
        let mut observations = Vec::<Observation>::new();
        // The limits of the test that is under way, if one is.
        let mut running: Option<TestLimits> = None;
        loop {
            let limits = running.unwrap_or(TestLimits::ON_THE_ORIGINAL);
            let message = self.receive(Limits {
                time: limits.time,
                memory: limits.memory,
                ..Limits::NONE
            })?;
            let next = |done: usize| tests.get(done).map(|test| test.1);
            match message {
                Message::Stale(()) => return Ok(None),
                Message::Started(process) => {
                    self.process.delegate(process);
                    running = next(observations.len());
                }
                Message::Seen(seen) if running.is_some() => {
                    let is_last =
                        conditions.isolated || (conditions.may_stop && seen.ending == "failed");
                    observations.push(observation(seen, limits, self.process.peak_memory));
                    running = next(observations.len()).filter(|_| !is_last);
                }
                Message::Passed(limit) => {
                    observations
                        .extend(running.take().map(|_| Observation::new(stopped_by(limit))));
                }
                Message::Ended(()) | Message::Exited => {
                    if running.take().is_some() {
                        let trace = worker.control.trace()?;
                        let ending = if trace.steps > limits.steps {
                            Ending::Overran
                        } else {
                            Ending::Crashed
                        };
                        observations.push(Observation {
                            trace: if conditions.regions > 0 {
                                trace
                            } else {
                                Trace::default()
                            },
                            ..Observation::new(ending)
                        });
                    }
                    if self.has_exited {
                        return Ok(Some(observations));
                    }
                    self.process.forget_delegate();
                }
                Message::Done(()) => return Ok(Some(observations)),
                Message::Ready(_) | Message::Seen(_) => {}
            }
        }
    }
}

fn stopped_by(limit: End) -> Ending {
    match limit {
        End::OutOfMemory => Ending::OutOfMemory,
        _ => Ending::Hung,
    }
}

fn observation(seen: Seen, limits: TestLimits, memory: u64) -> Observation {
    let ending = match seen.ending.as_str() {
        _ if seen.steps > limits.steps => Ending::Overran,
        _ if seen.output.len() > OUTPUT_CAP => Ending::Flooded,
        "" => Ending::Normal,
        "panic" => Ending::Panicked,
        "unparsed" => Ending::Unparsed,
        _ => Ending::Failed,
    };
    Observation {
        output: seen.output.into(),
        remarks: seen.remarks,
        time: Duration::try_from_secs_f64(seen.seconds).unwrap_or_default(),
        memory,
        trace: Trace {
            steps: seen.steps,
            path: seen.path,
            regions: seen.regions,
            is_endless: false,
        },
        ..Observation::new(ending)
    }
}
