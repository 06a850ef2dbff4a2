//! Algebraic constructions, which for some shapes give smaller arrays than a search finds.
//!
//! Each has the same symbols in every column; a column with fewer values ignores the surplus.

pub mod binary;
mod doubling;
mod field;
mod linear;
mod starters;
mod symmetry;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::demand::{self, ColumnSet};
use super::effort::Effort;
use super::problem::Row;

/// An array of `columns` columns of `values` symbols, in which any `strength` columns hold every
/// tuple.
#[derive(Clone, Copy)]
pub struct Shape {
    pub strength: usize,
    pub columns: usize,
    pub values: usize,
}

/// Makes the smaller arrays that some constructions are built from.
type Generate = fn(Shape, Effort, &mut ChaCha8Rng) -> Option<Vec<Row>>;

/// Tries for an array of the shape with fewer than the given number of rows.
type Construction = fn(Shape, usize, Effort, Generate, &mut ChaCha8Rng) -> Option<Vec<Row>>;

impl Shape {
    fn sets(self) -> u64 {
        demand::choose(self.columns, self.strength) as u64
    }

    fn column_sets(self) -> impl Iterator<Item = ColumnSet> {
        (0..self.columns as u16)
            .combinations(self.strength)
            .map(ColumnSet::from_iter)
    }
}

/// The smallest array of under `to_beat` rows for columns of these descending sizes. It stops
/// at once at the lower bound.
pub fn smallest(
    sizes: &[usize],
    strength: usize,
    (lower_bound, mut to_beat): (usize, usize),
    effort: Effort,
    generate: Generate,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Row>> {
    if strength < 2 || sizes.len() <= strength {
        return None;
    }
    if sizes.len() == strength + 1 {
        return Some(with_checksum(sizes));
    }
    let shape = Shape {
        strength,
        columns: sizes.len(),
        values: sizes[0],
    };
    if (strength, shape.values) == (2, 2) {
        return Some(binary::array(shape.columns));
    }
    // Where most columns are much smaller than the largest, IPOG's array is the better start for
    // the search, so no steps are spent here.
    let is_even = 4 * sizes[sizes.len() / 2] >= 3 * shape.values;
    let effort = effort.times(if is_even { 0.25 } else { 0.0 });
    let mut best = None;
    let constructions: [Construction; 3] = [linear::array, doubling::array, symmetry::array];
    for build in constructions {
        if to_beat <= lower_bound {
            break;
        }
        if let Some(array) =
            build(shape, to_beat, effort, generate, rng).filter(|array| array.len() < to_beat)
        {
            to_beat = array.len();
            best = Some(array);
        }
    }
    best
}

/// Every combination of all columns but the last and smallest, which is their sum. No array is
/// smaller.
fn with_checksum(sizes: &[usize]) -> Vec<Row> {
    let (free, last) = (&sizes[..sizes.len() - 1], sizes[sizes.len() - 1]);
    let row = |number| {
        let mut row = digits(number, free.iter().copied());
        row.push(row.iter().sum::<u32>() % last as u32);
        row
    };
    (0..free.iter().product()).map(row).collect()
}

/// The digits of `number` in these bases, the lowest first.
fn digits(mut number: usize, bases: impl Iterator<Item = usize>) -> Vec<u32> {
    let digit = |base| {
        let digit = number % base;
        number /= base;
        digit as u32
    };
    bases.map(digit).collect()
}
