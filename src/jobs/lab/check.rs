//! `seed lab check`: a student's work against the practice faults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::grader::Grader;
use super::handout::{DATA, Practice};
use super::pairs::Pairs;
use super::submission::Submission;
use super::{Terms, read_json, write_json};
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::operators::OPERATORS;
use crate::report::diff;

const HINTS: &str = "hints.json";

/// How much is said of a missed fault. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Hint {
    Class,
    Line,
    Diff,
}

/// For each practice fault, how many checks have missed it.
#[derive(Default, Serialize, Deserialize)]
struct Misses {
    misses: BTreeMap<String, usize>,
}

pub struct Request {
    pub files: Vec<PathBuf>,
    /// Overrides the lab's strength; 0 for all frames.
    pub strength: Option<usize>,
    pub hint: Option<Hint>,
    pub jobs: usize,
}

#[derive(Debug, thiserror::Error)]
enum CheckError {
    #[error("there is no {}; name your model, table or tests", .0.display())]
    NoFile(PathBuf),
    #[error("{}", notes.join("\n"))]
    NoTests { notes: Vec<String> },
}

impl Cause for CheckError {}

/// Returns the feedback to print.
pub fn check(request: &Request, context: &Context, events: Events) -> Result<String> {
    if let Some(missing) = request.files.iter().find(|file| !file.exists()) {
        return Err(CheckError::NoFile(missing.clone()).into());
    }
    let (
        folder,
        Practice {
            mut terms,
            faults,
            sources,
        },
    ) = Practice::find(&[Path::new("."), &request.files[0]])?;
    terms.strength = request.strength.unwrap_or(terms.strength);
    let grader = Grader {
        folder: &folder,
        terms: &terms,
        jobs: request.jobs,
        context,
        events,
    };
    let units = grader.open()?.subject.config.units;
    let submission = Submission::read(&request.files, &units, terms.strength());
    let outcome = grader
        .run(&faults, &[(&submission, (0..faults.len()).collect())])?
        .remove(0);
    if outcome.tests == 0 {
        return Err(CheckError::NoTests {
            notes: outcome.notes,
        }
        .into());
    }
    let mut lines = vec![format!(
        "Found {} of {}. {}",
        outcome.found(),
        counted(faults.len(), "practice fault"),
        describe_size(outcome.tests, &terms)
    )];
    lines.extend(Pairs::of(&submission, &units, terms.gives_models).sentence());
    lines.extend(outcome.notes.iter().map(|note| format!("Note: {note}")));
    let path = folder.join(DATA).join(HINTS);
    let Misses { mut misses } = read_json(&path).unwrap_or_default();
    for (fault, status) in outcome
        .faults
        .iter()
        .map(|&(at, status)| (&faults[at], status))
        .filter(|(_, status)| *status != Status::Detected)
    {
        let missed = misses.entry(fault.id.clone()).or_default();
        let level = request
            .hint
            .unwrap_or([Hint::Class, Hint::Line, Hint::Diff][(*missed).min(2)]);
        *missed += 1;
        lines.push(format!(
            "\n{}",
            hint(
                fault,
                status,
                outcome.unknown_reach.contains(&fault.id),
                level,
                &sources
            )
        ));
    }
    if outcome.found() < faults.len()
        && request.hint.is_none()
        && misses.values().any(|&missed| missed < 3)
    {
        lines.push("\nThe hints grow each time you check.".into());
    }
    // A handout that cannot be written to still gives feedback.
    let _ = write_json(&path, Misses { misses });
    Ok(lines.join("\n"))
}

pub(super) fn describe_size(tests: usize, terms: &Terms) -> String {
    let budget = terms.budget.map(|budget| match tests.checked_sub(budget) {
        Some(over @ 1..) => format!(", {over} over the budget of {budget}"),
        _ => format!(", within the budget of {budget}"),
    });
    format!(
        "The suite has {}{}.",
        counted(tests, "test"),
        budget.unwrap_or_default()
    )
}

pub(super) fn why_missed(status: Status, is_reach_unknown: bool) -> &'static str {
    match status {
        _ if is_reach_unknown => "whether your tests run its line is not known",
        Status::Unreached => "no test of yours runs its line",
        _ => "your tests run its line, but see no difference",
    }
}

fn hint(
    fault: &Fault,
    status: Status,
    is_reach_unknown: bool,
    level: Hint,
    sources: &BTreeMap<String, String>,
) -> String {
    let operator = OPERATORS
        .iter()
        .find(|operator| Some(operator.class) == fault.class);
    let class = operator.map_or("placed by hand".to_owned(), |operator| {
        format!("{} ({})", operator.class.name(), operator.changes)
    });
    let mut hint = format!(
        "Fault {}: {class}; {}.",
        fault.id,
        why_missed(status, is_reach_unknown)
    );
    if level >= Hint::Line {
        hint += &format!("\n  at {}:{}", fault.place().file, fault.place().line);
    }
    if level >= Hint::Diff {
        hint.extend(
            diff::changed_lines(fault, sources)
                .iter()
                .map(|line| format!("\n  {line}")),
        );
    }
    hint
}
