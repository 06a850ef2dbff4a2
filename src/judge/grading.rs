//! Runs many people's tests against given faults, with one build. A test that misbehaves costs
//! only its author.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use super::baseline::Baseline;
use super::observation::{Ending, Observation};
use super::original;
use super::original::Rig;
use super::pool::{Case, Harness};
use super::rounds::judge_all;
use super::search::Group;
use super::worker::{Conditions, TestLimits, Worker};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::parallel;
use crate::domain::parallel::lock;
use crate::domain::share::Count;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{Engine, Status};
use crate::jobs::run::{Choice, Settings};
use crate::lang::rust::sources::Sources;
use crate::plan::{Catalogue, Filter, Shard};
use crate::store::Store;
use crate::subject::Subject;

/// What a test may take on the original.
const PATIENCE: TestLimits = TestLimits {
    time: Duration::from_secs(5),
    memory: 1 << 30,
    ..TestLimits::ON_THE_ORIGINAL
};
/// After this many tests that pass those limits, the rest of a submission is not run.
const MOST_RUNAWAYS: usize = 3;
/// Nor is it after its tests have taken this long between them.
const MOST_TIME: Duration = Duration::from_secs(120);
const SCREENED_AT_ONCE: usize = 32;

/// One submission.
#[derive(Default)]
pub struct Entry {
    /// Its rows, by their positions among the frames of all units; and its test targets.
    pub rows: BTreeSet<usize>,
    pub targets: Vec<String>,
    /// The positions of the faults that count for it.
    pub faults: Vec<usize>,
}

pub struct Marks {
    /// How many it has, whether or not they count.
    pub tests: usize,
    /// For each of its faults.
    pub statuses: Vec<Status>,
    /// The ids of the faults for which `Survived` may mean that no test runs them.
    pub unknown_reach: Vec<String>,
    /// Some fault does not build with these submissions' Rust tests.
    pub has_unbuilt: bool,
    /// The tests that do not count, each with why.
    pub rejected: Vec<(Rejected, String)>,
}

pub enum Rejected {
    Row(usize),
    Named(String),
}

pub fn examine(
    subject: &Subject,
    faults: &[Fault],
    entries: &[Entry],
    jobs: usize,
    events: Events,
) -> Result<Vec<Marks>> {
    let (workdir, built) = original::first_build(subject, events)?;
    let sources = Sources::discover(&workdir, events)?;
    let catalogue = Catalogue::of_given(faults, &sources);
    let mut rig = Rig::new(workdir, &built, sources, jobs, events)?;
    rig.harness.add_doctests(&rig.workdir)?;
    (rig.harness.patience, rig.is_marked) = (Some(PATIENCE), true);
    let names: Vec<String> = rig.harness.names().collect();
    let owned: Vec<Vec<usize>> = entries
        .iter()
        .map(|entry| tests_of(entry, &rig.harness))
        .collect();

    events.stage("trying the tests on the original", Some(entries.len()));
    let (harness, known) = (&rig.harness, Mutex::new(HashMap::new()));
    let objections = parallel::map(&mut rig.workers, &owned, |worker, tests| {
        screen(harness, worker, tests, &known).inspect(|_| events.advance(1))
    })?;
    let sound = |at: usize| {
        owned[at]
            .iter()
            .zip(&objections[at])
            .filter(|(_, objection)| objection.is_none())
            .map(|(&test, _)| &names[test])
    };
    rig.harness
        .keep_only(&(0..entries.len()).flat_map(sound).cloned().collect());
    let positions: HashMap<String, usize> = rig.harness.names().zip(0..).collect();
    let group = |(at, entry): (usize, &Entry)| Group {
        tests: sound(at).map(|name| positions[name]).collect(),
        faults: entry
            .faults
            .iter()
            .map(|&fault| faults[fault].id.clone())
            .collect(),
    };
    rig.groups = entries.iter().enumerate().map(group).collect();

    let store = Store::open(&subject.scratch.folder("verdicts")?)?;
    let journal = store.journal(&subject.digest)?;
    let mut set_aside = HashMap::new();
    if !positions.is_empty() {
        let mut baseline = Baseline::take(&mut rig)?;
        judge_all(
            &catalogue,
            &mut rig,
            &mut baseline,
            &journal,
            &settings(jobs),
        )?;
        set_aside.extend(
            baseline
                .set_aside
                .into_iter()
                .map(|aside| (aside.test, format!("on the original, {}", aside.reason))),
        );
    }
    let verdicts: Vec<_> = faults
        .iter()
        .map(|fault| journal.verdict(&fault.id))
        .collect();
    let unbuildable = journal.unbuildable();
    let marks = |at: usize| {
        let (entry, tests, group) = (&entries[at], &owned[at], &rig.groups[at]);
        let has_any = |of: &TestSet| group.tests.iter().any(|&test| of.contains(test));
        let status = |&fault: &usize| match &verdicts[fault] {
            Some(verdict) if has_any(&verdict.revealing) => Status::Detected,
            Some(verdict) if verdict.reaching.as_ref().is_none_or(has_any) => Status::Survived,
            // It builds without them, so the tests caught it at compile time.
            None if unbuildable.contains(&faults[fault].id) && !entry.targets.is_empty() => {
                Status::Detected
            }
            _ => Status::Unreached,
        };
        let rejected = tests
            .iter()
            .zip(&objections[at])
            .filter_map(|(&test, objection)| {
                let cause = objection.as_ref().or(set_aside.get(&names[test]))?.clone();
                Some((
                    if entry.targets.is_empty() {
                        Rejected::Row(test)
                    } else {
                        Rejected::Named(names[test].clone())
                    },
                    cause,
                ))
            });
        let is_unknown = |fault: &&usize| {
            !group.tests.is_empty()
                && verdicts[**fault]
                    .as_ref()
                    .is_some_and(|verdict| verdict.reaching.is_none())
        };
        Marks {
            has_unbuilt: entry
                .faults
                .iter()
                .any(|&fault| unbuildable.contains(&faults[fault].id)),
            unknown_reach: entry
                .faults
                .iter()
                .filter(is_unknown)
                .map(|&fault| faults[fault].id.clone())
                .collect(),
            tests: tests.len(),
            statuses: entry.faults.iter().map(status).collect(),
            rejected: rejected.collect(),
        }
    };
    Ok((0..entries.len()).map(marks).collect())
}

fn settings(jobs: usize) -> Settings {
    Settings {
        choice: Choice {
            origin: None,
            filter: Filter::default(),
            only_reached: false,
            count: Count::All,
            seed: 1,
            jobs,
        },
        seeds: vec![1],
        shard: Shard::WHOLE,
        engine: Engine::Switch,
        first_kill: false,
        with_coverage: false,
        strength: 2,
        audit: None,
    }
}

fn tests_of(entry: &Entry, harness: &Harness) -> Vec<usize> {
    let is_own = |test: &usize| {
        harness
            .unit(*test)
            .rsplit_once("test/")
            .is_some_and(|(_, target)| entry.targets.iter().any(|own| own == target))
    };
    let named = (0..harness.tests.len())
        .take_while(|_| !entry.targets.is_empty())
        .filter(is_own);
    entry.rows.iter().copied().chain(named).collect()
}

/// For each of one submission's tests, why it cannot count, if it cannot. `known` is shared by all,
/// but the answer depends on this submission alone.
fn screen(
    harness: &Harness,
    worker: &Worker,
    tests: &[usize],
    known: &Mutex<HashMap<usize, Screened>>,
) -> Result<Vec<Option<String>>> {
    let conditions = Conditions {
        is_original: true,
        ..Conditions::default()
    };
    let (mut objections, mut runaways, mut spent, mut width) = (Vec::new(), 0, Duration::ZERO, 1);
    for (at, test) in tests.iter().enumerate() {
        if runaways >= MOST_RUNAWAYS || spent > MOST_TIME {
            let cause = format!(
                "the tests before hang {MOST_RUNAWAYS} times, or take over {} s in all",
                MOST_TIME.as_secs()
            );
            objections.resize(tests.len(), Some(cause));
            break;
        }
        if !lock(known).contains_key(test) {
            let unknown: Vec<usize> = tests[at..]
                .iter()
                .copied()
                .filter(|test| !lock(known).contains_key(test))
                .take(width)
                .collect();
            harness.observe(
                worker,
                &unknown,
                conditions,
                &|_| PATIENCE,
                &mut |test, seen| {
                    lock(known).insert(
                        test,
                        Screened {
                            objection: objection(&harness.tests[test], &seen),
                            ending: seen.ending,
                            time: seen.time,
                        },
                    );
                    ControlFlow::Continue(())
                },
            )?;
            width = SCREENED_AT_ONCE.min(4 * width);
        }
        let Screened {
            objection,
            ending,
            time,
        } = lock(known)[test].clone();
        (runaways, spent) = (runaways + usize::from(ending.is_runaway()), spent + time);
        width = if ending.is_runaway() { 1 } else { width };
        objections.push(objection);
    }
    Ok(objections)
}

#[derive(Clone)]
struct Screened {
    objection: Option<String>,
    ending: Ending,
    time: Duration,
}

fn objection(test: &Case, seen: &Observation) -> Option<String> {
    let cause = match (test, seen.ending) {
        (_, Ending::Hung) => format!("it hangs for over {} s", PATIENCE.time.as_secs()),
        (_, Ending::OutOfMemory) => "it takes too much memory".to_owned(),
        (_, Ending::Flooded) => "it prints too much".to_owned(),
        (Case::Row { .. }, _) | (_, Ending::Normal) => return None,
        _ => "it fails".to_owned(),
    };
    Some(format!("on the original, {cause}"))
}
