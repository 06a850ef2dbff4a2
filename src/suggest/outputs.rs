//! Looks for rows that give classes of output not yet seen. It is shown neither faults nor reach.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::seq::IndexedRandom;
use regex::bytes::Regex;

use super::calls::{Calls, Tried};
use super::generator::Generator;
use super::literals::Literals;
use super::program::Program;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::key::short_hash;
use crate::suites::uniqueness::{Classifier, Criterion};

/// From that which tells the fewest outputs apart. Before them all comes an output's form: see [`form`].
const BY_COARSENESS: [&str; 7] = [
    "seq", "subtypes", "lasttext", "hidden", "text", "struct", "all",
];
const LEVELS: usize = BY_COARSENESS.len() + 1;
/// Rows that are new at one of the first so many levels are varied further.
const GUIDING_LEVELS: usize = 2;
const ROUND: Duration = Duration::from_millis(250);

pub struct Classes {
    classifier: Classifier,
    seen: HashSet<(usize, usize, String, u64)>,
}

/// Its kinds of tag, if it has any; else its text without its numbers and quotations.
fn form(output: &[u8]) -> u64 {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"<[[:alpha:]][[:alnum:]]*",
            r#"[0-9][0-9.]*|"(?:\\.|[^"\\])*"|`[^`]*`|'[^']*'"#,
        ]
        .map(|own| Regex::new(own).expect("a valid pattern"))
    });
    let tags = PATTERNS[0]
        .find_iter(output)
        .map(|own| own.as_bytes())
        .sorted()
        .dedup();
    let tags = tags.flatten().copied().collect_vec();
    let kept = if tags.is_empty() {
        PATTERNS[1].replace_all(output, b"#").into_owned()
    } else {
        tags
    };
    short_hash(String::from_utf8_lossy(&kept).as_ref())
}

impl Classes {
    pub fn new(classifier: Classifier) -> Classes {
        Classes {
            classifier,
            seen: HashSet::new(),
        }
    }

    /// Notes an output of a unit, and returns the first level at which its class is new.
    pub fn add(&mut self, unit: usize, ending: &str, output: &[u8]) -> Option<usize> {
        let numbers = self.classifier.classes(output).numbers;
        let number = |name| {
            Criterion::ALL
                .iter()
                .position(|own| own.name() == name)
                .map_or(0, |at| numbers[at].into())
        };
        let classes = [form(output)].into_iter().chain(BY_COARSENESS.map(number));
        let new = classes
            .enumerate()
            .filter(|&(level, class)| self.seen.insert((unit, level, ending.to_owned(), class)));
        new.collect_vec().first().map(|own| own.0)
    }
}

pub struct Wanted {
    pub rows: usize,
    pub time: Duration,
}

/// Varies the `parents`, which are rows of the pool. Without `classes`, it takes the first rows that it makes
/// up, as a control. Returns the rows, those of the coarsest classes first, and how many were run.
pub fn search(
    calls: &Calls,
    generator: &mut Generator,
    mut parents: Vec<Program>,
    mut classes: Option<Classes>,
    wanted: Wanted,
    events: Events,
) -> Result<(Vec<Program>, usize)> {
    let (started, mut size, near) = (Instant::now(), 8, Literals::default());
    let key = |own: &Program| short_hash(format!("{}{}", calls.unit_of(own), calls.text_of(own)));
    let (mut texts, mut run) = (HashSet::<u64>::from_iter(parents.iter().map(key)), 0);
    let mut by_level: [Vec<Program>; LEVELS] = Default::default();
    let (mut guiding, mut shown) = (Vec::new(), 0);
    events.stage("searching for rows", Some(wanted.time.as_secs() as usize));
    parents.extend(generator.any_call(&near));
    while started.elapsed() < wanted.time && by_level[0].len() < wanted.rows {
        let made = (0..4 * size).filter_map(|turn| {
            let from = if turn % 2 == 0 || guiding.is_empty() {
                &parents
            } else {
                &guiding
            };
            let parent = from.choose(&mut generator.rng)?;
            generator.variation(parent, &[], &near)
        });
        // A table's cells lose their outer blanks.
        let fits = |own: &Program| {
            Calls::row(own)
                .iter()
                .all(|cell| cell.trim() == *cell && !cell.contains(char::is_control))
        };
        let (mut programs, round) = (
            Vec::from_iter(
                made.filter(|own| fits(own) && texts.insert(key(own)))
                    .take(size),
            ),
            Instant::now(),
        );
        if programs.is_empty() {
            break;
        }
        run += programs.len();
        let order = programs.clone();
        let tried = calls
            .all_on_the_original(&mut programs)?
            .into_iter()
            .flatten();
        let mut tried = tried
            .map(|own| (key(&own.program), own))
            .collect::<std::collections::HashMap<_, _>>();
        for Tried {
            program,
            observation,
            ..
        } in order.iter().filter_map(|own| tried.remove(&key(own)))
        {
            let level = match &mut classes {
                Some(classes) => classes.add(
                    calls.unit_of(&program),
                    &observation.ending.describe(),
                    &observation.output,
                ),
                None => Some(0),
            };
            guiding.extend(
                level
                    .filter(|&own| own < GUIDING_LEVELS && classes.is_some())
                    .map(|_| program.clone()),
            );
            if let Some(rows) = level
                .map(|own| &mut by_level[own])
                .filter(|own| own.len() < wanted.rows)
            {
                rows.push(program);
            }
        }
        size = if round.elapsed() < ROUND {
            (size * 2).min(4096)
        } else {
            size
        };
        let seconds = started.elapsed().min(wanted.time).as_secs() as usize;
        events.advance(seconds - std::mem::replace(&mut shown, seconds));
    }
    Ok((
        by_level.into_iter().flatten().take(wanted.rows).collect(),
        run,
    ))
}
