//! Text that people typed: decoding it, finding lines in it, and guessing at typos.

use std::fs;
use std::ops::Range;
use std::path::Path;

use crate::error::{At, Error, Result};

/// Reads a settings or model file. `shown` is its name in messages.
pub fn read(path: &Path, shown: &str) -> Result<String> {
    let bytes = fs::read(path).map_err(|why| Error::Input(format!("{shown}: {why}")))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match malformed {
        true => Err(not_utf8(&text, shown)),
        false => Ok(text.into_owned()),
    }
}

/// Reads source code, every byte of which must be kept.
pub fn read_source(path: &Path, shown: &str) -> Result<String> {
    String::from_utf8(fs::read(path).at(shown)?)
        .map_err(|error| not_utf8(&String::from_utf8_lossy(error.as_bytes()), shown))
}

fn not_utf8(mended: &str, shown: &str) -> Error {
    let at = mended.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    let line = Lines::new(mended).number(at);
    Error::Input(format!(
        "{shown}:{line}: this is not UTF-8 text; save the file as UTF-8"
    ))
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// A sentence to append to a message about an unknown name; empty if nothing is near.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map_or_else(String::new, |name| format!(" Did you mean `{name}`?"))
}

/// `1 test`, `4,102 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(count as u64))
}

/// The first `most` of `items`, joined by commas; the list trails off if there are more.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items: Vec<String> = items
        .into_iter()
        .take(most + 1)
        .map(|item| item.to_string())
        .collect();
    if let Some(surplus) = items.get_mut(most) {
        *surplus = "…".to_owned();
    }
    items.join(", ")
}

/// Maps byte offsets to lines, which are numbered from 1.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let rest = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = std::iter::once(first).chain(rest).collect();
        Lines { text, starts }
    }

    pub fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).max(1)
    }

    /// In characters, from 1.
    pub fn column(&self, offset: usize) -> usize {
        let start = self.starts[self.number(offset) - 1];
        self.text[start..offset.max(start)].chars().count() + 1
    }

    /// In UTF-16 units, from 1.
    pub fn utf16_column(&self, offset: usize) -> usize {
        let start = self.starts[self.number(offset) - 1];
        self.text[start..offset.max(start)].encode_utf16().count() + 1
    }

    /// The bytes of a line, less its line end.
    pub fn range(&self, number: usize) -> Range<usize> {
        let start = self.starts[number - 1];
        let end = self.starts.get(number).map_or(self.text.len(), |at| at - 1);
        start..start + self.text[start..end].trim_end_matches('\r').len()
    }

    pub fn text(&self, number: usize) -> &'a str {
        &self.text[self.range(number)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_leave_out_the_bom_and_line_ends() {
        let text = "\u{feff}é = 1;\r\nnext";
        let lines = Lines::new(text);
        assert_eq!((lines.text(1), lines.text(2)), ("é = 1;", "next"));
        let one = text.find('1').unwrap();
        assert_eq!((lines.number(one), lines.column(one)), (1, 5));
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(nearest("TerpClac", ["terpcalc", "x"]), Some("terpcalc"));
        assert_eq!(nearest("zzz", ["terpcalc"]), None);
    }
}
