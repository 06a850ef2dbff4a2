//! A run's results, as a person reads them in a terminal.

use std::io::{self, Write};
use std::path::Path;

use super::table::percent;
use super::{escape, uniqueness};
use crate::analysis::Analysis;
use crate::domain::fault::Fault;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::report::table::{Rounded, Table, row};
use crate::report::{diff, survivors};
use crate::store::{Oracle, Run};

/// Of each status, so that many survivors do not hide the unreached faults.
const UNDETECTED_SHOWN: usize = 5;
const ERRORS_SHOWN: usize = 10;
const TESTS_SHOWN: usize = 3;
const UNKNOWN: &str = "?";

pub fn write(run: &Run, analysis: &Analysis, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    escape::write(out, |out| results(run, analysis, folder, out))
}

fn results(run: &Run, analysis: &Analysis, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    let [detected, survived, unreached] =
        [Status::Detected, Status::Survived, Status::Unreached].map(|s| run.with_status(s).count());
    let (faults, tests) = (
        counted(run.faults.len(), "fault"),
        counted(run.pool.tests.len(), "test"),
    );
    writeln!(out, "{}: {faults}, {tests}, seed {}", run.subject, run.seed)?;
    let answer = crate::report::answer::Answer::of_run(run, analysis);
    let sentences = [
        Some(answer.sentence.clone()),
        answer.sure.clone(),
        answer.advice(),
    ];
    writeln!(
        out,
        "{}",
        Vec::from_iter(sentences.into_iter().flatten()).join("\n")
    )?;
    if run.oracle != Oracle::Seeded {
        match run.oracle {
            Oracle::Errors => writeln!(
                out,
                "Nothing was seeded: these are the subject's own errors, one for each kind and place.\n"
            )?,
            _ => writeln!(out, "{detected} detected, {survived} revealed by no test\n")?,
        }
        suites(analysis, out)?;
        sampling(run, out)?;
        uniqueness::write(run, analysis, out)?;
        errors(run, out)?;
        redundancy(run, analysis, out)?;
    } else if let Some(score) = analysis.score {
        write!(
            out,
            "{detected} detected, {survived} survived, {unreached} unreached; score {}",
            percent(score.detected / 100.0)
        )?;
        match score.interval {
            Some([low, high]) => writeln!(
                out,
                " (95% interval {:.0}% to {:.0}%)\n",
                low.floor(),
                high.ceil()
            )?,
            None => writeln!(out, "\n")?,
        }
        if !run.first_kill {
            suites(analysis, out)?;
        }
        sampling(run, out)?;
        uniqueness::write(run, analysis, out)?;
        classes(analysis, out)?;
        undetected(run, out)?;
        redundancy(run, analysis, out)?;
        audit(run, out)?;
    }
    writeln!(
        out,
        "Results are in {}; start with report.html.",
        folder.display()
    )?;
    match survivors::undetected(run).next().or(run.faults.first()) {
        Some(judged) => writeln!(
            out,
            "To see a fault: seed show {} {}",
            folder.display(),
            judged.fault.id
        ),
        None => Ok(()),
    }
}

fn suites(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let known = |count: Option<usize>| count.map_or(UNKNOWN.into(), |count| count.to_string());
    let rows = analysis.suites.iter().map(|suite| {
        row![
            suite.suite,
            suite.tests,
            suite
                .reduction
                .map_or(UNKNOWN.into(), |reduction| percent(reduction / 100.0)),
            suite.found,
            Rounded(suite.expected, 1),
            known(suite.consistent),
            known(suite.inconsistent),
            Rounded(suite.random, 1),
        ]
    });
    writeln!(
        out,
        "{}\n",
        Table::new(
            "suite, tests, reduction, found, expected, consistent, inconsistent, random",
            rows
        )
    )?;
    if analysis.suites.len() > 1 {
        writeln!(
            out,
            "found: by the suite written out; expected: mean over equally valid suites;"
        )?;
        writeln!(
            out,
            "consistent: found by every such suite; random: mean for as many random tests."
        )?;
    }
    for suite in &analysis.suites {
        if let Some(repeats) = suite.repeats {
            let suites = counted(repeats.suites, &format!("{} suite", suite.suite));
            match counted(repeats.most, "fault") {
                _ if repeats.suites == 1 => writeln!(
                    out,
                    "For {}, `expected` rests on a single suite.",
                    suite.suite
                )?,
                most if repeats.fewest == repeats.most => {
                    writeln!(out, "The {suites} tried each found {most}.")?
                }
                most => writeln!(
                    out,
                    "The {suites} tried found {} to {most}.",
                    repeats.fewest
                )?,
            }
        }
    }
    if analysis.suites.iter().any(|suite| suite.needs_outputs) {
        writeln!(
            out,
            "An ou (output uniqueness) or coverage suite needs one run of the whole pool first."
        )?;
    }
    for group in analysis.inapplicable.chunk_by(|a, b| a.reason == b.reason) {
        let names: Vec<&str> = group.iter().map(|suite| suite.suite.as_str()).collect();
        let names = if names.len() == crate::suites::uniqueness::Criterion::ALL.len() {
            "ou-*".to_owned()
        } else {
            names.join(", ")
        };
        writeln!(out, "Not applicable: {names} ({}).", group[0].reason)?;
    }
    writeln!(out)
}

fn sampling(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    for unit in &run.pool.units {
        if let Some(sample) = &unit.frames.sample {
            writeln!(
                out,
                "Unit `{}` is too large to run whole: its pool is its t-way suites and {}.",
                unit.name,
                counted(sample.random, "random frame")
            )?;
        }
    }
    if run.pool.is_sampled() {
        writeln!(
            out,
            "So reductions and t-way consistency are not known, every other figure holds for this pool"
        )?;
        writeln!(
            out,
            "alone, and a test outside it may reveal an undetected fault.\n"
        )?;
    }
    Ok(())
}

fn classes(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let rows = analysis.classes.iter().map(|tally| {
        let name = tally.class.map_or(tally.name.to_owned(), |class| {
            format!("{:>2} {}", class.number(), tally.name)
        });
        row![
            name,
            tally.opportunities,
            Rounded(tally.due, 1),
            tally.seeded,
            tally.detected
        ]
    });
    writeln!(
        out,
        "{}\n",
        Table::new("class, opportunities, due, seeded, detected", rows).with_whole_counts(&["due"])
    )
}

fn errors(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    if run.oracle != Oracle::Errors || run.faults.is_empty() {
        return Ok(());
    }
    let rows = run.faults.iter().take(ERRORS_SHOWN).map(|judged| {
        let place = judged.fault.place();
        row![
            judged.fault.id,
            place.original,
            place.to_string(),
            judged.verdict.revealing.len()
        ]
    });
    writeln!(out, "{}", Table::new("id, kind, place, tests", rows))?;
    match run.faults.len() {
        ..=ERRORS_SHOWN => writeln!(out),
        all => writeln!(out, "All {all} are in faults.csv.\n"),
    }
}

fn undetected(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let shown = [Status::Survived, Status::Unreached]
        .into_iter()
        .flat_map(|status| run.with_status(status).take(UNDETECTED_SHOWN));
    let shown = Vec::from_iter(shown);
    for judged in &shown {
        writeln!(out, "{}", survivors::heading(run, judged, TESTS_SHOWN))?;
        for line in diff::changed_lines(&judged.fault, &run.sources) {
            writeln!(out, "  {line}")?;
        }
    }
    match survivors::undetected(run).count() {
        0 => Ok(()),
        all if all == shown.len() => writeln!(out),
        all => writeln!(out, "All {all} undetected faults are in survivors.diff.\n"),
    }
}

fn redundancy(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let Some(minimal) = analysis
        .minimal
        .as_ref()
        .filter(|minimal| !minimal.tests.is_empty())
    else {
        return Ok(());
    };
    let tests = run.pool.tests.iter().enumerate();
    let redundant: Vec<&str> = tests
        .filter(|(at, _)| !minimal.tests.contains(*at))
        .map(|(_, test)| test.name.as_str())
        .collect();
    if redundant.is_empty() {
        return writeln!(out, "No test is redundant.\n");
    }
    let (size, found) = (
        counted(minimal.tests.len(), "test"),
        if minimal.is_proven { "" } else { " found" },
    );
    writeln!(
        out,
        "The smallest suite{found} that detects the same faults has {size} (suites/minimal.csv)."
    )?;
    let more = if redundant.len() > TESTS_SHOWN {
        ", …"
    } else {
        ""
    };
    writeln!(
        out,
        "Redundant for these faults (redundancy.csv): {}: {}{more}\n",
        counted(redundant.len(), "test"),
        redundant[..redundant.len().min(TESTS_SHOWN)].join(", ")
    )
}

fn audit(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let Some(audit) = &run.audit else {
        return Ok(());
    };
    if audit.checked == 0 {
        return writeln!(
            out,
            "Audit: every fault was rebuilt, so there is nothing to check.\n"
        );
    }
    writeln!(
        out,
        "Audit: rewriting agrees on {} of {}.",
        audit.checked - audit.differences.len(),
        counted(audit.checked, "fault")
    )?;
    for difference in &audit.differences {
        writeln!(out, "  {}: {}", difference.fault, difference.cause)?;
    }
    writeln!(out)
}

pub fn faults<'a>(faults: impl Iterator<Item = &'a Fault>) -> Table {
    let rows = faults.map(|fault| {
        let place = fault.place();
        row![
            fault.id,
            fault.class.map_or("marker", |class| class.name()),
            place.to_string(),
            change(&place.original, &place.edit.replacement)
        ]
    });
    Table::new("id, class, place, change", rows)
}

/// `original → replacement` on one line, each cut down to the part around their difference.
pub fn change(original: &str, replacement: &str) -> String {
    const WIDTH: usize = 36;
    let one_line = |code: &str| {
        code.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .collect::<Vec<char>>()
    };
    let sides = [one_line(original), one_line(replacement)];
    let shared = sides[0]
        .iter()
        .zip(&sides[1])
        .take_while(|(a, b)| a == b)
        .count();
    let start = if sides.iter().all(|side| side.len() <= WIDTH) {
        0
    } else {
        shared.saturating_sub(WIDTH / 3)
    };
    let cut = |side: Vec<char>| {
        let shown: String = side.iter().skip(start).take(WIDTH).collect();
        format!(
            "{}{shown}{}",
            if start > 0 { "…" } else { "" },
            if side.len() > start + WIDTH {
                "…"
            } else {
                ""
            }
        )
    };
    sides.map(cut).join(" → ")
}
