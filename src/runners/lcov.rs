//! Coverage that the subject's own tools measure: an lcov file for each test.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use super::{Build, process};
use crate::analysis::import::lcov::Tracefiles;
use crate::domain::coverage::Coverage;
use crate::domain::error::{Cause, Result};
use crate::domain::parallel::lock;
use crate::judge::{Conditions, Observation, Original, Purpose, Task, Worker};
use crate::os::{CommandSpec, Limits};
use crate::subject::config::Lcov;
use crate::subject::{Subject, markable_files};

#[derive(Debug, thiserror::Error)]
#[error(
    "{place}: test {test} left no `{file}`. Have the program write it, to the path in SEED_LCOV, or add a `collect` command that does.\n{printed}"
)]
struct NoLcovFile {
    place: String,
    test: String,
    file: String,
    printed: String,
}

impl Cause for NoLcovFile {}

pub struct Collector<'s> {
    settings: &'s Lcov,
    root: PathBuf,
    collect: Option<CommandSpec>,
}

impl<'s> Collector<'s> {
    pub fn of(build: &dyn Build<'s>) -> Option<Collector<'s>> {
        let workdir = build.workdir();
        let settings = workdir.subject.config.lcov.as_ref()?;
        Some(Collector {
            settings,
            root: workdir.root(),
            collect: settings.collect.as_ref().map(|words| build.command(words)),
        })
    }

    /// Adds its file to the observation of each test that `run` runs.
    pub fn around(
        &self,
        worker: &Worker,
        tasks: &[Task],
        run: impl Fn() -> Result<Vec<Observation>>,
    ) -> Result<Vec<Observation>> {
        let file = |task: &Task| {
            self.root
                .join(self.settings.file.replace(Lcov::TEST, &task.test.name))
        };
        // One that is named after its test may have been made beforehand.
        if !self.settings.file.contains(Lcov::TEST) {
            let _ = fs::remove_file(file(&tasks[0]));
        }
        *lock(&worker.lcov) = Some(file(&tasks[0]));
        let observations = run();
        let collected = self
            .collect
            .clone()
            .map(|spec| {
                worker
                    .supervisor
                    .run(&process::for_worker(spec, worker), Limits::NONE)
            })
            .transpose();
        *lock(&worker.lcov) = None;
        let (mut observations, collected) = (observations?, collected?);
        for (seen, task) in observations.iter_mut().zip(tasks) {
            seen.lcov = fs::read(file(task)).ok();
            seen.remarks.extend(
                collected
                    .iter()
                    .map(|finished| finished.stdout_text() + &finished.stderr_text()),
            );
        }
        Ok(observations)
    }
}

/// Runs each kept test to see what it covers, and which source files none loads. The working copy must
/// not be instrumented.
pub fn measure(
    original: &Original,
    settings: &Lcov,
    subject: &Subject,
) -> Result<(Coverage, Vec<String>)> {
    let Original {
        language,
        pool,
        baseline,
    } = original;
    let root = format!("{}/", language.root().display());
    pool.events
        .stage("measuring coverage", Some(baseline.kept.len()));
    let conditions = Conditions {
        purpose: Purpose::Lcov,
        ..baseline.conditions()
    };
    let tracefiles = Mutex::new(Tracefiles::new(pool.len()));
    // One worker, since all would write the same file.
    let read = pool.run_on_the_original(
        &pool.workers[..1],
        &baseline.kept,
        conditions,
        pool.events,
        |test, seen| {
            let name = settings.file.replace(Lcov::TEST, &pool.test(test).name);
            let Some(written) = seen.lcov else {
                return Err(NoLcovFile {
                    place: settings.place.clone(),
                    test: pool.test(test).name.clone(),
                    file: name,
                    printed: seen.remarks,
                }
                .into());
            };
            lock(&tracefiles).add(
                test,
                &String::from_utf8_lossy(&written).replace(&root, ""),
                &name,
            )
        },
    )?;
    read.into_iter().collect::<Result<()>>()?;
    let sources = markable_files(&subject.pristine.path_of(&subject.root), &subject.config);
    let tracefiles = lock(&tracefiles);
    Ok((tracefiles.coverage(), tracefiles.unloaded(sources)))
}
