//! Suites at equal size, and the controls of t-way suites, as tables.

use itertools::Itertools;

use super::group::{Group, Subject};
use super::table::{Cell, Rounded, Table, row};
use crate::analysis::equal_size::{self, RANDOM};
use crate::analysis::error_frames::Controls;
use crate::analysis::{Analysis, stats};

/// The most sizes that a person is shown.
const MOST_COLUMNS: usize = 8;

/// `equal-size.csv`.
pub fn curves(Analysis { curves, .. }: &Analysis) -> Table {
    let rows = curves.expected.iter().flat_map(|(suite, expected)| {
        let points = curves.sizes.iter().zip(expected);
        points.map(move |(tests, expected)| row![suite, tests, expected])
    });
    Table::new("suite, tests, expected", rows)
}

/// `error-frames.csv`.
pub fn controls(analysis: &Analysis) -> Table {
    let rows = analysis.controls.iter().map(|own| {
        let counts = row![own.suite, own.tests, own.error_frames, own.errors_alone];
        let figures = steps(own).into_iter().chain(effects(steps(own)));
        (counts
            .into_iter()
            .chain(figures.map(|own| Rounded(own, 4).text())))
        .collect()
    });
    let header = "suite, tests, error_frames, errors_alone, random, errors_and_random, same_per_unit, expected, \
                  effect_of_errors, effect_of_units, effect_of_pairs";
    Table::new(header, rows)
}

fn steps(own: &Controls) -> [f64; 4] {
    [
        own.random,
        own.errors_and_random,
        own.same_per_unit,
        own.expected,
    ]
}

fn effects(steps: [f64; 4]) -> [f64; 3] {
    [0, 1, 2].map(|at| steps[at + 1] - steps[at])
}

/// Summed over the subjects, and averaged over the seeds. None unless every subject has the figure.
fn total(group: &Group, of: impl Fn(&Analysis) -> Option<f64>) -> Option<f64> {
    let mean = |subject: &Subject| stats::mean(subject.by_seed.iter().filter_map(&of));
    group.subjects.iter().map(mean).sum()
}

/// For random tests and each suite that every subject has: pairs of tests for each subject, and the
/// faults expected in all.
pub fn of_group(group: &Group) -> Vec<(String, Vec<(usize, f64)>)> {
    let pools = group.subjects.iter().map(|own| own.run.pool.tests.len());
    let sizes = equal_size::sizes(pools.max().unwrap_or(1));
    let curve = |(suite, _): &(String, _)| {
        let point = |&size: &usize| Some((size, total(group, |own| own.curves.at(suite, size))?));
        Some((
            suite.clone(),
            sizes.iter().map(point).collect::<Option<_>>()?,
        ))
    };
    let first = &group.subjects[0].analysis.curves;
    let curves = Vec::from_iter(first.expected.iter().filter_map(curve));
    let has_suite = curves.iter().any(|(suite, _)| suite != RANDOM);
    if has_suite { curves } else { Vec::new() }
}

/// A row for each suite, and a column for each of a few sizes.
pub fn shown_curves(group: &Group) -> Table {
    let curves = of_group(group);
    let sizes = Vec::from_iter(
        curves
            .iter()
            .take(1)
            .flat_map(|(_, own)| own)
            .map(|own| own.0),
    );
    // The ends tell little: at one test hardly anything is found, and with the whole pool all suites tie.
    let leading = |size: usize| size / 10_usize.pow(size.ilog10());
    let is_round = |&size: &usize| size == leading(size) * 10_usize.pow(size.ilog10());
    let round = sizes.iter().copied().dropping_back(1).filter(is_round);
    let round = round.filter(|&size| size > 1 && [1, 2, 5].contains(&leading(size)));
    let shown = round.take(MOST_COLUMNS).collect_vec();
    let rows = curves
        .iter()
        .filter(|_| !shown.is_empty())
        .map(|(suite, points)| {
            let points = points.iter().filter(|(size, _)| shown.contains(size));
            let cells = points.map(|(_, expected)| Rounded(*expected, 1).text());
            [suite.clone()].into_iter().chain(cells).collect()
        });
    Table::new(&format!("tests, {}", shown.iter().join(",")), rows)
}

/// What each t-way suite gains over random tests, by cause.
pub fn shown_controls(group: &Group) -> Table {
    let has_units = group
        .subjects
        .iter()
        .any(|own| own.run.pool.units.len() > 1);
    let row = |Controls { suite, .. }: &Controls| {
        let sum = |of: &dyn Fn(&Controls) -> f64| {
            total(group, |own| {
                own.controls.iter().find(|own| own.suite == *suite).map(of)
            })
        };
        let steps = [0, 1, 2, 3].map(|at| sum(&|own| steps(own)[at]));
        let steps = [steps[0]?, steps[1]?, steps[2]?, steps[3]?];
        let [errors, units, pairs] = effects(steps).map(|effect| Rounded(effect, 2));
        Some(row![
            suite,
            Rounded(sum(&|own| own.error_frames as f64)?, 0),
            Rounded(steps[0], 2),
            errors,
            has_units.then_some(units),
            pairs,
            Rounded(steps[3], 2)
        ])
    };
    let rows = group.subjects[0].analysis.controls.iter().filter_map(row);
    let header = "suite, error frames, random, from errors, from units, from pairs, expected";
    Table::new(header, rows).without_empty_columns()
}
