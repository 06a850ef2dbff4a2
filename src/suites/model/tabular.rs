//! The two readings of a sheet: an AllPairs model, whose columns list values, and a table, whose
//! rows are tests.

use std::collections::HashSet;

use super::columns::{Column, Value};
use super::names::excerpt;
use super::sheet::{Record, Sheet};
use super::{Frames, Model, ModelError, Parameter, leftovers, limits};
use crate::domain::text::from_cell;

/// Reads an AllPairs model: each column lists the values of one parameter.
pub fn value_columns(text: &str, wanted: &[String]) -> Result<Model, ModelError> {
    let sheet = Sheet::find(text, wanted, false)?;
    let mut parameters = named_parameters(&sheet);
    let mut notes = FootnoteCheck::default();
    let (mut seen, mut repeat) = (HashSet::new(), None);
    for row in sheet.rows() {
        let row = row?;
        notes.see(&row);
        for (parameter, (position, _)) in parameters.iter_mut().zip(&sheet.columns) {
            // An empty cell is the end of a short column, even where every cell is quoted.
            let value = row.cells.get(*position).map_or("", |cell| cell.unpadded());
            if !value.is_empty() {
                if repeat.is_none() && !seen.insert((*position, value.to_owned())) {
                    repeat = Some(repeat_warning(&parameter.name, value, row.line));
                }
                parameter.values.push(value.to_owned());
                limits::check_values(parameter.values.len(), &parameter.name, row.line)?;
            }
        }
    }
    notes.check(&sheet)?;
    if let Some(empty) = parameters.iter().find(|p| p.values.is_empty()) {
        let name = excerpt(&empty.name);
        let message = format!("the column `{name}` has no values; list them under its name");
        return Err(ModelError::at(sheet.header_line, message));
    }
    let column = |Parameter { name, values }: &Parameter| {
        Column::new(
            name,
            sheet.header_line,
            values.iter().map(|text| Value::plain(text)).collect(),
        )
    };
    let cells = parameters
        .iter()
        .map(|own| (&*own.name, own.values.iter().map(String::as_str).collect()));
    Ok(Model {
        columns: parameters.iter().map(column).collect(),
        warnings: repeat
            .into_iter()
            .chain(leftovers::all(&Vec::from_iter(cells)))
            .collect(),
        ..Model::default()
    })
}

/// A repeated value is the mark of a table of tests that is being read as a model.
fn repeat_warning(name: &str, value: &str, line: usize) -> ModelError {
    let message = format!(
        "`{}` is repeated under `{}`. This is read as a model, whose columns list values to combine; \
         if each row is a test, it belongs in a table (a unit's `table`, or a `.csv` file for a lab)",
        excerpt(value),
        excerpt(name)
    );
    ModelError::at(line, message)
}

/// Reads a table of tests, with a frame for each row.
pub fn ready_rows(text: &str, wanted: &[String]) -> Result<Frames, ModelError> {
    let sheet = Sheet::find(text, wanted, false)?;
    let (mut rows, mut notes) = (Vec::new(), FootnoteCheck::default());
    for row in sheet.rows() {
        let row = row?;
        notes.see(&row);
        if let Some((_, name)) = sheet
            .columns
            .iter()
            .find(|(position, _)| *position >= row.cells.len())
        {
            let message = format!(
                "the row has no cell for `{name}`; add one, even if empty, or remove the line"
            );
            return Err(ModelError::at(row.line, message));
        }
        rows.push(row);
        limits::check_rows(rows.len(), limits::row_limit(sheet.columns.len()))?;
    }
    notes.check(&sheet)?;
    if rows.is_empty() {
        let message = "there are no rows under the header; add one for each test";
        return Err(ModelError::at(sheet.header_line, message));
    }
    let mut frames = Frames::of_parameters(sheet.columns.iter().map(|(_, name)| name.clone()));
    frames.add_rows(rows.iter().map(|row| {
        let cells = sheet
            .columns
            .iter()
            .map(|(position, _)| &row.cells[*position]);
        cells.map(|cell| {
            from_cell(if sheet.padded {
                cell.unpadded()
            } else {
                &cell.text
            })
        })
    }));
    Ok(frames)
}

fn named_parameters(sheet: &Sheet) -> Vec<Parameter> {
    let parameter = |(_, name): &(usize, String)| Parameter {
        name: name.clone(),
        values: Vec::new(),
    };
    sheet.columns.iter().map(parameter).collect()
}

/// Notices lone cells that an empty row sets apart from the foot of a table. They are as likely a
/// note as data.
#[derive(Default)]
struct FootnoteCheck {
    last_line: Option<usize>,
    /// Two rows have been on consecutive lines. Until then, empty rows may be mere double spacing.
    rows_touch: bool,
    suspect: Option<(usize, String)>,
}

impl FootnoteCheck {
    fn see(&mut self, row: &Record) {
        let touches = self.last_line.is_some_and(|last| row.line == last + 1);
        let first = &row.cells[0];
        if row.filled() > 1 || first.is_blank() {
            self.suspect = None;
        } else if self.rows_touch && !touches && self.suspect.is_none() {
            self.suspect = Some((row.line, excerpt(&first.text)));
        }
        self.rows_touch |= touches;
        let breaks = row.cells.iter().map(|cell| cell.text.matches('\n').count());
        self.last_line = Some(row.line + breaks.sum::<usize>());
    }

    fn check(self, sheet: &Sheet) -> Result<(), ModelError> {
        match self.suspect {
            Some((line, text)) if sheet.columns.len() > 1 => Err(ModelError::at(
                line,
                format!(
                    "`{text}` stands apart under the table; \
                     remove it if it is a note, or the empty row above if it is a value"
                ),
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::suites::model::table;
    use crate::suites::model::testing::{assert_refused, rows, spelled, warnings};

    fn table_rows(text: &str) -> Vec<String> {
        spelled(&table(text, &[]).unwrap())
    }

    #[test]
    fn columns_may_be_ragged() {
        assert_eq!(rows("a\tb\n1\tx\n\ty\n"), ["1|x", "1|y"]);
        assert_eq!(rows("a,b\n1,x\n2\n"), ["1|x", "2|x"]);
    }

    #[test]
    fn a_value_repeated_in_its_column_gets_one_warning() {
        let found = warnings("a\tb\n1\tx\n1\ty\n2\tx\n");
        assert_eq!(found.len(), 1);
        assert!(found[0].starts_with("line 3: `1` is repeated under `a`"));
        assert_eq!(warnings("a\tb\n1\t2\n2\t1\n3\t\n4\t\n"), [""; 0]);
    }

    #[test]
    fn a_sheet_reads_the_same_however_it_was_saved() {
        let clean = "age,zone\n1,x\n2,y\n";
        for saved in [
            "age;zone\r\n1;x\r\n2;y",
            "age\tzone\r1\tx\r2\ty\r",
            "sep=;\nage;zone\n1;x\n2;y\n",
            "Fares, by zone\n\nage;zone\n1;x\n2;y\n",
            "Fares,,\n,,\n,age,zone\n,1,x\n,,\n,2,y\n,,\n",
            "# one, two\nage , zone,\n1   , \"x\",\n2   , y,\n",
            "\"age\",\"zone\"\n\n\"1\",\"x\"\n\n\"2\",\"y\"\n",
            "```csv\nage,zone\n1,x\n2,y\n```\n",
            "age,zone\n1,x\nage,zone\n2,y\n",
        ] {
            assert_eq!(rows(saved), rows(clean), "{saved}");
            assert_eq!(table(saved, &[]), table(clean, &[]), "{saved}");
        }
    }

    #[test]
    fn wanted_names_find_a_header_that_shape_cannot() {
        let wanted = ["AGE".to_owned(), "zome".to_owned()];
        let pool = table("made by,me\nage,zone\n1,x\n", &wanted).unwrap();
        assert_eq!(spelled(&pool), ["1|x"]);
        let pool = table("Title\nage\n1\n2\n", &wanted).unwrap();
        assert_eq!(spelled(&pool), ["1", "2"]);
    }

    #[test]
    fn commas_in_values_do_not_hide_the_separator() {
        assert_eq!(table_rows("a;b\n1,5;2,5\n3,5;4\n"), ["1,5|2,5", "3,5|4"]);
    }

    #[test]
    fn a_table_keeps_its_rows_exactly() {
        let text = "a,b\n x ,\n\"\",\"\"\n\"1,\"\"2\"\"\n3\",\"p\" q\n x ,\n";
        assert_eq!(
            table_rows(text),
            [" x |", "|", "1,\"2\"\n3|\"p\" q", " x |"]
        );
    }

    #[test]
    fn a_doubtful_sheet_is_refused_with_its_line() {
        assert_refused("a,b\n1,2\n3,4,5\n", 3, "column 3, which has no name");
        assert_refused("a,b\n1,2\n\"3,4\n5,6\n", 3, "never closed");
        assert_refused("a,A\n1,2\n", 1, "two parameters are named");
        assert_refused("a,b\n1,\n", 1, "`b` has no values");
        assert_refused("a|b\n1|2\n", 1, "separated by `|`");
        assert_refused("a,b\n1,2\n3,4\n\nMade by me\n", 5, "stands apart");
    }

    #[test]
    fn a_table_needs_rows_and_each_needs_all_its_cells() {
        let error = |text| table(text, &[]).unwrap_err().to_string();
        assert!(error("").contains("no header"));
        assert!(error("a,b\n").starts_with("line 1: there are no rows"));
        assert!(error("a,b\n1,2\n3\n").starts_with("line 3: the row has no cell for `b`"));
    }
}
