//! Joins shards into the study that one machine would have made.

use std::path::PathBuf;

use itertools::Itertools;
use walkdir::WalkDir;

use super::shards::{Finished, RECEIPT};
use crate::analysis::study::Record;
use crate::domain::error::{Cause, Error, Result};
use crate::domain::text::listed;
use crate::jobs::shard_result::{self, Conflict};
use crate::plan::Shard;
use crate::store;
use crate::store::{Run, Store};

/// Deep enough to find `STUDY/shards/K-of-N/shard.json` in a folder that holds several studies.
const SEARCH_DEPTH: usize = 4;

#[derive(Debug, thiserror::Error)]
enum MergeError {
    #[error("{folder} is not a folder; name the --out folders of the shards")]
    NotAFolder { folder: PathBuf },
    #[error("there is no finished shard in {}; `--shard K/N` makes one, in a run or a study", folders.iter().map(|folder| folder.display()).join(", "))]
    NoShards { folders: Vec<PathBuf> },
    #[error("shard {shard} is given twice, in {first} and in {second}; leave one out")]
    GivenTwice {
        shard: Shard,
        first: PathBuf,
        second: PathBuf,
    },
    #[error("missing: shard {}. Run `seed study` with `--shard {}`, or name its folder too", listed(shards, 20), shards[0])]
    Missing { shards: Vec<Shard> },
    #[error(
        "shard {shard} in {folder} does not match shard {first} in {first_folder}: they differ in {aspect}. Run the one that is out of date again"
    )]
    Mismatch {
        shard: Shard,
        folder: PathBuf,
        first: Shard,
        first_folder: PathBuf,
        aspect: String,
    },
    #[error("no shard has a verdict on fault {fault} of {case}; run the shards again")]
    Unjudged { fault: String, case: String },
}

impl Cause for MergeError {}

/// The shards under these folders, in order. Fails unless they are all the shards of one study,
/// each once.
pub fn gather(folders: &[PathBuf]) -> Result<Vec<Finished>> {
    let mut shards = Vec::new();
    for folder in folders {
        let walk = WalkDir::new(folder)
            .max_depth(SEARCH_DEPTH)
            .sort_by(|a, b| a.file_name().cmp(b.file_name()));
        let receipts = walk
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_name() == RECEIPT)
            .collect_vec();
        if !folder.is_dir() {
            return Err(MergeError::NotAFolder {
                folder: folder.clone(),
            }
            .into());
        }
        for receipt in receipts {
            shards.push(Finished::open(receipt.path().parent().unwrap_or(folder))?);
        }
    }
    let Some(first) = shards.first() else {
        return Err(MergeError::NoShards {
            folders: folders.to_vec(),
        }
        .into());
    };
    for other in &shards {
        let (ours, theirs) = (&first.receipt, &other.receipt);
        let differences = [
            (ours.shard.of != theirs.shard.of, "the number of shards"),
            (ours.tool != theirs.tool, "the version of seed"),
            (
                ours.design.seeds != theirs.design.seeds,
                "the study's seeds",
            ),
            (
                ours.design.cases != theirs.design.cases,
                "the study's subjects or settings",
            ),
        ];
        if let Some((_, what)) = differences.iter().find(|(differs, _)| *differs) {
            return Err(mismatch(first, other, what));
        }
    }
    let of = first.receipt.shard.of;
    shards.sort_by_key(|shard| shard.receipt.shard);
    if let Some((a, b)) = shards
        .iter()
        .tuple_windows()
        .find(|(a, b)| a.receipt.shard == b.receipt.shard)
    {
        return Err(MergeError::GivenTwice {
            shard: a.receipt.shard,
            first: a.folder.clone(),
            second: b.folder.clone(),
        }
        .into());
    }
    let missing = Shard::missing(of, shards.iter().map(|own| own.receipt.shard));
    if missing.is_empty() {
        Ok(shards)
    } else {
        Err(MergeError::Missing { shards: missing }.into())
    }
}

fn mismatch(first: &Finished, other: &Finished, aspect: &str) -> Error {
    Error::from(MergeError::Mismatch {
        shard: other.receipt.shard,
        folder: other.folder.clone(),
        first: first.receipt.shard,
        first_folder: first.folder.clone(),
        aspect: aspect.to_owned(),
    })
}

/// Stores each case's run, and the study's record. Nothing is written unless every shard is sound.
pub fn merge(shards: &[Finished], store: &Store) -> Result<Record> {
    let design = shards[0].receipt.design.clone();
    let runs: Vec<_> = (0..design.cases.len())
        .map(|case| join(shards, case))
        .try_collect()?;
    let mut failures = Vec::new();
    for (case, run) in design.cases.iter().zip(runs) {
        if let Ok(run) = &run {
            Store::open(&case.run_folder(&store.out))?.save(run, None)?;
        }
        failures.push(run.err());
    }
    let record = Record {
        format: store::FORMAT,
        design,
        failures,
    };
    store.save_study(&record).map(|()| record)
}

/// One case's run, from every shard's part of it. The inner error says why that case failed, which
/// the study records and goes on; the outer one stops the merge.
fn join(shards: &[Finished], case: usize) -> Result<std::result::Result<Run, String>> {
    let design = &shards[0].receipt.design;
    let (label, mut parts) = (design.cases[case].label(), Vec::new());
    for shard in shards {
        match shard.ledger(case)? {
            Ok(part) => parts.push(part),
            Err(cause) if shards.len() == 1 => return Ok(Err(cause.clone())),
            Err(cause) => return Ok(Err(format!("in shard {}: {cause}", shard.receipt.shard))),
        }
    }
    match shard_result::join(parts, &design.seeds) {
        Ok(run) => Ok(Ok(run)),
        Err(Conflict::Unstable { part, tests }) => Ok(Err(format!(
            "shard {} relies on tests that other shards found unstable: {tests}",
            shards[part].receipt.shard
        ))),
        Err(Conflict::Differs { part, aspect }) => Err(mismatch(
            &shards[0],
            &shards[part],
            &format!("{aspect} of {label}"),
        )),
        Err(Conflict::Unjudged(fault)) => Err(MergeError::Unjudged { fault, case: label }.into()),
    }
}
