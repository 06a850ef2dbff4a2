//! Class 8: one bit operator for another.

use super::{Class, Edit, Operator, Spot};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(8),
    changes: "`& | ^ << >>` and their compound forms",
    example: ("a & m", "a | m"),
    values_only: false,
    needs_probe: true,
    keeps_types: true,
    propose,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    spot.swap_operator(|symbol| match symbol {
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
        _ => &[],
    })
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
