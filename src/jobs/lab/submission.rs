//! What a student hands in: models, tables of rows and Rust tests. Nothing in it can stop a run;
//! whatever is wrong becomes a note.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::SUBJECT;
use super::given::{Given, Provenance};
use super::leftovers::{ending, is_backup};
use super::rows::{self, MOST_TESTS, Row};
use super::starters::Role;
use crate::domain::text;
use crate::domain::text::counted;
use crate::store;
use crate::subject::config::Unit;
use crate::suites::covering::Strength;

const MOST_BYTES: u64 = 2 << 20;
const MOST_FILES: usize = 50;
/// The endings of documents, which are for the instructor to read and are not graded.
const DOCUMENTS: [&str; 6] = ["md", "pdf", "doc", "docx", "odt", "html"];
/// The endings of the files that count even inside the program's folder.
const TEST_ENDINGS: [&str; 7] = ["csv", "tsv", "txt", "tsl", "pict", "acts", "rs"];

#[derive(Default)]
pub struct Submission {
    pub rows: BTreeSet<Row>,
    /// The path within the submission and the text of each Rust file.
    pub rust: Vec<(PathBuf, String)>,
    pub notes: Vec<String>,
}

/// Reads the submissions of one lab.
pub struct Reader<'a> {
    pub units: &'a [Unit],
    pub strength: Strength,
    pub given: &'a Given,
    /// Whether a file that is named outright is tried even if it is the handout's own.
    pub is_practice: bool,
}

/// A file that was handed in.
struct File {
    entry: DirEntry,
    /// Its path within the submission.
    name: PathBuf,
    provenance: Provenance,
}

impl Reader<'_> {
    /// Each of `paths` is a file or a folder.
    pub fn read(&self, paths: &[PathBuf]) -> Submission {
        let (mut own, mut returned) = (Vec::new(), Vec::new());
        for file in paths.iter().flat_map(|path| self.files_in(path)) {
            if file.provenance == Provenance::Student || self.is_practice && file.entry.depth() == 0
            {
                own.push(file);
            } else {
                returned.push(file);
            }
            if own.len() > MOST_FILES {
                break;
            }
        }
        let bytes: u64 = own
            .iter()
            .filter(|file| !DOCUMENTS.contains(&&*ending(&file.name)))
            .filter_map(|file| Some(file.entry.metadata().ok()?.len()))
            .sum();
        if own.len() > MOST_FILES || bytes > MOST_BYTES {
            return Submission::refused(format!(
                "the submission is too large: it may have {MOST_FILES} files and {} MiB",
                MOST_BYTES >> 20
            ));
        }
        let mut submission = Submission::default();
        for File {
            entry,
            name,
            provenance,
        } in &own
        {
            let added = if entry.file_type().is_file() {
                submission.add(entry.path(), name, self.units, self.strength)
            } else {
                Err(format!("{} is not a plain file", name.display()))
            };
            submission.notes.extend(added.err());
            if let Provenance::Unchanged(role @ (Role::Starter | Role::Model(_))) = provenance {
                submission.notes.push(unchanged(name, *role));
            }
        }
        if submission.rows.len() > MOST_TESTS {
            return Submission::refused(format!(
                "the submission is too large: it has {}, and may have {MOST_TESTS}",
                counted(submission.rows.len(), "row")
            ));
        }
        submission.explain_returned(&returned);
        if submission.rows.is_empty() && submission.rust.is_empty() && submission.notes.is_empty() {
            return Submission::refused(if returned.is_empty() {
                "the submission is empty: it has no model, table or Rust tests".into()
            } else {
                "the submission has only the handout's files, unchanged".into()
            });
        }
        submission
    }

    /// Leaves out what tools write by themselves. Links are not followed: one could lead to the key.
    fn files_in(&self, top: &Path) -> impl Iterator<Item = File> {
        let is_by_a_tool = |path: &Path| {
            is_hidden(path) || path.ends_with("target") || is_backup(path) || store::is_result(path)
        };
        let walk = WalkDir::new(top)
            .follow_root_links(false)
            .sort_by(|a, b| a.file_name().cmp(b.file_name()))
            .into_iter()
            .filter_entry(move |entry| entry.depth() == 0 || !is_by_a_tool(entry.path()));
        let entries = walk.flatten().filter(|entry| !entry.file_type().is_dir());
        let files = entries.map(move |entry| {
            let name = match entry.path().strip_prefix(top) {
                Ok(name) if entry.depth() > 0 => name.to_owned(),
                _ => entry.file_name().into(),
            };
            let is_small = entry
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() <= MOST_BYTES);
            let content = is_small.then(|| fs::read(entry.path()).ok()).flatten();
            File {
                provenance: self.given.provenance(entry.path(), content.as_deref()),
                entry,
                name,
            }
        });
        // Building the program leaves files of every kind in its folder.
        files.filter(|file| {
            let is_in_program = file.name.iter().rev().skip(1).contains(OsStr::new(SUBJECT));
            !is_in_program || TEST_ENDINGS.contains(&&*ending(&file.name))
        })
    }
}

fn unchanged(name: &Path, role: Role) -> String {
    let remedy = if role == Role::Starter {
        ""
    } else {
        "; to hand it in as it is, rename it"
    };
    format!(
        "{} is the handout's, unchanged, and so earns no marks{remedy}",
        name.display()
    )
}

impl Submission {
    pub fn refused(note: String) -> Submission {
        Submission {
            notes: vec![note],
            ..Submission::default()
        }
    }

    /// Adds a note for each of the handout's files that the student may have meant to count.
    fn explain_returned(&mut self, returned: &[File]) {
        let mut units: BTreeSet<usize> = self.rows.iter().map(|(unit, _)| *unit).collect();
        for File {
            name, provenance, ..
        } in returned.iter().sorted_by_key(|file| file.entry.depth())
        {
            match *provenance {
                Provenance::Unchanged(role @ Role::Model(unit)) if units.insert(unit) => {
                    self.notes.push(unchanged(name, role));
                }
                Provenance::EditedProgram => self.notes.push(format!(
                    "{} is part of the program, so changes to it do not count; put tests in a file of their own",
                    name.display()
                )),
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        path: &Path,
        name: &Path,
        units: &[Unit],
        strength: Strength,
    ) -> Result<(), String> {
        let (shown, ending) = (name.display().to_string(), ending(name));
        if DOCUMENTS.contains(&&*ending) {
            return Ok(());
        } else if matches!(&*ending, "xls" | "xlsx" | "ods" | "zip") {
            return Err(format!(
                "{shown} cannot be read; hand in a CSV file or a plain folder"
            ));
        }
        let text = text::read(path, &shown).map_err(|error| error.to_string())?;
        if text.trim().is_empty() {
            return Err(format!("{shown} is empty"));
        } else if ending == "rs" {
            self.rust.push((name.to_owned(), text));
            return Ok(());
        } else if units.is_empty() {
            return Err(format!(
                "{shown}: this lab has no units to take rows; hand in Rust tests"
            ));
        }
        let (rows, notes) = rows::read(name, &text, units, strength)?;
        self.rows.extend(rows);
        self.notes.extend(notes);
        Ok(())
    }
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
}
