//! A class list: a plain one, or one as Canvas, Moodle or GitHub Classroom exports it.

use std::path::Path;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::leftovers::ending;
use super::{read_table, workbook};
use crate::domain::error::{Cause, Result};
use crate::domain::text;
use crate::report::table::Table;

/// What a plain list may call the column that submissions are named after, best first.
const PLAIN_COLUMNS: [&str; 8] = [
    "student",
    "username",
    "login",
    "netid",
    "id",
    "student id",
    "name",
    "email",
];
/// The other columns by which a student may be known.
const OTHER_COLUMNS: [&str; 9] = [
    "sis login id",
    "sis user id",
    "id number",
    "email address",
    "full name",
    "identifier",
    "roster_identifier",
    "github_username",
    "student_repository_name",
];
/// The first cell of the row in which Canvas gives what each assignment is worth.
pub const POINTS_POSSIBLE: &str = "points possible";
/// Moodle writes this before a student's id.
const PARTICIPANT: &str = "participant ";

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Plain,
    /// Its gradebook.
    Canvas,
    /// An assignment's grading worksheet.
    Moodle,
    /// Its roster, or an assignment's grades.
    Classroom,
}

pub struct Roster {
    pub system: System,
    /// For messages.
    pub file: String,
    pub table: Table,
    pub students: Vec<Student>,
}

pub struct Student {
    /// As results show it. No other student has it.
    pub name: String,
    /// What the system puts in the names of their files.
    pub id: String,
    /// Their position among the table's rows.
    pub row: usize,
    /// Their cells in the columns that identify students, in comparable form.
    pub aliases: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum RosterError {
    #[error("{file} {why}")]
    Workbook { file: String, why: String },
    #[error("{file} has several columns; call the one that submissions are named after `student`")]
    NoStudentColumn { file: String },
    #[error("{file}: `{name}` is listed twice; give each student a name of their own")]
    StudentTwice { file: String, name: String },
    #[error("{file} lists no students; put one on each line")]
    NoStudents { file: String },
}

impl Cause for RosterError {}

/// A student's name in the form in which names are compared. macOS stores an accent in a file's name
/// apart from its letter.
pub fn comparable(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}

fn is_identifying(column: &str) -> bool {
    let mut known = PLAIN_COLUMNS.iter().chain(&OTHER_COLUMNS);
    known.any(|name| name.eq_ignore_ascii_case(column))
}

impl System {
    /// The system whose header these cells are, and its column of ids. All is in lower case.
    fn of(cells: &[&str], text: &str) -> Option<(System, &'static str)> {
        let has = |name: &&str| cells.contains(name);
        let has_sis_ids = has(&"sis login id") || has(&"sis user id");
        if has(&"github_username") {
            Some((System::Classroom, "github_username"))
        } else if has(&"id") && (has_sis_ids || text.contains(POINTS_POSSIBLE)) {
            Some((System::Canvas, "id"))
        } else if has(&"identifier") && text.contains(PARTICIPANT) {
            Some((System::Moodle, "identifier"))
        } else {
            Some((System::Plain, PLAIN_COLUMNS.into_iter().find(has)?))
        }
    }

    /// The columns that name a student better than their id does, best first.
    fn name_columns(self) -> &'static [&'static str] {
        match self {
            System::Plain => &[],
            System::Canvas => &["sis login id", "sis user id"],
            System::Moodle => &["username", "email address", "id number"],
            System::Classroom => &["identifier", "roster_identifier"],
        }
    }
}

impl Roster {
    /// Reads a table with a column of students, or a name on each line.
    pub fn read(path: &Path) -> Result<Roster> {
        let file = path.display().to_string();
        let text = if ending(path) != "xlsx" {
            text::read(path, &file)?
        } else {
            match workbook::sheets(path) {
                Ok(mut sheets) => sheets.remove(0).1,
                Err(why) => return Err(RosterError::Workbook { file, why }.into()),
            }
        };
        let (lower, separators) = (text.to_lowercase(), [',', ';', '\t']);
        let heading = lower.split(['\n', '\r']).find_map(|line| {
            System::of(&line.split(separators).map(unquoted).collect_vec(), &lower)
        });
        let table = match heading {
            Some((_, id)) => read_table(&text, &[id], &file)?,
            None if text.contains(separators) => {
                return Err(RosterError::NoStudentColumn { file }.into());
            }
            None => {
                let names = text.split(['\n', '\r']).map(unquoted);
                let names = names.filter(|name| !name.is_empty());
                Table::new("student", names.map(|name| vec![name.to_owned()]))
            }
        };
        let (system, id_column) = heading.unwrap_or((System::Plain, "student"));
        let mut roster = Roster {
            system,
            file,
            table,
            students: Vec::new(),
        };
        let rows = 0..roster.table.rows.len();
        roster.students = rows
            .filter_map(|row| roster.student(row, id_column))
            .collect();
        let names = roster.students.iter().map(|own| &own.name);
        let ids = (roster.students.iter().map(|own| &own.id)).filter(|id| !id.is_empty());
        let twice = (names.duplicates_by(|name| comparable(name)))
            .chain(ids.duplicates_by(|id| comparable(id)))
            .next();
        match (twice.cloned(), roster.file.clone()) {
            (Some(name), file) => Err(RosterError::StudentTwice { file, name }.into()),
            (_, file) if roster.students.is_empty() => Err(RosterError::NoStudents { file }.into()),
            _ => Ok(roster),
        }
    }

    /// None for a row that is about something else.
    fn student(&self, row: usize, id_column: &str) -> Option<Student> {
        let columns = self.system.name_columns().iter().chain([&id_column]);
        let name = columns
            .map(|own| self.cell(row, own))
            .find(|own| !own.is_empty())?;
        let id = match (self.system, self.cell(row, id_column)) {
            (System::Moodle, id) => id.rsplit(' ').next()?,
            (_, id) => id,
        };
        let identifying = self.table.header.iter().filter(|own| is_identifying(own));
        let aliases = identifying.map(|column| comparable(self.cell(row, column)));
        Some(Student {
            name: name.to_owned(),
            id: id.to_owned(),
            row,
            aliases: aliases.filter(|own| !own.is_empty()).collect(),
        })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        (self.table.header.iter()).position(|own| comparable(own) == comparable(name))
    }

    /// Empty if there is no such column.
    pub fn cell(&self, row: usize, column: &str) -> &str {
        (self.column(column)).map_or("", |at| self.table.rows[row][at].trim())
    }

    pub fn identifies_by(&self, column: usize) -> bool {
        is_identifying(&self.table.header[column])
    }

    /// The position of the student with this id in the system.
    pub fn with_id(&self, id: &str) -> Option<usize> {
        let id = comparable(id);
        (self.students.iter()).position(|own| !id.is_empty() && comparable(&own.id) == id)
    }

    /// The position of the student of this name, or else of the only one who is also known by it.
    pub fn known_as(&self, name: &str) -> Option<usize> {
        let (name, students) = (comparable(name), || self.students.iter());
        let by_alias = || {
            students()
                .positions(|own| own.aliases.contains(&name))
                .exactly_one()
                .ok()
        };
        students()
            .position(|own| comparable(&own.name) == name)
            .or_else(by_alias)
    }

    /// The table without grades or anything else that does not tell who a student is.
    pub fn only_ids(&self) -> Table {
        let kept = (0..self.table.header.len()).filter(|&at| self.identifies_by(at));
        let cells = |row: &Vec<String>| kept.clone().map(|at| row[at].clone()).collect_vec();
        let rows = self.table.rows.iter().map(cells);
        Table {
            header: cells(&self.table.header),
            rows: rows.filter(|row| !row.concat().is_empty()).collect(),
        }
    }
}

fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}
