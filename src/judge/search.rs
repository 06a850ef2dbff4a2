//! The order in which tests are tried on a fault, and when to stop.

use std::collections::HashSet;

use itertools::Itertools;

use super::baseline::Baseline;
use super::trial::{Revealing, Trial};
use crate::domain::error::Result;

/// The most tests of one group that are tried in one round.
const WIDEST_ROUND: usize = 256;

/// One student's tests, ascending, and the ids of the faults that count for that student.
pub struct Group {
    pub tests: Vec<usize>,
    pub faults: HashSet<String>,
}

/// The kept tests. Where only the first revealing one is wanted, quick ones come first.
pub fn in_order(baseline: &Baseline, first_kill: bool) -> Vec<usize> {
    let mut tests = baseline.kept.clone();
    if first_kill {
        tests.sort_by_key(|&test| slowness(baseline, test));
    }
    tests
}

/// Moves each of the `likely` tests to the front of those that are as slow as it is.
pub fn promoted(baseline: &Baseline, tests: &[usize], likely: &[usize]) -> Vec<usize> {
    let mut tests = tests.to_vec();
    for &chosen in likely {
        if let Some(at) = tests.iter().position(|&test| test == chosen) {
            let is_quicker = |&test: &usize| slowness(baseline, test) < slowness(baseline, chosen);
            let front = tests[..at].partition_point(is_quicker);
            tests[front..=at].rotate_right(1);
        }
    }
    tests
}

/// A coarse measure, so that noise seldom changes the order.
fn slowness(baseline: &Baseline, test: usize) -> u32 {
    (baseline.expected[test].time.as_millis() / 50 + 1).ilog2()
}

/// Tries a fault until each group that it counts for has revealed it. This goes in rounds, each with
/// a few more tests of every such group. A test that several groups have is run once.
pub fn by_groups(
    trial: Trial,
    groups: &[Group],
    fault: &str,
    tests: &[usize],
) -> Result<Revealing> {
    let mut open = groups
        .iter()
        .filter(|group| group.faults.contains(fault))
        .collect_vec();
    let mut untried: HashSet<usize> = tests.iter().copied().collect();
    let (mut found, mut width) = (Revealing::new(), 1);
    loop {
        let next = open.iter().flat_map(|group| {
            let own = group.tests.iter().copied();
            own.filter(|test| untried.contains(test)).take(width)
        });
        let round: Vec<usize> = next.sorted().dedup().collect();
        if round.is_empty() {
            return Ok(found);
        }
        found.extend(trial.revealing(&round)?);
        round.iter().for_each(|test| _ = untried.remove(test));
        open.retain(|group| {
            found
                .iter()
                .all(|(test, _)| group.tests.binary_search(test).is_err())
        });
        width = WIDEST_ROUND.min(2 * width);
    }
}
