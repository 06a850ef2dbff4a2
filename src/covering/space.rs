//! What the searches look up about a problem: which rows exist, and some that hold each tuple.

use std::collections::HashMap;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::problem::{ColumnSet, Problem};

/// Rows remembered for each tuple. A sample keeps a search's cost apart from the pool's size.
const WITNESSES: usize = 64;

pub struct Space<'a> {
    pub problem: &'a Problem,
    /// Whether every combination of values is a row.
    pub unconstrained: bool,
    rows: HashMap<&'a [u32], u32>,
    /// For each column, the sets that include it.
    sets_by_column: Vec<Vec<&'a ColumnSet>>,
    /// For each tuple, a random sample of the rows that hold it.
    witnesses: Vec<Vec<u32>>,
}

impl<'a> Space<'a> {
    pub fn new(problem: &'a Problem, rng: &mut ChaCha8Rng) -> Self {
        let mut order: Vec<u32> = (0..problem.frames.len() as u32).collect();
        // Backwards, so that of equal rows the first is kept.
        let rows: HashMap<_, _> = order.iter().rev().map(|&i| (problem.row(i), i)).collect();

        order.shuffle(rng);
        let mut witnesses = vec![Vec::new(); problem.tuple_count()];
        let mut unfilled = witnesses.len();
        for index in order {
            for tuple in problem.tuples(problem.row(index)) {
                if witnesses[tuple].len() < WITNESSES {
                    witnesses[tuple].push(index);
                    unfilled -= usize::from(witnesses[tuple].len() == WITNESSES);
                }
            }
            if unfilled == 0 {
                break;
            }
        }

        let mut sets_by_column = vec![Vec::new(); problem.width()];
        for set in &problem.sets {
            for &column in &set.columns {
                sets_by_column[column].push(set);
            }
        }
        let mut sizes = problem.sizes.iter();
        let product = sizes.try_fold(1_usize, |product, &size| product.checked_mul(size as usize));
        Self {
            problem,
            unconstrained: product == Some(rows.len()),
            rows,
            sets_by_column,
            witnesses,
        }
    }

    pub fn admits(&self, row: &[u32]) -> bool {
        self.unconstrained || self.rows.contains_key(row)
    }

    /// The pool's index of a row that the space admits.
    pub fn frame(&self, row: &[u32]) -> u32 {
        self.problem.frames[self.rows[row] as usize]
    }

    pub fn sets_with(&self, column: usize) -> &[&'a ColumnSet] {
        &self.sets_by_column[column]
    }

    /// Rows that hold `tuple`; there is at least one.
    pub fn witnesses(&self, tuple: usize) -> &[u32] {
        &self.witnesses[tuple]
    }
}
