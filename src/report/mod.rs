//! The files of a run's folder.

pub mod answer;
pub mod change;
pub mod comparisons;
pub mod coupling;
mod data;
pub mod diff;
mod figures;
pub mod group;
mod latex;
mod markdown;
pub mod page;
pub mod plot;
mod sarif;
pub mod score;
pub mod sheet;
pub mod sizes;
mod stryker;
pub mod study;
pub mod summary;
pub mod survivors;
pub mod table;
pub mod tables;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use table::Table;

use crate::analysis::Analysis;
use crate::domain::error::Result;
use crate::store::{Oracle, Run, Store};

type Writer<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

/// The files to write to one folder: each one's name, and a function that writes its content.
#[derive(Default)]
pub struct Files<'a>(Vec<(PathBuf, Writer<'a>)>);

impl<'a> Files<'a> {
    pub fn add(
        &mut self,
        name: impl Into<PathBuf>,
        write: impl Fn(&mut dyn Write) -> io::Result<()> + 'a,
    ) {
        self.0.push((name.into(), Box::new(write)));
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == Path::new(name))
    }

    /// A table without rows is left out.
    pub fn add_table(&mut self, name: &str, table: Table) {
        if !table.rows.is_empty() {
            self.add(name, move |to| table.csv(to));
        }
    }

    /// Writes the files, and removes those of the last run that are not among them.
    pub fn write(mut self, store: &Store) -> Result<()> {
        self.0.retain(|(name, _)| !store.is_taken(name));
        store.retire_all_but(&Vec::from_iter(self.0.iter().map(|(name, _)| name.clone())))?;
        self.0
            .into_iter()
            .try_for_each(|(name, write)| store.replace(&name, write))
    }
}

/// `by_seed` has the analysis of each of the run's draws, if it is a study's.
pub fn write(store: &Store, run: &Run, analysis: &Analysis, by_seed: &[Analysis]) -> Result<()> {
    let page = figures::of_run(run, analysis);
    let (mut files, pool) = (Files::default(), &run.pool);
    files.add("faults.csv", |to| tables::faults(run, analysis, to));
    files.add("tests.csv", |to| {
        tables::tests(pool, 0..pool.tests.len(), to)
    });
    files.add("classes.csv", |to| tables::classes(analysis).csv(to));
    if run.oracle == Oracle::Seeded {
        files.add("survivors.diff", |to| survivors::write(run, to));
        files.add("mutation-report.json", |to| stryker::write(run, to));
        files.add("results.sarif", |to| sarif::write(run, to));
        files.add("summary.md", |to| markdown::write(run, analysis, to));
        for fault in run.faults.iter().map(|judged| &judged.fault) {
            files.add(format!("diffs/{}.diff", fault.id), |to| {
                to.write_all(diff::of(fault, &run.sources).as_bytes())
            });
        }
    }
    if let Some(minimal) = &analysis.minimal {
        files.add("suites/minimal.csv", |to| {
            tables::tests(pool, minimal.tests.iter(), to)
        });
        files.add("redundancy.csv", |to| tables::redundancy(run, minimal, to));
    }
    if !run.first_kill {
        files.add("matrix.csv", |to| tables::matrix(run, to));
        files.add_table("pool.csv", tables::pool(run, analysis));
    }
    files.add_table("suites.csv", tables::suites(&analysis.suites));
    files.add_table(
        "complementarity.csv",
        tables::complementarity(&analysis.overlaps),
    );
    files.add_table("correlations.csv", tables::correlations(analysis));
    files.add_table("equal-size.csv", sizes::curves(analysis));
    files.add_table("error-frames.csv", sizes::controls(analysis));
    files.add_table("unseen.csv", tables::richness(analysis));
    files.add_table("coupling.csv", coupling::table(analysis));
    for suite in &analysis.suites {
        let outside = suite.given.iter().flat_map(|given| &given.outside);
        let outside = Vec::from_iter(outside.map(|&test| &run.compared.outside[test]));
        files.add(format!("suites/{}.csv", suite.suite), move |to| {
            let chosen = suite.chosen.iter().map(|&test| test as usize);
            tables::tests_and_others(pool, chosen, &outside, to)
        });
    }
    if let Some(order) = &analysis.order {
        files.add("order.csv", |to| {
            tables::tests(pool, order.tests.iter().map(|&test| test as usize), to)
        });
    }
    files.add("summary.json", |to| summary::write(run, analysis, to));
    let by_seed = match by_seed {
        [] => std::slice::from_ref(analysis),
        some => some,
    };
    data::add_run(&mut files, run, by_seed);
    page.add_to(&mut files);
    files.write(store)
}
