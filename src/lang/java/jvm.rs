//! A JVM that stays, and runs tests on one fault after another. `runtime/Server.java` is the other end.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use super::compiler::{decoded, encoded};
use crate::domain::error::Result;
use crate::judge::{Conditions, Ending, OUTPUT_CAP, Observation, TestLimits, Worker};
use crate::os::{CommandSpec, Coprocess, Limits, Received, protocol};

/// The budget is in steps of compiled code, of which this many take as long as one in a new class loader.
const STEP_WEIGHT: u64 = 100;
pub const CALLS: &str = "calls";
/// Calls that need not be kept apart.
pub const SEARCH: &str = "search";

pub struct Jvm {
    process: Coprocess,
    /// The classes whose tests it has run, so that all they need of the JDK and the frameworks is loaded.
    pub warm_classes: HashSet<String>,
    pub requests: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    /// In a new class loader, or in that of the last request.
    New,
    Same,
    /// From the class path, as a build tool would.
    System,
}

/// Tests of one class.
pub struct Request<'a> {
    /// The name of their framework's class, [`CALLS`] or [`SEARCH`].
    pub kind: &'a str,
    pub class: &'a str,
    pub loading: Loading,
    /// Folders of classes that replace the originals, as a class path.
    pub overlay: &'a str,
    pub conditions: Conditions,
    /// Each with its id.
    pub tests: Vec<(String, TestLimits)>,
    /// How much longer a test may take to heed its limit, before the JVM is ended.
    pub grace: Duration,
}

#[derive(Default)]
pub struct Answer {
    /// None for a test that must be asked for again.
    pub seen: Vec<Option<Observation>>,
    /// Those that a traced test has loaded.
    pub classes: Vec<String>,
    /// The next request needs a new class loader.
    pub is_spoilt: bool,
    /// It needs a new JVM.
    pub is_gone: bool,
    pub has_begun: bool,
}

fn numbers(field: &str) -> impl Iterator<Item = usize> {
    field.split('-').filter_map(|number| number.parse().ok())
}

impl Jvm {
    /// Fails softly with what it printed.
    pub fn start(
        worker: &Worker,
        spec: &CommandSpec,
        log: &Path,
    ) -> Result<std::result::Result<Jvm, String>> {
        let mut process = Coprocess::start(&worker.supervisor, spec, log)?;
        Ok(
            match process.receive(Limits::of_time(TestLimits::ON_THE_ORIGINAL.time))? {
                Received::Line(_) => Ok(Jvm {
                    process,
                    warm_classes: HashSet::new(),
                    requests: 0,
                }),
                _ => Err(String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned()),
            },
        )
    }

    /// The lines of the answer to a request for a list. None if the JVM ends first.
    pub fn list(&mut self, fields: &[String], time: Duration) -> Result<Option<Vec<Vec<String>>>> {
        self.process.send(&format!("list\t{}", encoded(fields)));
        let mut lines = Vec::new();
        while let Received::Line(line) = self.process.receive(Limits::of_time(time))? {
            if line == b"done\n" {
                return Ok(Some(lines));
            }
            lines.push(decoded(&line));
        }
        Ok(None)
    }

    pub fn run(&mut self, worker: &Worker, request: &Request) -> Result<Answer> {
        self.send(request);
        let tests = &request.tests;
        let mut answer = Answer {
            seen: vec![None; tests.len()],
            ..Answer::default()
        };
        let longest = tests
            .iter()
            .map(|test| test.1.time)
            .max()
            .unwrap_or_default();
        let mut running = None;
        let ending = loop {
            let time = running.map_or(longest, |at: usize| tests[at].1.time) + request.grace;
            let fields = match self.process.receive(Limits::of_time(time))? {
                Received::Line(line) => decoded(&line),
                Received::Passed(_) => break Ending::Hung,
                Received::Exited => break Ending::Crashed,
            };
            match &Vec::from_iter(fields.iter().map(String::as_str))[..] {
                ["running", rest @ ..] => {
                    (running, answer.has_begun) =
                        (rest.first().and_then(|at| at.parse().ok()), true);
                }
                ["seen", at, ending, text, nanos, steps] => {
                    let seen = observation(
                        request.kind,
                        ending,
                        text,
                        [nanos, steps].map(|own| own.parse().unwrap_or(0)),
                    );
                    // The heap may be in any state.
                    answer.is_gone |= seen.ending == Ending::OutOfMemory;
                    answer.seen[at.parse().unwrap_or(0)] = Some(seen);
                }
                ["trace", regions, path, classes @ ..] => {
                    answer.classes.extend(
                        classes
                            .iter()
                            .flat_map(|all| all.split('/'))
                            .map(str::to_owned),
                    );
                    for seen in answer
                        .seen
                        .iter_mut()
                        .flatten()
                        .filter(|_| request.kind != SEARCH)
                    {
                        (seen.trace.regions, seen.trace.path) =
                            (numbers(regions).collect(), path.parse().unwrap_or(0));
                    }
                }
                ["reached", at, regions @ ..] => {
                    if let Some(seen) = &mut answer.seen[at.parse().unwrap_or(0)] {
                        seen.trace
                            .regions
                            .extend(regions.iter().flat_map(|own| numbers(own)));
                    }
                }
                ["done", entries, is_spoilt] => {
                    worker.control.add_entries(numbers(entries))?;
                    self.warm_classes.insert(request.class.to_owned());
                    answer.is_spoilt = *is_spoilt == "true";
                    return Ok(answer);
                }
                ["retired"] => {
                    return Ok(Answer {
                        is_gone: true,
                        ..answer
                    });
                }
                _ => {}
            }
        };
        // What it had entered and reached is lost with it.
        worker.control.add_entries(0..protocol::ENTRIES)?;
        if let Some(seen) = running.map(|at| &mut answer.seen[at]) {
            let seen = seen.get_or_insert(Observation::new(ending));
            seen.trace.regions = (0..request.conditions.regions).collect();
        }
        Ok(Answer {
            is_gone: true,
            ..answer
        })
    }

    fn send(&mut self, request: &Request) {
        let Conditions {
            slot,
            regions,
            is_original,
            ..
        } = request.conditions;
        let loading = match request.loading {
            Loading::New => "new",
            Loading::Same => "same",
            Loading::System => "system",
        };
        let mut fields = [request.kind, request.class, loading, request.overlay]
            .map(str::to_owned)
            .to_vec();
        fields.extend([
            slot.to_string(),
            (regions > 0).to_string(),
            is_original.to_string(),
        ]);
        for (id, limits) in &request.tests {
            fields.extend([
                id.clone(),
                limits.time.as_nanos().to_string(),
                (limits.steps / STEP_WEIGHT).to_string(),
            ]);
        }
        self.requests += 1;
        self.process.send(&encoded(fields));
    }
}

fn observation(kind: &str, ending: &str, text: &str, [nanos, steps]: [u64; 2]) -> Observation {
    let mut seen = Observation::new(match ending {
        _ if text.len() > OUTPUT_CAP => Ending::Flooded,
        "" => Ending::Normal,
        "panic" => Ending::Panicked,
        "unparsed" => Ending::Unparsed,
        "overran" => Ending::Overran,
        "hung" => Ending::Hung,
        "memory" => Ending::OutOfMemory,
        _ => Ending::Failed,
    });
    if [CALLS, SEARCH].contains(&kind)
        && matches!(
            seen.ending,
            Ending::Normal | Ending::Panicked | Ending::Unparsed
        )
    {
        seen.output = text.into();
    } else {
        seen.remarks = text.to_owned();
    }
    (seen.time, seen.trace.steps) = (Duration::from_nanos(nanos), steps * STEP_WEIGHT);
    seen
}
