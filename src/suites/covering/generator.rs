//! Solves covering problems: a first array, constructions where they do better, then the search.

use std::cmp::Reverse;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::constructions::Shape;
use super::demand::{self, ColumnSet};
use super::effort::Effort;
use super::problem::{Problem, Row};
use super::rules::Rules;
use super::{Cover, bound, constructions, ipog, search, weights};
use crate::suites::model::{Model, ModelError, UNSET};

/// A cover of `sets` that starts with the `given` rows, at `level` times the default effort.
pub fn cover(
    sets: Vec<ColumnSet>,
    given: &[Row],
    level: f64,
    rules: &mut Rules,
) -> Result<Cover, ModelError> {
    let problems = Problem::split(rules.model, sets, given);
    let mut cover = Cover {
        rows: given.to_vec(),
        lower_bound: 0,
    };
    for (problem, effort) in problems.iter().zip(shares(&problems, level, rules)) {
        let part = solve(problem, effort, rules)?;
        let mut rows = weights::apply(problem, part.rows, rules).into_iter();
        for (&place, row) in problem.places.iter().zip(&mut rows) {
            cover.rows[place] = row;
        }
        cover.rows.extend(rows);
        cover.lower_bound += part.lower_bound;
    }
    rules.solver.check()?;
    Ok(cover)
}

/// Each problem's part of the effort.
pub fn shares(problems: &[Problem], level: f64, rules: &Rules) -> Vec<Effort> {
    let tuples: Vec<u64> = problems
        .iter()
        .map(|problem| problem.tuples(&rules.numbering))
        .collect();
    let all = tuples.iter().sum();
    let share = |&own: &u64| Effort::new(level, all).times(own as f64 / all.max(1) as f64);
    tuples.iter().map(share).collect()
}

pub fn solve(
    problem: &Problem,
    mut effort: Effort,
    rules: &mut Rules,
) -> Result<Cover, ModelError> {
    let first = ipog::cover(problem, &problem.given, rules)?;
    let lower_bound = bound::lower(problem, &first, rules);
    let mut starts = vec![first];
    if starts[0].len() > lower_bound
        && let Some(built) = construct(problem, (lower_bound, starts[0].len()), effort, rules)?
    {
        starts.insert(0, built);
        effort = effort.times(0.5);
    }
    // Either may be the better start: a construction is smaller, but has less slack.
    let mut best: Option<Vec<Row>> = None;
    for start in starts {
        if best.as_ref().is_none_or(|best| best.len() > lower_bound) {
            let found = search::shrink(problem, start, lower_bound, effort, rules);
            best = best.into_iter().chain([found]).min_by_key(Vec::len);
        }
    }
    Ok(Cover {
        rows: best.unwrap_or_default(),
        lower_bound,
    })
}

/// A cover from a construction of fewer than `to_beat` rows. A construction knows no
/// constraints, so the cells that they forbid are dropped, and IPOG makes up for those.
fn construct(
    problem: &Problem,
    bounds @ (_, to_beat): (usize, usize),
    effort: Effort,
    rules: &mut Rules,
) -> Result<Option<Vec<Row>>, ModelError> {
    let mut columns = problem.columns(rules.width());
    if !problem.given.is_empty() || !problem.is_uniform(columns.len()) {
        return Ok(None);
    }
    columns.retain(|&at| rules.positives[at].len() > 1);
    columns.sort_by_key(|&at| Reverse(rules.positives[at].len()));
    let sizes: Vec<usize> = columns
        .iter()
        .map(|&at| rules.positives[at].len())
        .collect();
    let Some(array) = constructions::smallest(
        &sizes,
        problem.strength(),
        bounds,
        effort,
        array_of,
        &mut rules.rng,
    ) else {
        return Ok(None);
    };
    let as_values = |symbols: &Row| {
        let mut row = vec![UNSET; rules.width()];
        for (&at, &symbol) in columns.iter().zip(symbols) {
            row[at] = *rules.positives[at].get(symbol as usize).unwrap_or(&UNSET);
        }
        row
    };
    let start: Vec<Row> = array.iter().map(as_values).collect();
    let rows = ipog::cover(problem, &start, rules)?;
    Ok(Some(rows).filter(|rows| rows.len() < to_beat))
}

/// A covering array of this shape, for a construction to build on.
pub fn array_of(shape: Shape, effort: Effort, rng: &mut ChaCha8Rng) -> Option<Vec<Row>> {
    let model = Model::unconstrained(&vec![shape.values; shape.columns]);
    let columns: Vec<usize> = model.inputs().collect();
    let sets = demand::combinations(&model, &columns, shape.strength).ok()?;
    let problem = Problem::of_positives(sets);
    let mut rules = Rules::new(&model, rng.random()).ok()?;
    Some(solve(&problem, effort, &mut rules).ok()?.rows)
}
