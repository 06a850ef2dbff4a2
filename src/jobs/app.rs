//! A subject that has been found and copied, with what its language knows of it.

use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::judge::{Language, Pool, Worker};
use crate::lang::{self, Need, Project};
use crate::store;
use crate::subject::{Folder, Subject};
use crate::suites::covering::listing::Scope;

pub struct App {
    pub subject: Subject,
    pub project: Box<dyn Project>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--test-arg is for a project's own tests, but seed.toml has units; put it in their `call` or `command`"
)]
struct ArgumentsForUnits;

impl Cause for ArgumentsForUnits {}

impl App {
    /// `name` is a built-in subject's name or a folder. Without a `scope`, its units have no tests.
    pub fn open(
        name: &str,
        options: &lang::Options,
        scope: Option<Scope>,
        context: &Context,
    ) -> Result<App> {
        let folder = Folder::open(name, scope, context)?;
        let project = lang::find(&folder, options)?;
        let testing = options.testing.clone();
        if !testing.arguments.is_empty() && !folder.config.units.is_empty() {
            return Err(ArgumentsForUnits.into());
        }
        let subject = Subject::copy(folder, &project.layout(), testing, &store::is_result)?;
        Ok(App { subject, project })
    }

    pub fn load(&self, need: Need, events: Events) -> Result<Box<dyn Language<'_> + '_>> {
        self.project.load(&self.subject, need, events)
    }

    pub fn workers(&self, count: usize) -> Result<Vec<Worker>> {
        let subject = &self.subject;
        let mut workers = Worker::create_all(count, &subject.scratch.path, subject.supervisor())?;
        for worker in &mut workers {
            worker.testing = subject.testing.clone();
        }
        Ok(workers)
    }

    pub fn warn_of_models(&self, events: Events) {
        self.subject
            .config
            .warnings
            .iter()
            .for_each(|warning| events.notice(warning));
    }
}

/// The tests of the original, which the language has built.
pub fn find_tests<'s>(
    language: &mut dyn Language<'s>,
    workers: &'s [Worker],
    events: Events<'s>,
) -> Result<Pool<'s>> {
    events.stage("finding the tests", None);
    Pool::discover(language.runners()??, workers, events)
}
