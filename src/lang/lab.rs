//! What a course lab needs to know of each language in which students can write tests.

use std::path::{Path, PathBuf};

use super::{Name, Selection, java, python, rust};
use crate::subject::Subject;

impl Name {
    /// The language of a source file.
    pub fn of_file(file: &Path) -> Option<Name> {
        match &*file.extension()?.to_str()?.to_lowercase() {
            "rs" => Some(Name::Rust),
            "java" => Some(Name::Java),
            "py" => Some(Name::Python),
            _ => None,
        }
    }

    /// The language in which students test faults that are in these files.
    pub fn of_files(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Option<Name> {
        let names = files
            .into_iter()
            .filter_map(|own| Name::of_file(own.as_ref()));
        names.min_by_key(|name| *name != Name::Rust)
    }

    /// What its tests are called, as in "JUnit tests".
    pub fn framework(self) -> &'static str {
        match self {
            Name::Rust => "Rust",
            Name::Java => "JUnit",
            Name::Python => "pytest",
        }
    }

    /// Tells students what to hand in.
    pub fn test_files(self) -> &'static str {
        match self {
            Name::Rust => "Rust tests in `.rs` files, as in the crate's `tests` folder",
            Name::Java => "JUnit tests in `.java` files",
            Name::Python => "pytest tests in `.py` files",
        }
    }

    /// The sentence of `SPEC.md` that says where a subject without units is documented.
    pub fn where_to_read(self) -> &'static str {
        match self {
            Name::Rust => rust::lab::WHERE_TO_READ,
            Name::Java => " The comments on its classes and methods say what each promises.",
            Name::Python => " The docstrings of its modules and functions say what each promises.",
        }
    }

    /// The name and text of the file of tests that students start from.
    pub fn starter(self, subject: &Subject, selection: &Selection) -> (String, String) {
        match self {
            Name::Rust => {
                let (name, text) = rust::lab::starter(selection);
                (name.to_owned(), text)
            }
            Name::Java => java::lab::starter(subject),
            Name::Python => python::lab::starter(subject),
        }
    }

    /// The files of the tests of the project in `root`, their helpers and data too. A crate's are
    /// found by [`rust::lab::detach_tests`].
    pub fn own_tests(self, root: &Path) -> Vec<PathBuf> {
        match self {
            Name::Rust => Vec::new(),
            Name::Java => java::lab::own_tests(root),
            Name::Python => python::lab::own_tests(root),
        }
    }

    /// Whether a source has tests, and does not just help others.
    pub fn has_tests(self, text: &str) -> bool {
        match self {
            Name::Rust => text.contains("#[test]"),
            Name::Java => text.contains("junit"),
            Name::Python => python::lab::has_tests(text),
        }
    }

    /// Shell commands that install its toolchain on Ubuntu. They may call `apt_install`, and `$root`
    /// is empty or `sudo`.
    pub fn installation(self, root: &Path) -> &'static str {
        match self {
            Name::Rust => rust::lab::INSTALLATION,
            Name::Java => java::lab::installation(root),
            Name::Python => "apt_install python3 python3-pytest",
        }
    }
}

/// Whether a file or folder is made by, or is there for, a build tool or an editor.
pub fn is_tooling(path: &Path) -> bool {
    rust::lab::is_tooling(path) || java::lab::is_tooling(path) || python::lab::is_tooling(path)
}
