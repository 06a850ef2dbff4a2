//! What is done around every runner: the working copy is kept as it was built, the worker's
//! temporary folder is emptied, lcov files are collected, and outputs are masked.

use std::fs;
use std::sync::Arc;

use regex::bytes::Regex;

use super::Build;
use super::lcov::Collector;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::{
    Capabilities, Conditions, Observation, Purpose, Runner, Runners, Sharing, Task, TestCase,
    Worker,
};
use crate::os::files;
use crate::subject::{Isolation, Subject};
use crate::suites::uniqueness::masked;

struct InWorkdir<'s> {
    inner: Box<dyn Runner + 's>,
    shared: Arc<Shared<'s>>,
}

struct Shared<'s> {
    isolation: Arc<Isolation>,
    masks: Vec<Regex>,
    collector: Option<Collector<'s>>,
    may_fork: bool,
}

/// `is_instrumented` says that the build's programs hold the runtime.
pub fn in_workdir<'s>(
    runners: Runners<'s>,
    build: &dyn Build<'s>,
    is_instrumented: bool,
) -> Runners<'s> {
    let workdir = build.workdir();
    let shared = Arc::new(Shared {
        isolation: workdir.isolation.clone(),
        masks: masks(workdir.subject),
        collector: Collector::of(build),
        may_fork: is_instrumented
            && workdir
                .subject
                .supervisor()
                .platform
                .has_runtime_speed_ups(),
    });
    let wrapped = |inner| -> Box<dyn Runner + 's> {
        Box::new(InWorkdir {
            inner,
            shared: shared.clone(),
        })
    };
    runners.into_iter().map(wrapped).collect()
}

/// Our own folders come first, since they differ from worker to worker.
fn masks(subject: &Subject) -> Vec<Regex> {
    let scratch = regex::escape(&subject.scratch.path.to_string_lossy());
    let own = Regex::new(&format!("{scratch}(/[a-z]+[0-9]*/tree|/worker[0-9]+)?"));
    own.into_iter()
        .chain(subject.config.output.masks.iter().cloned())
        .collect()
}

impl InWorkdir<'_> {
    /// Tests of one name are expected to write to the working copy again if they did before.
    fn writer<'t>(&self, test: &'t TestCase) -> &'t str {
        match self.capabilities().sharing {
            Sharing::Command => "",
            _ if test.row.is_some() => &test.unit,
            _ => &test.name,
        }
    }

    fn run_once(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let Shared {
            isolation,
            collector,
            may_fork,
            ..
        } = &*self.shared;
        // A fork server maps the control file once, so it cannot record reach.
        let conditions = Conditions {
            forks: (*may_fork && conditions.regions == 0).then(|| isolation.generation()),
            ..conditions
        };
        let run = || self.inner.run(worker, tasks, conditions);
        let observations = match collector {
            Some(collector) if conditions.purpose == Purpose::Lcov => {
                collector.around(worker, tasks, run)
            }
            _ => run(),
        };
        if !fs::read_dir(&worker.temporary).is_ok_and(|mut left| left.next().is_none()) {
            files::recreate_folder(&worker.temporary)?;
        }
        observations
    }
}

impl Runner for InWorkdir<'_> {
    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        match self.capabilities().sharing {
            // They are found by running them.
            Sharing::Command => self
                .shared
                .isolation
                .run("", || self.inner.tests(worker, events)),
            _ => self.inner.tests(worker, events),
        }
    }

    fn prepare(&self, tests: usize) -> Result<()> {
        self.inner.prepare(tests)
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let run = || self.run_once(worker, tasks, conditions);
        let mut observations = self.shared.isolation.run(self.writer(tasks[0].test), run)?;
        if conditions.purpose != Purpose::Errors {
            let texts = observations
                .iter_mut()
                .flat_map(|seen| [&mut seen.output, &mut seen.earlier]);
            for text in texts.filter(|text| !text.is_empty()) {
                *text = masked(std::mem::take(text).into(), &self.shared.masks).into_owned();
            }
        }
        Ok(observations)
    }

    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        let run = || self.inner.passes_together(worker, task, all);
        self.shared.isolation.run(self.writer(task.test), run)
    }
}
