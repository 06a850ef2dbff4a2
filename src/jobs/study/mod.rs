//! Runs a study: its shards, here or on Slurm, and their merge.

mod merge;
mod published;
mod shards;
mod slurm;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
pub use published::Published;
use shards::{Finished, Part, Receipt};
use slurm::Cluster;
pub use slurm::refuse_without_sbatch;

use super::compare::Suites;
use super::patches::Patches;
use super::settings::Settings;
use crate::analysis::study::compare::{self, Comparison};
use crate::analysis::study::{Case, Design, Record, Study};
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Error, ErrorKind, Result};
use crate::domain::event::{Event, Events};
use crate::domain::key::TOOL_VERSION;
use crate::domain::text::{counted, listed};
use crate::plan::Shard;
use crate::report;
use crate::store::{self, Store, sealed};

/// A study whose cases have been checked, and whose folder has been made.
pub struct Prepared<'a> {
    file: &'a Path,
    design: &'a Design,
    /// The settings of each case, and the hash of its subject's files. A subject whose manifest
    /// cannot be read has no hash, and fails in its turn.
    cases: &'a [Settings],
    digests: Vec<Option<String>>,
    out: &'a Path,
    context: &'a Context,
}

/// A study whose files have been written.
pub struct Reported {
    pub out: PathBuf,
    pub study: Study,
    pub comparisons: Vec<Comparison>,
}

#[derive(Debug, thiserror::Error)]
enum StudyError {
    #[error("{}: {case}: {cause}", file.display())]
    BadCase {
        file: PathBuf,
        case: String,
        cause: Error,
    },
    #[error("shard {shards} did not finish; the logs are in {}. Run the same command to submit only what is missing", logs.display())]
    Unfinished { shards: String, logs: PathBuf },
}

impl Cause for StudyError {}

impl<'a> Prepared<'a> {
    /// Finds the mistakes in the cases' settings before anything is built.
    pub fn new(
        file: &'a Path,
        design: &'a Design,
        cases: &'a [Settings],
        out: &'a Path,
        context: &'a Context,
    ) -> Result<Prepared<'a>> {
        let check = |(case, settings): (&Case, &Settings)| match checked_digest(settings, context) {
            Ok(digest) => Ok(Some(digest)),
            Err(error) if error.kind() == ErrorKind::Subject => Ok(None),
            Err(cause) if cause.kind() == ErrorKind::Input => Err(StudyError::BadCase {
                file: file.into(),
                case: case.label(),
                cause,
            }
            .into()),
            Err(other) => Err(other),
        };
        let digests = design
            .cases
            .iter()
            .zip(cases)
            .map(check)
            .collect::<Result<_>>()?;
        Store::share_for_study(out)?;
        Ok(Prepared {
            file,
            design,
            cases,
            digests,
            out,
            context,
        })
    }

    /// Returns the shard's folder, and how many of its subjects failed.
    pub fn run_shard(&self, shard: Shard, events: Events) -> Result<(PathBuf, usize)> {
        let folder = shards::folder(self.out, shard);
        fs::create_dir_all(&folder).at(&folder)?;
        let _claim = store::claim(&folder, &folder)?;
        shards::withdraw_receipt(&folder);
        let mut parts = Vec::new();
        for (position, (case, settings)) in self.design.cases.iter().zip(self.cases).enumerate() {
            let prefix = format!("{} [{}/{}]: ", case.label(), position + 1, self.cases.len());
            let events = Events(&|event| match event {
                Event::Stage { name, total } => events.stage(prefix.clone() + &name, total),
                Event::Notice(text) => events.notice(prefix.clone() + &text),
                Event::Advanced(steps) => events.advance(steps),
            });
            let settings = Settings {
                seeds: self.design.seeds.clone(),
                shard: shard.rotated(position),
                ..settings.clone()
            };
            parts.push(
                match shards::run_case(&folder, case, &settings, self.context, events) {
                    Err(error) if !error.stops_every_job() => {
                        events.notice(format!("failed, and the study goes on: {error}"));
                        Part::Failed(error.to_string())
                    }
                    part => part?,
                },
            );
        }
        let failures = parts
            .iter()
            .filter(|part| matches!(part, Part::Failed(_)))
            .count();
        let receipt = Receipt {
            tool: TOOL_VERSION.into(),
            design: self.design.clone(),
            shard,
            parts,
        };
        sealed::write(&folder.join(shards::RECEIPT), &receipt)?;
        Ok((folder, failures))
    }

    /// Submits those of `count` shards that are missing. Returns all their folders, or None if jobs are
    /// under way and `waits` is false.
    pub fn run_on_slurm(
        &self,
        count: usize,
        options: &[OsString],
        waits: bool,
        events: Events,
    ) -> Result<Option<Vec<PathBuf>>> {
        let cluster = Cluster {
            file: std::path::absolute(self.file).at(self.file)?,
            out: self.out.canonicalize().at(self.out)?,
            shards: count,
            options,
            context: self.context,
        };
        let folder = |shard| shards::folder(self.out, shard);
        let mut jobs = cluster.jobs_under_way()?;
        if jobs.is_empty() {
            let missing = Shard::all(count)
                .filter(|&shard| !self.is_done(&folder(shard), events))
                .collect_vec();
            missing
                .iter()
                .for_each(|&shard| shards::withdraw_receipt(&folder(shard)));
            if !missing.is_empty() {
                jobs = cluster.submit(&missing)?;
                let shards = counted(missing.len(), "shard");
                events.notice(format!(
                    "submitted {shards} ({}) as job {}, and the merge as job {}",
                    listed(&missing, 8),
                    jobs[0],
                    jobs[1]
                ));
            }
        } else {
            events.notice(format!(
                "nothing is submitted while earlier jobs are under way: {}",
                jobs.iter().join(", ")
            ));
        }
        if !jobs.is_empty() {
            if !waits {
                return Ok(None);
            }
            cluster.wait(&jobs, events)?;
        }
        let unfinished =
            Shard::all(count).filter(|&shard| !folder(shard).join(shards::RECEIPT).exists());
        let unfinished = unfinished.collect_vec();
        if !unfinished.is_empty() {
            return Err(StudyError::Unfinished {
                shards: listed(unfinished, 20),
                logs: cluster.logs(),
            }
            .into());
        }
        Ok(Some(Shard::all(count).map(folder).collect()))
    }

    /// Whether this folder holds a finished shard of the study as it is now.
    fn is_done(&self, folder: &Path, events: Events) -> bool {
        if !folder.join(shards::RECEIPT).exists() {
            return false;
        }
        let is_current = Finished::open(folder).and_then(|found| {
            let Receipt { tool, design, parts, .. } = &found.receipt;
            let is_same = |(part, digest): (&Part, &Option<String>)| {
                matches!(part, Part::Done { subject, .. } if Some(subject) == digest.as_ref())
            };
            (0..parts.len()).try_for_each(|case| found.ledger(case).map(drop))?;
            Ok(tool == TOOL_VERSION && design == self.design && parts.iter().zip(&self.digests).all(is_same))
        });
        is_current.unwrap_or_else(|damage| {
            events.notice(damage.to_string());
            false
        })
    }
}

fn checked_digest(settings: &Settings, context: &Context) -> Result<String> {
    if let Some(run) = shards::analysed(settings, Events::SILENT)? {
        return Ok(run.digest);
    }
    let (choice, given) = (&settings.choice, &settings.given);
    let app = choice.open(context)?;
    choice.filter(&app.subject)?;
    Patches::of(&given.patches, choice.origin, &app)?;
    Suites::of(&app, settings)?;
    Ok(shards::digest(&app, settings))
}

/// Joins the shards under these folders into one study.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Reported> {
    let shards = merge::gather(folders)?;
    let store = Store::open_for_study(out)?;
    write_files(&store, merge::merge(&shards, &store)?)
}

/// Writes the files of a stored study again. None if the folder holds no study.
pub fn report(out: &Path) -> Result<Option<Reported>> {
    let write = |record| write_files(&Store::open_for_study(out)?, record);
    store::load_study(out)?.map(write).transpose()
}

fn write_files(store: &Store, record: Record) -> Result<Reported> {
    let study = Study::load(&store.out, record)?;
    let comparisons = compare::all(&study);
    for (case, findings) in study.finished() {
        report::write(
            &Store::open(&case.run_folder(&store.out))?,
            &findings.run,
            &findings.analysis,
            &findings.by_seed,
        )?;
    }
    report::study::write(store, &study, &comparisons)?;
    Ok(Reported {
        out: store.out.clone(),
        study,
        comparisons,
    })
}
