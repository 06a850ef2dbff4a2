//! Class 9: another local or parameter is set or returned.

use super::survey::Role;
use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(9),
    changes: "sets or returns another local or parameter in scope",
    example: ("pow(a, b)", "pow(a, a)"),
    values_only: true,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    if !matches!(spot.expr, syn::Expr::Path(_)) {
        return Vec::new();
    }
    let name = spot.text(spot.expr);
    let Some(declared) = spot.locals.iter().rposition(|local| local == name) else {
        return Vec::new();
    };
    // Variables declared side by side are the ones that get mixed up.
    let mut others: Vec<_> = spot.locals.iter().enumerate().collect();
    others.retain(|(_, other)| *other != name);
    others.sort_by_key(|(position, _)| position.abs_diff(declared));
    let replace = |(_, other): (usize, &String)| match spot.role {
        Role::Shorthand => spot.replace(spot.expr, format!("{name}: {other}")),
        _ => spot.replace(spot.expr, other),
    };
    others.into_iter().map(replace).collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    if !spot.is("name") || spot.is_bare_field() {
        return Vec::new();
    }
    let others = spot.scopes.locals_beside(spot.node).into_iter();
    others.map(|other| spot.replace(spot.node, other)).collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn only_variables_in_scope_are_offered_nearest_first() {
        let body = "{ let gone = 1; } let c = 1; let d = -c; a + b";
        assert_eq!(OPERATOR.proposals_in_body(body), ["c -> b", "c -> a"]);
    }

    #[test]
    fn bindings_of_a_branch_end_with_it() {
        let body = "if let Some(x) = g() { x } else { a }";
        assert_eq!(
            OPERATOR.proposals_in_body(body),
            ["x -> b", "x -> a", "a -> b"]
        );
    }

    #[test]
    fn a_shorthand_field_keeps_its_name() {
        assert_eq!(OPERATOR.proposals_in_body("P { a }"), ["a -> a: b"]);
    }
}
