//! Rust, as cargo builds it.

mod benchmarks;
mod calls;
mod cargo;
mod cargo_config;
mod catalogue;
mod compiler;
mod constants;
mod dependency_cache;

mod doctests;
mod draft;
mod evaluation;
pub(super) mod export;
pub(super) mod functions;
pub(super) mod init;
pub mod lab;
mod language;
mod library;
mod libtest;
mod marked;
pub mod mutants_config;
mod neighbours;
mod options;
mod outline;
mod package;
mod probe;
mod proc_macros;
mod project;
mod proofs;
mod runtime_build;
mod skips;
mod sources;
mod switch;
mod target_folder;
pub mod test_items;
mod tools;
mod weave;
#[allow(dead_code, reason = "shared with the runtime, which uses the rest")]
#[path = "runtime/wire.rs"]
mod wire;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use lab::{StudentFile, StudentTests};
pub use neighbours::settings_above;
pub use options::{Options, Selection, build_key, refuse_flags};
pub(super) use package::PACKAGES;
use project::CargoProject;

use super::{Need, Project};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;
use crate::subject::{Folder, Layout, Subject};
use crate::suggest::Library;

pub const MANIFEST: &str = "Cargo.toml";

pub fn inspect(folder: &Folder, options: &Options) -> Result<Box<dyn Project>> {
    let project = CargoProject::inspect(&folder.root, options, &folder.scratch.supervisor)?;
    Ok(Box::new(project))
}

impl Project for CargoProject {
    fn layout(&self) -> Layout {
        Layout {
            top: self.workspace_root.clone(),
            folders: self.folders.clone(),
            build_output: Some(self.target_directory.clone()),
            is_left_out: |_| false,
            settings: neighbours::settings(self),
            named_in_sources: neighbours::named_in_sources,
        }
    }

    /// Even a plan needs a build, which shows what is compiled and how.
    fn load<'s>(
        &'s self,
        subject: &'s Subject,
        _: Need,
        events: Events,
    ) -> Result<Box<dyn Language<'s> + 's>> {
        Ok(Box::new(language::Rust::load(self, subject, events)?))
    }

    fn generates_faults(&self) -> bool {
        true
    }

    fn toolchain(&self) -> Option<&str> {
        Some(&self.toolchain)
    }

    fn binary(&self) -> Option<&str> {
        let mut targets = self.seeded.iter().flat_map(|package| &package.targets);
        let plain = targets.find(|target| target.is_bin() && target.required_features.is_empty());
        self.default_run().or(plain.map(|target| &*target.name))
    }

    fn selection(&self) -> Selection {
        Selection {
            packages: self
                .seeded
                .iter()
                .map(|package| package.name.to_string())
                .collect(),
            features: self.options.features.clone(),
            cargo_flags: self.options.flags.clone(),
        }
    }

    fn library(&self, subject: &Subject, files: &[&str]) -> Result<Option<Box<dyn Library>>> {
        Ok(library::Crate::around(self, subject, files)?.map(|own| Box::new(own) as _))
    }

    fn use_student_tests(
        &mut self,
        subject: &Subject,
        files: &[StudentFile],
        events: Events,
    ) -> Result<Option<Vec<StudentTests>>> {
        lab::use_student_tests(self, subject, files, events).map(Some)
    }
}

/// `name` is the file name by which this program was started, and `words` are all its arguments.
pub fn as_helper(name: &str, words: &[OsString]) -> Option<io::Result<()>> {
    let (own, rest) = words.split_first()?;
    match name {
        tools::COMPILER => Some(tools::wrap_compiler(rest)),
        tools::RUNNER => Some(tools::capture_test(rest)),
        tools::LINKER => Some(tools::link_runtime(rest)),
        tools::STUBBER => Some(benchmarks::wrap_compiler(Path::new(own), rest)),
        _ => None,
    }
}
