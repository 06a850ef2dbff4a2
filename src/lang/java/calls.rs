//! Runs the rows of a `call` unit. `runtime/Calls.java` is the other end.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::driver::DRIVER;
use super::jvm::{CALLS, Jvm, Loading, Request, SEARCH};
use super::jvms::Jvms;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::{
    Capabilities, Conditions, Observation, Purpose, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};
use crate::runners::rows;

/// Until a JVM has had so many requests, a call may have to wait for the JDK's classes to load.
const COLD_REQUESTS: usize = 8;
const COLD_ALLOWANCE: Duration = Duration::from_millis(250);
const WARM_ALLOWANCE: Duration = Duration::from_millis(10);
const GRACE: Duration = Duration::from_secs(2);

pub struct Calls<'s> {
    pub jvms: Arc<Jvms<'s>>,
    pub unit: usize,
}

impl Runner for Calls<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Process.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        Ok(rows::tests(
            &self.jvms.workdir.subject.config.units,
            self.unit,
        ))
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let (units, imports) = (
            &self.jvms.workdir.subject.config.units,
            &self.jvms.build.imports,
        );
        let package = imports
            .strip_prefix("package ")
            .and_then(|rest| rest.split(';').next());
        let (class, overlay) = (
            package.into_iter().chain([DRIVER]).join("."),
            self.jvms.overlay(0, conditions.slot),
        );
        let request = |jvm: &Jvm, loading| {
            let allowance = if jvm.requests < COLD_REQUESTS {
                COLD_ALLOWANCE
            } else {
                WARM_ALLOWANCE
            };
            let test = |task: &Task| {
                let id = format!(
                    "{}\0{}",
                    self.unit,
                    rows::values(units, task.test).join("\0")
                );
                (
                    id,
                    TestLimits {
                        time: task.limits.time + allowance,
                        ..task.limits
                    },
                )
            };
            let tests = tasks
                .iter()
                .take(if conditions.isolated { 1 } else { tasks.len() })
                .map(test)
                .collect();
            Request {
                kind: if conditions.purpose == Purpose::Search {
                    SEARCH
                } else {
                    CALLS
                },
                class: &class,
                loading,
                overlay: &overlay,
                conditions,
                tests,
                grace: GRACE,
            }
        };
        let mut held = None;
        let answer = self.jvms.run(worker, 0, &mut held, request, Loading::New)?;
        held.into_iter()
            .for_each(|jvm| self.jvms.keep(worker, 0, jvm));
        Ok(answer.seen.into_iter().map_while(|own| own).collect())
    }
}
