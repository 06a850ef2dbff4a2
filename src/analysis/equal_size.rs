//! What each criterion finds with a given number of tests. A suite that is too large is cut short at
//! random, and one that is too small is filled up with random tests from the rest of the pool.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::classes::OutputClasses;
use super::suite::{Given, Suite, Tally};
use crate::domain::coverage::Partition;
use crate::domain::test_set::TestSet;
use crate::store::Run;

/// The name of the control: as many tests, drawn at random from the pool.
pub const RANDOM: &str = "random";
/// The sizes in each power of ten, in tenths. They are about evenly spaced on a logarithmic axis.
const STEPS: [usize; 6] = [10, 15, 20, 30, 50, 70];
/// A count of revealing tests that is less likely than this is dropped, which bounds the work.
const IMPOSSIBLE: f64 = 1e-15;

#[derive(Default)]
pub struct Curves {
    pub sizes: Vec<usize>,
    /// For random tests and then each suite: its name, and the faults expected at each size.
    pub expected: Vec<(String, Vec<f64>)>,
}

impl Curves {
    /// `size` is one of [`sizes`], for this pool or a larger one. Past the pool's size, that size is taken.
    pub fn at(&self, suite: &str, size: usize) -> Option<f64> {
        let (_, expected) = self.expected.iter().find(|(name, _)| name == suite)?;
        let at = self.sizes.partition_point(|&own| own < size);
        expected.get(at).or(expected.last()).copied()
    }
}

/// Round numbers, and then the pool's own size.
pub fn sizes(pool: usize) -> Vec<usize> {
    let round = (0..).flat_map(|power| STEPS.map(|step| step * 10_usize.pow(power) / 10));
    let smaller = round.dedup().take_while(|&size| size < pool);
    smaller.chain([pool]).collect()
}

/// Empty unless there is a suite besides the first, which is the whole pool.
pub fn curves(run: &Run, classes: &OutputClasses, suites: &[Suite]) -> Curves {
    if suites.len() < 2 {
        return Curves::default();
    }
    let (pool, matrix) = (run.pool.tests.len(), run.matrix());
    let counts = matrix.iter().counts();
    let distinct = matrix.iter().unique().filter(|tests| !tests.is_empty());
    let faults = Vec::from_iter(distinct.map(|tests| (*tests, counts[tests] as f64)));
    let sizes = sizes(pool);
    let curve = |name: &str, parts: Vec<Chances>| {
        let at = |&size: &usize| parts.iter().fold(0.0, |sum, own| sum + own.found(size));
        (name.to_owned(), sizes.iter().map(at).collect())
    };
    let of_suite = |suite: &Suite| {
        let mut by_outputs = classes.0.iter();
        let by_outputs = by_outputs.find_map(|(name, own)| (*name == suite.suite).then_some(own));
        let parts = match by_outputs.or(run.pool.coverage.paths.as_ref()) {
            _ if let Some(given) = &suite.given => vec![of_given(suite, given, &matrix, pool)],
            Some(classes) if suite.tried.is_empty() => vec![of_classes(classes, &faults)],
            _ => of_suites(&suite.tried, &faults, pool),
        };
        curve(&suite.suite, parts)
    };
    let random = curve(RANDOM, of_suites(&[Vec::new()], &faults, pool));
    let expected = [random].into_iter().chain(suites[1..].iter().map(of_suite));
    Curves {
        expected: expected.collect(),
        sizes,
    }
}

/// How the faults fare under suites of one size. Each fault weighs 1 over all of a criterion's suites.
struct Chances {
    size: usize,
    /// The number of the pool's tests that are not in such a suite.
    rest: usize,
    /// The weight of the faults that are found, by how many of the suite's tests reveal them.
    found: Vec<f64>,
    /// The weight of those that are missed, by how many of the rest reveal them.
    missed: Vec<f64>,
}

impl Chances {
    fn new(size: usize, rest: usize) -> Chances {
        Chances {
            size,
            rest,
            found: Vec::new(),
            missed: Vec::new(),
        }
    }

    fn add(&mut self, in_suite: usize, in_pool: usize, weight: f64) {
        let (weights, count) = match in_suite {
            0 => (&mut self.missed, in_pool),
            _ => (&mut self.found, in_suite),
        };
        weights.resize(weights.len().max(count + 1), 0.0);
        weights[count] += weight;
    }

    fn found(&self, tests: usize) -> f64 {
        let added = tests.saturating_sub(self.size).min(self.rest);
        drawn(&self.found, tests.min(self.size), self.size) + drawn(&self.missed, added, self.rest)
    }
}

/// The weight that `count` random tests of `all` are expected to find. `weights` is by the number of
/// those that reveal a fault.
fn drawn(weights: &[f64], count: usize, all: usize) -> f64 {
    let (mut found, mut missing) = (0.0, 1.0);
    for (before, weight) in weights.iter().skip(1).enumerate() {
        missing *= (all - count).saturating_sub(before) as f64 / (all - before) as f64;
        found += weight * (1.0 - missing);
    }
    found
}

/// `faults` has each distinct set of revealing tests, with its number of faults.
fn of_suites(suites: &[Vec<u32>], faults: &[(&TestSet, f64)], pool: usize) -> Vec<Chances> {
    let in_pool = Vec::from_iter(faults.iter().map(|(revealing, _)| revealing.len()));
    let mut by_size = BTreeMap::new();
    for suite in suites {
        let size = suite.len();
        let chances = (by_size.entry(size)).or_insert_with(|| Chances::new(size, pool - size));
        for ((revealing, weight), &in_pool) in faults.iter().zip(&in_pool) {
            let held = suite
                .iter()
                .filter(|&&test| revealing.contains(test as usize));
            chances.add(held.count(), in_pool, weight / suites.len() as f64);
        }
    }
    by_size.into_values().collect()
}

fn of_given(suite: &Suite, given: &Given, matrix: &[&TestSet], pool: usize) -> Chances {
    let mut chances = Chances::new(suite.tests, pool - suite.chosen.len());
    for (revealing, outside) in matrix.iter().zip(&given.revealing) {
        let held = (suite.chosen.iter()).filter(|&&test| revealing.contains(test as usize));
        chances.add(held.count() + outside, revealing.len(), 1.0);
    }
    chances
}

/// Exact, over all suites of one test a class: their number of revealing tests is a sum of
/// independent trials, one for each class.
fn of_classes(classes: &Partition, faults: &[(&TestSet, f64)]) -> Chances {
    let (size, mut tally) = (classes.count(), Tally::of_classes(classes));
    let mut chances = Chances::new(size, classes.0.len() - size);
    for (revealing, weight) in faults {
        // The chance of each count, from `fewest` up.
        let (mut fewest, mut odds) = (0, vec![1.0]);
        for (_, share) in tally.shares(revealing) {
            odds.push(0.0);
            for at in (0..odds.len()).rev() {
                let below = at.checked_sub(1).map_or(0.0, |below| odds[below]);
                odds[at] = odds[at] * (1.0 - share) + below * share;
            }
            fewest += odds.iter().take_while(|&&own| own < IMPOSSIBLE).count();
            odds.retain(|&own| own >= IMPOSSIBLE);
        }
        let in_pool = revealing.len();
        for (count, chance) in (fewest..).zip(odds) {
            chances.add(count, in_pool, weight * chance);
        }
    }
    chances
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::stats;

    #[test]
    fn the_sizes_are_round_and_end_with_the_pool() {
        assert_eq!(sizes(1), [1]);
        assert_eq!(sizes(100), [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100]);
    }

    #[test]
    fn a_curve_is_the_mean_over_every_way_to_cut_or_fill_every_suite() {
        let classes = Partition(vec![0, 0, 0, 1, 1, 2]);
        let suites = classes.classes().into_iter().multi_cartesian_product();
        let suites = suites.collect_vec();
        for revealing in (0..6).powerset().skip(1).map(TestSet::from_iter) {
            let faults = [(&revealing, 2.0)];
            for size in 1..=6_usize {
                let found = |suite: &Vec<u32>| {
                    let is_fit = |tests: &Vec<u32>| {
                        let shared = tests.iter().filter(|test| suite.contains(test));
                        shared.count() == size.min(suite.len())
                    };
                    let finds = |tests: Vec<u32>| {
                        f64::from(tests.iter().any(|&test| revealing.contains(test as usize)))
                    };
                    stats::mean((0..6).combinations(size).filter(is_fit).map(finds)).unwrap()
                };
                let counted = 2.0 * stats::mean(suites.iter().map(found)).unwrap();
                let listed = of_suites(&suites, &faults, 6)[0].found(size);
                let exact = of_classes(&classes, &faults).found(size);
                assert!((listed - counted).abs() < 1e-12 && (exact - counted).abs() < 1e-12);
            }
        }
    }
}
