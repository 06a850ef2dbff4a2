//! `seed unique` and `seed analyze`: outputs and matrices that were made elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use regex::bytes::Regex;
use walkdir::WalkDir;

use super::arguments::Printing;
use super::progress::with_progress;
use super::values::strength;
use super::{job, print};
use crate::analysis::import;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text::as_cell;
use crate::jobs;
use crate::suites::covering::listing::Scope;
use crate::suites::uniqueness::{Classifier, Criterion, Subtypes};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed unique pages/\n  seed unique a.html b.html --mask '\\d\\d:\\d\\d'"
)]
pub struct Unique {
    /// Saved outputs, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    classing: Classing,
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  seed analyze --matrix matrix.csv --outputs outputs.csv --out results"
)]
pub struct Analyze {
    /// `test`, then a column of 0 and 1 for each fault; or Stryker's JSON, or PIT's XML
    #[arg(long, value_name = "FILE")]
    matrix: PathBuf,
    /// `test` and `output`, for the ou suites
    #[arg(long, value_name = "CSV")]
    outputs: Option<PathBuf>,
    /// `test`, then a column of 0 and 1 for each branch; or a folder with TEST.info for each test
    #[arg(long, value_name = "CSV")]
    coverage: Option<PathBuf>,
    /// `test`, then a column for each parameter, for the pairwise suite
    #[arg(long, value_name = "CSV")]
    inputs: Option<PathBuf>,
    /// Add a suite to the table: a file of test names, or of rows of --inputs; may be repeated
    #[arg(long, value_name = "NAME=FILE")]
    compare: Vec<jobs::NamedSuite>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The seed of every random choice
    #[arg(long, value_name = "S", default_value = "1")]
    seed: u64,
    /// Compare suites that combine 2, 3, … up to T parameters
    #[arg(long, value_name = "T", default_value = "2", value_parser = strength())]
    strength: u8,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    classing: Classing,
}

#[derive(Args)]
struct Classing {
    /// Blank what this matches before classing; may be repeated
    #[arg(long, value_name = "REGEX")]
    mask: Vec<Regex>,
    /// Hidden values that match this whole are a subtype of their own; may be repeated
    #[arg(long, value_name = "REGEX")]
    subtype: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum OutputsError {
    #[error("--subtype: {0}")]
    BadSubtype(regex::Error),
    #[error("{} holds no files; name saved outputs, or a folder of them", .0.display())]
    NoFiles(PathBuf),
}

impl Cause for OutputsError {}

impl Classing {
    fn classifier(&self) -> Result<Classifier> {
        let subtypes = Subtypes::of_patterns(&self.subtype).map_err(OutputsError::BadSubtype)?;
        Ok(Classifier::new(self.mask.clone(), subtypes))
    }
}

pub fn unique(flags: &Unique) -> Result<()> {
    let (mut classifier, mut rows) = (flags.classing.classifier()?, Vec::new());
    for given in &flags.files {
        let before = rows.len();
        for path in files_under(given)? {
            rows.push((classifier.classes(&fs::read(&path).at(&path)?), path));
        }
        if rows.len() == before {
            return Err(OutputsError::NoFiles(given.clone()).into());
        }
    }
    print(|out| {
        let mut table = csv::WriterBuilder::new()
            .delimiter(b'\t')
            .from_writer(Vec::new());
        table.write_record(
            ["file"]
                .into_iter()
                .chain(Criterion::ALL.map(Criterion::name)),
        )?;
        for (classes, path) in &rows {
            table.write_field(as_cell(&path.to_string_lossy()).as_bytes())?;
            table.write_record(classes.numbers.map(|number| (number + 1).to_string()))?;
        }
        out.write_all(
            &table
                .into_inner()
                .map_err(csv::IntoInnerError::into_error)?,
        )
    })
}

/// The file itself, or a folder's files in the order of their names, without the hidden ones.
fn files_under(given: &Path) -> Result<Vec<PathBuf>> {
    if !given.is_dir() {
        return Ok(vec![given.to_owned()]);
    }
    let walk = WalkDir::new(given)
        .sort_by(|a, b| a.file_name().cmp(b.file_name()))
        .into_iter();
    let shown = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let paths: Vec<PathBuf> = shown
        .map(|entry| Ok(entry.at(given)?.into_path()))
        .collect::<Result<_>>()?;
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}

pub fn analyze(flags: &Analyze) -> Result<()> {
    let files = import::Files {
        matrix: flags.matrix.clone(),
        outputs: flags.outputs.clone(),
        coverage: flags.coverage.clone(),
        inputs: flags.inputs.clone(),
    };
    let scope = Scope {
        strength: flags.strength.into(),
        seed: flags.seed,
    };
    let reported = with_progress(|events| {
        jobs::analyze::analyze(
            &files,
            &jobs::Given::read(&flags.compare, None)?,
            flags.classing.classifier()?,
            scope,
            &flags.out,
            events,
        )
    })?;
    job::present(&reported, flags.printing, false)
}
