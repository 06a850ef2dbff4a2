//! Tests that call a subject's public functions.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::check::{self, Test};
use super::{Job, SIGNATURE, Suggested, instrumented};
use crate::domain::action::Action;
use crate::domain::error::{Cause, Result};
use crate::domain::fault::Fault;
use crate::domain::text::{counted, listed};
use crate::jobs::app::App;
use crate::judge::{Conditions, TestLimits};
use crate::lang::Need;
use crate::lang::effects::Effects;
use crate::subject::config::Unit;
use crate::suggest::{self, Calls, Generator, Library, Operation, source};
use crate::suites::model::Frames;

const FUNCTIONS_NAMED: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error(
    "{0} has no public functions that a test could call. Tests are suggested for Rust libraries, Python and Java; for anything else, describe a unit in seed.toml and run seed again"
)]
struct NoLibrary(String);

impl Cause for NoLibrary {}

pub fn tests(job: &Job, faults: &[&Fault]) -> Result<Suggested> {
    let mut app = job.open(&job.provenance.options)?;
    let files = faults.iter().map(|own| own.place().file.as_str()).counts();
    let files = Vec::from_iter(
        files
            .into_iter()
            .sorted_by_key(|&(file, count)| (std::cmp::Reverse(count), file))
            .map(|own| own.0),
    );
    let library = app.project.library(&app.subject, &files)?;
    let mut library = library.ok_or_else(|| NoLibrary(job.run.subject.clone()))?;
    let mut frames = Frames::of_parameters(["program".to_owned()]);
    frames.add_rows([[suggest::DESCRIBE]]);
    let name = suggest::UNIT.to_owned();
    app.subject.config.units = vec![Unit {
        place: name.clone(),
        name,
        frames,
        action: Action::Call(library.call(job.request.allowed.is_none())),
    }];
    app.subject.config.test = None;

    let covered = Vec::from_iter(
        faults
            .iter()
            .copied()
            .filter(|own| library.covers(&own.place().file)),
    );
    let (mut suggested, tests) = search(job, &app, &mut *library, &covered)?;
    suggested.left.push((
        faults.len() - covered.len(),
        "in other packages; name their faults to get tests for them",
    ));
    let is_free = |place: &String| !app.subject.file_in(&app.subject.pristine, place).exists();
    let mut places = (1..).map(|number| {
        library.place(&if number > 1 {
            number.to_string()
        } else {
            String::new()
        })
    });
    let place = places.find(is_free).expect("there is no end to them");
    drop(app);

    let found: usize = tests.iter().map(|own| own.faults.len()).sum();
    let tests = check::sound(job, &*library, &place, tests)?;
    for test in &tests {
        suggested.revealed.extend(
            test.faults
                .iter()
                .map(|own| (own.id.clone(), test.name.clone())),
        );
    }
    suggested.left.push((
        found.saturating_sub(suggested.revealed.len()),
        "with a test that did not hold when it was run",
    ));
    let name = job
        .request
        .out
        .as_deref()
        .unwrap_or(Path::new(&place))
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let remarks = [
        format!(
            "Tests {SIGNATURE}suggest`. Each expects what the code did then, right or wrong, and fails"
        ),
        "with the faults that are named above it.".to_owned(),
    ];
    if !tests.is_empty() {
        suggested.text = library.file(
            &name,
            &remarks,
            &Vec::from_iter(tests.iter().map(|own| own.text(&*library))),
        );
    }
    let place = Path::new(&place)
        .with_file_name(&*name)
        .with_added_extension(Path::new(&place).extension().unwrap_or_default());
    let registration = library.registration(&place.to_string_lossy());
    let registration = registration.map(|(file, lines)| {
        format!(
            ", and add this to {file}:{}",
            lines.trim_end().replace('\n', "\n    ")
        )
    });
    let advice = format!(
        "Read what they expect, then keep the file as {}{}",
        place.display(),
        registration.unwrap_or(".".into())
    );
    Ok(Suggested {
        count: tests.len(),
        advice,
        ..suggested
    })
}

fn search<'f>(
    job: &Job,
    app: &App,
    library: &mut dyn Library,
    faults: &[&'f Fault],
) -> Result<(Suggested, Vec<Test<'f>>)> {
    let (workers, sources) = (
        app.workers(job.request.jobs)?,
        instrumented::sources(job, app),
    );
    let mut language = app.load(Need::Tests, job.events)?;
    job.events.stage("finding the public functions", None);
    while let Err(refusal) = language.runners()? {
        if !library.leave_out(&refusal.0)? {
            return Err(refusal.into());
        }
    }
    let schemata = instrumented::build(job, &mut *language, faults)?;
    let runners = language.runners()??;
    let units = instrumented::units(job, &runners, &workers[0])?;
    let calls = Calls {
        runners: &runners,
        units,
        library: None,
        operations: &[],
        region_count: schemata.region_count,
        workers: &workers,
    };
    let describe = || {
        let (row, conditions) = (
            vec![(0, suggest::DESCRIBE.to_owned())],
            Conditions {
                is_original: true,
                ..Conditions::default()
            },
        );
        let seen = calls.observe(&workers[0], row, conditions, TestLimits::ON_THE_ORIGINAL)?;
        Ok(String::from_utf8_lossy(&seen[0].output).into_owned())
    };
    let operations = without_effects(job, library.operations(&describe)?, &sources);
    let calls = Calls {
        library: Some(&*library),
        operations: &operations,
        ..calls
    };
    let literals = instrumented::literals(&sources);
    let mut generator = Generator::new(&operations, &literals, job.seed());
    let first = generator.first_programs();
    let found = instrumented::search(job, &calls, &mut generator, first, (&schemata, faults))?;
    let mut tests = Vec::from_iter(found.witnesses.iter().map(|witness| Test {
        name: String::new(),
        faults: witness.reveals.keys().map(|&at| found.faults[at]).collect(),
        statements: source::statements(
            &*library,
            &operations,
            &witness.tried,
            &BTreeSet::from_iter(witness.reveals.values().copied()),
        ),
    }));
    tests.sort_by_key(|own| (&own.faults[0].place().file, own.faults[0].place().line));
    for (test, number) in tests.iter_mut().zip(1..) {
        let function = &job.run.triage_of(test.faults[0]).function;
        let name = function
            .rsplit([':', '.'])
            .next()
            .unwrap_or_default()
            .replace(|own: char| !own.is_ascii_alphanumeric(), "_");
        let name = Some(name.trim_matches('_')).filter(|own| own.starts_with(char::is_alphabetic));
        test.name = format!("{}_{number}", name.unwrap_or("fault"));
    }
    Ok((
        Suggested {
            tried: found.tried,
            left: found.left,
            ..Suggested::default()
        },
        tests,
    ))
}

fn without_effects(
    job: &Job,
    mut operations: Vec<Operation>,
    sources: &[(String, String)],
) -> Vec<Operation> {
    let is_source = |file: &str| {
        job.run.sources.contains_key(file)
            || !file
                .split('/')
                .any(|part| part.to_lowercase().starts_with("test"))
    };
    let effects = Effects::of(&Vec::from_iter(
        sources.iter().filter(|own| is_source(&own.0)).cloned(),
    ));
    let left_out = operations.extract_if(.., |own| {
        effects.has(&own.path) && !job.is_allowed(&own.path) && !job.is_allowed(own.name())
    });
    let left_out = Vec::from_iter(left_out.map(|own| own.path).sorted().dedup());
    if !left_out.is_empty() {
        job.events.notice(format!(
            "left out {} that may touch files, processes, the network or the clock: {}. `--allow REGEX` has them called too, with made-up values",
            counted(left_out.len(), "function"),
            listed(&left_out, FUNCTIONS_NAMED)
        ));
    }
    operations
}
