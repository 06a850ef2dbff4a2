//! The oracle of Alshahwan and Harman (2014): nothing is seeded, and the faults are the errors that
//! the program reports, one for each kind and place.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regex::bytes::Regex;

use super::original::Original;
use super::runner::{Conditions, Purpose};
use crate::domain::error::Result;
use crate::domain::fault::{Fault, Ids};
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{How, Verdict};
use crate::store::Judged;
use crate::subject::config::Output;

const MESSAGE_LENGTH: usize = 300;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Reported {
    /// For a message that names no file, the unit that gave it.
    file: String,
    line: usize,
    kind: String,
}

pub fn find(original: &Original, output: &Output) -> Result<Vec<Judged>> {
    let Original {
        language,
        pool,
        baseline,
    } = original;
    let root = format!("{}/", language.root().display());
    pool.events
        .stage("looking for errors", Some(baseline.kept.len()));
    let conditions = Conditions {
        purpose: Purpose::Errors,
        ..baseline.conditions()
    };
    // A log outside the subject's folder is one file for all workers.
    let is_shared = output.logs.iter().any(|log| log.glob().starts_with('/'));
    let workers = if is_shared { 1 } else { pool.workers.len() };
    let found = pool.run_on_the_original(
        &pool.workers[..workers],
        &baseline.kept,
        conditions,
        pool.events,
        |test, seen| {
            let texts = [&seen.earlier[..], &seen.output, seen.remarks.as_bytes()];
            let errors = texts
                .into_iter()
                .flat_map(|text| errors_in(text, &output.errors, &root, &pool.test(test).unit));
            errors.collect::<Vec<_>>()
        },
    )?;
    let mut errors = BTreeMap::<Reported, (String, TestSet)>::new();
    for (&test, reported) in baseline.kept.iter().zip(found) {
        for (error, message) in reported {
            errors
                .entry(error)
                .or_insert((message, TestSet::default()))
                .1
                .insert(test);
        }
    }
    let mut ids = Ids::default();
    let judged = errors
        .into_iter()
        .map(|(Reported { file, line, kind }, (message, revealing))| {
            let id = ids.next("err", &[&file, &line.to_string(), &kind]);
            Judged {
                fault: Fault::unseeded(id, file, line, kind, message),
                verdict: Verdict::new(revealing, BTreeSet::from([How::Output]), None),
            }
        });
    Ok(judged.collect())
}

/// The errors in a text, each with its message. Text that an earlier pattern took is not matched again: an SQL error
/// inside a PHP error is one fault.
fn errors_in(text: &[u8], patterns: &[Regex], root: &str, unit: &str) -> Vec<(Reported, String)> {
    let (mut errors, mut taken) = (Vec::new(), Vec::<Range<usize>>::new());
    for pattern in patterns {
        let earlier = taken.len();
        for found in pattern.captures_iter(text) {
            let whole = found.get_match();
            if taken[..earlier]
                .iter()
                .any(|range| range.start < whole.end() && whole.start() < range.end)
            {
                continue;
            }
            taken.push(whole.range());
            let as_text = |bytes| String::from_utf8_lossy(bytes).replace(root, "");
            let group = |name| found.name(name).map(|group| as_text(group.as_bytes()));
            let (file, message) = (group("file"), as_text(whole.as_bytes()));
            let reported = Reported {
                kind: group("kind").unwrap_or_else(|| {
                    if file.is_some() {
                        "error".into()
                    } else {
                        message.clone()
                    }
                }),
                line: group("line")
                    .and_then(|line| line.parse().ok())
                    .unwrap_or(0),
                file: file.map_or_else(
                    || format!("({unit})"),
                    |file| file.trim_start_matches("./").to_owned(),
                ),
            };
            let message = message.replace("<b>", "").replace("</b>", "");
            errors.push((reported, message.chars().take(MESSAGE_LENGTH).collect()));
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::config;

    #[test]
    fn the_presets_find_each_error_once_in_pages_and_logs() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join(config::FILE),
            "[output]\nerrors = ['SQL', 'php']",
        )
        .unwrap();
        let patterns = config::load(folder.path(), Default::default())
            .unwrap()
            .output
            .errors;
        let text = b"<b>Warning</b>: low stock<br />\n<b>Warning</b>:  A typo in 'a' in <b>/my app/a.php</b> on line <b>3</b><br />\xff
[Sat Dec 26] PHP Fatal error:  Uncaught PDOException: SQLSTATE[HY000]: no such table in /my app/db/b.php:7
Stack trace:
#0 {main}
  thrown in /my app/db/b.php on line 7
<p>Warning: the floor is wet</p> You have an error in your SQL syntax near 'x': Unknown column";
        let found = errors_in(text, &patterns, "/my app/", "list");
        let found: Vec<_> = found
            .iter()
            .map(|(error, _)| (&*error.kind, &*error.file, error.line))
            .collect();
        assert_eq!(
            found,
            [
                ("Warning", "a.php", 3),
                ("Fatal error", "db/b.php", 7),
                ("You have an error in your SQL syntax", "(list)", 0)
            ]
        );
    }
}
