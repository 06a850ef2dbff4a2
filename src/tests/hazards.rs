//! Faults that run away or damage their surroundings, and tests that are unstable.

use crate::support::Project;

const LOGICAL: &str = "--count all --classes logical";

#[test]
fn runaway_faults_are_detected_and_leave_nothing_running() {
    let source = r#"use std::process::Command;
        pub fn spins(a: bool, b: bool) { while a && b {} }
        pub fn hoards(a: bool, b: bool) { if a && b { Vec::<u8>::with_capacity(1 << 60).leak(); } }
        pub fn floods(a: bool, b: bool) { while a && b { std::io::Write::write_all(&mut std::io::stdout(), &[0; 4096]).unwrap(); } }
        pub fn recurses(a: bool, b: bool) { if a && b { recurses(a, b); } }
        pub fn abandons(a: bool, b: bool) { if a && b { Command::new("setsid").args(["sleep", "600"]).spawn().unwrap(); panic!(); } }
        pub fn sleeps(a: bool, b: bool) { if a && b { std::thread::park(); } }
        pub fn dawdles(a: bool, b: bool) { if a && b { for _ in 0..4_000_000 { std::hint::black_box(a); } } }
        pub const NEVER: () = { let (a, b) = (true, false); while a && b {} };
        #[test] fn t() { for f in [spins, hoards, floods, recurses, abandons, sleeps, dawdles] { f(true, false); } NEVER }"#;
    let project = Project::library(source, &[]);
    project.run_both(LOGICAL);
    let expected = [
        "2 detected hang",
        "3 detected memory",
        "4 detected hang",
        "5 detected crash",
        "6 detected failure",
        "7 detected hang",
        "8 survived ",
    ];
    assert_eq!(project.faults("line status how"), expected);
    assert!(!project.has_processes());
}

#[test]
fn a_fault_that_damages_the_tree_spoils_no_later_verdict() {
    let source = r#"use std::{fs, path::Path};
        pub fn overwrites(a: bool, b: bool) { if a && b { spoil(Path::new(".")); } }
        pub fn deletes(a: bool, b: bool) { if a && b { let _ = fs::remove_dir_all(std::env::current_dir().unwrap()); } }
        pub fn litters(a: bool, b: bool) { if a && b { fs::write("litter", "").unwrap(); fs::write(std::env::temp_dir().join("litter"), "").unwrap(); } }
        pub fn harmless(a: bool, b: bool) -> bool { a && b }
        pub fn checked(a: bool, b: bool) -> bool { a && b }
        fn spoil(folder: &Path) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() { spoil(&path) } else { let _ = fs::write(path, "spoilt"); }
            }
        }
        #[test] fn t() {
            assert_eq!(fs::read_to_string("data/table.txt").unwrap(), "table");
            assert!(!Path::new("litter").exists() && !std::env::temp_dir().join("litter").exists());
            overwrites(true, false); deletes(true, false); litters(true, false); harmless(true, false);
            assert!(!checked(true, false));
        }"#;
    let other = "#[test] fn t() { app::harmless(true, false); assert!(std::path::Path::new(\"src/lib.rs\").exists()); }";
    let project = Project::library(
        source,
        &[("data/table.txt", "table"), ("tests/other.rs", other)],
    );
    project.run_both(&format!("{LOGICAL} --jobs 2"));
    assert_eq!(
        project.faults("status"),
        ["survived", "survived", "survived", "survived", "detected"]
    );
    project.assert_pinned("damage");
}

/// The test `wavers` fails on the runs, counted in a file outside the subject, that `fails` picks.
fn with_unstable_test(fails: &str) -> Project {
    let project = Project::library("", &[]);
    let source = format!(
        "pub fn both(a: bool, b: bool) -> bool {{ a && b }}
        #[test] fn steady() {{ both(true, true); }}
        #[test] fn wavers() {{
            both(true, true);
            let mut count = std::fs::File::options().append(true).create(true).open({:?}).unwrap();
            std::io::Write::write_all(&mut count, b\".\").unwrap();
            let run = count.metadata().unwrap().len();
            assert!(!({fails}));
        }}",
        project.path("count")
    );
    project.write("src/lib.rs", &source);
    project
}

#[test]
fn an_unstable_test_is_named_and_detects_nothing_whenever_it_first_fails() {
    // The original is run three times before any fault is.
    for fails in [
        "run % 2 == 1",
        "run % 3 == 0",
        "run % 4 == 0",
        "run % 4 < 2 && run > 1",
    ] {
        let project = with_unstable_test(fails);
        project
            .run(LOGICAL)
            .ends(0, "it does not do the same each time: lib::wavers");
        assert_eq!(project.faults("status"), ["survived"], "{fails}");
        assert_eq!(project.summary()["tests"], 1);
    }
}

#[test]
fn a_test_that_trips_over_itself_under_another_fault_detects_nothing() {
    let project = Project::library("", &[]);
    let source = format!(
        "pub fn all(a: bool) -> bool {{ a && a && a && a && a }}
        #[test] fn t() {{
            all(true);
            let held = std::fs::File::create({:?}).unwrap();
            held.try_lock().unwrap();
            std::thread::sleep(std::time::Duration::from_millis(100));
        }}",
        project.path("lock")
    );
    project.write("src/lib.rs", &source);
    project.run(&format!("{LOGICAL} --jobs 4"));
    assert_eq!(project.faults("status"), ["survived"; 4]);
}

#[test]
fn tests_that_are_forked_share_no_static_and_may_start_threads_and_the_binary() {
    let tests = r#"
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static RUNS: AtomicU32 = AtomicU32::new(0);
#[test] fn alone() { assert_eq!(app::score(RUNS.fetch_add(1, SeqCst), 0), 0); }
#[test] fn threaded() { assert!(std::thread::spawn(|| app::score(5, 2)).join().unwrap() > 4); }
#[test] fn started() { assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_app")).env_clear().output().unwrap().stdout, b"7"); }
#[test] fn leaves_one() { app::score(1, 1); std::process::Command::new("sleep").arg("600").spawn().unwrap(); }"#;
    let source = "pub fn score(a: u32, b: u32) -> u32 { if a > b { a * 2 - b } else { a + b } }";
    let project = Project::library(
        source,
        &[
            ("tests/all.rs", tests),
            (
                "src/main.rs",
                "fn main() { print!(\"{}\", app::score(3, 4)) }",
            ),
        ],
    );
    project.run_both("--count all --classes 1,3 --file src/lib.rs --jobs 1");
    assert!(project.faults("status").contains(&"survived".to_owned()) && !project.has_processes());
}

#[test]
fn what_a_failed_test_leaves_in_the_target_folder_fails_no_later_one() {
    let test = r#"#[test] fn t() {
        let beside = std::env::current_exe().unwrap().parent().unwrap().with_file_name("work");
        let folders = [concat!(env!("CARGO_TARGET_TMPDIR"), "/work").into(), "target/work".into(), beside];
        folders.iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        assert!(!app::checked(true, false));
        app::unchecked(true, false);
        folders.iter().for_each(|folder| std::fs::remove_dir(folder).unwrap());
    }"#;
    let source = "pub fn checked(a: bool, b: bool) -> bool { a && b }\npub fn unchecked(a: bool, b: bool) -> bool { a && b }";
    let project = Project::library(source, &[("tests/all.rs", test)]);
    project.run_both(&format!("{LOGICAL} --jobs 1"));
    assert_eq!(project.faults("status"), ["detected", "survived"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_constructor_that_runs_before_all_others_meets_each_fault() {
    let source = r#"use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
        static SIZE: AtomicU32 = AtomicU32::new(0);
        fn size(n: u32) -> u32 { n * 3 + n * 5 + n * 7 }
        extern "C" fn early() { SIZE.store(size(5), SeqCst); }
        #[used] #[link_section = ".init_array.00000"] static EARLY: extern "C" fn() = early;
        pub fn is_size(n: u32) -> bool { SIZE.load(SeqCst) == n }
        #[test] fn t() { assert!(is_size(75)); }"#;
    let project = Project::library(source, &[]);
    let flags = "--count all --classes arithmetic --jobs 1";
    project.run(flags);
    assert!(
        project
            .faults("status")
            .iter()
            .all(|status| status == "detected")
    );

    project.write(
        "seed.toml",
        "[[unit]]\nname = 'u'\ntable = 'rows.csv'\ncall = 'app::is_size({n})'",
    );
    project.write("rows.csv", "n\n0\n75");
    project.run(flags);
    assert!(
        project
            .faults("status")
            .iter()
            .all(|status| status == "detected")
    );
}
