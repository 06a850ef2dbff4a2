//! The table of suites, in brief and in full.

use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::{Analysis, COVERAGE_SUITES, Suite};
use crate::cli::prose::paragraph;
use crate::domain::text::counted;
use crate::domain::text::percent;
use crate::report::group::Group;
use crate::report::sizes;
use crate::report::table::{Rounded, Table, row};
use crate::store::Run;

const UNKNOWN: &str = "?";
const NEEDS_A_RUN: &str = "Choosing by output or coverage needs a run of every test.";

/// One suite of a run, or its mean over the seeds of a study.
pub struct Row {
    pub suite: String,
    pub tests: f64,
    pub expected: f64,
    pub random: f64,
    pub consistent: Option<f64>,
}

impl From<&Suite> for Row {
    fn from(suite: &Suite) -> Row {
        Row {
            suite: suite.suite.clone(),
            tests: suite.tests as f64,
            expected: suite.expected,
            random: suite.random,
            consistent: suite.consistent.map(|count| count as f64),
        }
    }
}

/// Writes nothing if every suite is the whole pool, whose figures the answer has given.
pub fn in_brief(suites: impl Iterator<Item = Row>, out: &mut dyn Write) -> io::Result<()> {
    let suites = Vec::from_iter(suites);
    if suites.iter().map(|own| own.tests).all_equal() {
        return Ok(());
    }
    let is_whole = |count: f64| (count - count.round()).abs() < 0.05;
    let decimals = usize::from(!suites.iter().filter_map(|own| own.consistent).all(is_whole));
    let rows = suites.iter().map(|own| {
        row![
            own.suite,
            Rounded(own.tests, 0),
            Rounded(own.expected, 1),
            Rounded(own.random, 1),
            own.consistent
                .map_or(UNKNOWN.into(), |count| format!("{count:.decimals$}")),
            requirement(&own.suite)
        ]
    });
    let table = Table::new(
        "suite, tests, expected, random, consistent, has a test for each",
        rows,
    );
    writeln!(out, "{table}")?;
    let needs_a_run =
        |own: &Row| own.suite.starts_with("ou-") || COVERAGE_SUITES.contains(&&*own.suite);
    let cost = if suites.iter().any(needs_a_run) {
        NEEDS_A_RUN
    } else {
        ""
    };
    paragraph(
        &format!(
            "Faults found on average (expected), by as many random tests (random), and for sure (consistent). {cost}"
        ),
        out,
    )
}

/// What a suite must have a test for, in a few words.
fn requirement(suite: &str) -> String {
    if let Some(strength) = suite.strip_suffix("-way") {
        return format!("{strength}-tuple of input values");
    }
    let words = match suite {
        "exhaustive" | "pool" => "(all the tests)",
        "pairwise" => "pair of input values",
        "ou-all" => "distinct output",
        "ou-struct" => "HTML structure",
        "ou-hidden" => "set of hidden form values",
        "ou-subtypes" => "set of kinds of hidden value",
        "ou-seq" => "sequence of HTML tags",
        "ou-text" => "visible text",
        "ou-lasttext" => "last line of text",
        "statement" => "statement",
        "branch" => "branch",
        "path" => "sequence of branches",
        _ => "(given by --compare)",
    };
    words.to_owned()
}

pub fn in_full(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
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
        "{}",
        Table::new(
            "suite, tests, reduction, found, expected, consistent, inconsistent, random",
            rows
        )
    )?;
    if analysis.suites.len() > 1 {
        paragraph(
            "Many suites meet each criterion. found: faults found by the one in the run's `suites` folder. \
             expected: the mean over all of them. consistent: faults that every one finds. \
             inconsistent: the other detected faults. random: the mean for as many random tests.",
            out,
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
        writeln!(out, "{NEEDS_A_RUN}")?;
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
    Ok(())
}

pub fn at_equal_size(group: &Group, out: &mut dyn Write) -> io::Result<()> {
    let tables = [
        (
            sizes::shown_curves(group),
            "Faults found on average with as many tests of each subject. A suite is cut short at random, or filled up with random tests.",
        ),
        (
            sizes::shown_controls(group),
            "The lead over random tests, by its cause: having every error frame, giving each unit its share of tests, and covering the pairs.",
        ),
    ];
    for (table, caption) in tables.iter().filter(|(table, _)| !table.rows.is_empty()) {
        writeln!(out, "{table}")?;
        paragraph(caption, out)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Warns that the pool is only a sample of the model's frames, if it is.
pub fn sampling(run: &Run, is_verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    for unit in run.pool.units.iter().filter(|_| is_verbose) {
        if let Some(sample) = &unit.frames.sample {
            writeln!(
                out,
                "The tests of unit `{}` are its t-way suites and {}.",
                unit.name,
                counted(sample.random, "random input")
            )?;
        }
    }
    if !run.pool.is_sampled() {
        return Ok(());
    }
    paragraph(
        "The model is too large to run whole. These figures hold for a sample of its inputs, \
         those marked ? cannot be known, and another input may reveal more faults.",
        out,
    )
}
