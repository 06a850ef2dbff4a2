//! Class 14: a function's body becomes a default value.

use syn::{GenericArgument, PathArguments, ReturnType, Type};

use super::{Class, Edit, Operator, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(14),
    changes: "replaces a function's body with a default value",
    example: ("{ a < b }", "{ false }"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose: |_| Vec::new(),
    propose_in_tree,
};

/// The values to return in place of a Rust function's body.
pub fn defaults(output: &ReturnType) -> Vec<String> {
    match output {
        ReturnType::Default => vec![String::new()],
        ReturnType::Type(_, kind) => values_of(kind),
    }
}

fn values_of(kind: &Type) -> Vec<String> {
    let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
    let last = match kind {
        Type::Never(_) => return Vec::new(),
        Type::Tuple(unit) if unit.elems.is_empty() => return words(&["()"]),
        Type::Reference(to) => match &*to.elem {
            Type::Path(to) if to.path.is_ident("str") => return words(&[r#""""#, r#""?""#]),
            Type::Slice(_) if to.mutability.is_none() => return words(&["&[]"]),
            _ => return words(&["Box::leak(Box::new(Default::default()))"]),
        },
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let inner = match last.map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.first(),
        _ => None,
    };
    let inner = || match inner {
        Some(GenericArgument::Type(inner)) => values_of(inner),
        _ => words(&[DEFAULT]),
    };
    match &*last.map(|last| last.ident.to_string()).unwrap_or_default() {
        "bool" => words(&["false", "true"]),
        "f32" | "f64" => words(&["0.0", "1.0"]),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64" | "i128"
        | "isize" => words(&["0", "1"]),
        "String" => words(&["String::new()", r#"String::from("?")"#]),
        "Option" => {
            let some = inner().into_iter().map(|value| format!("Some({value})"));
            ["None".to_owned()].into_iter().chain(some).collect()
        }
        "Result" => inner().iter().map(|value| format!("Ok({value})")).collect(),
        _ => words(&[DEFAULT]),
    }
}

const DEFAULT: &str = "Default::default()";

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let tree = spot.tree;
    let (Some(body), Some(name)) = (spot.part("function.body"), spot.part("function.name")) else {
        return Vec::new();
    };
    let statements = tree
        .children(body)
        .filter(|&own| tree.has(own, "statement"));
    let statements = Vec::from_iter(statements.skip_while(|&own| tree.has(own, "outward")));
    let Some((&first, &last)) = statements.first().zip(statements.last()) else {
        return Vec::new();
    };
    let range = tree.range(first).start..tree.range(last).end;
    let returns = spot.part("function.returns").map(|own| tree.text(own));
    let defaults = (spot.grammar().bodies)(tree.text(name), returns, &tree.text[range.clone()]);
    defaults
        .iter()
        .map(|&code| Edit::new(range.clone(), code))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn the_default_follows_the_type_that_is_returned() {
        let source = "fn a() { g(); } fn b() -> Result<bool, E> { g() } fn c() -> Option<T> { g() }
            fn d() -> impl Fn() { g() } fn e() -> ! { g() } fn f() {} fn h() -> &[u8] { g() } fn i() -> &T { g() }";
        assert_eq!(
            OPERATOR.proposals(source),
            [
                "g(); -> ",
                "g() -> Ok(false)",
                "g() -> Ok(true)",
                "g() -> None",
                "g() -> Some(Default::default())",
                "g() -> &[]",
                "g() -> Box::leak(Box::new(Default::default()))"
            ]
        );
    }
}
