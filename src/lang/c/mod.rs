//! C, as CMake, `make` or a `build` command builds it with gcc or a compiler that takes its flags.

mod build;
mod checker;
mod clauses;
mod compiler;
mod ctest;
mod directives;
mod files;
mod grammar;
mod instrument;
mod language;
mod program;
mod proofs;
mod viability;
mod weave;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use files::{CMAKE_LISTS, is_project, is_source, sources};

use super::{Need, Project};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;
use crate::operators::tree::Tree;
use crate::subject::{Layout, Subject};

pub struct CProject {
    root: PathBuf,
    /// Only a build shows the compiler and its flags.
    toolchain: OnceLock<String>,
}

impl CProject {
    pub fn new(root: &Path) -> CProject {
        CProject {
            root: root.to_owned(),
            toolchain: OnceLock::new(),
        }
    }
}

impl Project for CProject {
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
        let loaded = language::C::load(subject, events)?;
        self.toolchain
            .get_or_init(|| loaded.program.toolchain.clone());
        Ok(Box::new(loaded))
    }

    fn generates_faults(&self) -> bool {
        true
    }

    fn toolchain(&self) -> Option<&str> {
        self.toolchain.get().map(String::as_str)
    }

    fn is_self_contained(&self) -> bool {
        false
    }
}

/// As far as that can be done without the preprocessor.
pub fn parse(text: &str) -> Tree<'_> {
    directives::StandIn::of(text, None).parse(text)
}
