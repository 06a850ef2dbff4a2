//! Writes CSV a row at a time, with no cell that a spreadsheet would run as a formula.

use std::io::{self, Write};

use crate::domain::text::as_cell;

pub struct Sheet<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> Sheet<'a> {
    pub fn new(
        to: &'a mut dyn Write,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<Sheet<'a>> {
        let mut sheet = Sheet(csv::Writer::from_writer(to));
        sheet.row(header)?;
        Ok(sheet)
    }

    fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for cell in cells {
            self.0
                .write_field(as_cell(cell.as_ref()).as_bytes())
                .map_err(into_io)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(into_io)
    }

    pub fn rows<R: IntoIterator<Item = impl AsRef<str>>>(
        mut self,
        rows: impl IntoIterator<Item = R>,
    ) -> io::Result<()> {
        rows.into_iter().try_for_each(|row| self.row(row))?;
        self.finish()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Unlike csv's own conversion, this keeps the kind of an I/O error, so that callers can tell a
/// closed pipe or a full disk.
pub(super) fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
