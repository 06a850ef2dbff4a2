//! Splits delimited text into records, with quoting as in RFC 4180.
//!
//! The `csv` crate does not tell whether a cell was quoted, and takes an unclosed quote as a cell
//! that runs to the end of the file. Both matter where `""` and `" "` are test inputs.

use std::borrow::Cow;

use crate::model::ModelError;

pub struct Cell<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

impl Cell<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The text without the padding around it. Blanks inside quotes are not padding.
    pub fn unpadded(&self) -> &str {
        if self.quoted {
            &self.text
        } else {
            self.text.trim()
        }
    }
}

pub struct Record<'a> {
    pub line: usize,
    pub cells: Vec<Cell<'a>>,
}

impl Record<'_> {
    /// The number of cells that are not blank.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).count()
    }
}

#[derive(Clone)]
pub struct Records<'a> {
    rest: &'a str,
    separator: char,
    line: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: char) -> Self {
        Self {
            rest: text,
            separator,
            line: 1,
        }
    }

    fn record(&mut self) -> Result<Record<'a>, ModelError> {
        let line = self.line;
        let mut cells = vec![self.cell()?];
        while let Some(rest) = self.rest.strip_prefix(self.separator) {
            self.rest = rest;
            cells.push(self.cell()?);
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Ok(Record { line, cells })
    }

    fn cell(&mut self) -> Result<Cell<'a>, ModelError> {
        if let Some(cell) = self.quoted_cell()? {
            return Ok(cell);
        }
        let end = self.rest.find([self.separator, '\n']);
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(Cell {
            text: text.into(),
            quoted: false,
        })
    }

    /// Gives nothing for a cell such as `"a" or "b"`, whose quotes are part of its text.
    fn quoted_cell(&mut self) -> Result<Option<Cell<'a>>, ModelError> {
        let separator = self.separator;
        let is_padding = |c: char| c.is_whitespace() && c != separator && c != '\n';
        let Some(inside) = self.rest.trim_start_matches(is_padding).strip_prefix('"') else {
            return Ok(None);
        };
        let Some(end) = closing_quote(inside) else {
            let message = r#"a quote is never closed; close it, or write a lone quote as """""#;
            return Err(ModelError::at(self.line, message));
        };
        let after = inside[end + 1..].trim_start_matches(is_padding);
        if !after.is_empty() && !after.starts_with([separator, '\n']) {
            return Ok(None);
        }
        self.rest = after;
        self.line += inside[..end].matches('\n').count();
        Ok(Some(Cell {
            text: inside[..end].replace("\"\"", "\"").into(),
            quoted: true,
        }))
    }
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut at = text.find('"')?;
    while text[at + 1..].starts_with('"') {
        at += 2 + text[at + 2..].find('"')?;
    }
    Some(at)
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, ModelError>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.record().inspect_err(|_| self.rest = ""))
    }
}
