//! Class 1: a comparison becomes its boundary, its negation or its reversal.

use super::{Class, Edit, Operator, Spot};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(1),
    changes: "one of `< <= > >= == !=` to another",
    example: ("a >= b", "a < b"),
    values_only: false,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree: |spot| spot.swap_operator(alternatives),
};

fn propose(spot: &Spot) -> Vec<Edit> {
    spot.swap_operator(alternatives)
}

fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "<" => &["<=", ">=", ">"],
        "<=" => &["<", ">", ">="],
        ">" => &[">=", "<=", "<"],
        ">=" => &[">", "<", "<="],
        // Equality has no boundary, and is its own reversal.
        "==" => &["!="],
        "!=" => &["=="],
        "===" => &["!=="],
        "!==" => &["==="],
        "is" => &["is not"],
        "is not" => &["is"],
        "in" => &["not in"],
        "not in" => &["in"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn an_ordering_has_three_faults_and_an_equality_one() {
        assert_eq!(
            OPERATOR.proposals_in_body("a >= b; a == b"),
            [
                "a >= b -> a > b",
                "a >= b -> a < b",
                "a >= b -> a <= b",
                "a == b -> a != b"
            ]
        );
    }

    #[test]
    fn a_cast_before_less_than_is_not_read_as_generics() {
        let proposals = OPERATOR.proposals_in_body("1 + a as u8 <= b");
        assert_eq!(proposals[0], "1 + a as u8 <= b -> (1 + a as u8) < b");
    }
}
