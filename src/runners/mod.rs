//! Runners that work for a subject in any language: commands, web requests, and a test command with
//! JUnit XML.

mod command;
mod http;
mod in_workdir;
mod junit;
pub mod lcov;
mod logs;
pub mod process;
pub mod rows;
mod test_command;

use std::ffi::OsString;

use command::CommandRunner;
use http::HttpRunner;
pub use http::Message;
pub use in_workdir::in_workdir;
use test_command::TestCommandRunner;

use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::template::Piece;
use crate::judge::{Attempt, Runner, Runners};
use crate::os::CommandSpec;
use crate::subject::Workdir;

/// What these runners need to know of one build of the subject.
pub trait Build<'s> {
    fn workdir(&self) -> &Workdir<'s>;

    /// One of the user's commands, set up to find this build.
    fn command(&self, words: &[String]) -> CommandSpec {
        let spec = CommandSpec::new(&words[0], self.workdir().root()).args(&words[1..]);
        CommandSpec {
            env: self.environment(),
            ..spec
        }
    }

    /// What any program that a test starts needs in order to find this build.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }

    /// The path that `{bin}` stands for. Fails with why there is none, after "it".
    fn binary(&self) -> std::result::Result<String, &'static str>;

    /// The words to put before that path in order to start it, such as an emulator's.
    fn launcher(&self) -> Vec<OsString> {
        Vec::new()
    }

    /// The runner of the `call` unit at this position.
    fn call_runner(&self, unit: usize, call: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>>;
}

/// The runners of the tests that `seed.toml` describes; none if it describes none.
pub fn configured<'s>(build: &dyn Build<'s>) -> Result<Attempt<Runners<'s>>> {
    let (config, mut runners) = (&build.workdir().subject.config, Runners::new());
    if let Some(test) = &config.test {
        runners.push(Box::new(TestCommandRunner::new(build, test)));
    }
    let is_web = |&unit: &usize| matches!(config.units[unit].action, Action::Requests(_));
    // Web units that follow each other share a server.
    for units in Vec::from_iter(0..config.units.len()).chunk_by(|a, b| is_web(a) && is_web(b)) {
        runners.push(match &config.units[units[0]].action {
            Action::Command(words) => Box::new(CommandRunner::new(build, units[0], words)?),
            Action::Requests(_) => Box::new(HttpRunner::new(build, units)?),
            Action::Call(call) => match build.call_runner(units[0], call)? {
                Ok(runner) => runner,
                Err(message) => return Ok(Err(message)),
            },
        });
    }
    Ok(Ok(runners))
}
