//! PICT models, from text to frames.

use crate::suites::model::testing::{
    assert_refused, count, model, refusal, rows, uniform, warnings,
};

const TWO: &str = "A: 1, 2, 3\nB: ab, ac, b\n";

fn with(constraints: &str) -> Vec<String> {
    rows(&format!("{TWO}{constraints}"))
}

#[test]
fn frames_vary_the_last_parameter_fastest() {
    let text = "# note\r\nA: 1, 2\r\rB,x,y\n[B] <> \"x\" OR [B] = \"x\";";
    assert_eq!(rows(text), ["1|x", "1|y", "2|x", "2|y"]);
}

#[test]
fn a_value_is_passed_without_alias_weight_or_tilde() {
    let text = "A: a | b (5), ~c, f(x), d (0), Win (2000) (1), C#, #fff, ||,";
    let values = [
        "a",
        "c",
        "f(x)",
        "d (0)",
        "Win (2000)",
        "C#",
        "#fff",
        "||",
        "",
    ];
    assert_eq!(rows(text), values);
}

#[test]
fn reuse_brings_negative_values_and_a_row_holds_at_most_one() {
    let frames = ["1|1", "1|0", "1|2", "0|1", "0|2"];
    assert_eq!(rows("A: 1, ~0\nB: <a>, 2"), frames);
}

#[test]
fn constraints_bind_negative_rows_and_see_no_tilde() {
    let text = "A: ~-1, 0\nB: 0, 1\nIF [A] = -1 THEN [B] = 0;";
    assert_eq!(rows(text), ["-1|0", "0|0", "0|1"]);
}

#[test]
fn a_negative_word_leaves_a_parameter_numeric() {
    assert_eq!(
        rows("A: ~bad, 9, 10\n[A] > 9 OR [A] = \"bad\";"),
        ["bad", "10"]
    );
}

#[test]
fn else_binds_the_rows_that_the_premise_leaves() {
    let frames = with("if [a] >= 2\nthen [ b ] = \"B\" # why\nelse [B] like \"?c\";");
    assert_eq!(frames, ["1|ac", "2|b", "3|b"]);
}

#[test]
fn not_binds_before_and_and_and_before_or() {
    let frames = with("NOT [A] > 1 AND [B] = \"b\" OR [A] = 3 AND [B] = \"ab\";");
    assert_eq!(frames, ["1|b", "3|ab"]);
}

#[test]
fn in_and_like_can_be_negated() {
    assert_eq!(with("[A] NOT IN {1, 3}; [B] NOT LIKE \"a*\";"), ["2|b"]);
}

#[test]
fn like_takes_all_but_its_wildcards_literally() {
    assert_eq!(rows("A: a.b, axb, a\\b\n[A] LIKE \"a.*\";"), ["a.b"]);
    assert_eq!(rows("A: a.b, axb, a\\b\n[A] LIKE \"a\\\\*\";"), ["a\\b"]);
}

#[test]
fn numbers_compare_by_value_and_text_by_spelling() {
    assert_eq!(rows("A: 0x10, 9\nB: 16.0, 1e1\n[A] = [B];"), ["0x10|16.0"]);
    assert_eq!(rows("A: 10, 9, NA\n[A] < \"9\";"), ["10"]);
    assert_eq!(rows("A: a, C\nB: B, c\n[A] >= [B];"), ["C|B", "C|c"]);
}

#[test]
fn a_name_may_start_with_a_keyword() {
    assert_eq!(count("If mode: a, b\nNot set: x, y\n[If mode] = \"a\";"), 2);
}

#[test]
fn arithmetic_follows_the_usual_precedence() {
    let sums = |constraint: &str| rows(&format!("A: 1, 2, 3\nB: 0, 0.1, 4\n{constraint}"));
    assert_eq!(sums("[A] + [B] * 2 = 9;"), ["1|4"]);
    assert_eq!(sums("(([A] + [B]) * 2 = 12);"), ["2|4"]);
    assert_eq!(sums("[B]-1 = [A] % 2 - -2;"), ["1|4", "3|4"]);
    assert_eq!(sums("0.3 = [B] + [A] / 10;"), ["2|0.1", "3|0"]);
    assert_eq!(sums("-[A] / [B] > -0.5;"), ["1|4"]);
}

#[test]
fn a_result_column_adds_no_frames_and_is_no_input() {
    assert_eq!(
        rows("A: 1, 2\n$R: x, y\nIF [A] = 1 THEN [$R] = \"y\";"),
        ["1", "2"]
    );
}

#[test]
fn sub_models_and_orders_are_read() {
    let read = model("A@3: 1, 2\nB: 1, 2\nC@home: 1\n{ b, A, B } @ 2\n{ C@home }");
    assert_eq!(
        (read.columns[0].strength, &*read.columns[0].name),
        (Some(3), "A")
    );
    let groups: Vec<_> = read
        .groups
        .iter()
        .map(|g| (&g.columns[..], g.strength))
        .collect();
    assert_eq!(groups, [(&[0, 1][..], Some(2)), (&[2], None)]);
}

#[test]
fn negativity_can_be_asked_of_one_parameter_or_of_all() {
    let kept = |constraint: &str| rows(&format!("A: 1, ~0\nB: 1, ~0\n{constraint}"));
    assert_eq!(kept("IsPositive(A);"), ["1|1", "1|0"]);
    assert_eq!(
        kept("IF IsNegative() THEN NOT IsNegative([B]);"),
        ["1|1", "0|1"]
    );
}

#[test]
fn a_likely_slip_gets_a_warning_with_its_line() {
    for (tail, cause) in [
        (
            "C: Win (2000), Mac",
            "line 3: `Win (2000)` is read as the value `Win`",
        ),
        ("{ A, Bb } @ 2", "line 3: no parameter above is named `Bb`"),
        ("C: sqrt(4), 2", "line 3: `sqrt(4)` is read as"),
        (
            "[B] <> \"abb\";",
            "line 3: `B` has no value `\"abb\"` (did you mean `ab`",
        ),
        (
            "[A] < 3 OR [B] = \"b\"; [A] = 1 OR [B] <> \"b\";",
            "line 1: under the constraints, `A` can never be `3`",
        ),
    ] {
        let found = warnings(&format!("{TWO}{tail}"));
        assert!(found.len() == 1 && found[0].starts_with(cause), "{found:?}");
    }
}

#[test]
fn a_contradiction_behind_many_loose_parameters_names_its_lines() {
    let loose = (1..38).map(|n| format!("[P{}] >= 0 OR [P{n}] >= 0;\n", n - 1));
    let text = uniform(40, "0,1,2") + "[P38] < [P39];\n[P39] < [P38];\n";
    let error = refusal(&(text + &loose.collect::<String>()));
    assert!(error.contains("on lines 41, 42;"), "{error}");
}

#[test]
fn what_pict_would_misread_in_silence_is_refused() {
    for (tail, cause) in [
        ("C: 1, 2 # two", "comment"),
        ("C: Win (7), Win (10)", "differ only by a weight"),
        ("C: <D>\nD: 1, 2", "no parameter above is named `D`"),
        ("[Bb] = \"b\";", "did you mean `B`"),
    ] {
        assert_refused(&format!("{TWO}{tail}"), 3, cause);
    }
    assert_refused("A: 1; 2\nB: 3; 4", 1, "commas");
}

#[test]
fn a_mistake_is_refused_with_its_line_and_cause() {
    for (tail, cause) in [
        ("a: 1, 2", "two parameters are named"),
        ("C: ~1", "only negative"),
        ("[A] = \"1\";", "without quotes"),
        ("[B] = 1;", "in quotes"),
        ("[A] = [B];", "one holds numbers"),
        ("[A] = [A];", "itself"),
        ("[A] LIKE \"1\";", "needs text"),
        ("[A] IN {};", "expected a number"),
        ("[A] = 1", "`;`"),
        ("([A] = 1;", "not closed"),
        ("[B] = \"b;", "closing"),
        ("[B] = “b”;", "straight"),
        ("IF A IN {1, 2} THEN B = 1;", "square brackets"),
        ("[A] = 1; C: 1, 2", "move it above"),
        ("[A] > 3;", "no row"),
        ("[B] * 2 = 4;", "arithmetic needs numbers"),
        ("{ A, B } @ 3", "this group has 2"),
        ("C@7: x, y", "from 1 to 6"),
    ] {
        assert_refused(&format!("{TWO}{tail}"), 3, cause);
    }
}

#[test]
fn a_model_needs_a_positive_row() {
    assert!(refusal("A: 1, ~2\n[A] = 2;").contains("only rows with a negative"));
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    let nested = |depth| format!("{TWO}{}[A] = 1{};", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(count(&nested(100)), 3);
    assert_refused(&nested(20_000), 3, "nested more than 100");
    assert_eq!(with(&("[A] = 1 OR ".repeat(20_000) + "[A] = 2;")).len(), 6);
}

#[test]
fn reuse_cannot_grow_past_the_value_limit() {
    let doubling = (1..40).map(|n| format!("P{n}: <P{0}>, <P{0}>\n", n - 1));
    let text = "P0: 1, 2\n".to_owned() + &doubling.collect::<String>();
    assert_refused(&text, 14, "more than 10000 values");
}
