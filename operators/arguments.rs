//! Class 11: two arguments of a call change places.

use std::ops::Range;

use super::survey::range_of;
use super::{Class, Edit, MAX_PROPOSALS, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(11),
    changes: "exchanges two arguments of a call",
    example: ("pow(a, b)", "pow(b, a)"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let ranges: Vec<_> = spot.arguments.iter().map(range_of).collect();
    exchanges(spot.source, &ranges, |_, _| true)
}

fn exchanges(
    source: &str,
    ranges: &[Range<usize>],
    are_alike: impl Fn(usize, usize) -> bool,
) -> Vec<Edit> {
    let text = |index: usize| &source[ranges[index].clone()];
    let count = ranges.len();
    let neighbours_first = (1..count.min(MAX_PROPOSALS))
        .flat_map(|gap| (gap..count).map(move |second| (second - gap, second)));
    neighbours_first
        .filter(|&(first, second)| text(first) != text(second) && are_alike(first, second))
        .take(MAX_PROPOSALS)
        .map(|(first, second)| {
            let between = &source[ranges[first].end..ranges[second].start];
            let exchanged = [text(second), between, text(first)].concat();
            Edit::new(ranges[first].start..ranges[second].end, exchanged)
        })
        .collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let list = spot
        .part("call.argument")
        .and_then(|first| spot.tree.parent(first));
    if spot.is("ordered") || list.is_none_or(|list| spot.tree.has(list, "unseeded")) {
        return Vec::new();
    }
    let arguments = spot.tree.parts(spot.node, "call.argument");
    let arguments = Vec::from_iter(arguments.filter(|&own| !spot.tree.has(own, "format")));
    let ranges = Vec::from_iter(arguments.iter().map(|&own| spot.tree.range(own)));
    let type_of = |at: usize| spot.type_of(arguments[at]);
    exchanges(spot.tree.text, &ranges, |first, second| {
        spot.grammar().is_typed || type_of(first).may_be(&type_of(second))
    })
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn neighbours_come_first_and_equal_arguments_are_not_exchanged() {
        assert_eq!(
            OPERATOR.proposals_in_body("a.g(x, y, x)"),
            ["x, y -> y, x", "y, x -> x, y"]
        );
    }

    #[test]
    fn a_format_string_stays_first_and_an_assertion_is_symmetric() {
        let body = r#"assert_eq!(a, b); write!(out, "{} {}", a, b)"#;
        assert_eq!(OPERATOR.proposals_in_body(body), ["a, b -> b, a"]);
    }
}
