//! A project's JUnit tests.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use itertools::Itertools;

use super::jvm::{Jvm, Loading, Request};
use super::jvms::Jvms;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, TestLimits,
    Worker,
};

/// Where the caller may stop early, the tests of a class go to JUnit in growing groups of at most this many.
const LARGEST_EARLY_GROUP: usize = 32;
/// A test's limit can be this tight once its time in a new class loader is known, in a JVM that has run its class.
const WARM_FLOOR: Duration = Duration::from_millis(500);
const WARM_FACTOR: u32 = 10;
const WARM_GRACE: Duration = Duration::from_secs(1);
/// For any other, the JDK and the frameworks may first have to load.
const COLD_ALLOWANCE: Duration = Duration::from_secs(3);
/// After this many tests in a row have passed their budgets, the fault very likely hangs.
const MOST_OVERRUNS: usize = 3;

pub struct OwnTests<'s> {
    pub jvms: Arc<Jvms<'s>>,
    pub known: Arc<Known>,
    /// The fault is in the copy's own classes.
    pub is_rebuilt: bool,
    /// How long finding the tests may take.
    pub time_to_list: Duration,
}

/// What all builds share.
#[derive(Default)]
pub struct Known {
    tests: OnceLock<Vec<Test>>,
    /// By position: the time of each when it was traced.
    times: Mutex<HashMap<usize, Duration>>,
    /// For each class with a test that fails in a class loader of ours, whether it passes from the class path.
    needs_class_path: Mutex<HashMap<String, bool>>,
}

#[derive(Clone)]
struct Test {
    suite: usize,
    framework: String,
    class: String,
    id: String,
    name: String,
}

impl<'s> OwnTests<'s> {
    fn test(&self, task: &Task) -> &Test {
        &self.known.tests.get().expect("the tests have been found")[task.position]
    }

    fn find(&self, worker: &Worker, suite: usize, events: Events) -> Result<Vec<Test>> {
        let own = &self.jvms.modules.suites[suite];
        let chooser = own.patterns.chooser();
        let classes = own.candidates(&chooser);
        let frameworks = if classes.is_empty() {
            Vec::new()
        } else {
            self.jvms.build.frameworks(suite, own)?
        };
        if frameworks.is_empty() {
            if let Some(class) = classes.first() {
                events.notice(format!("the tests of {class} and its module are left out, since no JUnit is there to run them. For JUnit 5, its launcher and engine must be among the jars"));
            }
            return Ok(Vec::new());
        }
        let mut jvm = self.jvms.take(worker, suite)?;
        let settings = [&frameworks, &own.tags, &own.excluded_tags].map(|own| own.join(","));
        let lines = jvm.list(&[&settings[..], &classes].concat(), self.time_to_list)?;
        let lines =
            lines.ok_or_else(|| self.jvms.does_not_start("it ends while it looks for them"))?;
        self.jvms.keep(worker, suite, jvm);
        let (mut tests, mut current, mut refused) =
            (Vec::new(), (String::new(), String::new()), HashSet::new());
        for line in lines {
            match &line[..] {
                [kind, framework, class] if kind == "class" => {
                    current = (framework.clone(), class.clone())
                }
                [_, id, name] if chooser.has_test(&current.1, name) => {
                    let (framework, class) = current.clone();
                    tests.push(Test {
                        suite,
                        framework,
                        class,
                        id: id.clone(),
                        name: name.clone(),
                    });
                }
                [_, cause] if refused.insert(current.1.clone()) => {
                    events.notice(format!(
                        "the tests of {} are left out, since they cannot be loaded: {cause}",
                        current.1
                    ));
                }
                _ => {}
            }
        }
        // JUnit 5 may find a nested class twice, and JUnit 4 gives a line for each parameter.
        let identity = |test: &Test| {
            (
                (test.framework != "Junit5").then(|| test.class.clone()),
                test.id.clone(),
            )
        };
        Ok(tests.into_iter().unique_by(identity).collect())
    }

    /// Runs tests of one class. Some may get no observation.
    fn run_group(
        &self,
        worker: &Worker,
        tasks: &[&Task],
        conditions: Conditions,
        loading: Loading,
        held: &mut Option<Jvm>,
    ) -> Result<Vec<Option<Observation>>> {
        let first = self.test(tasks[0]);
        let overlay = self.jvms.overlay(first.suite, conditions.slot);
        let request = |jvm: &Jvm, loading| {
            let times = lock(&self.known.times);
            let is_warm = !self.is_rebuilt
                && !conditions.is_original
                && jvm.warm_classes.contains(&first.class);
            let limits = |task: &Task| {
                let time = match times.get(&task.position).filter(|_| is_warm) {
                    Some(&time) => WARM_FLOOR + time * WARM_FACTOR,
                    None => task.limits.time + COLD_ALLOWANCE,
                };
                (
                    self.test(task).id.clone(),
                    TestLimits {
                        time,
                        ..task.limits
                    },
                )
            };
            let tests = tasks.iter().copied().map(limits).collect();
            Request {
                kind: &first.framework,
                class: &first.class,
                loading,
                overlay: &overlay,
                conditions,
                tests,
                grace: WARM_GRACE,
            }
        };
        let seen = self
            .jvms
            .run(worker, first.suite, held, request, loading)?
            .seen;
        if let ([Some(seen)], true) = (&seen[..], conditions.regions > 0) {
            lock(&self.known.times).insert(tasks[0].position, seen.time);
        }
        Ok(seen)
    }

    fn passes_alone(&self, worker: &Worker, tasks: &[&Task], loading: Loading) -> Result<bool> {
        let (conditions, mut held) = (
            Conditions {
                is_original: true,
                ..Conditions::default()
            },
            None,
        );
        let seen = self.run_group(worker, tasks, conditions, loading, &mut held)?;
        if let Some(jvm) = held.filter(|_| loading != Loading::System) {
            self.jvms.keep(worker, self.test(tasks[0]).suite, jvm);
        }
        Ok(seen
            .iter()
            .all(|own| own.as_ref().is_some_and(|own| own.ending == Ending::Normal)))
    }

    /// Whether this test, which has failed on the original, shows that its class cannot be loaded by us:
    /// it has native code, say, or uses the system's class loader.
    fn examine(&self, worker: &Worker, task: &Task) -> Result<bool> {
        let class = &self.test(task).class;
        if lock(&self.known.needs_class_path).contains_key(class) {
            return Ok(false);
        }
        let needs = !self.passes_alone(worker, &[task], Loading::New)?
            && self.passes_alone(worker, &[task], Loading::System)?;
        lock(&self.known.needs_class_path).insert(class.clone(), needs);
        Ok(needs)
    }

    fn loading(&self, test: &Test, conditions: Conditions) -> Loading {
        let needs_class_path = lock(&self.known.needs_class_path).get(&test.class) == Some(&true);
        match conditions.isolated {
            _ if needs_class_path => Loading::System,
            true => Loading::New,
            false if self.is_rebuilt => Loading::System,
            false => Loading::Same,
        }
    }
}

impl Runner for OwnTests<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            isolates_cheaply: true,
            ..Sharing::Session.into()
        }
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        let suites =
            (0..self.jvms.modules.suites.len()).map(|suite| self.find(worker, suite, events));
        let found = suites.flatten_ok().try_collect()?;
        let mut counts = HashMap::<&str, usize>::new();
        let case = |test: &'_ Test, count: usize| TestCase {
            name: if count > 1 {
                format!("{} ({count})", test.name)
            } else {
                test.name.clone()
            },
            unit: test.class.clone(),
            row: None,
        };
        let tests = self.known.tests.get_or_init(|| found).iter();
        Ok(tests
            .map(|test| {
                case(
                    test,
                    *counts
                        .entry(&test.name)
                        .and_modify(|count| *count += 1)
                        .or_insert(1),
                )
            })
            .collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let mut results: Vec<Option<Observation>> = vec![None; tasks.len()];
        // By suite, and by whether its classes come from the class path.
        let mut held = HashMap::<(usize, bool), Option<Jvm>>::new();
        let (mut done, mut width, mut singly_until, mut overruns) = (0, 1, 0, 0);
        while done < tasks.len() {
            let first = self.test(&tasks[done]);
            let most = match conditions.may_stop {
                _ if conditions.isolated || done < singly_until => 1,
                true => width,
                false => usize::MAX,
            };
            let is_alike = |&at: &usize| {
                let other = self.test(&tasks[at]);
                results[at].is_none()
                    && (other.suite, &other.class, &other.framework)
                        == (first.suite, &first.class, &first.framework)
            };
            let end = done + (done..tasks.len()).take(most).take_while(is_alike).count();
            let by_the_clock = |task: &Task<'_>| TestLimits {
                steps: if overruns < MOST_OVERRUNS {
                    task.limits.steps
                } else {
                    u64::MAX
                },
                ..task.limits
            };
            let group = Vec::from_iter(tasks[done..end].iter().map(|task| Task {
                limits: by_the_clock(task),
                ..*task
            }));
            let loading = self.loading(first, conditions);
            let is_system = loading == Loading::System;
            let jvm = held.entry((first.suite, is_system)).or_default();
            jvm.take_if(|_| is_system && conditions.isolated);
            let seen = match self.jvms.switches {
                // The probes are not on the class path, so each fault will be rebuilt for it.
                Some(_) if is_system => vec![Some(Observation::new(Ending::Failed)); group.len()],
                _ => self.run_group(worker, &Vec::from_iter(&group), conditions, loading, jvm)?,
            };
            let has_failed = |seen: &Option<Observation>| {
                seen.as_ref()
                    .is_some_and(|own| !matches!(own.ending, Ending::Normal | Ending::Overran))
            };
            let failed = seen.iter().position(has_failed);
            if let Some(at) = failed
                .filter(|_| conditions.is_original && self.jvms.switches.is_none() && !is_system)
                && self.examine(worker, &group[at])?
            {
                continue;
            }
            overruns += seen
                .iter()
                .flatten()
                .filter(|own| conditions.may_stop && own.ending == Ending::Overran)
                .count();
            if seen.iter().any(Option::is_none) {
                singly_until = end;
            }
            // A test that ends its JVM before it begins must not be asked for for ever.
            let lost = (group.len() == 1).then(|| Observation::new(Ending::Crashed));
            results.splice(done..end, seen.into_iter().map(|own| own.or(lost.clone())));
            let before = done;
            done += results[done..]
                .iter()
                .take_while(|own| own.is_some())
                .count();
            width = LARGEST_EARLY_GROUP.min(2 * width);
            if conditions.may_stop && results[before..done].iter().any(has_failed) {
                break;
            }
        }
        for ((suite, is_system), jvm) in held {
            jvm.into_iter()
                .filter(|_| !is_system)
                .for_each(|jvm| self.jvms.keep(worker, suite, jvm));
        }
        let mut observations = Vec::from_iter(results.into_iter().map_while(|own| own));
        for seen in observations
            .iter_mut()
            .filter(|seen| !seen.remarks.is_empty())
        {
            seen.remarks = self.jvms.workdir.in_users_paths(&seen.remarks);
        }
        Ok(observations)
    }

    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        let is_alike = |own: &&Task| {
            (
                self.test(own).suite,
                &own.test.unit,
                &self.test(own).framework,
            ) == (
                self.test(&task).suite,
                &task.test.unit,
                &self.test(&task).framework,
            )
        };
        self.passes_alone(
            worker,
            &Vec::from_iter(all.iter().filter(is_alike)),
            Loading::System,
        )
    }
}
