//! Class 15: a `!` or a minus is dropped.

use syn::{Expr, UnOp};

use super::survey::range_of;
use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(15),
    changes: "drops a `!` or a minus",
    example: ("-x", "x"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    match spot.expr {
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            // `return-x` must not become one word.
            let is_joined = spot.source[..range_of(unary).start].ends_with(char::is_alphanumeric);
            let blank = if is_joined { " " } else { "" };
            vec![spot.replace(unary, format!("{blank}{}", spot.text(&unary.expr)))]
        }
        _ => Vec::new(),
    }
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let bare = |operand| spot.replace(spot.node, spot.tree.text(operand));
    Vec::from_iter(spot.part("negation.operand").map(bare))
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn a_sign_or_a_not_goes_but_no_dereference() {
        assert_eq!(
            OPERATOR.proposals_in_body("g(!a.ok(), *b); return-b"),
            ["!a.ok() -> a.ok()", "-b ->  b"]
        );
    }
}
