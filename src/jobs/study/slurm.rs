//! Runs a study's shards as a Slurm job array, and their merge as a job that follows it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;

use super::shards;
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::plan::Shard;

const ASK_EVERY: Duration = Duration::from_secs(2);
/// The ids of the jobs that were last submitted.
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
    pub fn jobs_under_way(&self) -> Result<Vec<String>> {
        let submitted = fs::read_to_string(self.logs().join(JOBS)).unwrap_or_default();
        match submitted.trim() {
            "" => Ok(Vec::new()),
            ids => Ok(self
                .queue(&ids.split(' ').map(str::to_owned).collect_vec())?
                .into_iter()
                .map(|(id, _)| id)
                .unique()
                .collect()),
        }
    }

    /// Each unfinished task's job and state.
    fn queue(&self, jobs: &[String]) -> Result<Vec<(String, String)>> {
        let words = [
            "--noheader",
            "--array",
            "--format=%F %T",
            &format!("--jobs={}", jobs.join(",")),
        ]
        .map(OsString::from);
        match ask("squeue", &words)? {
            Ok(lines) => Ok(lines
                .lines()
                .filter_map(|line| line.split(' ').map(str::to_owned).collect_tuple())
                .collect()),
            // Slurm forgets a job some minutes after its end.
            Err(refusal) if refusal.contains("Invalid job id") => Ok(Vec::new()),
            Err(refusal) => Err(SlurmError::QueueFailed { refusal }.into()),
        }
    }

    /// Returns the ids of the array and of the merge.
    pub fn submit(&self, missing: &[Shard]) -> Result<Vec<String>> {
        fs::create_dir_all(self.logs()).at(self.logs())?;
        let (seed, of) = (&self.context.executable, self.shards);
        let [seed, file, out] = [seed, &self.file, &self.out].map(|path| quoted(path));
        let task = format!(
            "{seed} study {file} --out {out} --shard \"$SLURM_ARRAY_TASK_ID/{of}\" --jobs \"${{SLURM_CPUS_ON_NODE:-1}}\""
        );
        let tasks = missing.iter().map(|shard| shard.number).join(",");
        let array = self.sbatch("shard", &task, "shard-%a.log", format!("--array={tasks}"))?;
        let folders = Shard::all(of)
            .map(|shard| quoted(&shards::folder(&self.out, shard)))
            .join(" ");
        // After any end, since one failed task would leave an `afterok` job waiting for ever.
        let merge = self.sbatch(
            "merge",
            &format!("{seed} merge {folders} --out {out}"),
            "merge.log",
            format!("--dependency=afterany:{array}"),
        );
        let jobs = vec![array.clone(), merge.inspect_err(|_| cancel(&[array]))?];
        fs::write(self.logs().join(JOBS), jobs.join(" "))
            .at(self.logs())
            .map(|()| jobs)
    }

    /// The user's options may overrule the name and the log, but not `fixed`.
    fn sbatch(&self, name: &str, command: &str, log: &str, fixed: String) -> Result<String> {
        let script = self.logs().join(format!("{name}.sh"));
        fs::write(&script, format!("#!/bin/sh\nexec {command}\n")).at(&script)?;
        let logs = self.logs().to_string_lossy().replace('%', "%%");
        let mut words: Vec<OsString> = vec![
            format!("--job-name=seed-{name}").into(),
            format!("--output={logs}/{log}").into(),
        ];
        words.extend(self.options.iter().cloned().chain([
            "--parsable".into(),
            fixed.into(),
            script.into(),
        ]));
        let printed = ask("sbatch", &words)?.map_err(|refusal| SlurmError::Refused { refusal })?;
        Ok(printed
            .lines()
            .last()
            .and_then(|line| line.split(';').next())
            .unwrap_or_default()
            .to_owned())
    }

    /// An interrupt cancels the jobs.
    pub fn wait(&self, jobs: &[String], events: Events) -> Result<()> {
        events.stage("shards finished", Some(self.shards));
        let mut reported = 0;
        loop {
            let queue = self.queue(jobs);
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

fn cancel(jobs: &[String]) {
    let _ = ask(
        "scancel",
        &jobs.iter().rev().map(OsString::from).collect_vec(),
    );
}

fn quoted(path: &Path) -> String {
    // Only a zero byte cannot be quoted, and no path has one.
    String::from_utf8_lossy(
        &shlex::bytes::try_quote(path.as_os_str().as_bytes()).unwrap_or_default(),
    )
    .into_owned()
}
