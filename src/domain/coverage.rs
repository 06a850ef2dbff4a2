//! What each test covers. This is part of the stored format of a run.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::test_set::TestSet;

/// Each kind is absent where it was not measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub statements: Option<Measure>,
    pub branches: Option<Measure>,
    pub paths: Option<Partition>,
}

/// Statements or branches. Many tests cover the same ones, so each set is kept once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// Covered or not.
    pub total: usize,
    pub tests: Partition,
    /// For each class of `tests`, the numbers of what it covers.
    pub sets: Vec<TestSet>,
}

/// The class of each test, numbered from 0 in order of first appearance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Partition(pub Vec<u32>);

impl<K: Eq + Hash> FromIterator<K> for Partition {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Partition {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        Partition(keys.into_iter().map(number).collect())
    }
}

impl Partition {
    pub fn count(&self) -> usize {
        self.0.iter().max().map_or(0, |&last| last as usize + 1)
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count()];
        self.0.iter().for_each(|&class| sizes[class as usize] += 1);
        sizes
    }

    /// The tests of each class.
    pub fn classes(&self) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); self.count()];
        (0..)
            .zip(&self.0)
            .for_each(|(test, &class)| classes[class as usize].push(test));
        classes
    }

    fn of_tests(&self, tests: &[usize]) -> Partition {
        tests.iter().map(|&test| self.0[test]).collect()
    }

    fn fits(&self, tests: usize) -> bool {
        self.0.len() == tests && *self == self.0.iter().collect()
    }
}

impl Measure {
    /// From what each test covers.
    pub fn new(total: usize, covered: Vec<TestSet>) -> Measure {
        Measure::of_classes(total, covered.iter().collect(), |test| {
            covered[test].clone()
        })
    }

    /// `covered_by` is asked about one test of each class.
    pub fn of_classes(
        total: usize,
        tests: Partition,
        covered_by: impl Fn(usize) -> TestSet,
    ) -> Measure {
        let sets = tests
            .classes()
            .iter()
            .map(|class| covered_by(class[0] as usize))
            .collect();
        Measure { total, tests, sets }
    }

    pub fn of_test(&self, test: usize) -> &TestSet {
        &self.sets[self.tests.0[test] as usize]
    }

    /// What any test covers.
    pub fn covered(&self) -> TestSet {
        let mut all = TestSet::default();
        self.sets.iter().for_each(|set| all.add_all(set));
        all
    }
}

impl Coverage {
    /// For a pool of just these tests.
    pub fn of_tests(&self, tests: &[usize]) -> Coverage {
        let measure = |whole: &Measure| {
            Measure::of_classes(whole.total, whole.tests.of_tests(tests), |at| {
                whole.of_test(tests[at]).clone()
            })
        };
        Coverage {
            statements: self.statements.as_ref().map(measure),
            branches: self.branches.as_ref().map(measure),
            paths: self.paths.as_ref().map(|paths| paths.of_tests(tests)),
        }
    }

    pub fn fits(&self, tests: usize) -> bool {
        let mut measures = self.statements.iter().chain(&self.branches);
        measures
            .all(|measure| measure.tests.fits(tests) && measure.tests.count() == measure.sets.len())
            && self.paths.iter().all(|paths| paths.fits(tests))
    }
}
