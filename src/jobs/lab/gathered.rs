//! The files in what a student hands in: in folders and zip files too, less what tools put there.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::SUBJECT;
use super::archive::{self, Room};
use super::given::{Given, Provenance};
use super::leftovers::{ending, is_backup, is_hidden};
use crate::domain::context::Cancellation;
use crate::domain::error::Result;
use crate::lang::lab;
use crate::lang::lab::TestLanguage;
use crate::store;

/// A larger file is not compared with the handout's.
pub const MOST_BYTES: u64 = 2 << 20;
/// A zip file may hold zip files, but those may not.
const MOST_NESTED: usize = 2;
/// The endings of the files that count even inside the program's folder, beside those of tests.
pub const TABLES_AND_MODELS: [&str; 7] = ["csv", "tsv", "xlsx", "txt", "tsl", "pict", "acts"];

/// A file or folder that was handed in.
#[derive(Clone)]
pub struct Part {
    pub path: PathBuf,
    /// What its author called it, if it is a file.
    pub name: PathBuf,
}

impl Part {
    pub fn at(path: &Path) -> Part {
        Part {
            path: path.to_owned(),
            name: path.file_name().unwrap_or_default().into(),
        }
    }
}

pub struct File {
    pub path: PathBuf,
    /// Its path within the submission.
    pub name: PathBuf,
    /// How many folders and archives of the submission are around it.
    pub depth: usize,
    /// None unless it is a plain file.
    pub bytes: Option<u64>,
    pub provenance: Provenance,
    /// Building the program leaves files of every kind in its folder, so this one counts only if tests use it.
    pub may_be_built: bool,
}

pub struct Gatherer<'a> {
    pub given: &'a Given,
    pub language: Option<TestLanguage>,
    /// A new folder, into which zip files are unpacked.
    pub scratch: &'a Path,
    pub cancellation: &'a Cancellation,
}

#[derive(Default)]
pub struct Gathered {
    pub files: Vec<File>,
    pub notes: Vec<String>,
    archives: usize,
}

impl Gatherer<'_> {
    pub fn gather(&self, parts: &[Part]) -> Result<Gathered> {
        let (mut gathered, mut room) = (Gathered::default(), archive::FOR_A_STUDENT);
        for part in parts {
            self.add(part, 0, &mut room, &mut gathered)?;
        }
        Ok(gathered)
    }

    /// `nested` is the number of zip files around the part.
    fn add(&self, part: &Part, nested: usize, room: &mut Room, all: &mut Gathered) -> Result<()> {
        for file in self.files_in(part, nested) {
            let is_zip = ending(&file.name) == "zip" && file.bytes.is_some();
            if !is_zip || nested == MOST_NESTED || file.provenance != Provenance::Student {
                all.files.push(file);
                continue;
            }
            all.archives += 1;
            let (folder, shown) = (
                self.scratch.join(all.archives.to_string()),
                file.name.display(),
            );
            match archive::unpack(&file.path, &folder, room, self.cancellation)? {
                Ok(left_out) => {
                    all.notes.extend(left_out.first().map(|(name, why)| {
                        format!("{shown}: {name} was not unpacked, since {why}")
                    }));
                    // Tests may name these folders, but not one that only wraps the work.
                    let is_named = |own: &PathBuf| {
                        [SUBJECT, "src", "test", "tests"]
                            .iter()
                            .any(|name| own.ends_with(name))
                    };
                    let inner = archive::only_folder(&folder).filter(|own| !is_named(own));
                    self.add(&Part::at(&inner.unwrap_or(folder)), nested + 1, room, all)?;
                }
                Err(why) => all.notes.push(format!("{shown} {why}")),
            }
        }
        Ok(())
    }

    /// Links are not followed: one could lead to the key.
    fn files_in(&self, part: &Part, nested: usize) -> Vec<File> {
        let is_by_a_tool = |path: &Path| {
            is_hidden(path) || lab::is_tooling(path) || is_backup(path) || store::is_result(path)
        };
        let walk = WalkDir::new(&part.path)
            .follow_root_links(false)
            .sort_by(|a, b| a.file_name().cmp(b.file_name()))
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_by_a_tool(entry.path()));
        let entries = walk.flatten().filter(|entry| !entry.file_type().is_dir());
        let files = entries.filter_map(|entry| {
            let (name, known_as) = match entry.path().strip_prefix(&part.path) {
                Ok(name) if entry.depth() > 0 => (name, entry.path()),
                _ => (&*part.name, &*part.name),
            };
            let is_in_program = name.iter().rev().skip(1).contains(OsStr::new(SUBJECT));
            let may_count = TABLES_AND_MODELS.contains(&&*ending(name))
                || TestLanguage::of_file(name)
                    .is_some_and(|own| own == self.language.unwrap_or(TestLanguage::Rust));
            let may_be_built = is_in_program && !may_count;
            if may_be_built && !self.language.is_some_and(TestLanguage::takes_data) {
                return None;
            }
            let found = entry.metadata().ok().filter(|file| file.is_file());
            let bytes = found.map(|file| file.len());
            let is_small = bytes.is_some_and(|bytes| bytes <= MOST_BYTES);
            let content = is_small.then(|| fs::read(entry.path()).ok()).flatten();
            Some(File {
                provenance: self.given.provenance(known_as, content.as_deref()),
                path: entry.path().to_owned(),
                name: name.to_owned(),
                depth: nested + entry.depth(),
                bytes,
                may_be_built,
            })
        });
        files.collect()
    }
}
