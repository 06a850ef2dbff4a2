//! Warns of what a spreadsheet leaves in a table or an AllPairs model besides its values. All of it is
//! still used as typed, since an odd value may be the very point of a test.

use std::sync::LazyLock;

use regex::Regex;

use super::names::excerpt;
use super::{Frames, ModelError};
use crate::domain::text::is_total;

/// A decimal comma, thousands set apart, or digits of another script.
static DISPLAYED_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^-?([0-9]+,[0-9]+|[0-9]{1,3}([,.\u{a0}\u{202f}][0-9]{3})+[,.][0-9]+|[0-9]{1,3}([,\u{a0}\u{202f}][0-9]{3})+|[\d.．]*[\d&&[^0-9]][\d.．]*)$";
    Regex::new(pattern).expect("a valid pattern")
});

/// A column's name, and its cells from the top.
pub type Cells<'a> = (&'a str, Vec<&'a str>);

pub fn columns_of(table: &Frames) -> Vec<Cells<'_>> {
    let columns = table.parameters.iter().enumerate().map(|(at, parameter)| {
        let cells = table
            .frames
            .iter()
            .map(|frame| &*parameter.values[frame.values[at] as usize]);
        (&*parameter.name, cells.collect())
    });
    columns.collect()
}

pub fn all(columns: &[Cells]) -> Vec<ModelError> {
    let displayed = columns.iter().filter_map(|(name, cells)| {
        let cell = cells.iter().find(|cell| DISPLAYED_NUMBER.is_match(cell))?;
        Some(ModelError::whole_file(format!(
            "`{}` under `{}` is passed as typed; if it is a number, write it like 1234.5",
            excerpt(cell),
            excerpt(name)
        )))
    });
    units_and_totals(columns)
        .into_iter()
        .chain(displayed)
        .collect()
}

pub fn units_and_totals(columns: &[Cells]) -> Vec<ModelError> {
    let is_number = |cell: &&str| cell.trim().parse::<f64>().is_ok();
    let is_unit = |cell: &str| {
        let bracketed = [('(', ')'), ('[', ']')]
            .iter()
            .any(|&(open, close)| cell.starts_with(open) && cell.ends_with(close));
        bracketed
            || matches!(cell, "-" | "%")
            || (cell.chars().count() <= 5 && cell.chars().all(char::is_alphabetic))
    };
    let mut warnings = Vec::new();
    let numeric = columns.iter().filter_map(|(_, cells)| cells.split_first());
    let numeric = numeric.filter(|(_, rest)| rest.len() > 1 && rest.iter().all(is_number));
    let tops = Vec::from_iter(numeric.map(|(top, _)| *top));
    if let Some(top) = tops.iter().find(|top| !top.is_empty())
        && tops.iter().all(|top| is_unit(top))
    {
        warnings.push(format!("the first row has `{}` above numbers, and is used as values; remove it if it gives units", excerpt(top)));
    }
    let mut bottoms = columns.iter().filter_map(|(_, cells)| cells.last());
    if let Some(label) = bottoms.find(|cell| is_total(cell)) {
        warnings.push(format!(
            "the last row has `{label}`, and is used as values; remove it if it gives totals"
        ));
    }
    warnings.into_iter().map(ModelError::whole_file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suites::model::table;

    #[test]
    fn units_totals_and_displayed_numbers_each_get_a_warning() {
        for (rows, wanted) in [
            ("x;5\ny;1.5\nz;1200", None),
            ("x;5\ny;abc\nz;7", None),
            (";(kg)\ny;1.5\nz;2", Some("`(kg)` above numbers")),
            ("x;1\ny;2\nTotal;3", Some("the last row has `Total`")),
            ("x;1,5\ny;2", Some("`1,5` under `b`")),
            ("x;1.234,5\ny;2", Some("`1.234,5` under `b`")),
            ("x;１２\ny;2", Some("`１２` under `b`")),
        ] {
            let found = all(&columns_of(&table(&format!("a;b\n{rows}"), &[]).unwrap()));
            let found = Vec::from_iter(found.iter().map(|warning| warning.located("t")));
            assert_eq!(found.len(), wanted.iter().len(), "{found:?}");
            assert!(
                wanted.is_none_or(|words| found[0].contains(words)),
                "{found:?}"
            );
        }
    }
}
