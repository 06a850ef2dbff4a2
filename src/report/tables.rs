//! The CSV files. Their columns are a promise to users' scripts.

use std::io::{self, Write};

use super::sheet::{Sheet, into_io};
use super::table::{Cell, Rounded, Table, row};
use crate::analysis::stats::Spread;
use crate::analysis::strength::Strength;
use crate::analysis::{Analysis, Minimal, Overlap, Suite};
use crate::domain::coverage::{Measure, Partition};
use crate::domain::fault::{Class, Fault};
use crate::domain::text::as_cell;
use crate::domain::verdict::{Status, Verdict};
use crate::store::{Judged, OutsideTest, Pool, Run};
use crate::suites::uniqueness::Criterion;

const PLAN_COLUMNS: [&str; 7] = [
    "id",
    "class",
    "file",
    "line",
    "column",
    "original",
    "replacement",
];

fn planned(fault: &Fault) -> Vec<String> {
    let place = fault.place();
    let [line, column] =
        [place.line, place.column].map(|number| Some(number).filter(|&number| number > 0));
    row![
        fault.id,
        fault.class.map(Class::number),
        place.file,
        line,
        column,
        place.original,
        place.edit.replacement
    ]
}

pub fn plan(faults: &[Fault], to: &mut dyn Write) -> io::Result<()> {
    Sheet::new(to, PLAN_COLUMNS)?.rows(faults.iter().map(planned))
}

/// Every way in which some test revealed the fault: `failure+hang`.
pub fn how(verdict: &Verdict) -> String {
    verdict
        .how
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("+")
}

pub fn faults(run: &Run, analysis: &Analysis, to: &mut dyn Write) -> io::Result<()> {
    let header = PLAN_COLUMNS.into_iter().chain([
        "status",
        "how",
        "revealing_tests",
        "strength",
        "tuple",
        "dominator",
        "equivalent",
        "function",
        "label",
        "suggested_test",
        "patch",
    ]);
    let dominators = analysis.dominator_numbers(run.faults.len());
    Sheet::new(to, header)?.rows(run.faults.iter().enumerate().map(
        |(at, Judged { fault, verdict })| {
            let (strength, triage) = (analysis.strength(at), run.triage_of(fault));
            planned(fault).into_iter().chain(row![
                verdict.status.to_string(),
                how(verdict),
                run.revealing_count(verdict),
                strength.map(|strength| strength.values.len()),
                strength.map(Strength::tuple),
                dominators[at],
                triage.is_equivalent.then_some("yes"),
                triage.function,
                triage.label,
                triage.test,
                run.is_patch(fault).then_some("yes"),
            ])
        },
    ))
}

pub fn classes(analysis: &Analysis) -> Table {
    let rows = analysis.classes.iter().map(|tally| {
        row![
            tally.class.map(Class::number),
            tally.name,
            tally.opportunities,
            tally.due,
            tally.seeded,
            tally.detected
        ]
    });
    Table::new("class, name, opportunities, due, seeded, detected", rows)
}

pub fn suites(suites: &[Suite]) -> Table {
    let header = "suite, tests, reduction, found, expected, consistent, inconsistent, random, repeats, fewest, most, \
                  dominators_found, dominators_expected";
    Table::new(
        header,
        suites.iter().map(|suite| {
            row![
                suite.suite,
                suite.tests,
                suite.reduction.map(|reduction| Rounded(reduction, 2)),
                suite.found,
                suite.expected,
                suite.consistent,
                suite.inconsistent,
                suite.random,
                suite.repeats.map(|repeats| repeats.suites),
                suite.repeats.map(|repeats| repeats.fewest),
                suite.repeats.map(|repeats| repeats.most),
                suite.dominators_found,
                suite.dominators_expected,
            ]
        }),
    )
}

/// Table 2 of Alshahwan and Harman (2014).
pub fn pool(run: &Run, analysis: &Analysis) -> Table {
    let coverage = &run.pool.coverage;
    let [statements, branches] = [&coverage.statements, &coverage.branches].map(Option::as_ref);
    let covered = |measure: &Measure| measure.covered().len();
    let mut row = row![
        run.subject,
        run.pool.tests.len(),
        run.with_status(Status::Detected).count(),
        coverage.paths.as_ref().map(Partition::count),
        branches.map(covered),
        statements.map(covered),
    ];
    let criteria = Criterion::ALL.map(Criterion::name);
    let classes = |name| {
        analysis
            .richness
            .iter()
            .find(|own| own.suite.strip_prefix("ou-") == Some(name))
            .map(|own| own.classes)
            .text()
    };
    row.extend(criteria.map(classes));
    row.extend([branches, statements].map(|measure| measure.map(|measure| measure.total).text()));
    Table::new(
        &format!(
            "app, tests, faults, paths, branches, statements, {}, all_branches, all_statements",
            criteria.join(",")
        ),
        [row],
    )
}

/// Table 3 of Alshahwan and Harman (2014).
pub fn complementarity(overlaps: &[Overlap]) -> Table {
    let header = "coverage, criterion, faults, coverage_consistent, coverage_inconsistent, ou_consistent, ou_inconsistent, \
                  union, intersection, b_minus_o, o_minus_b, f_minus_union, shared_percent, extra_percent";
    Table::new(
        header,
        overlaps.iter().map(|own| {
            row![
                own.coverage,
                own.criterion,
                own.faults,
                own.by_coverage,
                own.faults - own.by_coverage,
                own.by_outputs,
                own.faults - own.by_outputs,
                own.by_either(),
                own.by_both,
                own.by_coverage - own.by_both,
                own.by_outputs - own.by_both,
                own.faults - own.by_either(),
                own.ratios().map(|ratios| Rounded(ratios.shared, 2)),
                own.ratios().map(|ratios| Rounded(ratios.extra, 2)),
            ]
        }),
    )
}

pub fn correlations(analysis: &Analysis) -> Table {
    let names = ["rho", "partial"].map(|kind| {
        ["repeats", "mean", "min", "q1", "median", "q3", "max"].map(|name| format!("{kind}_{name}"))
    });
    let spread = |spread: Option<Spread>| match spread {
        Some(Spread {
            count,
            mean,
            quartiles,
        }) => [
            row![count, mean],
            quartiles.iter().map(Cell::text).collect(),
        ]
        .concat(),
        None => row!["0", "", "", "", "", "", ""],
    };
    let rows = analysis.correlations.iter().map(|own| {
        [
            row![own.x, own.y, own.suites],
            spread(own.rho),
            spread(own.partial),
        ]
        .concat()
    });
    Table::new(&format!("x, y, suites, {}", names.concat().join(",")), rows)
}

pub fn richness(analysis: &Analysis) -> Table {
    let rows = analysis.richness.iter().map(|own| {
        row![
            own.suite,
            own.classes,
            own.once,
            own.twice,
            own.unseen,
            own.chance_of_new
        ]
    });
    Table::new("suite, classes, once, twice, unseen, chance_of_new", rows)
}

/// Writes the chosen tests as rows of `tests.csv`. Units that share a parameter's name share its
/// column.
pub fn tests(
    pool: &Pool,
    chosen: impl Iterator<Item = usize>,
    to: &mut dyn Write,
) -> io::Result<()> {
    tests_and_others(pool, chosen, &[], to)
}

/// As [`tests`], and then some from outside the pool.
pub fn tests_and_others(
    pool: &Pool,
    chosen: impl Iterator<Item = usize>,
    outside: &[&OutsideTest],
    to: &mut dyn Write,
) -> io::Result<()> {
    let mut columns: Vec<&str> = Vec::new();
    for parameter in pool.units.iter().flat_map(|unit| &unit.frames.parameters) {
        if !columns.contains(&parameter.name.as_str()) {
            columns.push(&parameter.name);
        }
    }
    // Readers find columns by name, so a parameter called `test` or `unit` is renamed.
    let heading = |name: &&str| {
        if ["test", "unit"].contains(name) {
            format!("{name} (parameter)")
        } else {
            name.to_string()
        }
    };
    let header = ["test".to_owned(), "unit".to_owned()]
        .into_iter()
        .chain(columns.iter().map(heading));
    let chosen = chosen.map(|at| (&pool.tests[at].name, &pool.tests[at].unit, pool.values(at)));
    let outside = outside.iter().map(|test| {
        let values = test.values.iter().map(|(name, value)| (&**name, &**value));
        (&test.name, &test.unit, values.collect())
    });
    Sheet::new(to, header)?.rows(chosen.chain(outside).map(|(name, unit, values)| {
        let value = move |column: &&str| {
            values
                .iter()
                .find(|(name, _)| name == column)
                .map_or("", |(_, value)| *value)
        };
        [name.as_str(), unit]
            .into_iter()
            .chain(columns.iter().map(value))
    }))
}

pub fn redundancy(run: &Run, minimal: &Minimal, to: &mut dyn Write) -> io::Result<()> {
    let mut counts = vec![[0usize; 2]; run.pool.tests.len()];
    for revealing in run.faults.iter().map(|judged| &judged.verdict.revealing) {
        let is_alone = usize::from(revealing.len() == 1);
        for test in revealing.iter() {
            counts[test] = [counts[test][0] + 1, counts[test][1] + is_alone];
        }
    }
    let rows =
        run.pool
            .tests
            .iter()
            .zip(counts)
            .enumerate()
            .map(|(at, (test, [detects, alone]))| {
                let role = match minimal.tests.contains(at) {
                    true if alone > 0 => "essential",
                    true => "kept",
                    false => "redundant",
                };
                [
                    test.name.clone(),
                    test.unit.clone(),
                    detects.to_string(),
                    alone.to_string(),
                    role.to_owned(),
                ]
            });
    Sheet::new(to, ["test", "unit", "detects", "detects_alone", "role"])?.rows(rows)
}

pub fn matrix(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let header =
        std::iter::once("test").chain(run.faults.iter().map(|judged| judged.fault.id.as_str()));
    Sheet::new(to, header)?.finish()?;
    // The 0s and 1s bypass the CSV writer: they need no quoting, and there may be many millions.
    let (matrix, mut name) = (run.matrix(), Vec::new());
    let mut cells = ",0".repeat(matrix.len()).into_bytes();
    for (position, test) in run.pool.tests.iter().enumerate() {
        for (cell, revealing) in cells.chunks_exact_mut(2).zip(&matrix) {
            cell[1] = b'0' + u8::from(revealing.contains(position));
        }
        name.clear();
        let mut writer = csv::WriterBuilder::new()
            .buffer_capacity(256)
            .from_writer(&mut name);
        writer
            .write_record([as_cell(&test.name).as_bytes()])
            .map_err(into_io)?;
        drop(writer);
        [&name[..name.len() - 1], &cells, b"\n"]
            .iter()
            .try_for_each(|part| to.write_all(part))?;
    }
    Ok(())
}
