//! Checks edited files in the crates that depend on them too, since that is where an exported macro is expanded.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Sources;
use crate::domain::error::Result;
use crate::lang::rust::compiler::{Compilation, CompileError, Depth};
use crate::subject::{Tree, Workdir};

/// The crates of the build that an edit of some files can change.
pub struct Dependents<'a> {
    sources: &'a Sources,
    /// Each comes after those that it uses.
    crates: Vec<&'a Compilation>,
}

/// What rustc said of each crate that it could check, by its number; None where it gave no answer.
pub type Answers = Vec<(usize, Option<Vec<CompileError>>)>;

impl<'a> Dependents<'a> {
    pub fn of(sources: &'a Sources, files: impl Iterator<Item = usize>) -> Dependents<'a> {
        let owners = files.map(|at| sources.files[at].compilation).unique();
        let owners = Vec::from_iter(owners.map(|at| &sources.compilations[at]));
        let is_repeated = |own: &Compilation| {
            !own.is_test() && sources.compilations.iter().any(|plain| plain.is(own))
        };
        let others = sources.whole_build.iter();
        let others = others.filter(|own| !own.runs_at_build_time() && !is_repeated(own));
        let mut left = Vec::from_iter(sources.compilations.iter().chain(others));
        let mut crates = Vec::<&Compilation>::new();
        while let Some(at) = (left.iter()).position(|own| !left.iter().any(|other| own.uses(other)))
        {
            let own = left.remove(at);
            if owners.iter().any(|owner| owner.has_root_of(own))
                || crates.iter().any(|other| own.uses(other))
            {
                crates.push(own);
            }
        }
        Dependents { sources, crates }
    }

    pub fn all(&self) -> BTreeSet<usize> {
        (0..self.crates.len()).collect()
    }

    /// The libraries and binaries that get faults, without their tests.
    pub fn seeded(&self) -> BTreeSet<usize> {
        let is_seeded = |own: &&Compilation| {
            let mut seeded = self.sources.compilations.iter();
            seeded.any(|other| std::ptr::eq(other, *own))
        };
        self.crates.iter().positions(is_seeded).collect()
    }

    /// Checks the `wanted` crates and those that they use, with these texts for some files. A crate is
    /// left out if one that it uses has errors.
    pub fn check(
        &self,
        workdir: &Workdir,
        tree: &Tree,
        (wanted, depth): (&BTreeSet<usize>, Depth),
        texts: &[(usize, impl AsRef<str>)],
    ) -> Result<Answers> {
        let (mut due, mut used) = (wanted.clone(), BTreeSet::new());
        for at in (0..self.crates.len()).rev() {
            if due
                .iter()
                .any(|&user| self.crates[user].uses(self.crates[at]))
            {
                due.insert(at);
                used.insert(at);
            }
        }
        self.sources.with_texts(workdir, tree, texts, || {
            let (mut answers, mut sound, mut broken) = (Answers::new(), Vec::new(), Vec::new());
            for at in due {
                let own = self.crates[at];
                if broken.iter().any(|&other| own.uses(other)) {
                    broken.push(own);
                    continue;
                }
                let depth = if used.contains(&at) {
                    Depth::Metadata
                } else {
                    depth
                };
                let errors = own.check_against(tree, &sound, depth, workdir.build_limits)?;
                match &errors {
                    Some(none) if none.is_empty() => sound.push(own),
                    _ => broken.push(own),
                }
                answers.push((at, errors));
            }
            Ok(answers)
        })
    }
}
