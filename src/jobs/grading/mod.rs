//! Runs many students' tests against given faults, with one build.

pub mod apart;
mod oracle;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::app::{App, find_tests};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{Engine, Status};
use crate::judge::{Authors, Cache, Group, Judge, Language, Options, Original, Pool, screening};
use crate::lang::Need;
use crate::plan::{self, Shard};
use crate::store::Store;

/// One submission.
pub struct Entry {
    pub tests: Tests,
    /// The positions of the faults that it is graded on.
    pub faults: Vec<usize>,
}

/// Which of the pool's tests are a submission's.
pub enum Tests {
    /// By their positions among the frames of all units, each with the answers that it expects.
    Rows(BTreeMap<usize, Vec<String>>),
    /// Those of the units that hold the tests of its files.
    Units(Vec<String>),
    All,
}

impl Tests {
    fn in_pool(&self, pool: &Pool) -> Vec<usize> {
        let all = 0..pool.len();
        match self {
            Tests::Rows(rows) => rows.keys().copied().collect(),
            Tests::Units(units) => {
                (all.filter(|&at| units.contains(&pool.test(at).unit))).collect()
            }
            Tests::All => all.collect(),
        }
    }

    fn are_rows(&self) -> bool {
        matches!(self, Tests::Rows(_))
    }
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
    /// A row that expects another answer than this, which is the original's.
    Mistaken(usize, String),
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
    let pool = find_tests(&mut *language, &workers, events)?;
    let folder = app.subject.scratch.folder("verdicts")?;
    judge(language, pool, faults, entries, &folder)
}

/// `folder` is for the verdicts.
fn judge<'s>(
    mut language: Box<dyn Language<'s> + 's>,
    mut pool: Pool<'s>,
    faults: &[Fault],
    entries: &[Entry],
    folder: &Path,
) -> Result<Vec<Findings>> {
    let catalogue = language.known_faults(faults);
    pool.add_deferred()?;
    pool.authors = Authors::Students(screening::LIMITS);
    let names: Vec<String> = pool.tests().map(|test| test.name.clone()).collect();
    let owned = Vec::from_iter(entries.iter().map(|entry| entry.tests.in_pool(&pool)));

    let screened = screening::screen_all(&pool, &owned)?;
    let sound = |at: usize| {
        let tests = owned[at].iter().zip(&screened[at]);
        tests
            .filter(|(_, seen)| seen.objection.is_none())
            .map(|(&test, _)| test)
    };
    let all_sound = (0..entries.len()).flat_map(sound);
    pool.keep_only(&all_sound.map(|test| names[test].clone()).collect());
    let positions: HashMap<String, usize> = pool
        .tests()
        .map(|test| test.name.clone())
        .zip(0..)
        .collect();
    let mut original = (!pool.is_empty())
        .then(|| Original::new(language, pool))
        .transpose()?;
    let mistakes = |(at, entry): (usize, &Entry)| {
        let mistake = |test: usize| {
            let Tests::Rows(rows) = &entry.tests else {
                return None;
            };
            let real = &original.as_ref()?.baseline.expected[positions[&names[test]]];
            let answer = oracle::Answer::new(real.ending, &real.output);
            let is_right = rows[&test].iter().all(|expected| answer.is(expected));
            (!is_right).then(|| (test, answer.to_string()))
        };
        HashMap::<usize, String>::from_iter(sound(at).filter_map(mistake))
    };
    let mistakes = Vec::from_iter(entries.iter().enumerate().map(mistakes));
    let group = |(at, entry): (usize, &Entry)| Group {
        tests: sound(at)
            .filter(|test| !mistakes[at].contains_key(test))
            .map(|test| positions[&names[test]])
            .collect(),
        faults: entry
            .faults
            .iter()
            .map(|&fault| faults[fault].id.clone())
            .collect(),
    };
    let groups: Vec<Group> = entries.iter().enumerate().map(group).collect();

    let store = Store::open(folder)?;
    let journal = store.journal("grading")?;
    let mut set_aside = HashMap::new();
    if let Some(original) = &mut original {
        let options = Options {
            engine: Engine::Switch,
            first_kill: false,
            with_coverage: false,
            is_marked: true,
            groups: &groups,
        };
        Judge::new(original, &journal, &Cache::default(), options).judge_all(|unbuildable| {
            plan::wanted(&catalogue, Count::All, &[1], Shard::WHOLE, unbuildable)
        })?;
        let unsound = original.baseline.set_aside.drain(..);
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
            None if unbuildable.contains(&faults[fault].id)
                && !entry.tests.are_rows()
                && !group.tests.is_empty() =>
            {
                Status::Detected
            }
            _ => Status::Unreached,
        };
        let rejected = tests.iter().zip(&screened[at]).filter_map(|(&test, seen)| {
            if let Some(answer) = mistakes[at].get(&test) {
                let cause = "on the original, its answer is not the `expected` one";
                return Some((Rejected::Mistaken(test, answer.clone()), cause.to_owned()));
            }
            let cause = seen
                .objection
                .as_ref()
                .or(set_aside.get(&names[test]))?
                .clone();
            Some((
                if entry.tests.are_rows() {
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
            has_only_errors: entry.tests.are_rows()
                && !tests.is_empty()
                && screened[at]
                    .iter()
                    .all(|seen| seen.ending.is_some_and(oracle::is_error)),
            tests: tests.len(),
            statuses: entry.faults.iter().map(status).collect(),
            rejected: rejected.collect(),
        }
    };
    Ok((0..entries.len()).map(findings).collect())
}
