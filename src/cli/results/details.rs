//! The faults by class, the redundant tests, and the audit.

use std::io::{self, Write};

use crate::analysis::Analysis;
use crate::domain::text::counted;
use crate::report::table::{Rounded, Table, row};
use crate::store::{Oracle, Run};

const TESTS_SHOWN: usize = 3;

pub fn classes(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    if run.oracle != Oracle::Seeded {
        return Ok(());
    }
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
        "{}\nopportunities: places where such a fault compiles. due: their share of --count.\n",
        Table::new("class, opportunities, due, seeded, detected", rows).with_whole_counts(&["due"])
    )
}

pub fn redundancy(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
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

pub fn audit(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let Some(audit) = &run.audit else {
        return Ok(());
    };
    if audit.checked == 0 {
        return writeln!(
            out,
            "Audit: nothing to check, since every fault was already judged on its own build.\n"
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
