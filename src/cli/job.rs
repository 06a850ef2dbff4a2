//! The main job.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use super::arguments::{Annotations, EngineName, Job};
use super::progress::Progress;
use super::table::percent;
use super::{annotations, print, tables};
use crate::analysis::{self, Analysis};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::event::Events;
use crate::plan::Count;
use crate::report;
use crate::run::{self, Settings};
use crate::store::{Run, Store, Unbuilt};
use crate::text::counted;

const MESSAGE_LINES: usize = 12;

pub fn run(job: &Job) -> Result<ExitCode> {
    if job.audit.is_some() && job.engine == EngineName::Rewrite {
        return Err(Error::Input(
            "--audit checks the switch engine against rewriting; leave out `--engine rewrite`"
                .into(),
        ));
    }
    let subject = job.faults.open_subject()?;
    let settings = Settings {
        choice: job.faults.choice(&subject)?,
        engine: match job.engine {
            EngineName::Switch => Engine::Switch,
            EngineName::Rewrite => Engine::Rewrite,
        },
        first_kill: job.first_kill,
        with_coverage: !(job.no_coverage || job.first_kill),
        strength: job.faults.strength.into(),
        audit: job.audit.map(|count| match count {
            Count::All => usize::MAX,
            Count::Exactly(count) => count,
        }),
    };
    let store = Store::open(
        &job.out
            .clone()
            .unwrap_or_else(|| Path::new("reports").join(&subject.name)),
    )?;
    let progress = Progress::new();
    let events = Events(&|event| progress.show(event));
    subject
        .config
        .warnings
        .iter()
        .for_each(|warning| events.notice(warning.clone()));
    let run = run::run(&subject, &settings, &store, events)?;
    notice_unbuilt(&run, events);
    store.save(&run)?;
    drop(progress);
    let analysis = present(&store, &run, job.json)?;
    let is_in_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    if job
        .annotations
        .map_or(is_in_actions, |kind| kind == Annotations::Github)
    {
        // GitHub reads both streams, and JSON must have standard output to itself.
        let annotate = |out: &mut dyn Write| annotations::write(&run, &subject.root, out);
        print(|out| {
            if job.json {
                annotate(&mut io::stderr())
            } else {
                annotate(out)
            }
        })?;
    }
    let unmet = unmet_checks(job, &run, &analysis);
    for check in &unmet {
        let _ = writeln!(io::stderr(), "error: {check}");
    }
    Ok(if unmet.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Writes a run's files, and prints its tables or its summary.
pub fn present(store: &Store, run: &Run, as_json: bool) -> Result<Analysis> {
    let analysis = analysis::analyse(run);
    report::write(store, run, &analysis)?;
    print(|out| match as_json {
        true => report::summary::write(run, &analysis, out),
        false => tables::write(run, &analysis, &store.out, out),
    })?;
    Ok(analysis)
}

/// A marker is someone's work, so each is named; a generated fault has just given way.
fn notice_unbuilt(run: &Run, events: Events) {
    if run.is_marked {
        for Unbuilt { fault, message } in &run.unbuilt {
            let (place, lines) = (
                fault.place(),
                Vec::from_iter(message.lines().take(MESSAGE_LINES)),
            );
            events.notice(format!(
                "{}:{}: fault {} does not build, and is not scored:\n    {}",
                place.file,
                place.line,
                fault.id,
                lines.join("\n    ")
            ));
        }
    } else if !run.unbuilt.is_empty() {
        events.notice(format!(
            "{} did not build and gave way; see `not_built` in summary.json",
            counted(run.unbuilt.len(), "drawn fault")
        ));
    }
}

fn unmet_checks(job: &Job, run: &Run, analysis: &Analysis) -> Vec<String> {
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
    if let (Some(score), Some(wanted)) = (analysis.score, job.fail_under)
        && score.detected < wanted
    {
        unmet.push(format!(
            "{} of the faults were detected, which is under {wanted}%",
            percent(score.detected / 100.0)
        ));
    }
    unmet
}
