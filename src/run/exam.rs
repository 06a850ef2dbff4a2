//! Runs many people's tests against given faults, with one build. A test that misbehaves costs
//! only its author.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use super::baseline::Baseline;
use super::harness::{Case, Harness};
use super::judge::Group;
use super::observation::{Ending, Observation};
use super::rig::{self, Rig};
use super::station::{Allowance, Conditions, Station};
use super::{Choice, Settings, judge_all};
use crate::engine::Engine;
use crate::error::Result;
use crate::event::Events;
use crate::fault::{Fault, Status};
use crate::plan::{Catalogue, Count, Filter, Shard, Sources};
use crate::store::{Store, TestSet};
use crate::subject::Subject;
use crate::workers::{self, lock};

/// What a test may take on the original.
const PATIENCE: Allowance = Allowance {
    time: Duration::from_secs(5),
    memory: 1 << 30,
    ..Allowance::ON_THE_ORIGINAL
};
/// After this many tests that pass those limits, the rest of a submission is not run.
const MOST_RUNAWAYS: usize = 3;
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
    let (bench, built) = rig::first_build(subject, events)?;
    let sources = Sources::discover(&bench, events)?;
    let catalogue = Catalogue::of_given(faults, &sources);
    let mut rig = Rig::new(bench, &built, sources, jobs, events)?;
    (rig.harness.patience, rig.is_marked) = (Some(PATIENCE), true);
    let names: Vec<String> = rig.harness.names().collect();
    let owned: Vec<Vec<usize>> = entries
        .iter()
        .map(|entry| tests_of(entry, &rig.harness))
        .collect();

    events.stage("trying the tests on the original", Some(entries.len()));
    let (harness, screened) = (&rig.harness, Mutex::new(HashMap::new()));
    workers::map(&mut rig.stations, &owned, |station, tests| {
        screen(harness, station, tests, &screened).inspect(|()| events.advance(1))
    })?;
    let mut screened = std::mem::take(&mut *lock(&screened));
    let sound: HashSet<String> = screened
        .iter()
        .filter(|(_, cause)| cause.is_none())
        .map(|(&test, _)| names[test].clone())
        .collect();
    rig.harness.keep_only(&sound);
    let positions: HashMap<String, usize> = rig.harness.names().zip(0..).collect();
    let group = |(entry, tests): (&Entry, &Vec<usize>)| Group {
        tests: tests
            .iter()
            .filter_map(|&test| positions.get(&names[test]).copied())
            .collect(),
        faults: entry
            .faults
            .iter()
            .map(|&fault| faults[fault].id.clone())
            .collect(),
    };
    rig.groups = entries.iter().zip(&owned).map(group).collect();

    let store = Store::open(&subject.scratch.folder("verdicts")?)?;
    let journal = store.journal(&subject.digest)?;
    if !sound.is_empty() {
        let mut baseline = Baseline::take(&mut rig)?;
        judge_all(
            &catalogue,
            &mut rig,
            &mut baseline,
            &journal,
            &settings(jobs),
        )?;
        for aside in baseline.set_aside {
            screened.extend(
                names
                    .iter()
                    .position(|name| *name == aside.test)
                    .map(|test| (test, Some(format!("on the original, {}", aside.reason)))),
            );
        }
    }
    let verdicts: Vec<_> = faults
        .iter()
        .map(|fault| journal.verdict(&fault.id))
        .collect();
    let marks = |((entry, tests), group): ((&Entry, &Vec<usize>), &Group)| {
        let has_any = |of: &TestSet| group.tests.iter().any(|&test| of.contains(test));
        let status = |&fault: &usize| match &verdicts[fault] {
            Some(verdict) if has_any(&verdict.revealing) => Status::Detected,
            Some(verdict) if verdict.reaching.as_ref().is_none_or(has_any) => Status::Survived,
            _ => Status::Unreached,
        };
        let rejected = tests.iter().filter_map(|&test| {
            let cause = screened.get(&test).cloned().unwrap_or(Some(format!(
                "it is not run, after {MOST_RUNAWAYS} others that do not end"
            )))?;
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
    Ok(entries
        .iter()
        .zip(&owned)
        .zip(&rig.groups)
        .map(marks)
        .collect())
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

/// Notes for each test that it runs why it cannot count, if it cannot.
fn screen(
    harness: &Harness,
    station: &Station,
    tests: &[usize],
    screened: &Mutex<HashMap<usize, Option<String>>>,
) -> Result<()> {
    let (mut runaways, conditions) = (
        0,
        Conditions {
            is_original: true,
            ..Conditions::default()
        },
    );
    let (mut unknown, mut width) = (tests.to_vec(), 1);
    while runaways < MOST_RUNAWAYS {
        unknown.retain(|test| !lock(screened).contains_key(test));
        if unknown.is_empty() {
            break;
        }
        let before = runaways;
        harness.observe(
            station,
            &unknown[..width.min(unknown.len())],
            conditions,
            &|_| PATIENCE,
            &mut |test, seen| {
                runaways += usize::from(seen.ending.is_runaway());
                lock(screened).insert(test, objection(&harness.tests[test], &seen));
                ControlFlow::Continue(())
            },
        )?;
        width = if runaways > before {
            1
        } else {
            SCREENED_AT_ONCE.min(4 * width)
        };
    }
    Ok(())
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
