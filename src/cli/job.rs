//! The main job.

use std::io::{self, Write};
use std::path::Path;

use super::arguments::{Annotations, Job, Printing};
use super::progress::with_progress;
use super::results::Results;
use super::{annotations, context, print};
use crate::analysis::Analysis;
use crate::domain::error::Result;
use crate::domain::text::{counted, listed, percent};
use crate::jobs::reported::Reported;
use crate::jobs::run;
use crate::report::survivors;
use crate::store::{PartKind, Run};
use crate::{report, subject};

pub fn run(job: &Job) -> Result<u8> {
    let (settings, context) = (job.settings()?, context()?);
    let reported =
        with_progress(|events| run::run(&settings, job.out.as_deref(), &context, events))?;
    present(&reported, job.printing, true)?;
    let root = subject::folder_of(&job.faults.app)?.unwrap_or_default();
    annotate(job, &reported.run, &root)?;
    Ok(exit_code(&unmet_checks(
        job.fail_under,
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
    fail_under: Option<f64>,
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
    // The other checks are about the whole, and so are left to `seed merge`.
    if run.part.is_some_and(|part| part.kind == PartKind::Shard) {
        return unmet;
    }
    let open = survivors::undetected(run).filter(|own| run.accepted.is_some() && run.is_open(own));
    let open = Vec::from_iter(open.map(|own| &own.fault.id));
    if !open.is_empty() {
        unmet.push(format!(
            "{} undetected and not in the baseline: {}. Add tests, or record them with `seed accept`",
            counted(open.len(), "fault"),
            listed(open, 5)
        ));
    }
    let scores = analyses.into_iter().filter_map(|analysis| analysis.score);
    if let (Some(score), Some(wanted)) = (
        scores.min_by(|a, b| a.detected.total_cmp(&b.detected)),
        fail_under,
    ) && score.detected < wanted
    {
        unmet.push(format!(
            "{} of the faults were detected, which is under {wanted}%",
            percent(score.detected / 100.0)
        ));
    }
    unmet
}
