//! Comparisons of sums and products.

use std::rc::Rc;

use super::Parser;
use super::tokens::Token;
use crate::suites::model::ModelError;
use crate::suites::model::constraint::{Condition, Operator, Quantity};
use crate::suites::model::expression::check_depth;

/// Whether `token`, after an operand, carries on a calculation. `[A] -1` has a signed number there.
fn continues(token: &Token) -> bool {
    match token {
        Token::Number(number) => number.is_sign_negative(),
        _ => matches!(token, Token::Symbol('+' | '-' | '*' | '/' | '%')),
    }
}

impl Parser<'_> {
    /// Whether a `(` comes next that encloses a quantity rather than a condition.
    pub(super) fn opens_quantity(&self) -> bool {
        let mut depth = 0;
        let closer = self.tokens.iter().position(|next| {
            depth += i32::from(next.token == Token::Symbol('('))
                - i32::from(next.token == Token::Symbol(')'));
            depth <= 0
        });
        let after = closer
            .filter(|&at| at > 0)
            .and_then(|at| self.tokens.get(at + 1));
        after.is_some_and(|next| continues(&next.token) || matches!(next.token, Token::Relation(_)))
    }

    /// Whether the next term is more than a parameter compared with one thing.
    pub(super) fn is_arithmetic(&self) -> bool {
        let starts = |token: &Token| matches!(token, Token::Symbol('(' | '-' | '+'));
        let ahead = |at: usize| self.tokens.get(at).map_or(&Token::End, |next| &next.token);
        starts(ahead(0))
            || matches!(ahead(0), Token::Number(_))
            || continues(ahead(1))
            || (matches!(ahead(1), Token::Relation(_)) && (starts(ahead(2)) || continues(ahead(3))))
    }

    pub(super) fn arithmetic_comparison(&mut self) -> Result<Condition, ModelError> {
        let left = self.sum(0)?;
        let Token::Relation(relation) = *self.peek() else {
            return Err(self.expected("a comparison"));
        };
        self.advance_if(true);
        Ok(Condition::Compare(left, relation, self.sum(0)?))
    }

    pub(super) fn numbers_of(&self, parameter: usize) -> Quantity {
        let values = self.declarations.columns[parameter].values.iter();
        Quantity::Of(
            parameter,
            values
                .map(|value| value.number.unwrap_or(f64::NAN))
                .collect(),
        )
    }

    fn sum(&mut self, depth: usize) -> Result<Quantity, ModelError> {
        let (first, mut rest) = (self.product(depth)?, Vec::new());
        loop {
            let operator = match self.peek() {
                Token::Number(number) if number.is_sign_negative() => Operator::Add,
                _ if self.symbol('+') => Operator::Add,
                _ if self.symbol('-') => Operator::Subtract,
                _ => return Ok(Quantity::Chain(Rc::new(first), rest.into())),
            };
            rest.push((operator, self.product(depth)?));
        }
    }

    fn product(&mut self, depth: usize) -> Result<Quantity, ModelError> {
        let (first, mut rest) = (self.operand(depth)?, Vec::new());
        loop {
            let operator = match self.peek() {
                Token::Symbol('*') => Operator::Multiply,
                Token::Symbol('/') if self.is_acts => Operator::Quotient,
                Token::Symbol('/') => Operator::Divide,
                Token::Symbol('%') => Operator::Remainder,
                _ => return Ok(Quantity::Chain(Rc::new(first), rest.into())),
            };
            self.advance_if(true);
            rest.push((operator, self.operand(depth)?));
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Quantity, ModelError> {
        check_depth(self, depth)?;
        let start = &self.tokens[0];
        if let Token::Number(number) = start.token {
            self.advance_if(true);
            return Ok(Quantity::Constant(number));
        }
        if self.symbol('+') {
            return self.operand(depth + 1);
        }
        if self.symbol('-') {
            let negation = [(Operator::Subtract, self.operand(depth + 1)?)];
            return Ok(Quantity::Chain(
                Rc::new(Quantity::Constant(0.0)),
                Rc::new(negation),
            ));
        }
        if self.symbol('(') {
            let inner = self.sum(depth + 1)?;
            return if self.symbol(')') {
                Ok(inner)
            } else {
                Err(self.expected("`)`"))
            };
        }
        let parameter = self
            .parameter()?
            .ok_or_else(|| self.expected("a number or a parameter"))?;
        let column = &self.declarations.columns[parameter];
        if !column.is_numeric() {
            return Err(start.error(format!(
                "arithmetic needs numbers, and `{}` holds text",
                column.name
            )));
        }
        Ok(self.numbers_of(parameter))
    }
}
