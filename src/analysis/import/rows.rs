//! A table with a row for each test, read as a stream, since it may be larger than memory.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;

use super::error::{RowError, TableError};
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::text::from_cell;

/// The header is looked for in this many rows, within this many bytes.
const TITLE_ROWS: usize = 100;
const OPENING_BYTES: u64 = 4 << 20;
pub const TEST: &str = "test";

pub struct Rows {
    pub shown: String,
    /// The position and name of each named column other than `test`.
    pub columns: Vec<(usize, String)>,
    test_column: usize,
    header: ByteRecord,
    reader: csv::Reader<Box<dyn Read>>,
    record: ByteRecord,
    path: PathBuf,
}

fn reader<R: Read>(separator: u8, source: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(source)
}

fn decoded(path: &Path) -> io::Result<impl Read + use<>> {
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?))
}

/// The first byte of a file's text that is not a blank. A pipe can be read only once, and has none.
pub fn first_sign(path: &Path) -> Option<u8> {
    let source = path.is_file().then(|| decoded(path).ok())??;
    let mut bytes = io::BufReader::new(source).bytes().map_while(io::Result::ok);
    bytes.find(|byte| !byte.is_ascii_whitespace())
}

/// Where a row starts. Its line is counted only for a message, since the reader's own count knows
/// neither empty lines nor every line end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offset(u64);

impl Offset {
    pub fn error(self, path: &Path, error: RowError) -> Error {
        TableError::Row {
            file: path.to_owned(),
            line: self.line_in(path),
            error,
        }
        .into()
    }

    fn line_in(self, path: &Path) -> usize {
        let bytes = decoded(path)
            .into_iter()
            .flat_map(|source| io::BufReader::new(source).bytes().map_while(io::Result::ok));
        let above = (0..)
            .zip(bytes)
            .take_while(|(at, byte)| *at < self.0 || b"\r\n".contains(byte));
        let pairs = [0]
            .into_iter()
            .chain(above.map(|(_, byte)| byte))
            .tuple_windows();
        1 + pairs
            .filter(|&(before, byte)| byte == b'\r' || (byte == b'\n' && before != b'\r'))
            .count()
    }
}

pub fn text(cell: &[u8]) -> String {
    from_cell(String::from_utf8_lossy(cell).trim()).to_owned()
}

impl Rows {
    pub fn open(path: &Path) -> Result<Rows> {
        let shown = path.display().to_string();
        let unreadable = |source| TableError::Unreadable {
            file: path.to_owned(),
            source,
        };
        let mut source = decoded(path).map_err(unreadable)?;
        let mut opening = Vec::new();
        source
            .by_ref()
            .take(OPENING_BYTES)
            .read_to_end(&mut opening)
            .map_err(unreadable)?;
        let headers = [b',', b';', b'\t'].into_iter().filter_map(|separator| {
            let records = reader(separator, &opening[..])
                .into_byte_records()
                .take(TITLE_ROWS)
                .map_while(|record| record.ok());
            records.enumerate().find_map(|(above, record)| {
                let test = record
                    .iter()
                    .position(|cell| text(cell).eq_ignore_ascii_case(TEST))?;
                (record
                    .iter()
                    .filter(|cell| !cell.trim_ascii().is_empty())
                    .count()
                    > 1)
                .then_some((above, separator, test, record))
            })
        });
        let (above, separator, test_column, header) = headers
            .min_by_key(|header| header.0)
            .ok_or_else(|| TableError::NoHeader {
                file: path.to_owned(),
            })?;
        let named = header
            .iter()
            .map(text)
            .enumerate()
            .filter(|(at, name)| *at != test_column && !name.is_empty());
        let mut rows = Rows {
            columns: named.collect(),
            test_column,
            reader: reader(separator, Box::new(Cursor::new(opening).chain(source))),
            record: ByteRecord::new(),
            header,
            path: path.to_owned(),
            shown,
        };
        (0..=above).try_for_each(|_| rows.read().map(drop))?;
        let names = rows.columns.iter().map(|(_, name)| name.as_str());
        let doubled = names.chain([TEST]).duplicates().next().map(str::to_owned);
        match doubled {
            Some(name) => Err(rows.error(RowError::RepeatedColumn { name })),
            None => Ok(rows),
        }
    }

    fn read(&mut self) -> Result<bool> {
        self.reader
            .read_byte_record(&mut self.record)
            .map_err(|why| self.error(why.into()))
    }

    /// Moves to the next row, and gives the name of its test, which may be empty.
    pub fn next(&mut self) -> Result<Option<String>> {
        while self.read()? {
            let is_markdown_fence = self.record.len() == 1 && self.record[0].starts_with(b"```");
            if self.record.iter().all(|cell| cell.trim_ascii().is_empty())
                || self.record == self.header
                || is_markdown_fence
            {
                continue;
            }
            let is_named = |at: usize| {
                self.header
                    .get(at)
                    .is_some_and(|name| !name.trim_ascii().is_empty())
            };
            let has_unnamed = self.record.len() > self.columns.len() + 1;
            if let Some(at) = (0..self.record.len())
                .take_while(|_| has_unnamed)
                .find(|&at| {
                    !is_named(at)
                        && at > self.test_column
                        && !self.record[at].trim_ascii().is_empty()
                })
            {
                return Err(self.error(RowError::UnnamedColumn { number: at + 1 }));
            }
            return Ok(Some(self.test()));
        }
        Ok(None)
    }

    fn test(&self) -> String {
        text(self.record.get(self.test_column).unwrap_or_default())
    }

    /// The cell of the current row for one of [`Rows::columns`], unless the row is too short.
    pub fn get(&self, (position, _): &(usize, String)) -> Option<&[u8]> {
        self.record.get(*position)
    }

    pub fn cell(&self, column: &(usize, String)) -> Result<&[u8]> {
        self.get(column).ok_or_else(|| {
            self.error(RowError::MissingCell {
                column: column.1.clone(),
            })
        })
    }

    /// What is wrong with a cell of the current row that should be 0 or 1.
    pub fn not_binary(&self, column: &(usize, String)) -> RowError {
        match (self.get(column), column.1.clone()) {
            (None, column) => RowError::MissingCell { column },
            (Some(cell), column) => RowError::NotBinary {
                test: self.test(),
                cell: text(cell).chars().take(40).collect(),
                column,
            },
        }
    }

    /// Whether the header has blanks around its names, as in a file aligned by hand.
    pub fn is_padded(&self) -> bool {
        self.header.iter().any(|name| name.trim_ascii() != name)
    }

    /// Tells the user that the current row is left out.
    pub fn skip_totals(&self, events: Events) {
        let line = self.offset().line_in(&self.path);
        events.notice(format!(
            "{}:{line}: this row seems to hold totals, and is left out",
            self.shown
        ));
    }

    pub fn column(&self, name: &str) -> Option<(usize, String)> {
        self.columns
            .iter()
            .find(|(_, own)| own.eq_ignore_ascii_case(name))
            .cloned()
    }

    pub fn offset(&self) -> Offset {
        Offset(self.record.position().map_or(0, csv::Position::byte))
    }

    pub fn repeat_of(&self, earlier: Offset, test: &str) -> Error {
        self.error(RowError::RepeatedTest {
            test: test.to_owned(),
            first_line: earlier.line_in(&self.path),
        })
    }

    /// An error at the current row.
    pub fn error(&self, error: RowError) -> Error {
        self.error_at(self.offset(), error)
    }

    pub fn error_at(&self, row: Offset, error: RowError) -> Error {
        row.error(&self.path, error)
    }
}
