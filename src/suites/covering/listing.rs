//! The frames that a unit's model puts in the pool: all of them or, past a limit, some t-way suites
//! and a random sample.

use std::collections::{BTreeMap, BTreeSet};

use super::problem::Row;
use super::rules::Rules;
use super::{demand, repeats};
use crate::suites::model::{Frames, Model, ModelError, Sample, Source, UNSET};

/// The most frames of one model that are all run.
pub const EXHAUSTIVE_LIMIT: usize = 100_000;
/// Frames times sets of parameters, which is the size of a pool's t-way requirements.
const MAX_REQUIREMENT_CELLS: u128 = 250_000_000;
/// For a model with too many frames to list: how many are drawn at random, and about how many rows
/// the suites of one strength may have in all.
const SAMPLE_SIZE: usize = 2_000;
/// How often a random row is drawn again for breaking a constraint, before the solver repairs it
/// instead.
const DRAWS: usize = 20;

/// What a run asks of its pool.
#[derive(Clone, Copy)]
pub struct Scope {
    /// There is a suite for each strength from 2 to this.
    pub strength: usize,
    pub seed: u64,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            strength: 2,
            seed: 1,
        }
    }
}

pub fn frames(model: &Model, source: Source, scope: Scope) -> Result<Frames, ModelError> {
    let limit = EXHAUSTIVE_LIMIT.min(most_frames(model.inputs().count(), scope.strength));
    let mut frames = match model.rows(limit) {
        Ok(rows) => model.frames(rows),
        Err(_) => sampled(model, scope)?,
    };
    frames.source = Some(source);
    Ok(frames)
}

/// Refuses a table with too many rows for the strength. Unlike a model, a table cannot be sampled.
pub fn check_table(table: &Frames, scope: Scope) -> Result<(), ModelError> {
    let (width, strength) = (table.parameters.len(), scope.strength);
    match most_frames(width, strength) {
        limit if table.frames.len() > limit => Err(ModelError::whole_file(format!(
            "a table of {width} columns may have {limit} rows at strength {strength}; lower --strength, or use fewer"
        ))),
        _ => Ok(()),
    }
}

fn most_frames(width: usize, strength: usize) -> usize {
    let sets: u128 = (2..=strength).map(|each| demand::choose(width, each)).sum();
    (MAX_REQUIREMENT_CELLS / sets.max(1)) as usize
}

fn sampled(model: &Model, scope: Scope) -> Result<Frames, ModelError> {
    let (mut rows, mut suites) = (BTreeSet::new(), BTreeMap::new());
    // The highest first, so that a request past the limit is refused at once.
    for strength in (2..=scope.strength).rev() {
        let of_strength = repeats::suites(model, strength, scope.seed, SAMPLE_SIZE)?;
        rows.extend(of_strength.iter().flatten().cloned());
        suites.insert(strength, of_strength);
    }
    let (in_suites, rules) = (rows.len(), &mut Rules::new(model, scope.seed)?);
    rows.extend((0..SAMPLE_SIZE).filter_map(|_| Some(model.inputs_of(&random_row(rules)?))));
    rules.solver.check()?;
    let random = rows.len() - in_suites;
    let mut frames = model.frames_of_inputs(rows);
    frames.sample = Some(Sample { suites, random });
    Ok(frames)
}

/// A random valid row. The draw is uniform, unless valid rows are so rare that one must be
/// repaired.
fn random_row(rules: &mut Rules) -> Option<Row> {
    let (model, mut row) = (rules.model, vec![UNSET; rules.width()]);
    for _ in 0..DRAWS {
        for at in model.inputs() {
            row[at] = rules.below(model.columns[at].values.len()) as u32;
        }
        if model.line_broken_by(&row).is_none() && rules.solver.can_complete(&row) {
            return Some(row);
        }
    }
    for at in model.negatives_in(&row).collect::<Vec<_>>() {
        row[at] = rules.positives[at][0];
    }
    rules.solver.mend(&mut row, &[]).then_some(row)
}
