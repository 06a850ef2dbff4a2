//! Takes the instructor's JUnit or pytest tests out of a lab's copy of the subject.

use std::fs;
use std::path::{Path, PathBuf};

use super::{remove, write_file};
use crate::domain::error::{At, Result};
use crate::domain::event::Events;
use crate::domain::text;
use crate::lang::TestFile;
use crate::lang::lab::TestLanguage;
use crate::subject::config;

/// Removes the tests from `root`, and returns them. Beside units, helpers and data stay, and so does a
/// file that `seed.toml` names, since a unit may need them.
pub fn detach(
    language: TestLanguage,
    root: &Path,
    has_units: bool,
    events: Events,
) -> Result<Vec<TestFile>> {
    let settings = text::read_toml(&root.join(config::FILE)).to_string();
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut detached = Vec::new();
    for path in language.own_tests(root) {
        let file = TestFile {
            content: fs::read(&path).at(&path)?,
            path: path.strip_prefix(root).unwrap_or(&path).to_owned(),
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if has_units && !has_tests(language, &file) {
            continue;
        } else if has_units
            && settings
                .split(|own| !is_in_name(own))
                .any(|word| word == stem)
        {
            events.notice(format!(
                "students get the tests in {}, since seed.toml names it",
                file.path.display()
            ));
            continue;
        }
        remove(&path)?;
        let mut folders = path.ancestors().skip(1).take_while(|own| *own != root);
        folders.all(|folder| fs::remove_dir(folder).is_ok());
        detached.push(file);
    }
    Ok(detached)
}

fn has_tests(language: TestLanguage, file: &TestFile) -> bool {
    TestLanguage::of_file(&file.path) == Some(language)
        && language.has_tests(&String::from_utf8_lossy(&file.content))
}

/// The originals in `root` of those that hold tests. A helper may well be like a file of the program.
pub fn private(language: TestLanguage, root: &Path, files: &[TestFile]) -> Vec<PathBuf> {
    let tests = files.iter().filter(|file| has_tests(language, file));
    tests.map(|file| root.join(&file.path)).collect()
}

pub fn write(folder: &Path, files: &[TestFile]) -> Result<()> {
    (files.iter()).try_for_each(|file| write_file(&folder.join(&file.path), &file.content))
}
