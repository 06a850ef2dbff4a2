//! A subject in any language: its faults are markers, `build` in `seed.toml` builds it, and its
//! tests are commands or requests.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Need, Project, rust};
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::template::Piece;
use crate::judge::{Attempt, BuildKey, DoesNotBuild, Language, Runner, Runners};
use crate::os::End;
use crate::runners::{self, Build};
use crate::subject::{Layout, Subject, Workdir};

pub struct PlainProject {
    root: PathBuf,
}

struct Plain<'s> {
    workdir: Workdir<'s>,
}

#[derive(Debug, thiserror::Error)]
#[error("seed.toml gives no tests; add a `test` command, or a `[[unit]]` with a `command`")]
struct NoTests;

impl Cause for NoTests {}

impl PlainProject {
    pub fn new(root: &Path) -> PlainProject {
        PlainProject {
            root: root.to_owned(),
        }
    }
}

impl Project for PlainProject {
    fn layout(&self) -> Layout {
        Layout {
            top: self.root.clone(),
            folders: BTreeSet::from([self.root.clone()]),
            build_output: None,
            is_left_out: |_| false,
            // The `build` command may well be Rust's.
            settings: rust::settings_above(&self.root),
            named_in_sources: |_, _| BTreeSet::new(),
        }
    }

    fn load<'s>(
        &'s self,
        subject: &'s Subject,
        need: Need,
        events: Events,
    ) -> Result<Box<dyn Language<'s> + 's>> {
        let mut plain = Plain {
            workdir: Workdir::create(subject, "original", None)?,
        };
        if need == Need::Tests {
            events.stage(format!("building {}", subject.name), None);
            let time = plain.build_original()?;
            plain.workdir.limit_builds(time);
        }
        Ok(Box::new(plain))
    }
}

impl Plain<'_> {
    /// Returns the time that it took.
    fn run_build(&self) -> Result<Attempt<Duration>> {
        let workdir = &self.workdir;
        let Some(words) = &workdir.subject.config.build else {
            return Ok(Ok(Duration::ZERO));
        };
        let finished = workdir.run_build(&self.command(words), |_| false)?;
        let message = match finished.end {
            _ if finished.succeeded() => return Ok(Ok(finished.time)),
            End::OutOfTime => Workdir::BUILD_TIMED_OUT.to_owned(),
            _ => finished.stdout_text() + &finished.stderr_text(),
        };

        Ok(Err(DoesNotBuild(workdir.in_users_paths(&message))))
    }

    fn build_original(&self) -> Result<Duration> {
        self.run_build()?
            .map_err(|DoesNotBuild(message)| self.workdir.original_does_not_build(message))
    }
}

impl<'s> Build<'s> for Plain<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.workdir
    }

    fn binary(&self) -> std::result::Result<String, &'static str> {
        Err("has none")
    }

    fn call_runner(&self, _: usize, _: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        unreachable!("a `call` is refused when the project is found")
    }
}

impl<'s> Language<'s> for Plain<'s> {
    fn root(&self) -> PathBuf {
        self.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.workdir.subject.read(file)
    }

    /// Some tools, Python among them, tell versions of a file apart by whole seconds.
    fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.root().join(file);
        let before = fs::metadata(&path)
            .and_then(|found| found.modified())
            .at(&path)?;
        self.workdir.write(file, text)?;
        let later = SystemTime::now().max(before + Duration::from_secs(1));
        fs::File::open(&path)
            .and_then(|file| file.set_modified(later))
            .at(&path)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        Ok(self.run_build()?.map(drop))
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        let runners = runners::configured(self)??;
        if runners.is_empty() {
            return Err(NoTests.into());
        }
        self.workdir.isolation.take_snapshot(std::iter::empty())?;
        Ok(Ok(runners::in_workdir(runners, self, false)))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        let mut workdir = Workdir::create(self.workdir.subject, name, None)?;
        workdir.build_limits = self.workdir.build_limits;
        let copy = Plain { workdir };
        // Built now, so that each fault's build has only its own files to do.
        copy.build_original()?;
        Ok(Box::new(copy))
    }

    fn build_key(&self) -> BuildKey {
        rust::build_key(&rust::Options::default(), &self.root())
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        self.workdir.subject.markers(|_| true, events)
    }
}
