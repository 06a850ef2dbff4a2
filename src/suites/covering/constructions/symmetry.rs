//! Arrays that look the same after their columns are rotated or their symbols permuted. Such an
//! array is all the images of a few starter rows, so there is far less to search (Meagher and
//! Stevens, "Group construction of covering arrays", 2005).
//!
//! Which symmetry suits a shape is not known beforehand, so all compete: each round drops the
//! half that are furthest from a smaller array.

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::field::Field;
use super::starters::{Starters, Symmetry};
use super::{Generate, Shape};
use crate::suites::covering::effort::Effort;
use crate::suites::covering::problem::Row;

/// The most symbols that a symmetry leaves fixed while it cycles the others.
const MAX_FIXED: usize = 3;
/// What it costs to sort one tuple into its orbit.
const STEPS_PER_TUPLE: u64 = 40;

pub fn array(
    shape: Shape,
    mut to_beat: usize,
    effort: Effort,
    generate: Generate,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Row>> {
    let set_up = STEPS_PER_TUPLE * shape.sets() * (shape.values as u64).pow(shape.strength as u32);
    let steps = effort.steps.min(effort.patience);
    let affordable = (steps / 2 / set_up) as usize;
    if affordable == 0 {
        return None;
    }
    let mut symmetries = symmetries(shape, effort.times(0.02), generate, rng);
    symmetries.retain(|symmetry| symmetry.order() > 1 && symmetry.starters_under(to_beat) > 0);
    symmetries.sort_by_key(|symmetry| std::cmp::Reverse(symmetry.order()));
    symmetries.truncate(affordable);
    let mut searches: Vec<Starters> = symmetries
        .into_iter()
        .map(|symmetry| Starters::new(shape, symmetry))
        .collect();
    let rounds = u64::from(searches.len().checked_ilog2()?) + 1;
    let mut best = None;
    while !searches.is_empty() {
        let share = steps / rounds / searches.len() as u64;
        for search in &mut searches {
            if let Some(array) = search.search(to_beat, share, rng) {
                to_beat = array.len();
                best = Some(array);
            }
        }
        let kept = searches.len() / 2;
        searches.retain(|search| search.symmetry.starters_under(to_beat) > 0);
        searches.sort_by_key(|search| search.distance(to_beat));
        searches.truncate(kept);
    }
    best
}

fn symmetries(
    shape: Shape,
    effort: Effort,
    generate: Generate,
    rng: &mut ChaCha8Rng,
) -> Vec<Symmetry> {
    let (width, values) = (shape.columns, shape.values as u32);
    let constants =
        |count: u32| -> Vec<Row> { (0..count).map(|symbol| vec![symbol; width]).collect() };
    // The symbols below `fixed` stay, and need an array of their own.
    let cycles = |fixed: u32| -> Vec<Row> {
        let image = |symbol: u32, turn| match symbol.checked_sub(fixed) {
            Some(moving) => fixed + (moving + turn) % (values - fixed),
            None => symbol,
        };
        (0..values - fixed)
            .map(|turn| (0..values).map(|symbol| image(symbol, turn)).collect())
            .collect()
    };
    let mut of_symbols = vec![(cycles(0), constants(values)), (cycles(1), constants(1))];
    for fixed in 2..=MAX_FIXED.min(shape.values / 3) {
        let base = generate(
            Shape {
                values: fixed,
                ..shape
            },
            effort,
            rng,
        );
        of_symbols.extend(base.map(|base| (cycles(fixed as u32), base)));
    }
    if values > 2 {
        of_symbols.push((cycles(values - 1), constants(values)));
        of_symbols
            .extend(Field::new(shape.values).map(|field| (affine_maps(&field), constants(values))));
    }
    let periods = [width, width - 1, width / 2, width / 3, 1]
        .into_iter()
        .filter(|&period| period > 0 && width % period <= 1);
    let pairs = periods.unique().cartesian_product(of_symbols);
    pairs
        .map(|(period, (renamings, base))| Symmetry {
            period,
            renamings,
            base,
        })
        .collect()
}

/// Each invertible map `x → a x + b`.
fn affine_maps(field: &Field) -> Vec<Row> {
    let elements = || (0..field.order).map(|element| element as u8);
    let map = |(a, b)| {
        elements()
            .map(|x| field.add(field.multiply(a, x), b).into())
            .collect()
    };
    elements()
        .skip(1)
        .cartesian_product(elements())
        .map(map)
        .collect()
}
