//! The pool as one workdir has built it: runs any of its tests, whatever their kind.

use std::collections::HashSet;
use std::ops::ControlFlow;

use regex::bytes::Regex;

use super::observation::{Ending, Observation};
use super::worker::{Conditions, Purpose, TestLimits, Worker};
use crate::domain::action::{Action, Request};
use crate::domain::error::{Error, Result};
use crate::lang::rust::calls::Linker;
use crate::lang::rust::libtest::{OwnTest, Trial};
use crate::lang::rust::{calls, doctests, libtest};
use crate::os::CommandSpec;
use crate::runners::command::Command;
use crate::runners::http;
use crate::runners::http::Site;
use crate::runners::in_workdir::Shelter;
use crate::runners::lcov::Collector;
use crate::runners::logs::Logs;
use crate::runners::test_command::{Reported, Tester};
use crate::subject::Subject;
use crate::subject::config::Unit;
use crate::subject::workdir::{Built, Workdir};
use crate::suites::uniqueness::masked;

/// Rows for one start of a driver, which bounds the outputs held at once.
const MOST_ROWS: usize = 4096;

pub struct Harness<'s> {
    units: &'s [Unit],
    /// Our own folders come first, since they differ from worker to worker.
    masks: Vec<Regex>,
    site: Option<Site<'s>>,
    logs: Logs<'s>,
    collector: Option<Collector<'s>>,
    /// For each unit.
    programs: Vec<Program<'s>>,
    tester: Option<Tester>,
    shelter: Shelter,
    /// Its programs hold the runtime, which can fork them.
    is_instrumented: bool,
    pub tests: Vec<Case>,
    pub lacks_doctests: bool,
    /// Present where the tests are strangers': what one may take on the original. One that misbehaves
    /// is then set aside, and stops nothing.
    pub patience: Option<TestLimits>,
}

#[derive(Clone)]
pub enum Case {
    Own(OwnTest),
    /// By the user's test command.
    Reported(Reported),
    Row {
        unit: usize,
        frame: usize,
    },
}

enum Program<'s> {
    Requests(&'s [Request]),
    Driver(CommandSpec),
    Command(Command),
}

impl<'s> Harness<'s> {
    /// `workdir` has just been built, unseeded. Doctests are left for [`Harness::add_doctests`].
    pub fn discover(
        workdir: &Workdir<'s>,
        built: &Built,
        linker: Linker,
        worker: &Worker,
    ) -> Result<Harness<'s>> {
        let mut harness = Harness::unlinked(workdir, built)?;
        harness.lacks_doctests = harness.units.is_empty() && harness.tester.is_none();
        harness
            .relink(workdir, built, linker)?
            .map_err(Error::Input)?;
        if let Some(tester) = &harness.tester {
            let reported = harness.shelter.run(0, || tester.discover(worker))?;
            harness
                .tests
                .extend(reported.into_iter().map(Case::Reported));
        }
        Ok(harness)
    }

    /// Compiles them as the workdir now is, unless that has been done.
    pub fn add_doctests(&mut self, workdir: &Workdir) -> Result<()> {
        if self.lacks_doctests {
            let doctests = doctests::capture(workdir)?.map_err(|why| {
                Error::Subject(format!(
                    "rustdoc cannot find the doctests; mend that, or pass --no-doctests:\n{why}"
                ))
            })?;
            self.tests.extend(doctests.into_iter().map(Case::Own));
            self.lacks_doctests = false;
        }
        Ok(())
    }

    /// The same pool in another workdir. It still needs [`Harness::relink`] and
    /// [`Harness::recompile_doctests`].
    pub fn like(&self, workdir: &Workdir<'s>, built: &Built) -> Result<Harness<'s>> {
        let mut harness = Harness::unlinked(workdir, built)?;
        let carried =
            (0..self.tests.len()).filter(|&test| self.is_doctest(test) || self.tester.is_some());
        harness
            .tests
            .extend(carried.map(|test| self.tests[test].clone()));
        if self.patience.is_some() {
            let kept: HashSet<String> = self.names().collect();
            harness.keep_only(&kept);
        }
        if self.names().eq(harness.names()) {
            Ok(harness)
        } else {
            Err(Error::Subject(
                "two builds of the subject have different tests".into(),
            ))
        }
    }

    fn unlinked(workdir: &Workdir<'s>, built: &Built) -> Result<Harness<'s>> {
        let config = &workdir.subject.config;
        let rows = config
            .units
            .iter()
            .enumerate()
            .flat_map(|(unit, declared)| {
                (0..declared.frames.frames.len()).map(move |frame| Case::Row { unit, frame })
            });
        let tests = if config.units.is_empty() && config.test.is_none() {
            libtest::discover(workdir, built)?
                .into_iter()
                .map(Case::Own)
                .collect()
        } else {
            rows.collect()
        };
        Ok(Harness {
            units: &config.units,
            masks: masks(workdir.subject),
            site: None,
            logs: Logs::of(workdir),
            collector: Collector::of(workdir),
            programs: Vec::new(),
            tester: config
                .test
                .as_ref()
                .map(|command| Tester::new(workdir, command)),
            shelter: Shelter::new(workdir)?,
            tests,
            is_instrumented: false,
            lacks_doctests: false,
            patience: None,
        })
    }

    /// Follows a new build of the workdir. Fails with the message if a call no longer compiles.
    pub fn relink(
        &mut self,
        workdir: &Workdir<'s>,
        built: &Built,
        linker: Linker,
    ) -> Result<std::result::Result<(), String>> {
        self.shelter.remember(built)?;
        self.is_instrumented = !workdir.env.is_empty();
        self.programs.clear();
        self.site = workdir
            .subject
            .config
            .server
            .as_ref()
            .map(|server| Site::new(workdir, built, server))
            .transpose()?;
        for (number, unit) in self.units.iter().enumerate() {
            self.programs.push(match &unit.action {
                Action::Command(words) => {
                    Program::Command(Command::new(workdir, built, &unit.place, words)?)
                }
                Action::Requests(requests) => Program::Requests(requests),
                Action::Call(pieces) => {
                    match calls::link(workdir, built, linker, number, pieces)? {
                        Ok(driver) => Program::Driver(driver),
                        Err(message) => {
                            let is_open = message.contains("type annotations needed");
                            let hint = if is_open {
                                "\nWhere a parameter is generic, name the type: `{name as &str}`."
                            } else {
                                ""
                            };
                            return Ok(Err(format!(
                                "{}: the `call` of unit `{}` does not compile:\n{message}{hint}",
                                unit.place, unit.name
                            )));
                        }
                    }
                }
            });
        }
        Ok(Ok(()))
    }

    /// Doctests are linked when they are compiled, so a new build needs new ones.
    pub fn recompile_doctests(&mut self, workdir: &Workdir) -> Result<()> {
        let count = (0..self.tests.len())
            .filter(|&test| self.is_doctest(test))
            .count();
        if count == 0 {
            return Ok(());
        }
        let captured = doctests::capture(workdir)?
            .ok()
            .filter(|captured| captured.len() == count);
        let mut trials = captured.into_iter().flatten().map(|test| test.trial);
        let first = self.tests.len() - count;
        for case in &mut self.tests[first..] {
            if let Case::Own(test) = case {
                test.trial = trials.next().unwrap_or(Trial::Decided { passed: false });
            }
        }
        Ok(())
    }

    pub fn name(&self, test: usize) -> String {
        match &self.tests[test] {
            Case::Own(test) => test.name.clone(),
            Case::Reported(test) => test.name.clone(),
            Case::Row { unit, frame } => format!("{}-{}", self.units[*unit].name, frame + 1),
        }
    }

    pub fn keep_only(&mut self, names: &HashSet<String>) {
        let mut is_kept =
            Vec::from_iter(self.names().map(|name| names.contains(&name))).into_iter();
        self.tests.retain(|_| is_kept.next() == Some(true));
    }

    pub fn on_the_original(&self) -> TestLimits {
        self.patience.unwrap_or(TestLimits::ON_THE_ORIGINAL)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        (0..self.tests.len()).map(|test| self.name(test))
    }

    pub fn unit(&self, test: usize) -> &str {
        match &self.tests[test] {
            Case::Own(test) => &test.unit,
            Case::Reported(test) => &test.unit,
            Case::Row { unit, .. } => &self.units[*unit].name,
        }
    }

    /// Whether every test is run by one start of the user's test command.
    pub fn is_one_command(&self) -> bool {
        self.tester.is_some()
    }

    /// Whether one process runs both tests.
    pub fn run_together(&self, a: usize, b: usize) -> bool {
        self.is_one_command()
            || (self.is_call(a) && self.driver_of(a) == self.driver_of(b))
            || (self.is_web(a) && self.is_web(b))
    }

    pub fn is_web(&self, test: usize) -> bool {
        matches!(self.tests[test], Case::Row { unit, .. } if matches!(self.units[unit].action, Action::Requests(_)))
    }

    /// Whether a server answers one test after another, unless the conditions forbid it.
    pub fn keeps_servers(&self) -> bool {
        self.site
            .as_ref()
            .is_some_and(|site| !site.restarts_for_each_test())
    }

    pub fn is_doctest(&self, test: usize) -> bool {
        matches!(&self.tests[test], Case::Own(test) if test.unit == doctests::UNIT)
    }

    pub fn is_call(&self, test: usize) -> bool {
        self.driver_of(test).is_some()
    }

    fn driver_of(&self, test: usize) -> Option<usize> {
        match self.tests[test] {
            Case::Row { unit, .. } if matches!(self.units[unit].action, Action::Call(_)) => {
                Some(unit)
            }
            _ => None,
        }
    }

    fn values(&self, test: usize) -> Vec<&'s str> {
        let Case::Row { unit, frame } = self.tests[test] else {
            return Vec::new();
        };
        let frames = &self.units[unit].frames;
        let chosen = frames.parameters.iter().zip(&frames.frames[frame].values);
        chosen
            .map(|(parameter, &value)| parameter.values[value as usize].as_str())
            .collect()
    }

    /// Runs the tests in order, until `seen` has seen enough.
    pub fn observe(
        &self,
        worker: &Worker,
        mut tests: &[usize],
        conditions: Conditions,
        allowance: &dyn Fn(usize) -> TestLimits,
        seen: &mut dyn FnMut(usize, Observation) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut batch_size = if conditions.may_stop { 8 } else { MOST_ROWS };
        while let Some(&first) = tests.first() {
            let restarts = self.is_web(first) && (conditions.restarts || !self.keeps_servers());
            let most = if self.is_one_command() {
                usize::MAX
            } else if restarts || conditions.purpose == Purpose::Lcov {
                1
            } else {
                batch_size
            };
            let others = tests[1..]
                .iter()
                .take(most - 1)
                .take_while(|&&test| self.run_together(first, test));
            let batch;
            (batch, tests) = tests.split_at(1 + others.count());
            batch_size = MOST_ROWS.min(batch_size * 4);
            let who = match self.tests[first] {
                Case::Own(_) => first,
                Case::Reported(_) => 0,
                Case::Row { unit, .. } => unit,
            };
            let observations = self.shelter.run(who, || {
                // A fork server maps the control file once, so it cannot record reach.
                let conditions = Conditions {
                    forks: (self.is_instrumented && conditions.regions == 0)
                        .then(|| self.shelter.edition()),
                    ..conditions
                };
                let start = || self.start(worker, batch, conditions, allowance);
                let observations = match self
                    .collector
                    .as_ref()
                    .filter(|_| conditions.purpose == Purpose::Lcov)
                {
                    Some(collector) => collector.around(
                        worker,
                        &Vec::from_iter(batch.iter().map(|&test| self.name(test))),
                        start,
                    ),
                    None => start(),
                };
                worker.tidy().and(observations)
            })?;
            let mut observed: Vec<_> = batch.iter().copied().zip(observations).collect();
            // A server that does not start for one test starts for none.
            if let Some((_, last)) = observed
                .last()
                .filter(|(_, last)| last.ending.is_unstarted())
                .cloned()
            {
                let others;
                (others, tests) =
                    tests.split_at(tests.iter().take_while(|&&test| self.is_web(test)).count());
                observed.extend(
                    batch[observed.len()..]
                        .iter()
                        .chain(others)
                        .map(|&test| (test, last.clone())),
                );
            }
            for (test, observation) in observed {
                if seen(test, self.masked(observation, conditions)).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn masked(&self, seen: Observation, conditions: Conditions) -> Observation {
        let masks = match conditions.purpose {
            Purpose::Errors => &[],
            _ => &self.masks[..],
        };
        let [output, earlier] = [seen.output, seen.earlier].map(|text| {
            if text.is_empty() {
                text
            } else {
                masked(text.into(), masks).into_owned()
            }
        });
        Observation {
            output,
            earlier,
            ..seen
        }
    }

    /// One observation for each test of a batch that runs together.
    fn start(
        &self,
        worker: &Worker,
        batch: &[usize],
        conditions: Conditions,
        allowance: &dyn Fn(usize) -> TestLimits,
    ) -> Result<Vec<Observation>> {
        let first = batch[0];
        match (&self.tests[first], &self.tester) {
            (Case::Own(test), _) => Ok(vec![test.trial.observe(
                worker,
                allowance(first),
                conditions,
            )?]),
            (Case::Row { unit, .. }, _) => match &self.programs[*unit] {
                Program::Command(command) => {
                    let marks = self.logs.mark(conditions, None);
                    let mut seen = command.observe(
                        worker,
                        &self.values(first),
                        allowance(first),
                        conditions,
                    )?;
                    seen.remarks += &marks.added();
                    Ok(vec![seen])
                }
                Program::Requests(_) => {
                    let rows = batch.iter().filter_map(|&test| match self.tests[test] {
                        Case::Row { unit, .. }
                            if let Program::Requests(requests) = self.programs[unit] =>
                        {
                            Some(http::Row {
                                requests,
                                values: self.values(test),
                                allowance: allowance(test),
                            })
                        }
                        _ => None,
                    });
                    self.site
                        .as_ref()
                        .expect("requests come with a server")
                        .observe(worker, &Vec::from_iter(rows), conditions)
                }
                Program::Driver(driver) => {
                    let rows: Vec<_> = batch
                        .iter()
                        .map(|&test| (self.values(test), allowance(test)))
                        .collect();
                    calls::observe(driver, worker, &rows, conditions)
                }
            },
            (Case::Reported(_), tester) => {
                let reported = batch.iter().filter_map(|&test| match &self.tests[test] {
                    Case::Reported(reported) => Some(reported),
                    _ => None,
                });
                let tester = tester.as_ref().expect("only a tester reports tests");
                tester.observe(
                    worker,
                    &Vec::from_iter(reported),
                    allowance(first),
                    conditions,
                )
            }
        }
    }

    /// Whether the test's executable passes when it runs all its tests, as `cargo test` has it.
    pub fn passes_in_company(&self, worker: &Worker, test: usize) -> Result<bool> {
        let Case::Own(OwnTest { trial, .. }) = &self.tests[test] else {
            return Ok(false);
        };
        let Some(all) = trial.in_company() else {
            return Ok(false);
        };
        let run = || all.observe(worker, self.on_the_original(), Conditions::default());
        Ok(self.shelter.run(test, run)?.ending == Ending::Normal)
    }
}

fn masks(subject: &Subject) -> Vec<Regex> {
    let scratch = regex::escape(&subject.scratch.path.to_string_lossy());
    let own = Regex::new(&format!("{scratch}(/[a-z]+[0-9]*/tree|/worker[0-9]+)?"));
    own.into_iter()
        .chain(subject.config.output.masks.iter().cloned())
        .collect()
}
