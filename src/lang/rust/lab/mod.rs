//! What a course lab needs to know of Rust: where a crate's tests and documentation are, and how
//! students' tests are built.

mod students;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;
pub(super) use students::use_student_tests;
pub use students::{StudentFile, StudentTests};

use super::MANIFEST;
use super::doctests;
use super::options::{LOCK_FILE, Selection};
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::text;
use crate::operators::survey;
use crate::os::files;
use crate::subject::{self, Subject};

/// The folder of a crate's integration tests.
pub const TESTS_FOLDER: &str = "tests";
/// The sentence of `SPEC.md` that says where a crate without units is documented.
pub const WHERE_TO_READ: &str =
    " Its public items are the units: `cargo doc --open` there shows what each promises.";

/// The folders in which cargo-mutants leaves its faults as diffs.
pub const MUTATION_RESULTS: [&str; 2] = ["mutants.out", "mutants.out.old"];

/// See [`crate::lang::Name::installation`]. The links serve a shell that has read no profile.
pub const INSTALLATION: &str = "\
apt_install ca-certificates curl gcc libc6-dev
if ! command -v cargo >/dev/null; then
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
    $root ln -sf \"$HOME\"/.cargo/bin/* /usr/local/bin/
fi";

pub fn is_tooling(path: &Path) -> bool {
    ["target", MANIFEST, LOCK_FILE]
        .iter()
        .any(|name| path.ends_with(name))
}

pub fn is_source(file: &str) -> bool {
    file.ends_with(".rs")
}

/// Whether the tests of this unit are integration tests.
pub fn is_integration(unit: &str) -> bool {
    unit.starts_with("test/")
}

/// Whether the tests of this unit are `#[test]` functions rather than doctests.
pub fn is_test_function(unit: &str) -> bool {
    unit != doctests::UNIT
}

/// The name and text of the file that students start from.
pub fn starter(selection: &Selection) -> (&'static str, String) {
    let name = selection
        .packages
        .first()
        .map_or("", String::as_str)
        .replace('-', "_");
    let text = format!(
        "// Call the crate as `{name}::…`, and assert what SPEC.md promises.\n\n#[test]\nfn first() {{}}\n"
    );
    ("tests.rs", text)
}

/// The name and text of each source file that has unit tests.
pub fn files_with_unit_tests(subject: &Subject) -> impl Iterator<Item = (String, String)> {
    let files = subject::markable_files(&subject.root, &Default::default()).into_iter();
    files.filter(|file| is_source(file)).filter_map(|file| {
        let text = subject.read(&file).ok()?;
        text.contains("#[test]").then_some((file, text))
    })
}

/// Removes the `[[test]]` targets from a copy of a crate. Returns its folder of integration tests,
/// unless the manifest or `seed.toml` names something else in it.
pub fn detach_tests(root: &Path) -> Result<Option<PathBuf>> {
    let mut manifest = text::read_toml(&root.join(MANIFEST));
    if manifest.remove("test").is_some() {
        files::write(&root.join(MANIFEST), manifest.to_string())?;
    }
    // `[package]` may name the folder only to say what is published.
    let is_crate = manifest.remove("package").is_some() || manifest.contains_key("workspace");
    let settings = text::read_toml(&root.join(subject::config::FILE));
    let is_named = format!("{manifest}{settings}").contains(&format!("{TESTS_FOLDER}/"));
    Ok((is_crate && !is_named).then(|| root.join(TESTS_FOLDER)))
}

/// Edits that take the unit tests out of a source file.
pub fn unit_tests(text: &str) -> Vec<Edit> {
    let nodes = survey::outline(text)
        .unwrap_or_default()
        .into_iter()
        .filter(|node| node.range.end <= text.len() && !node.is_transcribed);
    let is_test = |node: &survey::Node| {
        let attributes = text[node.range.start..node.code_start].replace(char::is_whitespace, "");
        attributes.contains("#[test]") || attributes.contains("#[cfg(test)]")
    };
    nodes
        .filter(is_test)
        .map(|node| Edit::new(node.range, ""))
        .collect()
}

/// The doc comment of the first public function that the call names.
pub fn documentation(subject: &Subject, call: &str) -> Option<String> {
    let files = subject::markable_files(&subject.root, &subject.config)
        .into_iter()
        .filter(|file| is_source(file));
    let code = files
        .sorted_by_key(|file| (!file.ends_with("lib.rs"), file.clone()))
        .filter_map(|file| subject.read(&file).ok())
        .join("\n");
    let called = Regex::new(r"(\w+)\(").ok()?;
    called.captures_iter(call).find_map(|called| {
        let documented = Regex::new(&format!(
            r"((?:[ \t]*///.*\n)+)(?:[ \t]*#\[.*\n)*[ \t]*pub (?:const )?fn {}\b",
            &called[1]
        ))
        .ok()?;
        Some(
            documented.captures(&code)?[1]
                .lines()
                .map(|line| line.trim_start()[3..].strip_prefix(' ').unwrap_or_default())
                .join("\n"),
        )
    })
}
