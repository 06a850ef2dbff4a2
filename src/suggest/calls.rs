//! Runs programs through the runners of an instrumented build.

use std::collections::HashMap;
use std::time::Duration;

use super::library::{Library, Operation, Seen};
use super::program::{Program, SEPARATORS, Value};
use crate::domain::error::Result;
use crate::domain::parallel;
use crate::judge::{
    Conditions, Ending, Observation, Purpose, Runners, Sharing, Task, TestCase, TestLimits, Worker,
};

const ON_THE_ORIGINAL: TestLimits = TestLimits {
    time: Duration::from_millis(250),
    memory: 1 << 30,
    steps: 2_000_000,
    start: Duration::from_secs(5),
};
/// Wider, so that a fault which is only slower is not taken for a hang.
const WITH_A_FAULT: TestLimits = TestLimits {
    time: Duration::from_millis(750),
    steps: 10_000_000,
    ..ON_THE_ORIGINAL
};
/// A command or a request may well take this long.
const TIME_OF_A_PROCESS: Duration = Duration::from_secs(5);
/// Parts what a step shows from the type of its result.
const BEFORE_TYPE: char = '\u{1d}';

/// A program, as far as it makes sense on the original.
pub struct Tried {
    pub program: Program,
    /// One for each step.
    pub seen: Vec<Seen>,
    pub observation: Observation,
}

impl Tried {
    /// The first step at which a test could tell these from what the original did.
    pub fn differs_from(&self, faulty: &[Seen]) -> Option<usize> {
        if faulty == [Seen::Stopped] {
            return Some(self.seen.len() - 1);
        }
        self.seen.iter().zip(faulty).position(|pair| match pair {
            (Seen::Opaque, other) => matches!(other, Seen::Raised(_) | Seen::Invalid),
            (own, other) => own != other,
        })
    }
}

pub struct Calls<'a, 's> {
    pub runners: &'a Runners<'s>,
    /// The position of each unit's runner, with one of its tests.
    pub units: HashMap<usize, (usize, TestCase)>,
    /// None if each operation is a unit, whose position is its id.
    pub library: Option<&'a dyn Library>,
    pub operations: &'a [Operation],
    pub region_count: usize,
    pub workers: &'a [Worker],
}

impl Calls<'_, '_> {
    /// The values of a program that is one row of a unit.
    pub fn row(program: &Program) -> Vec<&str> {
        let values = program.steps[0].arguments.iter();
        values
            .map(|value| {
                if let Value::Text(text) = value {
                    text.as_str()
                } else {
                    ""
                }
            })
            .collect()
    }

    pub fn unit_of(&self, program: &Program) -> usize {
        let id = self
            .library
            .is_none()
            .then(|| &self.operations[program.steps[0].operation].id);
        id.and_then(|id| id.parse().ok()).unwrap_or(0)
    }

    pub fn text_of(&self, program: &Program) -> String {
        match self.library {
            Some(library) => library.encoded(program, self.operations),
            None => Calls::row(program).join("\0"),
        }
    }

    /// Runs rows, each given as the position of its unit and its values with a zero between them.
    pub fn observe(
        &self,
        worker: &Worker,
        rows: Vec<(usize, String)>,
        conditions: Conditions,
        limits: TestLimits,
    ) -> Result<Vec<Observation>> {
        let tests =
            Vec::from_iter(rows.into_iter().map(|(unit, values)| {
                (self.units[&unit].0, self.units[&unit].1.with_values(values))
            }));
        let mut seen = Vec::with_capacity(tests.len());
        while let [(runner, first), ..] = &tests[seen.len()..] {
            let runner = &self.runners[*runner];
            let (most, time) = match runner.capabilities().sharing {
                Sharing::Process => (usize::MAX, limits.time),
                _ => (1, limits.time.max(TIME_OF_A_PROCESS)),
            };
            let batch = tests[seen.len()..]
                .iter()
                .take(most)
                .take_while(|(_, test)| test.unit == first.unit);
            let task = |(_, test)| Task {
                test,
                position: 0,
                found: &[],
                limits: TestLimits { time, ..limits },
            };
            runner.prepare(1)?;
            let observed = runner.run(
                worker,
                &Vec::from_iter(batch.map(|(at, test)| task((at, test)))),
                conditions,
            )?;
            let lost = observed
                .is_empty()
                .then(|| Observation::new(Ending::Crashed));
            seen.extend(observed.into_iter().chain(lost));
        }
        Ok(seen)
    }

    fn run(
        &self,
        worker: &Worker,
        programs: &[&Program],
        slot: u32,
        regions: usize,
    ) -> Result<Vec<Observation>> {
        let rows = programs
            .iter()
            .map(|own| (self.unit_of(own), self.text_of(own)));
        let conditions = Conditions {
            slot,
            regions,
            is_original: slot == 0,
            purpose: Purpose::Search,
            ..Conditions::default()
        };
        self.observe(
            worker,
            rows.collect(),
            conditions,
            if slot == 0 {
                ON_THE_ORIGINAL
            } else {
                WITH_A_FAULT
            },
        )
    }

    /// What each step of each program does with a fault on.
    pub fn with_fault(
        &self,
        worker: &Worker,
        programs: &[&Program],
        slot: u32,
    ) -> Result<Vec<Vec<Seen>>> {
        let seen = self.run(worker, programs, slot, 0)?;
        Ok(seen
            .iter()
            .map(|own| self.steps_of(own).map(|(seen, _)| seen).collect())
            .collect())
    }

    /// Fails softly with a program that ran away. Those of which no step makes sense are left out.
    pub fn on_the_original(
        &self,
        worker: &Worker,
        programs: &[Program],
        is_traced: bool,
    ) -> Result<Vec<std::result::Result<Tried, Program>>> {
        let regions = if is_traced { self.region_count } else { 0 };
        let observations = self.run(worker, &Vec::from_iter(programs), 0, regions)?;
        let tried = |(program, observation): (&Program, Observation)| {
            let (mut steps, mut seen) = (Vec::new(), Vec::new());
            for (step, (own, seen_type)) in program.steps.iter().zip(self.steps_of(&observation)) {
                match own {
                    Seen::Stopped => return Some(Err(program.clone())),
                    Seen::Invalid => break,
                    Seen::Raised(_) if self.operations[step.operation].is_partial => break,
                    _ => seen.push(own),
                }
                steps.push(super::program::Step {
                    seen_type,
                    ..step.clone()
                });
            }
            (!steps.is_empty()).then_some(Ok(Tried {
                program: Program { steps },
                seen,
                observation,
            }))
        };
        Ok(programs
            .iter()
            .zip(observations)
            .filter_map(tried)
            .collect())
    }

    /// The same, shared among all workers.
    pub fn all_on_the_original(
        &self,
        programs: &mut [Program],
    ) -> Result<Vec<std::result::Result<Tried, Program>>> {
        programs.sort_by_key(|own| self.unit_of(own));
        let shares =
            Vec::from_iter(programs.chunks(programs.len().div_ceil(self.workers.len()).max(1)));
        let tried = parallel::map(self.workers, &shares, |worker, share| {
            self.on_the_original(worker, share, true)
        })?;
        Ok(tried.into_iter().flatten().collect())
    }

    /// Each with the type of its result, where the runtime tells that.
    fn steps_of(&self, observation: &Observation) -> std::vec::IntoIter<(Seen, String)> {
        let text = String::from_utf8_lossy(&observation.output);
        let step = |line: &str| {
            let (line, seen_type) = line.split_once(BEFORE_TYPE).unwrap_or((line, ""));
            let seen = match line.split_at_checked(1) {
                Some(("=", literal)) => Seen::Value(literal.to_owned()),
                Some(("~", text)) => Seen::Shown(text.to_owned()),
                Some(("!", kind)) => Seen::Raised(kind.to_owned()),
                Some(("-", _)) => Seen::Opaque,
                _ => Seen::Invalid,
            };
            (seen, seen_type.to_owned())
        };
        let whole = match (observation.ending, self.library) {
            (Ending::Normal, Some(_)) => {
                return Vec::from_iter(text.split(SEPARATORS[0]).map(step)).into_iter();
            }
            (Ending::Unparsed, _) => Seen::Invalid,
            (
                ending @ (Ending::Normal
                | Ending::Panicked
                | Ending::Exited(_)
                | Ending::Answered(_)),
                None,
            ) => Seen::Shown(format!("{}\n{text}", ending.describe())),
            _ => Seen::Stopped,
        };
        vec![(whole, String::new())].into_iter()
    }
}
