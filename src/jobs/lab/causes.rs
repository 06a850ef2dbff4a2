//! Notes for a student whose rows run, but never get far enough to find a fault.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::rows::Row;
use crate::domain::text::{counted, listed};
use crate::domain::verdict::Status;
use crate::jobs::grading::Findings;
use crate::subject::config::Unit;

const EXAMPLES: usize = 3;
const EXAMPLE_LENGTH: usize = 30;

/// `rows` are those that the positions in `findings` refer to.
pub fn of(findings: &Findings, rows: &[&Row], units: &[Unit]) -> Vec<String> {
    let mut unparsed = BTreeMap::<&str, Vec<&str>>::new();
    for (row, message) in &findings.unparsed {
        let (unit, values) = rows[*row];
        let names = units[*unit]
            .frames
            .parameters
            .iter()
            .map(|own| own.name.as_str());
        let named = names
            .zip(values)
            .filter(|(name, _)| message.starts_with(name));
        if let Some((name, value)) = named.max_by_key(|(name, _)| name.len()) {
            unparsed.entry(name).or_default().push(value);
        }
    }
    let mut notes = unparsed
        .iter()
        .map(|(name, values)| describe_unparsed(name, values))
        .collect_vec();
    if findings.has_only_errors && !findings.statuses.contains(&Status::Detected) {
        notes.push(
            "even without a fault, every row ends in an error; check how its values are written"
                .into(),
        );
    }
    notes
}

fn describe_unparsed(parameter: &str, values: &[&str]) -> String {
    let examples = values.iter().unique().map(|value| {
        format!(
            "{:?}",
            String::from_iter(value.chars().take(EXAMPLE_LENGTH))
        )
    });
    let is_number = |value: &&str| value.replace([',', ' '], "").parse::<f64>().is_ok();
    let advice = if values.iter().any(is_number) {
        ". Write 1.5 for 1,5, 5 for 5.0 and 1000 for 1,000, and keep within the type's range"
    } else {
        ""
    };
    format!(
        "`{parameter}` does not parse as its type in {}, so the call is never made: {}{advice}",
        counted(values.len(), "row"),
        listed(examples, EXAMPLES)
    )
}
