//! Class 7: another field is set or returned.

use syn::Expr;

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(7),
    changes: "sets or returns another field",
    example: ("self.x_min", "self.x_max"),
    values_only: true,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

/// Fields of tuples and ranges, which no struct of the project declares.
const BUILT_IN: [&[&str]; 2] = [&["0", "1", "2", "3"], &["start", "end"]];

fn propose(spot: &Spot) -> Vec<Edit> {
    let Expr::Field(access) = spot.expr else {
        return Vec::new();
    };
    // The two indices of `pair.0.1` are one token, so their own spans cannot be trusted.
    let text = spot.text(spot.expr);
    let Some((base, name)) = text.rsplit_once('.') else {
        return Vec::new();
    };
    let name = name.trim();
    let owner = spot.owner.filter(|_| spot.text(&access.base) == "self");
    let mut others = spot.index.fields_beside(name, owner);
    if owner.is_none() {
        let groups = BUILT_IN.iter().filter(|group| group.contains(&name));
        others.extend(groups.flat_map(|group| group.iter().copied()));
    }
    let replace = |other| spot.replace(spot.expr, format!("{base}.{other}"));
    others.into_iter().map(replace).collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let Some(name) = spot
        .part("field.name")
        .or(spot.is_bare_field().then_some(spot.node))
    else {
        return Vec::new();
    };
    let (whole, own) = (spot.tree.range(spot.node), spot.tree.range(name));
    let base = &spot.tree.text[whole.start..own.start];
    let others = if spot.grammar().is_typed {
        spot.fields_like(name)
    } else {
        let mut others = spot.scopes.members_beside(spot.node);
        others.sort_by_key(|other| strsim::levenshtein(other, spot.tree.text(name)));
        others
    };
    let replace = |other| spot.replace(spot.node, format!("{base}{other}"));
    others.into_iter().map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn fields_of_the_same_type_and_a_near_name_come_first() {
        let source = "
            struct W { title: String, width: f64, x_min: f64, x_max: f64 }
            impl W { fn f(&self) -> f64 { self.x_min } }";
        assert_eq!(
            OPERATOR.proposals(source),
            [
                "self.x_min -> self.x_max",
                "self.x_min -> self.width",
                "self.x_min -> self.title"
            ]
        );
    }

    #[test]
    fn a_field_of_self_gives_way_only_to_fields_of_its_own_type() {
        let source = "struct A { x: u8, y: u8 } struct B { x: u8, z: u8 } impl B { fn f(&self) -> u8 { self.x } }";
        assert_eq!(OPERATOR.proposals(source), ["self.x -> self.z"]);
    }

    #[test]
    fn both_sides_of_an_assignment_count_and_an_operand_does_not() {
        let source = "struct P { x: u8, y: u8 } fn f(p: P, q: P) { p.x = q.y; p.x + 1; }";
        assert_eq!(OPERATOR.proposals(source), ["p.x -> p.y", "q.y -> q.x"]);
    }

    #[test]
    fn only_the_last_index_of_a_nested_tuple_changes() {
        assert_eq!(OPERATOR.proposals_in_body("a.0.1")[0], "a.0.1 -> a.0.0");
    }
}
