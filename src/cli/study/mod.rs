//! `seed study`, `seed merge` and `seed report`.

mod file;
mod tables;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use file::StudyFile;
use itertools::Itertools;

use super::arguments::{Job, jobs};
use super::progress::Progress;
use super::{job, print};
use crate::analysis::study as studies;
use crate::analysis::study::{Case, Record};
use crate::domain::error::{At, Error, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::text::{counted, listed};
use crate::jobs::run::Settings;
use crate::jobs::study::shards::{Finished, Part, Receipt};
use crate::jobs::study::slurm::Cluster;
use crate::jobs::study::{merge, shards, slurm};
use crate::plan::Shard;
use crate::store::{self, Store, sealed};
use crate::{report, subject};

const TOOL: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
#[command(after_help = "\
A study file:
  apps = [\"terpcalc\", \"terpword\", \"../my-crate\"]
  count = 20
  seeds = [1, 2, 3]

Examples:
  seed study study.toml --out results
  seed study study.toml --out results --slurm --shards 16 -- --time=30")]
pub struct Study {
    /// `apps`, `seeds`, and any flags of the main job as keys
    file: PathBuf,
    /// The study's folder; the same one resumes [default: reports/<name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Do only the Kth of N parts; `seed merge` joins them
    #[arg(long, value_name = "K/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    /// Submit the parts that are missing as a job array, then their merge, and wait
    #[arg(long)]
    slurm: bool,
    /// How many parts to submit
    #[arg(long, value_name = "N", default_value = "8", requires = "slurm", value_parser = clap::value_parser!(u16).range(1..=Shard::MOST as i64))]
    shards: u16,
    /// Submit, and do not wait
    #[arg(long, requires = "slurm")]
    no_wait: bool,
    /// How many faults to judge at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<u16>,
    /// Print summary.json instead of the tables
    #[arg(long)]
    json: bool,
    /// Options for sbatch
    #[arg(last = true, value_name = "SBATCH OPTIONS", requires = "slurm")]
    sbatch: Vec<OsString>,
}

#[derive(Args)]
#[command(after_help = "Example:\n  seed merge part1 part2 part3 --out results")]
pub struct Merge {
    /// The --out folders of the shards
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the whole study
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print summary.json instead of the tables
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  seed report reports/terpcalc")]
pub struct Report {
    /// The folder of a run or a study
    run: PathBuf,
    /// Print summary.json instead of the tables
    #[arg(long)]
    json: bool,
}

pub fn run(flags: &Study) -> Result<ExitCode> {
    let mut study = file::read(&flags.file)?;
    study
        .jobs
        .iter_mut()
        .for_each(|job| job.faults.jobs = flags.jobs.or(job.faults.jobs));
    let in_file = study.jobs[0]
        .out
        .as_ref()
        .map(|out| flags.file.with_file_name("").join(out));
    let out = flags
        .out
        .clone()
        .or(in_file)
        .unwrap_or_else(|| Path::new("reports").join(&study.design.name));
    let as_json = flags.json || study.jobs[0].json;
    if flags.slurm {
        slurm::refuse_without_sbatch()?;
    }
    let digests = check_subjects(&study, &flags.file)?;
    Store::share_for_study(&out)?;
    let folders = match flags.shard {
        Some(shard) => {
            let (folder, failures) = run_shard(&study, shard, &out)?;
            print(|to| {
                writeln!(
                    to,
                    "Shard {shard} is in {}. When all are done: seed merge {1} --out {1}",
                    folder.display(),
                    out.display()
                )
            })?;
            return Ok(exit_code(failures));
        }
        None if flags.slurm => match run_on_slurm(&study, &digests, flags, &out)? {
            Some(folders) => folders,
            None => return Ok(ExitCode::SUCCESS),
        },
        None => vec![run_shard(&study, Shard::WHOLE, &out)?.0],
    };
    let finished = join(&folders, &out, as_json)?;
    let mut unmet = Vec::new();
    for ((case, job), findings) in study
        .design
        .cases
        .iter()
        .zip(&study.jobs)
        .zip(&finished.findings)
    {
        if let Some(findings) = findings {
            let job = Job {
                json: as_json,
                ..job.clone()
            };
            subject::folder_of(&job.faults.app)?
                .map_or(Ok(()), |root| job::annotate(&job, &findings.run, &root))?;
            unmet.extend(
                job::unmet_checks(&job, &findings.run, &findings.by_seed)
                    .into_iter()
                    .map(|check| format!("{}: {check}", case.label())),
            );
        }
    }
    let checked = job::exit_code(&unmet);
    Ok(if finished.failed().count() > 0 {
        exit_code(finished.failed().count())
    } else {
        checked
    })
}

fn exit_code(failed_subjects: usize) -> ExitCode {
    ExitCode::from(if failed_subjects > 0 { 3 } else { 0 })
}

/// Finds the mistakes in settings before anything is built. Returns the hash of each subject's
/// files; one that cargo cannot read has none, and fails in its turn.
fn check_subjects(study: &StudyFile, file: &Path) -> Result<Vec<Option<String>>> {
    let check = |(case, job): (&Case, &Job)| match job
        .faults
        .open_subject()
        .and_then(|subject| job.settings(&subject).map(|_| subject.digest))
    {
        Ok(digest) => Ok(Some(digest)),
        Err(error) if error.kind() == ErrorKind::Subject => Ok(None),
        Err(cause) if cause.kind() == ErrorKind::Input => Err(Error::Input(format!(
            "{}: {}: {cause}",
            file.display(),
            case.label()
        ))),
        Err(other) => Err(other),
    };
    study
        .design
        .cases
        .iter()
        .zip(&study.jobs)
        .map(check)
        .collect()
}

/// Returns its folder, and how many of its subjects failed.
fn run_shard(study: &StudyFile, shard: Shard, out: &Path) -> Result<(PathBuf, usize)> {
    let folder = shards::folder(out, shard);
    fs::create_dir_all(&folder).at(&folder)?;
    let _claim = store::claim(&folder, &folder)?;
    shards::withdraw_receipt(&folder);
    let mut parts = Vec::new();
    for (position, (case, job)) in study.design.cases.iter().zip(&study.jobs).enumerate() {
        let progress = Progress::within(format!(
            "{} [{}/{}]: ",
            case.label(),
            position + 1,
            study.jobs.len()
        ));
        let events = Events(&|event| progress.show(event));
        let part = job.faults.open_subject().and_then(|subject| {
            subject
                .config
                .warnings
                .iter()
                .for_each(|warning| events.notice(warning.clone()));
            let settings = Settings {
                seeds: study.design.seeds.clone(),
                shard: shard.turned(position),
                ..job.settings(&subject)?
            };
            shards::run_case(
                &folder,
                case,
                &subject,
                &settings,
                job.key(&subject, &settings),
                events,
            )
        });
        parts.push(match part {
            Err(error) if !error.stops_every_job() => {
                events.notice(format!("failed, and the study goes on: {error}"));
                Part::Failed(error.to_string())
            }
            part => part?,
        });
    }
    let failures = parts
        .iter()
        .filter(|part| matches!(part, Part::Failed(_)))
        .count();
    sealed::write(
        &folder.join(shards::RECEIPT),
        &Receipt {
            tool: TOOL.into(),
            design: study.design.clone(),
            shard,
            parts,
        },
    )?;
    Ok((folder, failures))
}

/// The shards' folders, or none if the user does not wait for them.
fn run_on_slurm(
    study: &StudyFile,
    digests: &[Option<String>],
    flags: &Study,
    out: &Path,
) -> Result<Option<Vec<PathBuf>>> {
    let cluster = Cluster {
        file: std::path::absolute(&flags.file).at(&flags.file)?,
        out: out.canonicalize().at(out)?,
        shards: flags.shards.into(),
        options: &flags.sbatch,
    };
    let progress = Progress::new();
    let events = Events(&|event| progress.show(event));
    let is_done = |shard: Shard| {
        let folder = shards::folder(out, shard);
        if !folder.join(shards::RECEIPT).exists() {
            return false;
        }
        let is_current = Finished::open(&folder).and_then(|found| {
            let Receipt { tool, design, parts, .. } = &found.receipt;
            let is_same = |(part, digest): (&Part, &Option<String>)| matches!(part, Part::Done { subject, .. } if Some(subject) == digest.as_ref());
            (0..parts.len()).try_for_each(|case| found.ledger(case).map(drop))?;
            Ok(tool == TOOL && *design == study.design && parts.iter().zip(digests).all(is_same))
        });
        is_current.unwrap_or_else(|damage| {
            events.notice(damage.to_string());
            false
        })
    };
    let mut jobs = cluster.jobs_under_way()?;
    if jobs.is_empty() {
        let missing = Shard::all(cluster.shards)
            .filter(|&shard| !is_done(shard))
            .collect_vec();
        missing
            .iter()
            .for_each(|&shard| shards::withdraw_receipt(&shards::folder(out, shard)));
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
            jobs.join(", ")
        ));
    }
    if !jobs.is_empty() {
        if flags.no_wait {
            return Ok(None);
        }
        cluster.wait(&jobs, events)?;
    }
    let folders = Shard::all(cluster.shards)
        .map(|shard| (shard, shards::folder(out, shard)))
        .collect_vec();
    let unfinished = folders
        .iter()
        .filter(|(_, folder)| !folder.join(shards::RECEIPT).exists())
        .map(|(shard, _)| shard)
        .collect_vec();
    if unfinished.is_empty() {
        Ok(Some(
            folders.into_iter().map(|(_, folder)| folder).collect(),
        ))
    } else {
        Err(Error::Input(format!(
            "shard {} did not finish; the logs are in {}. Run the same command to submit only what is missing",
            listed(unfinished, 20),
            cluster.logs().display()
        )))
    }
}

pub fn merge(flags: &Merge) -> Result<ExitCode> {
    Ok(exit_code(
        join(&flags.shards, &flags.out, flags.json)?
            .failed()
            .count(),
    ))
}

fn join(folders: &[PathBuf], out: &Path, as_json: bool) -> Result<studies::Study> {
    let shards = merge::gather(folders)?;
    let store = Store::open_for_study(out)?;
    present(&store, merge::merge(&shards, &store)?, as_json)
}

pub fn report(flags: &Report) -> Result<()> {
    match store::load_study(&flags.run)? {
        Some(record) => present(&Store::open_for_study(&flags.run)?, record, flags.json).map(drop),
        None => {
            let run = store::load(&flags.run)?;
            job::present(&Store::open(&flags.run)?, &run, flags.json).map(drop)
        }
    }
}

fn present(store: &Store, record: Record, as_json: bool) -> Result<studies::Study> {
    let study = studies::Study::load(&store.out, record)?;
    let comparisons = studies::compare::all(&study);
    for (case, findings) in study.finished() {
        report::write(
            &Store::open(&case.run_folder(&store.out))?,
            &findings.run,
            &findings.analysis,
        )?;
    }
    report::study::write(store, &study, &comparisons)?;
    print(|to| {
        if as_json {
            report::study::summary(&study, &comparisons, to)
        } else {
            tables::write(&study, &comparisons, &store.out, to)
        }
    })?;
    for (case, cause) in study.failed() {
        let _ = writeln!(
            io::stderr(),
            "error: {} failed, and is left out: {cause}",
            case.label()
        );
    }
    Ok(study)
}
