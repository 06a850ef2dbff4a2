//! Writes faults into source as numbered markers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lexer::{self, Kind, Span};
use super::{Texts, faults, php};
use crate::domain::edit::{Edit, edited, splice};
use crate::domain::error::Result;
use crate::domain::fault::{Change, Fault};
use crate::domain::text::Lines;

/// The texts with a marker for each change, and the number of the first fault: they are numbered
/// in order, after any markers that the texts already have.
pub fn mark(texts: &Texts, planned: &[&Fault]) -> Result<(Texts, usize)> {
    let taken = faults(texts)?
        .iter()
        .filter_map(|fault| fault.id.parse::<u32>().ok())
        .max();
    let first = taken.unwrap_or(0) as usize + 1;
    let mut by_file = BTreeMap::<&str, Vec<(usize, &Change)>>::new();
    for (number, fault) in (first..).zip(planned) {
        for change in &fault.changes {
            by_file
                .entry(&change.file)
                .or_default()
                .push((number, change));
        }
    }
    let marked = by_file.into_iter().map(|(file, changes)| {
        let text = &texts[file];
        let as_read = lexer::with_line_feeds(file, text);
        let lines = Lines::new(&as_read);
        let spans = php::spans(file, &as_read).unwrap_or_else(|| lexer::spans(file, &as_read));
        let write = if lexer::has_only_line_comments(file) {
            line_marker
        } else if lexer::is_php(file) {
            php_marker
        } else {
            marker
        };
        let marker = |&(number, change): &(usize, &Change)| {
            write(number, &change.edit, text, &lines, &spans)
        };
        let mut insertions: Vec<Edit> = changes.iter().map(marker).collect();
        // Those that found no line to end share a new first one.
        let is_first = |own: &&mut Edit| own.replacement.starts_with('#');
        if let Some(last) = insertions.iter_mut().rfind(is_first) {
            last.replacement += if text.contains("\r\n") { "\r\n" } else { "\n" };
        }
        (file.to_owned(), edited(text, &insertions))
    });
    Ok((marked.collect(), first))
}

/// `code` without the markers that [`mark`] wrote into it.
pub fn unmarked(code: &str) -> Cow<'_, str> {
    static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#" /\*FAULT\d+ [^\n]*?\*/|/\*FAULT\d+\+\d+ "[^\n]*?" \*/|  # FAULT\d+[ +][^\n]*"#,
        )
        .expect("a valid pattern")
    });
    WRITTEN.replace_all(code, "")
}

fn marker(number: usize, edit: &Edit, text: &str, lines: &Lines, spans: &[Span]) -> Edit {
    let (first, last) = (lines.number(edit.range.start), lines.number(edit.range.end));
    let whole = lines.range(first).start..lines.range(last).end;
    let code = splice(text, whole.clone(), [edit]);
    let around = |at: usize| {
        let span = spans[..spans.partition_point(|span| span.range.start < at)].last()?;
        (at < span.range.end && span.kind != Kind::LineComment).then_some(span)
    };
    let is_plain = first == last
        && around(whole.start).or(around(whole.end)).is_none()
        && !["/*", "*/", "\n", "\r"]
            .iter()
            .any(|unsafe_in_comment| code.contains(unsafe_in_comment));
    if is_plain {
        return Edit::insert(whole.end, format!(" /*FAULT{number:02} {} */", code.trim()));
    }
    let place = around(whole.start).map_or(whole.start, |span| span.range.end);
    Edit::insert(place, exact_form(number, last - first, code))
}

/// It quotes its lines, so that nothing in them can open or close a comment.
fn exact_form(number: usize, more_lines: usize, code: String) -> String {
    let quoted = serde_json::Value::from(code)
        .to_string()
        .replace("*/", r"*\/")
        .replace("/*", r"/\u002a");
    format!("/*FAULT{number:02}+{more_lines} {quoted} */")
}

/// Outside PHP's tags a comment would be printed. On a line with a tag, the marker opens the stretch of
/// code that it changes.
fn php_marker(number: usize, edit: &Edit, text: &str, lines: &Lines, spans: &[Span]) -> Edit {
    let (first, last) = (lines.number(edit.range.start), lines.number(edit.range.end));
    let whole = lines.range(first).start..lines.range(last).end;
    if !["<?", "?>"]
        .iter()
        .any(|tag| text[whole.clone()].contains(tag))
    {
        return marker(number, edit, text, lines, spans);
    }
    let before = &spans[..spans.partition_point(|span| span.range.end <= edit.range.start)];
    let on_this_line = before
        .iter()
        .rev()
        .take_while(|span| span.range.end > whole.start);
    let mut tags = on_this_line.filter(|span| {
        span.range.start <= whole.start || text[span.range.clone()].starts_with("?>")
    });
    let place = tags.next().map_or(whole.start, |span| span.range.end);
    Edit::insert(
        place,
        exact_form(number, last - first, splice(text, whole, [edit])),
    )
}

/// For a language whose comments can only end a line. A line that ends in a string or a backslash
/// cannot take one, so its marker goes on the nearest line above that can.
fn line_marker(number: usize, edit: &Edit, text: &str, lines: &Lines, spans: &[Span]) -> Edit {
    let (first, last) = (lines.number(edit.range.start), lines.number(edit.range.end));
    let can_take_one = |&line: &usize| {
        let (end, own) = (
            lines.range(line).end,
            lines.text(line).trim_start_matches('\u{feff}').trim(),
        );
        let before = spans[..spans.partition_point(|span| span.range.start < end)].last();
        let is_in_string =
            before.is_some_and(|span| span.kind == Kind::Literal && end < span.range.end);
        !(is_in_string || own.is_empty() || own.starts_with('#') || own.ends_with('\\'))
    };
    let anchor = (1..=first).rev().find(can_take_one);
    let whole = lines.range(anchor.unwrap_or(1)).start..lines.range(last).end;
    let code = splice(text, whole.clone(), [edit]);
    if anchor == Some(last) && !code.contains(['#', '\n', '\r']) && !code.contains("/*") {
        return Edit::insert(whole.end, format!("  # FAULT{number:02} {}", code.trim()));
    }
    let quoted = serde_json::Value::from(code).to_string();
    let quoted = quoted.replace('#', r"\u0023").replace("/*", r"/\u002a");
    let marker = format!("# FAULT{number:02}+{} {quoted}", last - anchor.unwrap_or(0));
    match anchor {
        Some(line) => Edit::insert(lines.range(line).end, format!("  {marker}")),
        None => Edit::insert(
            text.len() - text.trim_start_matches('\u{feff}').len(),
            marker,
        ),
    }
}
