//! What a course lab needs to know of Python. Each student gets a working copy and a session of their own.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::files::{self, Files, MANIFESTS, TEST_FOLDERS};
use super::interpreter::Interpreter;
use super::language::{Python, Student};
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::file_name;
use crate::judge::Language;
use crate::lang::Need;
use crate::lang::students::{StudentCopies, TestFile, files_in, hides_program};
use crate::subject::Subject;

#[derive(Debug, thiserror::Error)]
#[error("tests in Python need pytest, which is not installed for {}. Install it there, or name another interpreter with --python", .0.display())]
struct NoPytest(PathBuf);

impl Cause for NoPytest {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

pub struct Copies<'s> {
    interpreter: &'s Interpreter,
    subject: &'s Subject,
    modules: Vec<PathBuf>,
}

impl<'s> Copies<'s> {
    pub(super) fn new(interpreter: &'s Interpreter, subject: &'s Subject) -> Result<Copies<'s>> {
        if !interpreter.has_pytest {
            return Err(NoPytest(interpreter.executable.clone()).into());
        }
        Ok(Copies {
            interpreter,
            subject,
            modules: modules(&subject.root),
        })
    }
}

impl StudentCopies for Copies<'_> {
    fn load<'a>(
        &'a self,
        name: &str,
        handed_in: &[TestFile],
        events: Events,
    ) -> Result<Option<Box<dyn Language<'a> + 'a>>> {
        let (mut files, mut tests) = (Vec::new(), Vec::new());
        for mut file in handed_in.iter().cloned() {
            if self.modules.iter().any(|own| file.path.ends_with(own)) {
                events.notice(hides_program(&file.path));
                continue;
            } else if (file.path.extension()).is_some_and(|own| own.eq_ignore_ascii_case("py")) {
                // A comment in another encoding must not cost the whole file.
                let text = encoding_rs::UTF_8.decode(&file.content).0.into_owned();
                if has_tests(&text) {
                    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
                    // A module's name has no dots, and pytest reads brackets as a test's parameters.
                    let stem = file_name::stem(&stem, "_");
                    file.path.set_file_name(format!("{stem}.py"));
                    // Its first character must not make it a flag.
                    tests.push(format!("./{}", file.path.display()));
                }
                file.content = text.into();
            }
            files.push(file);
        }
        if tests.is_empty() {
            events.notice("the Python files have no function whose name starts with `test`");
            return Ok(None);
        }
        let student = Student {
            name: name.to_owned(),
            files,
            tests,
        };
        let (interpreter, subject) = (self.interpreter, self.subject);
        let copy = Python::load(
            interpreter,
            subject,
            Need::Tests,
            Some(student),
            Events::SILENT,
        )?;
        Ok(Some(Box::new(copy)))
    }
}

/// The paths by which the program's modules are imported.
fn modules(root: &Path) -> Vec<PathBuf> {
    let (files, config) = (Files::under(root), Default::default());
    let folders = files.import_path(root);
    let imported = |file: &String| {
        let path = root.join(file);
        let mut inside = folders.iter().filter_map(|own| path.strip_prefix(own).ok());
        inside.next().map(Path::to_owned)
    };
    files.sources(&config).filter_map(imported).collect()
}

pub fn has_tests(text: &str) -> bool {
    static TEST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\bdef\s+test").expect("a valid pattern"));
    TEST.is_match(text)
}

pub fn own_tests(root: &Path) -> Vec<PathBuf> {
    let data = files_in(root, |own| {
        TEST_FOLDERS.iter().any(|name| own.ends_with(name))
    });
    let files = Files::under(root);
    let code = files.test_files().map(|file| root.join(file));
    code.chain(data).sorted().dedup().collect()
}

pub fn starter(subject: &Subject) -> (String, String) {
    let modules = modules(&subject.root);
    let first = modules.first().and_then(|path| path.iter().next());
    let first = first.map_or("program".into(), |name| name.to_string_lossy());
    let module = first.trim_end_matches(".py");
    let text = format!(
        "import {module}\n\n\ndef test_first() -> None:\n    # Call the program, and assert what SPEC.md promises.\n    assert {module}\n"
    );
    (format!("test_{module}.py"), text)
}

pub fn is_tooling(path: &Path) -> bool {
    let settings = ["requirements.txt", "pytest.ini", "tox.ini", "uv.lock"];
    files::is_left_out(path)
        || MANIFESTS
            .iter()
            .chain(&settings)
            .any(|name| path.ends_with(name))
        || path.extension() == Some("pyc".as_ref())
}
