//! Delimited text as records, read by the `csv` crate.
//!
//! Each cell is then compared with its source, since it matters whether `""` or `" "` was quoted,
//! and a quote that is never closed must not swallow the rest of the file.

use crate::suites::model::ModelError;

pub struct Cell {
    pub text: String,
    pub quoted: bool,
}

impl Cell {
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

pub struct Record {
    pub line: usize,
    pub cells: Vec<Cell>,
}

impl Record {
    /// The number of cells that are not blank.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).count()
    }
}

pub fn read(text: &str, separator: char) -> impl Iterator<Item = Result<Record, ModelError>> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true);
    let records = builder.from_reader(text.as_bytes()).into_records();
    records.map(move |record| {
        let record = record.map_err(|why| ModelError::whole_file(why.to_string()))?;
        let (start, line) = record
            .position()
            .map_or((0, 1), |at| (at.byte(), at.line()));
        // A record's position is that of any empty lines above it.
        let above = &text[start as usize..];
        let mut source = above.trim_start_matches('\n');
        let line = line as usize + above.len() - source.len();
        let cells = record.iter().map(|text| cell(text, &mut source, separator));
        let cells: Result<_, _> = cells.collect();
        let cells = cells.map_err(|cause| ModelError::at(line, cause))?;
        Ok(Record { line, cells })
    })
}

/// The cell that was read as `text` from the start of `source`, which then moves past it.
fn cell(text: &str, source: &mut &str, separator: char) -> Result<Cell, &'static str> {
    let requoted = source
        .starts_with('"')
        .then(|| format!("\"{}\"", text.replace('"', "\"\"")));
    let requoted = requoted.filter(|quoted| source.starts_with(quoted));
    let unquoted_end = || source.find([separator, '\n']).unwrap_or(source.len());
    let end = requoted.as_ref().map_or_else(unquoted_end, String::len);
    let written = &source[..end];
    *source = source.get(end + 1..).unwrap_or_default();
    let (text, quoted) = match written.trim().strip_prefix('"') {
        _ if requoted.is_some() => (text.to_owned(), true),
        Some(rest) if rest.matches('"').count() % 2 == 0 => {
            return Err("a quote is never closed, or has blanks outside it; \
                        close it next to the separator, or write a lone quote as \"\"\"\"");
        }
        Some(rest) => match rest.strip_suffix('"') {
            Some(inside) if !inside.replace("\"\"", "").contains('"') => {
                (inside.replace("\"\"", "\""), true)
            }
            // The quotes of `"a" or "b"` are part of its text.
            _ => (written.to_owned(), false),
        },
        None => (written.to_owned(), false),
    };
    Ok(Cell { text, quoted })
}
