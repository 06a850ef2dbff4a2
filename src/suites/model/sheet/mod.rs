//! Finds the table in a file as a spreadsheet saves it or a person types it: its separator, its
//! header below any titles, and the rows under that.

mod records;

use std::cmp::Reverse;

pub use records::Record;

use super::ModelError;
use super::names::{Names, excerpt, fold};

/// In rising order of preference on a tie: commas are the likeliest to be part of a value.
const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// How many records are searched for the header.
const SAMPLE: usize = 100;

pub struct Sheet<'a> {
    pub header_line: usize,
    /// Each named column's position and name.
    pub columns: Vec<(usize, String)>,
    /// Whether the header has blanks around its names, as in a file aligned by hand.
    pub padded: bool,
    text: &'a str,
    separator: char,
}

impl<'a> Sheet<'a> {
    pub fn find(text: &'a str, wanted: &[String], case_matters: bool) -> Result<Self, ModelError> {
        let wanted: Vec<String> = wanted.iter().map(|name| fold(name)).collect();
        let layouts = SEPARATORS.map(|separator| Layout::guess(text, separator, &wanted));
        let layout = layouts.into_iter().flatten().max_by_key(|found| found.fit);
        let (separator, header) = layout.map_or((',', 0), |l| (l.separator, l.header));

        let header = records::read(text, separator).nth(header).transpose()?;
        let header = header.filter(|record| record.filled() > 0).ok_or_else(|| {
            ModelError::whole_file("there is no header; start with a row of parameter names")
        })?;
        let mut names = Names::default();
        names.case_matters = case_matters;
        let mut columns = Vec::new();
        for (position, cell) in header.cells.iter().enumerate().filter(|c| !c.1.is_blank()) {
            names.declare(cell.text.trim(), header.line)?;
            columns.push((position, cell.text.trim().to_owned()));
        }
        if matches!(&columns[..], [(_, name)] if name.contains('|')) {
            let message = "columns are separated by `|` here; use tabs, commas or semicolons";
            return Err(ModelError::at(header.line, message));
        }
        Ok(Self {
            header_line: header.line,
            columns,
            padded: header.cells.iter().any(|cell| cell.unpadded() != cell.text),
            text,
            separator,
        })
    }

    /// The records under the header, without empty rows and repeats of the header. A row of `""`
    /// alone is kept, since that is how a row of empty values is written on purpose.
    pub fn rows(&self) -> impl Iterator<Item = Result<Record, ModelError>> {
        let is_row = |record: &Record| {
            let is_empty = record.filled() == 0 && record.cells.iter().all(|cell| !cell.quoted);
            !is_empty && !self.repeats_header(record)
        };
        records::read(self.text, self.separator)
            .skip_while(|record| record.as_ref().is_ok_and(|r| r.line <= self.header_line))
            .filter(move |record| record.as_ref().map_or(true, is_row))
            .map(|record| self.within_columns(record?))
    }

    fn repeats_header(&self, record: &Record) -> bool {
        let repeats = |(position, name): &(usize, String)| {
            let cell = record.cells.get(*position);
            cell.is_some_and(|cell| cell.text.trim() == name)
        };
        self.columns.len() > 1 && self.columns.iter().all(repeats)
    }

    fn within_columns(&self, record: Record) -> Result<Record, ModelError> {
        let is_named = |at: usize| self.columns.binary_search_by_key(&at, |c| c.0).is_ok();
        let mut cells = record.cells.iter().enumerate();
        let stray = cells.find(|(position, cell)| !cell.is_blank() && !is_named(*position));
        let Some((position, cell)) = stray else {
            return Ok(record);
        };
        let message = format!(
            "`{}` is in column {}, which has no name in the header on line {}; name the column, \
             quote a value that holds the separator, or remove a title taken for the header",
            excerpt(&cell.text),
            position + 1,
            self.header_line
        );
        Err(ModelError::at(record.line, message))
    }
}

/// One way to read the file.
struct Layout {
    separator: char,
    /// The number of records above the header.
    header: usize,
    /// How well it fits, compared in order: the wanted names in the header; the rows that split
    /// into several of its columns; and whether it is a single column read with commas.
    fit: (usize, usize, bool),
}

impl Layout {
    fn guess(text: &str, separator: char, wanted: &[String]) -> Option<Self> {
        let records = records::read(text, separator).take(SAMPLE);
        let records: Vec<Record> = records.map_while(Result::ok).collect();
        let names_in = |record: &Record| {
            let is_present = |name: &&String| record.cells.iter().any(|c| fold(&c.text) == **name);
            wanted.iter().filter(is_present).count()
        };
        let by_names = (0..records.len())
            .filter(|&at| names_in(&records[at]) > 0)
            .max_by_key(|&at| {
                (
                    names_in(&records[at]),
                    records[at].filled() > 1,
                    Reverse(at),
                )
            });
        let header = by_names.or_else(|| header_by_shape(&records))?;
        let width = records[header].cells.len();
        let splits = |record: &&Record| (2..=width).contains(&record.cells.len());
        let split_rows = records[header..].iter().filter(splits).count();
        Some(Self {
            separator,
            header,
            fit: (
                names_in(&records[header]),
                split_rows,
                split_rows == 0 && separator == ',',
            ),
        })
    }
}

/// The first record of several cells that is no title; failing that, the first of any.
fn header_by_shape(records: &[Record]) -> Option<usize> {
    let is_comment = |record: &Record| {
        let first = record.cells[0].text.trim();
        first.starts_with("sep=") || (first.starts_with('#') && first.len() > 1)
    };
    let used: Vec<usize> = (0..records.len())
        .filter(|&at| records[at].filled() > 0 && !is_comment(&records[at]))
        .collect();
    let is_header = |pair: &&[usize]| {
        let (record, next) = (&records[pair[0]], &records[pair[1]]);
        let is_set_apart = next.line > record.line + 1 && next.filled() > record.filled();
        record.filled() > 1 && next.cells.len() > 1 && !is_set_apart
    };
    let header = used.windows(2).find(is_header).map(|pair| pair[0]);
    header.or(used.first().copied())
}
