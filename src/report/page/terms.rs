//! What the words of a page mean. A definition is in plain words, so that it can be read alone.

use serde::Serialize;

use crate::domain::fault::Class;
use crate::operators::OPERATORS;

#[derive(Clone, PartialEq, Serialize)]
pub struct Term {
    pub(super) name: String,
    /// Code stands between backticks.
    pub(super) meaning: String,
}

/// The words that call for a definition, of which the first is its name, and the definition. The
/// plural with `s` need not be listed.
const GLOSSARY: [(&str, &str); 37] = [
    (
        "fault",
        "A mistake in a program. A planted one is a small, deliberate change to the code, such as `<` for `<=`; other tools call it a mutant.",
    ),
    (
        "seeded planted",
        "Put into a copy of the program on purpose, one fault at a time, to see which tests notice.",
    ),
    (
        "reveal revealed revealing",
        "A test reveals a fault when it fails, crashes or hangs with the fault in place, or gives another output than without it.",
    ),
    ("detected", "At least one test notices the fault."),
    (
        "survived",
        "No test notices the fault, though some may run the changed code. Either a check is missing, or the change makes no difference.",
    ),
    ("unreached", "No test runs the changed code."),
    (
        "undetected",
        "No test notices the fault: it survived, or is unreached.",
    ),
    (
        "class classes",
        "Of faults: the kind of change. Of outputs: those that count as the same.",
    ),
    (
        "marker",
        "A fault that the source itself describes, in a comment.",
    ),
    (
        "patch patches",
        "A fault that was given as a diff, such as a real bug.",
    ),
    (
        "opportunity opportunities",
        "A place in the code where one kind of fault can be planted.",
    ),
    ("subject", "A program under test."),
    (
        "seed",
        "The number that fixes every random choice, such as which faults are drawn. It is also this tool's name.",
    ),
    (
        "setting",
        "One choice of flags, with which a study runs each of its programs.",
    ),
    (
        "unit",
        "A function, command or web action that is tested with many inputs.",
    ),
    (
        "model",
        "A list of the parameters of what is tested, and of the values to try for each.",
    ),
    (
        "frame",
        "A test that is made by choosing a value for each parameter.",
    ),
    ("pool", "All the tests there are to choose from."),
    (
        "suite",
        "Some of the tests, chosen by a rule. Many different suites can satisfy one rule.",
    ),
    ("criterion criteria", "A rule for choosing tests."),
    ("coverage", "Which parts of the code the tests run."),
    (
        "consistent consistently",
        "Found by every choice of tests that satisfies the rule, and so not by luck.",
    ),
    (
        "dominator",
        "One of the hardest faults to find. Dominators that just the same tests notice form a group. Tests that find one fault of every group are sure to find all the detected faults.",
    ),
    ("matrix", "The table of which test notices which fault."),
    ("exhaustive", "Every test."),
    (
        "pairwise",
        "Tests in which every pair of values of two parameters occurs at least once.",
    ),
    (
        "uniqueness ou",
        "Output uniqueness (`ou-`) chooses one test for each different output of the unchanged program. Its variants differ in what counts as different.",
    ),
    (
        "ou-all",
        "One test for each different output, byte for byte.",
    ),
    (
        "ou-struct",
        "One test for each different sequence of HTML tags with their attributes; text is ignored.",
    ),
    (
        "ou-hidden",
        "One test for each different sequence of HTML tags, names of form fields, and values of hidden fields.",
    ),
    (
        "ou-subtypes",
        "One test for each different sequence of HTML tags, names of form fields, and kinds of hidden value: positive, negative, zero, text, empty or missing.",
    ),
    (
        "ou-seq",
        "One test for each different sequence of HTML tags, without their attributes.",
    ),
    ("ou-text", "One test for each different visible text."),
    (
        "ou-lasttext",
        "One test for each different last line of visible text.",
    ),
    (
        "statement",
        "Tests that together run every statement that any test runs.",
    ),
    (
        "branch branches",
        "Tests that together take every way out of an `if`, `match` or loop that any test takes.",
    ),
    (
        "path",
        "One test for each different route through the code, from start to end.",
    ),
];

impl Term {
    pub fn new(name: &str, meaning: &str) -> Term {
        Term {
            name: name.to_owned(),
            meaning: meaning.to_owned(),
        }
    }

    /// None for a word that needs no definition.
    pub fn of(word: &str) -> Option<Term> {
        if let Some(Ok(strength)) = word.strip_suffix("-way").map(str::parse::<u8>) {
            let meaning = format!(
                "Tests in which every combination of values of {strength} parameters occurs at least once."
            );
            return Some(Term::new(word, &meaning));
        }
        let is_meant = |own: &str| own == word || word.strip_suffix('s') == Some(own);
        let (words, meaning) = GLOSSARY
            .iter()
            .find(|(words, _)| words.split(' ').any(is_meant))?;
        Some(Term::new(words.split(' ').next()?, meaning))
    }

    /// None stands for a marker of unknown class.
    pub fn of_class(class: Option<Class>) -> Option<Term> {
        let Some(class) = class else {
            return Term::of("marker");
        };
        let operator = OPERATORS.iter().find(|operator| operator.class == class)?;
        let (changes, (before, after)) = (operator.changes, operator.example);
        let meaning = format!("Faults such as `{after}` in place of `{before}`: {changes}.");
        Some(Term::new(class.name(), &meaning))
    }

    /// Those that a text uses.
    pub(super) fn used_in(text: &str) -> impl Iterator<Item = Term> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter_map(|word| Term::of(&word.to_lowercase()))
    }
}
