//! A shard's folder: a result for each case, and a receipt that is written last to show that all are there.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::analysis::study::{Case, Design};
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::domain::unseeded::Unseeded;
use crate::jobs::app::App;
use crate::jobs::settings::Settings;
use crate::jobs::shard_result::ShardResult;
use crate::jobs::{Given, compare, keys, run, unparsed};
use crate::os::files;
use crate::plan::{Catalogue, Shard};
use crate::store::{self, Run, Store, sealed};
use crate::subject;

pub const RECEIPT: &str = "shard.json";
const RESULT: &str = "ledger.json";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub tool: String,
    pub design: Design,
    pub shard: Shard,
    /// One for each case.
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// With the hashes of the result, which format 1 calls a ledger, and of the case's files.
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

#[derive(Debug, thiserror::Error)]
enum ShardError {
    #[error("{} {cause}; run that shard again", path.display())]
    BadReceipt { path: PathBuf, cause: String },
    #[error("shard {shard}: {} {cause}; run that shard again", path.display())]
    BadResult {
        shard: Shard,
        path: PathBuf,
        cause: String,
    },
}

impl Cause for ShardError {}

pub fn folder(study: &Path, shard: Shard) -> PathBuf {
    study
        .join("shards")
        .join(format!("{}-of-{}", shard.number, shard.of))
}

/// Changes with the subject's files, and with those of `--compare` and `--patches`.
pub fn digest(app: &App, settings: &Settings) -> String {
    app.subject.digest.clone() + &settings.given.key()
}

/// The run of a case whose subject is a folder that `seed analyze` wrote.
pub fn analysed(settings: &Settings, events: Events) -> Result<Option<Run>> {
    let folder = subject::folder_of(&settings.choice.app)?;
    let Some(mut run) = folder
        .map(|own| store::load_analysed(&own))
        .transpose()?
        .flatten()
    else {
        return Ok(None);
    };
    if !settings.given.patches.is_empty() {
        events.notice("`patches` is left out, since a matrix has no code to apply them to");
    }
    let suites = Given {
        patches: Vec::new(),
        ..settings.given.clone()
    };
    compare::add_to_analysed(&mut run, &suites, events)?;
    run.seed = settings.choice.seed;
    run.digest = blake3::hash(&serde_json::to_vec(&run).at(&settings.choice.app)?).to_string();
    Ok(Some(run))
}

/// Judges a shard's part of one case, unless that is there already.
pub fn run_case(
    folder: &Path,
    case: &Case,
    settings: &Settings,
    context: &Context,
    events: Events,
) -> Result<Part> {
    if let Some(run) = analysed(settings, events)? {
        let (subject, catalogue) = (run.digest.clone(), Catalogue::default());
        let (key, ledger) = (None, ShardResult { run, catalogue });
        let own = folder.join(&case.folder);
        fs::create_dir_all(&own).at(&own)?;
        let ledger = sealed::write(&own.join(RESULT), &Keyed { key, ledger })?;
        return Ok(Part::Done { ledger, subject });
    }
    let app = settings.choice.open(context)?;
    app.warn_of_models(events);
    let key = keys::request(&app, settings);
    let (own, done) = (folder.join(&case.folder), |ledger| Part::Done {
        ledger,
        subject: digest(&app, settings),
    });
    let path = own.join(RESULT);
    match sealed::read::<Keyed<IgnoredAny>>(&path) {
        Ok((stored, hash)) if key.is_some() && stored.key == key => {
            events.notice(format!("{}: {}", case.folder, run::UNCHANGED));
            return Ok(done(hash));
        }
        Err(cause) if path.exists() => {
            events.notice(format!(
                "{} {cause}; judging its faults again",
                path.display()
            ));
            // Whatever damaged it may have reached the verdicts beside it.
            files::remove(&own);
        }
        _ => {}
    }
    let store = Store::open(&own)?;
    let ledger = run::judge_shard(&app, settings, &store, events)?;
    store.forget_unfinished();
    unparsed::notice(&ledger.run.pool, events);
    for notice in ledger.run.unseeded.iter().flat_map(Unseeded::notices) {
        events.notice(notice);
    }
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
        let (receipt, _): (Receipt, _) =
            sealed::read(&path).map_err(|cause| ShardError::BadReceipt {
                path: path.clone(),
                cause: cause.to_string(),
            })?;
        Ok(Finished {
            folder: folder.to_owned(),
            receipt,
        })
    }

    /// The result of the case at this position, or why the case failed.
    pub fn ledger(&self, case: usize) -> Result<std::result::Result<ShardResult, &String>> {
        let wanted = match &self.receipt.parts[case] {
            Part::Done { ledger, .. } => ledger,
            Part::Failed(cause) => return Ok(Err(cause)),
        };
        let path = self
            .folder
            .join(&self.receipt.design.cases[case].folder)
            .join(RESULT);
        let cause = match sealed::read::<Keyed<ShardResult>>(&path) {
            Ok((stored, hash)) if hash == *wanted => return Ok(Ok(stored.ledger)),
            Ok(_) => "is from another run of it".to_owned(),
            Err(cause) => cause.to_string(),
        };
        Err(ShardError::BadResult {
            shard: self.receipt.shard,
            path,
            cause,
        }
        .into())
    }
}

/// Marks a shard as unfinished.
pub fn withdraw_receipt(folder: &Path) {
    let _ = fs::remove_file(folder.join(RECEIPT));
}
