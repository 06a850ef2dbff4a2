//! `seed apply` and `seed revert`, the only code that writes to the user's own sources.
//!
//! The original goes into a record before any source changes, and each file is replaced whole,
//! so a `revert` undoes an `apply` that was killed at any point.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::domain::edit::edited;
use crate::domain::error::{At, Cause, Error, Result};
use crate::domain::fault::Fault;
use crate::domain::line_diff;
use crate::markers::Texts;

const RECORD: &str = ".seed-applied.json";
const FORMAT: u32 = 1;

/// A stored format: add fields with defaults, and change none.
#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    fault: String,
    files: Vec<Changed>,
}

#[derive(Serialize, Deserialize)]
struct Changed {
    file: PathBuf,
    original: String,
    faulty: String,
    /// What the file pointed to, if it was a link. That is never written.
    link: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum AppliedError {
    #[error("fault {fault} is applied in {0}; first run `seed revert --app {0}`", root.display())]
    StillApplied { fault: String, root: PathBuf },
    #[error(
        "{} has been edited since fault {fault} was applied, so nothing was reverted. Undo those edits and revert again; \
         or make this change by hand, then delete {}:\n{diff}",
        file.display(), record.display()
    )]
    EditedMeanwhile {
        file: PathBuf,
        fault: String,
        record: PathBuf,
        diff: String,
    },
    #[error("{}, which records an applied fault, cannot be used: {cause}", record.display())]
    UnusableRecord { record: PathBuf, cause: String },
}

impl Cause for AppliedError {}

pub fn refuse_if_applied(root: &Path) -> Result<()> {
    match read_record(root)? {
        None => Ok(()),
        Some(record) => Err(AppliedError::StillApplied {
            fault: record.fault,
            root: root.to_owned(),
        }
        .into()),
    }
}

pub fn apply(root: &Path, fault: &Fault, texts: &Texts) -> Result<()> {
    let changed = |file: &str| Changed {
        file: file.into(),
        original: texts[file].clone(),
        faulty: edited(&texts[file], fault.edits_in(file)),
        link: fs::read_link(root.join(file)).ok(),
    };
    let record = Record {
        format: FORMAT,
        fault: fault.id.clone(),
        files: fault.files().into_iter().map(changed).collect(),
    };
    let path = root.join(RECORD);
    let written = draft(&path, &serde_json::to_string_pretty(&record).at(&path)?)?;
    if let Err(refused) = written.persist_noclobber(&path) {
        refuse_if_applied(root)?;
        return Err(refused).at(&path);
    }
    record
        .files
        .iter()
        .try_for_each(|changed| replace(&root.join(&changed.file), &changed.faulty))
}

/// Returns the id of the fault that was applied, if one was.
pub fn revert(root: &Path) -> Result<Option<String>> {
    let Some(record) = read_record(root)? else {
        return Ok(None);
    };
    let mut due = Vec::new();
    for changed in &record.files {
        let now = fs::read(root.join(&changed.file)).unwrap_or_default();
        if now == changed.faulty.as_bytes() {
            due.push(changed);
        } else if now != changed.original.as_bytes() {
            return Err(edited_meanwhile(root, &record.fault, changed));
        }
    }
    for Changed {
        file,
        original,
        link,
        ..
    } in due
    {
        let path = root.join(file);
        match link {
            None => replace(&path, original)?,
            Some(target) => {
                let beside = tempfile::Builder::new()
                    .make_in(folder_of(&path), |name| symlink(target, name));
                beside.at(&path)?.persist(&path).at(&path)?;
            }
        }
    }
    fs::remove_file(root.join(RECORD)).at(RECORD)?;
    Ok(Some(record.fault))
}

fn edited_meanwhile(root: &Path, fault: &str, changed: &Changed) -> Error {
    AppliedError::EditedMeanwhile {
        file: changed.file.clone(),
        fault: fault.to_owned(),
        record: root.join(RECORD),
        diff: line_diff::hunks(&changed.faulty, &changed.original, 1),
    }
    .into()
}

fn read_record(root: &Path) -> Result<Option<Record>> {
    let path = root.join(RECORD);
    if !path.exists() {
        return Ok(None);
    }
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::from(AppliedError::UnusableRecord {
            record: path.clone(),
            cause: cause.to_string(),
        })
    };
    let record: Record =
        serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(|why| unusable(&why))?;
    let is_inside = |changed: &Changed| {
        changed
            .file
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    if record.format > FORMAT {
        Err(unusable(&"a newer seed wrote it; upgrade"))
    } else if !record.files.iter().all(is_inside) {
        Err(unusable(&"it names a file outside its folder"))
    } else {
        Ok(Some(record))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn draft(beside: &Path, text: &str) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(beside)).at(beside)?;
    file.write_all(text.as_bytes())
        .and_then(|()| file.as_file().sync_all())
        .at(beside)?;
    Ok(file)
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let (file, before) = (draft(path, text)?, fs::metadata(path).at(path)?);
    file.as_file()
        .set_permissions(before.permissions())
        .at(path)?;
    file.persist(path).map(drop).at(path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::markers;

    const LINES: &[&str] = &[
        "a; /*FAULT1 b; */",
        "\tc; /*FAULT:: */",
        "/*FAULT2 é; */",
        "d; /*FAULT: e;\n f; */",
        "s = \"/*FAULT3 g */\";",
        "",
        "\u{feff}",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn apply_then_revert_restores_the_bytes(
            files in prop::array::uniform2(prop::collection::vec(prop::sample::select(LINES), 1..5)),
            line_end in "\r?\n",
        ) {
            let root = tempfile::tempdir().unwrap();
            let texts: Texts = ["a.c", "b.c"].iter().zip(files).map(|(name, lines)| (name.to_string(), lines.join(&line_end))).collect();
            texts.iter().for_each(|(name, text)| fs::write(root.path().join(name), text).unwrap());
            let on_disk = || -> Texts {
                let entries = fs::read_dir(root.path()).unwrap().map(|entry| entry.unwrap());
                entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())).collect()
            };
            for fault in markers::faults(&texts).unwrap() {
                apply(root.path(), &fault, &texts).unwrap();
                prop_assert!(fault.files().iter().all(|&file| on_disk()[file] != texts[file]));
                prop_assert!(apply(root.path(), &fault, &texts).is_err());
                prop_assert_eq!(revert(root.path()).unwrap(), Some(fault.id));
                prop_assert_eq!(&on_disk(), &texts);
            }
        }
    }
}
