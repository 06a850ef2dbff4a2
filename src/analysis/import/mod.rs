//! Results that other tools made, as the record of a run.

mod coverage;
mod error;
pub mod lcov;
mod rows;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use error::{RowError, TableError};
use itertools::Itertools;
use rows::{Offset, Rows};

use crate::domain::error::{Error, Result};
use crate::domain::fault::Fault;
use crate::domain::test_set::TestSet;
use crate::domain::text::from_cell;
use crate::domain::verdict::Verdict;
use crate::store::{Judged, Oracle, Output, Pool, PoolUnit, Run, Test};
use crate::suites::covering::listing;
use crate::suites::covering::listing::Scope;
use crate::suites::model::Frames;
use crate::suites::uniqueness::Classifier;

pub struct Files {
    pub matrix: PathBuf,
    pub outputs: Option<PathBuf>,
    pub coverage: Option<PathBuf>,
    pub inputs: Option<PathBuf>,
}

/// The tests that the matrix names, against which the other files are checked.
#[derive(Default)]
struct Tests {
    path: PathBuf,
    names: Vec<String>,
    /// By name, each test's index in `names` and where its row starts in the matrix's file.
    places: HashMap<String, (usize, Offset)>,
}

pub fn run(files: &Files, name: String, mut classifier: Classifier, scope: Scope) -> Result<Run> {
    let (tests, faults) = matrix(&files.matrix)?;
    let test = |name: &String| Test {
        name: name.clone(),
        unit: String::new(),
        output: None,
    };
    let mut pool = Pool {
        tests: tests.names.iter().map(test).collect(),
        ..Pool::default()
    };
    if let Some(path) = &files.inputs {
        inputs(path, &tests, &mut pool, scope)?;
    }
    if let Some(path) = &files.coverage {
        pool.coverage = coverage::read(path, &tests)?;
    }
    if let Some(path) = &files.outputs {
        outputs(path, &tests, &mut pool, &mut classifier)?;
    }
    Ok(Run::unseeded(
        name,
        Oracle::Imported,
        pool.into(),
        faults,
        scope,
    ))
}

fn matrix(path: &Path) -> Result<(Tests, Vec<Judged>)> {
    let mut rows = Rows::open(path)?;
    let mut tests = Tests {
        path: path.to_owned(),
        ..Tests::default()
    };
    let mut columns = vec![TestSet::default(); rows.columns.len()];
    while let Some(name) = rows.next()? {
        let test = tests.names.len();
        if let Some((_, earlier)) = tests.places.insert(name.clone(), (test, rows.offset())) {
            return Err(rows.repeat_of(earlier, &name));
        }
        rows.ones(|fault| columns[fault].insert(test))?;
        tests.names.push(name);
    }
    if tests.names.is_empty() {
        return Err(TableError::NoRows {
            file: path.to_owned(),
        }
        .into());
    }
    let judged = rows
        .columns
        .into_iter()
        .zip(columns)
        .map(|((_, id), revealing)| Judged {
            fault: Fault::unseeded(id, String::new(), 0, String::new(), String::new()),
            verdict: Verdict::new(revealing, BTreeSet::new(), None),
        });
    Ok((tests, judged.collect()))
}

impl Tests {
    /// An error at the matrix's row for `test`.
    fn error(&self, test: &str, error: RowError) -> Error {
        self.places[test].1.error(&self.path, error)
    }

    /// Visits the rows of a table that must have just one for each test, in any order.
    fn each_row(
        &self,
        rows: &mut Rows,
        mut visit: impl FnMut(&Rows, usize) -> Result<()>,
    ) -> Result<()> {
        let mut offsets = vec![None; self.names.len()];
        while let Some(name) = rows.next()? {
            let (test, _) = *self.places.get(&name).ok_or_else(|| {
                rows.error(RowError::UnknownTest {
                    test: name.clone(),
                    matrix: self.path.clone(),
                })
            })?;
            if let Some(earlier) = offsets[test].replace(rows.offset()) {
                return Err(rows.repeat_of(earlier, &name));
            }
            visit(rows, test)?;
        }
        match offsets
            .iter()
            .position(Option::is_none)
            .map(|test| &self.names[test])
        {
            Some(name) => Err(self.error(
                name,
                RowError::MissingTest {
                    test: name.clone(),
                    table: rows.shown.clone(),
                },
            )),
            None => Ok(()),
        }
    }
}

fn outputs(path: &Path, tests: &Tests, pool: &mut Pool, classifier: &mut Classifier) -> Result<()> {
    let mut rows = Rows::open(path)?;
    let column = rows
        .column("output")
        .ok_or_else(|| rows.error(RowError::NoOutputColumn))?;
    let mut known = HashMap::new();
    tests.each_row(&mut rows, |rows, test| {
        let classes = classifier.classes(rows.cell(&column)?);
        pool.tests[test].output = Some(*known.entry(classes.numbers[0]).or_insert_with(|| {
            pool.outputs.push(Output::classed(classes));
            pool.outputs.len() - 1
        }));
        Ok(())
    })
}

/// A `unit` column, as in `tests.csv`, keeps the tuples of different units apart.
fn inputs(path: &Path, tests: &Tests, pool: &mut Pool, scope: Scope) -> Result<()> {
    let mut rows = Rows::open(path)?;
    let unit_column = rows.column("unit");
    let parameters = rows
        .columns
        .iter()
        .filter(|column| Some(*column) != unit_column.as_ref())
        .cloned()
        .collect_vec();
    if parameters.is_empty() {
        return Err(rows.error(RowError::NoParameterColumns));
    }
    let mut values = vec![Vec::new(); tests.names.len()];
    tests.each_row(&mut rows, |rows, test| {
        let cell = |column| {
            Ok::<_, Error>(from_cell(&String::from_utf8_lossy(rows.cell(column)?)).to_owned())
        };
        pool.tests[test].unit = unit_column.as_ref().map_or(Ok("inputs".into()), cell)?;
        values[test] = parameters.iter().map(cell).try_collect()?;
        Ok(())
    })?;
    let mut rest = &values[..];
    for own in pool.tests.chunk_by(|a, b| a.unit == b.unit) {
        let (Test { name, unit, .. }, rows_of_unit) =
            (&own[0], rest.split_off(..own.len()).unwrap_or_default());
        if pool.units.iter().any(|earlier| earlier.name == *unit) {
            return Err(tests.error(
                name,
                RowError::ScatteredUnit {
                    test: name.clone(),
                    unit: unit.clone(),
                },
            ));
        }
        let is_used = |at: &usize| rows_of_unit.iter().any(|row| !row[*at].is_empty());
        let used = (0..parameters.len()).filter(is_used).collect_vec();
        let mut frames = Frames::of_parameters(used.iter().map(|&at| parameters[at].1.clone()));
        frames.add_rows(
            rows_of_unit
                .iter()
                .map(|row| used.iter().map(|&at| row[at].as_str())),
        );
        listing::check_table(&frames, scope).map_err(|error| error.in_file(&rows.shown))?;
        pool.units.push(PoolUnit {
            name: unit.clone(),
            frames,
            action: None,
        });
    }
    Ok(())
}
