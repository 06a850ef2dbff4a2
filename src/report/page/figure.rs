//! A plot or a table on a page, and its files.

use serde::Serialize;

use super::terms::Term;
use crate::report::table::Table;
use crate::report::{Files, latex};

#[derive(Default, Serialize)]
pub struct Figure {
    /// The stem of its files in `plots/` or `tables/`.
    name: String,
    caption: String,
    svg: Option<String>,
    table: Option<Table>,
    /// For each column of the table, whether it holds only numbers.
    are_figures: Vec<bool>,
    /// For each column that names the rows, its length in characters. They stay in view when the
    /// rest scrolls.
    name_widths: Vec<usize>,
    /// Where the name of each row leads, if they are links.
    links: Vec<String>,
    /// What its columns and rows mean.
    pub(super) key: Vec<Term>,
}

impl Figure {
    pub fn plot(name: &str, caption: impl Into<String>, svg: String) -> Figure {
        Figure {
            name: name.to_owned(),
            caption: caption.into(),
            svg: Some(svg),
            ..Figure::default()
        }
    }

    /// None for a table without rows. Empty columns are left out.
    pub fn table(name: &str, caption: impl Into<String>, table: Table) -> Option<Figure> {
        let table = Some(table.without_empty_columns()).filter(|table| !table.rows.is_empty())?;
        let width = |at: usize| {
            let rows = table.rows.iter().chain([&table.header]);
            rows.map(|row| row[at].chars().count()).fold(0, usize::max)
        };
        Some(Figure {
            name: name.to_owned(),
            caption: caption.into(),
            are_figures: table.are_figures(),
            name_widths: (0..table.name_columns()).map(width).collect(),
            table: Some(table),
            ..Figure::default()
        })
    }

    /// Explains, under a table, those of these columns that it has.
    pub fn with_columns(mut self, columns: &[(&str, &str)]) -> Figure {
        let header = self.table.iter().flat_map(|table| &table.header);
        let known = header.filter_map(|name| columns.iter().find(|(own, _)| own == name));
        self.key
            .extend(known.map(|(name, meaning)| Term::new(name, meaning)));
        self
    }

    /// Makes the name of each row a link to one of these relative paths.
    pub fn with_links<'a>(mut self, paths: impl IntoIterator<Item = &'a String>) -> Figure {
        self.links = paths.into_iter().cloned().collect();
        self
    }

    pub fn with_terms(mut self, terms: impl IntoIterator<Item = Term>) -> Figure {
        self.key.extend(terms);
        self
    }

    /// Explains the names of a table's rows under it, rather than in the glossary.
    pub fn with_rows_defined(mut self) -> Figure {
        let rows = self.table.iter().flat_map(|table| &table.rows);
        self.key.extend(rows.filter_map(|row| Term::of(&row[0])));
        self
    }

    /// The texts in which a reader may meet a term. A plot uses none but those of its caption, and
    /// the names of suites and classes, which some table has too.
    pub(super) fn texts(&self) -> impl Iterator<Item = &String> {
        let cells = self.table.iter().flat_map(|table| {
            let names = table
                .rows
                .iter()
                .flat_map(|row| &row[..self.name_widths.len()]);
            table.header.iter().chain(names)
        });
        let key = self.key.iter().map(|term| &term.meaning);
        cells.chain(key).chain([&self.caption])
    }

    pub(super) fn add_to<'a>(&'a self, files: &mut Files<'a>) {
        let name = &self.name;
        if let Some(svg) = &self.svg {
            files.add(format!("plots/{name}.svg"), move |to| writeln!(to, "{svg}"));
        }
        if let Some(table) = &self.table {
            files.add(format!("tables/{name}.md"), |to| {
                to.write_all(table.markdown().as_bytes())
            });
            files.add(format!("tables/{name}.tex"), |to| {
                to.write_all(latex::of(table).as_bytes())
            });
        }
    }
}
