//! The Boolean grammar that PICT and TSL share: not binds tightest, then and, then or.

use super::ModelError;
use super::constraint::Condition;
use super::limits::MAX_NESTING;

#[derive(Clone, Copy)]
pub enum Connective {
    Not,
    And,
    Or,
    Open,
    Close,
}

/// What a language adds to the grammar: how it spells the connectives, and its terms.
pub trait Syntax {
    /// Consumes `connective` if it comes next.
    fn accept(&mut self, connective: Connective) -> bool;
    fn term(&mut self) -> Result<Condition, ModelError>;
    /// The line of what comes next.
    fn line(&self) -> usize;
}

pub fn condition(syntax: &mut impl Syntax) -> Result<Condition, ModelError> {
    disjunction(syntax, 0)
}

fn disjunction(syntax: &mut impl Syntax, depth: usize) -> Result<Condition, ModelError> {
    let mut parts = vec![conjunction(syntax, depth)?];
    while syntax.accept(Connective::Or) {
        parts.push(conjunction(syntax, depth)?);
    }
    Ok(match parts.len() {
        1 => parts.remove(0),
        _ => Condition::Any(parts.into()),
    })
}

fn conjunction(syntax: &mut impl Syntax, depth: usize) -> Result<Condition, ModelError> {
    let mut parts = vec![factor(syntax, depth)?];
    while syntax.accept(Connective::And) {
        parts.push(factor(syntax, depth)?);
    }
    Ok(match parts.len() {
        1 => parts.remove(0),
        _ => Condition::All(parts.into()),
    })
}

fn factor(syntax: &mut impl Syntax, depth: usize) -> Result<Condition, ModelError> {
    let line = syntax.line();
    if depth > MAX_NESTING {
        let message = format!(
            "the condition is nested more than {MAX_NESTING} deep, which is the limit; flatten it"
        );
        return Err(ModelError::at(line, message));
    }
    if syntax.accept(Connective::Not) {
        return Ok(factor(syntax, depth + 1)?.negated());
    }
    if !syntax.accept(Connective::Open) {
        return syntax.term();
    }
    let inner = disjunction(syntax, depth + 1)?;
    if !syntax.accept(Connective::Close) {
        let message = "a `(` is not closed where its condition ends; add the `)`";
        return Err(ModelError::at(line, message));
    }
    Ok(inner)
}
