//! Class 10: an integer literal that is set or returned is off by one, or zero.

use syn::{Expr, ExprLit, Lit};

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(10),
    changes: "an integer that is set or returned: one more, one less, or zero",
    example: ("25", "26"),
    values_only: true,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let Expr::Lit(ExprLit {
        lit: Lit::Int(literal),
        ..
    }) = spot.expr
    else {
        return Vec::new();
    };
    let suffix = literal.suffix();
    let Ok(value) = literal.base10_parse::<u128>() else {
        return Vec::new();
    };
    if suffix.starts_with('f') {
        return Vec::new();
    }
    // Past the end of its type a literal wraps: `256u8` would only repeat the fault that makes it
    // zero.
    let others = others(value, largest(suffix), spot.text(literal));
    others
        .map(|other| spot.replace(literal, other + suffix))
        .collect()
}

/// In the base in which the value is `written`.
fn others(value: u128, largest: u128, written: &str) -> impl Iterator<Item = String> {
    let above = value.checked_add(1).filter(|&n| n <= largest);
    let others = [above, value.checked_sub(1), Some(0)].into_iter().flatten();
    others
        .filter(move |&n| n != value)
        .map(move |number| match written.get(..2) {
            Some("0x") => format!("{number:#x}"),
            Some("0o") => format!("{number:#o}"),
            Some("0b") => format!("{number:#b}"),
            _ => number.to_string(),
        })
}

fn largest(suffix: &str) -> u128 {
    let bits = suffix.get(1..).and_then(|bits| bits.parse::<u32>().ok());
    let unused = 128 - bits.unwrap_or(128).clamp(8, 128);
    u128::MAX >> (unused + u32::from(suffix.starts_with('i')))
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    if !spot.is("integer") {
        return Vec::new();
    }
    let (sign, rest) = spot
        .text()
        .split_at(spot.text().starts_with(['-', '+']).into());
    let number = rest.trim_end_matches(['l', 'L', 'u', 'U']);
    let (digits, suffix) = (
        number.replace('_', "").to_lowercase(),
        &rest[number.len()..],
    );
    let value = match digits.split_at_checked(2) {
        _ if spot.is("octal") => u128::from_str_radix(&digits, 8),
        Some(("0x", rest)) => u128::from_str_radix(rest, 16),
        Some(("0o", rest)) => u128::from_str_radix(rest, 8),
        Some(("0b", rest)) => u128::from_str_radix(rest, 2),
        _ => digits.parse(),
    };
    let others = value
        .into_iter()
        .flat_map(|value| others(value, u128::MAX, &digits));
    others
        .map(|other| spot.replace(spot.node, format!("{sign}{other}{suffix}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn a_value_is_off_by_one_or_zero_and_never_the_same_twice() {
        assert_eq!(
            OPERATOR.proposals_in_body("let x = -25; g(1); a + 7; 0"),
            [
                "25 -> 26", "25 -> 24", "25 -> 0", "1 -> 2", "1 -> 0", "0 -> 1"
            ]
        );
    }

    #[test]
    fn one_more_is_offered_up_to_the_end_of_the_type() {
        let offered = OPERATOR.proposals_in_body("g(254u8, 126i8, 127i8, 255usize, 255)");
        let has = |proposal: &str| offered.contains(&proposal.to_owned());
        assert!(
            [
                "254u8 -> 255u8",
                "126i8 -> 127i8",
                "255usize -> 256usize",
                "255 -> 256"
            ]
            .into_iter()
            .all(has)
        );
        assert!(!has("127i8 -> 128i8"));
    }

    #[test]
    fn radix_and_type_are_kept_and_floats_are_left() {
        assert_eq!(
            OPERATOR.proposals_in_body("g(0xFFu8, 1f64, 2.0)"),
            ["0xFFu8 -> 0xfeu8", "0xFFu8 -> 0x0u8"]
        );
    }
}
