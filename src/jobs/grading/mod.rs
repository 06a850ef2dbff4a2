//! Runs many students' tests against given faults, with one build.

use std::collections::{BTreeSet, HashMap};

use super::app::{App, find_tests};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{Engine, Status};
use crate::judge::{Authors, Cache, Ending, Group, Judge, Options, Original, Pool, screening};
use crate::lang::Need;
use crate::plan::{self, Shard};
use crate::store::Store;

/// One submission.
#[derive(Default)]
pub struct Entry {
    /// Its rows, by their positions among the frames of all units.
    pub rows: BTreeSet<usize>,
    /// The units in the pool that hold the tests of its test files.
    pub units: Vec<String>,
    /// The positions of the faults that it is graded on.
    pub faults: Vec<usize>,
}

/// What one entry's tests found.
pub struct Findings {
    /// How many tests it has, whether or not they count.
    pub tests: usize,
    /// What became of each of its faults.
    pub statuses: Vec<Status>,
    /// The ids of the faults for which `Survived` may mean that no test runs them.
    pub unknown_reach: Vec<String>,
    /// Whether one of its faults does not build together with the test files of all entries.
    pub has_unbuilt: bool,
    /// The tests that do not count, each with why.
    pub rejected: Vec<(Rejected, String)>,
    /// Each row with a value that did not parse, and a message that starts with the parameter's name.
    pub unparsed: Vec<(usize, String)>,
    /// Whether the original answers every one of its rows with an error.
    pub has_only_errors: bool,
}

pub enum Rejected {
    Row(usize),
    Named(String),
}

pub fn grade(
    app: &App,
    faults: &[Fault],
    entries: &[Entry],
    jobs: usize,
    events: Events,
) -> Result<Vec<Findings>> {
    let workers = app.workers(jobs)?;
    let mut language = app.load(Need::Tests, events)?;
    let catalogue = language.known_faults(faults);
    let mut pool = find_tests(&mut *language, &workers, events)?;
    pool.add_deferred()?;
    pool.authors = Authors::Students(screening::LIMITS);
    let names: Vec<String> = pool.tests().map(|test| test.name.clone()).collect();
    let owned: Vec<Vec<usize>> = entries.iter().map(|entry| tests_of(entry, &pool)).collect();

    let screened = screening::screen_all(&pool, &owned)?;
    let sound = |at: usize| {
        let tests = owned[at].iter().zip(&screened[at]);
        tests
            .filter(|(_, seen)| seen.objection.is_none())
            .map(|(&test, _)| &names[test])
    };
    pool.keep_only(&(0..entries.len()).flat_map(sound).cloned().collect());
    let positions: HashMap<String, usize> = pool
        .tests()
        .map(|test| test.name.clone())
        .zip(0..)
        .collect();
    let group = |(at, entry): (usize, &Entry)| Group {
        tests: sound(at).map(|name| positions[name]).collect(),
        faults: entry
            .faults
            .iter()
            .map(|&fault| faults[fault].id.clone())
            .collect(),
    };
    let groups: Vec<Group> = entries.iter().enumerate().map(group).collect();

    let store = Store::open(&app.subject.scratch.folder("verdicts")?)?;
    let journal = store.journal(&app.subject.digest)?;
    let mut set_aside = HashMap::new();
    if !pool.is_empty() {
        let mut original = Original::new(language, pool)?;
        let options = Options {
            engine: Engine::Switch,
            first_kill: false,
            with_coverage: false,
            is_marked: true,
            groups: &groups,
        };
        Judge::new(&mut original, &journal, &Cache::default(), options).judge_all(
            |unbuildable| plan::wanted(&catalogue, Count::All, &[1], Shard::WHOLE, unbuildable),
        )?;
        let unsound = original.baseline.set_aside.into_iter();
        set_aside.extend(
            unsound.map(|aside| (aside.test, format!("on the original, {}", aside.reason))),
        );
    }
    let verdicts: Vec<_> = faults
        .iter()
        .map(|fault| journal.verdict(&fault.id))
        .collect();
    let unbuildable = journal.unbuildable();
    let findings = |at: usize| {
        let (entry, tests, group) = (&entries[at], &owned[at], &groups[at]);
        let has_any = |of: &TestSet| group.tests.iter().any(|&test| of.contains(test));
        let status = |&fault: &usize| match &verdicts[fault] {
            Some(verdict) if has_any(&verdict.revealing) => Status::Detected,
            Some(verdict) if verdict.reaching.as_ref().is_none_or(has_any) => Status::Survived,
            // The fault builds without the test files, so they caught it at compile time.
            None if unbuildable.contains(&faults[fault].id) && !entry.units.is_empty() => {
                Status::Detected
            }
            _ => Status::Unreached,
        };
        let rejected = tests.iter().zip(&screened[at]).filter_map(|(&test, seen)| {
            let cause = seen
                .objection
                .as_ref()
                .or(set_aside.get(&names[test]))?
                .clone();
            Some((
                if entry.units.is_empty() {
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
        Findings {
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
            unparsed: (tests.iter().zip(&screened[at]))
                .filter_map(|(&row, seen)| Some((row, seen.unparsed.clone()?)))
                .collect(),
            has_only_errors: !entry.rows.is_empty()
                && screened[at]
                    .iter()
                    .all(|seen| seen.ending.is_some_and(is_error)),
            tests: tests.len(),
            statuses: entry.faults.iter().map(status).collect(),
            rejected: rejected.collect(),
        }
    };
    Ok((0..entries.len()).map(findings).collect())
}

fn is_error(ending: Ending) -> bool {
    match ending {
        Ending::Exited(code) => code != 0,
        Ending::Answered(status) => status >= 400,
        _ => ending == Ending::Panicked,
    }
}

fn tests_of(entry: &Entry, pool: &Pool) -> Vec<usize> {
    let tests = (0..pool.len()).take_while(|_| !entry.units.is_empty());
    let named = tests.filter(|&test| entry.units.contains(&pool.test(test).unit));
    entry.rows.iter().copied().chain(named).collect()
}
