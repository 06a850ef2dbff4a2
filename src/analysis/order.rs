//! An order of the tests that puts the most different outputs first.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::classes::OutputClasses;
use super::stats;
use crate::domain::coverage::Partition;
use crate::domain::test_set::TestSet;

/// The random generator's stream, which no other random choice uses.
const STREAM: u64 = 102;

#[derive(Serialize)]
pub struct Order {
    #[serde(skip)]
    pub tests: Vec<u32>,
    /// The average percentage of faults detected in this order, from 0 to 1; none if no fault is
    /// detected.
    pub apfd: Option<f64>,
    /// Its exact mean over all orders.
    pub random_apfd: Option<f64>,
}

/// First comes a test for each class of the coarsest criterion, then one for each class of the
/// next that is not met yet, and so on. The rest follow in rounds of one from each finest class.
/// No verdict is looked at.
pub fn by_outputs(classes: &OutputClasses, matrix: &[&TestSet], seed: u64) -> Option<Order> {
    let criteria: Vec<&Partition> = classes
        .0
        .iter()
        .map(|(_, classes)| classes)
        .sorted_by_cached_key(|classes| classes.count())
        .collect();
    let finest = *criteria.last()?;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(STREAM);
    let (mut tests, mut rest) = (Vec::new(), Vec::from_iter(0..finest.0.len() as u32));
    rest.shuffle(&mut rng);
    for classes in &criteria {
        let mut met: TestSet = tests
            .iter()
            .map(|&test| classes.0[test as usize] as usize)
            .collect();
        tests.extend(rest.extract_if(.., |&mut test| {
            let class = classes.0[test as usize] as usize;
            let is_new = !met.contains(class);
            met.insert(class);
            is_new
        }));
    }
    let mut taken = vec![0; finest.count()];
    let round = |test: u32| {
        taken[finest.0[test as usize] as usize] += 1;
        (taken[finest.0[test as usize] as usize], test)
    };
    tests.extend(
        rest.into_iter()
            .map(round)
            .sorted_by_key(|(round, _)| *round)
            .map(|(_, test)| test),
    );

    let detected = matrix.iter().filter(|revealing| !revealing.is_empty());
    let first = |revealing: &&TestSet| {
        Some(
            1.0 + tests
                .iter()
                .position(|&test| revealing.contains(test as usize))? as f64,
        )
    };
    Some(Order {
        apfd: stats::apfd(detected.clone().filter_map(first), tests.len()),
        random_apfd: stats::apfd(
            detected.map(|revealing| stats::expected_first(revealing.len(), tests.len())),
            tests.len(),
        ),
        tests,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_coarse_class_comes_before_any_other_fine_one_and_that_before_any_repeat() {
        let (coarse, fine) = ([0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 2]);
        let classes = OutputClasses(
            [fine, coarse]
                .map(|of_test| (String::new(), Partition(of_test.to_vec())))
                .into(),
        );
        for seed in 0..20 {
            let order = by_outputs(&classes, &[&TestSet::from_iter([5])], seed).unwrap();
            let distinct = |tests: &[u32], of_test: [u32; 6]| {
                tests
                    .iter()
                    .map(|&test| of_test[test as usize])
                    .all_unique()
            };
            assert!(
                distinct(&order.tests[..2], coarse)
                    && distinct(&order.tests[..3], fine)
                    && distinct(&order.tests[3..5], fine)
            );
            let position = order.tests.iter().position(|&test| test == 5).unwrap() as f64 + 1.0;
            assert!((order.apfd.unwrap() - (1.0 - position / 6.0 + 1.0 / 12.0)).abs() < 1e-12);
        }
    }
}
