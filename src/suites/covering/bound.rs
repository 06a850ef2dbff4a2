//! A size that no cover can go below.

use std::cmp::Reverse;

use itertools::Itertools;

use super::constructions::binary;
use super::demand::{ColumnSet, members};
use super::problem::{Problem, Row};
use super::rules::Rules;
use crate::suites::model::UNSET;

/// A lower bound on the rows of any cover of `problem`. The tuples of the known `cover` are taken
/// as the feasible ones.
pub fn lower(problem: &Problem, cover: &[Row], rules: &Rules) -> usize {
    let columns = problem.columns(rules.width());
    let free = columns.iter().filter(|&&at| rules.is_free(at));
    let sizes: Vec<usize> = free
        .map(|&at| rules.positives[at].len())
        .sorted_by_key(|&size| Reverse(size))
        .collect();
    let mut bound = problem.given.len();
    if problem.is_uniform(columns.len()) && !cover.is_empty() {
        bound = bound.max(unconstrained(&sizes, problem.strength()));
    }
    // Each row holds one tuple of a column set, so a cover needs a row for each of its feasible
    // tuples, and one more for each given row that repeats a tuple.
    let distinct = |set: &ColumnSet, rows: &mut dyn Iterator<Item = &Row>| {
        rows.map(|row| rules.numbering.number(set, row))
            .sorted_unstable()
            .dedup()
            .count()
    };
    for set in &problem.sets {
        let filled = || {
            problem
                .given
                .iter()
                .filter(|row| members(set).all(|at| row[at] != UNSET))
        };
        let repeats = filled().count() - distinct(set, &mut filled());
        let most: usize = members(set).map(|at| rules.positives[at].len()).product();
        if most + repeats > bound {
            bound = bound.max(distinct(set, &mut cover.iter()) + repeats);
        }
    }
    bound
}

/// A lower bound for unconstrained columns of these descending sizes. The rows with any one value
/// of the first column must cover the others at one strength less, so the bound recurses down to
/// the known ones for pairs.
fn unconstrained(sizes: &[usize], strength: usize) -> usize {
    match sizes {
        _ if strength < 2 || sizes.len() <= strength => sizes.iter().take(strength).product(),
        [first, rest @ ..] if strength > 2 => first * unconstrained(rest, strength - 1),
        _ => {
            let having = |least: usize| sizes.partition_point(|&size| size >= least);
            // An orthogonal array of v values has at most v + 1 columns.
            let is_too_wide = sizes[0] > 1 && having(sizes[0]) > sizes[0] + 1;
            let binary = if having(2) > 1 {
                binary::size(having(2))
            } else {
                0
            };
            binary.max(sizes[0] * sizes[1] + usize::from(is_too_wide))
        }
    }
}
