//! `--audit`: judges some of the switch engine's faults again, by rewriting.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::engine::rewrite;
use super::engine::rewrite::Rebuilt;
use super::original::Rig;
use super::search::Judge;
use super::trial::Trial;
use crate::domain::error::Result;
use crate::domain::test_set::TestSet;
use crate::plan::Candidate;
use crate::store::{Audit, Difference, Journal};

/// How often a test on which the engines differ is run again, to see whether it is random.
const REPEATS: usize = 24;
/// Apart from the streams of the draw, which are the classes' numbers.
const STREAM: u64 = 100;

pub fn audit(
    rig: &mut Rig,
    judge: Judge,
    faults: &[&Candidate],
    journal: &Journal,
    count: usize,
    seed: u64,
) -> Result<Audit> {
    let mut switched = faults.to_vec();
    switched.retain(|candidate| {
        journal
            .verdict(&candidate.fault.id)
            .is_some_and(|verdict| !verdict.rebuilt)
    });
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(STREAM);
    let sample: Vec<&Candidate> = switched.sample(&mut rng, count).copied().collect();
    let events = rig.events;
    events.stage("auditing by rewriting", Some(sample.len()));
    let differences = rewrite::each(rig, &sample, |candidate, rebuilt| {
        let id = candidate.fault.id.clone();
        let claimed = journal
            .verdict(&id)
            .map(|verdict| verdict.revealing)
            .unwrap_or_default();
        let difference = match rebuilt {
            Ok(rebuilt) => compare(judge, rebuilt, candidate, &claimed)?,
            Err(message) => Some(Difference {
                fault: id,
                is_explained: false,
                cause: format!("it does not build on its own:\n{message}"),
            }),
        };
        events.advance(1);
        Ok(difference)
    })?;
    Ok(Audit {
        checked: sample.len(),
        differences: differences.into_iter().flatten().collect(),
    })
}

fn compare(
    judge: Judge,
    mut rebuilt: Rebuilt,
    candidate: &Candidate,
    claimed: &TestSet,
) -> Result<Option<Difference>> {
    let found: TestSet = judge
        .revealing_in(&mut rebuilt, candidate)?
        .iter()
        .map(|(test, _)| *test)
        .collect();
    let mut differing = judge.baseline.pool.clone();
    differing.retain(|&test| claimed.contains(test) != found.contains(test));
    if differing.is_empty() || (judge.first_kill && claimed.is_empty() == found.is_empty()) {
        return Ok(None);
    }
    let trial = Trial {
        first_kill: false,
        alone: true,
        ..judge.trial(rebuilt.harness, rebuilt.worker)
    };
    // One test that never gives the switch engine's answer is proof enough.
    let mut is_explained = true;
    for &test in &differing {
        let mut answers =
            (0..REPEATS).map(|_| trial.differing(&[test]).map(|cells| !cells.is_empty()));
        is_explained = answers
            .find(|reveals| !matches!(reveals, Ok(reveals) if *reveals != claimed.contains(test)))
            .transpose()?
            .is_some();
        if !is_explained {
            break;
        }
    }
    let names = super::baseline::names(rebuilt.harness, &differing);
    let cause = if is_explained {
        format!("with this fault built in, these tests pass or fail at random: {names}")
    } else {
        format!(
            "{} tests reveal it when switched on and {} when rewritten; they differ on {names}",
            claimed.len(),
            found.len()
        )
    };
    Ok(Some(Difference {
        fault: candidate.fault.id.clone(),
        is_explained,
        cause,
    }))
}
