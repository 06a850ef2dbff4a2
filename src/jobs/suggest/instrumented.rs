//! The build in which a search runs, and what it knows of the subject's text.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use super::Job;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::jobs::app::App;
use crate::judge::{Instrumentation, Language, Runners, Schemata, TestCase, Worker};
use crate::lang::functions;
use crate::suggest::{self, Calls, Generator, Literals, Operation, Program, Target, Witness};

/// How much of the text on either side of a fault in no function gives its literals.
const AROUND: usize = 400;
/// Shrinking may take as long as the search, and at least this long.
const LEAST_TO_SHRINK: Duration = Duration::from_secs(10);

/// The name and text of each of the subject's files in the language of its faults, tests first.
pub fn sources(job: &Job, app: &App) -> Vec<(String, String)> {
    let endings = HashSet::<_>::from_iter(
        job.run
            .sources
            .keys()
            .map(|file| Path::new(file).extension()),
    );
    let subject = &app.subject;
    let files = subject
        .file_hashes
        .iter()
        .filter_map(|(path, _)| path.strip_prefix(&subject.root).ok());
    let files = files
        .filter(|own| endings.contains(&own.extension()))
        .filter_map(Path::to_str);
    let mut texts =
        Vec::from_iter(files.filter_map(|file| Some((file.to_owned(), subject.read(file).ok()?))));
    texts.sort_by_key(|(file, _)| !file.to_lowercase().contains("test"));
    texts
}

pub fn literals(sources: &[(String, String)]) -> Literals {
    let mut literals = Literals::default();
    sources
        .iter()
        .for_each(|(file, text)| literals.add(file, text));
    literals
}

/// The position of each unit's runner, with one of its tests.
pub fn units(
    job: &Job,
    runners: &Runners,
    worker: &Worker,
) -> Result<HashMap<usize, (usize, TestCase)>> {
    let mut units = HashMap::new();
    for (at, runner) in runners.iter().enumerate() {
        for test in runner.tests(worker, job.events)? {
            units.extend(test.row.map(|row| (row.unit, (at, test))));
        }
    }
    Ok(units)
}

/// Builds in as many of the faults as can be switched on.
pub fn build(job: &Job, language: &mut dyn Language, faults: &[&Fault]) -> Result<Schemata> {
    job.events.stage("building the faults in", None);
    let catalogue = language.known_faults(&Vec::from_iter(faults.iter().copied().cloned()));
    let candidates = Vec::from_iter(catalogue.opportunities.iter().flat_map(|own| &own.faults));
    let request = Instrumentation {
        faults: &candidates,
        switched: faults.iter().map(|own| &*own.id).collect(),
        with_entries: false,
        with_coverage: true,
        is_cautious: false,
    };
    if language.can_instrument() {
        Ok(language.instrument(&request)??)
    } else {
        Ok(Schemata::default())
    }
}

/// What a search has found. A witness names each fault by its position here.
pub struct Found<'a> {
    pub faults: Vec<&'a Fault>,
    pub witnesses: Vec<Witness>,
    pub tried: usize,
    /// See [`super::Suggested::left`].
    pub left: Vec<(usize, &'static str)>,
}

pub fn search<'a>(
    job: &Job,
    calls: &Calls,
    generator: &mut Generator,
    first: Vec<Program>,
    (schemata, wanted): (&Schemata, &[&'a Fault]),
) -> Result<Found<'a>> {
    let mut functions = HashMap::new();
    let target = |&fault: &&'a Fault| {
        let (place, text) = (fault.place(), &job.run.sources[&fault.place().file]);
        let at = place.edit.range.start;
        let own = functions
            .entry(&place.file)
            .or_insert_with(|| functions::in_file(&place.file, text));
        let function = functions::around(own, at);
        let near = text.floor_char_boundary(at.saturating_sub(AROUND))
            ..text.floor_char_boundary(at + AROUND);
        let mut literals = Literals::default();
        literals.add(
            &place.file,
            &text[function.map_or(near, |own| own.range.clone())],
        );
        let named = |is_named: &dyn Fn(&Operation) -> bool| {
            Vec::from_iter(
                generator
                    .callable()
                    .iter()
                    .copied()
                    .filter(|&own| is_named(&calls.operations[own])),
            )
        };
        let exact = named(&|own| {
            function.is_some_and(|function| {
                functions::owner_and_name(&own.path) == functions::owner_and_name(&function.path)
            })
        });
        let target = Target {
            slot: schemata.slots.get(&fault.id)?.fault,
            region: *schemata.regions.get(&fault.id)?,
            operations: if exact.is_empty() {
                named(&|own| function.is_some_and(|function| own.name() == function.name()))
            } else {
                exact
            },
            literals,
            found: None,
            is_reached: false,
        };
        Some((fault, target))
    };
    let (faults, mut targets): (Vec<_>, Vec<_>) = wanted.iter().filter_map(target).unzip();
    let (time, events) = (job.request.time, job.events);
    let tried = suggest::search(calls, generator, first, &mut targets, time, events)?;
    let witnesses = suggest::fewest(
        calls,
        &targets,
        Instant::now() + time.max(LEAST_TO_SHRINK),
        events,
    )?;
    let left = |is_reached| {
        targets
            .iter()
            .filter(|own| own.found.is_none() && own.is_reached == is_reached)
            .count()
    };
    Ok(Found {
        left: vec![
            (left(true), "reached, but no input showed a difference"),
            (left(false), "reached by no input"),
            (
                wanted.len() - faults.len(),
                "not searched, for lack of a switch, as in a constant",
            ),
        ],
        faults,
        witnesses,
        tried,
    })
}
