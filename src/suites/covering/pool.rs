//! The t-way requirements and suites of a unit's tests, as the numbers of its frames.

use std::collections::HashMap;

use itertools::Itertools;

use super::problem::Row;
use super::{repeats, selection};
use crate::suites::model::{Frames, Model};

/// The frames that meet each requirement: one for each tuple of values in an ordinary frame, then
/// one for each special frame. A frame with a negative value meets only the tuples that hold it.
pub fn requirements(pool: &Frames, strength: usize) -> Vec<Vec<u32>> {
    let width = pool.parameters.len();
    let tuples =
        tuples(pool, (0..width).combinations(strength.min(width))).flat_map(|(_, holders)| holders);
    let special = pool.frames.iter().positions(|frame| frame.special);
    tuples
        .chain(special.map(|number| vec![number as u32]))
        .collect()
}

/// Each set of parameters, with the ordinary frames that hold each tuple of their values.
pub fn tuples(
    pool: &Frames,
    sets: impl Iterator<Item = Vec<usize>>,
) -> impl Iterator<Item = (Vec<usize>, Vec<Vec<u32>>)> {
    let ordinary = (0..).zip(&pool.frames).filter(|(_, frame)| !frame.special);
    let ordinary = ordinary
        .map(|(number, frame)| (number, pool.negative_parameter(frame)))
        .collect_vec();
    sets.map(move |set| {
        let counting = ordinary
            .iter()
            .filter(|(_, negative)| negative.is_none_or(|at| set.contains(&at)));
        let all = vec![counting.map(|(number, _)| *number).collect_vec()];
        let holders = set
            .iter()
            .fold(all, |classes, &at| refined(classes, pool, at));
        (set, holders)
    })
}

/// Splits each class of frames by its values in `column`.
fn refined(classes: Vec<Vec<u32>>, pool: &Frames, column: usize) -> Vec<Vec<u32>> {
    let mut finer: Vec<Vec<u32>> = Vec::new();
    // For each value, the last class made for it.
    let mut made = vec![None; pool.parameters[column].values.len()];
    for class in classes {
        let first = finer.len();
        for frame in class {
            let made = &mut made[pool.frames[frame as usize].values[column] as usize];
            let place = *made.insert(made.filter(|&place| place >= first).unwrap_or(finer.len()));
            finer.resize_with(finer.len().max(place + 1), Vec::new);
            finer[place].push(frame);
        }
    }
    finer
}

/// Different suites that meet the `requirements` of this strength, and at least one. Each is
/// ascending, and the first is the one to write out. A sampled pool has its suites already.
pub fn suites(
    pool: &Frames,
    strength: usize,
    requirements: &[Vec<u32>],
    seed: u64,
) -> Vec<Vec<u32>> {
    let (special, ordinary): (Vec<_>, Vec<_>) = (0..)
        .zip(&pool.frames)
        .partition(|(_, frame)| frame.special);
    let numbers: HashMap<&Row, u32> = ordinary
        .iter()
        .map(|&(number, frame)| (&frame.values, number))
        .collect();
    let in_pool = |rows: Vec<Row>| -> Option<Vec<u32>> {
        let ordinary = rows
            .iter()
            .filter_map(|row| numbers.get(row).copied())
            .collect_vec();
        // A suite that lost a test to the quarantine is dropped, unless the pool is a sample, from
        // which no other suite can be chosen.
        if ordinary.len() < rows.len() && pool.sample.is_none() {
            return None;
        }
        Some(
            special
                .iter()
                .map(|&(number, _)| number)
                .chain(ordinary)
                .sorted()
                .dedup()
                .collect(),
        )
    };
    let suites = generated(pool, numbers.len(), strength, seed).unwrap_or_default();
    let suites = suites.into_iter().filter_map(in_pool).collect_vec();
    // There may be none: a table has no model to generate from, and every suite may have lost a
    // test.
    if suites.is_empty() {
        selection::suites(requirements, pool.frames.len(), seed)
    } else {
        suites
    }
}

/// Suites generated from the pool's model. A table that holds every combination is taken as a model
/// without constraints.
fn generated(pool: &Frames, distinct: usize, strength: usize, seed: u64) -> Option<Vec<Vec<Row>>> {
    if let Some(sample) = &pool.sample {
        return sample.suites.get(&strength).cloned();
    }
    let sizes = pool
        .parameters
        .iter()
        .map(|parameter| parameter.values.len())
        .collect_vec();
    let is_complete = sizes
        .iter()
        .try_fold(1_usize, |product, &size| product.checked_mul(size))
        == Some(distinct);
    let model = match &pool.source {
        Some(source) => source.model().ok()?,
        None => is_complete.then(|| Model::unconstrained(&sizes))?,
    };
    repeats::suites(&model, strength, seed, usize::MAX).ok()
}
