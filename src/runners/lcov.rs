//! Coverage that the subject's own tools measure: an lcov file for each test.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::analysis::import::lcov::Tracefiles;
use crate::domain::coverage::Coverage;
use crate::domain::error::{Error, Result};
use crate::domain::parallel::lock;
use crate::judge::baseline;
use crate::judge::baseline::Baseline;
use crate::judge::observation::Observation;
use crate::judge::original::Rig;
use crate::judge::worker::{Conditions, Purpose, Worker};
use crate::os::{CommandSpec, Limits};
use crate::subject::config::Lcov;
use crate::subject::workdir::Workdir;

pub struct Collector<'s> {
    settings: &'s Lcov,
    root: PathBuf,
    collect: Option<CommandSpec>,
}

impl<'s> Collector<'s> {
    pub fn of(workdir: &Workdir<'s>) -> Option<Collector<'s>> {
        let settings = workdir.subject.config.lcov.as_ref()?;
        Some(Collector {
            settings,
            root: workdir.root(),
            collect: settings
                .collect
                .as_ref()
                .map(|words| workdir.command(words)),
        })
    }

    /// Adds its file to the observation of each named test that `run` runs.
    pub fn around(
        &self,
        worker: &Worker,
        names: &[String],
        run: impl Fn() -> Result<Vec<Observation>>,
    ) -> Result<Vec<Observation>> {
        let file = |name: &String| self.root.join(self.settings.file.replace(Lcov::TEST, name));
        // One that is named after its test may have been made beforehand.
        if !self.settings.file.contains(Lcov::TEST) {
            let _ = fs::remove_file(file(&names[0]));
        }
        *lock(&worker.lcov) = Some(file(&names[0]));
        let observations = run();
        let collected = self
            .collect
            .clone()
            .map(|launch| worker.prepare(launch).run(Limits::NONE))
            .transpose();
        *lock(&worker.lcov) = None;
        let (mut observations, collected) = (observations?, collected?);
        for (seen, name) in observations.iter_mut().zip(names) {
            seen.lcov = fs::read(file(name)).ok();
            seen.remarks.extend(
                collected
                    .iter()
                    .map(|finished| finished.stdout_text() + &finished.stderr_text()),
            );
        }
        Ok(observations)
    }
}

/// For every test, set aside or not.
pub fn measure(rig: &mut Rig, baseline: &Baseline, settings: &Lcov) -> Result<Coverage> {
    let (harness, root) = (&rig.harness, format!("{}/", rig.workdir.root().display()));
    rig.events
        .stage("measuring coverage", Some(baseline.pool.len()));
    let conditions = Conditions {
        purpose: Purpose::Lcov,
        ..baseline.conditions()
    };
    let tracefiles = Mutex::new(Tracefiles::new(harness.tests.len()));
    // One worker, since all would write the same file.
    let read = baseline::pass(
        harness,
        &mut rig.workers[..1],
        &baseline.pool,
        conditions,
        rig.events,
        |test, seen| {
            let name = settings.file.replace(Lcov::TEST, &harness.name(test));
            let Some(written) = seen.lcov else {
                return Err(Error::Input(format!(
                    "{}: test {} left no `{name}`. Have the program write it, to the path in SEED_LCOV, or add a `collect` command that does.\n{}",
                    settings.place,
                    harness.name(test),
                    seen.remarks
                )));
            };
            lock(&tracefiles).add(
                test,
                &String::from_utf8_lossy(&written).replace(&root, ""),
                &name,
            )
        },
    )?;
    read.into_iter().collect::<Result<()>>()?;
    Ok(lock(&tracefiles).coverage())
}
