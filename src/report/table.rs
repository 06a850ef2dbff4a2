//! A table held in memory, and its CSV and Markdown forms.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::sheet::Sheet;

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

/// A number, and how many decimals to show of it.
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
    /// `header` is the names of the columns, separated by commas.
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

    /// Adds columns on the left, with these `names`, and the same `cells` in every row.
    pub fn under(mut self, names: &[&str], cells: &[String]) -> Table {
        self.header
            .splice(..0, names.iter().map(ToString::to_string));
        self.rows
            .iter_mut()
            .for_each(|row| drop(row.splice(..0, cells.iter().cloned())));
        self
    }

    /// One table from several with the same columns.
    pub fn joined(tables: impl IntoIterator<Item = Table>) -> Table {
        let join = |mut whole: Table, part: Table| {
            whole.rows.extend(part.rows);
            whole
        };
        tables.into_iter().reduce(join).unwrap_or(Table {
            header: Vec::new(),
            rows: Vec::new(),
        })
    }

    /// These columns hold counts, or means of counts to one decimal. One whose values are all whole
    /// loses the decimal; any other keeps it in every row, so that its digits line up.
    pub fn with_whole_counts(mut self, names: &[&str]) -> Table {
        for at in self
            .header
            .iter()
            .positions(|name| names.contains(&name.as_str()))
        {
            if self
                .rows
                .iter()
                .all(|row| row[at].is_empty() || row[at].ends_with(".0"))
            {
                self.rows
                    .iter_mut()
                    .for_each(|row| row[at] = row[at].replace(".0", ""));
            }
        }
        self
    }

    pub fn without_empty_columns(self) -> Table {
        let used: Vec<usize> = (0..self.header.len())
            .filter(|&at| self.rows.iter().any(|row| !row[at].is_empty()))
            .collect();
        let kept = |row: &Vec<String>| used.iter().map(|&at| row[at].clone()).collect();
        Table {
            header: kept(&self.header),
            rows: self.rows.iter().map(kept).collect(),
        }
    }

    pub fn markdown(&self) -> String {
        let escaped = |c: char| match c {
            '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => {
                format!("\\{c}")
            }
            _ => c.to_string(),
        };
        let line = |row: &Vec<String>| format!("| {} |\n", cells(row, escaped).join(" | "));
        let rule: String = self
            .are_figures()
            .iter()
            .map(|&is_figures| if is_figures { "---:|" } else { "---|" })
            .collect();
        format!(
            "{}|{rule}\n{}",
            line(&self.header),
            String::from_iter(self.rows.iter().map(line))
        )
    }

    /// How many columns, from the left, it takes to name a row: two if the first repeats itself.
    pub fn name_columns(&self) -> usize {
        let repeats = !self.rows.iter().map(|row| &row[0]).all_unique();
        1 + usize::from(repeats && self.are_figures().get(1) == Some(&false))
    }

    /// Whether each column holds figures only, and so is aligned to the right.
    pub fn are_figures(&self) -> Vec<bool> {
        let is_figure = |cell: &String| {
            cell.chars()
                .all(|c| c.is_ascii_digit() || " .,-+%<>?()".contains(c))
        };
        (0..self.header.len())
            .map(|at| {
                self.rows
                    .iter()
                    .all(|row| is_figure(&row[at].replace(" to ", " ")))
            })
            .collect()
    }
}

fn cells(row: &[String], escaped: impl Fn(char) -> String) -> Vec<String> {
    row.iter()
        .map(|cell| {
            cell.replace(char::is_control, " ")
                .chars()
                .map(&escaped)
                .collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_of_counts_has_decimals_only_if_one_of_them_needs_it() {
        let rows = [
            row!["1.0", "99.0", "10.0"],
            row!["2.0", "100.0", "0.5"],
            row!["3.0", "", ""],
        ];
        let table = Table::new("name, seeded, mean", rows).with_whole_counts(&["seeded", "mean"]);
        assert_eq!(
            table.rows,
            [
                ["1.0", "99", "10.0"],
                ["2.0", "100", "0.5"],
                ["3.0", "", ""]
            ]
        );
    }

    #[test]
    fn text_stays_text_in_markdown() {
        let table = Table::new(
            "name, n",
            [row!["[a|b]\n<i>\\input{x}_50%", Rounded(-0.001, 1)]],
        );
        assert_eq!(
            table.markdown(),
            "| name | n |\n|---|---:|\n| \\[a\\|b\\] \\<i\\>\\\\input{x}\\_50% | 0.0 |\n"
        );
    }
}
