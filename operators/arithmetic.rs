//! Class 3: one arithmetic operator for another, or a compound assignment made plain.

use super::{Class, Edit, Operator, Spot, tree};
use crate::domain::edit::splice;

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(3),
    changes: "`+ - * / %`, their compound forms, and compound to plain `=`",
    example: ("n += 1", "n -= 1"),
    values_only: false,
    needs_probe: true,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    spot.swap_operator(alternatives)
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    if let Some(sign) = spot
        .tree
        .children(spot.node)
        .find(|&own| spot.tree.has(own, "increment"))
    {
        let other = if spot.tree.text(sign) == "++" {
            "--"
        } else {
            "++"
        };
        let changed = splice(
            spot.tree.text,
            spot.tree.range(spot.node),
            [&spot.replace(sign, other)],
        );
        vec![spot.replace(spot.node, changed)]
    } else if spot.joins() {
        spot.swap_operator(|symbol| if symbol == "+=" { &["="] } else { &[] })
    } else {
        spot.swap_operator(alternatives)
    }
}

fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "+" => &["-", "*"],
        "-" => &["+", "/"],
        "*" => &["/", "+"],
        "/" => &["*", "%"],
        "%" => &["/", "*"],
        "+=" => &["-=", "*=", "="],
        "-=" => &["+=", "/=", "="],
        "*=" => &["/=", "+=", "="],
        "/=" => &["*=", "%=", "="],
        "%=" => &["/=", "*=", "="],
        "**" => &["*"],
        "**=" => &["*=", "="],
        ".=" => &["="],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn a_compound_assignment_can_become_plain() {
        assert_eq!(
            OPERATOR.proposals_in_body("a += 1;"),
            ["a += 1 -> a -= 1", "a += 1 -> a *= 1", "a += 1 -> a = 1"]
        );
    }

    #[test]
    fn operands_keep_their_grouping() {
        assert_eq!(
            OPERATOR.proposals_in_body("a - b * c"),
            [
                "a - b * c -> a + b * c",
                "a - b * c -> a / (b * c)",
                "b * c -> b / c",
                "b * c -> (b + c)"
            ]
        );
    }

    #[test]
    fn a_division_before_a_dereference_does_not_open_a_comment() {
        assert_eq!(OPERATOR.proposals_in_body("a-*b")[1], "a-*b -> a/ *b");
    }
}
