//! Input models: reads PICT, TSL, AllPairs and ACTS text into one constraint model, and tables of
//! ready rows into frames.
//!
//! A [`Model`] stands for its rows without listing them; a [`Solver`] answers questions about it.

mod acts;
mod clauses;
mod columns;
mod constraint;
mod enumerate;
mod error;
mod expression;
mod formula;
mod frames;
mod language;
pub mod leftovers;
pub mod limits;
mod names;
mod pict;
mod sheet;
mod solver;
mod tabular;
#[cfg(test)]
pub mod testing;
mod tsl;
mod written;

use columns::{Column, Value};
pub use constraint::UNSET;
use constraint::{Condition, Constraint};
pub use error::ModelError;
pub use frames::{Frame, Frames, Parameter, Sample, Source};
pub use language::Language;
pub use pict::Notation;
pub use solver::Solver;
pub use written::WrittenRow;

#[derive(Default)]
pub struct Model {
    pub columns: Vec<Column>,
    constraints: Vec<Constraint>,
    pub groups: Vec<Group>,
    pub special: Vec<Special>,
    /// Rows that the model itself asks every suite to hold.
    pub given: Vec<WrittenRow>,
    /// Likely mistakes that do not stop the model from being read.
    pub warnings: Vec<ModelError>,
    pub language: Language,
    notation: Notation,
}

/// Columns that are combined at a strength of their own.
pub struct Group {
    pub columns: Vec<usize>,
    /// `None` stands for the strength of the whole suite.
    pub strength: Option<usize>,
    /// Whether only the rows of its own cover are combined with the rest, as in PICT.
    pub is_sub_model: bool,
}

impl Group {
    fn new(
        mut columns: Vec<usize>,
        strength: Option<usize>,
        is_sub_model: bool,
        line: usize,
    ) -> Result<Self, ModelError> {
        columns.sort_unstable();
        columns.dedup();
        let needed = strength.unwrap_or(1);
        if needed > columns.len() {
            let message = format!(
                "strength {needed} needs as many parameters, and this group has {}; lower it",
                columns.len()
            );
            return Err(ModelError::at(line, message));
        }
        Ok(Self {
            columns,
            strength,
            is_sub_model,
        })
    }
}

/// The one frame of a TSL `[error]` or `[single]` choice.
pub struct Special {
    pub row: Vec<u32>,
    pub column: usize,
    guard: Condition,
}

impl Special {
    /// Whether `row` tries the same choice, on the same side of its `[if]`.
    pub fn is_met_by(&self, row: &[u32]) -> bool {
        row[self.column] == self.row[self.column]
            && self.guard.truth(row) == self.guard.truth(&self.row)
    }
}

/// How to read a model's text.
#[derive(Default)]
pub struct Reading<'a> {
    /// `None` to guess it from the content.
    pub language: Option<Language>,
    /// Names that the caller expects; they only help to find a table's header.
    pub wanted: &'a [String],
    /// The file's name, whose ending settles the language where the content does not.
    pub file: &'a str,
    pub notation: Notation,
}

impl Model {
    /// Reads a model, and makes sure that some row meets its constraints.
    pub fn read(text: &str, reading: &Reading) -> Result<Self, ModelError> {
        let text = normalised(text);
        let language = reading
            .language
            .unwrap_or_else(|| language::detect(&text, reading.wanted, reading.file));
        let mut model = match language {
            Language::Pict => pict::read(&text, reading.notation)?,
            Language::Tsl => tsl::read(&text)?,
            Language::AllPairs => {
                tabular::value_columns(&text, reading.wanted).map_err(|mut error| {
                    // PICT without colons looks just like a table.
                    if reading.language.is_none() && text.contains(',') && !text.contains('\t') {
                        error.message +=
                            ". If each line is a parameter, give the language as `pict`";
                    }
                    error
                })?
            }
            Language::Acts => acts::read(&text)?,
        };
        if reading.language.is_none()
            && language == Language::AllPairs
            && language::may_be_pict(&text, reading.wanted, reading.file)
        {
            model.warnings.push(ModelError::whole_file(
"each column is read as a parameter (AllPairs), but each line could be one (PICT); \
                 give the language as `allpairs` or `pict`, or end the file's name in `.csv` or `.pict`"));
        }
        if model.inputs().next().is_none() {
            return Err(ModelError::whole_file(
                "the model has no parameters; list each with its values",
            ));
        }
        let impossible = Solver::new(&model)?.impossible_values()?;
        for &(at, value) in &impossible {
            model.columns[at].values[value as usize].is_impossible = true;
        }
        model.language = language;
        model.warn_of(&impossible);
        model.warnings.sort_by_key(|warning| warning.line);
        Ok(model)
    }

    /// Nameless columns of these sizes.
    pub fn unconstrained(sizes: &[usize]) -> Self {
        let column = |&size: &usize| Column::new("", 0, vec![Value::plain(""); size]);
        Self {
            columns: sizes.iter().map(column).collect(),
            ..Self::default()
        }
    }

    /// The model in which each group of columns may hold only the rows listed for it. A new column
    /// for each, after the others, numbers those rows and is combined in place of the group.
    pub fn with_compounds(&self, groups: &[(&[usize], Vec<Vec<u32>>)]) -> Self {
        let (mut columns, mut constraints) = (self.columns.clone(), self.constraints.clone());
        for (members, rows) in groups {
            for &at in *members {
                columns[at].is_result = true;
                for value in 0..columns[at].size() {
                    let having = (0..rows.len()).filter(|&row| rows[row][at] == value);
                    let condition = Condition::among(columns.len(), having)
                        .implies(Condition::among(at, [value as usize]));
                    constraints.push(Constraint {
                        condition,
                        line: columns[at].line,
                    });
                }
            }
            columns.push(Column::new("", 0, vec![Value::plain(""); rows.len()]));
        }
        Self {
            columns,
            constraints,
            ..Self::default()
        }
    }

    /// The columns that are combined: all but the results.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&at| !self.columns[at].is_result)
    }

    pub fn is_negative(&self, column: usize, value: u32) -> bool {
        value != UNSET && self.columns[column].values[value as usize].negative
    }

    /// The columns in which `row` has a negative value. A valid row has at most one.
    pub fn negatives_in(&self, row: &[u32]) -> impl Iterator<Item = usize> {
        (0..row.len()).filter(move |&at| self.is_negative(at, row[at]))
    }

    /// The line of the first constraint that `row` breaks, whatever fills its empty cells.
    pub fn line_broken_by(&self, row: &[u32]) -> Option<usize> {
        let is_broken = |rule: &&Constraint| rule.condition.truth(row) == Some(false);
        self.constraints
            .iter()
            .find(is_broken)
            .map(|rule| rule.line)
    }

    fn warn_of(&mut self, impossible: &[(usize, u32)]) {
        for of_column in impossible.chunk_by(|a, b| a.0 == b.0) {
            let column = &self.columns[of_column[0].0];
            let values = of_column
                .iter()
                .map(|&(_, value)| &column.values[value as usize]);
            let values: Vec<&str> = values
                .filter(|v| !v.may_be_unused)
                .map(|v| v.label())
                .collect();
            if !values.is_empty() && !column.is_result {
                let listed = names::listed(
                    values
                        .iter()
                        .map(|value| format!("`{}`", names::excerpt(value))),
                );
                let message = format!(
                    "under the constraints, `{}` can never be {listed}",
                    column.name
                );
                self.warnings.push(ModelError::at(column.line, message));
            }
        }
    }
}

/// The rows of a CSV or TSV file with a header, each as an ordinary frame.
pub fn table(text: &str, wanted: &[String]) -> Result<Frames, ModelError> {
    tabular::ready_rows(&normalised(text), wanted)
}

/// The text with `\n` for every line end, and without a Markdown fence pasted around it.
fn normalised(text: &str) -> String {
    // `\r\r\n` is what a CSV writer leaves in a file opened as text on Windows.
    let text = text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.trim_end().strip_suffix("```"));
    // The opening line's end stays, so that lines keep their numbers.
    let inside = fenced.and_then(|inside| Some(inside[inside.find('\n')?..].to_owned()));
    inside.unwrap_or(text)
}
