//! The languages that `seed` can seed, a folder each. The other modules hold what they share.

pub mod build_files;
mod c;
mod detect;
mod draft;
pub mod effects;
pub mod export;
mod exported_rows;
pub mod functions;
mod java;
pub mod lab;
pub mod labels;
pub mod package;
mod parsed;
mod php;
mod plain;
mod python;
pub mod rust;
mod sites;
mod skips;
mod students;
pub mod test_files;
mod walk;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

pub use detect::{cannot_generate, draft_unit, find};
pub use draft::DraftedUnit;
pub use rust::Selection;
use rust::lab::{StudentFile, StudentTests};
use serde::{Deserialize, Serialize};
pub use students::{StudentCopies, TestFile};

use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::key::Encode;
use crate::judge::Language;
use crate::subject::{Layout, Subject, Testing};
use crate::suggest::Library;

/// The flags that belong to one language or another. A run stores them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// None to tell it from the files.
    pub name: Option<Name>,
    pub rust: rust::Options,
    /// Python's interpreter.
    pub python: Option<PathBuf>,
    /// Whether faults are to be generated, if the user has said.
    pub generates: Option<bool>,
    pub testing: Testing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Name {
    Rust,
    Python,
    Java,
    C,
    Php,
}

impl Options {
    /// With no more tests built than those of one file, where the others would be dear.
    pub fn for_tests_in(mut self, file: &str) -> Options {
        if let Some(name) = file
            .strip_suffix(".rs")
            .and_then(|stem| stem.rsplit('/').next())
        {
            self.rust = self.rust.with_only_test(name);
        }
        self.testing.skipped.clear();
        self
    }
}

/// The other fields have a key of their own, or only choose a project, whose toolchain is in every key.
impl Encode for Options {
    fn encoded(&self) -> String {
        self.rust.encoded()
    }
}

/// What a language has learnt of a subject's folder, before anything is copied or built.
pub trait Project: Sync {
    fn layout(&self) -> Layout;

    /// Makes the first working copy, and builds the original in it as far as `need` requires.
    fn load<'s>(
        &'s self,
        subject: &'s Subject,
        need: Need,
        events: Events,
    ) -> Result<Box<dyn Language<'s> + 's>>;

    /// Otherwise its only faults are markers.
    fn generates_faults(&self) -> bool {
        false
    }

    /// The compiler's version, where the language itself does all the building.
    fn toolchain(&self) -> Option<&str> {
        None
    }

    /// Whether its files and toolchain say all that a build uses.
    fn is_self_contained(&self) -> bool {
        true
    }

    /// Whether a change to this file takes effect when a working copy is built again.
    fn rebuilds(&self, _file: &str) -> bool {
        true
    }

    /// The name of its executable, as far as that is known without a build.
    fn binary(&self) -> Option<&str> {
        None
    }

    /// What a lab must store in order to build the subject in the same way.
    fn selection(&self) -> Selection {
        Selection::default()
    }

    /// The public functions through which a test could reach these files, the first above all. None if the
    /// subject has no such thing.
    fn library(&self, _subject: &Subject, _files: &[&str]) -> Result<Option<Box<dyn Library>>> {
        Ok(None)
    }

    /// Makes all students' Rust files the subject's only tests. None if it is not a crate.
    fn use_student_tests(
        &mut self,
        _subject: &Subject,
        _files: &[StudentFile],
        _events: Events,
    ) -> Result<Option<Vec<StudentTests>>> {
        Ok(None)
    }

    /// For a language in which students' tests are not built together, but each in a copy of its own.
    fn student_copies<'s>(
        &'s self,
        _subject: &'s Subject,
        _events: Events,
    ) -> Result<Option<Box<dyn StudentCopies + 's>>> {
        Ok(None)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Plan,
    Tests,
}

/// Does the work of a helper process, if a language started this program as one.
pub fn as_helper(name: &str, words: &[OsString]) -> Option<io::Result<()>> {
    rust::as_helper(name, words)
}
