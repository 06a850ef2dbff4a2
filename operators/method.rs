//! Class 6: a call goes to a similar method or function.

use syn::Expr;

use super::{Class, Edit, Operator, Spot, tree};

pub const OPERATOR: Operator = Operator {
    class: Class::numbered(6),
    changes: "calls a similar method or function: a known pair of the standard library, \
              or the project's own of the same signature and a near name",
    example: (".min(x)", ".max(x)"),
    values_only: false,
    needs_probe: true,
    keeps_types: false,
    propose,
    propose_in_tree,
};

/// Names of the standard library that take the same arguments and mean something else.
const FAMILIES: &[&[&str]] = &[
    &["min", "max"],
    &["min_by", "max_by"],
    &["min_by_key", "max_by_key"],
    &["floor", "ceil", "round"],
    &["trunc", "fract"],
    &["sin", "cos", "tan"],
    &["asin", "acos", "atan"],
    &["sinh", "cosh", "tanh"],
    &["ln", "log10", "log2"],
    &["ilog10", "ilog2"],
    &["exp", "exp2"],
    &["sqrt", "cbrt"],
    &["abs", "signum"],
    &["to_degrees", "to_radians"],
    &["is_nan", "is_infinite", "is_finite"],
    &["is_positive", "is_negative"],
    &["is_sign_positive", "is_sign_negative"],
    &["checked_add", "checked_sub"],
    &["checked_mul", "checked_div"],
    &["saturating_add", "saturating_sub", "saturating_mul"],
    &["wrapping_add", "wrapping_sub", "wrapping_mul"],
    &["overflowing_add", "overflowing_sub"],
    &["div_euclid", "rem_euclid"],
    &["rotate_left", "rotate_right"],
    &["leading_zeros", "trailing_zeros"],
    &["count_ones", "count_zeros"],
    &["to_be_bytes", "to_le_bytes"],
    &["from_be_bytes", "from_le_bytes"],
    &["fetch_add", "fetch_sub"],
    &["sum", "product"],
    &["any", "all"],
    &["take", "skip"],
    &["take_while", "skip_while"],
    &["next", "next_back"],
    &["find", "rfind"],
    &["position", "rposition"],
    &["first", "last"],
    &["first_mut", "last_mut"],
    &["split_first", "split_last"],
    &["front", "back"],
    &["push_front", "push_back"],
    &["pop_front", "pop_back"],
    &["pop_first", "pop_last"],
    &["remove", "swap_remove"],
    &["chunks", "windows"],
    &["sort", "reverse"],
    &["union", "intersection", "difference"],
    &["is_subset", "is_superset"],
    &["keys", "values"],
    &["starts_with", "ends_with", "contains"],
    &["strip_prefix", "strip_suffix"],
    &["trim", "trim_start", "trim_end"],
    &["trim_matches", "trim_start_matches", "trim_end_matches"],
    &["split", "rsplit"],
    &["splitn", "rsplitn"],
    &["split_once", "rsplit_once"],
    &["lines", "split_whitespace"],
    &["to_lowercase", "to_uppercase"],
    &["to_ascii_lowercase", "to_ascii_uppercase"],
    &["make_ascii_lowercase", "make_ascii_uppercase"],
    &["is_lowercase", "is_uppercase"],
    &["is_ascii_lowercase", "is_ascii_uppercase"],
    &["is_alphabetic", "is_numeric", "is_alphanumeric"],
    &[
        "is_ascii_alphabetic",
        "is_ascii_digit",
        "is_ascii_alphanumeric",
    ],
    &["is_some", "is_none"],
    &["is_some_and", "is_none_or"],
    &["is_ok", "is_err"],
    &["and", "or"],
    &["eq", "ne"],
    &["lt", "gt"],
    &["le", "ge"],
    &["is_lt", "is_gt"],
    &["is_le", "is_ge"],
    &["is_eq", "is_ne"],
    &["is_file", "is_dir"],
    &["file_name", "file_stem", "extension"],
    &["from_secs", "from_millis", "from_micros", "from_nanos"],
    &["as_millis", "as_micros", "as_nanos"],
    &["subsec_millis", "subsec_micros", "subsec_nanos"],
];

fn propose(spot: &Spot) -> Vec<Edit> {
    let (callee, is_method) = match spot.expr {
        Expr::MethodCall(call) => (&call.method, true),
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => match path.path.segments.last() {
                Some(last) => (&last.ident, false),
                None => return Vec::new(),
            },
            _ => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    let name = spot.text(callee);
    let families = FAMILIES.iter().filter(|family| family.contains(&name));
    let standard = families.flat_map(|family| family.iter().copied());
    let own = spot.index.functions_like(name, is_method);
    let similar = own.into_iter().chain(standard);
    similar.map(|other| spot.replace(callee, other)).collect()
}

fn propose_in_tree(spot: &tree::Spot) -> Vec<Edit> {
    let (name, others) = spot.similar_callees().unwrap_or_default();
    others
        .into_iter()
        .map(|other| spot.replace(name, other))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::OPERATOR;

    #[test]
    fn standard_pairs_are_exchanged() {
        assert_eq!(
            OPERATOR.proposals_in_body("a.min(b); cmp::max(a, b); a.len()"),
            ["min -> max", "max -> min"]
        );
    }

    #[test]
    fn methods_are_found_in_modules_impl_blocks_and_traits() {
        let source = "
            mod m { impl A { fn push_front(&self) {} fn front_only(&self) {} } }
            trait B { fn grow(&self); fn glow(&self); }
            fn f() { a.push_front(); b.grow(); }";
        assert_eq!(
            OPERATOR.proposals(source),
            [
                "push_front -> front_only",
                "push_front -> push_back",
                "grow -> glow"
            ]
        );
    }

    #[test]
    fn own_functions_need_the_same_signature_and_a_near_name() {
        let source = "
            fn scale_x(v: f64) -> f64 { v }
            fn scale_y(w: f64) -> f64 { w }
            fn scale_z(v: f32) -> f64 { v }
            fn unrelated(v: f64) -> f64 { scale_x(v) }
            #[cfg(test)] fn scale_t(v: f64) -> f64 { v }";
        assert_eq!(OPERATOR.proposals(source), ["scale_x -> scale_y"]);
    }
}
