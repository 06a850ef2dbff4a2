//! Each way of choosing tests, as a set of requirements and the suites that meet them.

use std::collections::HashMap;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::Inapplicable;
use crate::store::Pool;
use crate::{covering, uniqueness};

pub struct Criterion {
    pub name: String,
    /// Each as the tests that meet it. None where tests outside the pool meet them too.
    pub requirements: Option<Vec<Vec<u32>>>,
    /// The suite that is written out.
    pub chosen: Vec<u32>,
    /// Equally valid suites. None where the requirements partition the pool, for then every
    /// suite can be accounted for exactly.
    pub repeats: Option<Vec<Vec<u32>>>,
    /// The whole pool must be run once before this suite can be chosen.
    pub needs_outputs: bool,
}

pub fn of(pool: &Pool, strength: usize, seed: u64) -> (Vec<Criterion>, Vec<Inapplicable>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let each_test = (0..pool.tests.len() as u32)
        .map(|test| vec![test])
        .collect();
    let mut inapplicable = Vec::new();
    let whole = match pool.is_sampled() {
        true => {
            inapplicable.push(Inapplicable {
                suite: "exhaustive".into(),
                reason: "the model has too many frames to run them all",
            });
            "pool"
        }
        false => "exhaustive",
    };
    let mut criteria = vec![partition(whole.into(), each_test, &mut rng)];
    for strength in 2..=strength {
        let name = match strength {
            2 => "pairwise".into(),
            _ => format!("{strength}-way"),
        };
        match pool.units.is_empty() {
            true => inapplicable.push(Inapplicable {
                suite: name,
                reason: "a subject's own tests have no model of their inputs",
            }),
            false => criteria.push(combinatorial(name, pool, strength, seed)),
        }
    }
    let keys: Vec<uniqueness::Keys> = pool
        .outputs
        .iter()
        .map(|output| uniqueness::keys(output.bytes()))
        .collect();
    for (position, kind) in uniqueness::Criterion::ALL.into_iter().enumerate() {
        let suite = format!("ou-{}", kind.name());
        if pool.units.is_empty() {
            inapplicable.push(Inapplicable {
                suite,
                reason: "a subject's own tests pass or fail, and have no output to class",
            });
        } else if kind.is_structural() && !keys.iter().any(|keys| keys.has_tags) {
            inapplicable.push(Inapplicable {
                suite,
                reason: "no output has HTML tags",
            });
        } else {
            let outputs = pool.tests.iter().filter_map(|test| test.output);
            let classes = classes(
                outputs
                    .map(|output| (&pool.outputs[output].ending, keys[output].digests[position])),
            );
            criteria.push(Criterion {
                needs_outputs: true,
                ..partition(suite, classes, &mut rng)
            });
        }
    }
    (criteria, inapplicable)
}

/// The tests with each key, in order of first appearance.
fn classes<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Vec<Vec<u32>> {
    let (mut classes, mut numbers) = (Vec::<Vec<u32>>::new(), HashMap::new());
    for (test, key) in (0..).zip(keys) {
        let number = *numbers.entry(key).or_insert(classes.len());
        classes.resize_with(classes.len().max(number + 1), Vec::new);
        classes[number].push(test);
    }
    classes
}

pub(super) fn partition(name: String, classes: Vec<Vec<u32>>, rng: &mut ChaCha8Rng) -> Criterion {
    let mut chosen: Vec<u32> = classes
        .iter()
        .filter_map(|class| class.choose(rng).copied())
        .collect();
    chosen.sort_unstable();
    Criterion {
        name,
        requirements: Some(classes),
        chosen,
        repeats: None,
        needs_outputs: false,
    }
}

/// Each unit has its own tuples, and a suite for the subject joins one suite of each.
fn combinatorial(name: String, pool: &Pool, strength: usize, seed: u64) -> Criterion {
    let (mut requirements, mut by_unit) = (Vec::new(), Vec::new());
    for (offset, unit) in pool
        .units_with_offsets()
        .filter(|(_, unit)| !unit.frames.frames.is_empty())
    {
        let in_pool = |frames: Vec<u32>| {
            frames
                .into_iter()
                .map(|frame| frame + offset as u32)
                .collect::<Vec<_>>()
        };
        let own = match unit.frames.sample {
            Some(_) => Vec::new(),
            None => covering::pool::requirements(&unit.frames, strength),
        };
        let suites = covering::pool::suites(&unit.frames, strength, &own, seed);
        requirements.extend(own.into_iter().map(in_pool));
        by_unit.push(suites.into_iter().map(in_pool).collect::<Vec<_>>());
    }
    let count = by_unit.iter().map(Vec::len).max().unwrap_or(1);
    let joined = |repeat: usize| {
        by_unit
            .iter()
            .flat_map(|suites| &suites[repeat % suites.len()])
            .copied()
            .collect()
    };
    Criterion {
        name,
        requirements: Some(requirements).filter(|_| !pool.is_sampled()),
        chosen: joined(0),
        repeats: Some((0..count).map(joined).collect()),
        needs_outputs: false,
    }
}
