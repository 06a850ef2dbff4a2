//! The twelve fault operators, a file each, and the survey that runs them over Rust source.
//!
//! An operator looks at one expression and proposes edits, nearest first. It does no I/O and
//! knows no types: the type probe decides which proposals compile.

mod arguments;
mod arithmetic;
mod attribute;
mod bitwise;
mod boolean;
mod condition;
mod integer;
mod logical;
mod method;
mod relational;
mod string;
pub mod survey;
mod variable;

use crate::fault::{Class, Edit};
use survey::Spot;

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
}

pub const OPERATORS: [Operator; 12] = [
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
];

/// The most proposals made for one site, which bounds the type probe's work.
const MAX_PROPOSALS: usize = 24;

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
