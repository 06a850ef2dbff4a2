//! One expression as an operator sees it, and the means to edit it without changing how the
//! code around it parses.

use syn::spanned::Spanned;
use syn::{BinOp, Expr};

use super::chains::extent;
use super::{Index, range_of};
use crate::domain::edit::Edit;
use crate::operators::{Alternatives, wrapped};

/// What an expression is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The whole of something set or returned, sign or borrow aside.
    Value,
    /// A value that also names its field: `Point { x }`.
    Shorthand,
    /// A value that is a macro's format string.
    Format,
    /// The left side of an assignment.
    Target,
    Condition,
    /// A statement with a semicolon.
    Statement,
    /// A literal, range or path that is part of a pattern.
    Pattern,
    Other,
}

pub struct Spot<'a> {
    pub expr: &'a Expr,
    pub role: Role,
    /// An operator that binds less tightly than this needs parentheses here.
    pub binding: u8,
    /// For a call, the arguments that may be exchanged.
    pub arguments: &'a [&'a Expr],
    /// Variables in scope, in the order of their declarations.
    pub locals: &'a [String],
    /// The type of the enclosing `impl`.
    pub owner: Option<&'a str>,
    pub index: &'a Index,
    pub source: &'a str,
}

impl<'a> Spot<'a> {
    pub fn text(&self, node: &impl Spanned) -> &'a str {
        &self.source[range_of(node)]
    }

    pub fn replace(&self, node: &impl Spanned, replacement: impl Into<String>) -> Edit {
        Edit::new(range_of(node), replacement)
    }

    /// An edit for each of the alternatives to this expression's operator; none unless it is
    /// binary.
    pub fn swap_operator(&self, alternatives: Alternatives) -> Vec<Edit> {
        let Expr::Binary(binary) = self.expr else {
            return Vec::new();
        };
        let symbols = alternatives(self.text(&binary.op));
        let swap = |symbol: &&str| self.with_operator(binary, symbol);
        symbols.iter().map(swap).collect()
    }

    fn with_operator(&self, binary: &syn::ExprBinary, symbol: &str) -> Edit {
        let strength = precedence(symbol);
        let (left, right) = (extent(&binary.left), extent(&binary.right));
        let operator = range_of(&binary.op);
        let looks_generic = matches!(symbol, "<" | "<<") && ends_in_cast(&binary.left);
        let wrap_left = self.strength(&binary.left) < strength || looks_generic;
        let wrap_right = self.strength(&binary.right) <= strength && strength > ASSIGNMENT;
        let after = match &self.source[operator.end..] {
            // Without a blank, the new operator and the next symbol could read as one: `/*`, `&&`,
            // `<-`.
            rest if rest.starts_with(['*', '&', '|', '-', '<']) => " ",
            _ => &self.source[operator.end..right.start],
        };
        let text = [
            &wrapped(&self.source[left.clone()], wrap_left),
            &self.source[left.end..operator.start],
            symbol,
            after,
            &wrapped(&self.source[right.clone()], wrap_right),
        ];
        let replacement = wrapped(&text.concat(), strength < self.binding);
        Edit::new(left.start..right.end, replacement)
    }

    fn strength(&self, operand: &Expr) -> u8 {
        match operand {
            Expr::Binary(inner) => precedence(self.text(&inner.op)),
            _ => u8::MAX,
        }
    }
}

const ASSIGNMENT: u8 = 0;

/// How tightly a binary operator binds, as in the Rust Reference's "Expression precedence".
pub(super) fn precedence(symbol: &str) -> u8 {
    match symbol {
        "*" | "/" | "%" => 9,
        "+" | "-" => 8,
        "<<" | ">>" => 7,
        "&" => 6,
        "^" => 5,
        "|" => 4,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "&&" => 2,
        "||" => 1,
        _ => ASSIGNMENT,
    }
}

fn ends_in_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Cast(_) => true,
        Expr::Binary(binary) => ends_in_cast(&binary.right),
        _ => false,
    }
}

/// Whether a condition is a `let`, or a chain that holds one.
pub fn binds_a_pattern(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
            binds_a_pattern(&chain.left) || binds_a_pattern(&chain.right)
        }
        _ => false,
    }
}
