//! The sessions of one working copy. Each worker keeps one without a fault, and one for the last fault
//! that had to be on from the start.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use super::build::PLAN_VARIABLE;
use super::session::{Found, Session, Start, Test};
use crate::domain::error::{COPY_ADVICE, Cause, Error, ErrorKind, Result};
use crate::domain::parallel::lock;
use crate::judge::{Conditions, OUTPUT_CAP, Observation, TestLimits, Worker};
use crate::lang::students::TIME_TO_LOAD;
use crate::os::{CommandSpec, Limits, files};
use crate::subject::Workdir;

/// Under a fault, a start may take this many times as long as the first, plus a floor.
const START_FACTOR: u32 = 10;
const START_FLOOR: Duration = Duration::from_secs(2);
const START_MEMORY: u64 = 4 << 30;
const LINES_SHOWN: usize = 30;
const LINES_FOR_A_STUDENT: usize = 5;

pub struct Sessions<'s> {
    pub workdir: Workdir<'s>,
    spec: CommandSpec,
    settings: Value,
    /// The folder of the instrumented build, and its number of regions.
    plan: Option<(PathBuf, usize)>,
    /// The probes change what importing the subject does, so the plan is not used.
    is_plain: AtomicBool,
    first: Arc<OnceLock<First>>,
    /// By worker, and by whether a fault was on from the start.
    idle: Mutex<HashMap<(usize, bool), Session>>,
}

/// What the first session on the original found.
struct First {
    time: Duration,
    /// The file that lists its tests.
    listed: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "Python cannot load the tests of {name}, with no fault in it. Mend this first:\n\n{said}\n\nIf a package is missing, activate the project's environment or name it with --python. {COPY_ADVICE}"
)]
struct DoesNotStart {
    name: String,
    said: String,
}

impl Cause for DoesNotStart {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

#[derive(Debug, thiserror::Error)]
#[error("pytest cannot load them: {0}")]
struct DoesNotLoad(String);

impl Cause for DoesNotLoad {}

impl<'s> Sessions<'s> {
    pub fn new(
        workdir: &Workdir<'s>,
        spec: CommandSpec,
        settings: Value,
        plan: Option<(PathBuf, usize)>,
    ) -> Sessions<'s> {
        Sessions {
            workdir: workdir.clone(),
            spec,
            settings,
            plan,
            is_plain: AtomicBool::new(false),
            first: Arc::default(),
            idle: Mutex::default(),
        }
    }

    /// For the same tests on the files of a copy as they are now, with no probes.
    pub fn in_copy(&self, workdir: &Workdir<'s>, spec: CommandSpec) -> Sessions<'s> {
        Sessions {
            first: self.first.clone(),
            ..Sessions::new(workdir, spec, self.settings.clone(), None)
        }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain.load(Relaxed)
    }

    pub fn are_a_students(&self) -> bool {
        self.settings["is_student"] == true
    }

    fn start(
        &self,
        worker: &Worker,
        slot: u32,
        is_original: bool,
        last: Option<Session>,
    ) -> Result<std::result::Result<Session, Observation>> {
        let (mut spec, mut settings, mut region_count) =
            (self.spec.clone(), self.settings.clone(), 0);
        if let Some((folder, regions)) = self.plan.as_ref().filter(|_| !self.is_plain()) {
            (spec, region_count) = (spec.env(PLAN_VARIABLE, folder), *regions);
        }
        settings["arguments"] = worker.testing.arguments.clone().into();
        let first = self.first.get();
        settings["listed"] = first.map(|first| first.listed.to_string_lossy()).into();
        let limits = match first.filter(|_| !is_original) {
            Some(first) => Limits {
                memory: START_MEMORY,
                ..Limits::of_time(START_FLOOR + first.time * START_FACTOR)
            },
            None if self.are_a_students() => Limits {
                memory: START_MEMORY,
                ..Limits::of_time(TIME_TO_LOAD)
            },
            None => Limits::of_time(TestLimits::ON_THE_ORIGINAL.time),
        };
        let start = Start {
            spec,
            settings: &settings,
            folder: self
                .workdir
                .folder
                .join(format!("session{}-{}", worker.number, slot.min(1))),
            slot,
            region_count,
            limits,
        };
        Session::start(worker, start, last)
    }

    /// The error for a subject whose tests cannot be loaded, given what Python said.
    pub fn does_not_start(&self, said: &str) -> Error {
        let said = self.workdir.in_users_paths(said);
        let said = said.trim().lines().tail(LINES_SHOWN).join("\n");
        if self.are_a_students() {
            let lines = said.lines().tail(LINES_FOR_A_STUDENT);
            let mut lines = lines.map(|line| line.trim_start_matches("INTERNALERROR>").trim());
            return DoesNotLoad(lines.join(" ")).into();
        }
        let name = self.workdir.subject.name.clone();
        DoesNotStart { name, said }.into()
    }

    /// Starts the first session, and returns what it has found.
    pub fn discover(&self, worker: &Worker) -> Result<Found> {
        lock(&self.idle).remove(&(worker.number, false));
        let errors = |started: &std::result::Result<Session, _>| {
            started
                .as_ref()
                .map_or(usize::MAX, |own| own.found.errors.len())
        };
        let mut started = self.start(worker, 0, true, None)?;
        if self.are_a_students()
            && started
                .as_ref()
                .is_err_and(|seen| seen.ending.is_runaway() || seen.remarks.len() > OUTPUT_CAP)
        {
            return Err(self.does_not_start(&format!(
                "code outside the tests runs for over {} s, prints too much or takes too much memory",
                TIME_TO_LOAD.as_secs()
            )));
        }
        if self.plan.is_some() && errors(&started) > 0 {
            let with_probes = errors(&started);
            drop(started);
            self.is_plain.store(true, Relaxed);
            started = self.start(worker, 0, true, None)?;
            if errors(&started) >= with_probes && started.is_ok() {
                drop(started);
                self.is_plain.store(false, Relaxed);
                started = self.start(worker, 0, true, None)?;
            }
        }
        let mut session = started.map_err(|seen| self.does_not_start(&seen.remarks))?;
        let (found, listed) = (
            std::mem::take(&mut session.found),
            self.workdir.folder.join("tests.json"),
        );
        files::write(&listed, Value::from(found.tests.clone()).to_string())?;
        let time = session.time;
        self.first.get_or_init(|| First { time, listed });
        lock(&self.idle).insert((worker.number, false), session);
        Ok(found)
    }

    /// At least one observation.
    pub fn run(
        &self,
        worker: &Worker,
        tests: &[Test],
        conditions: Conditions,
        is_instrumented: bool,
    ) -> Result<Vec<Observation>> {
        let faulty = (worker.number, true);
        let is_on = |session: &Session| session.slot == conditions.slot;
        let mut from_start = lock(&self.idle).get(&faulty).is_some_and(is_on);
        let mut has_lost_one = false;
        loop {
            let (key, slot) = (
                (worker.number, from_start),
                if from_start { conditions.slot } else { 0 },
            );
            let idle = lock(&self.idle).remove(&key);
            // A copy without a plan has its fault in its files.
            let is_original = !from_start && (conditions.is_original || self.plan.is_some());
            let started = match idle {
                Some(session) if session.slot == slot => Ok(session),
                last => self.start(worker, slot, is_original, last)?,
            };
            let mut session = match started {
                Ok(session) => session,
                Err(seen) if is_original => return Err(self.does_not_start(&seen.remarks)),
                Err(seen) => return Ok(vec![seen; tests.len()]),
            };
            let observations = session.run(worker, tests, conditions, is_instrumented)?;
            if !session.has_exited {
                lock(&self.idle).insert(key, session);
            }
            match observations {
                None => from_start = true,
                Some(observations) if !observations.is_empty() => return Ok(observations),
                // An earlier test may have killed it.
                Some(_) if !std::mem::replace(&mut has_lost_one, true) => {}
                Some(_) => {
                    return Err(self.does_not_start("its process ends before it runs a test"));
                }
            }
        }
    }
}
