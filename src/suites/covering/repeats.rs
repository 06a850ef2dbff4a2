//! Many suites of one model and of like size, so that a mean over them describes a strength rather
//! than one suite's luck.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::problem::{Problem, Row};
use super::rules::Rules;
use super::{demand, generator, ipog, search};
use crate::suites::model::{Model, ModelError};

/// Suites wanted where relabelling the values of one gives another.
const RELABELLED: usize = 1_000;
/// Suites wanted where each takes a search.
pub const SEARCHED: usize = 100;
/// No further suite is begun once those after the first have taken this many steps.
pub const STEPS: u64 = 100_000_000;
/// The effort level for the first suite, and for each of the others.
const LEVELS: [f64; 2] = [0.1, 0.005];

/// The ordinary rows of different suites, about `most_rows` in all; the first had most effort. Every
/// parameter is combined at `strength`, whatever the model says, and results are left out.
pub fn suites(
    model: &Model,
    strength: usize,
    seed: u64,
    most_rows: usize,
) -> Result<Vec<Vec<Row>>, ModelError> {
    let rules = &mut Rules::new(model, seed)?;
    let sets = demand::combinations(model, &model.inputs().collect_vec(), strength)?;
    let problems = Problem::split(model, sets, &[]);
    let [first_efforts, efforts] = LEVELS.map(|level| generator::shares(&problems, level, rules));
    let mut first = Vec::new();
    for (problem, effort) in problems.iter().zip(first_efforts) {
        first.push(generator::solve(problem, effort, rules)?.rows);
    }
    let can_relabel = (0..rules.width()).all(|at| rules.is_free(at));
    let most = most_rows / first.iter().map(Vec::len).sum::<usize>().max(1);
    let wanted = most.min(if can_relabel { RELABELLED } else { SEARCHED });
    let (first_rows, end) = (
        first.concat().into_iter().sorted().collect_vec(),
        rules.spent() + STEPS,
    );
    let mut others = BTreeSet::new();
    // A small model has few different suites, so not every draw is new.
    for _ in 0..4 * wanted {
        if 1 + others.len() >= wanted || rules.spent() >= end {
            break;
        }
        let mut suite = Vec::new();
        for ((problem, rows), &effort) in problems.iter().zip(&first).zip(&efforts) {
            suite.extend(if can_relabel {
                relabelled(rows.clone(), rules)
            } else {
                search::shrink(
                    problem,
                    ipog::cover(problem, &[], rules)?,
                    rows.len(),
                    effort,
                    rules,
                )
            });
        }
        suite.sort_unstable();
        if suite != first_rows {
            others.insert(suite);
        }
    }
    rules.solver.check()?;
    let inputs = |suite: Vec<Row>| suite.iter().map(|row| model.inputs_of(row)).collect();
    Ok([first_rows].into_iter().chain(others).map(inputs).collect())
}

fn relabelled(mut rows: Vec<Row>, rules: &mut Rules) -> Vec<Row> {
    for (at, values) in rules.positives.iter().enumerate() {
        let mut labels = values.clone();
        labels.shuffle(&mut rules.rng);
        for row in &mut rows {
            row[at] = values
                .binary_search(&row[at])
                .map_or(row[at], |place| labels[place]);
        }
        rules.steps += 4 * (rows.len() + values.len()) as u64;
    }
    rows
}
