//! The functions of a source file in any language, told from its text alone.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{c, java, php, python, rust};
use crate::operators::tree::{self, Tree};

pub struct Function {
    /// As in `Type::name` or `Class.name`.
    pub path: String,
    pub range: Range<usize>,
    /// The trait whose method it is, in Rust; else empty.
    pub of_trait: String,
}

impl Function {
    pub fn name(&self) -> &str {
        owner_and_name(&self.path).1
    }
}

/// The last two parts of a path. The owner is empty if there is only one.
pub fn owner_and_name(path: &str) -> (&str, &str) {
    let mut parts = path.rsplit([':', '.']).filter(|part| !part.is_empty());
    let name = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), name)
}

/// Each comes before those inside it. None for a file in another language.
pub fn in_file(file: &str, text: &str) -> Vec<Function> {
    let parsed = |tree: Tree| {
        let functions = tree::functions(&tree).into_iter();
        let plain = |own: tree::Function| Function {
            path: own.path,
            range: own.range,
            of_trait: String::new(),
        };
        functions.map(plain).collect()
    };
    match file.rsplit('.').next() {
        Some("rs") => {
            let plain = |own: rust::functions::Function| Function {
                path: own.path,
                range: own.range,
                of_trait: own.of_trait,
            };
            rust::functions::in_text(text)
                .into_iter()
                .map(plain)
                .collect()
        }
        Some("py") => parsed(Tree::parse(text, &python::PYTHON)),
        Some("java") => parsed(Tree::parse(text, &java::JAVA)),
        Some("php") => parsed(Tree::parse(text, &php::PHP)),
        _ if c::is_source(file) => parsed(c::parse(text)),
        _ => Vec::new(),
    }
}

/// Whether the file is in a language whose test functions [`tests_in`] tells apart.
pub fn knows_tests_in(file: &Path) -> bool {
    (file.extension()).is_some_and(|own| own == "rs" || own == "py" || own == "java")
}

/// The name and range of each function that is a test, with its attributes, in order.
pub fn tests_in(file: &str, text: &str) -> Vec<(String, Range<usize>)> {
    static ANNOTATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[^{]*@\w*Test\b").expect("a valid pattern"));
    let signs = ["test]", "test(", "def test", "Test"];
    if !signs.iter().any(|sign| text.contains(sign)) {
        return Vec::new();
    } else if file.ends_with(".rs") {
        return rust::functions::tests_in(text);
    }
    let is_test = |own: &Function| {
        if file.ends_with(".py") {
            // A fixture may have such a name too.
            let mut head = text[..own.range.start]
                .lines()
                .rev()
                .take_while(|line| !line.is_empty())
                .chain(
                    text[own.range.clone()]
                        .lines()
                        .take_while(|line| !line.contains("def ")),
                );
            own.name().starts_with("test") && !head.any(|line| line.contains("fixture"))
        } else {
            ANNOTATED.is_match(&text[own.range.clone()])
        }
    };
    let mut tests = in_file(file, text);
    tests.retain(is_test);
    tests.dedup_by(|inner, outer| outer.range.contains(&inner.range.start));
    (tests
        .iter()
        .map(|own| (own.name().to_owned(), own.range.clone())))
    .collect()
}

/// Whether a file with tests may affect those of files that do not name it. Python imports all before
/// it runs any, and a Rust file outside `tests` may be the root of a library.
pub fn may_affect_others(file: &str, text: &str) -> bool {
    static DEFINES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"^($|[\s#@)\]}"']|(import|from|def|async|class) |\w+ = [^(]*$|if __name__ )"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    match file.rsplit('.').next() {
        Some("py") => !text.lines().all(|line| DEFINES.is_match(line)),
        Some("rs") => !Path::new(file).with_file_name("").ends_with("tests"),
        _ => false,
    }
}

/// The innermost.
pub fn around(functions: &[Function], at: usize) -> Option<&Function> {
    let before = functions.partition_point(|own| own.range.start <= at);
    functions[..before]
        .iter()
        .rfind(|own| own.range.contains(&at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_fixtures_and_helpers() {
        let python = "@pytest.fixture(autouse=True)\ndef test_db(): pass\n\nclass A:\n    def test_it(self):\n        def test_inner(): pass\n";
        let java = "class A { @BeforeEach void testSetUp() {} @ParameterizedTest @CsvSource({}) void it() {} }";
        let rust = "fn test_helper() {} mod tests { #[tokio::test] async fn it() {} }";
        for (file, text, name) in [
            ("a.py", python, "test_it"),
            ("A.java", java, "it"),
            ("a.rs", rust, "it"),
        ] {
            assert_eq!(
                Vec::from_iter(tests_in(file, text).into_iter().map(|own| own.0)),
                [name]
            );
        }
    }

    #[test]
    fn only_an_integration_test_or_a_python_file_of_definitions_keeps_to_itself() {
        assert!(may_affect_others("b/src/lib.rs", "") && !may_affect_others("b/tests/lib.rs", ""));
        let text = "import os\nLIMITS = [\n    1,\n]\ndef test_it():\n    f()\n";
        assert!(!may_affect_others("a.py", text));
        for line in [
            "os.environ['A'] = '1'",
            "m.LIMIT = 1",
            "old = m.set_limit(1)",
        ] {
            assert!(
                may_affect_others("a.py", &format!("{text}{line}\n")),
                "{line}"
            );
        }
    }
}
