//! Opens the folder or zip file of a class's submissions.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::archive;
use super::leftovers::{ending, is_hidden};
use super::matching::{self, Unmatched, Work};
use super::roster::Roster;
use super::submission::Reader;
use crate::domain::error::{At, Cause, Result};

const NAME_A_FOLDER: &str =
    "name a folder or zip file that holds one file or folder for each student";

#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error("{}: {why}; {NAME_A_FOLDER}", folder.display())]
    Unreadable {
        folder: PathBuf,
        why: std::io::Error,
    },
    #[error("{} {why}; download it again, or unpack it and name the folder", zip.display())]
    BadZip { zip: PathBuf, why: String },
    #[error("--out is the folder of submissions; choose another")]
    OutIsSubmissions,
    #[error("{} is empty; {NAME_A_FOLDER}", .0.display())]
    Empty(PathBuf),
    #[error("no submission is that of a student, so nothing was graded. Take {}: {}\nGive the class list that goes with them, with --class-list", .0.file, .0.why)]
    NoneMatched(Unmatched),
}

impl Cause for DownloadError {}

/// `ours` are the results' folder, and any other path among the submissions that is none.
pub fn handed_in(
    named: &Path,
    ours: &[&Path],
    roster: Option<&Roster>,
    reader: &Reader,
) -> Result<(Vec<Work>, Vec<Unmatched>)> {
    let (mut folder, mut left_out) = (named.to_owned(), Vec::new());
    if named.is_file() && ending(named) == "zip" {
        let (subject, room) = (reader.subject, &mut { archive::FOR_A_CLASS });
        folder = subject.scratch.folder("download")?;
        let unpacked = archive::unpack(named, &folder, room, &subject.supervisor().cancellation)?;
        left_out = unpacked.map_err(|why| DownloadError::BadZip {
            zip: named.into(),
            why,
        })?;
        let wrapper = archive::only_folder(&folder);
        folder = wrapper
            .filter(|own| !matching::is_a_students(own, roster))
            .unwrap_or(folder);
    }
    let entries = fs::read_dir(&folder).map_err(|why| DownloadError::Unreadable {
        folder: named.into(),
        why,
    })?;
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.map(|entry| entry.path()))
        .try_collect()
        .at(&folder)?;
    let is = |path: &Path, other: &Path| {
        (other.canonicalize()).is_ok_and(|other| path.canonicalize().is_ok_and(|own| own == other))
    };
    if ours.iter().any(|own| is(&folder, own)) {
        return Err(DownloadError::OutIsSubmissions.into());
    }
    paths.retain(|path| !is_hidden(path) && !ours.iter().any(|own| is(path, own)));
    paths.sort();
    let (works, mut unmatched) =
        matching::match_all(&paths, roster, &|file| reader.is_for_a_unit(file));
    unmatched.extend(left_out.into_iter().map(|(file, why)| Unmatched {
        file,
        why: format!("it was not unpacked, since {why}"),
    }));
    if works.iter().any(|work| !work.parts.is_empty()) {
        Ok((works, unmatched))
    } else if unmatched.is_empty() {
        Err(DownloadError::Empty(named.into()).into())
    } else {
        Err(DownloadError::NoneMatched(unmatched.swap_remove(0)).into())
    }
}
