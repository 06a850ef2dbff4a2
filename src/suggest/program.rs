//! A program: a few calls, each with literals and the results of earlier ones as its arguments.

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Character(char),
    Text(String),
    List(Vec<Value>),
    Absent,
    Omitted,
    /// That of the step at this position.
    Result(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: usize,
    pub arguments: Vec<Value>,
    /// The type that its result was seen to have, in a language that does not declare it.
    pub seen_type: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub steps: Vec<Step>,
}

/// Part steps, and the words of a step. No value holds either, nor a zero.
pub const SEPARATORS: [&str; 2] = ["\u{1e}", "\u{1f}"];

pub fn is_allowed(letter: char) -> bool {
    !matches!(letter, '\0' | '\u{1d}'..='\u{1f}')
}

impl Value {
    /// Itself, then all that it holds.
    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Value::List(items) => [self]
                .into_iter()
                .chain(items.iter().flat_map(Value::parts))
                .collect(),
            _ => vec![self],
        }
    }

    fn renumber(&mut self, new: &dyn Fn(usize) -> usize) {
        match self {
            Value::Result(step) => *step = new(*step),
            Value::List(items) => items.iter_mut().for_each(|item| item.renumber(new)),
            _ => {}
        }
    }

    /// A letter for its kind, then its content. A list's items follow it.
    fn word(&self) -> String {
        match self {
            Value::Boolean(own) => format!("b{own}"),
            Value::Integer(own) => format!("i{own}"),
            Value::Float(own) => format!("f{own:?}").replace("inf", "Infinity"),
            Value::Character(own) => format!("c{own}"),
            Value::Text(own) => format!("t{own}"),
            Value::List(items) => format!("l{}", items.len()),
            Value::Absent | Value::Omitted => "n".to_owned(),
            Value::Result(step) => format!("v{step}"),
        }
    }

    /// Roughly, how much there is to read.
    fn size(&self) -> usize {
        match self {
            Value::Omitted => 0,
            // A reader would ask why there is no value.
            Value::Absent => 12,
            Value::Text(own) => {
                2 + own
                    .chars()
                    .map(|letter| if letter.is_ascii_graphic() { 2 } else { 3 })
                    .sum::<usize>()
            }
            Value::Integer(own) => {
                2 + (128 - own.unsigned_abs().leading_zeros()) as usize / 2 + usize::from(*own < 0)
            }
            other => other.word().len(),
        }
    }
}

impl Step {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().flat_map(Value::parts)
    }

    pub fn uses(&self, step: usize) -> bool {
        self.values().any(|value| *value == Value::Result(step))
    }
}

impl Program {
    /// Each step is its operation's id, and a word for each value.
    pub fn encoded<'a>(&self, id_of: impl Fn(usize) -> &'a str) -> String {
        let words = |step: &Step| {
            let id = id_of(step.operation).to_owned();
            [id].into_iter()
                .chain(step.values().map(Value::word))
                .join(SEPARATORS[1])
        };
        self.steps.iter().map(words).join(SEPARATORS[0])
    }

    pub fn size(&self) -> usize {
        let values = self.steps.iter().flat_map(Step::values);
        values.map(Value::size).sum::<usize>() + 20 * self.steps.len()
    }

    pub fn up_to(&self, last: usize) -> Program {
        Program {
            steps: self.steps[..=last].to_vec(),
        }
    }

    /// Adds steps that are numbered as they were in their own program, from `first` on.
    pub fn append(&mut self, steps: &[Step], first: usize) {
        let start = self.steps.len();
        for mut step in steps.iter().cloned() {
            let new = |old| {
                if old < first {
                    old
                } else {
                    old - first + start
                }
            };
            step.arguments
                .iter_mut()
                .for_each(|value| value.renumber(&new));
            self.steps.push(step);
        }
    }

    /// Without a step, and without all that need its result.
    pub fn without(&self, dropped: usize) -> Program {
        let (mut gone, mut kept) = (vec![dropped], self.steps[..dropped].to_vec());
        for (at, step) in self.steps.iter().enumerate().skip(dropped + 1) {
            if gone.iter().any(|&own| step.uses(own)) {
                gone.push(at);
            } else {
                let (mut step, new) = (step.clone(), |old| {
                    old - gone.partition_point(|&own| own < old)
                });
                step.arguments
                    .iter_mut()
                    .for_each(|value| value.renumber(&new));
                kept.push(step);
            }
        }
        Program { steps: kept }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step's operation is its first position, and it uses these results.
    fn program(uses: &[&[usize]]) -> Program {
        let step = |(operation, used): (usize, &&[usize])| Step {
            operation,
            arguments: vec![Value::List(
                used.iter().map(|&step| Value::Result(step)).collect(),
            )],
            seen_type: String::new(),
        };
        Program {
            steps: uses.iter().enumerate().map(step).collect(),
        }
    }

    fn shown(program: &Program) -> String {
        let step = |step: &Step| {
            format!(
                "{}({})",
                step.operation,
                step.values().skip(1).map(Value::word).join(",")
            )
        };
        program.steps.iter().map(step).join(" ")
    }

    #[test]
    fn a_step_takes_its_users_with_it_and_the_rest_keep_their_results() {
        let whole = program(&[&[], &[], &[0], &[1], &[2], &[1, 3]]);
        assert_eq!(shown(&whole.without(0)), "1() 3(v0) 5(v0,v1)");
    }

    #[test]
    fn appended_steps_keep_their_results() {
        let (whole, mut start) = (program(&[&[], &[0], &[0, 1]]), program(&[&[], &[]]));
        start.append(&whole.steps[1..], 1);
        assert_eq!(shown(&start), "0() 1() 1(v0) 2(v0,v2)");
    }
}
