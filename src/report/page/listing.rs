//! Faults as diffs, each under its line and among the code around it.

use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::filters::{Choice, Filters, Numbers, Statuses};
use super::terms::Term;
use crate::domain::fault::Fault;
use crate::domain::text::Lines;
use crate::domain::verdict::Status;
use crate::markers::lexer::with_line_feeds;
use crate::report::diff;

/// A file is cut into parts of this many entries, so that a browser can skip the layout of those off
/// screen.
const ENTRIES_IN_PART: usize = 60;
const ESCAPED_IN_ID: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

#[derive(Default, Serialize)]
pub struct Listing {
    pub(super) title: &'static str,
    pub notes: Vec<String>,
    /// It stands before the page's sections.
    pub is_first: bool,
    /// What is printed in its place, if anything.
    pub in_print: Option<&'static str>,
    /// The filter that holds when the address names none.
    usual: usize,
    panels: Vec<Panel>,
    files: Vec<File>,
    #[serde(skip)]
    pub(super) terms: Vec<Term>,
}

/// A fault to show in the listing.
pub struct Shown<'a> {
    /// Tells apart the subjects of one listing; it goes before a file's name and a fault's id.
    pub subject: &'a str,
    pub fault: &'a Fault,
    pub status: Status,
    pub remark: String,
    pub sources: &'a BTreeMap<String, String>,
}

/// What heads the listing under one filter: the links to the other filters, and the index of files.
#[derive(Serialize)]
struct Panel {
    id: String,
    choices: [Vec<Choice>; 2],
    index: Vec<Link>,
}

/// A file under one filter. Each has an id of its own, so that going to a file keeps the filter.
#[derive(Clone, Serialize)]
struct Link {
    filter: usize,
    id: String,
    name: String,
    counts: String,
}

/// `filters`, here and below, are those under which the thing is shown.
#[derive(Serialize)]
struct File {
    name: String,
    filters: Numbers,
    links: Vec<Link>,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    filters: Numbers,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    filters: Numbers,
    content: Content,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Content {
    /// Stands for lines that are left out.
    Gap,
    Code {
        text: String,
    },
    Fault {
        id: String,
        name: String,
        /// The filter that holds when the address names this fault.
        filter: usize,
        status: Status,
        heading: String,
        /// Each line in three pieces, of which the second is what changed.
        diff: Vec<[String; 3]>,
    },
}

impl Shown<'_> {
    fn class(&self) -> &'static str {
        self.fault.kind()
    }

    fn of_subject(&self, name: &str) -> String {
        match self.subject {
            "" => name.to_owned(),
            subject => format!("{subject}/{name}"),
        }
    }
}

impl Listing {
    /// Opens with every fault, each with `context` lines of code before and after it.
    pub fn new(title: &'static str, faults: &[Shown], context: usize) -> Listing {
        Listing::opening_with(Statuses::Any, title, faults, context)
    }

    /// Opens with the undetected faults, if there are any.
    pub fn of_undetected(title: &'static str, faults: &[Shown], context: usize) -> Listing {
        Listing::opening_with(Statuses::Undetected, title, faults, context)
    }

    fn opening_with(
        statuses: Statuses,
        title: &'static str,
        faults: &[Shown],
        context: usize,
    ) -> Listing {
        let by_class = faults.iter().sorted_by_key(|shown| shown.fault.class);
        let filters = Filters::of(
            &by_class
                .map(|shown| (shown.status, shown.class()))
                .collect_vec(),
        );
        let Some(any) = filters.by(Statuses::Any) else {
            return Listing::default();
        };
        let usual = filters.by(statuses).unwrap_or(any);
        let layout = Layout {
            filters: &filters,
            usual,
            any,
            context,
        };
        let by_file = faults
            .iter()
            .into_group_map_by(|shown| (shown.subject, &shown.fault.place().file));
        let by_file = by_file.into_iter().sorted_by_key(|(name, _)| *name);
        let files = by_file
            .map(|(_, faults)| layout.file(&faults))
            .collect_vec();
        let panel = |number: usize| {
            let links = files.iter().flat_map(|file| &file.links);
            Panel {
                id: filters.id(number),
                choices: filters.choices(number),
                index: links
                    .filter(|link| link.filter == number)
                    .cloned()
                    .collect(),
            }
        };
        let words = [
            "fault",
            "class",
            "detected",
            "survived",
            "unreached",
            "undetected",
            "reveal",
        ];
        let classes = faults.iter().unique_by(|shown| shown.class());
        let term = |shown: &Shown| match shown.fault.class {
            None => Term::of(shown.class()),
            class => Term::of_class(class),
        };
        Listing {
            title,
            usual,
            panels: (0..filters.len()).map(panel).collect(),
            terms: words
                .into_iter()
                .filter_map(Term::of)
                .chain(classes.filter_map(term))
                .collect(),
            files,
            ..Listing::default()
        }
    }
}

struct Layout<'a> {
    filters: &'a Filters,
    usual: usize,
    any: usize,
    context: usize,
}

impl Layout<'_> {
    fn file(&self, faults: &[&Shown]) -> File {
        let name = faults[0].of_subject(&faults[0].fault.place().file);
        let part = |entries: Vec<Entry>| Part {
            filters: entries
                .iter()
                .flat_map(|entry| &entry.filters)
                .copied()
                .collect(),
            entries,
        };
        let parts = self.entries(faults).into_iter().chunks(ENTRIES_IN_PART);
        let passing = faults.iter().flat_map(|shown| {
            self.passed_by(shown)
                .into_iter()
                .map(|filter| (filter, shown.status))
        });
        let passing = BTreeMap::from_iter(passing.into_group_map());
        let link = |(&filter, statuses): (&usize, &Vec<Status>)| Link {
            filter,
            id: format!("{}&file={}", self.filters.id(filter), escaped(&name)),
            name: name.clone(),
            counts: counts(statuses),
        };
        File {
            filters: passing.keys().copied().collect(),
            links: passing.iter().map(link).collect(),
            parts: parts.into_iter().map(Vec::from_iter).map(part).collect(),
            name,
        }
    }

    fn passed_by(&self, shown: &Shown) -> Numbers {
        self.filters.passed_by(shown.status, shown.class())
    }

    /// A line of code is shown under every filter that shows a fault near it.
    fn entries(&self, faults: &[&Shown]) -> Vec<Entry> {
        let name = &faults[0].fault.place().file;
        let text = &*with_line_feeds(name, &faults[0].sources[name]);
        let lines = Lines::new(text);
        let last = lines.number(text.trim_end().len());
        let by_line = faults
            .iter()
            .into_group_map_by(|shown| shown.fault.place().line.clamp(1, last));
        let mut near = BTreeMap::<usize, Numbers>::new();
        for (line, own) in &by_line {
            let filters = Numbers::from_iter(own.iter().flat_map(|shown| self.passed_by(shown)));
            for number in line.saturating_sub(self.context).max(1)..=last.min(line + self.context) {
                near.entry(number).or_default().extend(&filters);
            }
        }
        let mut entries = Vec::new();
        for (&number, filters) in &near {
            let starting = near
                .get(&(number - 1))
                .map_or(filters.clone(), |above| filters - above);
            if number > 1 && !starting.is_empty() {
                entries.push(Entry {
                    filters: starting,
                    content: Content::Gap,
                });
            }
            add_code(
                &mut entries,
                filters,
                format!("{number:>4}  {}\n", lines.text(number)),
            );
            entries.extend(
                by_line
                    .get(&number)
                    .into_iter()
                    .flatten()
                    .map(|shown| self.fault(shown)),
            );
        }
        entries
    }

    fn fault(&self, shown: &Shown) -> Entry {
        let (place, filters) = (shown.fault.place(), self.passed_by(shown));
        let content = Content::Fault {
            id: escaped(&shown.of_subject(&shown.fault.id)),
            name: shown.fault.id.clone(),
            filter: if filters.contains(&self.usual) {
                self.usual
            } else {
                self.any
            },
            status: shown.status,
            heading: format!(
                "{}, at {}:{}; {}",
                shown.class(),
                place.file,
                place.line,
                shown.remark
            ),
            diff: with_changes(&diff::changed_lines(shown.fault, shown.sources)),
        };
        Entry { filters, content }
    }
}

fn add_code(entries: &mut Vec<Entry>, filters: &Numbers, line: String) {
    match entries.last_mut() {
        Some(Entry {
            filters: own,
            content: Content::Code { text },
        }) if own == filters => *text += &line,
        _ => entries.push(Entry {
            filters: filters.clone(),
            content: Content::Code { text: line },
        }),
    }
}

fn escaped(id: &str) -> String {
    utf8_percent_encode(id, ESCAPED_IN_ID).to_string()
}

/// As `3 survived, 1 unreached`.
fn counts(statuses: &[Status]) -> String {
    let counts = [Status::Survived, Status::Unreached, Status::Detected].map(|status| {
        (
            statuses.iter().filter(|own| **own == status).count(),
            status,
        )
    });
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    counts
        .map(|(count, status)| format!("{count} {status}"))
        .join(", ")
}

/// Where one line replaces another, marks what lies between their common start and end.
fn with_changes(diff: &[String]) -> Vec<[String; 3]> {
    const SIGN: usize = "- ".len();
    let shared = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
    match diff {
        [old, new] if old.starts_with('-') && new.starts_with('+') => {
            let pairs = old[SIGN..].chars().zip(new[SIGN..].chars());
            let start = SIGN + pairs.map_while(shared).sum::<usize>();
            let pairs = old[start..].chars().rev().zip(new[start..].chars().rev());
            let end: usize = pairs.map_while(shared).sum();
            let pieces = |line: &String| {
                let end = line.len() - end;
                [&line[..start], &line[start..end], &line[end..]].map(str::to_owned)
            };
            vec![pieces(old), pieces(new)]
        }
        _ => Vec::from_iter(
            diff.iter()
                .map(|line| [line.clone(), String::new(), String::new()]),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_changed_part_of_a_line_is_marked() {
        for (old, new, marked) in [
            ("- é < b", "+ é <= b", "- é <|| b\n+ é <|=| b"),
            ("- \"é\"", "+ \"è\"", "- \"|é|\"\n+ \"|è|\""),
            ("- aa", "+ a", "- a|a|\n+ a||"),
            ("- a", "- b", "- a||\n- b||"),
        ] {
            let lines = with_changes(&[old.into(), new.into()]);
            assert_eq!(lines.iter().map(|line| line.join("|")).join("\n"), marked);
        }
    }
}
