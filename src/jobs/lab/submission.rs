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
use super::starters::Role;
use crate::domain::text;
use crate::domain::text::counted;
use crate::store;
use crate::subject::config::Unit;
use crate::suites::covering::{Request, Strength};
use crate::suites::model::{Frames, Model, ModelError, Reading};
use crate::suites::{covering, model};

pub const MOST_TESTS: usize = 10_000;
pub const NEGATIVE_MARK: char = '~';
const MOST_BYTES: u64 = 2 << 20;
const MOST_FILES: usize = 50;
const MOST_VALUE_BYTES: usize = 10_000;
/// The endings of documents, which are for the instructor to read and are not graded.
const DOCUMENTS: [&str; 6] = ["md", "pdf", "doc", "docx", "odt", "html"];
/// The endings of the files that count even inside the program's folder.
const TEST_ENDINGS: [&str; 7] = ["csv", "tsv", "txt", "tsl", "pict", "acts", "rs"];

/// A unit's position, and a value for each of its parameters.
pub type Row = (usize, Vec<String>);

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
        let wanted = units
            .iter()
            .flat_map(|unit| &unit.frames.parameters)
            .map(|parameter| parameter.name.clone())
            .unique()
            .collect_vec();
        let is_table = ending == "csv" || ending == "tsv";
        let frames = if is_table {
            model::table(&text, &wanted).map(without_negative_marks)
        } else {
            suite_of(&shown, &text, &wanted, strength)
        };
        let rows = rows_of(&frames.map_err(|error| error.located(&shown))?, name, units)
            .map_err(|cause| format!("{shown}: {cause}"))?;
        self.rows.extend(rows);
        Ok(())
    }
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
}

/// Drops the `~` that `seed cover` and PICT print before a negative value.
fn without_negative_marks(mut table: Frames) -> Frames {
    let values = table
        .parameters
        .iter_mut()
        .flat_map(|parameter| &mut parameter.values);
    values
        .filter(|value| value.starts_with(NEGATIVE_MARK))
        .for_each(|value| _ = value.remove(0));
    table
}

fn suite_of(
    file: &str,
    text: &str,
    wanted: &[String],
    strength: Strength,
) -> Result<Frames, ModelError> {
    suite_of_model(
        &Model::read(
            text,
            &Reading {
                wanted,
                file,
                ..Reading::default()
            },
        )?,
        strength,
    )
}

/// The rows that `seed cover` prints for the model.
pub fn suite_of_model(model: &Model, strength: Strength) -> Result<Frames, ModelError> {
    let Strength::Of(strength) = strength else {
        return Ok(model.frames(model.rows(MOST_TESTS)?));
    };
    let sizes = model
        .inputs()
        .map(|at| model.columns[at].values.len())
        .sorted()
        .rev();
    if sizes.take(strength).fold(1, usize::saturating_mul) > MOST_TESTS {
        return Err(ModelError::whole_file(format!(
            "its suite would have over {MOST_TESTS} tests; use fewer values"
        )));
    }
    let request = Request {
        strength: Strength::Of(strength.min(model.inputs().count())),
        effort: 1.0,
        seed: 1,
    };
    Ok(model.frames(covering::cover(model, request, &[])?.rows))
}

/// A row belongs to the unit that its `unit` cell names, else to the one that the file is named
/// after, else to the one whose parameters it has.
pub fn rows_of(frames: &Frames, file: &Path, units: &[Unit]) -> Result<Vec<Row>, String> {
    let is_same = |a: &str, b: &str| a.trim().to_lowercase() == b.trim().to_lowercase();
    let column = |name: &str| {
        frames
            .parameters
            .iter()
            .position(|own| is_same(&own.name, &format!("{name} (parameter)")))
            .or(frames
                .parameters
                .iter()
                .position(|own| is_same(&own.name, name)))
    };
    let columns = |unit: &Unit| -> Result<Vec<Option<usize>>, String> {
        let used = unit.used_parameters();
        let of = |(at, parameter): (usize, &model::Parameter)| match (
            used.contains(&at),
            column(&parameter.name),
        ) {
            (false, _) => Ok(None),
            (true, Some(column)) => Ok(Some(column)),
            (true, None) => {
                let names = used
                    .iter()
                    .map(|&at| &unit.frames.parameters[at].name)
                    .join(", ");
                Err(format!(
                    "there is no `{}`; unit `{}` needs {names}",
                    parameter.name, unit.name
                ))
            }
        };
        unit.frames.parameters.iter().enumerate().map(of).collect()
    };
    let layouts = units.iter().map(columns).collect_vec();
    let named = |name: &str| units.iter().position(|unit| is_same(&unit.name, name));
    let fit = |at: &usize| {
        (
            layouts[*at].is_ok(),
            units[*at]
                .frames
                .parameters
                .iter()
                .filter(|parameter| column(&parameter.name).is_some())
                .count(),
        )
    };
    let nearest = (0..units.len()).max_set_by_key(fit);
    let unit_of_file = match named(&file.file_stem().unwrap_or_default().to_string_lossy()) {
        Some(unit) => Ok(unit),
        None if nearest.len() == 1 || layouts[nearest[0]].is_err() => Ok(nearest[0]),
        None => Err(format!(
            "it fits several units; name the file after one: {}",
            nearest.iter().map(|&at| &units[at].name).join(", ")
        )),
    };
    let unit_column = frames
        .parameters
        .iter()
        .position(|own| is_same(&own.name, "unit"))
        .filter(|_| units.len() > 1);
    // A parameter may be called `unit` too. Then the column picks units only if all its cells name one.
    let unit_column = unit_column.filter(|at| {
        !layouts.iter().flatten().flatten().flatten().contains(at)
            || frames.parameters[*at]
                .values
                .iter()
                .all(|name| named(name).is_some())
    });
    let row = |frame: &model::Frame| {
        let value = |at: usize| &frames.parameters[at].values[frame.values[at] as usize];
        let unit = match unit_column.map(value) {
            Some(name) => named(name).ok_or_else(|| {
                format!(
                    "there is no unit `{name}`; the units are {}",
                    units.iter().map(|unit| &unit.name).join(", ")
                )
            })?,
            None => unit_of_file.clone()?,
        };
        let values = layouts[unit]
            .as_ref()?
            .iter()
            .map(|column| column.map(value).cloned().unwrap_or_default())
            .collect_vec();
        if values
            .iter()
            .all(|value| value.len() <= MOST_VALUE_BYTES && !value.contains('\0'))
        {
            Ok((unit, values))
        } else {
            Err(format!(
                "a value has a zero byte, or more than {MOST_VALUE_BYTES} bytes"
            ))
        }
    };
    frames.frames.iter().map(row).collect()
}
