//! A lab's reference solution, where the instructor gives none, and what any solution finds.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::Options;
use super::grader::Grader;
use super::rows::{NEGATIVE_MARK, Row, rows_of, suite_of_model};
use super::submission::Submission;
use crate::analysis::{self, OutputClasses};
use crate::domain::error::{Cause, Result};
use crate::domain::fault::Fault;
use crate::domain::verdict::Status;
use crate::report::table::Table;
use crate::store::{Judged, Run};
use crate::subject::config::Unit;
use crate::suites::covering::Strength;

#[derive(Debug, thiserror::Error)]
enum ReferenceError {
    #[error("there is no suite `{wanted}` here; --suite may be {known}")]
    NoSuchSuite { wanted: String, known: String },
    #[error("your own model could not be handed in: {0}")]
    UnusableModel(String),
}

impl Cause for ReferenceError {}

/// The rows of the suite that `--suite` names. If those are over the budget, rows of the whole pool
/// are chosen instead, each the one that reveals most of the faults still missed.
pub fn reference_rows(run: &Run, units: &[Unit], options: &Options) -> Result<Vec<Row>> {
    let row_of = |test: usize| {
        let unit = units
            .iter()
            .position(|unit| unit.name == run.pool.tests[test].unit)
            .unwrap_or(0);
        (
            unit,
            run.pool
                .values(test)
                .into_iter()
                .map(|(_, value)| value.to_owned())
                .collect(),
        )
    };
    let analysis = analysis::compare_suites(run, &OutputClasses::of(&run.pool));
    let suite = analysis
        .suite(&options.suite)
        .ok_or_else(|| ReferenceError::NoSuchSuite {
            wanted: options.suite.clone(),
            known: analysis.suites.iter().map(|suite| &suite.suite).join(", "),
        })?;
    let mut rows: Vec<Row> = suite
        .chosen
        .iter()
        .map(|&test| row_of(test as usize))
        .collect();
    // A student who hands in the instructor's own model must get the same rows, and so full marks.
    for (at, unit) in units
        .iter()
        .enumerate()
        .filter(|_| options.suite == analysis::t_way(options.strength))
    {
        let model = unit
            .frames
            .source
            .as_ref()
            .and_then(|source| source.model().ok());
        if let Some(frames) =
            model.and_then(|model| suite_of_model(&model, Strength::Of(options.strength)).ok())
        {
            rows.retain(|(own, _)| *own != at);
            let own = rows_of(&frames, "".as_ref(), std::slice::from_ref(unit))
                .map_err(ReferenceError::UnusableModel)?;
            rows.extend(own.into_iter().map(|(_, values)| (at, values)).unique());
        }
    }
    let Some(budget) = options.budget.filter(|&budget| budget < rows.len()) else {
        return Ok(rows);
    };
    let mut left: Vec<&Judged> = run.faults.iter().collect();
    let greedy = (0..budget).map_while(|_| {
        let finds = |test: &usize| {
            left.iter()
                .filter(|judged| judged.verdict.revealing.contains(*test))
                .count()
        };
        let best = (0..run.pool.tests.len())
            .min_by_key(|test| Reverse(finds(test)))
            .filter(|test| finds(test) > 0)?;
        left.retain(|judged| !judged.verdict.revealing.contains(best));
        Some(row_of(best))
    });
    Ok(greedy.collect())
}

pub fn write_rows(path: &Path, rows: &[Row], units: &[Unit]) -> Result<()> {
    let names = units
        .iter()
        .flat_map(|unit| &unit.frames.parameters)
        .map(|parameter| &parameter.name)
        .unique()
        .collect_vec();
    let spelled = |value: &String| {
        if value.starts_with(NEGATIVE_MARK) {
            format!("{NEGATIVE_MARK}{value}")
        } else {
            value.clone()
        }
    };
    let cells = |(unit, values): &Row| {
        let value = |name: &&String| {
            units[*unit]
                .frames
                .parameters
                .iter()
                .position(|parameter| parameter.name == **name)
                .map(|at| spelled(&values[at]))
        };
        [units[*unit].name.clone()]
            .into_iter()
            .chain(names.iter().map(|name| value(name).unwrap_or_default()))
            .collect()
    };
    let header = names.iter().map(|name| {
        if *name == "unit" {
            format!("{name} (parameter)")
        } else {
            name.to_string()
        }
    });
    super::write_table(
        path,
        &Table {
            header: ["unit".to_owned()].into_iter().chain(header).collect(),
            rows: rows.iter().map(cells).collect(),
        },
    )
}

/// The solution's size, and the positions of the faults that it detects when it is graded.
pub fn found_by(
    grader: &Grader,
    solution: &Submission,
    faults: &[Fault],
) -> Result<(usize, Vec<usize>)> {
    let outcome = grader
        .run(faults, &[(solution, (0..faults.len()).collect())])?
        .remove(0);
    outcome.notes.iter().for_each(|note| {
        grader
            .events
            .notice(format!("the reference solution: {note}"))
    });
    Ok((
        outcome.tests,
        outcome
            .faults
            .iter()
            .positions(|(_, status)| *status == Status::Detected)
            .collect(),
    ))
}
