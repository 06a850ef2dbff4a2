//! Makes few, small programs of those that the search has found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::calls::{Calls, Tried};
use super::library::{Kind, Operation, Parameter, Seen};
use super::program::{Program, Value};
use super::search::Target;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel;
use crate::judge::Worker;

const MOST_ROUNDS: usize = 16;
const MOST_CANDIDATES: usize = 300;

/// A program that is to become a test.
pub struct Witness {
    pub tried: Arc<Tried>,
    /// For the position of each target that it reveals, the step at which it does.
    pub reveals: BTreeMap<usize, usize>,
}

/// Programs that reveal every target for which one was found. None is shrunk after `end`.
pub fn fewest(
    calls: &Calls,
    targets: &[Target],
    end: Instant,
    events: Events,
) -> Result<Vec<Witness>> {
    let found = Vec::from_iter(
        targets
            .iter()
            .enumerate()
            .filter_map(|(at, own)| Some((at, own.found.clone()?))),
    );
    events.stage("shrinking the tests", Some(2 * found.len()));
    let programs = Vec::from_iter(
        found
            .iter()
            .map(|own| &own.1)
            .unique_by(|own| (calls.unit_of(&own.program), calls.text_of(&own.program))),
    );
    let programs = Vec::from_iter(
        programs
            .into_iter()
            .sorted_by_key(|own| calls.unit_of(&own.program)),
    );
    let steps = parallel::map(calls.workers, &found, |worker, (at, _)| {
        let faulty = calls.with_fault(
            worker,
            &Vec::from_iter(programs.iter().map(|own| &own.program)),
            targets[*at].slot,
        )?;
        events.advance(1);
        Ok(Vec::from_iter(
            programs
                .iter()
                .zip(faulty)
                .map(|(own, faulty)| own.differs_from(&faulty)),
        ))
    })?;
    let (mut left, mut chosen) = (BTreeSet::from_iter(0..found.len()), Vec::new());
    let revealed = |left: &BTreeSet<usize>, program: usize| {
        Vec::from_iter(
            left.iter()
                .filter_map(|&fault| Some((fault, steps[fault][program]?))),
        )
    };
    while let Some((program, faults)) = (0..programs.len())
        .map(|program| (program, revealed(&left, program)))
        .filter(|own| !own.1.is_empty())
        .min_by_key(|(program, faults)| (Reverse(faults.len()), programs[*program].program.size()))
    {
        left.retain(|fault| faults.iter().all(|own| own.0 != *fault));
        let reveals = faults
            .into_iter()
            .map(|(fault, step)| (found[fault].0, step))
            .collect();
        chosen.push(Witness {
            tried: programs[program].clone(),
            reveals,
        });
    }
    parallel::map(
        calls.workers,
        &chosen,
        |worker, Witness { tried, reveals }| {
            let mut witness = Witness {
                tried: tried.clone(),
                reveals: reveals.clone(),
            };
            for _ in (0..MOST_ROUNDS).take_while(|_| Instant::now() < end) {
                let Some(smaller) = smaller(calls, worker, &witness, targets)? else {
                    break;
                };
                witness = smaller;
            }
            events.advance(reveals.len());
            Ok(witness)
        },
    )
}

/// The smallest of its simpler forms that reveals the same faults.
fn smaller(
    calls: &Calls,
    worker: &Worker,
    witness: &Witness,
    targets: &[Target],
) -> Result<Option<Witness>> {
    let Tried { program, seen, .. } = &*witness.tried;
    let simpler = simpler_programs(program, calls.operations)
        .into_iter()
        .filter(|own| own.size() < program.size());
    let simpler = Vec::from_iter(
        simpler
            .sorted_by_cached_key(Program::size)
            .dedup()
            .take(MOST_CANDIDATES),
    );
    let fails = |seen: &[Seen]| matches!(seen.last(), Some(Seen::Raised(_)));
    let tried = calls
        .on_the_original(worker, &simpler, false)?
        .into_iter()
        .flatten();
    let tried = tried.filter(|own| fails(seen) || !fails(&own.seen));
    let mut left = Vec::from_iter(tried.map(|own| Witness {
        tried: own.into(),
        reveals: BTreeMap::new(),
    }));
    for &target in witness.reveals.keys() {
        let programs = Vec::from_iter(left.iter().map(|own| &own.tried.program));
        let mut faulty = calls
            .with_fault(worker, &programs, targets[target].slot)?
            .into_iter();
        left.retain_mut(|own| {
            let step = faulty
                .next()
                .and_then(|faulty| own.tried.differs_from(&faulty));
            own.reveals.extend(step.map(|step| (target, step)));
            step.is_some()
        });
    }
    Ok(left.into_iter().min_by_key(|own| own.tried.program.size()))
}

fn simpler_programs(program: &Program, operations: &[Operation]) -> Vec<Program> {
    let without = (0..program.steps.len()).map(|step| program.without(step));
    let mut all = Vec::from_iter(without.filter(|own| !own.steps.is_empty()));
    for (at, step) in program.steps.iter().enumerate() {
        for (own, parameter) in operations[step.operation].parameters.iter().enumerate() {
            for value in simpler_values(&step.arguments[own], parameter) {
                all.push_mut(program.clone()).steps[at].arguments[own] = value;
            }
        }
    }
    all
}

fn simpler_values(value: &Value, parameter: &Parameter) -> Vec<Value> {
    let mut all = match (value, parameter.taking(value).map(|own| &own.kind)) {
        (&Value::Integer(own), _) => [
            0,
            1,
            2,
            10,
            own.saturating_abs(),
            own / 1024,
            own / 10,
            own / 2,
        ]
        .map(Value::Integer)
        .into(),
        (&Value::Float(own), _) => [0.0, 1.0, own.trunc()].map(Value::Float).into(),
        (Value::Absent | Value::Boolean(_), _) => vec![Value::Integer(1), Value::Text("a".into())],
        (Value::Character(_), _) => vec![Value::Character('a')],
        (Value::Text(text), kind) => {
            let letters = Vec::from_iter(text.chars());
            let plain = text.replace(|own: char| !own.is_ascii(), "a");
            let of_model = if let Some(Kind::Cell(values)) = kind {
                values.clone()
            } else {
                Vec::new()
            };
            let shorter = without_parts(&letters).map(String::from_iter);
            shorter
                .chain([plain])
                .chain(of_model)
                .map(Value::Text)
                .collect()
        }
        (Value::List(items), Some(Kind::List(item))) => {
            let changed = items.iter().enumerate().flat_map(|(at, own)| {
                let with = move |new| [&items[..at], &[new], &items[at + 1..]].concat();
                simpler_values(own, item).into_iter().map(with)
            });
            without_parts(items)
                .chain(changed)
                .map(Value::List)
                .collect()
        }
        _ => Vec::new(),
    };
    all.push(Value::Omitted);
    all.retain(|own| parameter.taking(own).is_some());
    all
}

/// Without all of it, each half, each quarter and so on, and without each start and each end.
fn without_parts<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let sizes = std::iter::successors(Some(items.len()), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    });
    let parts = sizes.filter(|&size| size > 0).flat_map(|size| {
        (0..items.len())
            .step_by(size.div_ceil(2))
            .map(move |start| start..start + size)
    });
    let ends = (1..items.len()).flat_map(|cut| [0..cut, cut..items.len()]);
    parts
        .chain(ends)
        .map(|part| [&items[..part.start], &items[part.end.min(items.len())..]].concat())
}
