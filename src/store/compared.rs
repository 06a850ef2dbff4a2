//! The suites that `--compare` gave. This is part of the stored format of a run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::domain::test_set::TestSet;
use crate::domain::verdict::SetAside;

/// Tests from outside the pool are kept here and nowhere else, so that they count in no other figure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compared {
    pub suites: Vec<GivenSuite>,
    pub outside: Vec<OutsideTest>,
    /// By the id of each fault, the positions in `outside` of the tests that reveal it.
    pub revealing: BTreeMap<String, TestSet>,
    /// Those of `outside` that are not sound on the original.
    pub set_aside: Vec<SetAside>,
    /// The ids of the faults with which some of `outside` do not build.
    pub unbuilt: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GivenSuite {
    pub name: String,
    /// By name, since a merge may still take tests out of the pool.
    pub in_pool: BTreeSet<String>,
    /// Positions in [`Compared::outside`].
    pub outside: BTreeSet<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutsideTest {
    pub name: String,
    pub unit: String,
    /// Parameters with their values; none for one of the subject's own tests.
    pub values: Vec<(String, String)>,
}

impl Compared {
    pub fn is_empty(&self) -> bool {
        self.suites.is_empty()
    }

    /// The positions of the suite's tests from outside the pool, less those that were set aside.
    pub fn sound_outside(&self, suite: &GivenSuite) -> Vec<usize> {
        let unsound = BTreeSet::from_iter(self.set_aside.iter().map(|own| &own.test));
        let tests = suite.outside.iter().copied();
        tests
            .filter(|&test| !unsound.contains(&self.outside[test].name))
            .collect()
    }

    pub fn reveals(&self, test: usize, fault: &str) -> bool {
        (self.revealing.get(fault)).is_some_and(|tests| tests.contains(test))
    }

    /// Adds what another shard found with the same tests.
    pub fn absorb(&mut self, other: &Compared) {
        for (fault, tests) in &other.revealing {
            (self.revealing.entry(fault.clone())).or_insert_with(|| tests.clone());
        }
        self.unbuilt.extend(other.unbuilt.iter().cloned());
        for aside in &other.set_aside {
            if self.set_aside.iter().all(|own| own.test != aside.test) {
                self.set_aside.push(aside.clone());
            }
        }
    }

    pub(super) fn is_consistent(&self) -> bool {
        let mut tests = self.suites.iter().flat_map(|suite| &suite.outside);
        tests.all(|&test| test < self.outside.len())
    }
}
