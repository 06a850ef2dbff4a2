//! The rows that a student's model or table stands for, and the unit of each.

use std::path::Path;

use itertools::Itertools;

use super::Terms;
use super::leftovers::ending;
use crate::domain::file_name;
use crate::domain::text::counted;
use crate::subject::config::Unit;
use crate::suites::covering::{self, Request, Strength};
use crate::suites::model::{self, Frames, Language, Model, ModelError, Reading, leftovers};

pub const MOST_TESTS: usize = 10_000;
pub const NEGATIVE_MARK: char = '~';
const MOST_VALUE_BYTES: usize = 10_000;
/// What a table may call its column of expected answers.
const EXPECTED: [&str; 4] = [
    "expected",
    "expected output",
    "expected result",
    "expected value",
];

/// A unit's position, and a value for each of its parameters.
pub type Row = (usize, Vec<String>);

pub struct Read {
    pub rows: Vec<Row>,
    /// A cell for each row, if the file has a column of expected answers.
    pub expected: Vec<String>,
    /// On how the file was read.
    pub notes: Vec<String>,
}

/// `shown` is the file's name in notes. Fails with a note.
pub fn read(
    file: &Path,
    shown: &str,
    text: &str,
    units: &[Unit],
    terms: &Terms,
) -> Result<Read, String> {
    let parameters = units.iter().flat_map(|unit| &unit.frames.parameters);
    let wanted = parameters
        .map(|parameter| parameter.name.clone())
        .unique()
        .collect_vec();
    let rows = |frames: Result<Frames, ModelError>| {
        let frames = frames.map_err(|error| error.located(shown))?;
        rows_of(&frames, file, units).map_err(|cause| format!("{shown}: {cause}"))
    };
    let expected = |table: &Frames| {
        let mut columns = table.parameters.iter();
        let at = columns.position(|column| {
            let name = column.name.to_lowercase().replace('_', " ");
            terms.grades_expected
                && EXPECTED.contains(&&*name)
                && !wanted.iter().any(|own| is_same(own, &column.name))
        });
        let cells = at.into_iter().flat_map(|at| {
            let values = &table.parameters[at].values;
            (table.frames.iter()).map(move |frame| values[frame.values[at] as usize].clone())
        });
        cells.collect_vec()
    };
    let table = || model::table(text, &wanted).map(without_negative_marks);
    if ["csv", "tsv"].contains(&&*ending(file)) {
        let table = table();
        let warnings = table
            .iter()
            .flat_map(|table| leftovers::units_and_totals(&leftovers::columns_of(table)));
        let notes = warnings.map(|warning| warning.located(shown)).collect();
        let expected = table.as_ref().map_or(Vec::new(), expected);
        return Ok(Read {
            rows: rows(table)?,
            expected,
            notes,
        });
    }
    let reading = Reading {
        wanted: &wanted,
        file: shown,
        ..Reading::default()
    };
    let model = Model::read(text, &reading);

    // An AllPairs model looks like a table of rows, except that its columns may differ in length.
    let is_instructors = units
        .iter()
        .filter_map(|unit| unit.frames.source.as_ref())
        .any(|own| own.text == text);
    let is_other_language = model
        .as_ref()
        .is_ok_and(|model| model.language != Language::AllPairs);
    let sheet = (!is_instructors && !is_other_language)
        .then(table)
        .and_then(Result::ok)
        .filter(has_full_columns);
    if let Some(sheet) = sheet.as_ref().filter(|sheet| repeats_a_value(sheet))
        && let Ok(rows) = rows_of(sheet, file, units)
    {
        let note = format!(
            "{shown} was read as {}, not as a model, since a column repeats a value; rows belong in a .csv file",
            counted(rows.len(), "row")
        );
        return Ok(Read {
            rows,
            expected: expected(sheet),
            notes: vec![note],
        });
    }
    let model = model.map_err(|error| error.located(shown))?;
    let rows = rows(suite_of_model(&model, terms.strength()))?;
    let mut notes = model
        .warnings
        .iter()
        .map(|warning| warning.located(shown))
        .collect_vec();
    if let Some(sheet) = sheet.filter(|sheet| sheet.frames.len() != rows.len()) {
        notes.push(format!(
            "{shown} was read as a model, whose columns combine into {}; if it is a table of {}, save it as a .csv file",
            counted(rows.len(), "test"),
            counted(sheet.frames.len(), "row")
        ));
    }
    Ok(Read {
        rows,
        expected: Vec::new(),
        notes,
    })
}

/// Whether no column stops short: has an empty cell at its end, and none above its last value.
fn has_full_columns(sheet: &Frames) -> bool {
    sheet.parameters.iter().enumerate().all(|(at, parameter)| {
        let cells = sheet
            .frames
            .iter()
            .map(|frame| &parameter.values[frame.values[at] as usize]);
        !cells.map(String::is_empty).dedup().eq([false, true])
    })
}

/// A model has no reason to list a value twice. With one column, both readings give the same tests.
fn repeats_a_value(sheet: &Frames) -> bool {
    let repeats = |parameter: &model::Parameter| parameter.values.len() < sheet.frames.len();
    sheet.parameters.len() > 1 && sheet.parameters.iter().any(repeats)
}

/// Drops the `~` that `seed cover` and PICT print before a negative value.
fn without_negative_marks(mut table: Frames) -> Frames {
    let values = table
        .parameters
        .iter_mut()
        .flat_map(|parameter| &mut parameter.values);
    values
        .filter(|value| value.starts_with(NEGATIVE_MARK))
        .for_each(|value| _ = value.remove(0));
    table
}

/// The rows that `seed cover` prints for the model.
pub fn suite_of_model(model: &Model, strength: Strength) -> Result<Frames, ModelError> {
    let Strength::Of(strength) = strength else {
        return Ok(model.frames(model.rows(MOST_TESTS)?));
    };
    let sizes = model
        .inputs()
        .map(|at| model.columns[at].values.len())
        .sorted()
        .rev();
    if sizes.take(strength).fold(1, usize::saturating_mul) > MOST_TESTS {
        return Err(ModelError::whole_file(format!(
            "its suite would have over {MOST_TESTS} tests; use fewer values"
        )));
    }
    let request = Request {
        strength: Strength::Of(strength.min(model.inputs().count())),
        effort: 1.0,
        seed: 1,
    };
    Ok(model.frames(covering::cover(model, request, &[])?.rows))
}

fn is_same(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

/// The position of the unit that the file, or the starter that it was, is named after.
pub fn unit_named_by(file: &Path, units: &[Unit]) -> Option<usize> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_starter_of = |unit: &Unit| is_same(&file_name::stem(&unit.name, "-"), &stem);
    let named = units.iter().position(|unit| is_same(&unit.name, &stem));
    named.or_else(|| units.iter().position(is_starter_of))
}

/// A row belongs to the unit that its `unit` cell names, else to the one that the file is named
/// after, else to the one whose parameters it has.
pub fn rows_of(frames: &Frames, file: &Path, units: &[Unit]) -> Result<Vec<Row>, String> {
    let column = |name: &str| {
        frames
            .parameters
            .iter()
            .position(|own| is_same(&own.name, &format!("{name} (parameter)")))
            .or(frames
                .parameters
                .iter()
                .position(|own| is_same(&own.name, name)))
    };
    let columns = |unit: &Unit| -> Result<Vec<Option<usize>>, String> {
        let used = unit.used_parameters();
        let of = |(at, parameter): (usize, &model::Parameter)| match (
            used.contains(&at),
            column(&parameter.name),
        ) {
            (false, _) => Ok(None),
            (true, Some(column)) => Ok(Some(column)),
            (true, None) => {
                let names = used
                    .iter()
                    .map(|&at| &unit.frames.parameters[at].name)
                    .join(", ");
                Err(format!(
                    "there is no `{}`; unit `{}` needs {names}",
                    parameter.name, unit.name
                ))
            }
        };
        unit.frames.parameters.iter().enumerate().map(of).collect()
    };
    let layouts = units.iter().map(columns).collect_vec();
    let named = |name: &str| units.iter().position(|unit| is_same(&unit.name, name));
    let fit = |at: &usize| {
        (
            layouts[*at].is_ok(),
            units[*at]
                .frames
                .parameters
                .iter()
                .filter(|parameter| column(&parameter.name).is_some())
                .count(),
        )
    };
    let nearest = (0..units.len()).max_set_by_key(fit);
    let unit_of_file = match unit_named_by(file, units) {
        Some(unit) => Ok(unit),
        None if nearest.len() == 1 || layouts[nearest[0]].is_err() => Ok(nearest[0]),
        None => Err(format!(
            "it fits several units; name the file after one: {}",
            nearest.iter().map(|&at| &units[at].name).join(", ")
        )),
    };
    let unit_column = frames
        .parameters
        .iter()
        .position(|own| is_same(&own.name, "unit"))
        .filter(|_| units.len() > 1);
    // A parameter may be called `unit` too. Then the column picks units only if all its cells name one.
    let unit_column = unit_column.filter(|at| {
        !layouts.iter().flatten().flatten().flatten().contains(at)
            || frames.parameters[*at]
                .values
                .iter()
                .all(|name| named(name).is_some())
    });
    let row = |frame: &model::Frame| {
        let value = |at: usize| &frames.parameters[at].values[frame.values[at] as usize];
        let unit = match unit_column.map(value) {
            Some(name) => named(name).ok_or_else(|| {
                format!(
                    "there is no unit `{name}`; the units are {}",
                    units.iter().map(|unit| &unit.name).join(", ")
                )
            })?,
            None => unit_of_file.clone()?,
        };
        let values = layouts[unit]
            .as_ref()?
            .iter()
            .map(|column| column.map(value).cloned().unwrap_or_default())
            .collect_vec();
        if values
            .iter()
            .all(|value| value.len() <= MOST_VALUE_BYTES && !value.contains('\0'))
        {
            Ok((unit, values))
        } else {
            Err(format!(
                "a value has a zero byte, or more than {MOST_VALUE_BYTES} bytes"
            ))
        }
    };
    frames.frames.iter().map(row).collect()
}
