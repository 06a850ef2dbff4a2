//! The main job.

use std::io::{self, Write};
use std::path::Path;

use super::arguments::{Annotations, Job, Printing};
use super::progress::with_progress;
use super::results::Results;
use super::{annotations, context, print};
use crate::analysis::Analysis;
use crate::domain::error::Result;
use crate::domain::text::percent;
use crate::jobs::run::{self, Reported};
use crate::store::Run;
use crate::{report, subject};

pub fn run(job: &Job) -> Result<u8> {
    let (settings, context) = (job.settings()?, context()?);
    let reported =
        with_progress(|events| run::run(&settings, job.out.as_deref(), &context, events))?;
    present(&reported, job.printing, true)?;
    let root = subject::folder_of(&job.faults.app)?.unwrap_or_default();
    annotate(job, &reported.run, &root)?;
    Ok(exit_code(&unmet_checks(
        job,
        &reported.run,
        [&reported.analysis],
    )))
}

pub fn annotate(job: &Job, run: &Run, root: &Path) -> Result<()> {
    let is_in_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    if job
        .annotations
        .map_or(is_in_actions, |kind| kind == Annotations::Github)
    {
        // GitHub reads both streams, and JSON must have standard output to itself.
        let annotate = |out: &mut dyn Write| annotations::write(run, root, out);
        print(|out| {
            if job.printing.json {
                annotate(&mut io::stderr())
            } else {
                annotate(out)
            }
        })?;
    }
    Ok(())
}

pub fn exit_code(unmet: &[String]) -> u8 {
    for check in unmet {
        let _ = writeln!(io::stderr(), "error: {}", super::escape::lines(check));
    }
    u8::from(!unmet.is_empty())
}

/// `is_typed` says that this process's command line made the run.
pub fn present(
    Reported { out, run, analysis }: &Reported,
    printing: Printing,
    is_typed: bool,
) -> Result<()> {
    print(|to| {
        if printing.json {
            report::summary::write(run, analysis, to)
        } else {
            let results = Results {
                run,
                analysis,
                folder: out,
                is_verbose: printing.verbose,
                is_typed,
            };
            results.write(to)
        }
    })
}

/// `analyses` are those of the run's seeds.
pub fn unmet_checks<'a>(
    job: &Job,
    run: &Run,
    analyses: impl IntoIterator<Item = &'a Analysis>,
) -> Vec<String> {
    let differences = run.audit.iter().flat_map(|audit| &audit.differences);
    let unexplained = differences.filter(|difference| !difference.is_explained);
    let mut unmet: Vec<String> = unexplained
        .map(|difference| {
            format!(
                "AUDIT FAILED on fault {}: {}. Use `--engine rewrite` on this subject",
                difference.fault, difference.cause
            )
        })
        .collect();
    let wrong = run.proofs.iter().flat_map(|proofs| &proofs.wrong);
    unmet.extend(wrong.map(|id| format!("AUDIT FAILED on fault {id}: it is detected, but the prover calls it equivalent. Leave out --prove on this subject")));
    let scores = analyses.into_iter().filter_map(|analysis| analysis.score);
    if let (Some(score), Some(wanted)) = (
        scores.min_by(|a, b| a.detected.total_cmp(&b.detected)),
        job.fail_under,
    ) && score.detected < wanted
    {
        unmet.push(format!(
            "{} of the faults were detected, which is under {wanted}%",
            percent(score.detected / 100.0)
        ));
    }
    unmet
}
