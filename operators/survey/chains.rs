//! Long chains of binary operators, as generated code has them. An edit of one operator spans all the
//! operands before it, so copying each edit's text would cost the square of the chain's length.

use std::ops::Range;

use syn::{Expr, ExprBinary};

use super::range_of;

/// A chain is long from this many operators on.
const LONG: usize = 16;

/// One operator of a long chain, written over [`Link::OPERANDS`].
#[derive(Debug)]
pub struct Link {
    /// The text between its operands, which holds no comment.
    pub gap: Range<usize>,
    pub original: String,
    /// One for each of the site's edits.
    pub faulty: Vec<String>,
}

impl Link {
    pub const OPERANDS: [&str; 2] = ["__seed_left", "__seed_right"];
}

pub(super) fn is_long(chain: &ExprBinary) -> bool {
    links(chain, |link| &link.left).nth(LONG - 1).is_some()
}

/// As [`range_of`], which reads every token of an expression to find its ends.
pub(super) fn extent(expr: &Expr) -> Range<usize> {
    let Expr::Binary(chain) = expr else {
        return range_of(expr);
    };
    let first = links(chain, |link| &link.left).last().unwrap_or(chain);
    let last = links(chain, |link| &link.right).last().unwrap_or(chain);
    range_of(&first.left).start..range_of(&last.right).end
}

/// The operation, and those that are nested in it on one side.
fn links(chain: &ExprBinary, side: fn(&ExprBinary) -> &Expr) -> impl Iterator<Item = &ExprBinary> {
    std::iter::successors(Some(chain), move |&link| match side(link) {
        Expr::Binary(inner) => Some(inner),
        _ => None,
    })
}
