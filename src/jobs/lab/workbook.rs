//! The sheets of an `.xlsx` file as CSV text, so that they are read as any other table is.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use itertools::Itertools;

use super::archive::{self, Room};

const ROOM: Room = Room {
    bytes: 50 << 20,
    files: 1000,
};
/// Rows times columns, and bytes of text, in one sheet.
const MOST_CELLS: usize = 1_000_000;
const MOST_BYTES: usize = 8 << 20;

/// The name and text of each visible sheet that is not empty. Fails with what follows the file's name
/// in a sentence.
pub fn sheets(path: &Path) -> Result<Vec<(String, String)>, String> {
    let bytes = std::fs::read(path).map_err(archive::unreadable)?;
    let mut parts = { ROOM }.open(Cursor::new(&bytes))?;
    for at in 0..parts.len() {
        archive::copy(&mut parts, at, &mut io::sink()).map_err(archive::unreadable)?;
    }
    let mut workbook = Xlsx::new(Cursor::new(&bytes)).map_err(unreadable)?;
    let (mut sheets, listed) = (Vec::new(), workbook.sheets_metadata().to_vec());
    let mut room = MOST_BYTES;
    for sheet in listed {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            // Cell by cell, since one in the far corner would make a whole range take gigabytes.
            let mut reader = (workbook.worksheet_cells_reader(&sheet.name)).map_err(unreadable)?;
            let mut cells = BTreeMap::new();
            while let Some(cell) = reader.next_cell().map_err(unreadable)? {
                let text = text_of(cell.get_value().clone().into());
                room = room.checked_sub(text.len()).ok_or_else(too_large)?;
                cells.extend((!text.is_empty()).then(|| (cell.get_position(), text)));
            }
            if !cells.is_empty() {
                sheets.push((sheet.name, csv_of(&cells)?));
            }
        }
    }
    if sheets.is_empty() {
        return Err("is empty".into());
    }
    Ok(sheets)
}

fn unreadable(why: XlsxError) -> String {
    format!("cannot be read as a workbook ({why}); save it as CSV")
}

fn too_large() -> String {
    "has too many cells; leave only the table in it".into()
}

fn text_of(value: Data) -> String {
    match value {
        // A spreadsheet shows 15 digits, and hides the error of a sum such as 0.1 + 0.2.
        Data::Float(number) => (format!("{number:.14e}").parse().unwrap_or(number)).to_string(),
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}");
            match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date}T{time}"),
            }
        }
        other => other.to_string(),
    }
}

/// Empty rows stay, so that a line's number is its row's.
fn csv_of(cells: &BTreeMap<(u32, u32), String>) -> Result<String, String> {
    let columns = cells.keys().map(|at| at.1).sorted().dedup().collect_vec();
    let rows = cells.keys().last().map_or(0, |at| at.0);
    if (rows as usize + 1) * columns.len() > MOST_CELLS {
        return Err(too_large());
    }
    // An empty cell is not quoted, or an empty row would be a test of empty values.
    let line = |row| {
        let cell = |&column: &u32| match cells.get(&(row, column)) {
            Some(text) => format!("\"{}\"", text.replace('"', "\"\"")),
            None => String::new(),
        };
        columns.iter().map(cell).join(",") + "\n"
    };
    Ok((0..=rows).map(line).collect())
}
