//! Doubles the columns of a 3-way array (Roux, 1987; Chateauneuf and Kreher, 2002): the array
//! beside itself, above a pairwise array beside each cyclic shift of its own symbols.

use rand_chacha::ChaCha8Rng;

use super::{Generate, Shape};
use crate::suites::covering::effort::Effort;
use crate::suites::covering::problem::Row;

pub fn array(
    shape: Shape,
    _: usize,
    effort: Effort,
    generate: Generate,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Row>> {
    if shape.strength != 3 || shape.columns < 8 || effort.steps == 0 {
        return None;
    }
    let half = Shape {
        columns: shape.columns.div_ceil(2),
        ..shape
    };
    let triples = generate(half, effort.times(0.5), rng)?;
    let pairs = generate(
        Shape {
            strength: 2,
            ..half
        },
        effort.times(0.25),
        rng,
    )?;
    let values = shape.values as u32;
    let doubled = |row: &Row, shift: u32| -> Row {
        let shifted = row.iter().map(|symbol| (symbol + shift) % values);
        row.iter()
            .copied()
            .chain(shifted)
            .take(shape.columns)
            .collect()
    };
    let lower = (1..values).flat_map(|shift| pairs.iter().map(move |row| doubled(row, shift)));
    Some(
        triples
            .iter()
            .map(|row| doubled(row, 0))
            .chain(lower)
            .collect(),
    )
}
