//! Class 17: another variant of an enum is named, or a match loses an arm or an alternative.

use std::ops::Range;

use itertools::Itertools;
use syn::Expr;

use super::survey::Role;
use super::{Class, Edit, MAX_FAULTS_PER_SITE, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(17),
    changes: "names another enum variant, or drops a match arm or an alternative",
    example: ("Side::Left", "Side::Right"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

const ORDERINGS: [&str; 3] = ["Less", "Equal", "Greater"];

fn propose(spot: &Spot) -> Vec<Edit> {
    match spot.expr {
        Expr::Call(call) if spot.role == Role::Value && spot.text(&call.func) == "Some" => {
            vec![spot.replace(call, "None")]
        }
        Expr::Path(path) => {
            let mut names = path
                .path
                .segments
                .iter()
                .rev()
                .map(|own| spot.text(&own.ident));
            let (name, owner) = (names.next().unwrap_or_default(), names.next());
            let owner = if owner == Some("Self") {
                spot.owner
            } else {
                owner
            };
            let others = match owner {
                Some("Ordering") if ORDERINGS.contains(&name) => ORDERINGS.to_vec(),
                _ => spot.index.variants_beside(name, owner),
            };
            let Some(base) = spot.text(path).strip_suffix(name) else {
                return Vec::new();
            };
            let replace = |other| spot.replace(path, format!("{base}{other}"));
            others.into_iter().map(replace).collect()
        }
        _ => Vec::new(),
    }
}

/// The text of `parts`, which are an or-pattern's, without each in turn.
pub fn without_each(source: &str, parts: &[Range<usize>], separator: &str) -> Vec<Edit> {
    let Some((first, last)) = parts.first().zip(parts.last()).filter(|_| parts.len() > 1) else {
        return Vec::new();
    };
    let without = |dropped: &Range<usize>| {
        let kept = parts.iter().filter(|own| *own != dropped);
        Edit::new(
            first.start..last.end,
            kept.map(|own| &source[own.clone()]).join(separator),
        )
    };
    parts
        .iter()
        .take(MAX_FAULTS_PER_SITE)
        .map(without)
        .collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let tree = spot.tree;
    if let Some(pattern) = spot
        .part("arm.pattern")
        .filter(|&own| tree.text(own) != "_")
    {
        return vec![spot.replace(pattern, format!("{} if False", tree.text(pattern)))];
    }
    let labels = Vec::from_iter(tree.parts(spot.node, "arm.label"));
    let (name, owner) = match (&labels[..], spot.part("field.name")) {
        (&[only], _) => (only, None),
        ([], Some(name)) => (name, spot.part("field.object").map(|own| tree.text(own))),
        ([], None) if spot.is("constant") => (spot.node, None),
        _ => {
            let labels = Vec::from_iter(labels.into_iter().map(|own| tree.range(own)));
            return without_each(tree.text, &labels, ", ");
        }
    };
    let whole = if owner.is_some() { spot.node } else { name };
    let base = &tree.text[tree.range(whole).start..tree.range(name).start];
    let others = spot.variants_beside(tree.text(name), owner).into_iter();
    others
        .map(|other| spot.replace(whole, format!("{base}{other}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn a_variant_gives_way_to_the_nearest_with_the_same_fields() {
        let source =
            "enum K { A, B(u8), C, D(u8), E } impl K { fn f() { g(Self::E, K::B(1), Some(1)) } }";
        assert_eq!(
            OPERATOR.proposals(source),
            [
                "Self::E -> Self::C",
                "Self::E -> Self::A",
                "K::B -> K::D",
                "Some(1) -> None"
            ]
        );
    }

    #[test]
    fn an_arm_goes_only_where_a_wildcard_takes_its_place() {
        let body = "match a { 1 | 2 => b, _ => a } match a { true => a, false => b }";
        assert_eq!(
            OPERATOR.proposals_in_body(body),
            ["1 | 2 => b, -> ", "1 | 2 -> 2", "1 | 2 -> 1"]
        );
    }
}
