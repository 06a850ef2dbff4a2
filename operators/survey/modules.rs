//! The declarations that bring other files into a crate, and where rustc looks for those files.

use std::path::{Path, PathBuf};

/// A `mod name;`, or an `include!` among items.
#[derive(Debug)]
pub struct Module {
    /// Where it is declared.
    pub at: usize,
    /// The inline modules around it, outermost first.
    pub within: Vec<ModuleName>,
    pub name: ModuleName,
}

#[derive(Clone, Debug)]
pub enum ModuleName {
    Plain(String),
    /// As `#[path]` or `include!` gives it.
    Path(String),
}

impl Module {
    /// The files that it may be, given the one that declares it. That `owns_folder` if it is a crate's root, a
    /// `mod.rs` or named by a path; the modules of any other are in a folder of its own name.
    pub fn files(&self, parent: &Path, owns_folder: bool) -> Vec<PathBuf> {
        let mut path = parent.with_file_name("");
        let mut stem = parent.file_stem().filter(|_| !owns_folder);
        for name in self.within.iter().chain([&self.name]) {
            let stem = stem.take();
            match name {
                ModuleName::Plain(name) => path.extend(stem.into_iter().chain([name.as_ref()])),
                ModuleName::Path(given) => path.push(given),
            }
        }
        match self.name {
            ModuleName::Plain(_) => vec![path.with_extension("rs"), path.join("mod.rs")],
            ModuleName::Path(_) => vec![path],
        }
    }
}
