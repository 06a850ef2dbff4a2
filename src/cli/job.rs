//! The main job.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use super::arguments::{Annotations, EngineName, Job};
use super::progress::Progress;
use super::table::percent;
use super::{annotations, print, tables};
use crate::analysis::{self, Analysis};
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::share::Count;
use crate::domain::text::counted;
use crate::domain::verdict::Engine;
use crate::jobs::run;
use crate::jobs::run::Settings;
use crate::plan::Shard;
use crate::report;
use crate::store::{Run, Store, Unbuilt};
use crate::subject::Subject;

const MESSAGE_LINES: usize = 12;

impl Job {
    pub fn settings(&self, subject: &Subject) -> Result<Settings> {
        if self.audit.is_some() && self.engine == EngineName::Rewrite {
            return Err(Error::Input(
                "--audit checks the switch engine against rewriting; leave out `--engine rewrite`"
                    .into(),
            ));
        }
        Ok(Settings {
            choice: self.faults.choice(subject)?,
            seeds: vec![self.faults.seed()],
            shard: Shard::WHOLE,
            engine: match self.engine {
                EngineName::Switch => Engine::Switch,
                EngineName::Rewrite => Engine::Rewrite,
            },
            first_kill: self.first_kill,
            with_coverage: !(self.no_coverage || self.first_kill),
            strength: self.faults.strength.into(),
            audit: self.audit.map(|count| match count {
                Count::All => usize::MAX,
                Count::Exactly(count) => count,
            }),
        })
    }

    /// See [`run::request_key`]. An audit is asked for in order to be run, and a revision may move.
    pub fn key(&self, subject: &Subject, settings: &Settings) -> Option<String> {
        let mut request = Job {
            out: None,
            json: false,
            fail_under: None,
            annotations: None,
            ..self.clone()
        };
        request.faults.jobs = None;
        let flags = format!("{:?}", (request, &settings.seeds, settings.shard));
        run::request_key(subject, &flags)
            .filter(|_| self.audit.is_none() && self.faults.in_diff.is_none())
    }
}

pub fn run(job: &Job) -> Result<ExitCode> {
    let subject = job.faults.open_subject()?;
    let settings = job.settings(&subject)?;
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
    let key = job.key(&subject, &settings);
    let run = match key.as_ref().and_then(|key| store.finished(key)) {
        Some(run) => {
            events.notice("nothing has changed, so these are the stored verdicts");
            run
        }
        None => {
            let run = run::run(&subject, &settings, &store, events)?;
            store.save(&run, key.as_deref()).map(|()| run)?
        }
    };
    notice_unbuilt(&run, events);
    drop(progress);
    let analysis = present(&store, &run, job.json)?;

    annotate(job, &run, &subject.root)?;
    Ok(exit_code(&unmet_checks(job, &run, [&analysis])))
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
            if job.json {
                annotate(&mut io::stderr())
            } else {
                annotate(out)
            }
        })?;
    }
    Ok(())
}

pub fn exit_code(unmet: &[String]) -> ExitCode {
    for check in unmet {
        let _ = writeln!(io::stderr(), "error: {check}");
    }
    ExitCode::from(u8::from(!unmet.is_empty()))
}

/// Writes a run's files, and prints its tables or its summary.
pub fn present(store: &Store, run: &Run, as_json: bool) -> Result<Analysis> {
    let analysis = analysis::analyse(run);
    report::write(store, run, &analysis)?;
    print(|out| {
        if as_json {
            report::summary::write(run, &analysis, out)
        } else {
            tables::write(run, &analysis, &store.out, out)
        }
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
