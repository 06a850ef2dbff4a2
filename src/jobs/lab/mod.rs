//! Course labs: a handout with faults to practise on, and a key with those that are graded.

mod archive;
pub mod autograder;
mod causes;
pub mod check;
mod clues;
pub mod create;
mod download;
mod draws;
mod gathered;
mod given;
pub mod grade;
mod gradebook;
mod grader;
mod gradescope;
mod handout;
mod hints;
mod key;
mod labels;
mod leaks;
mod leftovers;
mod matching;
mod models;
mod options;
mod own_tests;
mod pages;
mod pairs;
pub mod ready;
mod reference;
mod roster;
mod rows;
mod secrets;
mod set_up;
mod starters;
mod stripped;
mod submission;
mod uses;
mod workbook;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use grader::Machine;
pub use handout::refresh;
pub use hints::Hint;
pub use options::Options;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::text;
use crate::lang::Selection;
use crate::lang::lab::TestLanguage;
use crate::os::files::{self, write as write_file};
use crate::report::table::Table;
use crate::store;
use crate::suites::covering::Strength;
use crate::suites::model::{self, limits::MAX_STRENGTH};

/// The version of a lab's own files.
const FORMAT: u32 = 1;
pub const HANDOUT: &str = "handout";
pub const KEY: &str = "key";
/// The folder in the handout and the key that holds the subject, with what it needs from beside it.
const SUBJECT: &str = "subject";
/// The folder in a handout where `seed` keeps its own files.
const DATA: &str = ".seed-lab";
/// The key's reference solution, unless that is one table.
const SOLUTION: &str = "solution";

/// The settings that the handout and the key share. Part of the stored format of a lab.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub name: String,
    /// The subject's folder, relative to the handout or the key.
    pub subject: String,
    /// The most tests that can earn full marks.
    pub budget: Option<usize>,
    /// The strength of the suite that is generated from a student's model; 0 for all its frames.
    pub strength: usize,
    /// Whether the handout has the instructor's own models, in place of starters.
    pub gives_models: bool,
    /// Whether a table's `expected` column is graded. The first release ignored it, and so do its labs.
    #[serde(default)]
    pub grades_expected: bool,
    /// The language in which students may write tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<TestLanguage>,
    #[serde(flatten)]
    pub build: Selection,
}

impl Terms {
    fn strength(&self) -> Strength {
        match self.strength {
            0 => Strength::Exhaustive,
            strength => Strength::Of(strength.min(MAX_STRENGTH)),
        }
    }

    /// A lab of the first release does not store its language, which the files of its faults tell.
    fn complete(&mut self, sources: &BTreeMap<String, String>) {
        self.language = self.language.or(TestLanguage::of_files(sources.keys()));
    }

    /// The percentage of faults found, multiplied by budget / tests if the suite is over the budget.
    pub fn score(&self, tests: usize, found: usize, faults: usize) -> f64 {
        let within = self
            .budget
            .map_or(1.0, |budget| (budget as f64 / tests.max(1) as f64).min(1.0));
        100.0 * within * found as f64 / faults.max(1) as f64
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{} could not be removed, and students must not see it; check its permissions", .0.display())]
struct NotRemoved(PathBuf);

impl Cause for NotRemoved {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

/// Removes a file or folder that students must not get. One that is not there is no error.
fn remove(path: &Path) -> Result<()> {
    if files::remove(path) {
        Ok(())
    } else {
        Err(NotRemoved(path.into()).into())
    }
}

/// Reads a table that an instructor has saved, whose header has the `wanted` columns.
fn read_table(text: &str, wanted: &[&str], file: &str) -> Result<Table> {
    let wanted = Vec::from_iter(wanted.iter().map(ToString::to_string));
    let read = model::table(text, &wanted).map_err(|error| error.in_file(file))?;
    let cells = |frame: &model::Frame| {
        let values = read.parameters.iter().zip(&frame.values);
        (values.map(|(column, &at)| column.values[at as usize].clone())).collect()
    };
    Ok(Table {
        header: read.parameters.iter().map(|own| own.name.clone()).collect(),
        rows: read.frames.iter().map(cells).collect(),
    })
}

fn write_table(path: &Path, table: &Table) -> Result<()> {
    let mut bytes = Vec::new();
    table.csv(&mut bytes).at(path)?;
    write_file(path, bytes)
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

fn write_json(path: &Path, content: impl Serialize) -> Result<()> {
    write_file(
        path,
        serde_json::to_vec(&Versioned {
            format: FORMAT,
            content,
        })
        .at(path)?,
    )
}

#[derive(Debug, thiserror::Error)]
#[error("{file} is damaged ({why}); get a fresh copy of the lab")]
struct Damaged {
    file: String,
    why: serde_json::Error,
}

impl Cause for Damaged {}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let shown = path.display().to_string();
    let text = text::read(path, &shown)?;
    let damaged = |why| Damaged {
        file: shown.clone(),
        why,
    };
    store::refuse_format(
        path,
        serde_json::from_str::<Versioned<serde_json::Value>>(&text)
            .map_err(damaged)?
            .format,
        FORMAT,
    )?;
    Ok(serde_json::from_str(&text).map_err(damaged)?)
}
