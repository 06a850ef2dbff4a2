//! A copy of the subject without its markers or tests, and the faults as edits of that copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::write_file;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{At, Result};
use crate::domain::fault::Fault;
use crate::domain::text::Lines;
use crate::lang::rust::lab as rust;
use crate::markers;
use crate::subject::{self, Subject, resolved};

#[derive(Default)]
pub struct Stripped {
    /// The whole copy, with whatever the subject needs from beside it. Absolute, as all paths here are.
    pub top: PathBuf,
    /// The copy of the subject's own folder.
    pub root: PathBuf,
    /// The text of each marker that was removed.
    pub markers: Vec<String>,
    /// The text of the tests that were removed from each file.
    pub tests: Vec<String>,
    /// The files that were searched for markers and tests.
    sources: BTreeSet<PathBuf>,
    /// For each file that was changed, its original text and what was taken out of it, in order.
    changed: BTreeMap<PathBuf, (String, Vec<Edit>)>,
}

impl Stripped {
    /// Copies the subject into `top` without its markers, or the tests inside its sources.
    pub fn copy(subject: &Subject, top: &Path) -> Result<Stripped> {
        let root = subject.copy_into(top)?;
        let mut copy = Stripped {
            top: top.canonicalize().at(top)?,
            root: root.canonicalize().at(&root)?,
            ..Stripped::default()
        };
        // A marker outside `sources` is no fault, but may still tell where one is.
        let mut paths = BTreeSet::new();
        for (folder, config) in [
            (&copy.top, &Default::default()),
            (&copy.root, &subject.config),
        ] {
            let files = subject::markable_files(folder, config);
            paths.extend(files.iter().map(|file| folder.join(file)));
        }
        paths.into_iter().try_for_each(|path| copy.strip(path))?;
        Ok(copy)
    }

    /// A file that is not UTF-8 is left as it is, and does not count as a source.
    fn strip(&mut self, path: PathBuf) -> Result<()> {
        let Ok(text) = String::from_utf8(fs::read(&path).at(&path)?) else {
            return Ok(());
        };
        let file = path.to_string_lossy();
        let removed = |edit: &Edit| text[edit.range.clone()].to_owned();
        let mut edits = markers::removals(&file, &text);
        self.markers.extend(edits.iter().map(removed));
        if rust::is_source(&file) {
            let tests = rust::unit_tests(&text);
            self.tests
                .push(tests.iter().map(|test| removed(test) + "\n").collect());
            edits.extend(tests);
        }
        // Where removals nest, as a marker in a test does, keep only the outer one.
        edits.sort_by_key(|edit| (edit.range.start, std::cmp::Reverse(edit.range.end)));
        edits.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        if !edits.is_empty() {
            write_file(&path, edited(&text, &edits))?;
            self.changed.insert(path.clone(), (text, edits));
        }
        self.sources.insert(path);
        Ok(())
    }

    pub fn is_source(&self, path: &Path) -> bool {
        self.sources.contains(path)
    }

    /// The text that a file had, if something was taken out of it.
    pub fn original(&self, path: &Path) -> Option<&str> {
        Some(&self.changed.get(path)?.0)
    }

    /// The same fault, with its offsets and lines adjusted for what was removed.
    pub fn moved(&self, mut fault: Fault) -> Result<Fault> {
        for change in &mut fault.changes {
            let path = resolved(&self.root.join(&change.file));
            let Some((original, removals)) = self.changed.get(&path) else {
                continue;
            };
            let moved = |offset: usize| {
                let before = removals
                    .iter()
                    .take_while(|removal| removal.range.start < offset);
                before.fold(offset, |moved, removal| {
                    moved + removal.replacement.len()
                        - (removal.range.end.min(offset) - removal.range.start)
                })
            };
            // A marker alone on its line was removed with its indentation; the fault's code needs that.
            let start = change.edit.range.start;
            let indentation = removals
                .iter()
                .find(|removal| removal.range.start < start && start < removal.range.end);
            change.edit.replacement.insert_str(
                0,
                indentation.map_or("", |removal| &original[removal.range.start..start]),
            );
            change.edit.range = moved(change.edit.range.start)..moved(change.edit.range.end);
            change.edit.replacement = markers::unmarked(&change.edit.replacement).into_owned();
            let text = fs::read_to_string(&path).at(&path)?;
            let text = markers::lexer::with_line_feeds(&change.file, &text);
            change.line = Lines::new(&text).number(change.edit.range.start);
        }
        Ok(fault)
    }
}
