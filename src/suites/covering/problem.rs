//! Splits a request into covering problems that share no row and no tuple.

use std::collections::BTreeMap;

use super::demand::{Cell, ColumnSet, Numbering, choose, members};
use crate::suites::model::Model;

pub type Row = Vec<u32>;

/// The rows without a negative value, or those with one particular negative value. As in PICT,
/// such a row counts only for the tuples that hold that value.
pub struct Problem {
    pub negative: Option<Cell>,
    /// The column sets to cover, without the negative value's column, which is the same in every
    /// row.
    pub sets: Vec<ColumnSet>,
    /// Rows that the cover must start with; the generator fills their unset cells.
    pub given: Vec<Row>,
    /// The position of each of `given` among the given rows of all problems.
    pub places: Vec<usize>,
}

impl Problem {
    pub fn of_positives(sets: Vec<ColumnSet>) -> Self {
        Self {
            negative: None,
            sets,
            given: Vec::new(),
            places: Vec::new(),
        }
    }

    pub fn split(model: &Model, sets: Vec<ColumnSet>, given: &[Row]) -> Vec<Self> {
        let mut given_with: BTreeMap<Option<Cell>, Vec<usize>> = BTreeMap::new();
        for (place, row) in given.iter().enumerate() {
            let negative = model.negatives_in(row).next().map(|at| (at, row[at]));
            given_with.entry(negative).or_default().push(place);
        }
        let mut problem = |negative, sets| {
            let places = given_with.remove(&negative).unwrap_or_default();
            let given = places.iter().map(|&place| given[place].clone()).collect();
            Self {
                negative,
                sets,
                given,
                places,
            }
        };
        let mut problems = Vec::new();
        for at in model.inputs() {
            for value in (0..model.columns[at].size()).filter(|&value| model.is_negative(at, value))
            {
                let with_column = sets.iter().filter(|set| set.contains(&(at as u16)));
                let others = |set: &ColumnSet| {
                    set.iter()
                        .copied()
                        .filter(|&other| other != at as u16)
                        .collect()
                };
                problems.push(problem(
                    Some((at, value)),
                    with_column.map(others).collect(),
                ));
            }
        }
        problems.insert(0, problem(None, sets));
        problems
    }

    pub fn tuples(&self, numbering: &Numbering) -> u64 {
        self.sets
            .iter()
            .map(|set| numbering.count(set) as u64)
            .sum()
    }

    /// The columns that are in some set, ascending.
    pub fn columns(&self, width: usize) -> Vec<usize> {
        let mut is_used = vec![false; width];
        self.sets
            .iter()
            .flat_map(members)
            .for_each(|at| is_used[at] = true);
        (0..width).filter(|&at| is_used[at]).collect()
    }

    /// The size of the largest set.
    pub fn strength(&self) -> usize {
        self.sets.iter().map(ColumnSet::len).max().unwrap_or(0)
    }

    /// Whether the sets are all those of one size among its `columns` columns.
    pub fn is_uniform(&self, columns: usize) -> bool {
        let strength = self.strength();
        self.sets.len() as u128 == choose(columns, strength)
            && self.sets.iter().all(|set| set.len() == strength)
    }
}
