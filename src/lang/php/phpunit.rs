//! A project's own tests. They share a process while each one's result is plain. Otherwise a test gets
//! one of its own, and PHPUnit's exit status is its result.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::interpreter::PROGRAM;
use super::session::{self, Launch, Session};
use crate::domain::error::{COPY_ADVICE, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};
use crate::os::CommandSpec;
use crate::runners::Build;
use crate::subject::Workdir;

const SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];
const FLAGS: [&str; 5] = [
    "--do-not-cache-result",
    "--no-coverage",
    "--no-logging",
    "--order-by=default",
    "--colors=never",
];

pub struct PhpUnit<'s> {
    workdir: Workdir<'s>,
    spec: CommandSpec,
    launch: Arc<Launch>,
}

/// One call of [`Runner::run`].
struct Batch<'a> {
    runner: &'a PhpUnit<'a>,
    worker: &'a Worker,
    conditions: Conditions,
    session: Session<'a>,
}

#[derive(Debug, thiserror::Error)]
#[error("PHPUnit loads no test, even with no fault seeded:\n\n{said}\n\n{COPY_ADVICE}")]
struct DoesNotStart {
    said: String,
}

impl Cause for DoesNotStart {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl<'s> PhpUnit<'s> {
    pub fn new(build: &dyn Build<'s>, launch: Arc<Launch>) -> PhpUnit<'s> {
        let (workdir, root) = (build.workdir().clone(), build.workdir().root());
        let has = |name: &&str| root.join(name).exists();
        let folder = ["tests", "test", "."].into_iter().find(has);
        let spec = (build.command(&[PROGRAM.into()]))
            .args([launch.runtime.join("phpunit.php")])
            .args(FLAGS)
            .args(&workdir.subject.testing.arguments)
            .args(folder.filter(|_| !SETTINGS.iter().any(has)));
        PhpUnit {
            workdir,
            spec,
            launch,
        }
    }

    fn printed(&self, worker: &Worker) -> String {
        self.workdir.in_users_paths(session::printed(worker).trim())
    }

    fn start<'a>(
        &'a self,
        worker: &'a Worker,
        conditions: Conditions,
        memory: u64,
    ) -> Result<std::result::Result<Session<'a>, Ending>> {
        Session::start(&self.spec, &self.launch, worker, conditions, memory)
    }
}

/// The name of a test without its data set.
fn method(name: &str) -> &str {
    name.split([' ', '#']).next().unwrap_or(name)
}

fn on_the_original() -> Conditions {
    Conditions {
        is_original: true,
        ..Conditions::default()
    }
}

impl Runner for PhpUnit<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Session.into()
    }

    fn tests(&self, worker: &Worker, _: Events) -> Result<Vec<TestCase>> {
        let Ok(session) = self.start(worker, on_the_original(), u64::MAX)? else {
            let said = self.printed(worker);
            return Err(DoesNotStart { said }.into());
        };
        let test = |name: String| TestCase {
            unit: name.split("::").next().unwrap_or_default().to_owned(),
            name,
            row: None,
        };
        Ok(session.names.into_iter().map(test).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        match self.start(worker, conditions, tasks[0].limits.memory)? {
            Ok(session) => Batch {
                runner: self,
                worker,
                conditions,
                session,
            }
            .run(tasks),
            Err(ending) => Ok(vec![Observation::new(ending); tasks.len()]),
        }
    }

    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        let is_of_unit = |own: &Task| own.test.unit == task.test.unit;
        let tests = &all[..=all.iter().rposition(is_of_unit).unwrap_or_default()];
        let seen = self.run(worker, tests, on_the_original())?;
        let mut own = seen.iter().zip(tests).filter(|(_, test)| is_of_unit(test));
        Ok(own.all(|(seen, _)| seen.ending == Ending::Normal))
    }
}

impl Batch<'_> {
    fn run(mut self, tasks: &[Task]) -> Result<Vec<Observation>> {
        // A fault may change what a data provider gives, and so which tests there are.
        let present = HashSet::<String>::from_iter(self.session.names.iter().cloned());
        let known = HashSet::<&str>::from_iter(tasks[0].found.iter().map(|test| &*test.name));
        let mut new = self.session.names.clone();
        new.retain(|name| !known.contains(&**name));
        let stand_in = match &new[..] {
            [] => Observation::new(Ending::Normal),
            new => self.alone(&Vec::from_iter(
                new.iter().map(|own| (&**own, tasks[0].limits)),
            ))?,
        };
        let failing = new.iter().filter(|_| stand_in.ending != Ending::Normal);
        let failing = HashSet::<&str>::from_iter(failing.map(|name| method(name)));
        let is_replaced = |task: &Task| {
            !present.contains(&task.test.name) || failing.contains(method(&task.test.name))
        };

        let mut seen = Vec::<Observation>::new();
        while let rest @ [next, ..] = &tasks[seen.len()..] {
            if is_replaced(next) {
                seen.push(stand_in.clone());
            } else if self.conditions.isolated {
                seen.push(self.alone(&[(&next.test.name, next.limits)])?);
            } else {
                let count = rest.iter().take_while(|task| !is_replaced(task)).count();
                seen.extend(self.together(&rest[..count])?);
            }
            if self.is_enough(&seen) {
                break;
            }
        }
        Ok(seen)
    }

    fn is_enough(&self, seen: &[Observation]) -> bool {
        self.conditions.may_stop && seen.last().is_some_and(|own| own.ending != Ending::Normal)
    }

    /// Starts a new session if this one can run no more. Fails with how that ended.
    fn renew(&mut self, limits: TestLimits) -> Result<std::result::Result<(), Ending>> {
        if !self.session.is_spent {
            return Ok(Ok(()));
        }
        let started = (self.runner).start(self.worker, self.conditions, limits.memory)?;
        Ok(started.map(|session| self.session = session))
    }

    /// What PHPUnit makes of these tests as a whole, in a process that runs no others.
    fn alone(&mut self, tests: &[(&str, TestLimits)]) -> Result<Observation> {
        if let Err(ending) = self.renew(tests[0].1)? {
            return Ok(Observation::new(ending));
        }
        let (was_used, report) = (self.session.is_used, self.session.run(tests)?);
        let fails_unseeded = report.ending != Ending::Normal && self.conditions.is_original;
        // An earlier fork may be to blame.
        if fails_unseeded && was_used {
            self.session.is_spent = true;
            let again = self.alone(tests)?;
            let is_harmful = again.ending == Ending::Normal;
            (self.runner.launch.restarts).fetch_or(is_harmful, Relaxed);
            return Ok(again);
        }
        Ok(Observation {
            remarks: String::from_iter(fails_unseeded.then(|| self.runner.printed(self.worker))),
            time: report.times.values().sum(),
            memory: report.memory,
            trace: report.trace,
            ..Observation::new(report.ending)
        })
    }

    /// The observations of the first of the tasks, and of as many more as one process has come to.
    fn together(&mut self, tasks: &[Task]) -> Result<Vec<Observation>> {
        if let Err(ending) = self.renew(tasks[0].limits)? {
            return Ok(vec![Observation::new(ending); tasks.len()]);
        }
        let tests = Vec::from_iter(tasks.iter().map(|task| (&*task.test.name, task.limits)));
        let report = self.session.run(&tests)?;
        let wanted = HashSet::<&str>::from_iter(tests.iter().map(|own| own.0));
        // Something went wrong that is no one test's doing, as in a class's tear-down.
        let is_unexplained = report.failures.keys().any(|name| !wanted.contains(&**name))
            || match report.ending {
                Ending::Normal => false,
                Ending::Failed => report.failures.is_empty() && report.doubtful.is_empty(),
                _ => report.last.is_none(),
            };
        let mut seen = Vec::new();
        for (name, limits) in tests {
            let (time, failure) = (report.times.get(name), report.failures.get(name));
            let in_doubt = report.doubtful.contains(name) && report.ending != Ending::Normal;
            let ending = match (time, failure) {
                (None, _) if report.last.as_deref() == Some(name) => Some(report.ending),
                (_, Some(_)) => Some(Ending::Failed),
                (Some(_), None) if !is_unexplained && !in_doubt => Some(Ending::Normal),
                (None, None) if !seen.is_empty() => break,
                _ => None,
            };
            seen.push(match ending {
                Some(ending) => Observation {
                    remarks: match (failure, ending) {
                        (Some(said), _) => self.runner.workdir.in_users_paths(said),
                        (None, Ending::Crashed) => self.runner.printed(self.worker),
                        _ => String::new(),
                    },
                    time: time.copied().unwrap_or_default(),
                    memory: report.memory,
                    ..Observation::new(ending)
                },
                None => self.alone(&[(name, limits)])?,
            });
            if self.is_enough(&seen) {
                break;
            }
        }
        Ok(seen)
    }
}
