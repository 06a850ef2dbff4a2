//! The opt-in classes, proofs of equivalence, and the order of undetected faults.

use itertools::Itertools;

use crate::support::Project;

const SHAPES: &str = "\
#[derive(Debug, PartialEq)] pub enum Side { Left, Right }
pub fn side(letter: char) -> Option<Side> {
    match letter { 'a'..='c' | 'x' => Some(Side::Left), 'r' => Some(Side::Right), _ => None }
}
pub fn sum(values: &[f64]) -> f64 {
    let (mut total, mut seen) = (0.5, Vec::new());
    for at in 0..values.len() {
        if !values[at].is_finite() { continue; }
        seen.push(at);
        total += -values[at];
    }
    total
}
#[test] fn sides() { assert_eq!(['a', 'c', 'r'].map(side), [Some(Side::Left), Some(Side::Left), Some(Side::Right)]); }
#[test] fn sums() { assert_eq!(sum(&[1.0, f64::NAN, 2.0]), -2.5); }
";

#[test]
fn the_opt_in_classes_are_judged_alike_by_both_engines_and_leave_the_others_as_they_were() {
    let project = Project::library(SHAPES, &[]);
    project.run("--count all --no-doctests --first-kill");
    let (usual, rows) = (
        project.faults("id class"),
        project.table("out/classes.csv").len(),
    );
    project
        .run("--count all --no-doctests --classes all --audit 12")
        .prints("agrees on 12 of 12");
    let all = project.faults("id class");
    let class = |row: &String| row.rsplit(' ').next().unwrap().parse::<u8>().unwrap();
    let (old, new): (Vec<_>, Vec<_>) = all.into_iter().partition(|row| class(row) <= 12);
    assert_eq!((old, rows), (usual, 12));
    assert_eq!(
        new.iter().map(class).sorted().dedup().collect_vec(),
        [13, 14, 15, 16, 17, 18]
    );
    let verdicts = project.faults("original replacement status");
    for verdict in [
        "continue  detected",
        "'a'..='c' | 'x' 'a'..='c' survived",
        "'a'..='c' 'a'..'c' detected",
    ] {
        assert!(
            verdicts.contains(&verdict.to_owned()),
            "{verdict} in {verdicts:#?}"
        );
    }
    // Without it the type of `seen` is not known.
    assert!(
        !verdicts
            .iter()
            .any(|own| own.starts_with("seen.push(at)  "))
    );
}

#[test]
fn only_code_that_was_emitted_and_does_not_call_itself_is_proved() {
    let project = Project::library(
        "\
pub fn larger(a: u32, b: u32) -> u32 { if a > b { a } else { b } }
pub fn at(v: &[u8]) -> u8 { let mut n = 7; n = v[2]; n }
pub struct S(pub u8); impl Iterator for S { type Item = u8; fn next(&mut self) -> Option<Self::Item> { let mut n = 7; n = self.0; Some(n) } }
pub fn generic<T>(_: T) -> u8 { 7 }
#[inline] pub fn inlined() -> u8 { 7 }
fn unused() -> u8 { 7 }
pub fn later() -> impl Fn() -> u8 { || 7 }
pub async fn awaited() -> u8 { 7 }
pub fn boxed() -> Box<dyn Fn() -> u8> { Box::new(|| 7) }
pub fn elsewhere() -> u8 { if cfg!(windows) { 7 } else { u8::MAX } }
pub fn gap(a: u8, b: u8) -> u8 { match a.checked_sub(b) { Some(gap) => gap, None => gap(b, a) } }
#[test] fn both() { assert_eq!([larger(1, 2), larger(2, 1)], [2, 2]); generic(1); generic('a'); }
",
        &[],
    );
    let flags = "--count all --no-doctests --first-kill";
    project.run(flags);
    assert!(project.summary()["equivalent"].is_null());
    project
        .run(&format!("{flags} --audit-proofs all"))
        .prints("7 proved equivalent; without them the score is");
    let proved = project
        .faults("equivalent line replacement")
        .into_iter()
        .filter(|own| own.starts_with("yes"));
    assert_eq!(
        proved.sorted().join(", ").replace("yes ", ""),
        "1 a >= b, 2 0, 2 6, 2 8, 3 0, 3 6, 3 8"
    );
    let summary = project.summary();
    let [detected, seeded] = ["detected", "seeded"].map(|key| summary[key].as_f64().unwrap());
    assert_eq!(
        summary["score_without_equivalent"],
        100.0 * detected / (seeded - 7.0)
    );
    assert_eq!(summary["proof_audit"]["audited"].as_f64(), Some(detected));
}

#[test]
fn a_line_gets_one_fault_at_first_and_minor_ones_come_last() {
    let project = Project::library(
        "\
pub fn room() -> Vec<u8> { Vec::with_capacity(8) }
pub fn first(a: u8) -> bool {
    let b = a < 9;
    b || a > 200
}
pub fn second() -> u8 { 5 }
#[test] fn runs() { room(); first(50); second(); }
",
        &[],
    );
    project.run("--count all --no-doctests --first-kill --classes relational,integer");
    let order = project.read("out/survivors.diff");
    let order = order.lines().filter_map(|line| {
        let place = line.split_once(" at src/lib.rs:").map(|own| &own.1[..1]);
        place.or(line.strip_prefix("In "))
    });
    assert_eq!(
        order.collect_vec().join(" "),
        "second: 6 first: 3 4 second: 6 6 first: 3 3 4 4 room: 1 1 1"
    );
    let labels = project
        .faults("function label")
        .into_iter()
        .sorted()
        .dedup();
    assert_eq!(labels.collect_vec(), ["first ", "room capacity", "second "]);
}
