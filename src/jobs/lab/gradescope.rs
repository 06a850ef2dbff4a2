//! What Gradescope tells an autograder of a submission, and what it wants back.

use std::iter::once;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::gathered::Part;
use super::grader::Grade;
use super::hints::{Hint, describe_size};
use super::key::Key;
use super::matching::Work;
use crate::domain::error::{At, Result};
use crate::domain::fault::Fault;
use crate::domain::text;

/// It lies beside the folder of the submission.
const METADATA: &str = "submission_metadata.json";

#[derive(Deserialize)]
struct Metadata {
    users: Vec<User>,
}

#[derive(Deserialize)]
struct User {
    sid: Option<String>,
    email: Option<String>,
    name: Option<String>,
}

/// The one submission. Its student has their name on the lab's class list, if they are on it.
pub fn work(submission: &Path, key: &Key) -> Result<Work> {
    let path = submission
        .canonicalize()
        .at(submission)?
        .with_file_name(METADATA);
    let mut names = Vec::new();
    if path.exists() {
        let text = text::read(&path, METADATA)?;
        for user in serde_json::from_str::<Metadata>(&text).at(&path)?.users {
            let login =
                (user.email.as_ref()).and_then(|own| Some(own.split_once('@')?.0.to_owned()));
            names.extend(
                [user.email, user.sid, login, user.name]
                    .into_iter()
                    .flatten(),
            );
        }
    }
    let listed = key.class.as_ref().and_then(|class| {
        let at = names.iter().find_map(|name| class.known_as(name))?;
        Some(&class.students[at].name)
    });
    Ok(Work {
        student: listed
            .or(names.first())
            .map_or("student".into(), String::clone),
        parts: vec![Part::at(submission)],
        ..Work::default()
    })
}

/// The text of `results.json`. Students see at once what was read and what does not count, but their
/// score only once it is published: otherwise they could resubmit until the held faults were found.
pub fn results(grade: &Grade, faults: &[Fault], key: &Key, hint: Hint) -> String {
    let outcome = &grade.outcome;
    let size = describe_size(outcome.tests, &key.settings.terms);
    let missed = outcome.missed(faults).filter(|_| outcome.tests > 0);
    let hints = missed.map(|own| {
        own.hint(hint, &key.bank.sources, &key.bank.clues)
            .join("\n  ")
    });
    let found = format!(
        "Your tests found {} of {} faults.",
        outcome.found(),
        outcome.faults.len()
    );
    let mut notes = once(&size).chain(&outcome.notes).chain(&grade.pairs);
    let is_sound = outcome.tests > 0 && outcome.rejected == 0;
    let results = json!({
        "score": grade.rounded_score(),
        "tests": [
            {
                "name": "Your submission",
                "status": if is_sound { "passed" } else { "failed" },
                "output": notes.join("\n"),
                "visibility": "visible",
            },
            {
                "name": "The graded faults",
                "score": grade.rounded_score(),
                "max_score": 100,
                "output": once(found).chain(hints).join("\n\n"),
                "visibility": "after_published",
            },
        ],
    });
    format!("{results:#}\n")
}
