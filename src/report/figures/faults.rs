//! The faults one by one, and the tests that reveal them.

use itertools::Itertools;

use crate::analysis::Analysis;
use crate::domain::text::{counted, listed};
use crate::domain::unseeded::Unseeded;
use crate::domain::verdict::{Status, Verdict};
use crate::report::group::Subject;
use crate::report::page::{Figure, Listing, Shown};
use crate::report::table::{Table, row};
use crate::report::{plot, survivors, tables};
use crate::store::{Judged, Oracle, Run};

const CONTEXT_LINES: usize = 5;
/// The most faults that the page's table lists; `faults.csv` has them all.
const MOST_ROWS: usize = 500;
const TESTS_NAMED: usize = 3;

pub fn listing(subjects: &[Subject]) -> Listing {
    let seeded = subjects
        .iter()
        .filter(|subject| subject.run.oracle == Oracle::Seeded);
    let faults = seeded.flat_map(
        |Subject {
             folder,
             run,
             analysis,
             ..
         }| {
            run.faults
                .iter()
                .enumerate()
                .map(|(at, Judged { fault, verdict })| Shown {
                    subject: if subjects.len() > 1 { folder } else { "" },
                    fault,
                    status: verdict.status,
                    remark: remark(run, analysis, at, verdict),
                    sources: &run.sources,
                })
        },
    );
    let faults = faults.collect_vec();
    let mut listing = Listing::of_undetected("Faults in the source", &faults, CONTEXT_LINES);
    if faults.iter().any(|shown| shown.status != Status::Detected) {
        listing.notes.push("Survived: no test noticed, so a check is missing or the change is harmless. Unreached: no test runs that code.".to_owned());
    }
    listing
}

fn remark(run: &Run, analysis: &Analysis, at: usize, verdict: &Verdict) -> String {
    match (verdict.status, run.revealing_count(verdict)) {
        (Status::Detected, Some(count)) => {
            let always = analysis
                .strength(at)
                .map(|strength| format!(", and always with {}", strength.tuple()));
            format!(
                "revealed by {} ({}){}",
                counted(count, "test"),
                tables::how(verdict),
                always.unwrap_or_default()
            )
        }
        (Status::Detected, None) => {
            let tests = verdict
                .revealing
                .iter()
                .map(|test| &run.pool.tests[test].name);
            format!("revealed by {}", tests.format(", "))
        }
        _ => survivors::remark(run, &run.faults[at], TESTS_NAMED),
    }
}

/// What a run says of its faults and tests, beyond its suites.
pub fn notes(Subject { run, analysis, .. }: Subject) -> Vec<String> {
    let unseeded = run.unseeded.iter().flat_map(Unseeded::notices);
    [
        dominators(run, analysis),
        redundancy(run, analysis),
        unbuilt(run),
        audit(run),
    ]
    .into_iter()
    .flatten()
    .chain(unseeded.map(|notice| format!("Note: {notice}.")))
    .collect()
}

fn dominators(run: &Run, analysis: &Analysis) -> Option<String> {
    (!analysis.dominators.is_empty()).then(|| {
        format!(
            "Some faults are harder to find than others, and the hardest make {}. Any tests that find one fault of each group will find all {}. faults.csv gives each dominator's group.",
            counted(analysis.dominators.len(), "dominator group"),
            counted(run.with_status(Status::Detected).count(), "detected fault")
        )
    })
}

fn redundancy(run: &Run, analysis: &Analysis) -> Option<String> {
    let minimal = analysis
        .minimal
        .as_ref()
        .filter(|minimal| !minimal.tests.is_empty())?;
    let others = run.pool.tests.len() - minimal.tests.len();
    if others == 0 {
        return Some(
            "No test is redundant: without any one of them, some fault would go unnoticed."
                .to_owned(),
        );
    }
    Some(format!(
        "The smallest suite{} that detects the same faults has {} (suites/minimal.csv). That leaves {} redundant for these faults, though perhaps not for others (redundancy.csv).",
        if minimal.is_proven { "" } else { " found" },
        counted(minimal.tests.len(), "test"),
        counted(others, "test")
    ))
}

fn unbuilt(run: &Run) -> Option<String> {
    let ids = run.unbuilt.iter().map(|unbuilt| &unbuilt.fault.id);
    (!run.unbuilt.is_empty()).then(|| {
        format!(
            "Not counted, since the program does not build with them: {} ({}).",
            counted(run.unbuilt.len(), "fault"),
            listed(ids, 10)
        )
    })
}

fn audit(run: &Run) -> Option<String> {
    let audit = run.audit.as_ref().filter(|audit| audit.checked > 0)?;
    let differences = audit
        .differences
        .iter()
        .map(|own| format!("\n{}: {}", own.fault, own.cause));
    Some(format!(
        "Audit: with a build of its own for each, the result is the same for {} of {}.{}",
        audit.checked - audit.differences.len(),
        counted(audit.checked, "fault"),
        differences.format("")
    ))
}

pub fn figures(subject: Subject) -> [Option<Figure>; 2] {
    let run = subject.run;
    let caption = "The matrix of which test reveals which fault, with a row for each fault and a column for each test. Where there are many, a cell stands for several of each.";
    let matrix = (!run.first_kill && !run.faults.is_empty()).then(|| {
        Figure::plot(
            &subject.stem("matrix"),
            caption,
            plot::heat_map(&run.matrix(), run.pool.tests.len()),
        )
    });
    [matrix, unseeded_faults(subject)]
}

/// Such faults have no diff, and so no place in the listing.
fn unseeded_faults(subject: Subject) -> Option<Figure> {
    if subject.run.oracle == Oracle::Seeded {
        return None;
    }
    let faults = subject.run.faults.iter().enumerate().take(MOST_ROWS);
    let rows = faults.map(|(at, Judged { fault, verdict })| {
        row![
            fault.id,
            fault.place().to_string(),
            verdict.revealing.len(),
            subject.analysis.strength(at).map(|own| own.tuple()),
            fault.place().edit.replacement
        ]
    });
    let table = Table::new("id, place, revealing tests, always with, message", rows);
    let caption = format!("The faults; faults.csv has any past the first {MOST_ROWS}.");
    let always = [(
        "always with",
        "The fewest input values with which every test reveals the fault.",
    )];
    Some(Figure::table(&subject.stem("faults"), caption, table)?.with_columns(&always))
}
