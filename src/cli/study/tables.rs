//! A study's results, as a person reads them in a terminal.

use std::io::{self, Write};
use std::path::Path;

use crate::analysis::study::Study;
use crate::analysis::study::compare::Comparison;
use crate::cli::prose::paragraph;
use crate::cli::results::suites::{self, Row};
use crate::cli::{escape, results};
use crate::domain::text::counted;
use crate::report::answer::{Answer, Finding};
use crate::report::comparisons::{explanation, shown};
use crate::report::group::Group;
use crate::report::{coupling, score};

pub fn write(
    study: &Study,
    comparisons: &[Comparison],
    folder: &Path,
    is_verbose: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    escape::write(out, |out| {
        let (groups, design) = (Group::of_study(study, comparisons), &study.record.design);
        let mut cannot_tell = false;
        for group in &groups {
            let (subjects, seeds) = (
                counted(group.subjects.len(), "subject"),
                counted(design.seeds.len(), "seed"),
            );
            writeln!(out, "{}: {subjects}, {seeds}", group.titled(&design.name))?;
            let answer = Answer::of(group);
            cannot_tell |= matches!(answer.finding, Finding::CannotTell { .. });
            results::sentences(&answer, out)?;
            let caveats = (group.subjects.iter()).flat_map(|own| {
                score::caveats(own.run).map(|caveat| format!("{}: {caveat}", own.name))
            });
            (caveats.chain(coupling::sentence(group))).try_for_each(|own| paragraph(&own, out))?;
            writeln!(out)?;
            if is_verbose {
                in_full(group, out)?;
            } else if groups.len() == 1 {
                in_brief(group, out)?;
            }
        }
        results::report(folder, is_verbose, out)?;
        if cannot_tell {
            paragraph(
                "To compare the suites on every fault, put count = \"all\" in the study's file, and run the study again.",
                out,
            )?;
        }
        Ok(())
    })
}

const SUMMED: &str = "Figures are summed over the subjects, and averaged over the seeds.";

fn in_brief(group: &Group, out: &mut dyn Write) -> io::Result<()> {
    let totals = group.totals();
    if totals.iter().all(|total| total.tests == group.pool()) {
        return Ok(());
    }
    let rows = totals.into_iter().map(|total| Row {
        consistent: group.sum_of(&total.suite, |own| Some(own.consistent? as f64)),
        suite: total.suite,
        tests: total.tests,
        expected: total.expected,
        random: total.random,
    });
    suites::in_brief(rows, out)?;
    writeln!(out, "{SUMMED}\n")
}

fn in_full(group: &Group, out: &mut dyn Write) -> io::Result<()> {
    let suites = group.suites_table();
    if !suites.rows.is_empty() {
        writeln!(out, "{suites}\n{SUMMED}\n")?;
    }
    suites::at_equal_size(group, out)?;
    let controls = &group.against_random;
    if controls.is_empty() {
        return Ok(());
    }
    let explanation = explanation(controls).join("\n");
    writeln!(out, "{}\n{explanation}\n", shown(controls))
}
