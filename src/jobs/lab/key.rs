//! A lab's key. Its settings, its list of faults and its class list are the instructor's to edit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::clues::Clue;
use super::roster::Roster;
use super::{
    FORMAT, KEY, Terms, draws, read_json, read_table, write_file, write_json, write_table,
};
use crate::domain::error::{Cause, Error, Result};
use crate::domain::fault::{Class, Fault};
use crate::domain::text;
use crate::report::table::{Table, row};
use crate::store;

pub const SETTINGS: &str = "lab.toml";
const BANK: &str = "faults.json";
pub const LIST: &str = "faults.csv";
const STUDENTS: &str = "students.csv";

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
    pub class: Option<Roster>,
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
        let mut settings: Settings =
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
        settings.terms.complete(&bank.sources);
        let key = Key {
            uses: read_list(&folder.join(LIST), &bank)?,
            class: students
                .exists()
                .then(|| Roster::read(&students))
                .transpose()?,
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
        let write = |class: &Roster| write_table(&self.folder.join(STUDENTS), &class.only_ids());
        self.class.iter().try_for_each(write)
    }

    /// The names on its class list.
    pub fn students(&self) -> Vec<String> {
        let students = self.class.iter().flat_map(|class| &class.students);
        students.map(|student| student.name.clone()).collect()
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
        let count = if self.class.is_none() {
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

fn column<'a>(table: &'a Table, name: &str) -> Option<Vec<&'a str>> {
    let at = (table.header.iter()).position(|own| own.eq_ignore_ascii_case(name))?;
    Some(table.rows.iter().map(|row| row[at].trim()).collect())
}

/// Reads each fault's use from `faults.csv`. A fault whose row was deleted is spare.
fn read_list(path: &Path, bank: &Bank) -> Result<Vec<Use>> {
    let shown = path.display().to_string();
    let table = read_table(&text::read(path, &shown)?, &["id", "use"], &shown)?;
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
