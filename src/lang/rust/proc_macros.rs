//! Builds with a fault in a proc-macro crate. Such a fault runs inside the compiler, so once the macro itself
//! has compiled, a crate that then does not is a failed test and not a fault that does not build.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::time::{Duration, Instant};

use cargo_metadata::Artifact;

use super::cargo::{Built, Cargo};
use super::doctests;
use super::libtest::{Invocation, OwnTest};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::{
    Attempt, Capabilities, Conditions, DoesNotBuild, Ending, Observation, Runner, Runners, Task,
    TestCase, Worker,
};
use crate::os::{End, Limits};

/// A build may take this, and so many times what that of the original took with its doctests.
const LEAST_TIME: Duration = Duration::from_secs(10);
const TIME_FACTOR: u32 = 10;
const LEAST_MEMORY: u64 = 2 << 30;
const MEMORY_FACTOR: u64 = 4;

/// Builds the copy, which has no fault in it. Also returns the limits for a macro that runs away.
pub fn build_original(cargo: &Cargo) -> Result<(Built, Limits)> {
    let start = Instant::now();
    let built = cargo.build_original()?;
    doctests::report(cargo)?;
    let limits = Limits {
        memory: LEAST_MEMORY.max(built.peak_memory * MEMORY_FACTOR),
        ..Limits::of_time(LEAST_TIME + start.elapsed() * TIME_FACTOR)
    };
    Ok((built, limits))
}

/// Builds all that can be, given the name of the crate with the fault. If that is not everything, also
/// returns how the tests of the rest end.
pub fn build(cargo: &Cargo, name: &str) -> Result<Attempt<(Built, Option<Ending>)>> {
    let broken = match cargo.build()? {
        Ok(built) => return Ok(Ok((built, None))),
        Err(broken) => broken,
    };
    let is_the_macro = |own: &Artifact| {
        own.target.is_proc_macro() && !own.profile.test && own.target.name.replace('-', "_") == name
    };
    // Units are run on the program, so there is nothing to run them on.
    let has_units = !cargo.workdir.subject.config.units.is_empty();
    if has_units || !broken.artifacts.iter().any(is_the_macro) {
        return Ok(Err(DoesNotBuild(broken.message)));
    }
    Ok(Ok(match broken.end {
        End::OutOfTime => (Built::default(), Some(Ending::Hung)),
        End::OutOfMemory => (Built::default(), Some(Ending::OutOfMemory)),
        End::Exited(_) => (cargo.build_remaining_tests()?, Some(Ending::Failed)),
    }))
}

/// `runners` are those of `tests`, and then of the doctests. Each test whose executable was not built gets
/// this ending. If there is none, as when only an example is broken, all do: `cargo test` would run none.
pub fn without_unbuilt<'s>(
    runners: Runners<'s>,
    tests: &[OwnTest],
    built: &Built,
    ending: Ending,
) -> Runners<'s> {
    let executables = built.artifacts.iter().flat_map(|own| &own.executable);
    let executables: HashSet<&OsStr> = executables.map(|path| path.as_os_str()).collect();
    let is_built = |test: &OwnTest| {
        let spec = match &test.invocation {
            Invocation::Named(spec, _) => &**spec,
            Invocation::Whole { spec, .. } => spec,
            Invocation::Decided { .. } => return true,
        };
        // With a runner, the executable is among the arguments.
        let mut words = std::iter::once(&spec.program).chain(&spec.args);
        words.any(|word| executables.contains(word.as_os_str()))
    };
    let are_built = Vec::from_iter(tests.iter().map(is_built));
    let runs_any = ending == Ending::Failed && are_built.contains(&false);
    let wrapped = |(position, inner): (usize, Box<dyn Runner + 's>)| -> Box<dyn Runner + 's> {
        let are_built = match position {
            _ if !runs_any => Vec::new(),
            0 => are_built.clone(),
            _ => return inner,
        };
        Box::new(PartlyBuilt {
            inner,
            are_built,
            ending,
        })
    };
    runners.into_iter().enumerate().map(wrapped).collect()
}

struct PartlyBuilt<'s> {
    inner: Box<dyn Runner + 's>,
    /// By each test's position; empty if none is.
    are_built: Vec<bool>,
    ending: Ending,
}

impl Runner for PartlyBuilt<'_> {
    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        self.inner.tests(worker, events)
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        match self.are_built.get(tasks[0].position) {
            Some(true) => self.inner.run(worker, &tasks[..1], conditions),
            _ => Ok(vec![Observation::new(self.ending)]),
        }
    }
}
