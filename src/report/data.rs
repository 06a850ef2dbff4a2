//! The replication package: the files that describe a run or a study, and the data from which another
//! program can compute its tables. Their columns are a promise to users' scripts.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::Files;
use super::sheet::Sheet;
use super::table::{Cell, Table, row};
use crate::analysis::study::Study;
use crate::analysis::{Analysis, COVERAGE_SUITES, OutputClasses};
use crate::domain::coverage::Partition;
use crate::domain::file_name;
use crate::store::{DATA_FOLDER, Pool, Run};

fn path(name: &str) -> PathBuf {
    Path::new(DATA_FOLDER).join(name)
}

/// `by_seed` has the analysis of each of the run's draws, or of the run if it has none.
pub fn add_run<'a>(files: &mut Files<'a>, run: &'a Run, by_seed: &'a [Analysis]) {
    files.add(path("run.csv"), |to| about(run).csv(to));
    let mut taken = HashSet::new();
    for (name, text) in &run.inputs {
        let name = file_name::unused(within_folder(name), |own| taken.contains(own));
        files.add(path("inputs").join(&name), |to| {
            to.write_all(text.as_bytes())
        });
        taken.insert(name);
    }
    if run.first_kill {
        return;
    }
    files.add(path("tests.csv"), |to| tests(&run.pool, to));
    files.add(path("coverage.csv"), |to| coverage(&run.pool, to));
    files.add(path("draws.csv"), |to| draws(run, to));
    files.add(path("suites.csv"), |to| suites(run, by_seed, to));
    if !run.compared.outside.is_empty() {
        files.add(path("outside.csv"), |to| outside(run, to));
    }
}

pub fn add_study<'a>(files: &mut Files<'a>, study: &'a Study) {
    let text = &study.record.design.text;
    if !text.is_empty() {
        files.add(path("inputs/study.toml"), |to| {
            to.write_all(text.as_bytes())
        });
    }
    let subjects = study.finished().map(|(case, findings)| {
        let folder = case.run_folder("".as_ref()).display().to_string();
        let cells = row![case.app, case.setting, folder, case.flags.join(" ")];
        about(&findings.run).under(&["app", "setting", "folder", "flags"], &cells)
    });
    let name = path("subjects.csv");
    files.add_table(&name.to_string_lossy(), Table::joined(subjects));
}

/// A model may lie outside the subject's folder, but its copy must not lie outside ours.
fn within_folder(name: &str) -> String {
    let parts = Path::new(name).components().filter_map(|part| match part {
        Component::Normal(part) => part.to_str(),
        _ => None,
    });
    parts.format("/").to_string()
}

fn about(run: &Run) -> Table {
    let coverage = &run.pool.coverage;
    let [statements, branches] = [&coverage.statements, &coverage.branches]
        .map(|measure| measure.as_ref().map(|measure| measure.total));
    Table::new(
        "subject, version, toolchain, subject_hash, seed, strength, population, sampled, statements, branches",
        [row![
            run.subject,
            run.tool,
            run.toolchain,
            run.digest,
            run.seed,
            run.strength,
            run.population,
            u8::from(run.pool.is_sampled()),
            statements,
            branches
        ]],
    )
}

/// Positions as numbers from 1, with blanks between. A row for each would make these files ten times as large.
fn numbers(positions: impl Iterator<Item = usize>) -> String {
    positions.map(|at| at + 1).join(" ")
}

fn tests(pool: &Pool, to: &mut dyn Write) -> io::Result<()> {
    let (by_outputs, coverage) = (OutputClasses::of(pool), &pool.coverage);
    let by_coverage = [
        coverage.statements.as_ref().map(|measure| &measure.tests),
        coverage.branches.as_ref().map(|measure| &measure.tests),
        coverage.paths.as_ref(),
    ];
    let by_coverage = COVERAGE_SUITES.into_iter().zip(by_coverage);
    let (names, partitions): (Vec<&str>, Vec<&Partition>) = (by_outputs.0.iter())
        .map(|(name, classes)| (name.as_str(), classes))
        .chain(by_coverage.filter_map(|(name, classes)| Some((name, classes?))))
        .unzip();
    let mut frames = pool.units.iter().flat_map(|unit| {
        unit.frames.frames.iter().map(|frame| {
            let negative = unit.frames.negative_parameter(frame);
            let name = negative.map(|at| &unit.frames.parameters[at].name);
            (u8::from(frame.special), name)
        })
    });
    let rows = pool.tests.iter().enumerate().map(|(at, test)| {
        let (is_special, negative) = frames.next().unwrap_or_default();
        let classes = (partitions.iter()).map(move |own| (own.0[at] as usize + 1).text());
        (row![at + 1, test.name, test.unit, is_special, negative].into_iter()).chain(classes)
    });
    let header = ["number", "test", "unit", "error_frame", "negative"];
    Sheet::new(to, header.into_iter().chain(names))?.rows(rows)
}

fn coverage(pool: &Pool, to: &mut dyn Write) -> io::Result<()> {
    let measures = [&pool.coverage.statements, &pool.coverage.branches];
    let rows = (COVERAGE_SUITES.into_iter().zip(measures)).flat_map(|(kind, measure)| {
        let sets = measure.iter().flat_map(|measure| &measure.sets);
        (1_usize..)
            .zip(sets)
            .map(move |(class, covered)| row![kind, class, numbers(covered.iter())])
    });
    Sheet::new(to, ["kind", "class", "covered"])?.rows(rows)
}

fn draws(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let drawn = (run.draws.iter()).flat_map(|draw| draw.faults.iter().map(|&at| (draw.seed, at)));
    let all = (0..run.faults.len()).filter(|_| run.draws.is_empty());
    let rows = drawn.chain(all.map(|at| (run.seed, at)));
    Sheet::new(to, ["seed", "fault"])?
        .rows(rows.map(|(seed, at)| row![seed, run.faults[at].fault.id]))
}

/// The matrix of the tests from outside the pool, with a row for each suite that has one.
fn outside(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let (compared, ids) = (&run.compared, || {
        run.faults.iter().map(|own| own.fault.id.as_str())
    });
    let rows = compared.suites.iter().flat_map(|suite| {
        compared.sound_outside(suite).into_iter().map(move |test| {
            let cells = ids().map(move |id| if compared.reveals(test, id) { "1" } else { "0" });
            [&*suite.name, &compared.outside[test].name]
                .into_iter()
                .chain(cells)
        })
    });
    Sheet::new(to, ["suite", "test"].into_iter().chain(ids()))?.rows(rows)
}

/// The first suite of each analysis is the whole pool, and is left out.
fn suites(run: &Run, by_seed: &[Analysis], to: &mut dyn Write) -> io::Result<()> {
    let seeds = run.draws.iter().map(|draw| draw.seed).chain([run.seed]);
    let suites = (seeds.zip(by_seed))
        .flat_map(|(seed, analysis)| analysis.suites.iter().skip(1).map(move |own| (seed, own)));
    let rows = suites.flat_map(|(seed, suite)| {
        let repeats = [&suite.chosen]
            .into_iter()
            .chain(suite.tried.iter().skip(1));
        (1_usize..).zip(repeats).map(move |(repeat, tests)| {
            let tests = numbers(tests.iter().map(|&test| test as usize));
            row![seed, suite.suite, repeat, tests]
        })
    });
    Sheet::new(to, ["seed", "suite", "repeat", "tests"])?.rows(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_of_a_model_stays_inside_the_folder() {
        let names = ["../../a.pict", "/models/a.pict", "./m/a.pict"];
        assert_eq!(
            names.map(within_folder),
            ["a.pict", "models/a.pict", "m/a.pict"]
        );
    }
}
