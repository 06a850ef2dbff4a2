//! The findings about output uniqueness, as a person reads them in a terminal.

use std::io::{self, Write};

use itertools::Itertools;

use super::table::percent;
use crate::analysis::correlation::{FAULTS, SAMPLES};
use crate::analysis::{Analysis, COVERAGE_SUITES, Headline};
use crate::domain::text::counted;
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
        writeln!(
            out,
            "Finding {} finds all that are detected.",
            counted(analysis.dominators.len(), "dominator group")
        )?;
    }
    if let Some(Headline { shared, extra }) = Headline::of(&analysis.overlaps) {
        writeln!(
            out,
            "Of the faults that branch coverage finds consistently, ou-all finds {shared:.0}%, and {extra:.0}% more."
        )?;
    }
    if let Some((own, random)) = analysis
        .order
        .as_ref()
        .and_then(|order| order.apfd.zip(order.random_apfd))
    {
        writeln!(
            out,
            "Most different outputs first (order.csv): APFD {:.2}%, against {:.2}% in random order.",
            100.0 * own,
            100.0 * random
        )?;
    }
    if let Some(all) = analysis.richness.first() {
        writeln!(
            out,
            "About {:.0} more distinct outputs are unseen; one more such test has a {} chance of a new one.",
            all.unseen,
            percent(all.chance_of_new)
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
        "{}\n",
        Table::new(&format!("correlation, {}", columns.join(",")), rows)
    )?;
    writeln!(
        out,
        "Spearman's, over random suites; in brackets, with the suite's size held fixed.\n"
    )
}
