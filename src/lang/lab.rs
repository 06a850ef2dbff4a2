//! What a course lab needs to know of each language in which students can write tests.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Name, Selection, java, python, rust};
use crate::subject::Subject;

/// A lab stores it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TestLanguage {
    Rust,
    Python,
    Java,
}

impl From<TestLanguage> for Name {
    fn from(language: TestLanguage) -> Name {
        match language {
            TestLanguage::Rust => Name::Rust,
            TestLanguage::Python => Name::Python,
            TestLanguage::Java => Name::Java,
        }
    }
}

impl TestLanguage {
    /// The language of a source file.
    pub fn of_file(file: &Path) -> Option<TestLanguage> {
        match &*file.extension()?.to_str()?.to_lowercase() {
            "rs" => Some(TestLanguage::Rust),
            "java" => Some(TestLanguage::Java),
            "py" => Some(TestLanguage::Python),
            _ => None,
        }
    }

    /// The language in which students test faults that are in these files.
    pub fn of_files(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Option<TestLanguage> {
        let names = files
            .into_iter()
            .filter_map(|own| TestLanguage::of_file(own.as_ref()));
        names.min_by_key(|name| *name != TestLanguage::Rust)
    }

    /// What its tests are called, as in "JUnit tests".
    pub fn framework(self) -> &'static str {
        match self {
            TestLanguage::Rust => "Rust",
            TestLanguage::Java => "JUnit",
            TestLanguage::Python => "pytest",
        }
    }

    /// Tells students what to hand in.
    pub fn test_files(self) -> &'static str {
        match self {
            TestLanguage::Rust => "Rust tests in `.rs` files, as in the crate's `tests` folder",
            TestLanguage::Java => "JUnit tests in `.java` files",
            TestLanguage::Python => "pytest tests in `.py` files",
        }
    }

    /// The sentence of `SPEC.md` that says where a subject without units is documented.
    pub fn where_to_read(self) -> &'static str {
        match self {
            TestLanguage::Rust => rust::lab::WHERE_TO_READ,
            TestLanguage::Java => {
                " The comments on its classes and methods say what each promises."
            }
            TestLanguage::Python => {
                " The docstrings of its modules and functions say what each promises."
            }
        }
    }

    /// The name and text of the file of tests that students start from.
    pub fn starter(self, subject: &Subject, selection: &Selection) -> (String, String) {
        match self {
            TestLanguage::Rust => {
                let (name, text) = rust::lab::starter(selection);
                (name.to_owned(), text)
            }
            TestLanguage::Java => java::lab::starter(subject),
            TestLanguage::Python => python::lab::starter(subject),
        }
    }

    /// The files of the tests of the project in `root`, their helpers and data too. A crate's are
    /// found by [`rust::lab::detach_tests`].
    pub fn own_tests(self, root: &Path) -> Vec<PathBuf> {
        match self {
            TestLanguage::Rust => Vec::new(),
            TestLanguage::Java => java::lab::own_tests(root),
            TestLanguage::Python => python::lab::own_tests(root),
        }
    }

    /// Whether a source has tests, and does not just help others.
    pub fn has_tests(self, text: &str) -> bool {
        match self {
            TestLanguage::Rust => text.contains("#[test]"),
            TestLanguage::Java => text.contains("junit"),
            TestLanguage::Python => python::lab::has_tests(text),
        }
    }

    /// Whether its tests may be handed in with files that they read.
    pub fn takes_data(self) -> bool {
        self != TestLanguage::Rust
    }

    /// Shell commands that install its toolchain on Ubuntu. They may call `apt_install`, and `$root`
    /// is empty or `sudo`.
    pub fn installation(self, root: &Path) -> &'static str {
        match self {
            TestLanguage::Rust => rust::lab::INSTALLATION,
            TestLanguage::Java => java::lab::installation(root),
            TestLanguage::Python => "apt_install python3 python3-pytest",
        }
    }
}

/// Whether a file or folder is made by, or is there for, a build tool or an editor.
pub fn is_tooling(path: &Path) -> bool {
    rust::lab::is_tooling(path) || java::lab::is_tooling(path) || python::lab::is_tooling(path)
}
