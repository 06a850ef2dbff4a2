//! PHP, with PHPUnit, commands or requests.

mod copy;
mod files;
mod grammar;
mod interpreter;
mod language;
mod phpunit;
mod session;
mod switch;
mod weave;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use files::{MANIFEST, is_project, sources};
pub use grammar::PHP;
use interpreter::Interpreter;

use super::{Need, Project};
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;
use crate::subject::config::ConfigError;
use crate::subject::{Folder, Layout, Subject};

pub struct PhpProject {
    root: PathBuf,
    interpreter: Interpreter,
}

impl PhpProject {
    pub fn inspect(folder: &Folder) -> Result<PhpProject> {
        let mut units = folder.config.units.iter();
        if let Some(call) = units.find(|unit| matches!(unit.action, Action::Call(_))) {
            return Err(ConfigError {
                place: call.place.clone(),
                cause: "a PHP unit cannot be a `call`; use a `command` or `requests`".into(),
            }
            .into());
        }
        Ok(PhpProject {
            root: folder.root.clone(),
            interpreter: Interpreter::find(&folder.root, &folder.scratch.supervisor)?,
        })
    }
}

impl Project for PhpProject {
    fn layout(&self) -> Layout {
        Layout {
            top: self.root.clone(),
            folders: BTreeSet::from([self.root.clone()]),
            build_output: None,
            is_left_out: files::is_left_out,
            settings: Vec::new(),
            named_in_sources: |_, _| BTreeSet::new(),
        }
    }

    fn load<'s>(
        &'s self,
        subject: &'s Subject,
        _: Need,
        events: Events,
    ) -> Result<Box<dyn Language<'s> + 's>> {
        let php = language::Php::load(&self.interpreter, subject, events)?;
        Ok(Box::new(php))
    }

    fn generates_faults(&self) -> bool {
        true
    }

    fn toolchain(&self) -> Option<&str> {
        Some(&self.interpreter.toolchain)
    }
}
