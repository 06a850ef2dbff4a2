//! Clauses: the expressions of a function that can be exchanged whole for a faulty copy.
//!
//! A guard around one moves no place, capture or temporary. Whether it could move an inferred
//! type is left to the type probe.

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
    /// Those from outside that it may name, with or without an edit.
    pub variables: BTreeSet<String>,
    /// It may take part in inferring a type that none of its variables has.
    pub is_entangled: bool,
    /// Two copies of it may differ in type, since each closure has its own.
    pub may_yield_closure: bool,
    /// How many variables are in scope at its start.
    declared: usize,
}

impl Walker<'_> {
    pub fn begin_clause(&mut self, expr: &Expr, usage: Usage) {
        let range = range_of(expr);
        let (text, scope) = (&self.source[range.clone()], &self.scope);
        // An attribute is allowed on a statement, but not on an arm's expression.
        if text.starts_with(['#', '/']) {
            return;
        }
        let (variables, others): (BTreeSet<&str>, BTreeSet<&str>) =
            words(text).partition(|word| scope.locals.iter().any(|local| local == word));
        let clause = Clause {
            range,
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

    /// Notes the variables that these edits bring into the clause, and says whether every
    /// variable in scope is from outside it.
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
