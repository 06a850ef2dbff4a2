//! A shard's folder: a ledger for each case, and a receipt that is written last.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::analysis::study::{Case, Design};
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::jobs::run;
use crate::jobs::run::Settings;
use crate::jobs::shard_result::ShardResult;
use crate::os::reaper;
use crate::plan::Shard;
use crate::store::{Store, sealed};
use crate::subject::Subject;

pub const RECEIPT: &str = "shard.json";
const LEDGER: &str = "ledger.json";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub tool: String,
    pub design: Design,
    pub shard: Shard,
    /// For each case.
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// With the hashes of the ledger and of the subject's files.
    Done {
        ledger: String,
        subject: String,
    },
    Failed(String),
}

#[derive(Serialize, Deserialize)]
struct Keyed<T> {
    key: Option<String>,
    ledger: T,
}

pub fn folder(study: &Path, shard: Shard) -> PathBuf {
    study
        .join("shards")
        .join(format!("{}-of-{}", shard.number, shard.of))
}

/// Judges a shard's part of one case, unless that is there already.
pub fn run_case(
    folder: &Path,
    case: &Case,
    subject: &Subject,
    settings: &Settings,
    key: Option<String>,
    events: Events,
) -> Result<Part> {
    let (own, done) = (folder.join(&case.folder), |ledger| Part::Done {
        ledger,
        subject: subject.digest.clone(),
    });
    let path = own.join(LEDGER);
    match sealed::read::<Keyed<IgnoredAny>>(&path) {
        Ok((stored, hash)) if key.is_some() && stored.key == key => return Ok(done(hash)),
        Err(cause) if path.exists() => {
            events.notice(format!(
                "{} {cause}; judging its faults again",
                path.display()
            ));
            // Whatever damaged it may have reached the verdicts beside it.
            reaper::remove(&own);
        }
        _ => {}
    }
    let store = Store::open(&own)?;
    let ledger = run::judge(subject, settings, &store, events)?;
    sealed::write(&path, &Keyed { key, ledger }).map(done)
}

/// A shard whose receipt has been read.
pub struct Finished {
    pub folder: PathBuf,
    pub receipt: Receipt,
}

impl Finished {
    pub fn open(folder: &Path) -> Result<Finished> {
        let path = folder.join(RECEIPT);
        let (receipt, _): (Receipt, _) = sealed::read(&path).map_err(|cause| {
            Error::Input(format!("{} {cause}; run that shard again", path.display()))
        })?;
        Ok(Finished {
            folder: folder.to_owned(),
            receipt,
        })
    }

    /// The ledger of the case at this position, or why the case failed.
    pub fn ledger(&self, case: usize) -> Result<std::result::Result<ShardResult, &String>> {
        let wanted = match &self.receipt.parts[case] {
            Part::Done { ledger, .. } => ledger,
            Part::Failed(cause) => return Ok(Err(cause)),
        };
        let path = self
            .folder
            .join(&self.receipt.design.cases[case].folder)
            .join(LEDGER);
        let cause = match sealed::read::<Keyed<ShardResult>>(&path) {
            Ok((stored, hash)) if hash == *wanted => return Ok(Ok(stored.ledger)),
            Ok(_) => "is from another run of it".to_owned(),
            Err(cause) => cause,
        };
        Err(Error::Input(format!(
            "shard {}: {} {cause}; run that shard again",
            self.receipt.shard,
            path.display()
        )))
    }
}

/// A receipt stands only for a shard that ran to its end.
pub fn withdraw_receipt(folder: &Path) {
    let _ = fs::remove_file(folder.join(RECEIPT));
}
