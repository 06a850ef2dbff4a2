//! Class 11: two arguments of a call change places.

use super::survey::range_of;
use super::{Class, Edit, MAX_PROPOSALS, Operator, Spot};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(11),
    changes: "exchanges two arguments of a call",
    example: ("pow(a, b)", "pow(b, a)"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let ranges: Vec<_> = spot.arguments.iter().map(range_of).collect();
    let text = |index: usize| &spot.source[ranges[index].clone()];
    let count = ranges.len();
    let neighbours_first = (1..count.min(MAX_PROPOSALS))
        .flat_map(|gap| (gap..count).map(move |second| (second - gap, second)));
    neighbours_first
        .filter(|&(first, second)| text(first) != text(second))
        .take(MAX_PROPOSALS)
        .map(|(first, second)| {
            let between = &spot.source[ranges[first].end..ranges[second].start];
            let exchanged = [text(second), between, text(first)].concat();
            Edit::new(ranges[first].start..ranges[second].end, exchanged)
        })
        .collect()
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
