//! What the suites of `--compare` find. Each is one suite, so nothing about it is left to chance.

use itertools::Itertools;

use super::stats;
use super::suite::{Given, Prospect, Suite};
use crate::store::{GivenSuite, Run};

/// None if all its tests were set aside.
pub fn suite(run: &Run, given: &GivenSuite) -> Option<Suite> {
    let (pool, outside) = (run.pool.tests.len(), run.compared.sound_outside(given));
    let in_pool = (run.pool.tests.iter()).positions(|test| given.in_pool.contains(&test.name));
    let chosen = in_pool.map(|test| test as u32).collect_vec();
    let tests = chosen.len() + outside.len();
    let (mut prospects, mut revealing) = (Vec::new(), Vec::new());
    let (mut missed, mut random) = (0, 0.0);
    for judged in &run.faults {
        let of_pool = &judged.verdict.revealing;
        let others = (outside.iter()).filter(|&&test| run.compared.reveals(test, &judged.fault.id));
        let others = others.count();
        let is_found = others > 0 || chosen.iter().any(|&test| of_pool.contains(test as usize));
        missed += usize::from(!is_found && !of_pool.is_empty());
        random += stats::chance_of_drawing(of_pool.len(), tests.min(pool), pool);
        revealing.push(others);
        prospects.push(Prospect {
            is_found,
            is_consistent: is_found,
            chance: is_found.into(),
        });
    }
    let found = prospects.iter().filter(|own| own.is_found).count();
    (tests > 0).then(|| Suite {
        suite: given.name.clone(),
        tests,
        reduction: Some(100.0 * (pool as f64 - tests as f64) / pool as f64),
        found,
        expected: found as f64,
        repeats: None,
        consistent: Some(found),
        inconsistent: Some(missed),
        random,
        needs_outputs: false,
        dominators_found: 0,
        dominators_expected: 0.0,
        chosen,
        tried: Vec::new(),
        given: Some(Given { outside, revealing }),
        prospects,
    })
}
