//! `--compare`: finds the tests of each suite that the user gave, in the pool or outside it.

mod file;
mod outside;

use std::collections::{HashMap, HashSet};

use file::{Member, Unit};
use itertools::Itertools;
use outside::Outside;

use super::app::App;
use super::choice::Origin;
use super::given::Given;
use super::settings::Settings;
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::text::{self, counted, listed};
use crate::judge::Original;
use crate::runners::rows;
use crate::store::{Compared, GivenSuite, Pool, Run, Store};

const NAMES_SHOWN: usize = 5;

/// The suites, as their files describe them.
pub struct Suites {
    parts: Vec<Part>,
    /// The names of the units' tests.
    rows: HashSet<String>,
}

/// One value of `--compare`.
struct Part {
    suite: String,
    file: String,
    /// None for all the subject's own tests.
    members: Option<Vec<Member>>,
}

#[derive(Debug, thiserror::Error)]
enum CompareError {
    #[error(
        "{file}: there is no test `{name}`.{guess} The names of a run's tests are in its tests.csv"
    )]
    UnknownTest {
        file: String,
        name: String,
        guess: String,
    },
    #[error(
        "{file}: no test has the values {values}, and a matrix does not tell what such a test reveals; remove that row"
    )]
    NotInMatrix { file: String, values: String },
    #[error(
        "--compare {0}: with `--faults errors` the faults are those that the pool shows, so a suite can hold only tests of the pool"
    )]
    OutsideErrors(String),
}

impl Cause for CompareError {}

#[derive(Debug, thiserror::Error)]
#[error("--compare own needs the project's own tests: {0}")]
struct NoOwnTests(String);

impl Cause for NoOwnTests {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl Suites {
    fn read(given: &Given, units: &[Unit]) -> Result<Suites> {
        let mut parts = Vec::new();
        for (suite, text) in &given.suites {
            let file = suite.file.as_ref().map(|path| path.display().to_string());
            let members = file.as_ref().map(|name| file::members(text, name, units));
            parts.push(Part {
                suite: suite.name.clone(),
                members: members.transpose()?,
                file: file.unwrap_or_default(),
            });
        }
        let rows = units.iter().flat_map(|unit| unit.tests.clone()).collect();
        Ok(Suites { parts, rows })
    }

    /// Finds the mistakes that show before anything is built.
    pub fn of(app: &App, settings: &Settings) -> Result<Suites> {
        let all = &app.subject.config.units;
        let needed = all
            .iter()
            .enumerate()
            .filter(|_| !settings.given.suites.is_empty());
        let units = needed.map(|(at, unit)| Unit {
            name: &unit.name,
            frames: &unit.frames,
            needed: unit.used_parameters(),
            tests: (rows::tests(all, at).into_iter().map(|test| test.name)).collect(),
        });
        let suites = Suites::read(&settings.given, &units.collect_vec())?;
        let is_like_a_row = |name: &str| {
            let start = name.trim_end_matches(|sign: char| sign.is_ascii_digit());
            all.iter()
                .any(|unit| start.strip_suffix('-') == Some(&unit.name))
        };
        suites.refuse(is_like_a_row, &[])?;
        let is_outside = |part: &&Part| {
            let is_in_pool =
                |own: &Member| matches!(own, Member::Named(name) if suites.rows.contains(name));
            !(part.members.as_ref()).is_some_and(|members| members.iter().all(is_in_pool))
        };
        match suites.parts.iter().find(is_outside) {
            Some(part) if settings.choice.origin == Some(Origin::Errors) => {
                Err(CompareError::OutsideErrors(part.suite.clone()).into())
            }
            _ => Ok(suites),
        }
    }

    fn members(&self) -> impl Iterator<Item = (&Part, &Member)> {
        (self.parts.iter())
            .flat_map(|part| part.members.iter().flatten().map(move |own| (part, own)))
    }

    /// The names that are not those of the units' tests.
    fn other_names(&self) -> impl Iterator<Item = (&Part, &String)> {
        self.members().filter_map(|(part, member)| match member {
            Member::Named(name) if !self.rows.contains(name) => Some((part, name)),
            _ => None,
        })
    }

    /// Fails with the first of the other names that `is_unknown`.
    fn refuse(&self, is_unknown: impl Fn(&str) -> bool, known: &[String]) -> Result<()> {
        match self.other_names().find(|(_, name)| is_unknown(name)) {
            Some((part, name)) => Err(CompareError::UnknownTest {
                file: part.file.clone(),
                name: name.clone(),
                guess: text::suggestion(name, known.iter().map(String::as_str)),
            }
            .into()),
            None => Ok(()),
        }
    }

    fn refuse_all_but(&self, known: &[String]) -> Result<()> {
        let names: HashSet<&str> = known.iter().map(String::as_str).collect();
        self.refuse(|name| !names.contains(name), known)
    }

    fn has_all_own_tests(&self) -> bool {
        self.parts.iter().any(|part| part.members.is_none())
    }

    fn has_own_tests(&self) -> bool {
        self.has_all_own_tests() || self.other_names().next().is_some()
    }

    /// Checks that the subject has the tests of its own that are asked for, before any fault is judged.
    pub fn check_names(
        &self,
        app: &App,
        settings: &Settings,
        original: &mut Original,
    ) -> Result<()> {
        if self.has_own_tests() && !app.subject.config.units.is_empty() {
            let own = Outside::of_own_tests(app, settings)
                .and_then(|own| own.test_names(original.pool.events));
            return match own {
                Err(error) if error.stops_every_job() => Err(error),
                Err(error) if self.has_all_own_tests() => Err(NoOwnTests(error.to_string()).into()),
                Ok(names) if names.is_empty() && self.has_all_own_tests() => {
                    Err(NoOwnTests("it has none, or all are skipped".into()).into())
                }
                // A subject without tests of its own has none of these names.
                own => self.refuse_all_but(&own.unwrap_or_default()),
            };
        } else if self.other_names().next().is_none() {
            return Ok(());
        }
        original.add_deferred_tests()?;
        self.refuse_all_but(&Vec::from_iter(
            original.pool.tests().map(|test| test.name.clone()),
        ))
    }

    /// Adds the suites to a run. Those of their tests that are not in its pool are tried on its faults.
    pub fn judge(
        &self,
        run: &mut Run,
        app: &App,
        settings: &Settings,
        store: &Store,
        events: Events,
    ) -> Result<()> {
        let (units, mut compared) = (&app.subject.config.units, Compared::default());
        let (mut rows, mut names) = (vec![Vec::new(); units.len()], HashMap::new());
        for member in self.members().map(|(_, member)| member).unique() {
            if let Member::Row(unit, values) = member {
                let name = format!("{}-outside-{}", units[*unit].name, rows[*unit].len() + 1);
                names.insert(member, name.clone());
                rows[*unit].push((name, values.clone()));
            }
        }
        if !names.is_empty() {
            Outside::of_rows(app, settings, &rows)?.judge(run, store, &mut compared, events)?;
        }
        let first_own = compared.outside.len();
        if self.has_own_tests() && !units.is_empty() {
            Outside::of_own_tests(app, settings)?.judge(run, store, &mut compared, events)?;
        }
        let own = (!units.is_empty()).then_some(first_own);
        self.add_to(run, compared, &names, own, events);
        run.inputs.extend(settings.given.texts());
        Ok(())
    }

    /// `names` are those of the rows outside the pool. The subject's own tests are those of `compared`
    /// from `first_own` on or, without that, the pool.
    fn add_to(
        &self,
        run: &mut Run,
        mut compared: Compared,
        names: &HashMap<&Member, String>,
        first_own: Option<usize>,
        events: Events,
    ) {
        let outside: HashMap<&String, usize> = (compared.outside.iter().map(|test| &test.name))
            .zip(0..)
            .collect();
        let in_pool: HashSet<&String> = run.pool.tests.iter().map(|test| &test.name).collect();
        for name in self.parts.iter().map(|part| &part.suite).unique() {
            let mut suite = GivenSuite {
                name: name.clone(),
                ..GivenSuite::default()
            };
            let mut repeats = 0;
            for part in self.parts.iter().filter(|part| part.suite == *name) {
                match (&part.members, first_own) {
                    (None, Some(first)) => suite.outside.extend(first..compared.outside.len()),
                    (None, None) => {
                        let set_aside = run.set_aside.iter().map(|own| &own.test);
                        (suite.in_pool).extend(in_pool.iter().copied().chain(set_aside).cloned());
                    }
                    _ => {}
                }
                for member in part.members.iter().flatten() {
                    let test = match member {
                        Member::Named(test) => test,
                        row => &names[row],
                    };
                    let is_new = match outside.get(test).filter(|_| !self.rows.contains(test)) {
                        Some(&at) => suite.outside.insert(at),
                        None => suite.in_pool.insert(test.clone()),
                    };
                    repeats += usize::from(!is_new);
                }
            }
            if repeats > 0 {
                let repeats = counted(repeats, "repeat");
                events.notice(format!(
                    "suite {name} has each test once, without {repeats}"
                ));
            }
            let rows = suite.outside.iter().map(|&at| &compared.outside[at].values);
            let rows = rows.filter(|values| !values.is_empty()).collect_vec();
            if let Some(first) = rows.first() {
                let first = first
                    .iter()
                    .map(|(name, value)| format!("{name}={value:?}"));
                events.notice(format!(
                    "suite {name} has {} outside the pool, such as {}; values are compared as they are written",
                    counted(rows.len(), "row"),
                    first.format(" ")
                ));
            }
            let lost = suite.in_pool.iter().filter(|test| !in_pool.contains(test));
            let lost = listed(lost, NAMES_SHOWN);
            if !lost.is_empty() {
                events.notice(format!(
                    "suite {name} is without the tests that were skipped or set aside: {lost}"
                ));
            }
            compared.suites.push(suite);
        }
        run.compared = compared.into();
    }
}

/// Adds the suites to a run that was made from a matrix, in place of any that it has of the same names.
pub fn add_to_analysed(run: &mut Run, given: &Given, events: Events) -> Result<()> {
    let pool: &Pool = &run.pool.clone();
    let names = Vec::from_iter(pool.tests.iter().map(|test| test.name.clone()));
    let units = pool.units_with_offsets().map(|(offset, unit)| Unit {
        name: &unit.name,
        frames: &unit.frames,
        needed: (0..unit.frames.parameters.len()).collect(),
        tests: names[offset..offset + unit.frames.frames.len()].to_vec(),
    });
    let suites = Suites::read(given, &units.collect_vec())?;
    suites.refuse_all_but(&names)?;
    for (part, member) in suites.members() {
        if let Member::Row(_, values) = member {
            let (file, values) = (part.file.clone(), format!("{values:?}"));
            return Err(CompareError::NotInMatrix { file, values }.into());
        }
    }
    let mut earlier = Compared::clone(&run.compared);
    (earlier.suites).retain(|own| suites.parts.iter().all(|part| part.suite != own.name));
    suites.add_to(run, earlier, &HashMap::new(), None, events);
    run.inputs.extend(given.texts());
    Ok(())
}
