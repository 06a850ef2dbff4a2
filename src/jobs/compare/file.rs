//! Reads the file of a suite: a table of rows for the units, or the names of tests.

use std::collections::HashMap;

use itertools::Itertools;

use crate::domain::error::{Cause, Result};
use crate::domain::text::{self, from_cell};
use crate::suites::model::{self, Frames};

const TEST: &str = "test";
const UNIT: &str = "unit";
/// A table's header is looked for in this many lines.
const OPENING_LINES: usize = 100;

/// What a suite's rows are matched with.
pub struct Unit<'a> {
    pub name: &'a str,
    pub frames: &'a Frames,
    /// The positions of the parameters that a row must give.
    pub needed: Vec<usize>,
    /// The name of each frame's test.
    pub tests: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Member {
    Named(String),
    /// A row that is no frame of the unit at this position, with a value for each parameter.
    Row(usize, Vec<String>),
}

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error(
        "{file} names no test; give a name on each line, or a table with a column for each parameter"
    )]
    Empty { file: String },
    #[error("{file}: there is no unit `{typed}`.{guess}")]
    UnknownUnit {
        file: String,
        typed: String,
        guess: String,
    },
    #[error("{file}: the header has no column `{parameter}`, which unit `{unit}` needs")]
    MissingColumn {
        file: String,
        parameter: String,
        unit: String,
    },
    #[error(
        "{file}: its columns fit the units {units}; add a column `unit` that says which each row is for"
    )]
    Ambiguous { file: String, units: String },
}

impl Cause for FileError {}

/// A row that the pool has is given as its name. `file` is for messages.
pub fn members(text: &str, file: &str, units: &[Unit]) -> Result<Vec<Member>> {
    let parameters = units.iter().flat_map(|unit| &unit.frames.parameters);
    let mut wanted = Vec::from_iter(parameters.map(|own| own.name.clone()).unique());
    let lines = || {
        text.split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
    };
    let is_header = |line: &str| {
        let cells = line
            .split([',', ';', '\t'])
            .map(|cell| cell.trim().trim_matches('"'));
        let cells = cells.filter(|cell| !cell.is_empty()).collect_vec();
        let has = |name: &str| cells.iter().any(|cell| is_named(cell, name));
        wanted.iter().any(|name| has(name)) || (cells.len() > 1 && has(TEST))
    };
    let members = if lines().take(OPENING_LINES).any(is_header) {
        wanted.extend([TEST, UNIT].map(str::to_owned));
        let table = model::table(text, &wanted).map_err(|error| error.in_text(file, text))?;
        Table { table, file, units }.members()?
    } else {
        lines().filter_map(name_on).map(Member::Named).collect()
    };
    if members.is_empty() {
        return Err(FileError::Empty { file: file.into() }.into());
    }
    Ok(members)
}

fn is_named(cell: &str, name: &str) -> bool {
    cell.to_lowercase() == name.to_lowercase()
}

/// A name may hold commas, so a line is one name. A spreadsheet quotes it, and may add empty cells.
fn name_on(line: &str) -> Option<String> {
    let line = line.trim_end_matches([',', ';', '\t']);
    let name = match line
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => line.to_owned(),
    };
    let is_name = !(name.is_empty() || name.starts_with('#') || is_named(&name, TEST));
    is_name.then(|| from_cell(&name).to_owned())
}

struct Table<'a> {
    table: Frames,
    file: &'a str,
    units: &'a [Unit<'a>],
}

/// The frames of a unit by their values for the parameters that the table has.
type Index<'a> = HashMap<Vec<&'a str>, Vec<usize>>;

fn value(frames: &Frames, frame: usize, parameter: usize) -> &str {
    &frames.parameters[parameter].values[frames.frames[frame].values[parameter] as usize]
}

impl Table<'_> {
    fn column(&self, name: &str) -> Option<usize> {
        (self.table.parameters.iter()).position(|own| is_named(&own.name, name))
    }

    /// `tests.csv` renames a parameter that is called `test` or `unit`.
    fn renamed(&self, name: &str) -> Option<usize> {
        self.column(&format!("{name} (parameter)"))
    }

    /// The column of `test` or `unit`, unless that is a parameter's.
    fn own_column(&self, name: &str) -> Option<usize> {
        let mut parameters = self.units.iter().flat_map(|unit| &unit.frames.parameters);
        let is_taken = parameters.any(|own| is_named(&own.name, name));
        (self.column(name)).filter(|_| !is_taken || self.renamed(name).is_some())
    }

    /// The column of each of the unit's parameters.
    fn columns_of(&self, unit: &Unit) -> Vec<Option<usize>> {
        let parameters = unit.frames.parameters.iter();
        parameters
            .map(|own| self.renamed(&own.name).or(self.column(&own.name)))
            .collect()
    }

    fn members(&self) -> Result<Vec<Member>> {
        let (rows, names) = (0..self.table.frames.len(), self.own_column(TEST));
        let name = |row| Some(value(&self.table, row, names?).trim());
        let columns = Vec::from_iter(self.units.iter().map(|unit| self.columns_of(unit)));
        if columns.iter().flatten().all(Option::is_none) {
            let names = rows.filter_map(name).filter(|name| !name.is_empty());
            return Ok(names.map(|name| Member::Named(name.into())).collect());
        }
        let indexes = (self.units.iter().zip(&columns)).map(|(unit, columns)| {
            let given = columns.iter().positions(Option::is_some).collect_vec();
            let values = |&frame: &usize| {
                given
                    .iter()
                    .map(|&at| value(unit.frames, frame, at))
                    .collect()
            };
            (0..unit.tests.len()).into_group_map_by(values)
        });
        let indexes: Vec<Index> = indexes.collect();
        let member = |row: usize| {
            let Some(at) = self.unit_of(row, &columns)? else {
                return Ok(Member::Named(name(row).unwrap_or_default().into()));
            };
            let cells =
                (columns[at].iter()).map(|column| Some(value(&self.table, row, (*column)?)));
            let alike = indexes[at].get(&cells.clone().flatten().collect_vec());
            let mut tests = alike
                .into_iter()
                .flatten()
                .map(|&frame| &self.units[at].tests[frame]);
            // Several frames may have the same values.
            let named = tests.clone().find(|test| Some(test.as_str()) == name(row));
            Ok(match named.or(tests.next()) {
                Some(test) => Member::Named(test.clone()),
                None => Member::Row(
                    at,
                    cells.map(|cell| cell.unwrap_or_default().into()).collect(),
                ),
            })
        };
        rows.map(member).collect()
    }

    /// None for a row that has only a name, as one of the subject's own tests does.
    fn unit_of(&self, row: usize, columns: &[Vec<Option<usize>>]) -> Result<Option<usize>> {
        let (file, units) = (self.file.to_owned(), self.units);
        let cell = |column: usize| value(&self.table, row, column).trim();
        let missing = |&at: &usize| {
            units[at]
                .needed
                .iter()
                .find(move |&&own| columns[at][own].is_none())
        };
        let typed = self
            .own_column(UNIT)
            .map(cell)
            .filter(|name| !name.is_empty());
        let fitting = match typed {
            Some(typed) => {
                let exact = units.iter().position(|unit| unit.name == typed);
                Vec::from_iter(exact.or(units.iter().position(|unit| is_named(unit.name, typed))))
            }
            None => (0..units.len()).max_set_by_key(|at| {
                (missing(at).is_none(), columns[*at].iter().flatten().count())
            }),
        };
        let has_only_name = || {
            let mut values = columns.iter().flatten().flatten();
            self.own_column(TEST).is_some() && values.all(|&column| cell(column).is_empty())
        };
        let error = match (&fitting[..], fitting.first().and_then(missing)) {
            ([], _) if has_only_name() => return Ok(None),
            ([], _) => {
                let typed = typed.unwrap_or_default().to_owned();
                let guess = text::suggestion(&typed, units.iter().map(|unit| unit.name));
                FileError::UnknownUnit { file, typed, guess }
            }
            ([at, ..], Some(&parameter)) => FileError::MissingColumn {
                file,
                parameter: units[*at].frames.parameters[parameter].name.clone(),
                unit: units[*at].name.to_owned(),
            },
            ([only], None) => return Ok(Some(*only)),
            (several, None) => FileError::Ambiguous {
                file,
                units: several.iter().map(|&at| units[at].name).join(", "),
            },
        };
        Err(error.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> std::result::Result<String, String> {
        let [add, neg] =
            ["a,b\n1,2\n3,4\n1,2\n", "a\n1\n"].map(|rows| model::table(rows, &[]).unwrap());
        let units = [("add", &add), ("neg", &neg)].map(|(name, frames)| Unit {
            name,
            frames,
            needed: (0..frames.parameters.len()).collect(),
            tests: (1..=frames.frames.len())
                .map(|at| format!("{name}-{at}"))
                .collect(),
        });
        let shown = |member| match member {
            Member::Named(name) => name,
            Member::Row(unit, values) => format!("{unit}{values:?}"),
        };
        let members = members(text, "f", &units).map_err(|error| error.to_string())?;
        Ok(members.into_iter().map(shown).join(" "))
    }

    #[test]
    fn rows_are_matched_with_the_pool_by_their_values() {
        for (text, members) in [
            ("a,b\n3,4\n5,6\n", r#"add-2 0["5", "6"]"#),
            ("My suite\r\n\r\nB;A;note\r\n4;3;x\r\n", "add-2"),
            ("a\n1\n2\n", r#"neg-1 1["2"]"#),
            (
                "test,unit,a,b\nadd-3,add,1,2\nadd-1,add,3,4\n,neg,1,\nt::x,t,,\n",
                "add-3 add-2 neg-1 t::x",
            ),
        ] {
            assert_eq!(read(text).as_deref(), Ok(members));
        }
    }

    #[test]
    fn names_stand_on_lines_or_in_a_column() {
        for text in [
            "# mine\nadd-1\n\nt[1,2]\n",
            "Test\r\nadd-1\r\n\"t[1,2]\"\r\n",
            "unit\ttest\nadd\tadd-1\nt\tt[1,2]\n",
        ] {
            assert_eq!(read(text).as_deref(), Ok("add-1 t[1,2]"));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("\n", "names no test"),
            ("b\n1\n", "no column `a`, which unit `add` needs"),
            ("unit,a\nned,1\n", "Did you mean `neg`?"),
            ("a,b\n1,2\n3\n", "f:3"),
        ] {
            let said = read(text).unwrap_err();
            assert!(said.contains(cause), "{said}");
        }
    }
}
