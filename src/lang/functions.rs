//! The functions of a source file in any language, told from its text alone.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{java, python, rust};
use crate::operators::tree::{self, Grammar, Tree};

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
    let parsed = |grammar: &'static Grammar| {
        let functions = tree::functions(&Tree::parse(text, grammar)).into_iter();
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
        Some("py") => parsed(&python::PYTHON),
        Some("java") => parsed(&java::JAVA),
        _ => Vec::new(),
    }
}

/// The name and range of each function that is a test, with its attributes, in order.
pub fn tests_in(file: &str, text: &str) -> Vec<(String, Range<usize>)> {
    static ANNOTATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[^{]*@\w*Test\b").expect("a valid pattern"));
    if file.ends_with(".rs") {
        return rust::functions::tests_in(text);
    }
    let is_test = |own: &Function| {
        if file.ends_with(".py") {
            own.name().starts_with("test")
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

/// The innermost.
pub fn around(functions: &[Function], at: usize) -> Option<&Function> {
    let before = functions.partition_point(|own| own.range.start <= at);
    functions[..before]
        .iter()
        .rfind(|own| own.range.contains(&at))
}
