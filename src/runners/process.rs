//! Runs a test that is a process, on one worker, and reads what it did.

use crate::domain::error::Result;
use crate::domain::parallel::lock;
use crate::judge::{Conditions, Ending, OUTPUT_CAP, Observation, TestLimits, Worker};
use crate::os::{CommandSpec, End, Finished, Limits, protocol};

const LCOV_VARIABLE: &str = "SEED_LCOV";
const REMARKS_KEPT: usize = 16 << 10;

pub struct Process {
    pub spec: CommandSpec,
    /// Its main thread only waits for the test's thread, however long that takes.
    pub main_thread_waits: bool,
}

impl From<CommandSpec> for Process {
    fn from(spec: CommandSpec) -> Process {
        Process {
            spec,
            main_thread_waits: false,
        }
    }
}

impl Process {
    /// `read` makes the observation.
    pub fn run(
        self,
        worker: &Worker,
        limits: TestLimits,
        conditions: Conditions,
        read: impl FnOnce(Finished) -> Observation,
    ) -> Result<Observation> {
        let threads = 1 + u64::from(self.main_thread_waits);
        let arm = || {
            worker
                .control
                .arm(conditions.slot, limits.steps, conditions.regions, threads)
        };
        arm()?;
        let (spec, supervisor) = (for_worker(self.spec, worker), &worker.supervisor);
        let of_process = Limits {
            time: limits.time,
            memory: limits.memory,
            output: OUTPUT_CAP,
        };
        if let Some(generation) = conditions.forks {
            let forked = lock(&worker.fork_servers).run(supervisor, generation, &spec, of_process);
            if let Some(finished) = forked {
                return traced(read(finished), worker, limits);
            }
            // The failed attempt may have left a trace.
            arm()?;
        }
        traced(read(supervisor.run(&spec, of_process)?), worker, limits)
    }
}

/// Points a command at the worker's own files, so that tests which run side by side do not meet.
pub fn for_worker(spec: CommandSpec, worker: &Worker) -> CommandSpec {
    let variables = worker.testing.variables.iter();
    let spec = variables
        .fold(spec, |spec, (name, value)| spec.env(name, value))
        .env(protocol::CONTROL_VARIABLE, &worker.control.path)
        .env("TMPDIR", &worker.temporary);
    match &*lock(&worker.lcov) {
        Some(file) => spec.env(LCOV_VARIABLE, file),
        None => spec,
    }
}

/// Adds what instrumented code has recorded since the worker's control file was armed.
pub fn traced(mut seen: Observation, worker: &Worker, limits: TestLimits) -> Result<Observation> {
    seen.trace = worker.control.trace()?;
    if seen.trace.is_endless {
        seen.ending = Ending::Endless;
    } else if seen.trace.steps > limits.steps {
        seen.ending = Ending::Overran;
    }
    Ok(seen)
}

/// The observation of a process that passes or fails by its exit code.
pub fn pass_or_fail(finished: &Finished, should_fail: bool) -> Observation {
    let of_code = |code| {
        if (code != 0) == should_fail {
            Ending::Normal
        } else {
            Ending::Failed
        }
    };
    let mut seen = observation(finished, of_code);
    if seen.ending != Ending::Normal {
        let printed = &finished.stdout[..finished.stdout.len().min(REMARKS_KEPT)];
        seen.remarks
            .insert_str(0, &String::from_utf8_lossy(printed));
    }
    seen
}

/// `of_code` says what an exit code means for this kind of test.
pub fn observation(finished: &Finished, of_code: impl Fn(i32) -> Ending) -> Observation {
    let remarks = finished.stderr_text();
    let ending = match (finished.end, finished.code()) {
        (End::OutOfTime, _) => Ending::Hung,
        (End::OutOfMemory, _) => Ending::OutOfMemory,
        (_, Some(code)) => of_code(code),
        (_, None) if remarks.contains(protocol::ALLOCATION_FAILED) => Ending::OutOfMemory,
        (_, None) => Ending::Crashed,
    };
    Observation {
        remarks,
        time: finished.time,
        memory: finished.peak_memory,
        ..Observation::new(ending)
    }
}
