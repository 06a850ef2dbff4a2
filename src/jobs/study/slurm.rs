//! Runs a study's shards as a Slurm job array, and their merge as a job that follows it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use itertools::Itertools;

use super::shards;
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::plan::Shard;

const ASK_EVERY: Duration = Duration::from_secs(2);
/// The jobs that were last submitted, as `sbatch` named them, with blanks between.
const JOBS: &str = "jobs";

pub struct Cluster<'a> {
    /// The study's file and folder, both absolute.
    pub file: PathBuf,
    pub out: PathBuf,
    pub shards: usize,
    /// The user's own options for `sbatch`.
    pub options: &'a [OsString],
    pub context: &'a Context,
}

/// An id is unique only within its cluster.
#[derive(Clone, PartialEq)]
pub struct Job {
    id: String,
    /// None for the default cluster.
    cluster: Option<String>,
}

impl Job {
    /// From `ID` or `ID;CLUSTER`.
    fn parse(text: &str) -> Option<Job> {
        let (id, cluster) = text.trim().split_once(';').unwrap_or((text.trim(), ""));
        id.parse::<u64>().ok().map(|_| Job {
            id: id.to_owned(),
            cluster: (!cluster.is_empty()).then(|| cluster.to_owned()),
        })
    }

    fn stored(&self) -> String {
        [&self.id].into_iter().chain(&self.cluster).join(";")
    }

    /// Makes a command of Slurm's address this job's cluster.
    fn cluster_option(&self) -> Option<OsString> {
        Some(format!("--clusters={}", self.cluster.as_ref()?).into())
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(f, "{} on {cluster}", self.id),
            None => write!(f, "{}", self.id),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum SlurmError {
    #[error(
        "--slurm needs `{program}`, which is not on the PATH. Run this on the cluster's login node, or use --shard K/N"
    )]
    Missing { program: String },
    #[error("squeue failed: {refusal}. The jobs go on; run the same command to wait for them")]
    QueueFailed { refusal: String },
    #[error("sbatch refused the job:\n{refusal}")]
    Refused { refusal: String },
    #[error(
        "sbatch printed no job id, but `{printed}`; leave out options such as --test-only and --quiet"
    )]
    NoJob { printed: String },
}

impl Cause for SlurmError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

/// Jobs outlive us on purpose, so these commands run without the variable by which the reaper finds our children.
fn ask(program: &str, words: &[OsString]) -> Result<std::result::Result<String, String>> {
    let answer = duct::cmd(program, words)
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        .run();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match answer {
        Ok(answer) if answer.status.success() => Ok(Ok(text(&answer.stdout))),
        Ok(answer) => Ok(Err(text(&answer.stderr))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(SlurmError::Missing {
            program: program.to_owned(),
        }
        .into()),
        Err(error) => Err(error).at(program),
    }
}

pub fn refuse_without_sbatch() -> Result<()> {
    ask("sbatch", &["--version".into()]).map(drop)
}

impl Cluster<'_> {
    pub fn logs(&self) -> PathBuf {
        self.out.join("shards/slurm")
    }

    /// Those of the jobs last submitted for this folder that Slurm still has to finish.
    pub fn jobs_under_way(&self) -> Result<Vec<Job>> {
        let submitted = fs::read_to_string(self.logs().join(JOBS)).unwrap_or_default();
        unfinished(&Vec::from_iter(submitted.split(' ').filter_map(Job::parse)))
    }

    /// Returns the array and the merge.
    pub fn submit(&self, missing: &[Shard]) -> Result<Vec<Job>> {
        fs::create_dir_all(self.logs()).at(self.logs())?;
        let (seed, of) = (&self.context.executable, self.shards);
        let [seed, file, out] = [seed, &self.file, &self.out].map(|path| quoted(path));
        let task = format!(
            "{seed} study {file} --out {out} --shard \"$SLURM_ARRAY_TASK_ID/{of}\" --jobs \"${{SLURM_CPUS_ON_NODE:-1}}\""
        );
        let tasks = missing.iter().map(|shard| shard.number).join(",");
        let array = self.sbatch(
            "shard",
            &task,
            "shard-%a.log",
            vec![format!("--array={tasks}").into()],
        )?;
        let folders = Shard::all(of)
            .map(|shard| quoted(&shards::folder(&self.out, shard)))
            .join(" ");
        // After any end, since one failed task would leave an `afterok` job waiting for ever.
        let mut after = vec![format!("--dependency=afterany:{}", array.id).into()];
        // Given several clusters, sbatch might choose another this time.
        after.extend(array.cluster_option());
        let merge = self.sbatch(
            "merge",
            &format!("{seed} merge {folders} --out {out}"),
            "merge.log",
            after,
        );
        let jobs = vec![array.clone(), merge.inspect_err(|_| cancel(&[array]))?];
        fs::write(
            self.logs().join(JOBS),
            jobs.iter().map(Job::stored).join(" "),
        )
        .at(self.logs())
        .map(|()| jobs)
    }

    /// The user's options may overrule the name and the log, but not `fixed`.
    fn sbatch(&self, name: &str, command: &str, log: &str, fixed: Vec<OsString>) -> Result<Job> {
        let script = self.logs().join(format!("{name}.sh"));
        fs::write(&script, format!("#!/bin/sh\nexec {command}\n")).at(&script)?;
        let logs = self.logs().to_string_lossy().replace('%', "%%");
        let mut words: Vec<OsString> = vec![
            format!("--job-name=seed-{name}").into(),
            format!("--output={logs}/{log}").into(),
        ];
        words.extend(self.options.iter().cloned().chain(["--parsable".into()]));
        words.extend(fixed.into_iter().chain([script.into()]));
        let printed = ask("sbatch", &words)?.map_err(|refusal| SlurmError::Refused { refusal })?;
        let job = printed.lines().rev().find_map(Job::parse);
        Ok(job.ok_or(SlurmError::NoJob { printed })?)
    }

    /// An interrupt cancels the jobs.
    pub fn wait(&self, jobs: &[Job], events: Events) -> Result<()> {
        events.stage("shards finished", Some(self.shards));
        let mut reported = 0;
        loop {
            let queue = unfinished(jobs);
            let finished = Shard::all(self.shards)
                .filter(|&shard| {
                    shards::folder(&self.out, shard)
                        .join(shards::RECEIPT)
                        .exists()
                })
                .count();
            events.advance(finished.saturating_sub(reported));
            reported = reported.max(finished);
            self.context
                .cancellation
                .check()
                .inspect_err(|_| cancel(jobs))?;
            if queue?.is_empty() {
                return Ok(());
            }
            self.context
                .cancellation
                .sleep(ASK_EVERY)
                .inspect_err(|_| cancel(jobs))?;
        }
    }
}

fn by_cluster(jobs: &[Job]) -> impl Iterator<Item = &[Job]> {
    jobs.chunk_by(|a, b| a.cluster == b.cluster)
}

/// Those that are waiting or running, or have a task that is.
fn unfinished(jobs: &[Job]) -> Result<Vec<Job>> {
    let mut unfinished = Vec::new();
    for jobs in by_cluster(jobs) {
        let ids = format!("--jobs={}", jobs.iter().map(|job| &job.id).join(","));
        let words = ["--noheader", "--array", "--format=%F %T", &ids].map(OsString::from);
        let words = Vec::from_iter(words.into_iter().chain(jobs[0].cluster_option()));
        match ask("squeue", &words)? {
            Ok(lines) => {
                // Asked about a cluster, squeue prints its name even with `--noheader`.
                let ids = Vec::from_iter(lines.lines().filter_map(|line| line.split(' ').next()));
                unfinished.extend(jobs.iter().filter(|job| ids.contains(&&*job.id)).cloned());
            }
            // Slurm forgets a job some minutes after its end.
            Err(refusal) if refusal.contains("Invalid job id") => {}
            Err(refusal) => return Err(SlurmError::QueueFailed { refusal }.into()),
        }
    }
    Ok(unfinished)
}

fn cancel(jobs: &[Job]) {
    for jobs in by_cluster(jobs) {
        let ids = jobs.iter().rev().map(|job| OsString::from(&job.id));
        let words = jobs[0].cluster_option().into_iter().chain(ids);
        let _ = ask("scancel", &words.collect_vec());
    }
}

fn quoted(path: &Path) -> String {
    // Only a zero byte cannot be quoted, and no path has one.
    String::from_utf8_lossy(
        &shlex::bytes::try_quote(path.as_os_str().as_bytes()).unwrap_or_default(),
    )
    .into_owned()
}
