use super::*;

/// The original text of each default site of a class.
fn sites(source: &str, class: u8) -> Vec<&str> {
    let survey = of_one_file(source);
    let own = survey.sites.iter();
    own.filter(|site| site.class.number() == class && !site.widened)
        .map(|site| &source[site.edits[0].range.clone()])
        .collect()
}

#[test]
fn tests_and_code_left_out_of_the_build_have_no_sites() {
    let source = r#"
        #[cfg(test)] mod tests { fn f() -> u8 { 1 } }
        #[tokio::test] async fn f() -> u8 { 2 }
        #[cfg(any(test, feature = "off"))] fn f() -> u8 { 3 }
        #[cfg(windows)] impl T { const C: u8 = 4; }
        #[cfg(all(unix, feature = "on", not(test)))]
        fn f() -> u8 {
            #[cfg(windows)] g(5);
            g(#[cfg(windows)] 6, S { #[cfg(windows)] a: 7 });
            match x { #[cfg(windows)] A => 8, B => 9 }
        }"#;
    assert_eq!(sites(source, 10), ["9"]);
}

#[test]
fn every_way_of_setting_or_returning_counts() {
    let source = "const C: u8 = 1; fn f() -> u8 {
        let a = &2; a = -3; a += (4); S { a: 5 }; g(6); vec![7; 8];
        match a { A => 9, B => return 10 }; || 11; [90, 91][92] + 93; 12 }";
    let expected: Vec<String> = (1..=12).map(|n| n.to_string()).collect();
    assert_eq!(sites(source, 10), expected);
}

#[test]
fn other_expressions_are_sites_only_when_widened() {
    let survey = of_one_file("fn f() -> ! { x[1] }");
    let found: Vec<_> = survey.sites.iter().map(|site| site.widened).collect();
    assert_eq!(found, [true]);
}

#[test]
fn an_assertion_is_seeded_but_not_its_message() {
    let source =
        r#"fn f() { assert!(a < b, "{}", c < d); my::log_it!(e < f); info!("{}", g < h) }"#;
    assert_eq!(sites(source, 1), ["a < b", "e < f"]);
}

#[test]
fn a_bom_a_shebang_and_wide_characters_do_not_shift_sites() {
    let source = "\u{feff}#!/bin/é\r\nfn é() -> bool { \"é\"; a < b }\r\n";
    assert_eq!(sites(source, 1), ["a < b"]);
}

#[test]
fn a_constant_has_no_run_time_but_a_closure_in_it_has() {
    let survey = of_one_file("static S: L = L::new(1, || 2);");
    let integers = survey.sites.iter().filter(|site| site.class.number() == 10);
    let at_run_time: Vec<_> = integers.map(|site| site.run_time.is_some()).collect();
    assert_eq!(at_run_time, [false, true]);
}

#[test]
fn a_file_that_does_not_parse_names_the_line() {
    let error = survey(
        "\nfn f( {",
        &Cfg::default(),
        &Index::default(),
        &Expansions::new(),
    )
    .unwrap_err();
    assert_eq!(error.line, 2);
}

#[test]
fn each_operator_has_its_own_number() {
    for (number, operator) in (1..).zip(&crate::operators::OPERATORS) {
        assert_eq!(operator.class.number(), number);
    }
}

#[test]
fn a_new_operator_keeps_the_grouping_of_the_old() {
    for (body, class, wanted) in [
        ("a + b + c", 3, "(a + b) * c"),
        ("a - b * c", 3, "a / (b * c)"),
        ("a - b * c", 3, "(b + c)"),
        ("a | b ^ c", 8, "a & (b ^ c)"),
        ("a | b & c", 8, "(b | c)"),
        ("a || b && c", 4, "(b || c)"),
        ("a && b || c", 4, "a && b && c"),
        ("a as u8 >= b", 1, "(a as u8) < b"),
        ("a >= b", 1, "a < b"),
        ("a>=-b", 1, "a< -b"),
    ] {
        let survey = of_one_file(&format!("fn f() {{ {body} }}"));
        let sites = survey
            .sites
            .iter()
            .filter(|site| site.class.number() == class);
        let found: Vec<_> = sites
            .flat_map(|site| &site.edits)
            .map(|edit| &*edit.replacement)
            .collect();
        assert!(found.contains(&wanted), "{wanted} in {found:?}");
    }
}

#[test]
fn a_panics_message_is_not_seeded_but_a_parsers_expectation_is() {
    let source =
        r#"fn f() { a.expect("x"); a.expect_err(&format!("y")); a.expect(7); a.get("z"); }"#;
    assert_eq!(
        (sites(source, 12), sites(source, 10)),
        (vec![r#""z""#], vec!["7"])
    );
}

#[test]
fn only_the_attribute_asks_for_a_skip_and_not_a_mention_of_it() {
    for (source, is_skipped) in [
        ("#[inline] #[mutants::skip] #[cold] fn f() {}", true),
        ("#[cfg_attr(test, mutants::skip)] fn f() {}", true),
        ("#![cfg_attr(test, mutants::skip)] fn f() {}", true),
        ("/// Not mutants::skip.\n#[inline] fn f() {}", false),
    ] {
        assert_eq!(
            outline(source).unwrap()[0].is_skipped,
            is_skipped,
            "{source}"
        );
    }
}

#[test]
fn both_sides_of_an_asserted_equality_are_seeded() {
    let source = r#"fn f() { debug_assert_eq!(1, 2, "{}", 3); std::assert_ne!(4, 5); }"#;
    assert_eq!(sites(source, 10), ["1", "2", "4", "5"]);
}

#[test]
fn an_item_spans_its_whole_declaration() {
    let items = [
        "const A: u8 = 1;",
        "static B: u8 = 1;",
        "/// Doc.\n#[cold] const fn c() {}",
        "fn d() {}",
    ];
    for around in ["mod m", "impl T", "trait T"] {
        let wanted = Vec::from_iter(
            items
                .into_iter()
                .filter(|item| around == "mod m" || !item.starts_with("static")),
        );
        let source = format!("{around} {{ {} }}", wanted.join(" "));
        let found = of_one_file(&source).items;
        assert_eq!(
            Vec::from_iter(found.iter().map(|item| &source[item.range.clone()])),
            wanted
        );
        let constant = &found[found.len() - 2];
        assert_eq!(&source[constant.unique_attributes[0].clone()], "/// Doc.");
        assert!(
            matches!(&constant.kind, ItemKind::ConstFunction { keyword } if &source[keyword.clone()] == "const")
        );
    }
}

#[test]
fn operators_bind_in_the_order_of_the_reference() {
    let loosest_first = ["+=", "||", "&&", "<", "|", "^", "&", "<<", "-", "%"];
    assert!(
        loosest_first
            .map(spot::precedence)
            .is_sorted_by(|a, b| a < b)
    );
}
