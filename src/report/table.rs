//! A table that is small enough to hold, and the forms in which it is written.

use std::io::{self, Write};

use serde::Serialize;

use super::tables::Sheet;

#[derive(Clone, Serialize)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// What can stand in a cell. A figure that is not known is empty.
pub trait Cell {
    fn text(&self) -> String;
}

macro_rules! shown_as_it_is {
    ($($kind:ty),*) => {$(
        impl Cell for $kind {
            fn text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

shown_as_it_is!(str, String, usize, u64, u8);

impl Cell for f64 {
    fn text(&self) -> String {
        format!("{self:.4}")
    }
}

/// A number with so many decimals.
pub struct Rounded(pub f64, pub usize);

impl Cell for Rounded {
    fn text(&self) -> String {
        let text = format!("{:.*}", self.1, self.0);
        if text.parse() == Ok(0.0) {
            text.replace('-', "")
        } else {
            text
        }
    }
}

impl<T: Cell> Cell for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map(Cell::text).unwrap_or_default()
    }
}

impl<T: Cell + ?Sized> Cell for &T {
    fn text(&self) -> String {
        T::text(self)
    }
}

/// A row, from cells of any kinds.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::report::table::Cell::text(&$cell)),*] };
}
pub(crate) use row;

impl Table {
    /// `header` has a comma between each two names.
    pub fn new(header: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Table {
        Table {
            header: header
                .split(',')
                .map(|name| name.trim().to_owned())
                .collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn csv(&self, to: &mut dyn Write) -> io::Result<()> {
        Sheet::new(to, &self.header)?.rows(&self.rows)
    }

    /// Whether each column holds figures only, and so is aligned to the right.
    pub fn are_figures(&self) -> Vec<bool> {
        let is_figure = |cell: &String| {
            cell.chars()
                .all(|c| c.is_ascii_digit() || " .,-+%<>?()e–".contains(c))
        };
        (0..self.header.len())
            .map(|at| self.rows.iter().all(|row| is_figure(&row[at])))
            .collect()
    }
}
