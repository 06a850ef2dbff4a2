//! A lab's key. Its settings, its list of faults and its class list are the instructor's to edit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::clues::Clue;
use super::{FORMAT, KEY, Terms, draws, read_json, write_file, write_json, write_table};
use crate::domain::error::{Cause, Error, Result};
use crate::domain::fault::{Class, Fault};
use crate::domain::text;
use crate::report::table::{Table, row};
use crate::store;
use crate::suites::model;
use crate::suites::model::Frames;

pub const SETTINGS: &str = "lab.toml";
const BANK: &str = "faults.json";
pub const LIST: &str = "faults.csv";
const STUDENTS: &str = "students.csv";
/// What a class list may call the column that submissions are named after, best first.
const STUDENT_COLUMNS: [&str; 8] = [
    "student",
    "username",
    "login",
    "netid",
    "id",
    "student id",
    "name",
    "email",
];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub format: u32,
    /// Written as text, since a seed may be too large for a TOML integer.
    pub seed: String,
    /// How many of the held faults each student of the class list gets.
    pub per_student: usize,
    pub terms: Terms,
}

/// Every fault that the reference solution detects.
#[derive(Serialize, Deserialize)]
pub struct Bank {
    pub faults: Vec<Fault>,
    /// For each fault, how many tests of the instructor's pool reveal it.
    pub revealing: Vec<usize>,
    pub sources: BTreeMap<String, String>,
    /// By fault id. A lab of the first release has none.
    #[serde(default)]
    pub clues: BTreeMap<String, Clue>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Practice,
    Held,
    Spare,
}

const USES: [(&str, Use); 3] = [
    ("practice", Use::Practice),
    ("held", Use::Held),
    ("spare", Use::Spare),
];

pub struct Key {
    pub folder: PathBuf,
    pub settings: Settings,
    pub bank: Bank,
    /// For each fault of the bank.
    pub uses: Vec<Use>,
    pub students: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum KeyError {
    #[error("{} has changed since the lab was made, perhaps only in its line ends; restore it from a fresh copy of the lab", .0.display())]
    Changed(PathBuf),

    #[error("{} holds no lab's key; name the --out folder of `seed lab new`", .0.display())]
    NoKey(PathBuf),
    #[error("{} is damaged; get a fresh copy of the lab", .0.display())]
    Damaged(PathBuf),

    #[error("{file}: {cause}")]
    BadUses { file: String, cause: String },
    #[error("{file} has several columns; call the one that submissions are named after `student`")]
    NoStudentColumn { file: String },
    #[error("{file}: `{name}` is listed twice; give each student a name of their own")]
    StudentTwice { file: String, name: String },
    #[error("{file} lists no students; put one on each line")]
    NoStudents { file: String },
}

impl Cause for KeyError {}

impl Key {
    /// `lab` is the lab's folder, or the `key` folder in it.
    pub fn open(lab: &Path) -> Result<Key> {
        let folder = [lab.join(KEY), lab.to_owned()]
            .into_iter()
            .find(|folder| folder.join(SETTINGS).is_file());
        let folder = folder.ok_or_else(|| KeyError::NoKey(lab.to_owned()))?;
        let (path, shown) = (
            folder.join(SETTINGS),
            folder.join(SETTINGS).display().to_string(),
        );
        let text = text::read(&path, &shown)?;
        let format = text
            .parse::<toml::Table>()
            .ok()
            .and_then(|keys| keys.get("format")?.as_integer());
        store::refuse_format(&path, format.unwrap_or(0) as u32, FORMAT)?;
        let settings: Settings =
            toml::from_str(&text).map_err(|error| text::toml_error(&error, &shown, &text))?;
        let (bank, students) = (
            read_json::<Bank>(&folder.join(BANK))?,
            folder.join(STUDENTS),
        );
        if bank.revealing.len() != bank.faults.len()
            || !bank
                .faults
                .iter()
                .all(|fault| fault.applies_to(&bank.sources))
        {
            return Err(KeyError::Damaged(folder.join(BANK)).into());
        }
        let key = Key {
            uses: read_list(&folder.join(LIST), &bank)?,
            students: if students.exists() {
                read_class(&students)?
            } else {
                Vec::new()
            },
            folder,
            settings,
            bank,
        };
        refuse_changes(
            &key.folder.join(&key.settings.terms.subject),
            &key.bank.sources,
        )
        .map(|()| key)
    }

    pub fn write(&self) -> Result<()> {
        let settings = toml::to_string(&self.settings);
        let heading = "# After changing the budget or the strength (0 for all frames), run `seed lab refresh`.\n";
        write_file(
            &self.folder.join(SETTINGS),
            heading.to_owned() + &settings.unwrap_or_default(),
        )?;
        write_json(&self.folder.join(BANK), &self.bank)?;
        let rows = self.bank.faults.iter().enumerate().map(|(at, fault)| {
            let (place, used) = (
                fault.place(),
                USES.iter()
                    .find(|(_, own)| *own == self.uses[at])
                    .map(|(name, _)| *name),
            );
            row![
                fault.id,
                used,
                fault.class.map(Class::name),
                place.file,
                place.line,
                place.original,
                place.edit.replacement,
                self.bank.revealing[at]
            ]
        });
        write_table(
            &self.folder.join(LIST),
            &Table::new(
                "id, use, class, file, line, original, replacement, revealing_tests",
                rows,
            ),
        )?;
        if self.students.is_empty() {
            Ok(())
        } else {
            write_table(
                &self.folder.join(STUDENTS),
                &Table::new("student", self.students.iter().map(|student| row![student])),
            )
        }
    }

    /// The positions in the bank of the faults with this use, hardest first.
    pub fn with_use(&self, wanted: Use) -> Vec<usize> {
        self.uses
            .iter()
            .positions(|own| *own == wanted)
            .sorted_by_key(|&fault| self.bank.revealing[fault])
            .collect()
    }

    /// The faults that each of these students is graded on: without a class list, all that are held.
    pub fn draws(&self, students: &[String]) -> Vec<Vec<usize>> {
        let held = self.with_use(Use::Held);
        let count = if self.students.is_empty() {
            held.len()
        } else {
            self.settings.per_student.max(1)
        };
        draws::for_students(
            &held,
            count,
            students,
            self.settings.seed.parse().unwrap_or(0),
        )
    }
}

fn read_table(path: &Path, wanted: &[&str]) -> Result<(Frames, String)> {
    let (shown, wanted) = (
        path.display().to_string(),
        wanted.iter().map(ToString::to_string).collect_vec(),
    );
    let text = text::read(path, &shown)?;
    Ok((
        model::table(&text, &wanted).map_err(|error| error.in_file(&shown))?,
        shown,
    ))
}

fn column<'a>(table: &'a Frames, name: &str) -> Option<Vec<&'a str>> {
    let at = table
        .parameters
        .iter()
        .position(|parameter| parameter.name.eq_ignore_ascii_case(name))?;
    Some(
        table
            .frames
            .iter()
            .map(|frame| table.parameters[at].values[frame.values[at] as usize].trim())
            .collect(),
    )
}

/// Reads each fault's use from `faults.csv`. A fault whose row was deleted is spare.
fn read_list(path: &Path, bank: &Bank) -> Result<Vec<Use>> {
    let (table, shown) = read_table(path, &["id", "use"])?;
    let wrong = |cause: String| {
        Error::from(KeyError::BadUses {
            file: shown.clone(),
            cause,
        })
    };
    let (ids, typed) = column(&table, "id")
        .zip(column(&table, "use"))
        .ok_or_else(|| wrong("it needs the columns `id` and `use`".into()))?;
    if ids.contains(&"") {
        return Err(wrong("a row has no `id`; remove it".into()));
    } else if let Some(id) = ids.iter().duplicates().next() {
        return Err(wrong(format!("fault `{id}` has two rows; remove one")));
    }
    let mut uses = vec![Use::Spare; bank.faults.len()];
    for (id, typed) in ids.into_iter().zip(typed) {
        let fault = bank
            .faults
            .iter()
            .position(|fault| fault.id.eq_ignore_ascii_case(id));
        let fault = fault.ok_or_else(|| {
            wrong(format!(
                "`{id}` is not among the faults that the reference solution detects; remove its row"
            ))
        })?;
        let found = USES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(typed));
        uses[fault] = found
            .ok_or_else(|| {
                wrong(format!(
                    "fault `{id}` has the use `{typed}`; write practice, held or spare"
                ))
            })?
            .1;
    }
    if uses.contains(&Use::Held) {
        Ok(uses)
    } else {
        Err(wrong(
            "no fault is `held`, so there is nothing to grade".into(),
        ))
    }
}

/// A student's name in the form in which names are compared. macOS stores an accent in a file's name
/// apart from its letter.
pub fn comparable(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}

/// Reads a class list: a table with a column of students, or a name on each line.
pub fn read_class(path: &Path) -> Result<Vec<String>> {
    let shown = path.display().to_string();
    let text = text::read(path, &shown)?;
    let lines = text.split(['\n', '\r']).map(|line| {
        line.split([',', ';', '\t'])
            .map(|cell| cell.trim().trim_matches('"'))
            .collect_vec()
    });
    let heading = |cells: Vec<&str>| {
        STUDENT_COLUMNS
            .into_iter()
            .find(|name| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name)))
    };
    let names = match lines.clone().find_map(heading) {
        Some(name) => column(&read_table(path, &[name])?.0, name)
            .unwrap_or_default()
            .into_iter()
            .map(str::to_owned)
            .collect_vec(),
        None if text.contains([',', ';', '\t']) => {
            return Err(KeyError::NoStudentColumn { file: shown }.into());
        }
        None => lines.flatten().map(str::to_owned).collect(),
    };
    let names = names
        .into_iter()
        .filter(|name| !name.is_empty())
        .collect_vec();
    match names.iter().duplicates_by(|name| comparable(name)).next() {
        Some(name) => Err(KeyError::StudentTwice {
            file: shown,
            name: name.clone(),
        }
        .into()),
        None if names.is_empty() => Err(KeyError::NoStudents { file: shown }.into()),
        None => Ok(names.clone()),
    }
}

/// Fails if a source file differs from its stored text, since faults are edits at byte offsets in it.
pub fn refuse_changes(root: &Path, sources: &BTreeMap<String, String>) -> Result<()> {
    match sources
        .iter()
        .find(|(file, text)| fs::read(root.join(file)).ok().as_deref() != Some(text.as_bytes()))
    {
        Some((file, _)) => Err(KeyError::Changed(root.join(file)).into()),
        None => Ok(()),
    }
}
