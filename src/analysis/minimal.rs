//! The fewest of a subject's own tests that detect every detected fault: a minimum set cover.

use fixedbitset::FixedBitSet;

use crate::domain::test_set::TestSet;

/// The most branches that the search may take. A limit on steps, unlike one on time, gives the same
/// answer on every machine.
const STEP_BUDGET: usize = 200_000;

pub struct Minimal {
    pub tests: TestSet,
    /// The search finished within its budget, so no suite is smaller.
    pub is_proven: bool,
}

/// `matrix` holds the revealing tests of each fault.
pub fn smallest_suite(matrix: &[&TestSet], pool: usize) -> Minimal {
    let as_bits = |tests: &&TestSet| {
        let mut bits = FixedBitSet::with_capacity(pool);
        bits.extend(tests.iter());
        bits
    };
    let needs: Vec<FixedBitSet> = super::dominators::groups(matrix)
        .iter()
        .map(|group| as_bits(&matrix[group[0]]))
        .collect();
    let mut search = Search {
        best: None,
        steps: 0,
    };
    search.extend(
        &mut Vec::new(),
        &Vec::from_iter(&needs),
        FixedBitSet::with_capacity(pool),
    );
    Minimal {
        tests: search.best.into_iter().flatten().collect(),
        is_proven: search.steps <= STEP_BUDGET,
    }
}

struct Search {
    best: Option<Vec<usize>>,
    steps: usize,
}

impl Search {
    /// Branch and bound. `open` holds the revealing tests of each fault that `chosen` misses, and
    /// `barred` the tests that earlier branches have tried. The most useful test is tried first, so
    /// the first suite found is a greedy one.
    fn extend(&mut self, chosen: &mut Vec<usize>, open: &[&FixedBitSet], mut barred: FixedBitSet) {
        self.steps += 1;
        if self.best.as_ref().is_some_and(|best| {
            self.steps > STEP_BUDGET || chosen.len() + disjoint(open) >= best.len()
        }) {
            return;
        }
        let Some(hardest) = open
            .iter()
            .min_by_key(|tests| tests.difference_count(&barred))
        else {
            self.best = Some(chosen.clone());
            return;
        };
        let mut options: Vec<usize> = hardest.difference(&barred).collect();
        options
            .sort_by_cached_key(|&test| open.iter().filter(|tests| !tests.contains(test)).count());
        for test in options {
            let left: Vec<&FixedBitSet> = open
                .iter()
                .copied()
                .filter(|tests| !tests.contains(test))
                .collect();
            chosen.push(test);
            self.extend(chosen, &left, barred.clone());
            chosen.pop();
            barred.insert(test);
        }
    }
}

/// A lower bound on the tests still needed: faults that share no revealing test need one each.
fn disjoint(open: &[&FixedBitSet]) -> usize {
    let mut used = FixedBitSet::new();
    let is_apart = |tests: &&&FixedBitSet| {
        let is_apart = used.is_disjoint(tests);
        if is_apart {
            used.union_with(tests);
        }
        is_apart
    };
    open.iter().filter(is_apart).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const POOL: usize = 9;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_suite_that_detects_as_much_is_smaller(faults in prop::collection::vec(prop::collection::vec(0..POOL, 0..4), 0..16)) {
            let matrix: Vec<TestSet> = faults.iter().map(|tests| tests.iter().copied().collect()).collect();
            let detects_all = |suite: &u32| faults.iter().all(|tests| tests.is_empty() || tests.iter().any(|test| suite >> test & 1 == 1));
            let fewest = (0..1u32 << POOL).filter(detects_all).map(u32::count_ones).min();
            let found = smallest_suite(&Vec::from_iter(&matrix), POOL);
            let suite = found.tests.iter().map(|test| 1 << test).sum();
            prop_assert!(found.is_proven && detects_all(&suite));
            prop_assert_eq!(Some(suite.count_ones()), fewest);
        }
    }
}
