//! The Boolean grammar that the languages share: not binds tightest, then and, or and implies.

use super::ModelError;
use super::constraint::Condition;
use super::limits::MAX_NESTING;

#[derive(Clone, Copy)]
pub enum Connective {
    Not,
    And,
    Or,
    Implies,
    Open,
    Close,
}

/// What a language adds to the grammar: how it spells the connectives, and its terms.
pub trait Syntax {
    /// Consumes `connective` if it comes next.
    fn accept(&mut self, connective: Connective) -> bool;
    fn term(&mut self) -> Result<Condition, ModelError>;
    /// An error at what comes next.
    fn refuse(&self, cause: String) -> ModelError;
}

pub fn condition(syntax: &mut impl Syntax) -> Result<Condition, ModelError> {
    implication(syntax, 0)
}

pub fn check_depth(syntax: &impl Syntax, depth: usize) -> Result<(), ModelError> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    Err(syntax.refuse(format!(
        "the condition is nested more than {MAX_NESTING} deep, which is the limit; flatten it"
    )))
}

fn implication(syntax: &mut impl Syntax, depth: usize) -> Result<Condition, ModelError> {
    let premise = disjunction(syntax, depth)?;
    if !syntax.accept(Connective::Implies) {
        return Ok(premise);
    }
    Ok(premise.implies(implication(syntax, depth + 1)?))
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
    check_depth(syntax, depth)?;
    if syntax.accept(Connective::Not) {
        return Ok(factor(syntax, depth + 1)?.negated());
    }
    if !syntax.accept(Connective::Open) {
        return syntax.term();
    }
    let inner = implication(syntax, depth + 1)?;
    if !syntax.accept(Connective::Close) {
        let message = "a `(` is not closed where its condition ends; add the `)`";
        return Err(syntax.refuse(message.to_owned()));
    }
    Ok(inner)
}
