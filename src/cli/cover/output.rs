//! Prints a suite, or what a check found.

use std::borrow::Cow;
use std::io::{self, Write};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::arguments::Format;
use crate::report::sheet::Sheet;
use crate::suites::covering::Findings;
use crate::suites::model::{Model, UNSET};

pub fn suite(
    model: &Model,
    rows: &[Vec<u32>],
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let names = model
        .columns
        .iter()
        .map(|column| column.name.clone())
        .collect_vec();
    let mut turns = model
        .columns
        .iter()
        .map(|column| vec![0; column.values.len()])
        .collect_vec();
    let mut spell = |(at, &value): (usize, &u32)| {
        if value == UNSET {
            return "?".to_owned();
        }
        turns[at][value as usize] += 1;
        model.spell(at, value, turns[at][value as usize] - 1)
    };
    let rows = rows
        .iter()
        .map(|row| row.iter().enumerate().map(&mut spell).collect_vec());
    match format {
        Format::Csv => Sheet::new(out, &names)?.rows(rows),
        Format::Tsv => [names].into_iter().chain(rows).try_for_each(|row| {
            let line = row.iter().map(|cell| tab_separated(cell)).join("\t");
            // A row of empty values would be read back as a blank line, and skipped.
            writeln!(
                out,
                "{}{line}",
                if line.trim().is_empty() { "\"\"" } else { "" }
            )
        }),
        Format::Json => json_list(rows.map(|row| object(names.iter().zip(row))), out),
        Format::PictJson => {
            let pair = |(key, value)| json!({ "key": key, "value": value });
            json_list(
                rows.map(|row| {
                    names
                        .iter()
                        .zip(row)
                        .map(pair)
                        .collect::<Value>()
                        .to_string()
                }),
                out,
            )
        }
    }
}

/// A TSV cell. As in PICT it has no quotes, unless it could not be read back without them.
fn tab_separated(cell: &str) -> Cow<'_, str> {
    let is_left_open = cell.starts_with('"') && cell.matches('"').count() % 2 == 1;
    if cell.contains(['\t', '\n', '\r']) || cell.trim() != cell || is_left_open {
        format!("\"{}\"", cell.replace('"', "\"\"")).into()
    } else {
        cell.into()
    }
}

/// A JSON object, written by hand so that its keys stay in the model's order.
fn object<'a>(cells: impl Iterator<Item = (&'a String, String)>) -> String {
    let mut members = cells.map(|(name, value)| format!("{}: {}", json!(name), json!(value)));
    format!("{{{}}}", members.join(", "))
}

/// A JSON array with an item on each line.
fn json_list(items: impl Iterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "[\n  {}\n]", items.format(",\n  "))
}

/// The three lines of PICT's `/s`.
pub fn statistics(tuples: u64, rows: usize, time: Duration, out: &mut dyn Write) -> io::Result<()> {
    let (minutes, seconds) = (time.as_secs() / 60, time.as_secs() % 60);
    writeln!(out, "Combinations:   {tuples}\nGenerated tests:{rows}")?;
    writeln!(
        out,
        "Generation time:{}:{:02}:{seconds:02}",
        minutes / 60,
        minutes % 60
    )
}

pub fn findings(
    model: &Model,
    findings: &Findings,
    suite: &str,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let named = |&(at, value): &(usize, u32)| (&model.columns[at].name, model.spell(at, value, 0));
    if matches!(format, Format::Json | Format::PictJson) {
        let invalid = findings
            .invalid
            .iter()
            .map(|row| json!({ "line": row.line, "cause": row.message }));
        let missing = findings
            .missing
            .iter()
            .map(|tuple| tuple.iter().map(named).collect::<Value>());
        let all = json!({
            "required": findings.required,
            "missed": findings.missed,
            "missing": missing.collect_vec(),
            "invalid": invalid.collect_vec(),
        });
        return writeln!(out, "{all:#}");
    }
    for row in &findings.invalid {
        writeln!(out, "{}", row.located(suite))?;
    }
    for tuple in &findings.missing {
        let mut cells = tuple
            .iter()
            .map(named)
            .map(|(name, value)| format!("{name} = {}", tab_separated(&value)));
        writeln!(out, "missing: {}", cells.join(", "))?;
    }
    match findings.missed - findings.missing.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "and {more} more"),
    }
}
