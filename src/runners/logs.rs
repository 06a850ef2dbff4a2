//! What one test adds to the subject's log files.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use globset::Glob;

use crate::judge::{Conditions, OUTPUT_CAP, Purpose};
use crate::subject::{Workdir, files_matching};

pub struct Logs<'s> {
    root: PathBuf,
    globs: &'s [Glob],
}

/// The logs' lengths before a test.
#[derive(Default)]
pub struct Marks<'a> {
    logs: Option<&'a Logs<'a>>,
    lengths: Vec<(PathBuf, u64)>,
}

impl<'s> Logs<'s> {
    pub fn of(workdir: &Workdir<'s>) -> Logs<'s> {
        Logs {
            root: workdir.root(),
            globs: &workdir.subject.config.output.logs,
        }
    }

    /// Notes how long the logs are now, `also` among them. They are read only where errors are looked for.
    pub fn mark(&self, conditions: Conditions, also: Option<PathBuf>) -> Marks<'_> {
        if conditions.purpose != Purpose::Errors {
            return Marks::default();
        }
        let with_length = |path: PathBuf| Some((path.clone(), fs::metadata(path).ok()?.len()));
        Marks {
            logs: Some(self),
            lengths: self.files().chain(also).filter_map(with_length).collect(),
        }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.globs
            .iter()
            .flat_map(|glob| files_matching(&self.root, glob))
    }
}

impl Marks<'_> {
    pub fn added(mut self) -> String {
        for path in self.logs.into_iter().flat_map(Logs::files) {
            if self.lengths.iter().all(|(known, _)| *known != path) {
                self.lengths.push((path, 0));
            }
        }
        let tail = |(path, length): &(PathBuf, u64)| {
            let (mut file, mut added) = (File::open(path).ok()?, Vec::new());
            // A log that is shorter now was begun again.
            let start = if file.metadata().ok()?.len() < *length {
                0
            } else {
                *length
            };
            file.seek(SeekFrom::Start(start)).ok()?;
            file.take(OUTPUT_CAP as u64).read_to_end(&mut added).ok()?;
            Some(format!("\n{}", String::from_utf8_lossy(&added)))
        };
        self.lengths.iter().filter_map(tail).collect()
    }
}
