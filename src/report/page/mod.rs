//! A page of plots, tables and faults, in one file with no script. Its template escapes all text.

mod listing;

use std::io::{self, Write};

pub use listing::{Listing, Shown};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::Files;
use super::table::Table;

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    pub about: String,
    pub answer: String,
    pub opening: Vec<Figure>,
    pub sections: Vec<Section>,
    pub listing: Listing,
}

#[derive(Serialize)]
pub struct Section {
    title: String,
    notes: Vec<String>,
    figures: Vec<Figure>,
}

/// A plot or a table.
#[derive(Default, Serialize)]
pub struct Figure {
    /// The stem of its files in `plots/` or `tables/`.
    name: String,
    caption: String,
    svg: Option<String>,
    table: Option<Table>,
    /// For each column of the table, whether it holds only numbers.
    are_figures: Vec<bool>,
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
        Some(Figure {
            name: name.to_owned(),
            caption: caption.into(),
            svg: None,
            are_figures: table.are_figures(),
            table: Some(table),
        })
    }
}

impl Page {
    /// A section with nothing in it is left out.
    pub fn add(
        &mut self,
        title: impl Into<String>,
        notes: Vec<String>,
        figures: impl IntoIterator<Item = Option<Figure>>,
    ) {
        let figures: Vec<Figure> = figures.into_iter().flatten().collect();
        if !(notes.is_empty() && figures.is_empty()) {
            self.sections.push(Section {
                title: title.into(),
                notes,
                figures,
            });
        }
    }

    pub fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let values = context! { page => Serde(self), style => include_str!("style.css") };
        let page =
            Environment::new().render_named_str("page.html", include_str!("page.html"), values);
        to.write_all(page.map_err(io::Error::other)?.as_bytes())
    }

    /// Adds the page as `report.html`, and each plot and table as files of its own.
    pub fn add_to<'a>(&'a self, files: &mut Files<'a>) {
        for Figure {
            name, svg, table, ..
        } in self
            .opening
            .iter()
            .chain(self.sections.iter().flat_map(|section| &section.figures))
        {
            if let Some(svg) = svg {
                files.add(format!("plots/{name}.svg"), move |to| writeln!(to, "{svg}"));
            }
            if let Some(table) = table {
                files.add(format!("tables/{name}.md"), |to| {
                    to.write_all(table.markdown().as_bytes())
                });
                files.add(format!("tables/{name}.tex"), |to| {
                    to.write_all(table.latex().as_bytes())
                });
            }
        }
        files.add("report.html", |to| self.write(to));
    }
}
