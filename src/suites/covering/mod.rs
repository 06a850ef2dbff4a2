//! Covering arrays: small suites that hold every feasible tuple of a model's values.
//!
//! [`generator`] builds them from a model, and [`check`] judges someone else's. For a run,
//! [`listing`] makes the tests and [`pool`] chooses suites among them.

mod bound;
mod check;
mod constructions;
mod demand;
mod effort;
mod generator;
mod ipog;
pub mod listing;
pub mod pool;
mod problem;
mod repeats;
mod rules;
mod search;
mod selection;
mod sub_models;
mod tally;
#[cfg(test)]
mod tests;
mod weights;

use std::collections::HashSet;

pub use check::{Findings, Standing, check, standings};
use problem::Row;
use rules::Rules;

use super::model::{Model, ModelError, UNSET, WrittenRow, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strength {
    Of(usize),
    Exhaustive,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub strength: Strength,
    /// A multiple of the default search effort; at zero, the first array found is the answer.
    pub effort: f64,
    pub seed: u64,
}

#[derive(Default)]
pub struct Cover {
    pub rows: Vec<Row>,
    /// No cover that keeps the same rows is smaller.
    pub lower_bound: usize,
}

/// The valid rows of `kept` in their order, then the special frames and the ordinary rows that
/// complete them. A result that its row leaves open is [`UNSET`].
pub fn cover(model: &Model, request: Request, kept: &[WrittenRow]) -> Result<Cover, ModelError> {
    let mut rules = Rules::new(model, request.seed)?;
    let standings = standings(model, kept)?;
    let is_ordinary =
        |(_, standing): &(&WrittenRow, &Standing)| matches!(standing, Standing::Ordinary);
    let given: Vec<Row> = kept
        .iter()
        .zip(&standings)
        .filter(is_ordinary)
        .map(|(row, _)| row.values.clone())
        .collect();
    let Cover { rows, lower_bound } = ordinary(request, &given, &mut rules)?;
    let ordinary_count = rows.len();
    let mut ordinary = rows
        .into_iter()
        .map(|row| with_open_results(row, &mut rules));

    let mut rows = Vec::new();
    for (row, standing) in kept.iter().zip(standings) {
        match standing {
            Standing::Ordinary => rows.extend(ordinary.next()),
            Standing::Special(frame) => {
                let cells = row.values.iter().zip(&model.special[frame].row);
                rows.push(
                    cells
                        .map(|(&own, &usual)| if own == UNSET { usual } else { own })
                        .collect(),
                );
            }
            Standing::Invalid(_) => {}
        }
    }
    let unmet = check::unmet_special(model, kept.iter().map(|row| &row.values[..]));
    rows.extend(unmet.map(|special| special.row.clone()));
    rows.extend(ordinary);
    rules.solver.check()?;
    Ok(Cover {
        lower_bound: lower_bound + rows.len() - ordinary_count,
        rows,
    })
}

fn ordinary(request: Request, given: &[Row], rules: &mut Rules) -> Result<Cover, ModelError> {
    let Strength::Of(strength) = request.strength else {
        return exhaustive(given, rules);
    };
    if given.is_empty() && rules.model.groups.iter().any(|group| group.is_sub_model) {
        return sub_models::cover(strength, request.effort, rules);
    }
    generator::cover(
        demand::of_model(rules.model, strength)?,
        given,
        request.effort,
        rules,
    )
}

fn exhaustive(given: &[Row], rules: &mut Rules) -> Result<Cover, ModelError> {
    let model = rules.model;
    let mut rest = model.rows(limits::row_limit(model.columns.len()))?;
    let mut rows = generator::cover(Vec::new(), given, 0.0, rules)?.rows;
    let known: HashSet<Row> = rows.iter().map(|row| model.inputs_of(row)).collect();
    rest.retain(|row| known.is_empty() || !known.contains(&model.inputs_of(row)));
    rows.append(&mut rest);
    Ok(Cover {
        lower_bound: rows.len(),
        rows,
    })
}

fn with_open_results(mut row: Row, rules: &mut Rules) -> Row {
    for (at, _) in rules
        .model
        .columns
        .iter()
        .enumerate()
        .filter(|(_, column)| column.is_result)
    {
        if !rules.solver.determines(&row, at) {
            row[at] = UNSET;
        }
    }
    row
}
