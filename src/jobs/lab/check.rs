//! `seed lab check`: a student's work against the practice faults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::grader::Grader;
use super::handout::{self, DATA, Practice};
use super::hints::{Hint, describe_size};
use super::submission::Reader;
use super::{pairs, read_json, write_json};
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::text::counted;

const HINTS: &str = "hints.json";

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
            clues,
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
    let subject = grader.open()?.subject;
    let reader = Reader {
        units: &subject.config.units,
        strength: terms.strength(),
        given: &handout::given(&folder, &subject, &terms)?,
        is_practice: true,
    };
    let submission = reader.read(&request.files);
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
    lines.extend(pairs::describe_missed(&submission, reader.units, &terms));
    lines.extend(outcome.notes.iter().map(|note| format!("Note: {note}")));
    let path = folder.join(DATA).join(HINTS);
    let Misses { mut misses } = read_json(&path).unwrap_or_default();
    for missed in outcome.missed(&faults) {
        let times = misses.entry(missed.fault.id.clone()).or_default();
        let grown = [Hint::Class, Hint::Line, Hint::Diff][(*times).min(2)];
        *times += 1;
        let hint = missed.hint(request.hint.unwrap_or(grown), &sources, &clues);
        lines.push(format!("\n{}", hint.join("\n  ")));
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
