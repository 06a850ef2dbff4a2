//! A copy of the subject without its markers or tests, and the faults as edits of that copy.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{KEY, grade, handout, key, write_file};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{At, Result};
use crate::domain::fault::Fault;
use crate::domain::text::Lines;
use crate::lang::rust::lab as rust;
use crate::markers;
use crate::os::files;
use crate::subject::{self, Subject};

pub struct Stripped {
    /// The copy of the subject's own folder.
    pub root: PathBuf,
    /// For each file, what was taken out of it, in order.
    removals: BTreeMap<String, Vec<Edit>>,
    originals: BTreeMap<String, String>,
}

impl Stripped {
    /// Copies the subject into `folder` without its markers and, with `without_unit_tests`, without
    /// the tests inside its sources.
    pub fn copy(subject: &Subject, folder: &Path, without_unit_tests: bool) -> Result<Stripped> {
        let (root, mut removals, mut originals) =
            (subject.copy_into(folder)?, BTreeMap::new(), BTreeMap::new());
        // A marker outside `sources` is no fault, but may still tell where one is.
        let mut files = subject::markable_files(&root, &Default::default());
        files.extend(subject::markable_files(&root, &subject.config));
        for file in files {
            let path = root.join(&file);
            let Ok(text) = String::from_utf8(fs::read(&path).at(&path)?) else {
                continue;
            };
            let mut edits = markers::removals(&file, &text);
            if without_unit_tests && rust::is_source(&file) {
                edits.extend(rust::unit_tests(&text));
            }
            // Where removals nest, as a marker in a test does, keep only the outer one.
            edits.sort_by_key(|edit| (edit.range.start, std::cmp::Reverse(edit.range.end)));
            edits.dedup_by(|inner, outer| inner.range.start < outer.range.end);
            if !edits.is_empty() {
                write_file(&path, edited(&text, &edits))?;
                removals.insert(file.clone(), edits);
                originals.insert(file, text);
            }
        }
        Ok(Stripped {
            root,
            removals,
            originals,
        })
    }

    /// Removes these paths, which are relative to the subject, and any earlier lab or grades in it.
    pub fn leave_out(&self, private: impl Iterator<Item = PathBuf>) {
        let signs = [
            format!("{KEY}/{}", key::SETTINGS),
            key::SETTINGS.into(),
            handout::DATA.into(),
            grade::TAG.into(),
        ];
        let folders = WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        let earlier = folders.filter(|folder| signs.iter().any(|sign| folder.join(sign).exists()));
        for path in Vec::from_iter(private.map(|path| self.root.join(path)).chain(earlier)) {
            if path != self.root {
                files::remove(&path);
            }
        }
    }

    /// The same fault, with its offsets and lines adjusted for what was removed.
    pub fn moved(&self, mut fault: Fault) -> Result<Fault> {
        for change in &mut fault.changes {
            let Some(removals) = self.removals.get(&change.file) else {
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
                indentation.map_or("", |removal| {
                    &self.originals[&change.file][removal.range.start..start]
                }),
            );
            change.edit.range = moved(change.edit.range.start)..moved(change.edit.range.end);
            change.edit.replacement = markers::unmarked(&change.edit.replacement).into_owned();
            let path = self.root.join(&change.file);
            change.line =
                Lines::new(&fs::read_to_string(&path).at(&path)?).number(change.edit.range.start);
        }
        Ok(fault)
    }
}
