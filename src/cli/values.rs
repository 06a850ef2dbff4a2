//! Readers of the values that flags take.

use std::time::Duration;

use crate::domain::fault::Class;
use crate::domain::share::Count;
use crate::domain::text;
use crate::operators::OPERATORS;
use crate::suites::model::limits::MAX_STRENGTH;

pub fn jobs() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=1024)
}

pub fn strength() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(2..=MAX_STRENGTH as i64)
}

pub fn percentage(typed: &str) -> Result<f64, String> {
    let number = typed.trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or_else(|| "give a percentage from 0 to 100".into())
}

pub fn count(typed: &str) -> Result<Count, String> {
    match typed.parse() {
        Ok(0) => Err("with no faults there is nothing to find; give 1 or more, or `all`".into()),
        Ok(number) => Ok(Count::Exactly(number)),
        Err(_) if typed.eq_ignore_ascii_case("all") => Ok(Count::All),
        Err(_) => Err("give a whole number of faults, or `all`".into()),
    }
}

/// What one word of `--classes` stands for.
#[derive(Clone, Debug)]
pub struct Classes(pub Vec<Class>);

pub fn class(typed: &str) -> Result<Classes, String> {
    let typed = typed.trim();
    if typed.eq_ignore_ascii_case("all") {
        return Ok(Classes(Class::all().collect()));
    }
    Class::parse(typed)
        .map(|class| Classes(vec![class]))
        .ok_or_else(|| {
            let names: Vec<&str> = Class::all().map(Class::name).collect();
            let guess = text::suggestion(typed, names.iter().copied());
            format!(
                "there is no such class.{guess} The classes are 1 to {}: {}; or give `all`",
                names.len(),
                names.join(", ")
            )
        })
}

pub fn classes_help() -> String {
    let lines = OPERATORS.iter().map(|operator| {
        let (class, (before, after)) = (operator.class, operator.example);
        format!(
            "\n{:>2} {}: {} (`{before}` to `{after}`)",
            class.number(),
            class.name(),
            operator.changes
        )
    });
    format!(
        "Only these classes, by number or name: 1,3,string; or `all` [default: 1 to 12]\n{}",
        lines.collect::<String>()
    )
}

pub fn time(typed: &str) -> Result<Duration, String> {
    const LONGEST: f64 = 24.0 * 3600.0;
    let (number, unit) = typed.split_at(typed.find(char::is_alphabetic).unwrap_or(typed.len()));
    let scale = match &*unit.to_lowercase() {
        "" | "s" => Some(1.0),
        "m" | "min" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    };
    let seconds = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(scale)
        .map(|(number, scale)| number * scale);
    let seconds = seconds.filter(|&own| own > 0.0 && own <= LONGEST);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a time of up to a day, such as 90s, 5m or 1h".into())
}

pub fn variable(typed: &str) -> Result<(String, String), String> {
    match typed.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("give NAME=VALUE".into()),
    }
}
