//! Results that other tools made, as the record of a run.

mod binary;
mod coverage;
mod error;
pub mod lcov;
mod pit;
mod report;
mod rows;
mod stryker;

use std::collections::{BTreeSet, HashMap};
use std::iter::{repeat, repeat_n};
use std::path::{Path, PathBuf};

use binary::BinaryTable;
use error::{RowError, TableError};
use itertools::Itertools;
use report::Report;
use rows::{Offset, Rows};

use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::text;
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
    /// By name, each test's index in `names` and where its row starts in the matrix's file, if that is a table.
    places: HashMap<String, (usize, Option<Offset>)>,
}

pub fn run(
    files: &Files,
    name: String,
    mut classifier: Classifier,
    scope: Scope,
    events: Events,
) -> Result<Run> {
    let (mut tests, mut faults, caveats) = match other_tools_report(&files.matrix)? {
        Some(mut report) => {
            let faults = report.judged(&files.matrix)?;
            let places = report.tests.iter().cloned().zip((0..).map(|at| (at, None)));
            let tests = Tests {
                path: files.matrix.clone(),
                places: places.collect(),
                names: report.tests,
            };
            (tests, faults, report.caveats)
        }
        None => matrix(&files.matrix, events).map(|(tests, faults)| (tests, faults, Vec::new()))?,
    };
    let mut pool = Pool::default();
    if let Some(path) = &files.inputs {
        let order;
        (pool.units, order) = inputs(path, &tests, scope, events)?;
        tests.reorder(&order, &mut faults);
    }
    let units = pool
        .units
        .iter()
        .flat_map(|unit| repeat_n(&*unit.name, unit.frames.frames.len()));
    let test = |(name, unit): (&String, &str)| Test {
        name: name.clone(),
        unit: unit.to_owned(),
        output: None,
    };
    pool.tests = tests
        .names
        .iter()
        .zip(units.chain(repeat("")))
        .map(test)
        .collect();
    if let Some(path) = &files.coverage {
        pool.coverage = coverage::read(path, &tests, events)?;
    }
    if let Some(path) = &files.outputs {
        outputs(path, &tests, &mut pool, &mut classifier, events)?;
    }
    Ok(Run {
        caveats,
        ..Run::unseeded(name, Oracle::Imported, pool.into(), faults, scope)
    })
}

/// None for a table, which starts with neither JSON's brace nor XML's bracket.
fn other_tools_report(path: &Path) -> Result<Option<Report>> {
    let read = || text::read(path, &path.display().to_string());
    match rows::first_sign(path) {
        Some(b'{') => stryker::read(&read()?, path).map(Some),
        Some(b'<') => pit::read(read()?.trim_start(), path).map(Some),
        _ => Ok(None),
    }
}

/// The matrix's tests and faults.
fn matrix(path: &Path, events: Events) -> Result<(Tests, Vec<Judged>)> {
    let mut rows = Rows::open(path)?;
    let mut tests = Tests {
        path: path.to_owned(),
        ..Tests::default()
    };
    let mut table = BinaryTable::new(&rows);
    while let Some(name) = rows.next()? {
        table.parse(&rows);
        if table.is_totals(&name) {
            rows.skip_totals(events);
            continue;
        } else if name.is_empty() {
            return Err(rows.error(RowError::UnnamedTest));
        } else if text::is_total(&name) {
            return Err(rows.error(RowError::Totals { name }));
        }
        let test = tests.names.len();
        if let Some((_, Some(earlier))) = tests
            .places
            .insert(name.clone(), (test, Some(rows.offset())))
        {
            return Err(rows.repeat_of(earlier, &name));
        }
        table.add(&rows, test);
        tests.names.push(name);
    }
    if tests.names.is_empty() {
        return Err(TableError::NoRows {
            file: path.to_owned(),
        }
        .into());
    }
    let judged = |(id, revealing)| Judged {
        fault: Fault::unseeded(id, String::new(), 0, String::new(), String::new()),
        verdict: Verdict::new(revealing, BTreeSet::new(), None),
    };
    Ok((
        tests,
        table
            .finish(&rows, events)?
            .into_iter()
            .map(judged)
            .collect(),
    ))
}

impl Tests {
    /// Renumbers the tests, here and in `faults`, so that test `order[n]` becomes test `n`.
    fn reorder(&mut self, order: &[usize], faults: &mut [Judged]) {
        let mut numbers = vec![0; order.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(new, &old)| numbers[old] = new);
        self.names = order.iter().map(|&old| self.names[old].clone()).collect();
        self.places
            .values_mut()
            .for_each(|(test, _)| *test = numbers[*test]);
        for revealing in faults.iter_mut().map(|own| &mut own.verdict.revealing) {
            *revealing = revealing.iter().map(|old| numbers[old]).collect();
        }
    }

    /// An error at the matrix's row for `test`.
    fn error(&self, test: &str, error: RowError) -> Error {
        match self.places[test].1 {
            Some(row) => row.error(&self.path, error),
            None => report::error(&self.path, error),
        }
    }

    /// Visits the rows of a table that must have just one for each test, in any order.
    fn each_row(
        &self,
        rows: &mut Rows,
        events: Events,
        mut visit: impl FnMut(&Rows, usize) -> Result<()>,
    ) -> Result<()> {
        let mut offsets = vec![None; self.names.len()];
        while let Some(name) = rows.next()? {
            let test = match self.places.get(&name) {
                Some(&(test, _)) => test,
                None if text::is_total(&name) => {
                    rows.skip_totals(events);
                    continue;
                }
                None if name.is_empty() => return Err(rows.error(RowError::UnnamedTest)),
                None => {
                    return Err(rows.error(RowError::UnknownTest {
                        test: name,
                        matrix: self.path.clone(),
                    }));
                }
            };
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

fn outputs(
    path: &Path,
    tests: &Tests,
    pool: &mut Pool,
    classifier: &mut Classifier,
    events: Events,
) -> Result<()> {
    let mut rows = Rows::open(path)?;
    let column = rows
        .column("output")
        .ok_or_else(|| rows.error(RowError::NoOutputColumn))?;
    let mut known = HashMap::new();
    tests.each_row(&mut rows, events, |rows, test| {
        let classes = classifier.classes(rows.cell(&column)?);
        pool.tests[test].output = Some(*known.entry(classes.numbers[0]).or_insert_with(|| {
            pool.outputs.push(Output::classed(classes));
            pool.outputs.len() - 1
        }));
        Ok(())
    })
}

/// The units, and the tests in the order of their frames: a pool keeps each unit's tests together.
/// A `unit` column, as in `tests.csv`, keeps the tuples of different units apart.
fn inputs(
    path: &Path,
    tests: &Tests,
    scope: Scope,
    events: Events,
) -> Result<(Vec<PoolUnit>, Vec<usize>)> {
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
    let mut unit_names = vec![String::new(); tests.names.len()];
    let is_padded = rows.is_padded();
    tests.each_row(&mut rows, events, |rows, test| {
        let cell = |column| {
            let cell = String::from_utf8_lossy(rows.cell(column)?);
            Ok::<_, Error>(from_cell(if is_padded { cell.trim() } else { &cell }).to_owned())
        };
        unit_names[test] = unit_column.as_ref().map_or(Ok("inputs".into()), cell)?;
        values[test] = parameters.iter().map(cell).try_collect()?;
        Ok(())
    })?;
    let members = unit_names.iter().zip(0_usize..).into_group_map();
    let (mut units, mut order) = (Vec::new(), Vec::new());
    for (name, own) in members.into_iter().sorted_by_key(|(_, own)| own[0]) {
        let rows_of_unit = || own.iter().map(|&test| &values[test]);
        let is_used = |at: &usize| rows_of_unit().any(|row| !row[*at].is_empty());
        let used = (0..parameters.len()).filter(is_used).collect_vec();
        let mut frames = Frames::of_parameters(used.iter().map(|&at| parameters[at].1.clone()));
        frames.add_rows(rows_of_unit().map(|row| used.iter().map(|&at| row[at].as_str())));
        listing::check_table(&frames, scope).map_err(|error| error.in_file(&rows.shown))?;
        units.push(PoolUnit {
            name: name.clone(),
            frames,
            action: None,
        });
        order.extend(own);
    }
    Ok((units, order))
}
