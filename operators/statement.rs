//! Class 13: a statement is deleted.

use syn::Expr;

use super::survey::Role;
use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(13),
    changes: "deletes a call, an assignment or a `continue`",
    example: ("v.sort();", ";"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

fn propose(spot: &Spot) -> Vec<Edit> {
    let is_statement = spot.role == Role::Statement;
    let replacement = match spot.expr {
        Expr::Continue(_) if !is_statement => "()",
        Expr::Binary(binary) if is_statement && spot.text(&binary.op).ends_with('=') => "",
        Expr::Call(_)
        | Expr::MethodCall(_)
        | Expr::Assign(_)
        | Expr::Try(_)
        | Expr::Await(_)
        | Expr::Continue(_)
            if is_statement =>
        {
            ""
        }
        _ => return Vec::new(),
    };
    vec![spot.replace(spot.expr, replacement)]
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let Some(effect) = spot.part("deletable.effect") else {
        return Vec::new();
    };
    let tree = spot.tree;
    // Without the first assignment to a name, every later use fails, whatever the input.
    let declares = |part| {
        tree.subtree(part).any(|name| {
            let is_bound = || spot.scopes.bound_local(name, tree.text(name)).is_some();
            tree.part(name, "member.from") == Some(part)
                || (tree.part(name, "local.from") == Some(part) && !is_bound())
        })
    };
    let is_message = tree
        .children(effect)
        .last()
        .is_some_and(|last| tree.has(effect, "call") && tree.has(last, "unseeded"));
    // Without its `yield` a function may be no generator, whether or not this line is run.
    let yields = tree.subtree(effect).any(|own| tree.has(own, "outward"));
    let deleted = || spot.replace(spot.node, spot.grammar().nothing);
    Vec::from_iter((!is_message && !yields && !declares(effect)).then(deleted))
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn calls_assignments_and_continues_go_but_no_binding_or_value() {
        let body = "let x = g(); x.sort(); a += 1; h(x)?; loop { match a { 1 => continue, _ => break } } g()";
        assert_eq!(
            OPERATOR.proposals_in_body(body),
            ["x.sort() -> ", "a += 1 -> ", "h(x)? -> ", "continue -> ()"]
        );
    }
}
