//! The undetected faults, each as a diff under the names of the tests that run it.

use std::io::{self, Write};

use super::diff;
use crate::domain::text::counted;
use crate::domain::verdict::{Status, Verdict};
use crate::store::{Judged, Run};

const TESTS_IN_FILE: usize = 50;

/// Survivors first, then the unreached faults.
pub fn undetected(run: &Run) -> impl Iterator<Item = &Judged> {
    run.with_status(Status::Survived)
        .chain(run.with_status(Status::Unreached))
}

pub fn write(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    undetected(run).try_for_each(|judged| {
        writeln!(
            to,
            "{}\n{}",
            heading(run, judged, TESTS_IN_FILE),
            diff::of(&judged.fault, &run.sources)
        )
    })
}

/// One line that says where a fault is and which tests run it, naming at most `most` of them.
pub fn heading(run: &Run, Judged { fault, verdict }: &Judged, most: usize) -> String {
    let place = fault.place();
    format!(
        "{} at {}:{} {}; {}",
        fault.id,
        place.file,
        place.line,
        verdict.status,
        run_by(run, verdict, most)
    )
}

pub fn run_by(run: &Run, verdict: &Verdict, most: usize) -> String {
    if verdict.status == Status::Unreached {
        return "no test runs it".to_owned();
    }
    let Some(tests) = &verdict.reaching else {
        return "which tests run it is not known".to_owned();
    };
    let names: Vec<&str> = tests
        .iter()
        .take(most)
        .map(|test| run.pool.tests[test].name.as_str())
        .collect();
    let more = if tests.len() > most { ", …" } else { "" };
    format!(
        "run by {}: {}{more}",
        counted(tests.len(), "test"),
        names.join(", ")
    )
}
