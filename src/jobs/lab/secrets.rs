//! What students must not see, and how to recognise it in the text of a file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::domain::edit::edited;
use crate::domain::fault::Fault;
use crate::report::diff;
use crate::subject::config::Unit;
use crate::suites::model::{self, Frames, Model, Reading};

/// A shorter piece of text could be in any file by chance.
const SHORTEST: usize = 7;

/// Text without what copying it into another format changes: blanks, quotes, escapes and the zero
/// bytes of UTF-16.
#[derive(PartialEq, Eq, Hash)]
pub struct Squeezed(String);

impl Squeezed {
    pub fn of(text: &str) -> Squeezed {
        Squeezed(text.replace(|c: char| c.is_whitespace() || "\0\"\\".contains(c), ""))
    }

    fn holds(&self, piece: &Squeezed) -> bool {
        piece.0.len() >= SHORTEST && self.0.contains(&piece.0)
    }
}

/// The traces that the drawn faults leave in notes, diffs, results and copies of the sources.
pub struct FaultTraces {
    /// Ids and marker comments.
    labels: Vec<Squeezed>,
    /// Each faulty line, with the original lines and file names of its fault.
    lines: Vec<(Squeezed, Vec<Squeezed>)>,
    /// The hash of each source with one fault applied.
    versions: HashSet<blake3::Hash>,
}

impl FaultTraces {
    pub fn of(faults: &[Fault], sources: &BTreeMap<String, String>, markers: &[String]) -> Self {
        let program = Squeezed::of(&sources.values().join("\n"));
        let (mut lines, mut versions) = (Vec::new(), HashSet::new());
        for fault in faults {
            let changed = diff::changed_lines(fault, sources);
            let with = |sign| {
                changed
                    .iter()
                    .filter_map(move |line| line.strip_prefix(sign))
            };
            for line in with('+')
                .map(Squeezed::of)
                .filter(|line| !program.holds(line))
            {
                let names = fault
                    .files()
                    .into_iter()
                    .filter_map(|file| file.rsplit('/').next());
                lines.push((line, with('-').chain(names).map(Squeezed::of).collect()));
            }
            for file in fault.files() {
                let faulty = Squeezed::of(&edited(&sources[file], fault.edits_in(file)));
                if faulty != Squeezed::of(&sources[file]) && faulty.0.len() >= SHORTEST {
                    versions.insert(blake3::hash(faulty.0.as_bytes()));
                }
            }
        }
        let ids = faults.iter().map(|fault| &fault.id);
        FaultTraces {
            labels: ids
                .chain(markers)
                .map(|label| Squeezed::of(label))
                .collect(),
            lines,
            versions,
        }
    }

    /// A faulty line counts only beside its original or its file's name: alone, it may be an example.
    pub fn are_in(&self, text: &Squeezed) -> bool {
        self.labels.iter().any(|label| text.holds(label))
            || self.lines.iter().any(|(line, context)| {
                let is_present =
                    |piece: &Squeezed| !piece.0.is_empty() && text.0.contains(&piece.0);
                text.holds(line) && context.iter().any(is_present)
            })
    }

    pub fn is_faulty_version(&self, text: &Squeezed) -> bool {
        self.versions.contains(&blake3::hash(text.0.as_bytes()))
    }
}

/// The offset of the first thing that looks like a marker, whatever the file's language.
pub fn find_marker(text: &str) -> Option<usize> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:/\*+|//|#)[ \t]*(?:(?i:fault)(?:[0-9]+\b|::)|FAULT:)")
            .expect("a valid pattern")
    });
    Some(MARKER.find(text)?.start())
}

/// A text of the instructor's: a model, a solution, tests or the class list.
pub struct Private {
    whole: Squeezed,
    lines: Vec<Squeezed>,
}

impl Private {
    pub fn of(text: &str) -> Private {
        let lines = text.split(['\r', '\n']).map(Squeezed::of);
        let lines: HashSet<_> = lines.filter(|line| line.0.len() >= SHORTEST).collect();
        Private {
            whole: Squeezed::of(text),
            lines: lines.into_iter().collect(),
        }
    }

    pub fn is(&self, text: &Squeezed) -> bool {
        !text.0.is_empty() && self.whole == *text
    }

    /// Whether `text` has four fifths of its lines, as an earlier or later version would.
    pub fn is_mostly_in(&self, text: &Squeezed) -> bool {
        let mut missing = self.lines.iter().filter(|line| !text.holds(line));
        self.lines.len() >= 3 && missing.nth(self.lines.len() / 5).is_none()
    }
}

/// Whether the file could be handed in as a model or table for the unit, and has at least half of
/// the instructor's values. This finds a model in another language, and a suite made from it.
pub fn has_values_of(unit: &Unit, path: &Path, text: &str) -> bool {
    let used = unit.used_parameters().into_iter();
    let parameters = used.map(|at| &unit.frames.parameters[at]).collect_vec();
    let wanted = parameters.iter().map(|own| own.name.clone()).collect_vec();
    let lower = text.to_lowercase();
    if wanted.is_empty()
        || !wanted
            .iter()
            .all(|name| lower.contains(&name.to_lowercase()))
    {
        return false;
    }
    let has_half = |frames: Frames| {
        let shared = parameters.iter().map(|own| {
            let mut columns = frames.parameters.iter();
            let column = columns.find(|column| column.name.eq_ignore_ascii_case(&own.name))?;
            let values: HashSet<_> = column.values.iter().collect();
            Some(
                own.values
                    .iter()
                    .filter(|value| values.contains(value))
                    .count(),
            )
        });
        let all: usize = parameters.iter().map(|own| own.values.len()).sum();
        shared
            .sum::<Option<usize>>()
            .is_some_and(|shared| 2 * shared >= all)
    };
    let reading = Reading {
        wanted: &wanted,
        file: &path.to_string_lossy(),
        ..Reading::default()
    };
    model::table(text, &wanted).is_ok_and(has_half)
        || Model::read(text, &reading).is_ok_and(|model| has_half(model.frames(Vec::new())))
}
