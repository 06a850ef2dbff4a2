//! Faults in the transcribers of `macro_rules!`, and in proc-macro crates.

use serde_json::json;

use crate::support::{Project, manifest};

#[test]
fn a_transcriber_gets_the_faults_that_compile_in_every_expansion() {
    let source = "macro_rules! small { ($($t:ty: $name:ident),*) => { $(pub fn $name(n: $t) -> bool {
            if n == 0 { return true; }
            $crate::check(n as i64) && n < 3
        })* } }
        small!(u8: tiny, i32: little);
        pub fn check(_: i64) -> bool { true }
        macro_rules! idle { ($name:ident) => { pub fn $name(a: bool, b: bool) -> bool { a && b } } }
        idle!(never_called);
        macro_rules! all { ($($x:expr),*) => { true $(&& $x)* }; (@unused $x:expr) => { $x || false } }
        pub fn both(a: bool, b: bool) -> bool { all!(a, b) }
        macro_rules! plus { ($a:expr, $b:expr) => { $a + $b } }
        pub fn sums() -> (i32, String) { (plus!(2, 2), plus!(String::new(), \"\")) }
        macro_rules! unused { () => { fn f(a: bool) -> bool { a && a } } }
        macro_rules! helper { ($a:expr) => { assert!($a && true) } }
        #[cfg(test)] macro_rules! of_tests { ($a:expr) => { $a && true } }
        #[test] fn t() { helper!(of_tests!(tiny(1) && !little(3) && !both(true, false))); }";
    let project = Project::library(source, &[]);
    project
        .run_both("--count all --classes logical,arithmetic")
        .ends(
            0,
            "left unseeded: 2 macro definitions, 1 function inside macros, 3 sites in",
        );
    let expected = [
        "3 $crate::check(n as i64) || n < 3 detected",
        "7 a || b unreached",
        "9 true $(|| $x detected",
    ];
    assert_eq!(project.faults("line replacement status"), expected);
    assert_eq!(project.summary()["rebuilt"], 1);
    assert_eq!(project.summary()["not_built"], json!([]));
}

#[test]
fn an_exported_macro_is_judged_by_the_crates_and_doctests_that_expand_it() {
    let source = "#[macro_export] macro_rules! either { ($a:expr, $b:expr) => { $a || $b } }
        #[macro_export] macro_rules! join { ($a:expr) => { $a + \"!\" } }
        /// ```
        /// assert!(!app::shown!(String::new(), false));
        /// ```
        #[macro_export] macro_rules! shown { ($a:expr, $b:expr) => {{
            let _ = $a + \"!\"; // seed: skip logical
            $b && true
        }} }
        #[macro_export] macro_rules! unused { ($a:expr) => { $a && true } }";
    let test = "#[test] fn t() { assert!(app::either!(true, true)); app::join!(String::new()); }";
    let project = Project::library(source, &[("tests/t.rs", test)]);
    project.run("--count all --classes logical,arithmetic");
    assert_eq!(project.faults("line status"), ["1 survived", "8 detected"]);
    let summary = project.summary();
    assert_eq!(summary["not_built"].as_array().unwrap().len(), 2);
    assert_eq!(summary["unseeded"]["macro_definitions"], 1);
}

#[test]
fn a_test_that_a_faulty_proc_macro_keeps_from_compiling_detects_the_fault() {
    let source = "use proc_macro::TokenStream;
        #[proc_macro] pub fn number(input: TokenStream) -> TokenStream {
            let text = if input.is_empty() { \"1\" } else { \"no number\" };
            if text.len() > 99 { return input; }
            text.parse().unwrap()
        }
        #[proc_macro] pub fn unused(input: TokenStream) -> TokenStream { if input.is_empty() { input } else { input } }
        #[test] fn unit() {}";
    let project = Project::library(
        source,
        &[
            ("Cargo.toml", &manifest("app", "[lib]\nproc-macro = true")),
            (
                "tests/a.rs",
                "#[test] fn uses() { assert_eq!(app::number!(), 1); }",
            ),
            ("tests/b.rs", "#[test] fn other() {}"),
        ],
    );
    project.run("--count all --classes condition");
    let expected = ["3 detected 1", "4 detected 1", "7 unreached 0"];
    assert_eq!(project.faults("line status revealing_tests"), expected);
    assert_eq!(project.summary()["unseeded"]["proc_macro_crates"], 0);
}
