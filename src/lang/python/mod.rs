//! Python, with pytest or unittest.

mod build;
mod draft;
pub mod export;
mod files;
mod grammar;
mod interpreter;
pub mod lab;
mod language;
mod library;
mod package;
mod runners;
mod session;
mod sessions;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use draft::offers;
pub use files::{MANIFEST, MANIFESTS, is_project, is_test, outweighs};
pub use grammar::PYTHON;
use interpreter::Interpreter;
pub use package::PACKAGES;

use super::{Need, Project, StudentCopies};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;
use crate::subject::{Folder, Layout, Subject};
use crate::suggest::Library;

pub struct PythonProject {
    root: PathBuf,
    interpreter: Interpreter,
}

impl PythonProject {
    /// `interpreter` is the one that the user has named.
    pub fn inspect(folder: &Folder, interpreter: Option<&Path>) -> Result<PythonProject> {
        Ok(PythonProject {
            root: folder.root.clone(),
            interpreter: Interpreter::find(&folder.root, interpreter, &folder.scratch.supervisor)?,
        })
    }
}

impl Project for PythonProject {
    fn layout(&self) -> Layout {
        Layout {
            top: self.root.clone(),
            folders: BTreeSet::from([self.root.clone()]),
            build_output: None,
            is_left_out: files::is_left_out,
            settings: files::settings_above(&self.root),
            named_in_sources: |_, _| BTreeSet::new(),
        }
    }

    fn load<'s>(
        &'s self,
        subject: &'s Subject,
        need: Need,
        events: Events,
    ) -> Result<Box<dyn Language<'s> + 's>> {
        Ok(Box::new(language::Python::load(
            &self.interpreter,
            subject,
            need,
            None,
            events,
        )?))
    }

    /// An extension module is not compiled again.
    fn rebuilds(&self, file: &str) -> bool {
        let compiled = [".c", ".cc", ".cpp", ".h", ".hpp", ".pxd", ".pyx", ".rs"];
        !compiled.iter().any(|ending| file.ends_with(ending))
    }

    fn generates_faults(&self) -> bool {
        true
    }

    fn library(&self, subject: &Subject, _: &[&str]) -> Result<Option<Box<dyn Library>>> {
        Ok(Some(Box::new(library::Modules::of(subject))))
    }

    fn toolchain(&self) -> Option<&str> {
        Some(&self.interpreter.toolchain)
    }

    fn student_copies<'s>(
        &'s self,
        subject: &'s Subject,
        _: Events,
    ) -> Result<Option<Box<dyn StudentCopies + 's>>> {
        Ok(Some(Box::new(lab::Copies::new(
            &self.interpreter,
            subject,
        )?)))
    }
}
