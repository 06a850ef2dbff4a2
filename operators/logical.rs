//! Class 4: `&&` and `||` change places.

use super::survey::binds_a_pattern;
use super::{Class, Edit, Operator, Spot};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(4),
    changes: "`&&` to `||`, and back",
    example: ("a && b", "a || b"),
    values_only: false,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree: |spot| spot.swap_operator(alternatives),
};

fn propose(spot: &Spot) -> Vec<Edit> {
    // A `let` chain can only be joined by `&&`.
    if binds_a_pattern(spot.expr) {
        return Vec::new();
    }
    spot.swap_operator(alternatives)
}

fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "&&" => &["||"],
        "||" => &["&&"],
        "and" => &["or"],
        "or" => &["and"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn each_operator_of_a_chain_is_swapped_alone() {
        assert_eq!(
            OPERATOR.proposals_in_body("a && b && c"),
            ["a && b && c -> a && b || c", "a && b -> (a || b)"]
        );
    }

    #[test]
    fn a_let_chain_is_left_joined() {
        let proposals = OPERATOR.proposals_in_body("if let Some(x) = a && x {}");
        assert_eq!(proposals, [""; 0]);
    }
}
