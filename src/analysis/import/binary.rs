//! Tables of 0 and 1: the matrix, and coverage. Their columns of remarks and their totals, which a
//! spreadsheet's user adds, are left out with a notice.

use super::error::RowError;
use super::rows::{self, Offset, Rows};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::test_set::TestSet;
use crate::domain::text;

/// A column of one of these names holds remarks even if it is empty, or some are numbers.
const REMARKS: [&str; 7] = [
    "remark",
    "remarks",
    "note",
    "notes",
    "comment",
    "comments",
    "description",
];

pub struct BinaryTable {
    columns: Vec<Column>,
    /// The number in each column of the current row, where there is one.
    row: Vec<Option<f64>>,
}

#[derive(Default)]
struct Column {
    ones: TestSet,
    sum: f64,
    has_number: bool,
    has_text: bool,
    exceeds_one: bool,
    /// In some row, it is not the sum of the other columns.
    differs_from_row_sum: bool,
    /// The first cell that is neither 0 nor 1. Only the whole column shows whether it is an error.
    stray: Option<(Offset, RowError)>,
}

impl Column {
    /// What the column holds instead of 0 and 1, if it is to be left out.
    fn other_content(&self, name: &str) -> Option<&'static str> {
        let is_named_remarks = self.stray.is_some() && REMARKS.contains(&&*name.to_lowercase());
        if is_named_remarks || (self.has_text && !self.has_number) {
            Some("remarks")
        } else if !self.differs_from_row_sum && (self.exceeds_one || text::is_total(name)) {
            Some("totals")
        } else {
            None
        }
    }
}

impl BinaryTable {
    pub fn new(rows: &Rows) -> BinaryTable {
        BinaryTable {
            columns: rows.columns.iter().map(|_| Column::default()).collect(),
            row: Vec::new(),
        }
    }

    /// Parses the current row, for [`Self::is_totals`] and [`Self::add`].
    pub fn parse(&mut self, rows: &Rows) {
        let cells = rows.columns.iter().map(|column| rows.get(column));
        self.row.clear();
        self.row.extend(cells.map(|cell| number(cell?)));
    }

    /// Whether the parsed row holds the sums of those above, and cannot be a test called `name`.
    pub fn is_totals(&self, name: &str) -> bool {
        let cells = || self.row.iter().zip(&self.columns);
        let is_sum =
            |(cell, column): (&Option<f64>, &Column)| cell.is_none_or(|cell| cell == column.sum);
        // In a column of totals, a test too may have more than 1.
        let is_no_test = |(cell, column): (&Option<f64>, &Column)| {
            *cell > Some(1.0) && column.differs_from_row_sum && !column.exceeds_one
        };
        cells().all(is_sum) && (text::is_total(name) || cells().any(is_no_test))
    }

    /// Adds the parsed row, as that of `test`.
    pub fn add(&mut self, rows: &Rows, test: usize) {
        let row_sum: f64 = self.row.iter().flatten().sum();
        for ((column, &cell), named) in self.columns.iter_mut().zip(&self.row).zip(&rows.columns) {
            column.differs_from_row_sum |= cell.is_none_or(|cell| 2.0 * cell != row_sum);
            column.has_number |= cell.is_some();
            column.exceeds_one |= cell > Some(1.0);
            column.sum += cell.unwrap_or(0.0);
            match cell {
                Some(0.0) => {}
                Some(1.0) => column.ones.insert(test),
                _ => {
                    let text = rows.get(named).unwrap_or_default();
                    column.has_text |= cell.is_none() && !text.trim_ascii().is_empty();
                    column
                        .stray
                        .get_or_insert_with(|| (rows.offset(), rows.not_binary(named)));
                }
            }
        }
    }

    /// The name of each column of 0 and 1, and the tests that have a 1 there.
    pub fn finish(self, rows: &Rows, events: Events) -> Result<Vec<(String, TestSet)>> {
        let mut columns =
            Vec::from_iter(rows.columns.iter().map(|(_, name)| name).zip(self.columns));
        // Where no column would be left, the table is written in other marks, which is an error.
        if columns
            .iter()
            .any(|(name, column)| column.other_content(name).is_none())
        {
            columns.retain(|(name, column)| {
                let Some(content) = column.other_content(name) else {
                    return true;
                };
                events.notice(format!(
                    "{}: the column `{name}` seems to hold {content}, and is left out",
                    rows.shown
                ));
                false
            });
        }
        let strays = columns
            .iter_mut()
            .filter_map(|(_, column)| column.stray.take());
        if let Some((offset, error)) = strays.min_by_key(|(offset, _)| *offset) {
            return Err(rows.error_at(offset, error));
        }
        Ok(columns
            .into_iter()
            .map(|(name, column)| (name.clone(), column.ones))
            .collect())
    }
}

fn number(cell: &[u8]) -> Option<f64> {
    match cell {
        b"0" => Some(0.0),
        b"1" => Some(1.0),
        _ => match &*rows::text(cell).to_lowercase() {
            "false" => Some(0.0),
            "true" => Some(1.0),
            text => text.replace(',', ".").parse().ok(),
        },
    }
}
