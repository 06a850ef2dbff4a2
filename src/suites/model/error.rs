//! What is wrong with a model or table, and where.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::domain::error::Cause;

/// Items that a message lists before it trails off.
pub(super) const MAX_LISTED: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ModelError {
    /// The line at fault, from 1, where there is one.
    pub line: Option<usize>,
    /// The bytes at fault in that line, where they are known.
    bytes: Option<Range<usize>>,
    /// Further lines at fault, such as the other constraints of a contradiction.
    other_lines: Vec<usize>,
    /// The cause, and what to do about it.
    pub message: String,
}

/// A [`ModelError`] that stops a job, with the file that it is in.
#[derive(Debug, thiserror::Error)]
#[error("{}", error.illustrated(file, text))]
pub struct ModelFileError {
    error: ModelError,
    file: String,
    /// Empty if no lines are to be shown.
    text: String,
}

impl Cause for ModelFileError {}

impl ModelError {
    pub fn whole_file(message: impl Into<String>) -> Self {
        Self {
            line: None,
            bytes: None,
            other_lines: Vec::new(),
            message: message.into(),
        }
    }

    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            ..Self::whole_file(message)
        }
    }

    pub(super) fn at_bytes(line: usize, bytes: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            bytes: Some(bytes),
            ..Self::at(line, message)
        }
    }

    pub(super) fn at_lines(lines: &[usize], message: impl Into<String>) -> Self {
        let other_lines = lines.iter().skip(1).take(MAX_LISTED - 1).copied().collect();
        Self {
            line: lines.first().copied(),
            other_lines,
            ..Self::whole_file(message)
        }
    }

    /// An error that reads as [`Self::located`].
    pub fn in_file(self, file: &str) -> ModelFileError {
        self.in_text(file, "")
    }

    /// An error that reads as [`Self::illustrated`].
    pub fn in_text(self, file: &str, text: &str) -> ModelFileError {
        ModelFileError {
            error: self,
            file: file.to_owned(),
            text: text.to_owned(),
        }
    }

    /// `file:line: message`.
    pub fn located(&self, file: &str) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{file}{line}: {}", self.message)
    }

    /// As [`Self::located`], above the lines of `text` with carets under the fault.
    pub fn illustrated(&self, file: &str, text: &str) -> String {
        let text = super::normalised(text);
        let spans = self
            .line
            .iter()
            .chain(&self.other_lines)
            .filter_map(|&number| {
                let start: usize = text
                    .split_inclusive('\n')
                    .take(number - 1)
                    .map(str::len)
                    .sum();
                let span = self.span_in(text[start..].lines().next()?);
                Some(AnnotationKind::Primary.span(start + span.start..start + span.end))
            });
        let spans: Vec<_> = spans.collect();
        if spans.is_empty() {
            return self.located(file);
        }
        let picture =
            Group::with_level(Level::ERROR).element(Snippet::source(&text).annotations(spans));
        format!(
            "{}\n{}",
            self.located(file),
            Renderer::plain().render(&[picture])
        )
    }

    /// What to underline in `line`: the bytes at fault if known, else the first thing that the
    /// message quotes, else all of it.
    fn span_in(&self, line: &str) -> Range<usize> {
        let known = self
            .bytes
            .clone()
            .filter(|bytes| line.get(bytes.clone()).is_some());
        let quoted = || {
            let quote = self.message.split('`').nth(1)?.trim_end_matches('…');
            line.find(quote).map(|start| start..start + quote.len())
        };
        let whole = line.trim_end().len() - line.trim().len()..line.trim_end().len();
        known.or_else(quoted).unwrap_or(whole)
    }
}

#[cfg(test)]
mod tests {
    use crate::suites::model::testing::error;

    fn picture(text: &str) -> String {
        error(text).illustrated("m.txt", text)
    }

    #[test]
    fn a_caret_stands_under_the_token_at_fault() {
        let shown = picture("É: 1, 2\r\nB: 1, 2\r\n  IF [É] = 1 THAN [B] = 2;\r\n");
        assert!(shown.starts_with("m.txt:3: expected `THEN`"), "{shown}");
        assert!(
            shown.contains("3 |   IF [É] = 1 THAN [B] = 2;\n  |              ^^^^"),
            "{shown}"
        );
    }

    #[test]
    fn every_constraint_of_a_conflict_is_shown_and_no_other() {
        let shown = picture("A: 1, 2\nB: 1, 2\n[A] = 1;\n[B] >= 1;\n[B] < [A];\n");
        assert!(shown.contains("on lines 3, 5;"), "{shown}");
        assert_eq!(shown.lines().filter(|line| line.contains('^')).count(), 2);
    }
}
