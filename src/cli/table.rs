//! Aligned columns for the terminal.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use super::escape;
use crate::report::table::Table;

const GAP: usize = 2;

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let terminal = terminal_size::terminal_size_of(std::io::stdout());
        f.write_str(&within(
            self,
            terminal.map_or(usize::MAX, |(width, _)| width.0.into()),
        ))
    }
}

/// Lays a table out within `width` characters. Columns that do not fit go in further blocks below,
/// each of which repeats the first column.
fn within(table: &Table, width: usize) -> String {
    let lines = std::iter::once(&table.header).chain(&table.rows);
    let lines = Vec::from_iter(lines.map(|line| printable(line)));
    let lines = || lines.iter();
    let width_of = |at: &usize| {
        lines()
            .map(|line| line[*at].chars().count())
            .max()
            .unwrap_or(0)
            + GAP
    };
    let mut blocks = vec![vec![0]];
    for at in 1..table.header.len() {
        match blocks.last_mut() {
            Some(block)
                if block.len() == 1
                    || block.iter().chain([&at]).map(width_of).sum::<usize>() - GAP <= width =>
            {
                block.push(at)
            }
            _ => blocks.push(vec![0, at]),
        }
    }
    let are_figures = table.are_figures();
    let aligned = |block: Vec<usize>| {
        let mut aligned = comfy_table::Table::new();
        aligned
            .load_style(presets::NOTHING)
            .add_rows(lines().map(|line| block.iter().map(|&at| &line[at])));
        for (column, &at) in aligned.column_iter_mut().zip(&block) {
            column.set_padding((0, GAP as u16));
            column.set_cell_alignment(if are_figures[at] {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        aligned.trim_fmt()
    };
    Vec::from_iter(blocks.into_iter().map(aligned)).join("\n\n")
}

/// Each cell on one line, and escaped before its width is measured.
fn printable(row: &[String]) -> Vec<String> {
    let mut cells = Vec::from_iter(row.iter().map(|cell| cell.replace(char::is_control, " ")));
    // After a blank first cell, any other may start the line.
    let is_first_blank = cells.first().is_some_and(|first| first.trim().is_empty());
    for (at, cell) in cells.iter_mut().enumerate() {
        *cell = if at == 0 || is_first_blank {
            escape::lines(cell)
        } else {
            escape::within_line(cell)
        };
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::table::row;

    #[test]
    fn no_cell_becomes_a_workflow_command_and_the_columns_still_line_up() {
        let rows = [
            row!["::error::a", "::std::f"],
            row!["", "::error::b"],
            row!["c\n::error::", "x ##[error]"],
        ];
        assert_eq!(
            Vec::from_iter(within(&Table::new("name, note", rows), 80).lines()),
            [
                r"name         note",
                r"\::error::a  ::std::f",
                r"             \::error::b",
                r"c ::error::  x ##\[error]",
            ]
        );
    }

    #[test]
    fn a_narrow_terminal_gets_blocks_of_whole_columns() {
        let table = Table::new("suite, tests, found", [row!["pairwise", "25", "16"]]);
        assert_eq!(
            within(&table, 22),
            "suite     tests  found\npairwise     25     16"
        );
        assert_eq!(
            within(&table, 21),
            "suite     tests\npairwise     25\n\nsuite     found\npairwise     16"
        );
    }
}
