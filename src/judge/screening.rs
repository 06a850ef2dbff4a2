//! Tries students' tests on the original before they are graded. A test that misbehaves costs only
//! its author.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use super::observation::{Ending, Observation};
use super::pool::Pool;
use super::runner::{Conditions, TestCase, TestLimits};
use super::worker::Worker;
use crate::domain::error::Result;
use crate::domain::parallel::{self, lock};

/// What a student's test may take on the original.
pub const LIMITS: TestLimits = TestLimits {
    time: Duration::from_secs(5),
    memory: 1 << 30,
    ..TestLimits::ON_THE_ORIGINAL
};
/// After this many tests have exceeded those limits, the rest of a submission is not run.
const MOST_RUNAWAYS: usize = 3;
/// The rest is not run either once a submission's tests have taken this long in all.
const MOST_TIME: Duration = Duration::from_secs(120);
const LARGEST_BATCH: usize = 32;

/// What a test did on the original.
#[derive(Clone, Default)]
pub struct Screened {
    /// Why it cannot count, if it cannot.
    pub objection: Option<String>,
    /// None if it was not run.
    pub ending: Option<Ending>,
    /// If one of its values did not parse, the runner's message, which starts with the parameter's name.
    pub unparsed: Option<String>,
    time: Duration,
}

/// Runs each test of each submission.
pub fn screen_all(pool: &Pool, submissions: &[Vec<usize>]) -> Result<Vec<Vec<Screened>>> {
    pool.events
        .stage("trying the tests on the original", Some(submissions.len()));
    let known = Mutex::default();
    parallel::map(pool.workers, submissions, |worker, tests| {
        screen(pool, worker, tests, &known).inspect(|_| pool.events.advance(1))
    })
}

/// `known` caches results across submissions, so that a shared row runs once. Its time still counts
/// against each submission, so no student's result depends on another's.
fn screen(
    pool: &Pool,
    worker: &Worker,
    tests: &[usize],
    known: &Mutex<HashMap<usize, Screened>>,
) -> Result<Vec<Screened>> {
    let conditions = Conditions {
        is_original: true,
        ..Conditions::default()
    };
    let (mut results, mut runaways, mut spent, mut batch_size) = (Vec::new(), 0, Duration::ZERO, 1);
    for (at, test) in tests.iter().enumerate() {
        if runaways >= MOST_RUNAWAYS || spent > MOST_TIME {
            let cause = format!(
                "earlier tests hung {MOST_RUNAWAYS} times, or took over {} s in all",
                MOST_TIME.as_secs()
            );
            let skipped = Screened {
                objection: Some(cause),
                ..Screened::default()
            };
            results.resize(tests.len(), skipped);
            break;
        }
        if !lock(known).contains_key(test) {
            // Batches grow while tests behave, so that few are run past the last hang allowed.
            let unknown: Vec<usize> = tests[at..]
                .iter()
                .copied()
                .filter(|test| !lock(known).contains_key(test))
                .take(batch_size)
                .collect();
            pool.run(
                worker,
                &unknown,
                conditions,
                &|_| LIMITS,
                &mut |test, seen| {
                    lock(known).insert(
                        test,
                        Screened {
                            objection: objection(pool.test(test), &seen),
                            ending: Some(seen.ending),
                            unparsed: (seen.ending == Ending::Unparsed)
                                .then(|| String::from_utf8_lossy(&seen.output).into_owned()),
                            time: seen.time,
                        },
                    );
                    ControlFlow::Continue(())
                },
            )?;
            batch_size = LARGEST_BATCH.min(4 * batch_size);
        }
        let screened = lock(known)[test].clone();
        if screened.ending.is_some_and(Ending::is_runaway) {
            (runaways, batch_size) = (runaways + 1, 1);
        }
        spent += screened.time;
        results.push(screened);
    }
    Ok(results)
}

fn objection(test: &TestCase, seen: &Observation) -> Option<String> {
    let cause = match (test.row, seen.ending) {
        (_, Ending::Hung) => format!("it hangs for over {} s", LIMITS.time.as_secs()),
        (_, Ending::OutOfMemory) => "it takes too much memory".to_owned(),
        (_, Ending::Flooded) => "it prints too much".to_owned(),
        (Some(_), _) | (_, Ending::Normal) => return None,
        _ => "it fails".to_owned(),
    };
    Some(format!("on the original, {cause}"))
}
