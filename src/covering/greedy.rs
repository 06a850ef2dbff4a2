//! A first covering array, built a row at a time in the manner of AETG (Cohen, Dalal, Fredman and
//! Patton, "The AETG system", 1997): start from an uncovered tuple, and cover as many others with
//! it as can be found cheaply.

use fixedbitset::FixedBitSet;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::effort::Effort;
use super::space::Space;

/// Ready rows compared as the start of each new row.
const CANDIDATES: usize = 16;
/// Values tried in each column to improve that start.
const VALUES_TRIED: u32 = 128;

/// Always a full cover: once `effort` is spent, rows are merely chosen with less care.
pub fn cover(space: &Space, rng: &mut ChaCha8Rng, effort: &mut Effort) -> Vec<Vec<u32>> {
    let problem = space.problem;
    // Tuples of the largest sets each need a row anyway, and the others can ride along.
    let mut sets: Vec<_> = problem.sets.iter().collect();
    sets.shuffle(rng);
    sets.sort_by_key(|set| std::cmp::Reverse(set.tuples.len()));
    let mut covered = FixedBitSet::with_capacity(problem.tuple_count());
    let mut rows = Vec::new();
    for set in sets {
        let mut tuples: Vec<usize> = set.tuples.clone().collect();
        tuples.shuffle(rng);
        for tuple in tuples {
            if covered[tuple] {
                continue;
            }
            let mut row = best_witness(space, tuple, &covered, rng, effort).to_vec();
            let has_unseen_rows = space.witnesses(tuple).len() > CANDIDATES;
            for column in (0..row.len()).filter(|column| !set.columns.contains(column)) {
                if has_unseen_rows && !effort.is_spent() {
                    improve(space, &mut row, column, &covered, rng, effort);
                }
            }
            covered.extend(problem.tuples(&row));
            rows.push(row);
        }
    }
    rows
}

fn best_witness<'a>(
    space: &Space<'a>,
    tuple: usize,
    covered: &FixedBitSet,
    rng: &mut ChaCha8Rng,
    effort: &mut Effort,
) -> &'a [u32] {
    let (problem, witnesses) = (space.problem, space.witnesses(tuple));
    let start = rng.random_range(0..witnesses.len() as u32) as usize;
    let tried = CANDIDATES.min(witnesses.len());
    effort.spend(tried * problem.sets.len());
    (start..start + tried)
        .map(|at| problem.row(witnesses[at % witnesses.len()]))
        .max_by_key(|row| problem.tuples(row).filter(|&t| !covered[t]).count())
        .expect("every tuple has a witness")
}

/// Gives `column` the value that covers the most new tuples and leaves `row` in the pool.
fn improve(
    space: &Space,
    row: &mut [u32],
    column: usize,
    covered: &FixedBitSet,
    rng: &mut ChaCha8Rng,
    effort: &mut Effort,
) {
    let (sets, size) = (space.sets_with(column), space.problem.sizes[column]);
    let gain = |row: &[u32]| {
        let tuples = sets.iter().filter_map(|set| set.tuple(row));
        tuples.filter(|&tuple| !covered[tuple]).count()
    };
    let (mut best_gain, mut best_value) = (gain(row), row[column]);
    let start = rng.random_range(0..size);
    for value in (start..start + size.min(VALUES_TRIED)).map(|value| value % size) {
        if best_gain == sets.len() {
            break;
        }
        effort.spend(sets.len());
        row[column] = value;
        let gain = gain(row);
        if gain > best_gain && space.admits(row) {
            (best_gain, best_value) = (gain, value);
        }
    }
    row[column] = best_value;
}
