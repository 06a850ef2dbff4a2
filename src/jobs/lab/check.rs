//! `seed lab check`: a student's work against the practice faults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gathered::Part;
use super::grader::{Grader, Machine, rounded};
use super::handout::{self, Practice};
use super::hints::{Hint, describe_size};
use super::submission::Reader;
use super::{DATA, FORMAT, pairs, read_json, write_json};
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
    pub machine: Machine,
}

/// The same feedback, for people and for programs.
pub struct Feedback {
    pub text: String,
    pub json: Value,
}

#[derive(Debug, thiserror::Error)]
enum CheckError {
    #[error("there is no {}; name your model, table or tests", .0.display())]
    NoFile(PathBuf),
    #[error("{}", notes.join("\n"))]
    NoTests { notes: Vec<String> },
}

impl Cause for CheckError {}

pub fn check(request: &Request, context: &Context, events: Events) -> Result<Feedback> {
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
        machine: &request.machine,
        context,
        events,
    };
    let subject = grader.open()?.subject;
    let reader = Reader {
        subject: &subject,
        terms: &terms,
        given: &handout::given(&folder, &subject, &terms)?,
        is_practice: true,
    };
    let submission = reader.read(&Vec::from_iter(
        request.files.iter().map(|file| Part::at(file)),
    ))?;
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
    lines.extend(pairs::describe_missed(
        &submission,
        &subject.config.units,
        &terms,
    ));
    lines.extend(outcome.notes.iter().map(|note| format!("Note: {note}")));
    let path = folder.join(DATA).join(HINTS);
    let Misses { mut misses } = read_json(&path).unwrap_or_default();
    let mut hints = Vec::new();
    for missed in outcome.missed(&faults) {
        let times = misses.entry(missed.fault.id.clone()).or_default();
        let grown = [Hint::Class, Hint::Line, Hint::Diff][(*times).min(2)];
        *times += 1;
        let hint = missed.hint(request.hint.unwrap_or(grown), &sources, &clues);
        lines.push(format!("\n{}", hint.join("\n  ")));
        hints.push(json!({ "fault": missed.number, "status": missed.status, "hint": hint }));
    }
    if outcome.found() < faults.len()
        && request.hint.is_none()
        && misses.values().any(|&missed| missed < 3)
    {
        lines.push("\nThe hints grow each time you check.".into());
    }
    // A handout that cannot be written to still gives feedback.
    let _ = write_json(&path, Misses { misses });
    Ok(Feedback {
        text: lines.join("\n"),
        json: json!({
            "format": FORMAT,
            "budget": terms.budget,
            "tests": outcome.tests,
            "found": outcome.found(),
            "faults": faults.len(),
            "score": rounded(terms.score(outcome.tests, outcome.found(), faults.len())),
            "notes": Vec::from_iter(outcome.notes_with(terms.budget)),
            "missed": hints,
        }),
    })
}
