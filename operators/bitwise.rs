//! Class 8: one bit operator for another.

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(8),
    changes: "`& | ^ << >>` and their compound forms",
    example: ("a & m", "a | m"),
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
    if spot.joins() {
        Vec::new()
    } else {
        spot.swap_operator(alternatives)
    }
}

fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "&" => &["|", "^"],
        "|" => &["&", "^"],
        "^" => &["&", "|"],
        "<<" => &[">>"],
        ">>" => &["<<"],
        "&=" => &["|=", "^="],
        "|=" => &["&=", "^="],
        "^=" => &["&=", "|="],
        "<<=" => &[">>="],
        ">>=" => &["<<="],
        ">>>" => &["<<", ">>"],
        ">>>=" => &["<<=", ">>="],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn masks_and_shifts_are_swapped_but_not_borrows_or_patterns() {
        assert_eq!(
            OPERATOR.proposals_in_body("a |= b >> 1; match &a { 1 | 2 => () }"),
            [
                "a |= b >> 1 -> a &= b >> 1",
                "a |= b >> 1 -> a ^= b >> 1",
                "b >> 1 -> b << 1"
            ]
        );
    }
}
