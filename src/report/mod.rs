//! The files of a run's folder.

pub mod diff;
mod stryker;
pub mod summary;
pub mod survivors;
pub mod tables;

use std::io::{self, Write};
use std::path::PathBuf;

use crate::analysis::Analysis;
use crate::error::Result;
use crate::store::{Run, Store};

type Writer<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

pub fn write(store: &Store, run: &Run, analysis: &Analysis) -> Result<()> {
    let mut files: Vec<(String, Writer)> = vec![
        ("faults.csv".into(), Box::new(|to| tables::faults(run, to))),
        (
            "classes.csv".into(),
            Box::new(|to| tables::classes(analysis, to)),
        ),
        (
            "tests.csv".into(),
            Box::new(|to| tables::tests(&run.pool, 0..run.pool.tests.len(), to)),
        ),
    ];
    files.push((
        "survivors.diff".into(),
        Box::new(|to| survivors::write(run, to)),
    ));
    files.push((
        "mutation-report.json".into(),
        Box::new(|to| stryker::write(run, to)),
    ));
    if let Some(minimal) = &analysis.minimal {
        files.push((
            "suites/minimal.csv".into(),
            Box::new(|to| tables::tests(&run.pool, minimal.tests.iter(), to)),
        ));
        files.push((
            "redundancy.csv".into(),
            Box::new(|to| tables::redundancy(run, minimal, to)),
        ));
    }
    if !run.first_kill {
        files.push(("matrix.csv".into(), Box::new(|to| tables::matrix(run, to))));
        files.push((
            "suites.csv".into(),
            Box::new(|to| tables::suites(analysis, to)),
        ));
    }
    for suite in &analysis.suites {
        let write = |to: &mut dyn Write| {
            tables::tests(
                &run.pool,
                suite.chosen.iter().map(|&test| test as usize),
                to,
            )
        };
        files.push((format!("suites/{}.csv", suite.suite), Box::new(write)));
    }
    for judged in &run.faults {
        let write =
            |to: &mut dyn Write| to.write_all(diff::of(&judged.fault, &run.sources).as_bytes());
        files.push((format!("diffs/{}.diff", judged.fault.id), Box::new(write)));
    }
    files.push((
        "summary.json".into(),
        Box::new(|to| summary::write(run, analysis, to)),
    ));
    let names: Vec<PathBuf> = files.iter().map(|(name, _)| name.into()).collect();
    store.retire_all_but(&names)?;
    names
        .iter()
        .zip(files)
        .try_for_each(|(name, (_, write))| store.replace(name, write))
}
