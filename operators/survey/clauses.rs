//! Clauses: the expressions of a function that can be exchanged whole for a faulty copy.
//!
//! A guard is the `match` that chooses between the original and a faulty copy at run time. Around a
//! clause, it moves no value out of its place, changes no closure's captures and drops no temporary
//! early. Whether it changes an inferred type is left to the type probe.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::Expr;

use super::items::Walker;
use super::{Usage, range_of, words};
use crate::domain::edit::Edit;

#[derive(Debug)]
pub struct Clause {
    pub range: Range<usize>,
    pub usage: Usage,
    /// The region in which it starts.
    pub region: Option<usize>,
    /// The variables declared outside the clause that it, or one of its edits, may name.
    pub variables: BTreeSet<String>,
    /// The clause may affect type inference other than through `variables`: by a `break`, a local
    /// macro, or a name that may be a variable.
    pub is_entangled: bool,
    /// The clause may give a closure, so that two copies of it would differ in type.
    pub may_yield_closure: bool,
    /// How many variables are in scope at its start.
    declared: usize,
}

impl Walker<'_> {
    pub fn begin_clause(&mut self, expr: &Expr, usage: Usage) {
        let range = range_of(expr);
        let (text, scope) = (&self.source[range.clone()], &self.scope);
        // A guard would put the clause in a match arm, where an attribute or doc comment is not
        // allowed.
        if text.starts_with(['#', '/']) {
            return;
        }
        let (variables, others): (BTreeSet<&str>, BTreeSet<&str>) =
            words(text).partition(|word| scope.locals.iter().any(|local| local == word));
        let clause = Clause {
            range,
            region: scope.region,
            variables: variables.into_iter().map(str::to_owned).collect(),
            is_entangled: others.contains("break")
                || scope.has_macro_rules
                || others.iter().any(|word| scope.unclear.contains(*word)),
            may_yield_closure: matches!(usage, Usage::Inferred(_))
                && (text.contains('|') || others.contains("async")),
            usage,
            declared: scope.locals.len(),
        };
        self.scope.clause = Some(self.survey.clauses.len());
        self.survey.clauses.push(clause);
    }

    /// Adds the variables that these edits name to the current clause. Returns whether every
    /// variable now in scope was declared outside that clause; false if there is no clause.
    pub fn add_to_clause(&mut self, edits: &[Edit]) -> bool {
        let Some(clause) = self.scope.clause.map(|at| &mut self.survey.clauses[at]) else {
            return false;
        };
        let outer = &self.scope.locals[..clause.declared];
        let named = edits.iter().flat_map(|edit| words(&edit.replacement));
        let named = named.filter(|word| outer.iter().any(|local| local == word));
        clause.variables.extend(named.map(str::to_owned));
        outer.len() == self.scope.locals.len()
    }
}
