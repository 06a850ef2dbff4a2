//! Checks a suite: which rows the model does not allow, and which tuples no row holds. It shares no
//! counts with the generator, and so can check that too.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Strength;
use super::demand::{self, Cell, members};
use super::problem::Row;
use super::rules::Rules;
use crate::suites::model::{Model, ModelError, Solver, Special, UNSET, WrittenRow, limits};

/// Missing tuples that are kept for listing; the others are only counted.
const MAX_LISTED: usize = 100_000;

pub enum Standing {
    Ordinary,
    /// The row is the model's special frame of this index.
    Special(usize),
    /// The model does not allow the row, for this reason.
    Invalid(String),
}

#[derive(Default)]
pub struct Findings {
    /// The rows that the model does not allow, each with its line in the suite.
    pub invalid: Vec<ModelError>,
    /// How many feasible tuples and special frames there are to cover.
    pub required: u64,
    pub missed: u64,
    /// The first [`MAX_LISTED`] of the tuples that no row holds.
    pub missing: Vec<Vec<Cell>>,
}

impl Findings {
    fn miss(&mut self, cells: &[Cell]) {
        self.required += 1;
        self.missed += 1;
        if self.missing.len() < MAX_LISTED {
            self.missing.push(cells.to_vec());
        }
    }
}

/// Whether the model allows each row. An empty cell is allowed, as long as some value could go
/// there.
pub fn standings(model: &Model, rows: &[WrittenRow]) -> Result<Vec<Standing>, ModelError> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let mut solver = Solver::new(model)?;
    let standing = |WrittenRow { values, .. }: &WrittenRow| {
        if let Some(frame) = model
            .special
            .iter()
            .position(|special| special.is_met_by(values))
        {
            Standing::Special(frame)
        } else if let Some(line) = model.line_broken_by(values) {
            Standing::Invalid(format!(
                "the row breaks the constraint on line {line} of the model"
            ))
        } else if model.negatives_in(values).count() > 1 {
            Standing::Invalid("the row has more than one negative value".to_owned())
        } else if !solver.can_complete(values) {
            Standing::Invalid(
                "the row breaks a constraint, whatever fills its other cells".to_owned(),
            )
        } else {
            Standing::Ordinary
        }
    };
    let standings = rows.iter().map(standing).collect();
    solver.check().map(|()| standings)
}

/// The special frames that none of `rows` stands for. A row stands for one at most, since the
/// first error in it would hide the others.
pub fn unmet_special<'a, 'r>(
    model: &'a Model,
    rows: impl Iterator<Item = &'r [u32]>,
) -> impl Iterator<Item = &'a Special> {
    let mut is_met = vec![false; model.special.len()];
    for row in rows {
        let is_new = |&frame: &usize| !is_met[frame] && model.special[frame].is_met_by(row);
        if let Some(frame) = (0..is_met.len()).find(is_new) {
            is_met[frame] = true;
        }
    }
    model
        .special
        .iter()
        .zip(is_met)
        .filter(|(_, is_met)| !is_met)
        .map(|(special, _)| special)
}

pub fn check(
    model: &Model,
    strength: Strength,
    rows: &[WrittenRow],
) -> Result<Findings, ModelError> {
    let (mut findings, mut ordinary, mut special) = (Findings::default(), Vec::new(), Vec::new());
    for (row, standing) in rows.iter().zip(standings(model, rows)?) {
        match (row.unknown.clone(), standing) {
            (Some(cause), _) | (None, Standing::Invalid(cause)) => {
                findings.invalid.push(ModelError::at(row.line, cause))
            }
            (None, Standing::Ordinary) => ordinary.push(&row.values[..]),
            (None, Standing::Special(_)) => special.push(&row.values[..]),
        }
    }
    for frame in unmet_special(model, special.into_iter()) {
        findings.miss(&[(frame.column, frame.row[frame.column])]);
    }
    findings.required = model.special.len() as u64;
    match strength {
        Strength::Of(strength) => find_tuples(model, strength, &ordinary, &mut findings)?,
        Strength::Exhaustive => find_rows(model, &ordinary, &mut findings)?,
    }
    Ok(findings)
}

fn find_rows(model: &Model, rows: &[&[u32]], findings: &mut Findings) -> Result<(), ModelError> {
    let held: HashSet<Row> = rows.iter().map(|row| model.inputs_of(row)).collect();
    let nameable = model.nameable();
    for row in model.rows(limits::row_limit(model.columns.len()))? {
        if held.contains(&model.inputs_of(&row)) {
            findings.required += 1;
        } else if model.inputs().all(|at| nameable[at][row[at] as usize]) {
            findings.miss(&model.inputs().map(|at| (at, row[at])).collect_vec());
        }
    }
    Ok(())
}

fn find_tuples(
    model: &Model,
    strength: usize,
    rows: &[&[u32]],
    findings: &mut Findings,
) -> Result<(), ModelError> {
    let (mut rules, nameable) = (Rules::new(model, 0)?, model.nameable());
    let rows = rows
        .iter()
        .map(|&row| (row, model.negatives_in(row).next()))
        .collect_vec();
    // For each negative value, and for none, a valid row to try tuples in.
    let mut witnesses: HashMap<Option<Cell>, Option<Row>> = HashMap::new();
    let mut is_held = Vec::new();
    for set in demand::of_model(model, strength)? {
        is_held.clear();
        is_held.resize(rules.numbering.count(&set), false);
        for &(row, negative) in &rows {
            let counts = negative.is_none_or(|at| members(&set).contains(&at));
            if counts && members(&set).all(|at| row[at] != UNSET) {
                is_held[rules.numbering.number(&set, row)] = true;
            }
        }
        findings.required += is_held.iter().filter(|&&is_held| is_held).count() as u64;
        for number in is_held.iter().positions(|is_held| !is_held) {
            let tuple = rules.numbering.tuple(&set, number);
            let negatives = tuple
                .iter()
                .copied()
                .filter(|&(at, value)| model.is_negative(at, value));
            let Ok(negative) = negatives.at_most_one() else {
                continue;
            };
            let witness = witnesses
                .entry(negative)
                .or_insert_with(|| rules.any_row(negative));
            let is_nameable = tuple
                .iter()
                .all(|&(at, value)| nameable[at][value as usize]);
            if is_nameable
                && witness
                    .as_mut()
                    .is_some_and(|row| rules.force(row, &tuple, |_| Some(0)))
            {
                findings.miss(&tuple);
            }
        }
    }
    rules.solver.check()
}
