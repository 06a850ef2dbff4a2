//! Class 2: the condition of an `if`, a `while` or a match guard is inverted.

use super::survey::Role;
use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(2),
    changes: "inverts the condition of an `if`, `while` or match guard",
    example: ("if c", "if !(c)"),
    values_only: false,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    if spot.role != Role::Condition {
        return Vec::new();
    }
    vec![spot.replace(spot.expr, format!("!({})", spot.text(spot.expr)))]
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let inverted = || {
        spot.replace(
            spot.node,
            format!("{}({})", spot.grammar().not, spot.text()),
        )
    };
    Vec::from_iter(spot.is("condition").then(inverted))
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn conditions_of_ifs_loops_and_guards_are_inverted() {
        let body = "if a {} while b || a {} match a { 1 if c => (), _ => () } matches!(a, 1 if d)";
        assert_eq!(
            OPERATOR.proposals_in_body(body),
            ["a -> !(a)", "b || a -> !(b || a)", "c -> !(c)", "d -> !(d)"]
        );
    }

    #[test]
    fn only_the_plain_links_of_a_let_chain_are_inverted() {
        let body = "if let Some(x) = a {} if let Some(x) = a && x > b {}";
        assert_eq!(OPERATOR.proposals_in_body(body), ["x > b -> !(x > b)"]);
    }
}
