//! What a student hands in: models, tables of rows and files of tests. Nothing in it can stop a run;
//! whatever is wrong becomes a note.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::gathered::{File, Gathered, Gatherer, MOST_BYTES, Part, TABLES_AND_MODELS};
use super::given::{Given, Provenance};
use super::leftovers::{ending, is_archive, is_named_in};
use super::rows::{self, MOST_TESTS, Row};
use super::starters::Role;
use super::{SUBJECT, Terms, workbook};
use crate::domain::error::{At, Result};
use crate::domain::text::{self, counted, listed};
use crate::lang::lab::TestLanguage;
use crate::lang::{TestFile, lab, test_files};
use crate::subject::Subject;

const MOST_FILES: usize = 50;
/// The endings of documents and pictures, which are for the instructor to look at and are not graded.
const DOCUMENTS: [&str; 9] = [
    "md", "pdf", "doc", "docx", "odt", "html", "png", "jpg", "jpeg",
];

#[derive(Default)]
pub struct Submission {
    pub rows: BTreeSet<Row>,
    /// The cells of an `expected` column that are not blank.
    pub expected: BTreeMap<Row, Vec<String>>,
    /// The path within the submission and the text of each Rust file.
    pub rust: Vec<(PathBuf, String)>,
    /// Its tests in Java or Python, and the files that those read.
    pub tests: Vec<TestFile>,
    pub notes: Vec<String>,
}

/// Reads the submissions of one lab.
pub struct Reader<'a> {
    pub subject: &'a Subject,
    pub terms: &'a Terms,
    pub given: &'a Given,
    /// Whether a file that is named outright is tried even if it is the handout's own.
    pub is_practice: bool,
}

impl Reader<'_> {
    /// Fails only if the machine does.
    pub fn read(&self, parts: &[Part]) -> Result<Submission> {
        let scratch = &self.subject.scratch.path;
        let unpacked = tempfile::tempdir_in(scratch).at(scratch)?;
        let gatherer = Gatherer {
            given: self.given,
            language: self.terms.language,
            scratch: unpacked.path(),
            cancellation: &self.subject.supervisor().cancellation,
        };
        Ok(self.submission(gatherer.gather(parts)?))
    }

    fn submission(
        &self,
        Gathered {
            mut files, notes, ..
        }: Gathered,
    ) -> Submission {
        let is_own = |file: &File| {
            file.provenance == Provenance::Student || self.is_practice && file.depth == 0
        };
        let code = self.test_code(files.iter().filter(|file| is_own(file)));
        files.retain(|file| !file.may_be_built || is_used_by(code.as_deref(), &file.name));
        let (own, returned): (Vec<File>, Vec<File>) = files.into_iter().partition(is_own);
        let (ignored, own): (Vec<File>, Vec<File>) = own.into_iter().partition(|file| {
            DOCUMENTS.contains(&&*ending(&file.name)) || lab::is_tooling(&file.name)
        });
        let bytes: u64 = own.iter().filter_map(|file| file.bytes).sum();
        if own.len() > MOST_FILES || bytes > MOST_BYTES {
            return Submission::refused(format!(
                "the submission is too large: it may have {MOST_FILES} files and {} MiB",
                MOST_BYTES >> 20
            ));
        }
        let mut submission = Submission {
            notes,
            ..Submission::default()
        };
        for file in &own {
            let added = self.add(file, code.as_deref(), &mut submission);
            submission.notes.extend(added.err());
            if let Provenance::Unchanged(role @ (Role::Starter | Role::Model(_))) = file.provenance
            {
                submission.notes.push(unchanged(&file.name, role));
            }
        }
        // Files without a test must not make the whole class's grading need a test framework.
        if code.is_none() && !submission.tests.is_empty() {
            let names = listed(submission.tests.iter().map(|file| file.path.display()), 3);
            let framework = self.terms.language.map_or("", TestLanguage::framework);
            (submission.notes).push(format!("there is no {framework} test in {names}"));
            submission.tests.clear();
        }
        if submission.rows.len() > MOST_TESTS {
            return Submission::refused(format!(
                "the submission is too large: it has {}, and may have {MOST_TESTS}",
                counted(submission.rows.len(), "row")
            ));
        }
        submission.explain_returned(&returned);
        let has_files = !submission.rust.is_empty() || !submission.tests.is_empty();
        if has_files || !submission.rows.is_empty() || !submission.notes.is_empty() {
            submission
        } else if !returned.is_empty() {
            Submission::refused("the submission has only the handout's files, unchanged".into())
        } else if ignored.is_empty() {
            Submission::refused(format!(
                "the submission is empty; hand in {}",
                self.wanted()
            ))
        } else {
            Submission::refused(format!(
                "the submission has only what is not graded ({}); hand in {}",
                listed(ignored.iter().map(|file| file.name.display()), 3),
                self.wanted()
            ))
        }
    }

    /// What this lab takes.
    fn wanted(&self) -> String {
        let tests = self.terms.language.map(TestLanguage::framework);
        match (self.subject.config.units.is_empty(), tests) {
            (true, _) => format!("{} tests", tests.unwrap_or("Rust")),
            (false, Some(tests)) => format!("a model, a table or {tests} tests"),
            (false, None) => "a model or a table".to_owned(),
        }
    }

    fn is_code(&self, file: &Path) -> bool {
        TestLanguage::of_file(file)
            .is_some_and(|own| own != TestLanguage::Rust && Some(own) == self.terms.language)
    }

    /// The text of the tests and their helpers, which says what their data is. None if there is no test.
    fn test_code<'f>(&self, files: impl Iterator<Item = &'f File>) -> Option<String> {
        let is_small = |file: &File| file.bytes.is_some_and(|bytes| bytes <= MOST_BYTES);
        let sources = files.filter(|file| self.is_code(&file.name) && is_small(file));
        let contents = sources
            .take(MOST_FILES)
            .flat_map(|file| fs::read(&file.path));
        let code = contents
            .map(|content| encoding_rs::UTF_8.decode(&content).0.into_owned())
            .join("\n");
        self.terms.language?.has_tests(&code).then_some(code)
    }

    /// `code` is that of [`Reader::test_code`]. Fails with a note.
    fn add(
        &self,
        File {
            path, name, bytes, ..
        }: &File,
        code: Option<&str>,
        submission: &mut Submission,
    ) -> std::result::Result<(), String> {
        let (shown, units) = (name.display().to_string(), &self.subject.config.units);
        let is_data = code.is_some()
            && TestLanguage::of_file(name).is_none()
            && (units.is_empty() || is_used_by(code, name) && !self.is_for_a_unit(name));
        let is_workbook = ending(name) == "xlsx";
        if bytes.is_none() {
            return Err(format!("{shown} is not a plain file"));
        } else if self.is_code(name) || is_data {
            let content = fs::read(path).map_err(|why| format!("{shown}: {why}"))?;
            if is_data && !units.is_empty() && is_table_or_model(name) {
                submission.notes.push(format!(
                    "{shown} is taken as data for the tests, which name it, and its rows are not graded"
                ));
            }
            let path = self.in_subject(name);
            return submission.add_test_file(TestFile { path, content });
        } else if is_archive(name) && !is_workbook || ending(name) == "numbers" {
            return Err(format!(
                "{shown} cannot be read; hand in .csv or .xlsx for a table, and one .zip for a folder"
            ));
        }
        match TestLanguage::of_file(name) {
            Some(TestLanguage::Rust) => {}
            None if !units.is_empty() => {}
            _ => {
                return Err(format!(
                    "{shown} does not count: this lab takes {}",
                    self.wanted()
                ));
            }
        }
        if is_workbook {
            for (sheet, text) in workbook::sheets(path).map_err(|why| format!("{shown} {why}"))? {
                // A sheet may be named after a unit, as a file may.
                let sheet_name = PathBuf::from(format!("{sheet}.csv"));
                let is_named = self.is_for_a_unit(&sheet_name);
                let name = if is_named {
                    sheet_name
                } else {
                    name.with_extension("csv")
                };
                let read = rows::read(
                    &name,
                    &format!("{shown}[{sheet}]"),
                    &text,
                    units,
                    self.terms,
                );
                let added = read.map(|read| submission.add_rows(read));
                submission.notes.extend(added.err());
            }
            return Ok(());
        }
        let text = text::read(path, &shown).map_err(|error| error.to_string())?;
        if text.trim().is_empty() {
            return Err(format!("{shown} is empty"));
        } else if ending(name) == "rs" {
            submission.rust.push((name.to_owned(), text));
        } else {
            submission.add_rows(rows::read(name, &shown, &text, units, self.terms)?);
        }
        Ok(())
    }

    pub fn is_for_a_unit(&self, file: &Path) -> bool {
        rows::unit_named_by(file, &self.subject.config.units).is_some()
    }

    /// Where a file of tests goes in the subject's folder. One that was written there stays in its place.
    fn in_subject(&self, name: &Path) -> PathBuf {
        let from_subject = PathBuf::from_iter(name.iter().skip_while(|part| *part != SUBJECT));
        let inside = from_subject.strip_prefix(&self.terms.subject).ok();
        inside
            .filter(|own| own.file_name().is_some())
            .unwrap_or(name)
            .to_owned()
    }
}

fn is_table_or_model(file: &Path) -> bool {
    TABLES_AND_MODELS.contains(&&*ending(file))
}

/// Whether tests with this code name the file, or it lies in a folder of tests and cannot be rows.
fn is_used_by(code: Option<&str>, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    code.is_some_and(|code| {
        is_named_in(code, &name) || test_files::is_in_test_folder(file) && !is_table_or_model(file)
    })
}

fn unchanged(name: &Path, role: Role) -> String {
    let remedy = if role == Role::Starter {
        ""
    } else {
        "; to hand it in as it is, rename it"
    };
    format!(
        "{} is the handout's, unchanged, and so earns no marks{remedy}",
        name.display()
    )
}

impl Submission {
    pub fn refused(note: String) -> Submission {
        Submission {
            notes: vec![note],
            ..Submission::default()
        }
    }

    /// Adds a note for each of the handout's files that the student may have meant to count.
    fn explain_returned(&mut self, returned: &[File]) {
        let mut units: BTreeSet<usize> = self.rows.iter().map(|(unit, _)| *unit).collect();
        for File {
            name, provenance, ..
        } in returned.iter().sorted_by_key(|file| file.depth)
        {
            match *provenance {
                Provenance::Unchanged(role @ Role::Model(unit)) if units.insert(unit) => {
                    self.notes.push(unchanged(name, role));
                }
                Provenance::EditedProgram => self.notes.push(format!(
                    "{} is part of the program, so changes to it do not count; put tests in a file of their own",
                    name.display()
                )),
                _ => {}
            }
        }
    }

    fn add_rows(&mut self, read: rows::Read) {
        for (row, expected) in read.rows.iter().zip(read.expected) {
            if !expected.trim().is_empty() {
                self.expected.entry(row.clone()).or_default().push(expected);
            }
        }
        self.rows.extend(read.rows);
        self.notes.extend(read.notes);
    }

    /// A file that was handed in twice, as in a zip file and beside it, counts once.
    fn add_test_file(&mut self, file: TestFile) -> std::result::Result<(), String> {
        let is_copy = |own: &TestFile| {
            own.content == file.content
                && (own.path == file.path
                    || TestLanguage::of_file(&file.path).is_some()
                        && !own.content.trim_ascii().is_empty())
        };
        if self.tests.iter().any(is_copy) {
            return Ok(());
        } else if self.tests.iter().any(|own| own.path == file.path) {
            let name = file.path.display();
            return Err(format!(
                "two files are called {name}, and only the first counts"
            ));
        }
        self.tests.push(file);
        Ok(())
    }
}
