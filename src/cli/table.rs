//! Aligned columns for the terminal.

use std::fmt;
use std::ops::Range;

use comfy_table::{CellAlignment, presets};

pub struct Table(comfy_table::Table);

impl Table {
    /// The columns in `numbers` are aligned to the right.
    pub fn new<const N: usize>(header: [&str; N], numbers: Range<usize>) -> Table {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(header);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if numbers.contains(&position) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Table(table)
    }

    pub fn row<const N: usize>(&mut self, cells: [String; N]) {
        self.0.add_row(cells);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.trim_fmt())
    }
}

/// Never rounds "nearly all" up to 100%, nor "a few" down to 0%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        nearly if nearly > 99.9 && nearly < 100.0 => ">99.9%".to_owned(),
        barely if barely > 0.0 && barely < 0.1 => "<0.1%".to_owned(),
        other => format!("{other:.1}%"),
    }
}
