//! Class 5: a Boolean literal that is set or returned is flipped.

use syn::{Expr, ExprLit, Lit};

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(5),
    changes: "a Boolean that is set or returned",
    example: ("true", "false"),
    values_only: true,
    needs_probe: false,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    match spot.expr {
        Expr::Lit(ExprLit {
            lit: Lit::Bool(literal),
            ..
        }) => vec![spot.replace(literal, (!literal.value).to_string())],
        _ => Vec::new(),
    }
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let words = spot.grammar().booleans.into_iter();
    let other = words.filter(|word| spot.is("boolean") && !word.eq_ignore_ascii_case(spot.text()));
    let is_in_capitals = !spot.text().contains(char::is_lowercase);
    let alike = |word: &str| {
        if is_in_capitals {
            word.to_uppercase()
        } else {
            word.into()
        }
    };
    other
        .map(|word| spot.replace(spot.node, alike(word)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn values_are_flipped_but_not_patterns_or_operands() {
        let body = "let x = true; a == true; match a { true => false }";
        assert_eq!(
            OPERATOR.proposals_in_body(body),
            ["true -> false", "false -> true"]
        );
    }
}
