//! Asks the compiler which passages of `macro_rules!` the build expands. Each gets a `compile_error!` as its
//! mark. One mark may hide another, so those that have been reported are taken out and the rest are tried again.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Job, Key};
use crate::domain::error::Result;
use crate::lang::rust::compiler::Depth;
use crate::lang::rust::doctests;
use crate::lang::rust::sources::{Dependents, Source};
use crate::lang::rust::weave::{Woven, Wrap, weave};
use crate::operators::survey::words;
use crate::subject::Tree;

/// Which of some passages are expanded, and where.
pub struct Expanded {
    /// Those that no crate or doctest expands.
    pub never: BTreeSet<Key>,
    /// Crates, as [`Dependents`] numbers them, that between them expand all the others, doctests aside.
    pub crates: BTreeSet<usize>,
}

fn mark((source, passage): Key) -> String {
    format!("seed-expanded-{source}-{passage}.")
}

impl Job<'_> {
    pub fn expanded(
        self,
        tree: &Tree,
        dependents: &Dependents,
        mut open: BTreeSet<Key>,
    ) -> Result<Expanded> {
        let mut crates = self.find_marks(tree, dependents, dependents.seeded(), &mut open)?;
        // A macro that stays in its crate, and that only the tests there expand, is test code.
        let (mut open, mut never): (BTreeSet<Key>, BTreeSet<Key>) =
            open.into_iter().partition(|&(source, passage)| {
                let survey = &self.sources.files[source].survey;
                survey.macro_definitions[survey.passages[passage].definition].is_exported
            });
        let others = &dependents.all() - &dependents.seeded();
        crates.extend(self.find_marks(tree, dependents, others, &mut open)?);
        self.find_marks_in_doctests(&mut open)?;
        never.extend(open);
        Ok(Expanded { never, crates })
    }

    /// Takes out of `open` what the `wanted` crates expand. Returns the crates that were the first to.
    fn find_marks(
        self,
        tree: &Tree,
        dependents: &Dependents,
        mut wanted: BTreeSet<usize>,
        open: &mut BTreeSet<Key>,
    ) -> Result<BTreeSet<usize>> {
        let mut finders = BTreeSet::new();
        while !open.is_empty() && !wanted.is_empty() {
            let (marked, before) = (self.marked(open), open.len());
            let texts = Vec::from_iter(marked.iter().map(|(&at, own)| (at, &own.text)));
            let asked = (&wanted, Depth::Expansion);
            for (at, errors) in dependents.check(&self.cargo.workdir, tree, asked, &texts)? {
                // What only this crate expands is then left out, and counted.
                let Some(errors) = errors else {
                    self.cargo.workdir.require_room()?;
                    continue;
                };
                if errors.is_empty() {
                    wanted.remove(&at);
                }
                // A macro that refuses a mark as its argument has been given that passage too.
                for (path, offset) in errors.iter().flat_map(|error| &error.places) {
                    let source = self.position_of(tree, path);
                    let key = source.and_then(|source| marked.get(&source)?.owner_at(*offset));
                    if key.is_some_and(|key| open.remove(&key)) {
                        finders.insert(at);
                    }
                }
            }
            if open.len() == before {
                break;
            }
        }
        Ok(finders)
    }

    fn find_marks_in_doctests(self, open: &mut BTreeSet<Key>) -> Result<()> {
        let has_units = !self.cargo.workdir.subject.config.units.is_empty();
        if open.is_empty()
            || has_units
            || self.cargo.project.options.no_doctests
            || !self.may_document_macros()
        {
            return Ok(());
        }
        let cargo = self.cargo.for_rebuilds("passages")?;
        loop {
            let (marked, before) = (self.marked(open), open.len());
            for (&at, woven) in &marked {
                (cargo.workdir).write(&self.sources.files[at].file, &woven.text)?;
            }
            let report = doctests::report(&cargo)?;
            for source in marked.keys().map(|&at| &self.sources.files[at]) {
                cargo.workdir.write(&source.file, &source.text)?;
            }
            // Rustc also quotes whole lines of the source, which may hold other marks.
            open.retain(|&key| !report.contains(&format!("error: {}", mark(key))));
            if open.is_empty() || open.len() == before {
                return Ok(());
            }
        }
    }

    /// False if no documentation can name an exported macro, which saves compiling the doctests.
    fn may_document_macros(self) -> bool {
        let files = &self.sources.files;
        let names = Vec::from_iter(files.iter().flat_map(|source| {
            let definitions = source.survey.macro_definitions.iter();
            let exported = definitions.filter(|own| own.is_exported);
            exported.map(|own| &source.text[own.name.clone()])
        }));
        let names_one = |line: &str| {
            line.trim_start().starts_with("//") && words(line).any(|word| names.contains(&word))
        };
        files.iter().any(|Source { text, .. }| {
            ["doc =", "doc=", "/**", "/*!"]
                .iter()
                .any(|sign| text.contains(sign))
                || text.lines().any(names_one)
        })
    }

    /// The texts of the files that have any of these passages.
    fn marked(self, passages: &BTreeSet<Key>) -> BTreeMap<usize, Woven<Key>> {
        let by_file = passages.iter().copied().into_group_map_by(|key| key.0);
        let woven = |(at, keys): (usize, Vec<Key>)| {
            let Source { text, survey, .. } = &self.sources.files[at];
            let wrap = |key: Key| {
                let passage = &survey.passages[key.1];
                let error = format!("compile_error!({:?});", mark(key));
                let (rank, before, after) = match passage.code_start {
                    // The statement's `cfg` must hold for its mark too.
                    Some(start) => (1, text[passage.range.start..start].to_owned() + &error, ""),
                    None => (2, format!("{{{error}"), "}"),
                };
                Wrap {
                    range: passage.range.clone(),
                    rank,
                    before: Woven::plain(before).owned_by(key),
                    after: Woven::plain(after),
                    owner: None,
                }
            };
            let wraps = keys.into_iter().map(wrap).collect();
            (at, weave(text, 0..text.len(), wraps))
        };
        by_file.into_iter().map(woven).collect()
    }
}
