//! Arrays that algebra gives smaller than a search finds them.
//!
//! Each has the same symbols in every column; a column with fewer values ignores the surplus.

pub mod binary;
mod doubling;
mod field;
mod linear;
mod starters;
mod symmetry;

use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::demand::{self, ColumnSet};
use super::effort::Effort;
use super::generator;
use super::problem::{Problem, Row};
use super::rules::Rules;
use crate::suites::model::Model;

/// An array of `columns` columns of `values` symbols, in which any `strength` columns hold every
/// tuple.
#[derive(Clone, Copy)]
pub struct Shape {
    strength: usize,
    columns: usize,
    values: usize,
}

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
    // Where most columns are smaller, the first array is the better start.
    let is_even = 4 * sizes[sizes.len() / 2] >= 3 * shape.values;
    let effort = effort.times(if is_even { 0.25 } else { 0.0 });
    let mut best = None;
    for build in [linear::array, doubling::array, symmetry::array] {
        if to_beat <= lower_bound {
            break;
        }
        if let Some(array) =
            build(shape, to_beat, effort, rng).filter(|array| array.len() < to_beat)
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

/// A smaller array that a construction is made from, by all the generator's means.
fn ingredient(shape: Shape, effort: Effort, rng: &mut ChaCha8Rng) -> Option<Vec<Row>> {
    let model = Model::unconstrained(&vec![shape.values; shape.columns]);
    let columns: Vec<usize> = model.inputs().collect();
    let sets = demand::combinations(&model, &columns, shape.strength).ok()?;
    let problem = Problem::of_positives(sets);
    let mut rules = Rules::new(&model, rng.random()).ok()?;
    Some(generator::solve(&problem, effort, &mut rules).ok()?.rows)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::suites::covering::tests::tuples;

    type Construction = fn(Shape, usize, Effort, &mut ChaCha8Rng) -> Option<Vec<Row>>;

    #[test]
    fn each_construction_covers_every_tuple_in_the_rows_that_its_formula_gives() {
        let cases: [(Construction, [usize; 3], usize); 6] = [
            (linear::array, [2, 7, 6], 49),
            (linear::array, [2, 20, 5], 2 * 20 + 5),
            (linear::array, [3, 9, 4], 2 * 60 + 4),
            (doubling::array, [3, 8, 3], 27 + 2 * 9),
            (symmetry::array, [2, 8, 5], 8 * 4 + 1),
            (symmetry::array, [3, 6, 3], 5 * 6 + 3),
        ];
        for (build, [strength, columns, values], size) in cases {
            let (shape, effort) = (
                Shape {
                    strength,
                    columns,
                    values,
                },
                Effort {
                    steps: 4_000_000,
                    patience: 4_000_000,
                },
            );
            let array = build(shape, size + 1, effort, &mut ChaCha8Rng::seed_from_u64(1))
                .unwrap_or_default();
            let mut held = tuples(&array, strength, |_, _| false);
            held.retain(|tuple| tuple.iter().all(|cell| (cell.1 as usize) < values));
            let all = shape.sets() as usize * values.pow(strength as u32);
            assert_eq!(
                (array.len(), held.len()),
                (size, all),
                "{columns} columns of {values}"
            );
        }
    }
}
