//! A set of tests, by their positions in the pool: one column of the matrix. What a test
//! covers is kept in the same way.

use std::hash::{Hash, Hasher};

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

/// Stored as hexadecimal digits; the lowest bit of the first digit is the first test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TestSet(FixedBitSet);

impl TestSet {
    /// Without the empty ones at the end, which only capacity decides.
    fn words(&self) -> &[usize] {
        let words = self.0.as_slice();
        &words[..words
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |last| last + 1)]
    }

    pub fn insert(&mut self, test: usize) {
        self.0.grow_and_insert(test);
    }

    pub fn contains(&self, test: usize) -> bool {
        self.0.contains(test)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.ones()
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn add_all(&mut self, other: &TestSet) {
        self.0.union_with(&other.0);
    }

    pub fn is_subset(&self, other: &TestSet) -> bool {
        self.0.is_subset(&other.0)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }
}

impl PartialEq for TestSet {
    fn eq(&self, other: &TestSet) -> bool {
        self.words() == other.words()
    }
}

impl Eq for TestSet {}

impl Hash for TestSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().hash(state);
    }
}

impl FromIterator<usize> for TestSet {
    fn from_iter<I: IntoIterator<Item = usize>>(tests: I) -> TestSet {
        TestSet(tests.into_iter().collect())
    }
}

impl From<TestSet> for String {
    fn from(set: TestSet) -> String {
        let digit = |at: usize| {
            (0..4)
                .map(|bit| u32::from(set.contains(4 * at + bit)) << bit)
                .sum()
        };
        let digits = set.0.maximum().map_or(0, |last| last / 4 + 1);
        (0..digits)
            .filter_map(|at| char::from_digit(digit(at), 16))
            .collect()
    }
}

impl TryFrom<String> for TestSet {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<TestSet, Self::Error> {
        let mut set = FixedBitSet::with_capacity(4 * digits.len());
        for (at, digit) in digits.chars().enumerate() {
            let bits = digit.to_digit(16).ok_or("not a hexadecimal digit")?;
            set.extend(
                (0..4)
                    .filter(|bit| bits >> bit & 1 == 1)
                    .map(|bit| 4 * at + bit),
            );
        }
        Ok(TestSet(set))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_starts_with_the_first_test() {
        let set: TestSet = [0, 1, 11].into_iter().collect();
        assert_eq!(String::from(set.clone()), "308");
        assert_eq!(TestSet::try_from("308".to_owned()), Ok(set));
    }
}
