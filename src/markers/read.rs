//! Reads the markers of source files as faults.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::lexer::{self, Kind, Span};
use super::{Texts, php};
use crate::domain::edit::{Edit, splice};
use crate::domain::error::{At, Cause, Result};
use crate::domain::fault::{Change, Fault};
use crate::domain::text::Lines;
use crate::domain::{fault, text};

/// The opening of a marker. Letter case is free only where a number or a colon follows.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?:/\*+|\#) [\ \t]*
        (?: (?i:fault) (?: (?<number>[0-9]+) \b (?: \+ (?<more>[0-9]+) )? :{0,2} | :{1,2} )
          | FAULT (?: \s | $ | (?<closed>\*/) ) )";
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Debug, thiserror::Error)]
enum MarkerError {
    #[error(
        "{file}:{line}: a marker with `+N` needs its code as one JSON string, and N more lines to replace"
    )]
    MalformedExactForm { file: String, line: usize },
    #[error("{file}:{line}: fault {number} replaces this line twice; renumber one marker")]
    ReplacedTwice {
        file: String,
        line: usize,
        number: String,
    },
}

impl Cause for MarkerError {}

struct Marker<'a> {
    comment: Range<usize>,
    number: Option<&'a str>,
    /// The `N` of the exact form, `/*FAULT07+N "code" */`: how many further lines are replaced.
    more_lines: Option<&'a str>,
    code: &'a str,
}

/// The text of each of `files` that seems to hold a marker. Only those must be UTF-8.
pub fn read_marked(root: &Path, files: impl IntoIterator<Item = String>) -> Result<Texts> {
    let mut texts = Texts::new();
    for file in files {
        let bytes = fs::read(root.join(&file)).at(&file)?;
        if OPENING.is_match(&encoding_rs::UTF_8.decode(&bytes).0) {
            texts.insert(file.clone(), text::read_source(&root.join(&file), &file)?);
        }
    }
    Ok(texts)
}

/// Numbered faults in the order of their numbers, then the others in the order of their places.
pub fn faults(texts: &Texts) -> Result<Vec<Fault>> {
    let mut numbered = BTreeMap::<(usize, String), Vec<Change>>::new();
    let mut unnumbered = Vec::new();
    let mut ids = fault::Ids::default();
    for (file, text) in texts {
        let text = &*lexer::with_line_feeds(file, text);
        let lines = Lines::new(text);
        let markers = markers(file, text, &lines);
        let mut comments_on_line = HashMap::<usize, Vec<Edit>>::new();
        for marker in &markers {
            let line = lines.number(marker.comment.start);
            let on_this_line = marker.comment.start..marker.comment.end.min(lines.range(line).end);
            comments_on_line
                .entry(line)
                .or_default()
                .push(Edit::new(on_this_line, ""));
        }
        let unmarked = |(line, comments): (usize, Vec<Edit>)| {
            (line, splice(text, lines.range(line), &comments))
        };
        let originals: HashMap<usize, String> =
            comments_on_line.into_iter().map(unmarked).collect();
        for marker in &markers {
            let line = lines.number(marker.comment.start);
            let edit =
                edit(marker, text, &lines).ok_or_else(|| MarkerError::MalformedExactForm {
                    file: file.clone(),
                    line,
                })?;
            let change = Change {
                file: file.clone(),
                line,
                column: lines.column(edit.range.start),
                original: originals[&line].trim().to_owned(),
                edit,
            };
            let Some(number) = marker.number else {
                let id = ids.next("mark", &[file, &change.original, marker.code]);
                unnumbered.push((id, vec![change]));
                continue;
            };
            let digits = Some(number.trim_start_matches('0'))
                .filter(|digits| !digits.is_empty())
                .unwrap_or("0");
            let changes = numbered
                .entry((digits.len(), digits.to_owned()))
                .or_default();
            if changes.last().is_some_and(|last| {
                last.file == *file && last.edit.range.end > change.edit.range.start
            }) {
                return Err(MarkerError::ReplacedTwice {
                    file: file.clone(),
                    line,
                    number: digits.to_owned(),
                }
                .into());
            }
            changes.push(change);
        }
    }
    let numbered = numbered.into_iter().map(|((_, id), changes)| (id, changes));
    Ok(numbered
        .chain(unnumbered)
        .map(|(id, changes)| Fault {
            id,
            class: None,
            changes,
        })
        .collect())
}

/// The edits that take every marker out of a text, with the blanks that set it off from code.
pub fn removals(file: &str, written: &str) -> Vec<Edit> {
    let text = &*lexer::with_line_feeds(file, written);
    let mut done = 0;
    let removal = |Marker { comment, .. }: Marker| {
        let before = text[..comment.start].trim_end_matches([' ', '\t']);
        let opens_code = (before.is_empty() || before.ends_with('\n'))
            && text[comment.end..]
                .lines()
                .next()
                .is_some_and(|rest| !rest.trim().is_empty());
        let start = if opens_code {
            comment.start
        } else {
            before.len().max(done)
        };
        done = comment.end;
        // The line ends inside a marker stay, so that later lines keep their numbers.
        let line_ends = written[comment.clone()].matches(['\r', '\n']);
        Edit::new(start..comment.end, line_ends.collect::<String>())
    };
    markers(file, text, &Lines::new(text))
        .into_iter()
        .map(removal)
        .collect()
}

/// Where each marker's comment starts, ascending.
pub(super) fn starts(file: &str, text: &str, lines: &Lines) -> Vec<usize> {
    let markers = markers(file, text, lines);
    markers.iter().map(|marker| marker.comment.start).collect()
}

fn markers<'a>(file: &str, text: &'a str, lines: &Lines) -> Vec<Marker<'a>> {
    let mut markers = markers_among(lexer::spans(file, text), text, lines);
    // A marker that is placed by hand may also stand in a page's script, or in a query in a heredoc.
    if let Some(spans) = php::spans(file, text) {
        markers.splice(..0, markers_among(spans, text, lines));
        markers.sort_by_key(|marker| marker.comment.start);
        markers.dedup_by(|next, kept| next.comment.start < kept.comment.end);
    }
    markers
}

fn markers_among<'a>(spans: Vec<Span>, text: &'a str, lines: &Lines) -> Vec<Marker<'a>> {
    let mut markers = Vec::new();
    for Span { kind, range } in spans {
        let line = lines.range(lines.number(range.start));
        let (mut at, end) = match kind {
            Kind::Literal => continue,
            Kind::BlockComment => (range.start, range.end),
            Kind::LineComment => (range.start, line.end),
        };
        // In a line comment, a marker counts only at the start, or where code precedes the comment.
        // So a marked line that was commented out has no marker.
        let follows_code =
            kind == Kind::LineComment && !text[line.start..range.start].trim().is_empty();
        while let Some(opening) = OPENING.captures(&text[at..end]) {
            let (start, code_start) = (
                at + opening.get_match().start(),
                at + opening.get_match().end(),
            );
            let is_hash = text[start..].starts_with('#');
            // Markers in the exact form may also share a line of their own.
            let follows_its_like = at > range.start && opening.name("more").is_some();
            if (start != range.start && !follows_code && !follows_its_like)
                || (is_hash && text[range.clone()].starts_with("//"))
            {
                break;
            }
            let rest = &text[code_start..end];
            let (code, length) = match rest.find("*/") {
                _ if opening.name("closed").is_some() => ("", 0),
                // One hash comment may hold several markers.
                _ if is_hash => {
                    let length = OPENING.find(rest).map_or(rest.len(), |next| next.start());
                    (&rest[..length], length)
                }
                _ if kind == Kind::BlockComment => {
                    (&rest[..rest.len().saturating_sub(2)], rest.len())
                }
                Some(close) => (&rest[..close], close + 2),
                None => break,
            };
            at = code_start + length;
            markers.push(Marker {
                comment: start..at,
                number: opening.name("number").map(|number| number.as_str()),
                more_lines: opening.name("more").map(|more| more.as_str()),
                code: code.trim(),
            });
        }
    }
    markers
}

fn edit(marker: &Marker, text: &str, lines: &Lines) -> Option<Edit> {
    let number = lines.number(marker.comment.start);
    let line = lines.range(number);
    if let Some(more) = marker.more_lines {
        let last = number
            .checked_add(more.parse().ok()?)
            .filter(|&last| last <= lines.number(text.len()))?;
        let code: String = serde_json::from_str(marker.code).ok()?;
        return Some(Edit::new(line.start..lines.range(last).end, code));
    }
    // A marker that runs over several lines is replaced whole, or its rest would be left as code.
    let end = line.end.max(marker.comment.end);
    if marker.code.is_empty() && end == line.end {
        let next_line = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
        return Some(Edit::new(line.start..next_line, ""));
    }
    let indented = line.end - text[line].trim_start().len();
    Some(Edit::new(indented..end, marker.code))
}
