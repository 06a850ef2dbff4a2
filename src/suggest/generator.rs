//! Makes up programs: new ones from the subject's literals, and variations of those that did something new.

use std::collections::{HashMap, HashSet};

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::library::{Kind, Operation, Parameter};
use super::literals::Literals;
use super::mutation::Mutator;
use super::program::{Program, Step, Value};

const MOST_STEPS: usize = 14;
/// How many calls deep the making of one argument may go.
const DEEPEST: usize = 3;
const EXAMPLES_OF_A_TYPE: usize = 64;
const TEXTS_TRIED_FIRST: usize = 6000;
/// An operation that has run away this often gets no more large numbers.
const RUNAWAYS_BEFORE_CARE: usize = 2;
const LARGE: i128 = 5000;

pub struct Generator<'a> {
    pub operations: &'a [Operation],
    pub rng: ChaCha8Rng,
    literals: &'a Literals,
    /// Those whose every argument can be made.
    callable: Vec<usize>,
    /// By type: the operations that give it, those that take it, and programs that end by making one.
    makers: HashMap<&'a str, Vec<usize>>,
    users: HashMap<&'a str, Vec<usize>>,
    examples: HashMap<String, Vec<Program>>,
    runaways: Vec<usize>,
}

impl<'a> Generator<'a> {
    pub fn new(operations: &'a [Operation], literals: &'a Literals, seed: u64) -> Generator<'a> {
        let (mut makers, mut users) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let (mut callable, mut left) = (Vec::new(), Vec::from_iter(0..operations.len()));
        loop {
            let has_arguments = |at: &mut usize| {
                operations[*at]
                    .parameters
                    .iter()
                    .filter_map(Parameter::object)
                    .all(|of| makers.contains_key(of))
            };
            let new = Vec::from_iter(left.extract_if(.., has_arguments));
            if new.is_empty() {
                break;
            }
            for &at in &new {
                let Operation {
                    gives, parameters, ..
                } = &operations[at];
                for given in gives
                    .iter()
                    .map(String::as_str)
                    .chain(gives.first().map(|_| ""))
                {
                    makers.entry(given).or_default().push(at);
                }
                let likeliest = parameters.iter().map(|own| match &own.kind {
                    Kind::Either(all) => all.first().unwrap_or(own),
                    _ => own,
                });
                for taken in likeliest.filter_map(Parameter::object) {
                    users.entry(taken).or_default().push(at);
                }
            }
            callable.extend(
                new.into_iter()
                    .filter(|&at| !operations[at].path.is_empty()),
            );
        }
        Generator {
            rng: ChaCha8Rng::seed_from_u64(seed),
            runaways: vec![0; operations.len()],
            examples: HashMap::new(),
            operations,
            literals,
            callable,
            makers,
            users,
        }
    }

    /// The positions of the subject's own operations that it can call.
    pub fn callable(&self) -> &[usize] {
        &self.callable
    }

    /// The calls that the subject's code makes with literals, and one more of each operation. Since tests often
    /// keep their texts in tables, those are also given to each operation that could take them first.
    pub fn first_programs(&mut self) -> Vec<Program> {
        let (operations, literals, mut calls) = (self.operations, self.literals, Vec::new());
        let takes_text = |&&at: &&usize| {
            let first = operations[at].parameters.first();
            first.is_some_and(|own| own.taking(&Value::Text(String::new())).is_some())
        };
        let readers = Vec::from_iter(self.callable.iter().filter(takes_text));
        for text in literals
            .texts
            .iter()
            .take(TEXTS_TRIED_FIRST / readers.len().max(1))
        {
            calls.extend(
                readers
                    .iter()
                    .map(|&&at| (at, vec![Value::Text(text.clone())])),
            );
        }
        for &at in &self.callable {
            // A constructor is called by the name of its class.
            let mut names = operations[at]
                .path
                .rsplit([':', '.'])
                .filter(|own| !own.is_empty())
                .take(2);
            let known = names
                .find_map(|name| literals.calls.get(name))
                .into_iter()
                .flatten();
            calls.extend(known.cloned().chain([Vec::new()]).map(|given| (at, given)));
        }
        let none = Literals::default();
        let program = |(at, given): (usize, Vec<Value>)| {
            let (mut program, mut given) = (self.call_of(at, &none)?, given.into_iter().peekable());
            for (argument, parameter) in program
                .steps
                .last_mut()?
                .arguments
                .iter_mut()
                .zip(&operations[at].parameters)
            {
                let value = given.next_if(|own| parameter.taking(own).is_some());
                let value = value.or(parameter.taking(&Value::Omitted).map(|_| Value::Omitted));
                *argument = value.unwrap_or(argument.clone());
            }
            Some(program)
        };
        calls.into_iter().filter_map(program).collect()
    }

    /// Notes the results of a program that has done something new, to start others from.
    pub fn learn(&mut self, program: &Program) {
        for (at, step) in program.steps.iter().enumerate().take(MOST_STEPS / 2) {
            for given in self
                .types_of(step)
                .map(str::to_owned)
                .collect::<HashSet<_>>()
            {
                let known = self.examples.entry(given).or_default();
                if known.len() == EXAMPLES_OF_A_TYPE {
                    known.remove(0);
                }
                known.push(program.up_to(at));
            }
        }
    }

    pub fn note_runaway(&mut self, program: &Program) {
        for step in program.steps.iter().filter(|step| has_large_number(step)) {
            self.runaways[step.operation] += 1;
        }
    }

    pub fn may_run_away(&self, program: &Program) -> bool {
        let mut steps = program.steps.iter();
        steps.any(|step| {
            self.runaways[step.operation] >= RUNAWAYS_BEFORE_CARE && has_large_number(step)
        })
    }

    fn types_of<'s>(&self, step: &'s Step) -> impl Iterator<Item = &'s str> + use<'a, 's>
    where
        'a: 's,
    {
        let declared = self.operations[step.operation]
            .gives
            .iter()
            .map(String::as_str);
        declared.chain(Some(&*step.seen_type).filter(|own| !own.is_empty()))
    }

    pub fn any_call(&mut self, near: &Literals) -> Option<Program> {
        let operation = *self.callable.choose(&mut self.rng)?;
        self.call_of(operation, near)
    }

    pub fn call_of(&mut self, operation: usize, near: &Literals) -> Option<Program> {
        let mut program = Program::default();
        self.add_call(&mut program, operation, near, 0)
            .map(|_| program)
    }

    /// `wanted` are operations that are worth adding.
    pub fn variation(
        &mut self,
        parent: &Program,
        wanted: &[usize],
        near: &Literals,
    ) -> Option<Program> {
        let mut program = parent.clone();
        let is_row = matches!(
            self.operations[parent.steps[0].operation]
                .parameters
                .first(),
            Some(Parameter {
                kind: Kind::Cell(_),
                ..
            })
        );
        for _ in 0..1
            << self
                .rng
                .random_range(0..3u8)
                .saturating_sub(self.rng.random_range(0..2))
        {
            let at = self.rng.random_range(0..program.steps.len());
            match self.rng.random_range(0..if is_row { 1 } else { 20 }) {
                0..12 if self.change_argument(&mut program, near).is_some() => {}
                0..16 => self.add_use(&mut program, wanted, near)?,
                16..19 => {
                    let rest = program.steps.split_off(at + 1);
                    self.add_use(&mut program, &[], near)?;
                    program.append(&rest, at + 1);
                }
                _ => program = Some(program.without(at)).filter(|own| !own.steps.is_empty())?,
            }
        }
        (program.steps.len() <= MOST_STEPS).then_some(program)
    }

    fn change_argument(&mut self, program: &mut Program, near: &Literals) -> Option<()> {
        let places = program
            .steps
            .iter()
            .enumerate()
            .flat_map(|(at, step)| (0..step.arguments.len()).map(move |own| (at, own)));
        let places = Vec::from_iter(places);
        let is_literal = |(at, own): (usize, usize)| {
            !matches!(program.steps[at].arguments[own], Value::Result(_))
        };
        let (at, own) = *places
            .choose_weighted(
                &mut self.rng,
                |&place| if is_literal(place) { 6 } else { 1 },
            )
            .ok()?;
        let (parameter, rest) = (
            &self.operations[program.steps[at].operation].parameters[own],
            program.steps.split_off(at),
        );
        // Like arguments are often what a comparison needs.
        let others = rest
            .iter()
            .chain(&program.steps)
            .flat_map(|step| &step.arguments);
        let others = others.filter(|other| {
            !matches!(other, Value::Result(_) | Value::List(_)) && parameter.taking(other).is_some()
        });
        let twin = others
            .choose(&mut self.rng)
            .filter(|_| self.rng.random_bool(0.12))
            .cloned();
        let old = twin.as_ref().unwrap_or(&rest[0].arguments[own]);
        let keeps = twin.is_some() && self.rng.random_bool(0.4);
        let new = if keeps {
            twin.clone()
        } else {
            self.changed(program, parameter, old, near)
        };
        let position = program.steps.len();
        program.append(&rest, at);
        program.steps[position].arguments[own] = new?;
        Some(())
    }

    fn changed(
        &mut self,
        program: &mut Program,
        parameter: &Parameter,
        old: &Value,
        near: &Literals,
    ) -> Option<Value> {
        let is_kept = !matches!(old, Value::Absent | Value::Omitted) && self.rng.random_bool(0.88);
        let Some(own) = parameter.taking(old).filter(|_| is_kept) else {
            return self.value(program, parameter, near, 1);
        };
        let mut mutator = Mutator {
            rng: &mut self.rng,
            literals: [self.literals, near],
        };
        Some(match (&own.kind, old) {
            (&Kind::Integer(least, greatest), &Value::Integer(old)) => {
                Value::Integer(mutator.changed_integer(old, least, greatest))
            }
            (Kind::Text, Value::Text(old)) => Value::Text(mutator.changed_text(old)),
            (Kind::Cell(_), Value::Text(old)) if mutator.rng.random_bool(0.6) => {
                Value::Text(match old.parse() {
                    Ok(number) => mutator
                        .changed_integer(number, i64::MIN.into(), i64::MAX.into())
                        .to_string(),
                    Err(_) if old.parse::<f64>().is_ok() => mutator.float().to_string(),
                    Err(_) => mutator.changed_text(old),
                })
            }
            (Kind::List(item), Value::List(items)) if !items.is_empty() => {
                let (mut items, at) = (items.clone(), self.rng.random_range(0..items.len()));
                match self.rng.random_range(0..4) {
                    0 => drop(items.remove(at)),
                    1 if items.len() < MOST_STEPS => {
                        items.insert(at, self.value(program, item, near, 1)?)
                    }
                    _ => items[at] = self.changed(program, item, &items[at], near)?,
                }
                Value::List(items)
            }
            _ => return self.value(program, own, near, 1),
        })
    }

    /// Adds a call that takes an earlier result, if there is one.
    fn add_use(&mut self, program: &mut Program, wanted: &[usize], near: &Literals) -> Option<()> {
        let types = Vec::from_iter(program.steps.iter().flat_map(|step| self.types_of(step)));
        let users = Vec::from_iter(types.iter().filter_map(|own| self.users.get(own)));
        let choices = match users.choose(&mut self.rng) {
            _ if !wanted.is_empty() && self.rng.random_bool(0.3) => wanted,
            Some(users) if self.rng.random_bool(0.9) => users,
            _ => &self.callable,
        };
        let operation = *choices.choose(&mut self.rng)?;
        self.add_call(program, operation, near, 0).map(drop)
    }

    fn add_call(
        &mut self,
        program: &mut Program,
        operation: usize,
        near: &Literals,
        depth: usize,
    ) -> Option<Value> {
        let parameters = self.operations[operation].parameters.iter();
        let arguments = parameters
            .map(|own| self.value(program, own, near, depth))
            .collect::<Option<_>>()?;
        program.steps.push(Step {
            operation,
            arguments,
            seen_type: String::new(),
        });
        Some(Value::Result(program.steps.len() - 1))
    }

    fn value(
        &mut self,
        program: &mut Program,
        parameter: &Parameter,
        near: &Literals,
        depth: usize,
    ) -> Option<Value> {
        let mut mutator = Mutator {
            rng: &mut self.rng,
            literals: [self.literals, near],
        };
        Some(match &parameter.kind {
            Kind::Boolean => Value::Boolean(mutator.rng.random()),
            &Kind::Integer(least, greatest) => Value::Integer(mutator.integer(least, greatest)),
            Kind::Float => Value::Float(mutator.float()),
            Kind::Character => Value::Character(mutator.character()),
            Kind::Text => Value::Text(mutator.text()),
            Kind::Cell(values) => Value::Text(values.choose(mutator.rng)?.clone()),
            Kind::Absent => Value::Absent,
            Kind::Omitted => Value::Omitted,
            Kind::List(item) => {
                let items = (0..self.rng.random_range(0..4))
                    .filter_map(|_| self.value(program, item, near, depth + 1));
                Value::List(items.collect())
            }
            Kind::Either(all) => {
                // The earlier are the likelier.
                let at = self
                    .rng
                    .random_range(0..all.len())
                    .min(self.rng.random_range(0..all.len()));
                return all
                    .iter()
                    .cycle()
                    .skip(at)
                    .take(all.len())
                    .find_map(|own| self.value(program, own, near, depth));
            }
            Kind::Object(of) | Kind::Mutable(of) => return self.object(program, of, near, depth),
        })
    }

    fn object(
        &mut self,
        program: &mut Program,
        of: &str,
        near: &Literals,
        depth: usize,
    ) -> Option<Value> {
        let steps = program.steps.iter().enumerate();
        let made = Vec::from_iter(
            steps.filter(|(_, step)| self.types_of(step).any(|own| of.is_empty() || own == of)),
        );
        let latest = made.last().filter(|_| self.rng.random_bool(0.5));
        if let Some((at, _)) = latest
            .or(made.choose(&mut self.rng))
            .filter(|_| self.rng.random_bool(0.75))
        {
            return Some(Value::Result(*at));
        }
        let example = self
            .examples
            .get(of)
            .and_then(|known| known.choose(&mut self.rng));
        if let Some(example) = example.filter(|_| depth >= DEEPEST || self.rng.random_bool(0.6)) {
            program.append(&example.steps, 0);
            return Some(Value::Result(program.steps.len() - 1));
        }
        // Those that need the fewest others come first.
        let makers = self
            .makers
            .get(of)
            .filter(|_| depth <= DEEPEST && program.steps.len() < MOST_STEPS)?;
        let at = (0..=depth + 1)
            .map(|_| self.rng.random_range(0..makers.len()))
            .min()?;
        self.add_call(program, makers[at], near, depth + 1)
    }
}

fn has_large_number(step: &Step) -> bool {
    step.values().any(|value| match value {
        Value::Integer(own) => own.unsigned_abs() > LARGE.unsigned_abs(),
        _ => false,
    })
}
