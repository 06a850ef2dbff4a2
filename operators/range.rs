//! Class 16: one end of a range moves by one.

use syn::{Expr, RangeLimits};

use super::survey::{Role, range_of};
use super::{Class, Edit, Operator, Spot, tree, wrapped};
use crate::domain::edit::splice;

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(16),
    changes: "moves an end of a range or slice by one",
    example: ("0..n", "0..=n"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let Expr::Range(range) = spot.expr else {
        return Vec::new();
    };
    let [start, end] = [&range.start, &range.end].map(|end| end.as_deref());
    let moved = |end: &Expr, step| {
        let is_loose = matches!(end, Expr::Binary(own) if !matches!(spot.text(&own.op), "+" | "-"));
        spot.replace(end, by(&wrapped(spot.text(end), is_loose), step))
    };
    let is_closed = matches!(range.limits, RangeLimits::Closed(_));
    let other = end.map(|_| spot.replace(&range.limits, if is_closed { ".." } else { "..=" }));
    let mut edits = Vec::from_iter(other);
    if spot.role != Role::Pattern {
        edits.extend(end.filter(|_| !is_closed).map(|end| moved(end, -1)));
        edits.extend(start.map(|start| moved(start, 1)));
    }
    // The whole range is shown, since `..=` alone says little.
    let whole = |edit: &Edit| spot.replace(range, splice(spot.source, range_of(range), [edit]));
    edits.iter().map(whole).collect()
}

fn by(end: &str, step: i64) -> String {
    match end.parse::<i64>() {
        Ok(number) => number.saturating_add(step).to_string(),
        Err(_) => format!("{end} {} 1", if step < 0 { '-' } else { '+' }),
    }
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    if !spot.is("bound") {
        return Vec::new();
    }
    let is_loose = spot.tree.children(spot.node).nth(1).is_some_and(|own| {
        !spot.is("call") && !spot.is("field") && !matches!(spot.tree.text(own), "+" | "-")
    });
    let end = wrapped(spot.text(), is_loose && spot.text().parse::<i64>().is_err());
    let steps = [1, -1].into_iter().filter(|&step| step > 0 || end != "0");
    steps
        .map(|step| spot.replace(spot.node, by(&end, step)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn each_end_moves_but_in_a_pattern_only_the_last() {
        assert_eq!(
            OPERATOR.proposals_in_body("g(0..a << 1, b.., ..); match a { 1..=9 => (), _ => () }"),
            [
                "0..a << 1 -> 0..=a << 1",
                "0..a << 1 -> 0..(a << 1) - 1",
                "0..a << 1 -> 1..a << 1",
                "b.. -> b + 1..",
                "1..=9 -> 1..9"
            ]
        );
    }
}
