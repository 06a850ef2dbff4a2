//! Tells the handout's files from a student's own, since students often hand the whole folder back.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::starters::{Role, Starters};
use super::{SUBJECT, Terms};
use crate::domain::error::{At, Result};
use crate::subject::{Subject, is_build_output};

/// The role and fingerprint of each file, by its path in the handout. Part of the stored format of a lab.
#[derive(Default, Serialize, Deserialize)]
pub struct Given {
    files: BTreeMap<String, (Role, String)>,
}

/// Where a file of a submission came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Provenance {
    Student,
    Unchanged(Role),
    EditedProgram,
}

impl Given {
    /// Works the list out from the subject in `folder`. The handout itself is no guide, since the
    /// instructor may have tried solutions in it.
    pub fn of(folder: &Path, subject: &Subject, terms: &Terms) -> Result<Given> {
        let Starters { added, hidden } = Starters::of(subject, terms)?;
        let mut files = BTreeMap::<PathBuf, _>::new();
        let walk = WalkDir::new(folder.join(SUBJECT)).into_iter();
        for entry in walk.filter_entry(|entry| !is_build_output(entry.path())) {
            let entry = entry.at(folder)?;
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            if entry.file_type().is_file() && !hidden.iter().any(|model| model == name) {
                let bytes = fs::read(entry.path()).at(entry.path())?;
                files.insert(name.into(), (Role::Program, fingerprint(&bytes)));
            }
        }
        for (name, role, bytes) in added {
            files.insert(name, (role, fingerprint(&bytes)));
        }
        let files = files
            .into_iter()
            .map(|(name, file)| (name.display().to_string(), file));
        Ok(Given {
            files: files.collect(),
        })
    }

    /// `content` is `None` for a file that was not read, which is then known only by its path.
    pub fn provenance(&self, path: &Path, content: Option<&[u8]>) -> Provenance {
        let (own, blank) = (content.map(fingerprint), fingerprint(b""));
        let unchanged = self.files.iter().find(|(name, (role, given))| {
            // Renaming one of the instructor's models is how a student chooses to hand it in.
            let needs_name = matches!(role, Role::Model(_));
            own.as_ref() == Some(given)
                && (!needs_name || Path::new(name).file_name() == path.file_name())
                && (*given != blank || path.ends_with(name))
        });
        let is_in_program = || {
            let mut files = self.files.iter();
            files.any(|(name, (role, _))| *role == Role::Program && path.ends_with(name))
        };
        match unchanged {
            Some((_, (role, _))) => Provenance::Unchanged(*role),
            None if is_in_program() => Provenance::EditedProgram,
            None => Provenance::Student,
        }
    }
}

/// A hash that ignores what an editor or git changes unasked: encoding, line ends and trailing blanks.
fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = blake3::Hasher::new();
    let text = encoding_rs::UTF_8.decode(bytes).0;
    for line in text.split(['\r', '\n']).map(str::trim_end) {
        if !line.is_empty() {
            hasher.update(line.as_bytes()).update(b"\n");
        }
    }
    hasher.finalize().to_string()
}
