//! What the switch engine relies on. A slip here changes verdicts, and not just the plan.

use super::Guard::{Exact, InClosure, Inexact};
use super::*;

fn in_function(body: &str) -> String {
    format!("fn f(a: T, b: T) -> T {{ {body} }}")
}

/// Asks about the last site of a class.
fn last_site<T>(source: &str, class: u8, ask: impl Fn(&Site, &Survey) -> T) -> T {
    let survey = of_one_file(source);
    let site = survey
        .sites
        .iter()
        .rfind(|site| site.class.number() == class);
    ask(site.expect(source), &survey)
}

#[test]
fn only_a_change_of_operator_or_literal_shares_a_copy() {
    let source = r#"struct P { x: u8, y: u8 }
        fn f(a: P, b: P) { if a < b {} g(a + b, a && b, true, a.min(b), a.x, a & b, 7, "s", a); }"#;
    for class in 1..=12 {
        let found = last_site(source, class, |site, _| {
            (site.run_time.unwrap().guard, site.needs_probe)
        });
        let is_exact = ![6, 7, 9, 11].contains(&class);
        let may_not_compile = ![1, 2, 4, 5, 10].contains(&class);
        assert_eq!(
            found,
            (if is_exact { Exact } else { Inexact }, may_not_compile),
            "class {class}"
        );
    }
}

#[test]
fn a_guard_is_exact_only_where_no_temporary_or_promotion_is_at_stake() {
    for (body, class, guard) in [
        ("g(-(a as u8) < h(b.c[0], &b).0)", 1, Inexact),
        ("g(-(a as u8) < h(b.c[0], &b))", 1, Exact),
        ("g(*a < (b).len(1))", 1, Exact),
        ("g(*a.lock() < b)", 1, Inexact),
        ("g(a < b.lock().len())", 1, Inexact),
        ("g(a < b.len(h().0))", 1, Inexact),
        ("g(a < h(h().0))", 1, Inexact),
        ("g(a < h()(b))", 1, Inexact),
        ("g(a < b[h().0])", 1, Inexact),
        ("g(a < h()[0])", 1, Inexact),
        ("if a.lock().is_empty() {}", 2, Exact),
        ("g(&7)", 10, Inexact),
        ("g(&a, 7)", 10, Exact),
        ("a[7]", 10, Inexact),
        ("g(|| 7)", 10, InClosure),
        ("async { 7 }", 10, InClosure),
        ("g(|| a, 7)", 10, Exact),
        ("g(const { 7 })", 10, Inexact),
        ("g(const { a }, 7)", 10, Exact),
        ("foreign!(7)", 10, Inexact),
        ("g(matches!(7, a), vec![7])", 10, Exact),
        (r#"format!("s")"#, 12, Inexact),
        (r#"g(b"s")"#, 12, Inexact),
    ] {
        let found = last_site(&in_function(body), class, |site, _| {
            site.run_time.unwrap().guard
        });
        let found = if let Guard::Clause(_) = found {
            Inexact
        } else {
            found
        };
        assert_eq!(found, guard, "{body}");
    }
}

#[test]
fn a_clause_is_the_least_expression_that_a_guard_leaves_as_it_was() {
    let typed = |kind: &str| Usage::Typed(kind.to_owned());
    let inferred = |kind: &str| Usage::Inferred(kind.to_owned());
    for (body, clause) in [
        ("g(7);", Some(("g(7)", Usage::Discarded))),
        (
            "println!(\"{}\", 7);",
            Some(("println!(\"{}\", 7)", Usage::Discarded)),
        ),
        ("if g(7) {} a", Some(("g(7)", typed("bool")))),
        ("match a { A => g(7), B => b }", Some(("g(7)", typed("T")))),
        (
            "match a { A => g(7), B => b };",
            Some(("match a { A => g(7), B => b }", Usage::Discarded)),
        ),
        (
            "match a { A => b = 7, B => g() };",
            Some(("b = 7", Usage::Discarded)),
        ),
        ("loop { g(7) }", Some(("g(7)", typed("()")))),
        ("return g(7);", Some(("g(7)", typed("T")))),
        (
            "let c: u8 = if a { 7 } else { b };",
            Some(("7", typed("u8"))),
        ),
        (
            "let c = if a { 7 } else { b };",
            Some(("if a { 7 } else { b }", inferred("_"))),
        ),
        ("let c: V<_> = g(7);", Some(("g(7)", inferred("V < _ >")))),
        ("for c in g(7) {}", Some(("g(7)", inferred("_")))),
        // A place would be moved, a capture changed, or a temporary dropped early.
        ("let (ref c, _) = g(7).0;", None),
        ("let _ = g(7).0;", None),
        (
            "g(|| { h(7); });",
            Some(("g(|| { h(7); })", Usage::Discarded)),
        ),
        (
            "match g(7).h() {} a",
            Some(("match g(7).h() {}", typed("()"))),
        ),
        ("let c = a; g(7).h()", None),
        ("let c = a; g(7)", Some(("g(7)", typed("T")))),
        ("g(7).h()", Some(("g(7).h()", typed("T")))),
        (
            "g({ b = h(7).0 });",
            Some(("g({ b = h(7).0 })", Usage::Discarded)),
        ),
        // It may declare something, or be no expression.
        ("foreign!(7);", None),
        ("#[allow(x)] g(7);", None),
    ] {
        let source = in_function(body);
        let found = last_site(&source, 10, |site, survey| {
            let clause = &survey.clauses[site.clause?];
            Some((&source[clause.range.clone()], clause.usage.clone()))
        });
        assert_eq!(found, clause, "{body}");
    }
}

#[test]
fn a_clause_knows_every_way_in_which_it_could_settle_a_type() {
    for (body, variables, is_entangled) in [
        ("let c = 1; let d = 2; g(format!(\"{c}\"), 7);", "c", false),
        ("let c = 1; g(c, 7);", "a b c", false),
        ("loop { g(7, break 1); }", "", true),
        ("let N = 1; g(N, 7);", "", true),
        ("declare!(c); g(c, 7);", "", true),
        ("macro_rules! m { () => { a } } g(m!(), 7);", "", true),
    ] {
        let found = last_site(&in_function(body), 10, |site, survey| {
            let clause = &survey.clauses[site.clause.unwrap()];
            (
                Vec::from_iter(clause.variables.iter().cloned()).join(" "),
                clause.is_entangled,
            )
        });
        assert_eq!(found, (variables.to_owned(), is_entangled), "{body}");
    }
}

#[test]
fn code_is_private_only_if_nothing_else_can_depend_on_it_without_running_it() {
    for (source, is_private) in [
        ("fn f() -> u8 { use a::b; 7 }", true),
        ("const fn f() -> u8 { 7 }", false),
        ("fn f() -> impl T { 7 }", false),
        ("async fn f() -> u8 { 7 }", false),
        ("#[rewrites] fn f() -> u8 { 7 }", false),
        ("fn f() -> u8 { if a { impl T for U {} } 7 }", false),
    ] {
        assert_eq!(
            of_one_file(source).items[0].private_code.is_some(),
            is_private,
            "{source}"
        );
    }
}

#[test]
fn a_site_is_reached_with_the_least_code_that_runs_as_a_whole() {
    for (body, text, is_statement) in [
        ("g(); g(7); g();", "g(7);", true),
        ("g(a && h(7));", "h(7)", false),
        ("g(a || b, 7);", "g(a || b, 7);", true),
        ("if a { g(7) }", "g(7)", true),
        ("if a {} else if g(7) {}", "if g(7) {}", false),
        ("if let A = a && g(7) {}", "g(7)", false),
        ("if a && let B = g(7) {}", "if a && let B = g(7) {}", true),
        ("match a { A if g(7) => b }", "g(7)", false),
        ("match a { A => 7 }", "7", false),
        ("g(|| 7);", "7", false),
        // No probe may go where a macro or the compiler reads the code.
        ("vec![a && g(7)];", "vec![a && g(7)];", true),
        ("[a; { 7 }];", "[a; { 7 }];", true),
        ("g(); const C: u8 = 7;", "g(); const C: u8 = 7; ", true),
    ] {
        let source = in_function(body);
        let found = last_site(&source, 10, |site, survey| {
            let region = &survey.regions[site.run_time.unwrap().region];
            (&source[region.range.clone()], region.is_statement)
        });
        assert_eq!(found, (text, is_statement));
    }
}

#[test]
fn a_copy_is_a_closure_only_where_that_cannot_be_told() {
    for (source, returns, under_macro) in [
        ("#[inline] fn f() {}", Some("()"), false),
        ("trait T { fn f() -> u8 {} }", Some("u8"), false),
        ("fn f() -> (impl T, u8) {}", None, false),
        ("#[track_caller] fn f() {}", None, false),
        ("async fn f() {}", None, false),
        ("#[rewrites] impl T { #[inline] fn f() {} }", None, true),
        ("#[rewrites] mod m {} fn f() {}", Some("()"), false),
    ] {
        let body = &of_one_file(source).bodies[0];
        assert_eq!(
            (body.closure_returns.as_deref(), body.under_macro),
            (returns, under_macro),
            "{source}"
        );
    }
}

#[test]
fn the_outermost_closure_is_the_body_where_two_copies_would_differ_in_type() {
    for (source, text, is_expression) in [
        ("fn f() -> u8 { || 7 }", "|| 7 ", false),
        ("fn f() -> impl T { || g(|| 7) }", "g(|| 7)", true),
        ("fn f() -> impl T { || { 7 } }", "7 ", false),
        ("fn f() -> impl T { async { 7 } }", "7 ", false),
        ("fn f() -> impl T { vec![|| 7] }", "vec![|| 7] ", false),
    ] {
        let found = last_site(source, 10, |site, survey| {
            let body = &survey.bodies[site.run_time.unwrap().body];
            (&source[body.range.clone()], body.is_expression)
        });
        assert_eq!(found, (text, is_expression));
    }
}

#[test]
fn each_loop_counts_its_steps_before_its_first_statement() {
    let source =
        in_function("loop { x(); } while a { y(); } for _ in b { z(); } vec![loop { w(); }];");
    let loops = &of_one_file(&source).bodies[0].loops;
    assert_eq!(
        String::from_iter(loops.iter().map(|&at| &source[at..=at])),
        "xyz"
    );
}

#[test]
fn what_the_compiler_may_evaluate_is_always_probed() {
    for (source, needs_probe) in [
        ("fn f() -> u8 { 7 }", false),
        ("const fn f() -> u8 { 7 }", true),
        ("impl T { const C: u8 = 7; }", true),
        ("trait T { const C: u8 = 7; }", true),
        ("fn f() { const C: u8 = 7; }", true),
        ("fn f() { [a; 7]; }", true),
        ("fn f() { foreign!(vec![7]); }", true),
    ] {
        assert_eq!(
            last_site(source, 10, |site, _| site.needs_probe),
            needs_probe,
            "{source}"
        );
    }
}
