//! The labs that ship with `seed`.

use super::Options;

pub const NAMES: [&str; 5] = [
    "category-partition",
    "pairwise",
    "uniqueness",
    "junit",
    "pytest",
];

/// The lab's subject, and its settings.
pub fn named(name: &str) -> Option<(&'static str, Options)> {
    let options = |suite: &str, strength, text: &'static str| {
        let (task, notes) = text.split_once("<!-- key -->").unwrap_or((text, ""));
        // In the labs that use all frames, choosing the values is the task.
        let is_given = strength > 0;
        Options {
            suite: suite.to_owned(),
            strength,
            gives_models: is_given,
            compares_suites: is_given,
            task: Some(task),
            notes,
            ..Options::default()
        }
    };
    match NAMES.iter().position(|known| *known == name)? {
        0 => Some((
            "terpcalc",
            options("exhaustive", 0, include_str!("category-partition.md")),
        )),
        1 => Some((
            "terpspreadsheet",
            options("3-way", 2, include_str!("pairwise.md")),
        )),
        2 => Some((
            "registrar",
            options("ou-subtypes", 2, include_str!("uniqueness.md")),
        )),
        3 => Some((
            "parcelpost",
            Options {
                tests: Some(("QuoteTest.java", include_str!("QuoteTest.java"))),
                ..options("exhaustive", 0, include_str!("junit.md"))
            },
        )),
        _ => Some((
            "railfare",
            Options {
                tests: Some(("test_price.py", include_str!("test_price.py"))),
                ..options("exhaustive", 0, include_str!("pytest.md"))
            },
        )),
    }
}
