//! Runs suggested tests as the subject's own, on the original and on their faults.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use regex::Regex;

use super::Job;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::verdict::Engine;
use crate::jobs::app::find_tests;
use crate::judge::{Authors, Cache, Judge, Options, Original, screening};
use crate::lang::Need;
use crate::os::files;
use crate::plan::{self, Shard};
use crate::store::Store;
use crate::suggest::Library;

/// A compiler may stop before it has named every test that it refuses.
const MOST_BUILDS: usize = 4;
const FAULTS_NAMED: usize = 6;
const LONGEST_CHANGE: usize = 36;

#[derive(Clone)]
pub struct Test<'a> {
    pub name: String,
    /// Those that it is there for.
    pub faults: Vec<&'a Fault>,
    pub statements: Vec<String>,
}

impl Test<'_> {
    pub fn text(&self, library: &dyn Library) -> String {
        let short = |code: &str, start: usize| {
            let (before, code) = (if start > 0 { "..." } else { "" }, &code[start..]);
            let after = if code.len() > LONGEST_CHANGE {
                "..."
            } else {
                ""
            };
            match code {
                "" => "nothing".to_owned(),
                _ => format!(
                    "`{before}{}{after}`",
                    &code[..code.floor_char_boundary(LONGEST_CHANGE)]
                ),
            }
        };
        let remark = |fault: &&Fault| {
            let place = fault.place();
            let file = place
                .file
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .replace(char::is_control, "");
            let [old, new] = [&place.original, &place.edit.replacement].map(|code| {
                code.split_whitespace()
                    .join(" ")
                    .replace(char::is_control, "")
            });
            let same = old
                .bytes()
                .zip(new.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            let start = if same > LONGEST_CHANGE * 3 / 4 {
                old.floor_char_boundary(same - LONGEST_CHANGE / 2)
            } else {
                0
            };
            format!(
                "{} at {file}:{}: {} to {}",
                fault.id,
                place.line,
                short(&old, start),
                short(&new, start)
            )
        };
        let more = self
            .faults
            .len()
            .checked_sub(FAULTS_NAMED)
            .filter(|&more| more > 0);
        let remarks = self
            .faults
            .iter()
            .take(FAULTS_NAMED)
            .map(remark)
            .chain(more.map(|more| format!("and {more} more")));
        library.test(&self.name, &Vec::from_iter(remarks), &self.statements)
    }
}

/// Those that compile and pass, each with the faults on which it fails. `place` is where they are put.
pub fn sound<'a>(
    job: &Job,
    library: &dyn Library,
    place: &str,
    mut tests: Vec<Test<'a>>,
) -> Result<Vec<Test<'a>>> {
    let name = Path::new(place)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let line =
        Regex::new(&format!(r"\b{}\.\w+:\[?(\d+)", regex::escape(&name))).expect("a valid pattern");
    for builds in 1..=MOST_BUILDS {
        if tests.is_empty() {
            break;
        }
        let text = library.file(
            &name,
            &[],
            &Vec::from_iter(tests.iter().map(|own| own.text(library))),
        );
        let error = match judged(job, library, (place, &text), &tests) {
            Err(error) if error.kind() == ErrorKind::Subject && builds < MOST_BUILDS => error,
            done => return done,
        };
        let (said, lines) = (error.to_string(), Vec::from_iter(text.lines()));
        let test_above = |number: usize| {
            let mut above = lines.iter().take(number).rev();
            above.find_map(|line| {
                tests
                    .iter()
                    .find(|own| line.contains(&format!(" {}(", own.name)))
            })
        };
        let blamed = line
            .captures_iter(&said)
            .filter_map(|found| test_above(found[1].parse().ok()?));
        let blamed: HashSet<String> = blamed.map(|own| own.name.clone()).collect();
        if blamed.is_empty() {
            return Err(error);
        }
        tests.retain(|own| !blamed.contains(&own.name));
    }
    Ok(tests)
}

fn judged<'a>(
    job: &Job,
    library: &dyn Library,
    (place, text): (&str, &str),
    tests: &[Test<'a>],
) -> Result<Vec<Test<'a>>> {
    let mut app = job.open(&job.provenance.options.clone().for_tests_in(place))?;
    app.subject.config.test = None;
    app.subject.config.units.clear();
    let (subject, events) = (&app.subject, job.events);
    files::write(&subject.file_in(&subject.pristine, place), text)?;
    if let Some((file, lines)) = library.registration(place) {
        subject.write(&subject.pristine, &file, &(subject.read(&file)? + &lines))?;
    }
    let workers = app.workers(job.request.jobs)?;
    let mut language = app.load(Need::Tests, events)?;
    let faults = Vec::from_iter(tests.iter().flat_map(|own| &own.faults).copied());
    let catalogue = language.known_faults(&Vec::from_iter(faults.iter().copied().cloned()));
    let mut pool = find_tests(&mut *language, &workers, events)?;
    pool.add_deferred()?;
    pool.authors = Authors::Students(screening::LIMITS);
    let stem = Path::new(place)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let own_test = |name: &str| {
        let mut words = name.split(|own: char| !own.is_alphanumeric() && own != '_');
        words.find_map(|word| {
            tests
                .iter()
                .position(|own| word == own.name || word.strip_prefix("test_") == Some(&own.name))
        })
    };
    let own = pool
        .tests()
        .filter(|test| test.unit.contains(&*stem) && own_test(&test.name).is_some());
    pool.keep_only(&own.map(|test| test.name.clone()).collect());
    let positions = Vec::from_iter(pool.tests().filter_map(|test| own_test(&test.name)));
    let store = Store::open(&subject.scratch.folder("verdicts")?)?;
    let journal = store.journal(&subject.digest)?;
    let mut original = Original::new(language, pool)?;
    let options = Options {
        engine: Engine::Switch,
        first_kill: false,
        with_coverage: false,
        is_marked: true,
        groups: &[],
    };
    let plan =
        |unbuildable: &_| plan::wanted(&catalogue, Count::All, &[1], Shard::WHOLE, unbuildable);
    Judge::new(&mut original, &journal, &Cache::default(), options).judge_all(plan)?;

    let mut sound = Vec::from_iter(tests.iter().map(|own| Test {
        faults: Vec::new(),
        ..own.clone()
    }));
    // A fault goes to the test that reveals the most, so that few are needed.
    let revealing = |fault: &&Fault| {
        let verdict = journal.verdict(&fault.id);
        Vec::from_iter(
            verdict
                .iter()
                .flat_map(|own| own.revealing.iter())
                .map(|test| positions[test]),
        )
    };
    let revealing = Vec::from_iter(faults.iter().map(revealing));
    let counts = revealing.iter().flatten().counts();
    for (fault, tests) in faults.iter().zip(&revealing) {
        if let Some(&best) = tests.iter().max_by_key(|test| counts[test]) {
            sound[best].faults.push(fault);
        }
    }
    sound.retain(|own| !own.faults.is_empty());
    Ok(sound)
}
