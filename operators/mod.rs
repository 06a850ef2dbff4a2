//! The fault operators, a file each, and the two front ends that run them: `survey` over Rust
//! source, and `tree` over that of any other language.
//!
//! An operator looks at one expression and proposes edits, those most like the original first. It
//! does no I/O. In Rust it knows no types, and the type probe decides which proposals compile.

mod arguments;
mod arithmetic;
mod attribute;
mod bitwise;
mod body;
mod boolean;
mod condition;
mod integer;
mod literal;
mod logical;
mod method;
mod negation;
mod range;
mod relational;
mod statement;
mod string;
pub mod survey;
pub mod tree;
mod variable;
mod variant;

use survey::Spot;

use crate::domain::edit::Edit;
use crate::domain::fault::Class;

pub struct Operator {
    pub class: Class,
    /// What it changes, for help and the manual.
    pub changes: &'static str,
    pub example: (&'static str, &'static str),
    /// Applies only to values that are set or returned, unless `--sites all` is given.
    values_only: bool,
    /// Whether a proposal can fail to compile in ordinary code.
    needs_probe: bool,
    /// Whether its edits leave every inferred type and capture as it was.
    keeps_types: bool,
    propose: fn(&Spot) -> Vec<Edit>,
    propose_in_tree: fn(&tree::Spot) -> Vec<Edit>,
}

pub const OPERATORS: [Operator; 18] = [
    relational::OPERATOR,
    condition::OPERATOR,
    arithmetic::OPERATOR,
    logical::OPERATOR,
    boolean::OPERATOR,
    method::OPERATOR,
    attribute::OPERATOR,
    bitwise::OPERATOR,
    variable::OPERATOR,
    integer::OPERATOR,
    arguments::OPERATOR,
    string::OPERATOR,
    statement::OPERATOR,
    body::OPERATOR,
    negation::OPERATOR,
    range::OPERATOR,
    variant::OPERATOR,
    literal::OPERATOR,
];

/// The most proposals made for one site, which bounds the type probe's work.
const MAX_PROPOSALS: usize = 24;

pub const MAX_FAULTS_PER_SITE: usize = 3;

/// The operators that may take the place of one, all as Rust writes them if it has them.
type Alternatives = fn(&str) -> &'static [&'static str];

/// Two names are near if they share a word, or at least half of their letters.
fn is_near(a: &str, b: &str) -> bool {
    let shared = |word: &str| !word.is_empty() && b.split('_').any(|other| other == word);
    a.split('_').any(shared) || strsim::normalized_levenshtein(a, b) >= 0.5
}

/// Of an enum's `variants`, each with its fields, the few nearest to the one called `name` that have the same.
fn nearest_alike<'a>(variants: &'a [(String, String)], name: &str) -> Vec<&'a str> {
    let Some(own) = variants.iter().position(|(other, _)| other == name) else {
        return Vec::new();
    };
    let around = (1..variants.len()).flat_map(|away| [Some(own + away), own.checked_sub(away)]);
    let others = around.filter_map(|at| variants.get(at?));
    let alike = others.filter(|(_, fields)| *fields == variants[own].1);
    alike
        .map(|(other, _)| other.as_str())
        .take(2 * MAX_FAULTS_PER_SITE)
        .collect()
}

fn wrapped(text: &str, needed: bool) -> String {
    if needed {
        format!("({text})")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
impl Operator {
    /// Every proposal of this operator for a file, as `original -> replacement`.
    fn proposals(&self, source: &str) -> Vec<String> {
        let sites = survey::of_one_file(source).sites;
        let own = sites.iter().filter(|s| s.class == self.class && !s.widened);
        own.flat_map(|site| &site.edits)
            .map(|edit| format!("{} -> {}", &source[edit.range.clone()], edit.replacement))
            .collect()
    }

    fn proposals_in_body(&self, body: &str) -> Vec<String> {
        self.proposals(&format!("fn f(a: T, b: T) -> T {{ {body} }}"))
    }
}

#[cfg(test)]
mod tests {
    use super::OPERATORS;

    /// `make classes` sets `UPDATE`, to write the table instead.
    #[test]
    fn the_manual_has_the_operators_own_table() {
        let mut table = "| # | Name | Changes | Example |\n|---|---|---|---|\n".to_owned();
        for operator in &OPERATORS {
            let (class, (before, after)) = (operator.class, operator.example);
            let [changes, before, after] =
                [operator.changes, before, after].map(|text| text.replace('|', r"\|"));
            table += &format!(
                "| {} | `{}` | {changes} | `{before}` → `{after}` |\n",
                class.number(),
                class.name()
            );
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/classes.md");
        let page = std::fs::read_to_string(path).unwrap();
        let written: String = page
            .split_inclusive('\n')
            .filter(|line| line.starts_with('|'))
            .collect();
        match std::env::var_os("UPDATE") {
            Some(_) => std::fs::write(path, page.replace(&written, &table)).unwrap(),
            None => assert_eq!(written, table, "run `make classes`"),
        }
    }
}
