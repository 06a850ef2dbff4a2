//! What each test of an imported matrix covers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Tests;
use super::binary::BinaryTable;
use super::lcov::{Items, Tracefiles};
use super::rows::Rows;
use crate::analysis::COVERAGE_SUITES;
use crate::domain::coverage::Coverage;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::text;

#[derive(Debug, thiserror::Error)]
#[error("{folder} has no `{test}.info`; it needs an lcov file for each test of the matrix")]
struct MissingTracefile {
    folder: PathBuf,
    test: String,
}

impl Cause for MissingTracefile {}

pub fn read(path: &Path, tests: &Tests, events: Events) -> Result<Coverage> {
    if path.is_dir() {
        return from_tracefiles(path, tests, events);
    }
    let mut rows = Rows::open(path)?;
    let mut kinds = [(); 3].map(|()| Items::new(tests.names.len()));
    let lists = COVERAGE_SUITES.map(|kind| rows.column(kind));
    if lists.iter().any(Option::is_some) {
        // Lists are long and many tests have the same one, so each distinct list is parsed once.
        let mut first_with = HashMap::new();
        tests.each_row(&mut rows, events, |rows, test| {
            for (kind, column) in lists
                .iter()
                .enumerate()
                .filter_map(|(kind, column)| Some((kind, column.as_ref()?)))
            {
                let (cell, items) = (rows.cell(column)?, &mut kinds[kind]);
                match *first_with.entry((kind, blake3::hash(cell))).or_insert(test) {
                    first if first != test => items.copy(first, test),
                    _ if COVERAGE_SUITES[kind] == "path" => {
                        items.note(cell.trim_ascii(), Some(test))
                    }
                    _ => cell
                        .split(u8::is_ascii_whitespace)
                        .filter(|name| !name.is_empty())
                        .for_each(|name| items.note(name, Some(test))),
                }
            }
            Ok(())
        })?;
    } else {
        let kind_of = |name: &str| {
            COVERAGE_SUITES
                .iter()
                .position(|kind| name.to_lowercase().starts_with(kind))
                .unwrap_or(1)
        };
        let mut table = BinaryTable::new(&rows);
        tests.each_row(&mut rows, events, |rows, test| {
            table.parse(rows);
            table.add(rows, test);
            Ok(())
        })?;
        for (name, covering) in table.finish(&rows, events)? {
            kinds[kind_of(&name)].note(name.as_bytes(), covering.iter());
        }
    }
    let [statements, branches, paths] = kinds.each_ref().map(Items::measure);
    Ok(Coverage {
        statements,
        branches,
        paths: paths.map(|paths| paths.tests),
    })
}

fn from_tracefiles(folder: &Path, tests: &Tests, events: Events) -> Result<Coverage> {
    let mut tracefiles = Tracefiles::new(tests.names.len());
    for (test, name) in tests.names.iter().enumerate() {
        let mut paths = ["info", "lcov"]
            .into_iter()
            .map(|ending| folder.join(format!("{name}.{ending}")));
        let path = paths
            .find(|path| path.is_file())
            .ok_or_else(|| MissingTracefile {
                folder: folder.to_owned(),
                test: name.clone(),
            })?;
        let shown = path.display().to_string();
        let text = text::read(&path, &shown)?;
        if text.trim().is_empty() {
            events.notice(format!("{shown} is empty, so test `{name}` covers nothing"));
        }
        tracefiles.add(test, &text, &shown)?;
    }
    Ok(tracefiles.coverage())
}
