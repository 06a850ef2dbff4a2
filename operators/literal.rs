//! Class 18: a character, a byte or a float changes.

use syn::{Expr, ExprLit, Lit};

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(18),
    changes: "a character or a byte to the next; a float to one more, or zero",
    example: ("'a'", "'b'"),
    values_only: false,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let Expr::Lit(ExprLit { lit, .. }) = spot.expr else {
        return Vec::new();
    };
    let others = match lit {
        Lit::Char(own) => vec![format!("{:?}", next(own.value()))],
        Lit::Byte(own) => vec![format!("b'{}'", own.value().wrapping_add(1).escape_ascii())],
        Lit::Float(own) => floats(own.base10_digits(), own.suffix()),
        _ => Vec::new(),
    };
    others
        .into_iter()
        .map(|other| spot.replace(lit, other))
        .collect()
}

fn next(letter: char) -> char {
    (letter..=char::MAX).nth(1).unwrap_or('\0')
}

/// One more than a huge number is the same number, which is left out.
fn floats(digits: &str, suffix: &str) -> Vec<String> {
    let value = digits.replace('_', "").parse::<f64>().ok();
    let others = value.into_iter().flat_map(|value| {
        [value + 1.0, 0.0]
            .into_iter()
            .filter(move |&other| other as f32 != value as f32)
    });
    // 0.1 + 1.0 is to read as 1.1.
    let rounded = others.filter_map(|other| format!("{other:.12}").parse::<f64>().ok());
    rounded.map(|other| format!("{other:?}{suffix}")).collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let text = spot.text();
    let others = if spot.is("float") {
        let digits = text.trim_end_matches(['f', 'F', 'd', 'D']);
        floats(digits, &text[digits.len()..])
    } else if spot.is("character") {
        let plain = text.trim_matches('\'').parse().ok().map(next);
        let plain = plain.filter(|own: &char| own.is_ascii_graphic() && !"'\\".contains(*own));
        vec![format!("'{}'", plain.unwrap_or('?'))]
    } else {
        Vec::new()
    };
    others
        .into_iter()
        .map(|other| spot.replace(spot.node, other))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn they_change_in_comparisons_and_patterns_too() {
        assert_eq!(
            OPERATOR.proposals_in_body("a == '&'; 0.1f32 * 0.0; matches!(a, b'9')"),
            [
                r"'&' -> '\''",
                "0.1f32 -> 1.1f32",
                "0.1f32 -> 0.0f32",
                "0.0 -> 1.0",
                "b'9' -> b':'"
            ]
        );
    }

    #[test]
    fn the_cells_of_a_constant_table_are_left() {
        let source = "const T: [(char, char); 1] = [('a', 'z')]; const C: char = 'c';";
        assert_eq!(OPERATOR.proposals(source), ["'c' -> 'd'"]);
    }
}
