//! Parameter names: their case-blind lookup, and suggestions for misspelt ones.

use std::collections::HashMap;

use super::error::{MAX_LISTED, ModelError};
use super::limits::MAX_PARAMETERS;

/// The form in which names and text values are compared. PICT folds to upper case.
pub fn fold(text: &str) -> String {
    text.trim().to_uppercase()
}

/// The parameters declared so far, numbered in order.
#[derive(Default)]
pub struct Names {
    numbers: HashMap<String, usize>,
    pub case_matters: bool,
}

impl Names {
    /// The form in which this model compares names and text values.
    pub fn key(&self, text: &str) -> String {
        if self.case_matters {
            text.trim().to_owned()
        } else {
            fold(text)
        }
    }

    pub fn declare(&mut self, name: &str, line: usize) -> Result<(), ModelError> {
        let number = self.numbers.len();
        let message = if name.is_empty() {
            "a parameter has no name; write one before its values".to_owned()
        } else if number == MAX_PARAMETERS {
            format!("there are more than {MAX_PARAMETERS} parameters, which is the limit")
        } else if self.numbers.insert(self.key(name), number).is_some() {
            format!("two parameters are named `{name}` (letter case aside); rename one")
        } else {
            return Ok(());
        };
        Err(ModelError::at(line, message))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(&self.key(name)).copied()
    }
}

/// " (did you mean `x`?)" for the nearest of `known`, or nothing if none is near.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let unknown = fold(&excerpt(unknown));
    let likeness = |name| strsim::jaro_winkler(&unknown, &fold(&excerpt(name)));
    known
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| format!(" (did you mean `{name}`?)"))
        .unwrap_or_default()
}

/// The start of `text`, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// The first few of `items`, joined by commas.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    crate::domain::text::listed(items, MAX_LISTED)
}
