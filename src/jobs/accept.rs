//! The file of accepted faults: `seed accept` adds to it, people edit it, and `--baseline` reads it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::domain::error::{At, Cause, Result};
use crate::domain::fault::{self, Fault};
use crate::domain::text;
use crate::domain::verdict::Status;
use crate::report::change;
use crate::store::{self, Accepted};

const FORMAT: u32 = 1;
const HEADING: &str =
    "# Faults that are known to go undetected, for `seed --baseline`. Only `id` is compared.";

/// A stored format.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, skip_serializing, rename = "format")]
    _format: u32,
    #[serde(default)]
    fault: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: Id,
    #[serde(default)]
    at: String,
    #[serde(default)]
    change: String,
    #[serde(default)]
    reason: String,
}

/// A marker's id is a number, which people type without quotes.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "an id in quotes")]
enum Id {
    Text(String),
    Number(u64),
}

#[derive(Debug, thiserror::Error)]
enum AcceptError {
    #[error("--baseline: there is no file {}; `seed accept RUN --out FILE` writes one", .0.display())]
    NoFile(PathBuf),
    #[error("{cause}. The ids are in {}", run.join("faults.csv").display())]
    UnknownFault { cause: String, run: PathBuf },
    #[error("fault {0} is detected, so there is nothing to accept")]
    Detected(String),
}

impl Cause for AcceptError {}

pub fn read(path: &Path) -> Result<Accepted> {
    if !path.exists() {
        return Err(AcceptError::NoFile(path.into()).into());
    }
    parse(path, &text::read_settings(path, &path.to_string_lossy())?)
}

fn parse(path: &Path, text: &str) -> Result<Accepted> {
    let table = text.parse::<toml::Table>().unwrap_or_default();
    let format = table
        .get("format")
        .and_then(|own| own.as_integer()?.try_into().ok());
    store::refuse_format(path, format.unwrap_or(FORMAT), FORMAT)?;
    let file: File = toml::from_str(text)
        .map_err(|error| text::toml_error(&error, &path.to_string_lossy(), text))?;
    let pair = |entry: Entry| match entry.id {
        Id::Text(id) => (id.trim().to_lowercase(), entry.reason),
        Id::Number(id) => (id.to_string(), entry.reason),
    };
    Ok(file.fault.into_iter().map(pair).collect())
}

pub struct Outcome {
    pub added: usize,
    /// Those that were chosen, but in the file already.
    pub known: usize,
}

/// Adds the `named` faults of a run, or all that it left undetected. What the file holds stays as it is.
pub fn accept(folder: &Path, named: &[String], reason: &str, out: &Path) -> Result<Outcome> {
    let run = store::load(folder)?;
    let all = Vec::from_iter(run.faults.iter().map(|judged| &judged.fault));
    let is_undetected = |at: &usize| run.faults[*at].verdict.status != Status::Detected;
    let find = |typed: &String| match fault::find(typed, &all) {
        Ok(at) if is_undetected(&at) => Ok(at),
        Ok(at) => Err(AcceptError::Detected(all[at].id.clone())),
        Err(cause) => Err(AcceptError::UnknownFault {
            cause,
            run: folder.into(),
        }),
    };
    let chosen: Vec<usize> = match named {
        [] => (0..all.len()).filter(is_undetected).collect(),
        _ => named.iter().map(find).try_collect()?,
    };
    let is_new = !out.exists();
    let accepted = if is_new { Accepted::new() } else { read(out)? };
    let chosen = chosen.into_iter().unique().map(|at| all[at]);
    let (known, new): (Vec<&Fault>, Vec<&Fault>) =
        chosen.partition(|own| accepted.contains_key(&own.id.to_lowercase()));
    let entry = |fault: &&Fault| {
        let place = fault.place();
        Entry {
            id: Id::Text(fault.id.clone()),
            at: format!("{}:{}", place.file, place.line),
            change: change::on_one_line(&place.original, &place.edit.replacement),
            reason: reason.to_owned(),
        }
    };
    let mut text = String::new();
    if is_new {
        text += &format!("{HEADING}\nformat = {FORMAT}\n");
    }
    if !new.is_empty() {
        let fault = new.iter().map(entry).collect();
        let added = toml::to_string(&File {
            _format: FORMAT,
            fault,
        });
        text += &format!("\n{}", added.expect("it holds only text"));
    }
    append(out, &text)?;
    Ok(Outcome {
        added: new.len(),
        known: known.len(),
    })
}

/// Fails, and changes nothing, if the file would not be readable afterwards.
fn append(out: &Path, text: &str) -> Result<()> {
    if out.exists() {
        let shown = out.to_string_lossy();
        parse(out, &(text::read_source(out, &shown)? + text))?;
    }
    let file = fs::File::options().create(true).append(true).open(out);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .at(out)
}
