//! PICT's sub-models. Each is covered first, and its rows then become the values of one compound
//! column, so that the suite needs few different configurations of it.

use itertools::Itertools;
use rand::RngExt;

use super::effort::Effort;
use super::problem::{Problem, Row};
use super::rules::Rules;
use super::{Cover, demand, generator};
use crate::suites::model::{Model, ModelError};

/// Covers of one size differ in how many rows they need once combined, so several are tried.
const ATTEMPTS: usize = 8;

pub fn cover(strength: usize, level: f64, rules: &mut Rules) -> Result<Cover, ModelError> {
    let sets = demand::of_model(rules.model, strength)?;
    let attempts = if level > 0.0 { ATTEMPTS } else { 1 };
    let mut best: Option<Vec<Row>> = None;
    for _ in 0..attempts {
        let level = level / (2 * ATTEMPTS) as f64;
        let combined = combine(&compound(strength, level, rules)?, strength, level, rules)?;
        // Constraints and negative values may leave tuples that no compound value allows.
        let rows = generator::cover(sets.clone(), &combined, level, rules)?.rows;
        best = best.into_iter().chain([rows]).min_by_key(Vec::len);
    }
    Ok(Cover {
        rows: best.unwrap_or_default(),
        lower_bound: generator::cover(sets, &[], 0.0, rules)?.lower_bound,
    })
}

fn compound(strength: usize, level: f64, rules: &mut Rules) -> Result<Model, ModelError> {
    let model = rules.model;
    let mut groups = Vec::new();
    for group in &model.groups {
        let sets = demand::combinations(model, &group.columns, group.strength.unwrap_or(strength))?;
        let problem = Problem::of_positives(sets);
        let effort = Effort::new(
            level / model.groups.len() as f64,
            problem.tuples(&rules.numbering),
        );
        let rows = generator::solve(&problem, effort, rules)?.rows.into_iter();
        let own_cells = |row: &Row| group.columns.iter().map(|&at| row[at]).collect_vec();
        groups.push((&group.columns[..], rows.unique_by(own_cells).collect()));
    }
    Ok(model.with_compounds(&groups))
}

fn combine(
    compound: &Model,
    strength: usize,
    level: f64,
    rules: &mut Rules,
) -> Result<Vec<Row>, ModelError> {
    // Sub-models that overlap, or that constraints tie together, may have no rows that agree.
    let Ok(mut inner) = Rules::new(compound, rules.rng.random()) else {
        return Ok(Vec::new());
    };
    let mut rows = generator::cover(
        demand::of_model(compound, strength)?,
        &[],
        level,
        &mut inner,
    )?
    .rows;
    rows.iter_mut().for_each(|row| row.truncate(rules.width()));
    Ok(rows)
}
