//! Ordinary projects of the shapes that mutation tools get wrong.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Project, manifest};

/// A function with one site, of class 4, and so one fault.
const BOTH: &str = "pub fn both(a: bool, b: bool) -> bool { a && b }\n";
const LOGICAL: &str = "--count all --classes logical";

#[test]
fn the_files_that_rustc_reads_are_seeded_and_no_others() {
    let root = "#[path = \"far/odd.rs\"] pub mod odd;
        pub mod a { pub mod b; }
        #[path = \"inline\"] pub mod m { #[path = \"deep.rs\"] pub mod n; }
        #[cfg(test)] mod checks;
        #[cfg(windows)] mod windows;
        pub const TEXT: &str = include_str!(\"text.rs\");
        include!(\"part.rs\");";
    let manifest = manifest("app", "[lib]\npath = 'code/root.rs'");
    let project = Project::of(&[("Cargo.toml", &manifest), ("code/root.rs", root)]);
    for name in [
        "far/odd",
        "a/b",
        "inline/deep",
        "checks",
        "windows",
        "text",
        "part",
        "stray",
    ] {
        project.write(&format!("code/{name}.rs"), BOTH);
    }
    let read = ["a/b", "far/odd", "inline/deep", "part"].map(|name| format!("code/{name}.rs:1"));
    assert_eq!(project.listed("--app app --classes logical"), read);
    project.assert_pinned("module-paths");
}

#[test]
fn tests_and_code_that_is_not_built_have_no_opportunities() {
    let conditions = [
        "feature = \"usual\"",
        "feature = \"extra\"",
        "from_script",
        "windows",
        "any(test, feature = \"never\")",
        "not(debug_assertions)",
    ];
    let modules = conditions
        .iter()
        .enumerate()
        .map(|(at, cfg)| format!("#[cfg({cfg})] pub mod m{at} {{ {} }}\n", BOTH.trim()));
    let source = modules.collect::<String>()
        + "#[test] fn t() { let (a, b) = (true, true); let _ = a && b; }";
    let features = manifest(
        "app",
        "[features]\ndefault = ['usual']\nusual = []\nextra = []\nnever = []",
    );
    let script = "fn main() { if true && true { println!(\"cargo:rustc-cfg=from_script\"); } }";
    let project = Project::library(&source, &[("Cargo.toml", &features), ("build.rs", script)]);
    let cases = [
        ("", "1 3"),
        ("--no-default-features --features extra", "2 3"),
        ("--all-features --release", "1 2 3 5 6"),
    ];
    for (flags, lines) in cases {
        let listed = project.listed(&format!("--app app --classes logical {flags}"));
        assert_eq!(listed.join(" ").replace("src/lib.rs:", ""), lines);
    }
    project.assert_pinned("features");
    project
        .seed("--app app --features extar")
        .ends(2, "Did you mean `extra`?");
}

#[test]
fn a_workspace_runs_only_the_chosen_packages_tests() {
    let user = "[dependencies]\nlogic = { path = '../logic' }\nold = { package = 'logic', path = '../../old' }";
    let project = Project::of(&[
        (
            "Cargo.toml",
            "[workspace]\nresolver = '2'\nmembers = ['logic', 'user', 'database']",
        ),
        ("logic/Cargo.toml", &manifest("logic", "")),
        ("logic/src/lib.rs", BOTH),
        (
            "../old/Cargo.toml",
            &manifest("logic", "").replace("0.1.0", "0.0.1"),
        ),
        ("../old/src/lib.rs", BOTH),
        ("user/Cargo.toml", &manifest("user", user)),
        (
            "user/src/lib.rs",
            "#[test] fn t() { assert!(!logic::both(true, false) && old::both(true, true)); }",
        ),
        ("database/Cargo.toml", &manifest("database", "")),
        (
            "database/src/lib.rs",
            "#[test] fn connects() { panic!(\"no database\") }",
        ),
    ]);
    project.run_both(&format!("{LOGICAL} --package logic --test-package user"));
    assert_eq!(project.faults("file status"), ["logic/src/lib.rs detected"]);
    project.assert_pinned("workspace");
    project.seed("--app app").ends(3, "database/lib::connects");
    project
        .seed("--app app -p lgic")
        .ends(2, "Did you mean `logic`?");
    project
        .seed("--app app/user -p logic")
        .ends(2, "lies outside");
}

#[test]
fn the_copy_has_whatever_the_original_builds_and_passes_with() {
    let source = BOTH.to_owned()
        + r#"#[test] fn t() {
            assert_eq!(include_str!("../../data/built-in.txt"), "built in");
            assert_eq!(std::fs::read_to_string("../data/read.txt").unwrap(), "read");
            assert!(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("ignored.txt").exists());
            assert!(std::path::Path::new("..").join("named").exists());
            assert_eq!((env!("GREETING"), cfg!(from_settings)), ("hello", true));
            assert!(std::process::Command::new("git").args(["log", "-1"]).status().unwrap().success());
            assert!(!both(utils::YES, false));
        }"#;
    let project = Project::of(&[
        (
            "member/Cargo.toml",
            &manifest("member", "[dependencies]\nutils = { path = '../utils' }"),
        ),
        ("member/src/lib.rs", &source),
        ("member/seed.toml", "copy = ['../named']"),
        ("member/ignored.txt", ""),
        ("utils/Cargo.toml", &manifest("utils", "")),
        ("utils/src/lib.rs", "pub const YES: bool = true;"),
        ("data/built-in.txt", "built in"),
        ("data/read.txt", "read"),
        ("named", ""),
        (".gitignore", "ignored.txt"),
        (
            ".cargo/config.toml",
            "[env]\nGREETING = 'hello'\n[build]\nrustflags = ['--cfg=from_settings']",
        ),
    ]);
    for words in ["init", "add .", "commit -m start"] {
        project.git(words);
    }
    project
        .seed(&format!("--app app/member --out out {LOGICAL} --audit 1"))
        .ok()
        .prints("agrees on 1 of 1");
    assert_eq!(project.faults("status"), ["detected"]);
    assert_eq!(project.git("status --porcelain"), "");
    project.assert_pinned("neighbours");
}

#[test]
fn a_linked_source_is_seeded_and_its_target_is_not_written() {
    let project = Project::library(
        "mod linked; #[test] fn t() { assert!(!linked::both(true, false)); }",
        &[("../target.rs", BOTH)],
    );
    symlink(project.path("target.rs"), project.path("app/src/linked.rs")).unwrap();
    let modified = || {
        fs::metadata(project.path("target.rs"))
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = modified();
    project.run_both(LOGICAL);
    assert_eq!(project.faults("file status"), ["src/linked.rs detected"]);
    assert_eq!(modified(), before);
    project.assert_pinned("links");
}

#[test]
fn no_fault_is_lost_to_a_lint_or_an_old_edition() {
    let source = "#![no_std] #![deny(warnings)] #![forbid(unsafe_code)]
        pub fn first(a: u8, b: u8) -> Result<u8, ()> { let _ = b; Ok(a) }
        pub fn is_positive(n: u8) -> bool { n > 0 }
        #[test] fn t() { assert_eq!(first(1, 2), Ok(1)); assert!(is_positive(1) && !is_positive(0)); }";
    let old = manifest("app", "[lints.rust]\nunused = 'forbid'").replace("2021", "2015");
    let project = Project::library(source, &[("Cargo.toml", &old)]);
    project.run_both("--count all --classes relational,variable");
    let faults = project.faults("replacement status");
    for fault in ["n >= 0 detected", "n < 0 detected", "b detected"] {
        assert!(faults.contains(&fault.to_owned()), "{faults:?}");
    }
    project.assert_pinned("lints");
    assert_eq!(project.summary()["rebuilt"], 0);
}

#[test]
fn every_dialect_gets_the_verdicts_of_plain_rewriting() {
    let source = "\u{feff}pub async fn später(a: bool, b: bool) -> bool { a && b }
        pub fn chained(a: Option<u8>, b: bool, c: bool) -> bool { if let Some(_) = a && (b || c) { return true; } false }
        pub const fn plain(a: bool, b: bool) -> bool { a && b }
        pub const fn evaluated(a: bool, b: bool) -> bool { a && b }
        pub const NO: bool = evaluated(true, false);
        /// ```
        /// assert_eq!(app::shown(true, false), \"é false\");
        /// ```
        pub fn shown(a: bool, b: bool) -> String { format!(\"é {}\", a && b) }
        pub fn lazy(a: bool) -> impl Fn(bool) -> bool { move |b| a && b }
        #[test] fn t() {
            use std::task::{Context, Poll, Waker};
            let polled = std::pin::pin!(später(true, false)).poll(&mut Context::from_waker(Waker::noop()));
            assert_eq!(polled, Poll::Ready(false));
            assert!(chained(Some(1), true, false) && plain(true, true) && !NO && !lazy(true)(false));
        }";
    let new = manifest("app", "").replace("2021", "2024");
    let project = Project::library(&source.replace('\n', "\r\n"), &[("Cargo.toml", &new)]);
    project.run_both(LOGICAL);
    let expected = [
        "1 detected",
        "2 detected",
        "3 survived",
        "4 detected",
        "9 detected",
        "10 detected",
    ];
    assert_eq!(project.faults("line status"), expected);
    assert_eq!(project.summary()["rebuilt"], 1);
    project.assert_pinned("dialects");
}

#[test]
fn what_is_not_understood_is_named_and_the_rest_goes_on() {
    let macros = "#[proc_macro] pub fn same(code: proc_macro::TokenStream) -> proc_macro::TokenStream { if true && true { code } else { code } }";
    let source = BOTH.to_owned()
        + "pub mod strange; #[test] fn t() { assert!(!macros::same!(both(true, false))); }";
    let project = Project::library(
        &source,
        &[
            (
                "Cargo.toml",
                &manifest(
                    "app",
                    "[dependencies]\nmacros = { path = 'macros' }\n[workspace]",
                ),
            ),
            (
                "src/strange.rs",
                "pub const N: u8 = include!(\"fragment.rs\");",
            ),
            ("src/fragment.rs", "1 + 1"),
            (
                "macros/Cargo.toml",
                &manifest("macros", "[lib]\nproc-macro = true"),
            ),
            ("macros/src/lib.rs", macros),
        ],
    );
    let answer = project.run(&format!("{LOGICAL} --workspace"));
    answer.ends(0, "src/fragment.rs gets no faults");
    let expected = ["macros/src/lib.rs survived", "src/lib.rs detected"];
    assert_eq!(project.faults("file status"), expected);
    project.assert_pinned("proc-macro");
}

#[test]
fn tests_of_every_kind_count_as_cargo_test_counts_them() {
    let function = |name: &str| BOTH.replace("both", name);
    let names = [
        "documented",
        "panicking",
        "ignored",
        "unharnessed",
        "started",
        "threaded",
    ];
    let source = names.map(function).concat()
        + "/// ```should_panic
           /// assert!(app::documented(true, false));
           /// ```
           /// ```no_run
           /// loop {}
           /// ```
           /// ```compile_fail
           /// app::nothing();
           /// ```
           pub struct Documented;
           #[test] #[should_panic] fn a() { assert!(panicking(true, false)); }
           #[test] #[ignore] fn b() { assert!(!ignored(true, false)); }
           #[test] fn c() { assert!(!std::thread::spawn(|| threaded(true, false)).join().unwrap()); }";
    let starts = "#[test] fn t() { assert_eq!(std::process::Command::new(env!(\"CARGO_BIN_EXE_app\")).env_clear().output().unwrap().stdout, b\"false\"); }";
    let project = Project::library(
        &source,
        &[
            (
                "Cargo.toml",
                &manifest("app", "[[test]]\nname = 'own'\nharness = false"),
            ),
            (
                "tests/own.rs",
                "fn main() { assert!(!app::unharnessed(true, false)); }",
            ),
            ("tests/starts.rs", starts),
            (
                "src/main.rs",
                "fn main() { print!(\"{}\", app::started(true, false)); }",
            ),
        ],
    );
    project.run_both(LOGICAL);
    let expected = [
        "detected 1",
        "detected 1",
        "unreached 0",
        "detected 1",
        "detected 1",
        "detected 1",
    ];
    assert_eq!(project.faults("status revealing_tests"), expected);
    assert_eq!(project.summary()["tests"], 7);
    project.assert_pinned("kinds-of-test");
    project.run(&format!("{LOGICAL} --no-doctests"));
    assert_eq!(project.faults("status")[0], "unreached");
}

#[test]
fn a_crate_that_only_benchmarks_use_is_not_compiled_unless_the_build_needs_it() {
    let source = format!("{BOTH}#[test] fn t() {{ assert!(!both(true, false)); }}");
    let with_timer = manifest("app", "[dev-dependencies]\ntimer.path = '../timer'");
    let project = Project::library(
        &source,
        &[
            ("Cargo.toml", &with_timer),
            ("benches/speed.rs", "fn main() { timer::start() }"),
            ("../timer/Cargo.toml", &manifest("timer", "")),
            ("../timer/src/lib.rs", "compile_error!(\"compiled\");"),
        ],
    );
    project.run_both(LOGICAL);
    assert_eq!(project.faults("status"), ["detected"]);

    project.write("../timer/src/lib.rs", "pub fn start() {}");
    project.write(
        "tests/hidden.rs",
        "include!(\"../benches/speed.rs\"); #[test] fn t() { main() }",
    );
    project.run(LOGICAL);
    assert_eq!(project.summary()["tests"], 2);
    project.assert_pinned("benchmarks");
}

#[test]
fn a_const_fn_is_switched_though_a_constant_calls_another_of_its_name() {
    let source = "pub const NONE: Vec<u8> = Vec::new();
        pub struct Both(bool);
        impl Both { pub const fn new(a: bool, b: bool) -> Both { Both(a && b) } }
        #[test] fn t() { assert!(!Both::new(true, false).0); }";
    let project = Project::library(source, &[]);
    project.run(LOGICAL);
    assert_eq!(project.faults("status"), ["detected"]);
    assert_eq!(project.summary()["rebuilt"], 0);
}
