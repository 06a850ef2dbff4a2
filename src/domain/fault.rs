//! Faults, with their classes and ids.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::edit::Edit;

/// A fault class, by its number from 1. The first twelve are Thakor's (2008).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Class(u8);

/// What stands for the class of a fault that has none.
pub const MARKER: &str = "marker";
pub const PATCH: &str = "patch";

const DEFAULT_CLASSES: u8 = 12;
const CLASS_NAMES: [&str; 18] = [
    "relational",
    "condition",
    "arithmetic",
    "logical",
    "boolean",
    "method",
    "attribute",
    "bitwise",
    "variable",
    "integer",
    "arguments",
    "string",
    "statement",
    "body",
    "negation",
    "range",
    "variant",
    "literal",
];

impl Class {
    pub const ARGUMENTS: Class = Class(11);
    pub const STRING: Class = Class(12);
    pub const STATEMENT: Class = Class(13);
    pub const BODY: Class = Class(14);

    pub const fn numbered(number: u8) -> Class {
        assert!(number >= 1 && number as usize <= CLASS_NAMES.len());
        Class(number)
    }

    pub fn all() -> impl Iterator<Item = Class> {
        (1..=CLASS_NAMES.len() as u8).map(Class)
    }

    /// It is seeded only when asked for, so that the same flags keep drawing the same faults.
    pub fn is_opt_in(self) -> bool {
        self.0 > DEFAULT_CLASSES
    }

    /// From its number or its name, as a person typed it.
    pub fn parse(typed: &str) -> Option<Class> {
        Class::all()
            .find(|class| typed.parse() == Ok(class.0) || typed.eq_ignore_ascii_case(class.name()))
    }

    /// What the ids of its generated faults begin with, before a dash.
    pub fn prefix(self) -> &'static str {
        &self.name()[..3 + usize::from(self.is_opt_in())]
    }

    pub fn of_id(id: &str) -> Option<Class> {
        let (prefix, _) = id.split_once('-')?;
        Class::all().find(|class| prefix.eq_ignore_ascii_case(class.prefix()))
    }

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn name(self) -> &'static str {
        CLASS_NAMES[usize::from(self.0) - 1]
    }
}

/// An edit to one of the subject's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Relative to the subject's folder.
    pub file: String,
    pub line: usize,
    /// From 1; 0 for a patch, which is about whole lines.
    pub column: usize,
    pub original: String,
    pub edit: Edit,
}

/// `file:line:column`, as far as that is known.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column]
            .into_iter()
            .filter(|&number| number > 0)
            .try_for_each(|number| write!(f, ":{number}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub id: String,
    /// Unknown for a hand-placed marker, and for a patch.
    pub class: Option<Class>,
    /// Never empty. Tables show the first.
    pub changes: Vec<Change>,
}

impl Fault {
    /// A fault that was found rather than seeded, and so has no edit. The error's kind stands for the
    /// original, and its message for the replacement. `line` is 0 if it is not known.
    pub fn unseeded(id: String, file: String, line: usize, kind: String, message: String) -> Fault {
        let change = Change {
            file,
            line,
            column: 0,
            original: kind,
            edit: Edit::insert(0, message),
        };
        Fault {
            id,
            class: None,
            changes: vec![change],
        }
    }

    pub fn place(&self) -> &Change {
        &self.changes[0]
    }

    /// Whether this seeded fault was read from a diff.
    pub fn is_patch(&self) -> bool {
        self.class.is_none() && self.place().column == 0
    }

    /// The name of a seeded fault's class or, without one, of its source.
    pub fn kind(&self) -> &'static str {
        match self.class {
            Some(class) => class.name(),
            None if self.is_patch() => PATCH,
            None => MARKER,
        }
    }

    /// What faults are sorted by: their file, and their position in it.
    pub fn order(&self) -> (&str, usize, Option<Class>, &str) {
        let place = self.place();
        (&place.file, place.edit.range.start, self.class, &self.id)
    }

    /// Whether its edits lie within these texts, in order. They may not, if it was read from a damaged file.
    pub fn applies_to(&self, sources: &BTreeMap<String, String>) -> bool {
        let is_in_text = |change: &Change| {
            sources
                .get(&change.file)
                .is_some_and(|text| text.get(change.edit.range.clone()).is_some())
        };
        !self.changes.is_empty()
            && self.changes.iter().all(is_in_text)
            && self
                .changes
                .is_sorted_by(|a, b| a.file != b.file || a.edit.range.end <= b.edit.range.start)
            && self
                .class
                .is_none_or(|class| Class::all().any(|known| known == class))
    }

    pub fn files(&self) -> BTreeSet<&str> {
        self.changes.iter().map(|c| c.file.as_str()).collect()
    }

    pub fn edits_in(&self, file: &str) -> impl Iterator<Item = &Edit> {
        let here = self.changes.iter().filter(move |c| c.file == file);
        here.map(|change| &change.edit)
    }
}

/// The position of the fault that a person means: by its id or the start of that, by a marker's
/// number however it is written, or by `file:line`. Fails with the reason.
pub fn find(typed: &str, faults: &[&Fault]) -> Result<usize, String> {
    if let Some(exact) = faults.iter().position(|fault| fault.id == typed) {
        return Ok(exact);
    }
    let lower = typed.to_lowercase();
    let number = lower
        .trim_start_matches("fault")
        .parse::<u64>()
        .map(|number| number.to_string());
    let is_meant = |fault: &Fault| match (&number, typed.rsplit_once(':')) {
        (Ok(number), _) => fault.id == *number,
        (_, Some((file, line))) => fault.changes.iter().any(|change| {
            Path::new(&change.file).ends_with(file) && line.parse() == Ok(change.line)
        }),
        _ => fault.id.to_lowercase().starts_with(&lower),
    };
    let meant: Vec<usize> = (0..faults.len())
        .filter(|&at| is_meant(faults[at]))
        .collect();
    match meant[..] {
        [only] => Ok(only),
        [] => Err(format!("there is no fault `{typed}`")),
        [a, b, ..] => Err(format!(
            "`{typed}` matches {} faults, such as {} and {}",
            meant.len(),
            faults[a].id,
            faults[b].id
        )),
    }
}

/// Makes ids from what a fault is rather than where it is, so that they survive edits elsewhere.
#[derive(Default)]
pub struct Ids {
    taken: HashSet<String>,
    repeats: HashMap<blake3::Hash, u32>,
}

impl Ids {
    /// Faults that are alike in every part are told apart by their order.
    pub fn next(&mut self, prefix: &str, parts: &[&str]) -> String {
        const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let content = blake3::hash(parts.join("\0").as_bytes());
        loop {
            let repeat = self.repeats.entry(content).or_default();
            let hash = blake3::keyed_hash(content.as_bytes(), &repeat.to_le_bytes());
            *repeat += 1;
            let digits = hash.as_bytes()[..6]
                .iter()
                .map(|byte| DIGITS[usize::from(byte % 32)] as char);
            let id = format!("{prefix}-{}", digits.collect::<String>());
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}
