//! The findings about output uniqueness, as a person reads them in a terminal.

use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::correlation::{FAULTS, SAMPLES};
use crate::analysis::{Analysis, COVERAGE_SUITES, Headline};
use crate::cli::prose::paragraph;
use crate::domain::text::counted;
use crate::domain::text::percent;
use crate::domain::verdict::Status;
use crate::report::table::{Rounded, Table, row};
use crate::store::Run;

pub fn write(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    if run.first_kill {
        return Ok(());
    }
    let coverage = &run.pool.coverage;
    let measures = [
        (&coverage.statements, "statements"),
        (&coverage.branches, "branches"),
    ]
    .into_iter();
    let covered = measures.filter_map(|(measure, name)| {
        measure
            .as_ref()
            .map(|measure| format!("{} of {} {name}", measure.covered().len(), measure.total))
    });
    let covered = covered
        .chain(
            coverage
                .paths
                .iter()
                .map(|paths| counted(paths.count(), "path")),
        )
        .join(", ");
    if !covered.is_empty() {
        writeln!(out, "The pool covers {covered}.")?;
    }
    let detected = run.with_status(Status::Detected).count();
    if detected > 0 {
        let hardest = counted(analysis.dominators.len(), "hardest fault");
        paragraph(
            &format!(
                "Tests that find the {hardest} (the dominators, in faults.csv) find all {detected} that are detected."
            ),
            out,
        )?;
    }
    if let Some(Headline { shared, extra }) = Headline::of(&analysis.overlaps) {
        paragraph(
            &format!(
                "ou-all is sure to find {shared:.0}% of the faults that branch is sure to find, and others that come to {extra:.0}% of that number."
            ),
            out,
        )?;
    }
    if let Some((own, random)) = analysis
        .order
        .as_ref()
        .and_then(|order| order.apfd.zip(order.random_apfd))
    {
        paragraph(
            &format!(
                "With the tests of the most different outputs first (order.csv), the average share of faults found along the way (APFD) is {:.2}%. In random order it is {:.2}%.",
                100.0 * own,
                100.0 * random
            ),
            out,
        )?;
    }
    if let Some(all) = analysis.richness.first() {
        paragraph(
            &format!(
                "If the tests were a random sample of inputs, one more would have a {} chance of a new output. unseen.csv estimates how many outputs no test gives.",
                percent(all.chance_of_new)
            ),
            out,
        )?;
    }
    writeln!(out)?;
    correlations(analysis, out)
}

fn correlations(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let shown = analysis
        .correlations
        .iter()
        .filter(|own| own.suites == SAMPLES[2] && own.rho.is_some())
        .collect_vec();
    let columns = COVERAGE_SUITES
        .into_iter()
        .chain([FAULTS])
        .filter(|y| shown.iter().any(|own| own.y == *y))
        .collect_vec();
    if columns.is_empty() {
        return Ok(());
    }
    let cell = |x: &str, y: &str| {
        let own = shown.iter().find(|own| own.x == x && own.y == y)?;
        let [rho, partial] = [own.rho, own.partial]
            .map(|spread| row![spread.map(|spread| Rounded(spread.mean, 2))].concat());
        Some(if partial.is_empty() {
            rho
        } else {
            format!("{rho} ({partial})")
        })
    };
    let names = shown
        .iter()
        .filter(|own| columns.contains(&&*own.y))
        .map(|own| &own.x)
        .unique();
    let rows = names.map(|x| {
        [x.clone()]
            .into_iter()
            .chain(columns.iter().map(|y| cell(x, y).unwrap_or_default()))
            .collect()
    });
    writeln!(
        out,
        "{}",
        Table::new(&format!("correlation, {}", columns.join(",")), rows)
    )?;
    paragraph(
        "Spearman's correlation over random suites: whether one that scores higher by the row's measure also does by the column's. In brackets, with its size held fixed.",
        out,
    )?;
    writeln!(out)
}
