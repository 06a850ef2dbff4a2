//! Notes on why a student's rows may find less than they expect: how their values are written.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use unicode_normalization::is_nfc;

use super::rows::Row;
use super::submission::Submission;
use crate::domain::action::Action;
use crate::domain::text::{counted, listed};
use crate::domain::verdict::Status;
use crate::jobs::grading::Findings;
use crate::subject::config::Unit;
use crate::suites::model::Parameter;

const EXAMPLES: usize = 3;
const EXAMPLE_LENGTH: usize = 30;

/// `rows` are those that the positions in `findings` refer to. `models` has each unit's parameters
/// with the lab's own values.
pub fn of(
    findings: &Findings,
    submission: &Submission,
    rows: &[&Row],
    units: &[Unit],
    models: &[Vec<Parameter>],
) -> Vec<String> {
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
    if findings
        .statuses
        .iter()
        .any(|&status| status != Status::Detected)
    {
        let mut suspects = BTreeMap::<_, Vec<&str>>::new();
        for (unit, values) in &submission.rows {
            for (parameter, value) in models[*unit].iter().zip(values) {
                if let Some(form) = odd_form(value, parameter, &units[*unit])
                    && !unparsed.contains_key(&*parameter.name)
                {
                    suspects
                        .entry((&parameter.name, form))
                        .or_default()
                        .push(value);
                }
            }
        }
        notes.extend(suspects.iter().map(|((name, form), values)| {
            format!(
                "`{name}` has {form}, which the program gets as written: {}",
                examples(values)
            )
        }));
    }
    if findings.has_only_errors && !findings.statuses.contains(&Status::Detected) {
        notes.push(
            "even without a fault, every row ends in an error; check how its values are written"
                .into(),
        );
    }
    notes
}

/// What a spreadsheet or an editor may have done to the value, unless the lab's own values have that
/// form too. The value is never corrected, since it may be meant as a test.
fn odd_form(value: &str, parameter: &Parameter, unit: &Unit) -> Option<&'static str> {
    static SEPARATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-?\d+(?:,\d+|(?:[,.\s]\d{3})+(?:[,.]\d+)?)$").expect("a valid pattern")
    });
    let numbers = || {
        parameter
            .values
            .iter()
            .filter(|own| own.parse::<f64>().is_ok())
    };
    let is_whole = || numbers().count() > 0 && numbers().all(|own| !own.contains('.'));
    let form = |value: &str| {
        if value.contains(['\u{a0}', '\u{202f}']) {
            Some("a no-break space")
        } else if value.trim() != value {
            Some("blanks around a value")
        } else if !is_nfc(value) {
            Some("an accent that is stored apart from its letter")
        } else if SEPARATED.is_match(value)
            && numbers().count() > 0
            && (value.parse::<f64>().is_err() || is_whole())
        {
            Some("a decimal comma or a separator of thousands")
        } else if value.ends_with(".0") && is_whole() && !matches!(unit.action, Action::Call(_)) {
            // A call says for itself whether it takes such a number.
            Some("a whole number with a decimal point")
        } else {
            None
        }
    };
    form(value).filter(|&odd| parameter.values.iter().all(|own| form(own) != Some(odd)))
}

fn examples(values: &[&str]) -> String {
    let short = |value: &&str| {
        format!(
            "{:?}",
            String::from_iter(value.chars().take(EXAMPLE_LENGTH))
        )
    };
    listed(values.iter().unique().map(short), EXAMPLES)
}

fn describe_unparsed(parameter: &str, values: &[&str]) -> String {
    let is_number = |value: &&str| value.replace([',', ' '], "").parse::<f64>().is_ok();
    let advice = if values.iter().any(is_number) {
        ". Write 1.5 for 1,5, 5 for 5.0 and 1000 for 1,000, and keep within the type's range"
    } else {
        ""
    };
    format!(
        "`{parameter}` does not parse as its type in {}, so the call is never made: {}{advice}",
        counted(values.len(), "row"),
        examples(values)
    )
}
