//! `--audit`: judges some of the switch engine's faults again, by rewriting.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::engine::Rewrite;
use super::original::Original;
use super::pool::Pool;
use super::search;
use super::trial::Trial;
use crate::domain::error::Result;
use crate::domain::parallel;
use crate::domain::test_set::TestSet;
use crate::plan::Candidate;
use crate::store::{Audit, Difference, Journal};

/// How often a test on which the engines differ is run again, to see whether it is random.
const REPEATS: usize = 24;
/// Of the random generator. The draw uses the streams that have the classes' numbers.
const STREAM: u64 = 100;

/// Up to `count` of the faults that were judged without a build of their own.
pub fn sample<'c>(
    faults: &[&'c Candidate],
    journal: &Journal,
    count: usize,
    seed: u64,
) -> Vec<&'c Candidate> {
    let mut switched = faults.to_vec();
    switched.retain(|candidate| {
        journal
            .verdict(&candidate.fault.id)
            .is_some_and(|verdict| !verdict.rebuilt)
    });
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(STREAM);
    switched.sample(&mut rng, count).copied().collect()
}

pub fn compare(
    original: &Original,
    rewrite: &Rewrite,
    sample: &[&Candidate],
    journal: &Journal,
    first_kill: bool,
) -> Result<Audit> {
    let events = original.pool.events;
    events.stage("auditing by rewriting", Some(sample.len()));
    let differences = parallel::map(original.pool.workers, sample, |worker, candidate| {
        let id = &candidate.fault.id;
        let claimed = journal
            .verdict(id)
            .map(|verdict| verdict.revealing)
            .unwrap_or_default();
        let check = |pool: &Pool| {
            difference(
                Trial::new(pool, &original.baseline, worker, first_kill),
                id,
                &claimed,
            )
        };
        let difference = rewrite
            .with_build(worker, candidate, check)?
            .unwrap_or_else(|message| {
                Some(Difference {
                    fault: id.clone(),
                    is_explained: false,
                    cause: format!("it does not build on its own:\n{message}"),
                })
            });
        events.advance(1);
        Ok(difference)
    })?;
    Ok(Audit {
        checked: sample.len(),
        differences: differences.into_iter().flatten().collect(),
    })
}

/// `claimed` are the tests that revealed the fault when it was switched on.
fn difference(trial: Trial, fault: &str, claimed: &TestSet) -> Result<Option<Difference>> {
    let tests = search::in_order(trial.baseline, trial.first_kill);
    let found = Rewrite::search_all(trial, &tests, &|trial, tests| trial.revealing(tests))?;
    let found: TestSet = found.iter().map(|(test, _)| *test).collect();
    let mut differing = trial.baseline.kept.clone();
    differing.retain(|&test| claimed.contains(test) != found.contains(test));
    if differing.is_empty() || (trial.first_kill && claimed.is_empty() == found.is_empty()) {
        return Ok(None);
    }
    let (is_explained, names) = (
        are_random(trial, &differing, claimed)?,
        trial.pool.names(&differing),
    );
    let cause = if is_explained {
        format!("with this fault built in, these tests pass or fail at random: {names}")
    } else {
        format!(
            "{} tests reveal it under `--engine switch`, and {} under `--engine rewrite`; they differ on {names}",
            claimed.len(),
            found.len()
        )
    };
    Ok(Some(Difference {
        fault: fault.to_owned(),
        is_explained,
        cause,
    }))
}

/// Whether each of the tests sometimes gives the switch engine's answer here too.
fn are_random(trial: Trial, tests: &[usize], claimed: &TestSet) -> Result<bool> {
    let trial = Trial {
        first_kill: false,
        alone: true,
        ..trial
    };
    'tests: for &test in tests {
        for _ in 0..REPEATS {
            if trial.differing(&[test])?.is_empty() != claimed.contains(test) {
                continue 'tests;
            }
        }
        return Ok(false);
    }
    Ok(true)
}
