//! A suite as a Rust test file, with the original's outputs as expectations. Values and outputs
//! go in as literals only.

// These two are copied into the file as text. They are modules here so that they are linted.
#[cfg(test)]
#[allow(dead_code)]
mod checks;
#[cfg(test)]
#[allow(dead_code)]
#[path = "../runtime/values.rs"]
mod values;

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use proc_macro2::Literal;

use super::calls::as_call;
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::template::Piece;
use crate::lang::exported_rows::{action, tests_by_unit};
use crate::store::{Output, Pool, PoolUnit, Run};

const MODULES: [(&str, &str); 2] = [
    ("checks", include_str!("checks.rs")),
    ("values", include_str!("../runtime/values.rs")),
];

/// `tests` are ascending positions in a pool of units.
pub fn test_file(run: &Run, suite: &str, tests: &[u32]) -> Result<String> {
    let pool = &run.pool;
    let mut file = format!(
        "//! The {suite} suite of {:?}, written by `seed export`. Each test expects what the program did\n\
         //! when the suite was chosen, right or wrong. Save this file in the crate's `tests` folder.\n\n\
         #![allow(warnings, clippy::all, clippy::pedantic)]\n",
        run.subject
    );
    let mut names = BTreeSet::new();
    for (number, (unit, tests)) in tests_by_unit(pool, tests).enumerate() {
        for test in tests {
            let mut name = identifier(&pool.tests[test].name);
            while !names.insert(name.clone()) {
                name.push('_');
            }
            file += &one_test(pool, test, &name, (number, action(unit)?));
        }
        if let Action::Call(pieces) = action(unit)? {
            file += &caller(number, unit, pieces);
        }
    }
    if !pool.masks.is_empty() {
        file += &masking(&pool.masks);
    }
    for (name, source) in MODULES {
        let _ = write!(file, "\nmod {name} {{\n{}}}\n", indented(source));
    }
    Ok(file)
}

/// What the user must do besides saving the file, to follow a semicolon.
pub fn needs(run: &Run) -> Option<&'static str> {
    (!run.pool.masks.is_empty()).then_some("their masks need `cargo add --dev regex`")
}

fn one_test(pool: &Pool, test: usize, name: &str, (unit, action): (usize, &Action)) -> String {
    let row = pool
        .values(test)
        .into_iter()
        .map(|(_, value)| value)
        .collect_vec();
    let mut observed = match action {
        Action::Call(_) => format!("checks::call({name:?}, call{unit}, &{row:?})"),
        Action::Command(words) => {
            let mut words = words.iter().map(|pieces| word(pieces, &row, pool));
            format!("checks::command({name:?}, &[{}])", words.join(", "))
        }
        Action::Requests(_) => String::new(),
    };
    if !pool.masks.is_empty() {
        observed = format!("masked({observed})");
    }
    let expected = pool.tests[test]
        .output
        .map(|output| expectation(&pool.outputs[output]));
    format!(
        "\n#[test]\nfn {name}() {{\n    {observed}\n        .is({});\n}}\n",
        expected.unwrap_or_default()
    )
}

fn expectation(output: &Output) -> String {
    // Without the run's memory cap, an allocation that fails is a crash like any other.
    let ending = output.ending.replace("memory", "crash");
    match str::from_utf8(output.bytes()) {
        Ok(text) => format!("{ending:?}, {text:?}"),
        Err(_) => format!("{ending:?}, {}", Literal::byte_string(output.bytes())),
    }
}

fn word(pieces: &[Piece], row: &[&str], pool: &Pool) -> String {
    let binary = format!(
        "CARGO_BIN_EXE_{}",
        pool.binary.as_deref().unwrap_or_default()
    );
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => format!("{text:?}"),
        Piece::Value { parameter, .. } => format!("{:?}", row.get(*parameter).unwrap_or(&"")),
        Piece::Binary => format!("env!({binary:?})"),
    });
    match &parts.collect_vec()[..] {
        [part] => part.clone(),
        parts => format!("concat!({})", parts.join(", ")),
    }
}

fn caller(number: usize, unit: &PoolUnit, pieces: &[Piece]) -> String {
    let names = unit
        .frames
        .parameters
        .iter()
        .map(|parameter| &parameter.name)
        .collect_vec();
    let call = as_call(pieces, "value");
    format!(
        "
fn call{number}(row: &[&'static str]) -> String {{
    use values::{{Debugged, Output, Verbatim}};
    const NAMES: &[&str] = &{names:?};
    macro_rules! value {{
        ($at:literal, $as_type:ty) => {{
            values::value::<$as_type, _>(row[$at], NAMES[$at])
        }};
    }}
    (&Output(&{{
        {call}
    }}))
        .text()
}}
"
    )
}

fn masking(masks: &[String]) -> String {
    format!(
        "
fn masked(mut observed: checks::Observed) -> checks::Observed {{
    for mask in &{masks:?} {{
        let mask = regex::bytes::Regex::new(mask).unwrap();
        observed.1 = mask.replace_all(&observed.1, &[][..]).into_owned();
    }}
    observed
}}
"
    )
}

fn identifier(test: &str) -> String {
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '_'
        }
    };
    format!("test_{}", test.chars().map(plain).collect::<String>())
}

fn indented(source: &str) -> String {
    let line = |line| format!("    {line}").trim_end().to_owned() + "\n";
    source.lines().map(line).collect()
}
