//! Class 12: a string literal that is set or returned loses its text.

use std::sync::LazyLock;

use regex::Regex;
use syn::{Expr, ExprLit, Lit};

use super::survey::Role;
use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(12),
    changes: "a string that is set or returned; a format string keeps its `{}`",
    example: ("\"left\"", "\"\""),
    values_only: true,
    // A byte string's length is part of its type.
    needs_probe: true,
    keeps_types: true,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let Expr::Lit(ExprLit { lit, .. }) = spot.expr else {
        return Vec::new();
    };
    let replacement = match lit {
        Lit::Str(text) if text.value().is_empty() => r#""?""#.to_owned(),
        Lit::Str(text) if spot.role == Role::Format => match placeholders(&text.value()) {
            bare if bare == text.value() => return Vec::new(),
            bare => format!("{bare:?}"),
        },
        Lit::Str(_) => r#""""#.to_owned(),
        Lit::ByteStr(bytes) if bytes.value().is_empty() => r#"b"?""#.to_owned(),
        Lit::ByteStr(_) => r#"b"""#.to_owned(),
        _ => return Vec::new(),
    };
    vec![spot.replace(lit, replacement)]
}

/// A format string with nothing left but its placeholders, without which it would not compile.
fn placeholders(format: &str) -> String {
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{|\{[^}]*\}").expect("a valid pattern"));
    let pieces = PIECE.find_iter(format).map(|piece| piece.as_str());
    pieces.filter(|piece| *piece != "{{").collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    if !spot.is("string") {
        return Vec::new();
    } else if spot.is("multiline") {
        return vec![spot.replace(spot.node, "\"\"")];
    }
    let (tree, parts) = (spot.tree, Vec::from_iter(spot.tree.children(spot.node)));
    let [open, inside @ .., close] = &parts[..] else {
        return Vec::new();
    };
    let holes = inside.iter().filter(|&&part| tree.has(part, "hole"));
    let kept: String = match inside {
        [] => "?".into(),
        _ => holes.map(|&hole| tree.text(hole)).collect(),
    };
    vec![spot.replace(
        spot.node,
        [tree.text(*open), &kept, tree.text(*close)].concat(),
    )]
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn text_is_emptied_and_empty_text_is_filled() {
        assert_eq!(
            OPERATOR.proposals_in_body(r#"g("left", ""); a == "x""#),
            [r#""left" -> """#, r#""" -> "?""#]
        );
    }

    #[test]
    fn a_format_string_keeps_its_placeholders() {
        assert_eq!(
            OPERATOR.proposals_in_body(r#"format!("{}"); format!("{{x}} = {a:>3}")"#),
            [r#""{{x}} = {a:>3}" -> "{a:>3}""#]
        );
    }

    #[test]
    fn messages_of_panics_assertions_and_logs_are_left() {
        let body = r#"a.expect("x"); assert!(b, "x"); log::warn!("x"); panic!("x")"#;
        assert_eq!(OPERATOR.proposals_in_body(body), [""; 0]);
    }
}
