//! `seed study`, `seed merge` and `seed report`.

mod file;
mod tables;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use file::StudyFile;

use super::arguments::{Job, Printing};
use super::progress::with_progress;
use super::{context, job, print, values};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::jobs::study::{self, Prepared, Reported};
use crate::plan::Shard;
use crate::store::Oracle;
use crate::{jobs, report, subject};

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
    #[arg(long, short, value_name = "N", value_parser = values::jobs())]
    jobs: Option<u16>,
    #[command(flatten)]
    printing: Printing,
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
    /// The folder for the whole run or study
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Args)]
#[command(after_help = "Example:\n  seed report reports/terpcalc")]
pub struct Report {
    /// The folder of a run or a study
    run: PathBuf,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(flags: &Study) -> Result<u8> {
    let StudyFile {
        design,
        mut jobs,
        packages,
    } = file::read(&flags.file)?;
    let in_file = jobs[0]
        .out
        .as_ref()
        .map(|out| flags.file.with_file_name("").join(out));
    let out = flags.out.clone().or(in_file);
    let out = out.unwrap_or_else(|| Path::new("reports").join(&design.name));
    let printing = Printing {
        json: flags.printing.json || jobs[0].printing.json,
        verbose: flags.printing.verbose || jobs.iter().any(|job| job.printing.verbose),
    };
    if flags.slurm {
        study::refuse_without_sbatch()?;
    }
    let context = context()?;
    for (job, published) in jobs.iter_mut().zip(&packages) {
        if let Some(published) = published {
            let options = job.settings()?.choice.options;
            let folder = with_progress(|events| published.assemble(&options, &context, events))?;
            job.faults.app = folder.to_string_lossy().into_owned();
        }
    }
    let settings = |job: &Job| {
        let mut job = job.clone();
        job.faults.jobs = flags.jobs.or(job.faults.jobs);
        job.settings()
    };
    let cases = jobs.iter().map(settings).collect::<Result<Vec<_>>>()?;
    let prepared = Prepared::new(&flags.file, &design, &cases, &out, &context)?;
    let run_shard = |shard| with_progress(|events| prepared.run_shard(shard, events));
    let folders = if let Some(shard) = flags.shard {
        let (folder, failures) = run_shard(shard)?;
        let (folder, out) = (folder.display(), out.display());
        print(|to| {
            writeln!(
                to,
                "Shard {shard} is in {folder}. When all are done: seed merge {out} --out {out}"
            )
        })?;
        return Ok(exit_code(failures));
    } else if flags.slurm {
        let submit = |events: Events| {
            prepared.run_on_slurm(flags.shards.into(), &flags.sbatch, !flags.no_wait, events)
        };
        match with_progress(submit)? {
            Some(folders) => folders,
            None => return Ok(0),
        }
    } else {
        vec![run_shard(Shard::WHOLE)?.0]
    };
    let reported = study::merge(&folders, &out)?;
    let failures = present(&reported, printing)?;
    let mut unmet = Vec::new();
    for ((case, job), findings) in design.cases.iter().zip(&jobs).zip(&reported.study.findings) {
        if let Some(findings) = findings {
            let job = Job {
                printing,
                ..job.clone()
            };
            if let Some(root) = subject::folder_of(&job.faults.app)?
                && findings.run.oracle != Oracle::Imported
            {
                job::annotate(&job, &findings.run, &root)?;
            }
            let checks = job::unmet_checks(job.fail_under, &findings.run, &findings.by_seed);
            unmet.extend(
                checks
                    .into_iter()
                    .map(|check| format!("{}: {check}", case.label())),
            );
        }
    }
    let checked = job::exit_code(&unmet);
    Ok(if failures > 0 {
        exit_code(failures)
    } else {
        checked
    })
}

fn exit_code(failed_subjects: usize) -> u8 {
    if failed_subjects > 0 { 3 } else { 0 }
}

pub fn merge(flags: &Merge) -> Result<u8> {
    if let Some((whole, fail_under)) = jobs::shards::merge(&flags.shards, &flags.out)? {
        job::present(&whole, flags.printing, false)?;
        let unmet = job::unmet_checks(fail_under, &whole.run, [&whole.analysis]);
        return Ok(job::exit_code(&unmet));
    }
    present(&study::merge(&flags.shards, &flags.out)?, flags.printing).map(exit_code)
}

pub fn report(flags: &Report) -> Result<()> {
    match study::report(&flags.run)? {
        Some(reported) => present(&reported, flags.printing).map(drop),
        None => job::present(&jobs::reported::report(&flags.run)?, flags.printing, false),
    }
}

/// Returns how many of its subjects failed.
fn present(
    Reported {
        out,
        study,
        comparisons,
    }: &Reported,
    printing: Printing,
) -> Result<usize> {
    print(|to| {
        if printing.json {
            report::study::summary(study, comparisons, to)
        } else {
            tables::write(study, comparisons, out, printing.verbose, to)
        }
    })?;
    for (case, cause) in study.failed() {
        let message = format!("{} failed, and is left out: {cause}", case.label());
        let _ = writeln!(io::stderr(), "error: {}", super::escape::lines(&message));
    }
    Ok(study.failed().count())
}
