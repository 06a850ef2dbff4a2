//! The pool as one bench has built it: runs any of its tests, whatever their kind.

use std::borrow::Cow;
use std::ops::ControlFlow;

use regex::bytes::Regex;

use super::calls::{self, Linker};
use super::commands::Command;
use super::doctests;
use super::libtest::{self, OwnTest, Trial};
use super::observation::Observation;
use super::station::{Allowance, Conditions, Station};
use crate::error::{Error, Result};
use crate::process::Launch;
use crate::subject::Subject;
use crate::subject::bench::{Bench, Built};
use crate::subject::config::{Action, Unit};

/// Rows for one start of a driver, which bounds the outputs held at once.
const MOST_ROWS: usize = 2048;

pub struct Harness<'s> {
    units: &'s [Unit],
    masks: Vec<Regex>,
    /// For each unit.
    programs: Vec<Program>,
    pub tests: Vec<Case>,
}

pub enum Case {
    Own(OwnTest),
    Row { unit: usize, frame: usize },
}

enum Program {
    Driver(Launch),
    Command(Command),
}

impl<'s> Harness<'s> {
    /// `bench` has just been built, unseeded.
    pub fn discover(bench: &Bench<'s>, built: &Built, linker: Linker) -> Result<Harness<'s>> {
        let mut harness = Harness::unlinked(bench, built)?;
        harness
            .relink(bench, built, linker)?
            .map_err(Error::Input)?;
        if harness.units.is_empty() {
            let unreadable = |why| {
                Error::Subject(format!(
                    "rustdoc cannot find the doctests; mend that, or pass --no-doctests:\n{why}"
                ))
            };
            harness.tests.extend(
                doctests::capture(bench)?
                    .map_err(unreadable)?
                    .into_iter()
                    .map(Case::Own),
            );
        }
        Ok(harness)
    }

    /// The same pool in another bench. It still needs [`Harness::relink`] and
    /// [`Harness::recompile_doctests`].
    pub fn like(&self, bench: &Bench<'s>, built: &Built) -> Result<Harness<'s>> {
        let mut harness = Harness::unlinked(bench, built)?;
        let doctests = self.tests.iter().filter_map(|case| match case {
            Case::Own(test) if test.unit == doctests::UNIT => Some(Case::Own(test.clone())),
            _ => None,
        });
        harness.tests.extend(doctests);
        match (0..self.tests.len())
            .map(|test| self.name(test))
            .eq((0..harness.tests.len()).map(|test| harness.name(test)))
        {
            true => Ok(harness),
            false => Err(Error::Subject(
                "two builds of the subject have different tests".into(),
            )),
        }
    }

    fn unlinked(bench: &Bench<'s>, built: &Built) -> Result<Harness<'s>> {
        let units = &bench.subject.config.units[..];
        let rows = units.iter().enumerate().flat_map(|(unit, declared)| {
            (0..declared.frames.frames.len()).map(move |frame| Case::Row { unit, frame })
        });
        let tests = match units.is_empty() {
            true => libtest::discover(bench, built)?
                .into_iter()
                .map(Case::Own)
                .collect(),
            false => rows.collect(),
        };
        Ok(Harness {
            units,
            masks: masks(bench.subject),
            programs: Vec::new(),
            tests,
        })
    }

    /// Follows a new build of the bench. Fails with the message if a call no longer compiles.
    pub fn relink(
        &mut self,
        bench: &Bench,
        built: &Built,
        linker: Linker,
    ) -> Result<std::result::Result<(), String>> {
        self.programs.clear();
        for (number, unit) in self.units.iter().enumerate() {
            self.programs.push(match &unit.action {
                Action::Command(words) => {
                    Program::Command(Command::new(bench, built, unit, words)?)
                }
                Action::Call(pieces) => match calls::link(bench, built, linker, number, pieces)? {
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
                },
            });
        }
        Ok(Ok(()))
    }

    /// Doctests are linked when they are compiled, so a new build needs new ones.
    pub fn recompile_doctests(&mut self, bench: &Bench) -> Result<()> {
        let count = (0..self.tests.len())
            .filter(|&test| self.is_doctest(test))
            .count();
        if count == 0 {
            return Ok(());
        }
        let captured = doctests::capture(bench)?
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
            Case::Row { unit, frame } => format!("{}-{}", self.units[*unit].name, frame + 1),
        }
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
        station: &Station,
        mut tests: &[usize],
        conditions: Conditions,
        allowance: &dyn Fn(usize) -> Allowance,
        seen: &mut dyn FnMut(usize, Observation) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut batch_size = if conditions.may_stop { 8 } else { MOST_ROWS };
        while let Some(&first) = tests.first() {
            let observations = match &self.tests[first] {
                Case::Own(test) => {
                    vec![test.trial.observe(station, allowance(first), conditions)?]
                }
                Case::Row { unit, .. } => match &self.programs[*unit] {
                    Program::Command(command) => vec![command.observe(
                        station,
                        &self.values(first),
                        allowance(first),
                        conditions,
                    )?],
                    Program::Driver(driver) => {
                        let batch = tests
                            .iter()
                            .take(batch_size)
                            .take_while(|&&test| self.driver_of(test) == Some(*unit));
                        let rows: Vec<_> = batch
                            .map(|&test| (self.values(test), allowance(test)))
                            .collect();
                        batch_size = MOST_ROWS.min(batch_size * 4);
                        calls::observe(driver, station, &rows, conditions)?
                    }
                },
            };
            let batch;
            (batch, tests) = tests.split_at(observations.len());
            for (&test, mut observation) in batch.iter().zip(observations) {
                for mask in &self.masks {
                    if let Cow::Owned(masked) = mask.replace_all(&observation.output, b"") {
                        observation.output = masked;
                    }
                }
                if seen(test, observation).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// The user's masks, after one for our own folders, which differ from worker to worker.
fn masks(subject: &Subject) -> Vec<Regex> {
    let scratch = regex::escape(&subject.scratch.path.to_string_lossy());
    let own = Regex::new(&format!("{scratch}(/[a-z]+[0-9]*/tree|/station[0-9]+)?"));
    own.into_iter()
        .chain(subject.config.masks.iter().cloned())
        .collect()
}
