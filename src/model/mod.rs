//! Input models: reads PICT, TSL and AllPairs text, or a table of ready rows, into test frames.
//!
//! Each language is lowered to one constraint model ([`constraint::Model`]), whose solutions are
//! the ordinary frames.

mod constraint;
mod enumerate;
mod expression;
mod language;
mod limits;
mod names;
mod pict;
mod sheet;
mod tabular;
#[cfg(test)]
mod testing;
mod tsl;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use language::Language;

/// Why a model or table cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ModelError {
    /// The line at fault, from 1, where there is one.
    pub line: Option<usize>,
    /// The cause, and what to do about it.
    pub message: String,
}

impl ModelError {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }

    fn whole_file(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }
}

/// One input of a unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Exactly as they are passed to the unit.
    pub values: Vec<String>,
}

/// One test: a value for every parameter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// An index into each parameter's values.
    pub values: Vec<u32>,
    /// An `[error]` or `[single]` frame, which covers no pairs.
    pub special: bool,
}

/// Every test that a model or table describes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frames {
    pub parameters: Vec<Parameter>,
    pub frames: Vec<Frame>,
    /// PICT's `~` values, as (parameter, value).
    negatives: BTreeSet<(usize, u32)>,
}

impl Frames {
    /// The parameter that has a negative (`~`) value in `frame`; there is at most one.
    pub(crate) fn negative_parameter(&self, frame: &Frame) -> Option<usize> {
        (0..frame.values.len()).find(|&at| self.negatives.contains(&(at, frame.values[at])))
    }
}

/// Every frame of a model: the special ones in file order, then the ordinary ones with the last
/// parameter varying fastest.
///
/// `wanted` holds names that the caller expects; they only help to find a table's header.
pub fn frames(
    text: &str,
    language: Option<Language>,
    wanted: &[String],
) -> Result<Frames, ModelError> {
    let text = normalised(text);
    language::refuse_acts(&text)?;
    match language.unwrap_or_else(|| language::detect(&text, wanted)) {
        Language::Pict => pict::frames(&text),
        Language::Tsl => tsl::frames(&text),
        Language::AllPairs => tabular::value_columns(&text, wanted),
    }
}

/// The rows of a CSV or TSV file with a header, each as an ordinary frame.
pub fn table(text: &str, wanted: &[String]) -> Result<Frames, ModelError> {
    tabular::ready_rows(&normalised(text), wanted)
}

/// The text with `\n` for every line end, and without a Markdown fence pasted around it.
fn normalised(text: &str) -> String {
    // `\r\r\n` is what a CSV writer leaves in a file opened as text on Windows.
    let text = text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.trim_end().strip_suffix("```"));
    // The opening line's end stays, so that lines keep their numbers.
    let inside = fenced.and_then(|inside| Some(inside[inside.find('\n')?..].to_owned()));
    inside.unwrap_or(text)
}
