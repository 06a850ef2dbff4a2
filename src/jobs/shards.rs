//! One run in several parts, for machines that share nothing: each part's file, and their merge.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::provenance::Provenance;
use super::reported::{Reported, write_files};
use super::settings::Settings;
use super::shard_result::{self, Conflict, ShardResult};
use crate::domain::error::{Cause, Result};
use crate::domain::key::Encode;
use crate::domain::text::listed;
use crate::os::files;
use crate::plan::Shard;
use crate::store::{self, Run, Store, sealed};

const FILE_PREFIX: &str = "shard-";
/// Deep enough for `ARTIFACTS/NAME/reports/SUBJECT/seed-store/FILE`.
const SEARCH_DEPTH: usize = 5;

/// A stored format.
#[derive(Serialize, Deserialize)]
struct Stored<R> {
    shard: Shard,
    /// Of the flags that change verdicts, but leave no trace in the result.
    flags: String,
    fail_under: Option<f64>,
    provenance: Provenance,
    result: R,
}

#[derive(Debug, thiserror::Error)]
enum MergeError {
    #[error("{} {cause}; run that shard again", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{} and {} are the same shard; leave one out", .0.display(), .1.display())]
    GivenTwice(PathBuf, PathBuf),
    #[error("missing: shard {}. Run `seed` with `--shard {}`, or name its folder too", listed(.0, 20), .0[0])]
    Missing(Vec<Shard>),
    #[error("{} and {} differ in {aspect}. Run the one that is out of date again", first.display(), other.display())]
    Mismatch {
        first: PathBuf,
        other: PathBuf,
        aspect: &'static str,
    },
    #[error("{} relies on tests that other shards found unstable: {tests}. Leave those out with --skip-test", path.display())]
    Unstable { path: PathBuf, tests: String },
    #[error("no shard has a verdict on fault {0}; run the shards again")]
    Unjudged(String),
}

impl Cause for MergeError {}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(folder)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name();
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(FILE_PREFIX)
            && name.ends_with(".json")
            && path.with_file_name("").ends_with(store::FOLDER)
    };
    walk.into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .filter(is_ours)
}

/// One folder may take each shard in turn; those of another split are removed.
pub fn keep(result: &ShardResult, settings: &Settings, store: &Store) -> Result<()> {
    let (shard, options) = (settings.shard, &settings.choice.options);
    let (folder, ending) = (
        store.out.join(store::FOLDER),
        format!("-of-{}.json", shard.of),
    );
    for old in files_in(&folder).filter(|own| !own.to_string_lossy().ends_with(&ending)) {
        files::remove(&old);
    }
    let stored = Stored {
        shard,
        flags: (
            options,
            options.testing.key(),
            settings.prove,
            settings.audit,
        )
            .encoded(),
        fail_under: settings.fail_under,
        provenance: Provenance::new(&settings.choice)?,
        result,
    };
    let name = format!("{FILE_PREFIX}{}{ending}", shard.number);
    sealed::write(&folder.join(name), &stored).map(drop)
}

/// The whole run, and the least score that its shards were told to pass. None if the folders hold no
/// shard of a run.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Option<(Reported, Option<f64>)>> {
    let read = |path: PathBuf| match sealed::read::<Stored<ShardResult>>(&path) {
        Ok((stored, _)) => Ok((path, stored)),
        Err(cause) => Err(MergeError::Unreadable {
            path,
            cause: cause.to_string(),
        }),
    };
    let found = folders.iter().flat_map(|folder| files_in(folder));
    let mut shards: Vec<_> = found.map(read).try_collect()?;
    shards.sort_by_key(|(_, stored)| stored.shard);
    let (paths, shards): (Vec<_>, Vec<_>) = shards.into_iter().unzip();
    let Some(first) = shards.first() else {
        return Ok(None);
    };
    check(&paths, &shards)?;
    let (seed, fail_under) = (first.result.run.seed, first.fail_under);
    let (provenances, parts): (Vec<_>, _) = (shards.into_iter())
        .map(|own| (own.provenance, own.result))
        .unzip();
    let run = shard_result::join(parts, &[seed]).map_err(|conflict| match conflict {
        Conflict::Differs { part, aspect } => mismatch(&paths, part, aspect),
        Conflict::Unjudged(fault) => MergeError::Unjudged(fault),
        Conflict::Unstable { part, tests } => MergeError::Unstable {
            path: paths[part].clone(),
            tests,
        },
    })?;
    let run = Run {
        draws: Vec::new(),
        ..run
    };
    let store = Store::open(out)?;
    store.save(&run, None)?;
    provenances[0].keep(&store)?;
    Ok(Some((write_files(&store, run)?, fail_under)))
}

/// Fails unless these are all the shards of one run, each once.
fn check(paths: &[PathBuf], shards: &[Stored<ShardResult>]) -> std::result::Result<(), MergeError> {
    let (first, of) = (&shards[0], shards[0].shard.of);
    let choices = |own: &Stored<ShardResult>| {
        let run = &own.result.run;
        let judging = (run.engine, run.first_kill, run.strength);
        (
            run.seed,
            run.count,
            judging,
            own.flags.clone(),
            own.fail_under,
        )
    };
    for (at, own) in shards.iter().enumerate().skip(1) {
        if own.shard.of != of {
            return Err(mismatch(paths, at, "the number of shards"));
        } else if own.result.run.tool != first.result.run.tool {
            return Err(mismatch(paths, at, "the version of seed"));
        } else if choices(own) != choices(first) {
            return Err(mismatch(paths, at, "their flags"));
        } else if own.shard == shards[at - 1].shard {
            return Err(MergeError::GivenTwice(
                paths[at - 1].clone(),
                paths[at].clone(),
            ));
        }
    }
    match Shard::missing(of, shards.iter().map(|own| own.shard)) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(MergeError::Missing(missing)),
    }
}

fn mismatch(paths: &[PathBuf], other: usize, aspect: &'static str) -> MergeError {
    MergeError::Mismatch {
        first: paths[0].clone(),
        other: paths[other].clone(),
        aspect,
    }
}
