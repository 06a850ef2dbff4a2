//! TSL specifications, from text to frames.

use crate::suites::model::testing::{assert_refused, count, rows};

const FIRST: &str = "A:\n a1.\n a2. [property P]\n";

fn with(tail: &str) -> Vec<String> {
    rows(&format!("{FIRST}{tail}"))
}

#[test]
fn special_frames_come_first_and_take_the_first_ordinary_choices() {
    let text = "Parameters:\nA:\n bad. [error]\n a1.\n a2.\nB:\n b1.\n odd. [Single]\n";
    assert_eq!(rows(text), ["!bad|b1", "!a1|odd", "a1|b1", "a2|b1"]);
}

#[test]
fn a_category_without_a_valid_choice_is_passed_as_empty() {
    assert_eq!(
        with("B:\n b1. [if P]\n b2. [if P]"),
        ["a1|", "a2|b1", "a2|b2"]
    );
    assert_eq!(rows("A:\n x. [single]\n y. [error]"), ["!x", "!y", ""]);
}

#[test]
fn a_special_frame_meets_its_own_condition_where_it_can() {
    let frames = with("B:\n b.\n x. [if P] [single] [else] [error]\n y. [if P && !P] [error]");
    assert_eq!(frames, ["!a2|x", "!a1|x", "!a1|y", "a1|b", "a2|b"]);
}

#[test]
fn a_marker_ahead_of_the_condition_makes_one_frame() {
    let frames = with("B:\n b.\n x. [single] [if P] [else] [error]");
    assert_eq!(frames, ["!a2|x", "a1|b", "a2|b"]);
}

#[test]
fn a_special_choice_sets_its_properties_only_in_its_own_frame() {
    let text = "A:\n none. [single] [property Empty]\n some.\nB:\n b. [if !Empty]";
    assert_eq!(rows(text), ["!none|", "some|b"]);
}

#[test]
fn each_branch_sets_only_its_own_properties() {
    let tail = "B:\n b. [if P] [property Q] [else] [property R]\nC:\n q. [if Q]\n r. [if R]";
    assert_eq!(with(tail), ["a1|b|r", "a2|b|q"]);
}

#[test]
fn a_condition_does_not_see_its_own_category() {
    assert_eq!(with(" a3. [if P]\n a4. [if !P]"), ["a1", "a2", "a4"]);
}

#[test]
fn conditions_take_symbols_or_words_with_any_spacing() {
    for condition in [
        "P&&(P||!P)&&P",
        "(P) && (P) || P",
        "not not P and P",
        "!P && P OR P",
    ] {
        assert_eq!(with(&format!("B:\n b. [if {condition}]")), ["a1|", "a2|b"]);
    }
}

#[test]
fn a_value_tag_replaces_the_name() {
    let text = r#"A:
        square. [value "y = x^2. # [a]: \"b\" \\ \d"]
        none. [value ""]"#;
    assert_eq!(rows(text), [r#"y = x^2. # [a]: "b" \ \d"#, ""]);
}

#[test]
fn punctuation_inside_a_word_is_part_of_the_name() {
    let text = "A: v1.5. 12:30.\n C#. # a comment\n a[0].";
    assert_eq!(rows(text), ["v1.5", "12:30", "C#", "a[0]"]);
}

#[test]
fn a_tag_may_follow_a_comment_and_span_lines() {
    assert_eq!(with("B:\n b. # why\n [if P\n && P]"), ["a1|", "a2|b"]);
}

#[test]
fn error_choices_add_to_the_product() {
    let category = |n| format!("P{n}:\n a.\n b.\n c.\n d.\n bad. [error]\n");
    assert_eq!(count(&(0..6).map(category).collect::<String>()), 4102);
}

#[test]
fn a_mistake_is_refused_with_its_line_and_cause() {
    for (choice, cause) in [
        ("b", "neither a category nor a choice"),
        ("b [error].", "neither a category nor a choice"),
        ("C:c.", "could end a category"),
        ("[error]", "must follow a choice"),
        ("b. [eror]", "did you mean `error`"),
        ("b. [if p]", "did you mean `P`"),
        ("b. [if P P]", "expected `&&` or `||`"),
        ("b. [if P &&]", "expected a property"),
        ("b. [if P", "closing `]`"),
        ("b. [if P] [if P]", "two `[if]`"),
        ("b. [else]", "no `[if]`"),
        ("b. [property Q R]", "commas"),
        ("b. [property Q] [if P]", "move it after"),
        ("b. [value 3]", "double quotes"),
        ("a: x.", "two parameters are named"),
        (&format!("b. [if {}P]", "!".repeat(20_000)), "nested"),
    ] {
        assert_refused(&format!("{FIRST}B:\n {choice}\n"), 5, cause);
    }
}
