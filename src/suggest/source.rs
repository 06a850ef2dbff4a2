//! Writes programs as source code.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::calls::Tried;
use super::library::{Kind, Library, Operation, Parameter, Seen, Statement};
use super::program::{Step, Value};

/// A step as an expression. `name` gives that of an earlier step's result.
pub fn expression(
    library: &dyn Library,
    operation: &Operation,
    step: &Step,
    name: &dyn Fn(usize) -> String,
) -> String {
    let pairs = operation.parameters.iter().zip(&step.arguments);
    filled(
        &operation.code,
        &Vec::from_iter(pairs.map(|(parameter, value)| argument(library, parameter, value, name))),
    )
}

/// An operation's code with these arguments, in which braces mean nothing.
pub fn filled(code: &str, arguments: &[String]) -> String {
    let (mut text, mut rest, mut named) = (String::new(), code, 0);
    while let Some(letter) = rest.chars().next() {
        let hole = rest.strip_prefix('{').and_then(|own| own.split_once('}'));
        rest = match hole.map(|(inside, after)| (inside, inside.parse::<usize>(), after)) {
            Some((_, Ok(at), after)) if at < arguments.len() => {
                (text, named) = (text + &arguments[at], named.max(at + 1));
                after
            }
            Some(("..", _, after)) => {
                text += &arguments[named..]
                    .iter()
                    .filter(|own| !own.is_empty())
                    .join(", ");
                after
            }
            _ => {
                text.push(letter);
                &rest[letter.len_utf8()..]
            }
        };
    }
    text
}

fn argument(
    library: &dyn Library,
    parameter: &Parameter,
    value: &Value,
    name: &dyn Fn(usize) -> String,
) -> String {
    let inside = match (&parameter.kind, value) {
        (Kind::Either(all), _) => {
            let own = all.iter().find(|own| own.taking(value).is_some());
            own.map_or(String::new(), |own| argument(library, own, value, name))
        }
        (Kind::List(item), Value::List(items)) => items
            .iter()
            .map(|own| argument(library, item, own, name))
            .join(", "),
        (_, Value::Result(step)) => name(*step),
        (_, Value::Absent | Value::Omitted) => String::new(),
        _ => library.literal(value),
    };
    parameter.written.replacen("{}", &inside, 1)
}

/// The statements of a test that expects what the original did at the `checked` steps.
pub fn statements(
    library: &dyn Library,
    operations: &[Operation],
    tried: &Tried,
    checked: &BTreeSet<usize>,
) -> Vec<String> {
    let steps = &tried.program.steps[..=checked.last().copied().unwrap_or(0)];
    let (mut names, mut counts) = (HashMap::new(), HashMap::new());
    for (at, step) in steps
        .iter()
        .enumerate()
        .filter(|(at, _)| steps.iter().any(|own| own.uses(*at)))
    {
        let of_type = operations[step.operation]
            .gives
            .first()
            .filter(|_| step.seen_type.is_empty());
        let stem = variable_for(of_type.unwrap_or(&step.seen_type));
        let count = counts
            .entry(stem.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        names.insert(at, format!("{stem}{count}"));
    }
    let is_changed = |at| {
        let mut uses = steps.iter().flat_map(|step| {
            operations[step.operation]
                .parameters
                .iter()
                .zip(&step.arguments)
        });
        uses.any(|(parameter, value)| {
            matches!(parameter.kind, Kind::Mutable(_)) && *value == Value::Result(at)
        })
    };
    let statement = |(at, step): (usize, &Step)| {
        let operation = &operations[step.operation];
        library.statement(&Statement {
            operation,
            code: expression(library, operation, step, &|step| names[&step].clone()),
            variable: names.get(&at).map(|name| (name.clone(), is_changed(at))),
            expected: Some(&tried.seen[at])
                .filter(|seen| checked.contains(&at) && **seen != Seen::Opaque),
        })
    };
    steps.iter().enumerate().map(statement).collect()
}

/// The last word of a type's name, in lower case.
fn variable_for(of_type: &str) -> String {
    let name = of_type
        .split('<')
        .next()
        .unwrap_or_default()
        .trim_end_matches(|own: char| !own.is_ascii_alphabetic());
    let start = name
        .rfind(|own: char| !own.is_ascii_lowercase())
        .unwrap_or(0);
    match name[start..].trim_start_matches(|own: char| !own.is_ascii_alphabetic()) {
        word if word.len() < 2 => "value".to_owned(),
        word => word.to_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_an_argument_stay_text() {
        let arguments = ["a", "\"{0}{..}\"", "", "b"].map(str::to_owned);
        assert_eq!(
            filled("{{0}: {0}.f({..})}", &arguments),
            "{a: a.f(\"{0}{..}\", b)}"
        );
    }

    #[test]
    fn a_variable_is_named_for_its_type() {
        let names = [
            "a::VersionReq<u8>",
            "java.io.StringReader",
            "str",
            "?",
            "a.CSV",
        ]
        .map(variable_for);
        assert_eq!(names, ["req", "reader", "str", "value", "value"]);
    }
}
