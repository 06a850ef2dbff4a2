//! Java, with JUnit, as Maven or Gradle builds it or as a plain folder.

mod build;
mod build_tool;
mod calls;
mod compiler;
mod constants;
mod draft;
mod driver;
pub mod export;
mod files;
mod grammar;
mod instrument;
mod jdk;
mod jvm;
mod jvms;
pub mod lab;
mod language;
mod library;
mod modules;
mod own_tests;
mod package;
mod patterns;
mod proofs;
mod rebuild;
mod structure;
mod student;
mod variants;
mod viability;
mod weave;

use std::collections::BTreeSet;

use build_tool::BuildTool;
pub use draft::offers;
pub use files::{MANIFESTS, is_project, sources, uses_junit};
pub use grammar::JAVA;
use jdk::Jdk;
pub use package::PACKAGES;

use super::{Need, Project, StudentCopies};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;
use crate::subject::{Folder, Layout, Subject};
use crate::suggest::Library;

pub struct JavaProject {
    jdk: Jdk,
    tool: BuildTool,
}

impl JavaProject {
    pub fn inspect(folder: &Folder) -> Result<JavaProject> {
        Ok(JavaProject {
            jdk: Jdk::find(&folder.root, &folder.scratch.supervisor)?,
            tool: BuildTool::of(&folder.root),
        })
    }
}

impl Project for JavaProject {
    fn layout(&self) -> Layout {
        Layout {
            top: self.tool.top.clone(),
            folders: BTreeSet::from([self.tool.top.clone()]),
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
        Ok(Box::new(language::Java::load(
            &self.jdk, &self.tool, subject, events,
        )?))
    }

    /// Only javac is run again, so no resource is copied.
    fn rebuilds(&self, file: &str) -> bool {
        file.ends_with(".java") && !file.ends_with("module-info.java")
    }

    fn generates_faults(&self) -> bool {
        true
    }

    fn library(&self, subject: &Subject, files: &[&str]) -> Result<Option<Box<dyn Library>>> {
        Ok(files
            .first()
            .map(|file| Box::new(library::Classes::around(subject, file)) as _))
    }

    fn toolchain(&self) -> Option<&str> {
        Some(&self.jdk.toolchain)
    }

    fn is_self_contained(&self) -> bool {
        self.tool.is_self_contained()
    }

    fn student_copies<'s>(
        &'s self,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Option<Box<dyn StudentCopies + 's>>> {
        let copies = lab::Copies::new(&self.jdk, &self.tool, subject, events)?;
        Ok(Some(Box::new(copies)))
    }
}
