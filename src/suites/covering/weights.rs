//! PICT's weights: they settle the cells whose value does not matter to the cover.

use rand::seq::IndexedRandom;

use super::problem::{Problem, Row};
use super::rules::Rules;
use super::tally::{self, Tally};
use crate::suites::model::UNSET;
use crate::suites::model::limits::MAX_STRENGTH;

pub fn apply(problem: &Problem, rows: Vec<Row>, rules: &mut Rules) -> Vec<Row> {
    let columns = &rules.model.columns;
    let is_weighted = |&at: &usize| {
        problem.negative.is_none_or(|negative| negative.0 != at)
            && columns[at].values.iter().any(|value| value.weight > 1)
    };
    let weighted: Vec<usize> = rules.model.inputs().filter(is_weighted).collect();
    if weighted.is_empty() || rows.len() > tally::MAX_ROWS {
        return rows;
    }
    let mut tally = Tally::<{ MAX_STRENGTH - 1 }>::new(&problem.sets, &rules.numbering, rows, 1);
    for row in 0..tally.rows.len() {
        for &at in &weighted {
            let is_given = problem
                .given
                .get(row)
                .is_some_and(|given| given[at] != UNSET);
            if is_given || tally.losses(row)[at] > 0 {
                continue;
            }
            let weight = |&value: &u32| u64::from(columns[at].values[value as usize].weight);
            let Ok(&value) = rules.positives[at].choose_weighted(&mut rules.rng, weight) else {
                continue;
            };
            let (cells, _) = tally.row_and_losses(row);
            if rules.try_set(cells, &[(at, value)], |_| None) {
                rules.edit.undo(cells);
                tally.change(row, at, value);
            }
        }
    }
    tally.rows
}
