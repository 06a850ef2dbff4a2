//! `seed export`: a suite of a finished run as a test file.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::analysis::{self, OutputClasses};
use crate::domain::error::{Cause, Result};
use crate::domain::text;
use crate::lang::export;
use crate::store::{self, Oracle};

pub struct Exported {
    pub file: String,
    pub tests: usize,
    /// How many of the run's faults the suite found, and how many there were.
    pub found: usize,
    pub faults: usize,
    /// What the user must do besides saving the file.
    pub needs: Option<&'static str>,
}

#[derive(Debug, thiserror::Error)]
enum ExportError {
    #[error("{} was made from a matrix, which does not say how a test is run", .0.display())]
    Imported(PathBuf),
    #[error("{} ran the project's own tests, so there is nothing to export. To generate tests, draft a model with `seed init` and run seed again", .0.display())]
    OwnTests(PathBuf),
    #[error("{} has no suites; run seed into it without --first-kill", .0.display())]
    FirstKill(PathBuf),
    #[error(
        "suite `{0}` has tests from outside the pool, whose outputs are not kept. To export such rows, make their file a unit's `table`"
    )]
    Outside(String),
    #[error("{} has no suite `{wanted}`{why} It has: {known}", out.display())]
    NoSuchSuite {
        out: PathBuf,
        wanted: String,
        why: String,
        known: String,
    },
}

impl Cause for ExportError {}

pub fn export(out: &Path, suite: &str) -> Result<Exported> {
    let (run, out) = (store::load(out)?, out.to_owned());
    if run.oracle == Oracle::Imported {
        return Err(ExportError::Imported(out).into());
    } else if run.pool.units.is_empty() {
        return Err(ExportError::OwnTests(out).into());
    } else if run.first_kill {
        return Err(ExportError::FirstKill(out).into());
    }
    let analysis = analysis::compare_suites(&run, &OutputClasses::of(&run.pool));
    let wanted = suite.to_lowercase();
    let is_wanted = |own: &&analysis::Suite| own.suite.to_lowercase() == wanted;
    let Some(suite) = analysis.suites.iter().find(is_wanted) else {
        let mut names = analysis.suites.iter().map(|suite| suite.suite.as_str());
        let why = match analysis
            .inapplicable
            .iter()
            .find(|suite| suite.suite == wanted)
        {
            Some(suite) => format!(", since {}.", suite.reason),
            None if wanted.ends_with("-way") => {
                "; --strength adds such suites to a run.".to_owned()
            }
            None => format!(".{}", text::suggestion(&wanted, names.clone())),
        };
        let known = names.join(", ");
        return Err(ExportError::NoSuchSuite {
            out,
            wanted,
            why,
            known,
        }
        .into());
    };
    if suite.tests > suite.chosen.len() {
        return Err(ExportError::Outside(suite.suite.clone()).into());
    }
    Ok(Exported {
        file: export::test_file(&run, &suite.suite, &suite.chosen)?,
        tests: suite.tests,
        found: suite.found,
        faults: run.faults.len(),
        needs: export::needs(&run),
    })
}
