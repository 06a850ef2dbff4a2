//! The class list again, with scores in it, for its system to import.

use std::path::Path;

use itertools::Itertools;

use super::grader::Grade;
use super::roster::{POINTS_POSSIBLE, Roster, System, comparable};
use super::write_file;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text;
use crate::report::table::Table;

/// Canvas's mark for a student who is excused.
const EXCUSED: &str = "EX";

pub struct Gradebook {
    table: Table,
    column: usize,
    is_new: bool,
    /// For each student, their row and what full marks are worth there.
    places: Vec<(usize, f64)>,
}

/// What was written into a gradebook.
pub struct Filled {
    pub scores: usize,
    pub column: String,
    pub is_new: bool,
}

#[derive(Debug, thiserror::Error)]
enum GradebookError {
    #[error("--column `{0}` tells who the students are; name one for scores")]
    Identifies(String),
    #[error("--column `{0}` fits several columns of the class list; give the whole heading")]
    Ambiguous(String),
    #[error(
        "{file} does not say how many points `{column}` is worth; give the assignment points, and export it again"
    )]
    NoPoints { file: String, column: String },
}

impl Cause for GradebookError {}

impl Gradebook {
    /// Takes the column of this name, or adds one that is worth 100.
    pub fn new(roster: &Roster, column: Option<&str>) -> Result<Gradebook> {
        let is_moodle = roster.system == System::Moodle;
        let name = column.unwrap_or(if is_moodle { "Grade" } else { "score" });
        let mut table = roster.table.clone();
        // Canvas heads an assignment's column as in "Lab 3 (1234)".
        let titled = table.header.iter().positions(|own| {
            let title = own.rsplit_once(" (").map(|parts| comparable(parts.0));
            roster.system == System::Canvas && title == Some(comparable(name))
        });
        let is_points = |cell: &String| comparable(cell).contains(POINTS_POSSIBLE);
        let points_row = (table.rows.iter())
            .position(|row| roster.system == System::Canvas && row.iter().any(is_points));
        let column = match (roster.column(name), titled.at_most_one().map_err(drop)) {
            (Some(at), _) | (_, Ok(Some(at))) => at,
            (_, Err(())) => return Err(GradebookError::Ambiguous(name.into()).into()),
            (_, Ok(None)) => {
                table.header.push(name.to_owned());
                for (at, row) in table.rows.iter_mut().enumerate() {
                    row.push(if points_row == Some(at) { "100" } else { "" }.into());
                }
                table.header.len() - 1
            }
        };
        let is_new = column == roster.table.header.len();
        if !is_new && roster.identifies_by(column) {
            return Err(GradebookError::Identifies(name.into()).into());
        }
        let place = |row: usize| {
            let points = match points_row {
                Some(at) => table.rows[at][column].trim(),
                None if is_moodle => roster.cell(row, "maximum grade"),
                None if roster.system == System::Canvas && !is_new => "",
                None => "100",
            };
            let points = points.replace(',', ".").parse::<f64>().ok();
            let points = points.filter(|own| own.is_finite() && *own > 0.0);
            Ok((
                row,
                points.ok_or_else(|| GradebookError::NoPoints {
                    file: roster.file.clone(),
                    column: table.header[column].clone(),
                })?,
            ))
        };
        let places = roster.students.iter().map(|student| place(student.row));
        Ok(Gradebook {
            places: places.collect::<Result<_>>()?,
            table,
            column,
            is_new,
        })
    }

    /// `grades` are in the order of the class list. A student with no test to grade keeps the cell that
    /// they had, since a 0 for a lost or unreadable file is the instructor's to give.
    pub fn write(mut self, path: &Path, grades: &[Grade]) -> Result<Filled> {
        let mut scores = 0;
        for (&(row, points), grade) in self.places.iter().zip(grades) {
            let cell = &mut self.table.rows[row][self.column];
            if grade.outcome.tests > 0 && !cell.trim().eq_ignore_ascii_case(EXCUSED) {
                *cell = format!("{:.2}", grade.score * points / 100.0);
                scores += 1;
            }
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.table.header].into_iter().chain(&self.table.rows) {
            // A lone dash is Moodle's empty date, and no formula.
            let cells = row.iter().map(|own| match &**own {
                "-" => own.clone(),
                _ => text::as_cell(own).into_owned(),
            });
            writer
                .write_record(cells)
                .map_err(std::io::Error::from)
                .at(path)?;
        }
        write_file(path, writer.into_inner().unwrap_or_default())?;
        Ok(Filled {
            scores,
            column: self.table.header.swap_remove(self.column),
            is_new: self.is_new,
        })
    }
}
