//! Source files with each fault as a diff under its line.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::domain::fault::{Class, Fault};
use crate::domain::text::Lines;
use crate::domain::verdict::Status;
use crate::markers::lexer::with_line_feeds;
use crate::report::diff;

/// A listing is cut into parts of this many faults, so that a browser can skip the layout of those
/// off screen.
const FAULTS_IN_PART: usize = 20;

#[derive(Default, Serialize)]
pub struct Listing {
    title: &'static str,
    filters: Vec<Filter>,
    files: Vec<File>,
}

/// A fault to show in the listing.
pub struct Shown<'a> {
    /// The label shown before the file's name.
    pub subject: &'a str,
    pub fault: &'a Fault,
    pub status: Status,
    pub remark: String,
    pub sources: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Filter {
    name: &'static str,
    choices: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    key: String,
    label: String,
}

/// `keys`, here and below, are CSS classes that name the classes and statuses of the faults inside,
/// so that the filters can hide the rest.
#[derive(Serialize)]
struct File {
    name: String,
    keys: String,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    keys: String,
    entries: Vec<Entry>,
}

/// The code since the previous fault, and then a fault. A file's last entry has only code.
#[derive(Default, Serialize)]
struct Entry {
    code: String,
    keys: String,
    status: Option<Status>,
    heading: String,
    diff: Vec<String>,
}

impl Shown<'_> {
    fn class(&self) -> &'static str {
        self.fault.class.map_or("marker", Class::name)
    }
}

impl Listing {
    /// Of each stretch of code between faults, only `context` lines at each end are shown.
    pub fn new(title: &'static str, faults: &[Shown], context: usize) -> Listing {
        let filter = |name, keys: Vec<String>| {
            let choices = keys
                .into_iter()
                .dedup_with_count()
                .map(|(count, key)| Choice {
                    label: format!("{key} {count}"),
                    key,
                });
            Filter {
                name,
                choices: choices.collect(),
            }
        };
        let classes = faults
            .iter()
            .sorted_by_key(|shown| shown.fault.class)
            .map(|shown| shown.class().to_owned());
        let statuses = faults.iter().map(|shown| shown.status.to_string()).sorted();
        let by_file = faults
            .iter()
            .into_group_map_by(|shown| (shown.subject, &shown.fault.place().file));
        Listing {
            title,
            filters: vec![
                filter("class", classes.collect()),
                filter("status", statuses.collect()),
            ],
            files: by_file
                .into_iter()
                .sorted_by_key(|(name, _)| *name)
                .map(|(_, faults)| File::of(faults, context))
                .collect(),
        }
    }
}

impl File {
    fn of(mut faults: Vec<&Shown>, context: usize) -> File {
        faults.sort_by_key(|shown| shown.fault.place().line);
        let name = &faults[0].fault.place().file;
        let text = &*with_line_feeds(name, &faults[0].sources[name]);
        let (lines, mut done) = (Lines::new(text), 0);
        let last = lines.number(text.trim_end().len());
        let mut code_up_to = |line: usize| {
            let numbers = done + 1..=line.min(last);
            done = done.max(line);
            let is_shown =
                |number: &usize| (number - numbers.start()).min(numbers.end() - number) < context;
            let code = numbers.clone().map(|number| {
                if is_shown(&number) {
                    format!("{number:>4}  {}", lines.text(number))
                } else {
                    "   …".to_owned()
                }
            });
            code.dedup().join("\n")
        };
        let entry = |shown: &&Shown| Entry {
            code: code_up_to(shown.fault.place().line),
            keys: format!("{} {}", shown.class(), shown.status),
            status: Some(shown.status),
            heading: format!(
                "{}, {}, line {}; {}",
                shown.fault.id,
                shown.class(),
                shown.fault.place().line,
                shown.remark
            ),
            diff: diff::changed_lines(shown.fault, shown.sources),
        };
        let mut entries = faults.iter().map(entry).collect_vec();
        entries.push(Entry {
            code: code_up_to(last),
            ..Entry::default()
        });
        let keys = |entries: &[Entry]| {
            entries
                .iter()
                .flat_map(|entry| entry.keys.split_whitespace())
                .unique()
                .join(" ")
        };
        let all = keys(&entries);
        let parts = entries.into_iter().chunks(FAULTS_IN_PART);
        let parts = parts.into_iter().map(Vec::from_iter).map(|entries| Part {
            keys: keys(&entries),
            entries,
        });
        File {
            name: format!("{} {name}", faults[0].subject).trim().to_owned(),
            keys: all,
            parts: parts.collect(),
        }
    }
}
