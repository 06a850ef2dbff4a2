//! Tells a subject's tests, with their helpers and data, from its program, without a build.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{functions, java, python, rust};

const FOLDERS: [&str; 4] = ["test", "tests", "testdata", "testsuite"];

/// Under `src/main`, such a folder is a package of the program.
pub fn is_in_test_folder(file: &Path) -> bool {
    let is_for_tests = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default();
        FOLDERS.iter().any(|own| name.eq_ignore_ascii_case(own))
    };
    file.ancestors().skip(1).any(is_for_tests)
        && !file.ancestors().any(|own| own.ends_with("src/main"))
}

/// Whether it changes the tests if the file's text goes from `old` to `new`. `read` gives the subject's other files.
pub fn are_changed(
    file: &str,
    [old, new]: [&str; 2],
    read: &dyn Fn(&str) -> Option<String>,
) -> bool {
    is_all_tests(file, old, read) || parts_for_tests(file, old) != parts_for_tests(file, new)
}

fn is_all_tests(file: &str, text: &str, read: &dyn Fn(&str) -> Option<String>) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) (^|/) ( tests? | tests?[-_][^/]* | [^/]*[-_]tests? ) \.\w+$
            | (^|/) ( t/.* | check_[^/]* ) \.[ch]$
            | Test(Case)?\.php$ | (^|/) phpunit\.xml";
        Regex::new(pattern).expect("a valid pattern")
    });
    is_in_test_folder(file.as_ref())
        || match file.rsplit('.').next() {
            Some("rs") => rust::test_items::is_test_module(file, read),
            Some("py") => python::is_test(file),
            Some("java") => !file.contains("src/main/") && java::uses_junit(text.as_bytes()),
            _ => NAME.is_match(file),
        }
}

fn parts_for_tests<'t>(file: &str, text: &'t str) -> Vec<&'t str> {
    let tests = functions::tests_in(file, text).into_iter();
    let mut parts = Vec::from_iter(tests.map(|(_, range)| &text[range]));
    if file.ends_with(".rs") {
        parts.extend(rust::test_items::in_text(text));
        parts.extend(rust::test_items::examples(text));
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_what_tests_expect_is_told_from_one_to_the_program() {
        let root = "#[cfg(test)]\npub mod support;\nmod test_runner;";
        let read = |file: &str| (file == "src/lib.rs").then(|| root.to_owned());
        let changes = |file, old: &str| are_changed(file, [old, &old.replace('1', "2")], &read);
        let tests = "tests/data/expected.txt src/test/resources/a.xml conftest.py p/a_test.py test_a.c t/a.c ATest.php src/support.rs src/support/deep/mod.rs";
        for file in tests.split(' ') {
            assert!(changes(file, "1"), "{file}");
        }
        let program =
            "src/test_runner.rs src/main/java/test/A.java p/testing.py contest.c Contest.php a.sh";
        for file in program.split(' ') {
            assert!(!changes(file, "1"), "{file}");
        }
        assert!(changes(
            "A.java",
            "import org.junit.Test; class A { int n = 1; }"
        ));
        for (text, is_for_tests) in [
            ("#[cfg(test)] mod tests { const N: u8 = 1; }", true),
            (
                "impl A { #[cfg(all(unix, test))] fn n() -> u8 { 1 } }",
                true,
            ),
            ("#![cfg(test)]\nconst N: u8 = 1;", true),
            ("/// ```\n/// assert!(f(1));\n/// ```\nfn f() {}", true),
            (
                "/// Gives 1.\nconst N: u8 = 1; #[cfg(test)] mod tests {}",
                false,
            ),
            ("#[cfg(not(test))] const N: u8 = 1;", false),
        ] {
            assert_eq!(changes("src/a.rs", text), is_for_tests, "{text}");
        }
    }
}
