//! A fault as a unified diff, which `patch -p1` applies in the subject's folder.

use std::collections::BTreeMap;
use std::fmt::Write;

use similar::ChangeTag;

use crate::domain::edit::{edited, splice};
use crate::domain::fault::Fault;
use crate::domain::line_diff;
use crate::markers;

const CONTEXT_LINES: usize = 3;

pub fn of(fault: &Fault, sources: &BTreeMap<String, String>) -> String {
    let mut diff = String::new();
    for file in fault.files() {
        let faulty = edited(&sources[file], fault.edits_in(file));
        // A tab tells `patch` where a name with blanks ends.
        let end = if file.contains(' ') { "\t" } else { "" };
        let _ = writeln!(diff, "--- a/{file}{end}\n+++ b/{file}{end}");
        diff += &line_diff::hunks(&sources[file], &faulty, CONTEXT_LINES);
    }
    diff
}

/// The removed and added lines, each after its `-` or `+`, with no context or indentation.
pub fn changed_lines(fault: &Fault, sources: &BTreeMap<String, String>) -> Vec<String> {
    let mut changed = Vec::new();
    for change in &fault.changes {
        let text = &*markers::lexer::with_line_feeds(&change.file, &sources[&change.file]);
        let range = &change.edit.range;
        let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let is_at_line_start = text[start..range.end].ends_with('\n');
        let end = if is_at_line_start {
            range.end
        } else {
            text[range.end..]
                .find('\n')
                .map_or(text.len(), |at| range.end + at)
        };
        let faulty = splice(text, start..end, [&change.edit]);
        let [old, new] = [&text[start..end], &faulty].map(|code| code.lines().collect::<Vec<_>>());
        for operation in line_diff::operations(&old, &new) {
            let lines = operation
                .iter_changes(&old, &new)
                .filter(|line| line.tag() != ChangeTag::Equal);
            changed.extend(
                lines.map(|line| {
                    format!("{} {}", line.tag(), markers::unmarked(line.value()).trim())
                }),
            );
        }
    }
    changed
}
