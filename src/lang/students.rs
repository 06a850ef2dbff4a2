//! What the languages share in which each student's tests get a working copy of their own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::judge::Language;

/// A student's test, or a file that one reads.
#[derive(Clone, PartialEq)]
pub struct TestFile {
    /// Within the submission.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

/// A subject that has been built as far as all students can share.
pub trait StudentCopies: Sync {
    /// A working copy whose only tests are these files, in the scratch folder `name`. A notice names
    /// each file that does not count. None if none does.
    fn load<'a>(
        &'a self,
        name: &str,
        files: &[TestFile],
        events: Events,
    ) -> Result<Option<Box<dyn Language<'a> + 'a>>>;
}

/// What a student's tests may take to load, before the first is run.
pub const TIME_TO_LOAD: Duration = Duration::from_secs(20);

/// The note on a student's file that would hide the program's own, and with it every fault.
pub fn hides_program(file: &Path) -> String {
    format!(
        "{} is part of the program, so it does not count; put tests in a file of their own",
        file.display()
    )
}

/// Every file in the folders under `root` that `is_for_tests` picks, given their paths from `root`.
pub fn files_in(root: &Path, is_for_tests: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(root).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let is_wanted = |file: &PathBuf| {
        let inside = file.strip_prefix(root).unwrap_or(file);
        inside.ancestors().skip(1).any(&is_for_tests)
    };
    files
        .map(|file| file.into_path())
        .filter(is_wanted)
        .collect()
}
