//! Code that could be passed over without a word: in macros, under skips, and outside `sources`.

use serde_json::json;

use crate::support::Project;

const MACROS: &str = "
macro_rules! items { ($($i:item)*) => { $($i)* } }
macro_rules! only_off { ($($i:item)*) => { $(#[cfg(any())] $i)* } }
macro_rules! tests { ($($i:item)*) => { $(#[test] $i)* } }
macro_rules! quoted { ($i:item) => { pub const TEXT: &str = stringify!($i); } }
macro_rules! but_first { ($a:item $($i:item)*) => { $($i)* } }
macro_rules! one { (fn $f:ident($($p:ident: $t:ty),*) -> $r:ty { $e:expr }) => { pub fn $f($($p: $t),*) -> $r { $e } } }
macro_rules! cfg_if { (if #[cfg($c:meta)] { $($a:tt)* } else { $($b:tt)* }) => { #[cfg($c)] same! { $($a)* } #[cfg(not($c))] same! { $($b)* } } }
macro_rules! same { ($($t:tt)*) => { $($t)* } }";

#[test]
fn the_functions_that_a_macro_keeps_are_seeded_and_no_others() {
    let source = "#[macro_use] mod macros;
        items! { pub fn big(n: i32, wide: i64, m: i32) -> bool { i32::abs(n) > 10 } }
        only_off! { pub fn off(n: i32) -> bool { n > 11 } }
        tests! { fn made_a_test() { assert!(12 > 1); } }
        quoted! { fn text(n: i32) -> bool { n > 13 } }
        but_first! { pub fn first(n: i32) -> bool { n > 14 }
            pub fn second(n: i32) -> bool { n > 15 } }
        one! { fn single(n: i32, wide: i64, m: i32) -> bool { i32::abs(n) > 16 } }
        cfg_if! { if #[cfg(any())] { pub fn either(n: i32) -> bool { n > 17 } }
            else { items! { pub fn either(n: i32) -> bool { n > 18 } } } }
        pub struct S; impl S { items! { pub fn method(&self, n: i32) -> bool { n > 19 } } }
        pub fn inside(n: i32) -> bool { cfg_if! { if #[cfg(any())] { return n > 20; }
            else { return n > 21; } } }
        items! {
            // seed: skip
            pub fn skipped(n: i32) -> bool {
                n > 22 } }
        #[test] fn t() { assert!(big(11, 0, 0) && !big(10, 0, 0) && single(17, 0, 17) && either(19) && S.method(20) && inside(22)); }";
    let project = Project::library(source, &[("src/macros.rs", MACROS)]);
    project.run_both("--count all --classes relational,variable");
    let mut lines = project.faults("line");
    lines.dedup();
    assert_eq!(lines, ["2", "7", "8", "10", "11", "13"]);
    let mut variables = project.faults("class line replacement status");
    variables.retain(|fault| fault.starts_with('9'));
    assert_eq!(variables, ["9 2 m detected", "9 8 m survived"]);
    assert!(
        project
            .faults("line status")
            .contains(&"7 unreached".into())
    );
    assert_eq!(project.summary()["rebuilt"], 0);
    assert_eq!(project.summary()["not_built"], json!([]));
}

#[test]
fn the_faults_outside_macros_are_the_same_without_those_inside() {
    let outside = "pub fn f(n: i32) -> bool { size_a(n) > 1 } fn size_a(n: i32) -> i32 { n }";
    let inside = "macro_rules! nest { ($($i:item)*) => { mod m { use super::*; $($i)* } pub use m::size_b; } }
        nest! { pub fn size_b(n: i32) -> i32 { n }\n";
    let plan = |source: &str| {
        let project = Project::library(source, &[]);
        project.listed("--app app");
        let rows = project.table("out/plan.csv").into_iter();
        Vec::from_iter(rows.map(|row| (row["line"].clone(), row["id"].clone())))
    };
    // The same line, in the macro and after it.
    let mut with_macro = plan(&format!("{inside}{outside}\n}}\n{outside}"));
    assert!(with_macro.iter().any(|(line, _)| line == "3"));
    with_macro.retain(|(line, _)| line == "5");
    assert_eq!(with_macro, plan(&format!("\n\n\n\n{outside}")));
}

#[test]
fn a_run_counts_what_it_left_out_and_names_the_changed_functions_without_a_fault() {
    let old = "pub fn old(n: u8) -> bool { n < 3 }\npub fn idle() {}\n#[test] fn t() { assert!(old(2) && !old(3)); }\n";
    let new = "macro_rules! make { ($name:ident) => { pub fn $name(n: u8) -> bool { n > 1 } } }
        macro_rules! outer { () => { macro_rules! inner { () => { 1 > 0 } } } }
        macro_rules! own { ($($t:tt)*) => {} }
        own! { fn odd(n in 0..3) { n > 1 } #[test] fn property(n in 0..3) { n > 1 } }
        pub fn plain() {}
        pub fn skipped(n: u8) -> bool { n > 1 } // seed: skip
        pub fn seeded(n: u8) -> bool { n == include!(\"one.rs\") }\n";
    let project = Project::library(old, &[("src/one.rs", "1")]);
    for words in ["init", "add .", "commit -m first"] {
        project.git(words);
    }
    project.write("src/lib.rs", &format!("{old}{new}"));
    let named = [
        "make::$name (src/lib.rs:4)",
        "odd (src/lib.rs:7)",
        "plain (src/lib.rs:8)",
        "skipped (src/lib.rs:9)",
    ];
    for command in ["--out out", "list"] {
        project
            .seed(&format!("{command} --app app --count all --in-diff HEAD"))
            .ends(0, "left unseeded: 2 macro definitions, 2 functions inside macros, 1 site in macro code that is never expanded, 1 skipped site, 1 unreadable file\n")
            .ends(0, &format!("4 changed functions, so the score does not cover this code: {}\n", named.join(", ")));
    }
    let unseeded = &project.summary()["unseeded"];
    assert_eq!(unseeded["functions_in_macros"], 2);
    assert_eq!(unseeded["changed_functions"], json!(named));
}

#[test]
fn a_skip_on_a_module_covers_its_files() {
    let root = r#"pub mod kept;
        // seed: skip
        pub mod a;
        #[cfg_attr(any(), mutants::skip)] #[cfg_attr(all(), path = "other/named.rs")] pub mod b;
        pub mod inline { #![cfg_attr(any(), mutants::skip)] pub mod r#type; include!("part.rs"); }
        pub mod strings; // seed: skip string
        #[cfg(any())] pub mod kept; // seed: skip"#;
    let function = "pub fn f(n: u8) -> bool { n < 3 }";
    let files = [
        (
            "src/kept.rs",
            "pub mod same;\npub mod gone; // seed: skip\n",
        ),
        ("src/kept/same.rs", ""),
        ("src/kept/gone/mod.rs", ""),
        (
            "src/a.rs",
            "pub mod deep { pub mod er; } #[path = \"kept/../beside.rs\"] pub mod p;",
        ),
        ("src/a/deep/er.rs", ""),
        ("src/beside.rs", ""),
        ("src/other/named.rs", "pub mod child;"),
        ("src/other/child.rs", ""),
        ("src/inline/type.rs", ""),
        ("src/part.rs", ""),
        ("src/strings.rs", "pub fn g() -> &'static str { \"g\" }\n"),
    ];
    let project = Project::library(root, &[]);
    for (name, text) in files {
        project.write(name, &format!("{text}{function}"));
    }
    assert_eq!(
        project.listed("--app app"),
        ["src/kept.rs:3", "src/kept/same.rs:1", "src/strings.rs:2"]
    );
}

#[test]
fn a_skip_with_a_misspelt_class_is_named() {
    let source = "pub fn f(n: u8) -> bool { n < 3 }
        pub fn g() -> u8 { 7 } // seed: skip string, intger
        pub fn h() -> u8 { 7 } // seed: skip integer - any will do";
    let said = Project::library(source, &[]).seed("list --app app");
    let said = said
        .ends(0, "src/lib.rs:2: `intger` is not a fault class")
        .ends(0, "Did you mean `integer`?");
    assert_eq!(said.stderr.matches("is not a fault class").count(), 1);
}

#[test]
fn a_negated_glob_leaves_out_generated_faults_and_markers_alike() {
    let function = "pub fn f(n: u8) -> bool {\nn < 3 /*FAULT:: n > 9 */\n}";
    let project = Project::library(
        &format!("{function} pub mod made;"),
        &[("src/made/mod.rs", function)],
    );
    for globs in [
        "'src/**', '!src/made/**'",
        "'!./src/made/', 'src/**'",
        "'!**/mod.rs'",
    ] {
        project.write("seed.toml", &format!("sources = [{globs}]"));
        for origin in ["generated", "markers"] {
            let flags = format!("--app app --faults {origin}");
            assert_eq!(project.listed(&flags), ["src/lib.rs:2"], "{globs}");
        }
    }
    project
        .seed("list --app app --function other")
        .ends(2, "choose none of its 1 marked fault");
}

#[test]
fn markers_of_another_language_cannot_be_chosen_by_function() {
    let source = "int size() {\nreturn 1; /*FAULT:: return 2; */\n}";
    Project::of(&[("a.c", source), ("seed.toml", "test = ['true']")])
        .seed("list --app app --function size")
        .ends(2, "--function cannot choose among the markers");
}
