//! The main job.

use std::path::Path;
use std::process::ExitCode;

use super::arguments::{EngineName, Job};
use super::progress::Progress;
use super::{print, tables};
use crate::engine::Engine;
use crate::error::Result;
use crate::event::Events;
use crate::run::{self, Settings};
use crate::store::Store;
use crate::{analysis, report};

pub fn run(job: &Job) -> Result<ExitCode> {
    let settings = Settings {
        choice: job.faults.choice()?,
        engine: match job.engine {
            EngineName::Switch => Engine::Switch,
            EngineName::Rewrite => Engine::Rewrite,
        },
        first_kill: job.first_kill,
    };
    let subject = job.faults.open_subject()?;
    let store = Store::open(
        &job.out
            .clone()
            .unwrap_or_else(|| Path::new("reports").join(&subject.name)),
    )?;
    let progress = Progress::new();
    let events = Events(&|event| progress.show(event));
    let run = run::run(&subject, &settings, &store, events)?;
    events.stage("writing the results", None);
    store.save(&run)?;
    let analysis = analysis::analyse(&run);
    report::write(&store, &run, &analysis)?;
    drop(progress);
    print(|out| match job.json {
        true => report::summary::write(&run, &analysis, out),
        false => tables::write(&run, &analysis, &store.out, out),
    })?;
    Ok(ExitCode::SUCCESS)
}
