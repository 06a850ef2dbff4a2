//! Flags that are written as keys of a TOML file: in a study file, or under `[run]` in `seed.toml`.

use clap::{Arg, ArgAction};
use itertools::Itertools;
use toml::Value;

/// The flag that a key stands for, without its dashes.
pub fn flag(key: &str) -> String {
    key.to_lowercase().replace('_', "-")
}

/// A single value counts as a list of one.
pub fn items(value: &Value) -> Vec<Value> {
    value
        .as_array()
        .cloned()
        .unwrap_or_else(|| vec![value.clone()])
}

/// A value as it would be typed on a command line.
pub fn word(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The arguments that give a flag this value. None if the flag is a switch, and the value is not
/// true or false.
pub fn arguments(argument: &Arg, value: &Value) -> Option<Vec<String>> {
    let flag = argument.get_long()?;
    match (argument.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_on)) => {
            Some(Vec::from_iter(is_on.then(|| format!("--{flag}"))))
        }
        (ArgAction::SetTrue, _) => None,
        _ => Some(Vec::from_iter(
            items(value)
                .iter()
                .map(|item| format!("--{flag}={}", word(item))),
        )),
    }
}

/// The first paragraph of clap's message; the rest is advice for a command line.
pub fn without_usage(error: &clap::Error) -> String {
    let message = error.to_string();
    let lines = message.trim_start_matches("error: ").lines();
    lines
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .join(" ")
}
