//! The undetected faults, each as a diff under the names of the tests that run it.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use itertools::Itertools;

use super::diff;
use crate::domain::fault::Class;
use crate::domain::text::counted;
use crate::domain::verdict::{Status, Verdict};
use crate::store::{Judged, Run};

const TESTS_IN_FILE: usize = 50;

/// The classes, from that whose undetected faults are least often harmless.
const BY_WORTH: [u8; 18] = [
    14, 2, 15, 13, 17, 4, 3, 5, 6, 7, 18, 8, 12, 10, 16, 1, 11, 9,
];

/// In the order of their worth. Those with a suggested test come first, and those that are labelled, proved
/// equivalent or accepted last. Within each of these, a function's faults stand together; but a line of code
/// gets a second one only once every line has had its first.
pub fn undetected(run: &Run) -> impl Iterator<Item = &Judged> {
    let tier = |judged: &Judged| {
        let triage = run.triage_of(&judged.fault);
        (
            run.acceptance(&judged.fault).is_some(),
            triage.is_equivalent,
            triage.label.is_some(),
            triage.test.is_none(),
        )
    };
    let worth = |Judged { fault, verdict }: &Judged| {
        let class = fault.class.map(Class::number);
        (
            BY_WORTH.iter().position(|&own| Some(own) == class),
            verdict.status == Status::Unreached,
        )
    };
    let faults = run
        .faults
        .iter()
        .filter(|judged| judged.verdict.status != Status::Detected);
    let (mut lines, mut functions) = (HashSet::new(), HashMap::new());
    let keyed = faults
        .sorted_by_key(|judged| (tier(judged), worth(judged)))
        .map(|judged| {
            let place = judged.fault.place();
            let part = (tier(judged), !lines.insert((&place.file, place.line)));
            let (function, next) = (&run.triage_of(&judged.fault).function, functions.len());
            let group = *functions
                .entry((part, &place.file, function))
                .or_insert(next);
            ((part, group, place.line), judged)
        });
    keyed
        .sorted_by_key(|(key, _)| *key)
        .map(|(_, judged)| judged)
}

/// As [`undetected`], each with a line that names its function, unless the last one has.
pub fn by_function(run: &Run) -> impl Iterator<Item = (Option<String>, &Judged)> {
    undetected(run).scan(None, |last, judged| {
        let function = (
            &judged.fault.place().file,
            &run.triage_of(&judged.fault).function,
        );
        let title = match (last.replace(function), function.1.as_str()) {
            (Some(last), _) if last == function => None,
            (None, "") => None,
            (Some(last), "") => (!last.1.is_empty()).then(|| "Outside functions:".to_owned()),
            (_, name) => Some(format!("In {name}:")),
        };
        Some((title, judged))
    })
}

pub fn write(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    by_function(run).try_for_each(|(title, judged)| {
        title.iter().try_for_each(|title| writeln!(to, "{title}"))?;
        writeln!(
            to,
            "{}\n{}",
            heading(run, judged, TESTS_IN_FILE),
            diff::of(&judged.fault, &run.sources)
        )
    })
}

/// One line that says where a fault is and which tests run it, naming at most `most` of them.
pub fn heading(run: &Run, judged: &Judged, most: usize) -> String {
    let Judged { fault, verdict } = judged;
    let place = fault.place();
    format!(
        "{} at {}:{} {}; {}",
        fault.id,
        place.file,
        place.line,
        verdict.status,
        remark(run, judged, most)
    )
}

/// What is known of its worth, and then which tests run it.
pub fn remark(run: &Run, Judged { fault, verdict }: &Judged, most: usize) -> String {
    let triage = run.triage_of(fault);
    let worth = [
        run.acceptance(fault).map(|reason| match reason {
            "" => "accepted".to_owned(),
            _ => format!("accepted: {}", reason.split_whitespace().join(" ")),
        }),
        triage.is_equivalent.then(|| "proved equivalent".to_owned()),
        triage.label.as_ref().map(|label| format!("minor: {label}")),
        triage
            .test
            .as_ref()
            .map(|test| format!("suggested test: {test}")),
    ];
    worth
        .into_iter()
        .flatten()
        .chain([run_by(run, verdict, most)])
        .join("; ")
}

fn run_by(run: &Run, verdict: &Verdict, most: usize) -> String {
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
