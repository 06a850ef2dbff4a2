//! Aligned columns for the terminal.

use std::fmt;

use comfy_table::{CellAlignment, ContentArrangement, presets};

use crate::report::table::Table;

impl fmt::Display for Table {
    /// Text is wrapped to fit a narrow terminal; figures are never broken.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(&self.header)
            .add_rows(&self.rows);
        let are_figures = self.are_figures();
        for (column, &is_figures) in table.column_iter_mut().zip(&are_figures) {
            column.set_padding((0, 2));
            if is_figures {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        if let Some((terminal_size::Width(width), _)) =
            terminal_size::terminal_size_of(std::io::stdout())
        {
            table
                .set_width(width)
                .set_content_arrangement(ContentArrangement::Dynamic);
            for (at, column) in table
                .column_iter_mut()
                .enumerate()
                .filter(|(at, _)| are_figures[*at])
            {
                let widest = self.rows.iter().map(|row| row[at].len()).max().unwrap_or(0) as u16;
                column.set_constraint(comfy_table::ColumnConstraint::LowerBoundary(
                    comfy_table::Width::Fixed(widest + 2),
                ));
            }
        }
        f.write_str(&table.trim_fmt())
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
