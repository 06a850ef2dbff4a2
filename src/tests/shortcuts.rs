//! What the switch engine does to save time, where that could cost a verdict.

use crate::support::{Project, Row};

#[test]
fn faults_that_share_a_copy_leave_each_others_types_and_drops_alone() {
    let source = r#"use std::cell::RefCell;
        pub fn counts(wide: u64) -> bool {
            let mut down = 1;
            std::hint::black_box(wide.pow(1).min(wide));
            for _ in 0..2 { down -= 1; }
            down < 0
        }
        pub fn loses_its_type(other: u64) -> u64 {
            let large = 1 << 31;
            if large > 0 { return large; }
            other / 2
        }
        struct Check<'a>(&'a RefCell<u8>);
        impl Drop for Check<'_> { fn drop(&mut self) { self.0.borrow_mut(); } }
        fn same<T>(value: T) -> T { value }
        pub fn outlives(free: &RefCell<u8>, held: &RefCell<u8>) -> u8 {
            let _check = Check(held);
            *same(free).borrow()
        }
        pub fn moves(a: String, b: String) -> usize { drop(a); same(&b).len() }
        #[test] fn signed() { assert!(counts(3)); }
        #[test] fn wide() { assert_eq!(loses_its_type(1 << 31), 1 << 31); }
        #[test] fn dropped() { assert_eq!(outlives(&RefCell::new(1), &RefCell::new(1)), 1); }
        #[test] fn moved() { assert_eq!(moves("a".into(), "bc".into()), 2); }"#;
    let project = Project::library(source, &[]);
    project.run_both("--count all --classes 6,9,11");
    let faults = project.faults("line original replacement status");
    // The first two change the type of a variable, and the third makes a temporary matter.
    for expected in [
        "4 wide down detected",
        "10 large other detected",
        "18 free held detected",
    ] {
        assert!(faults.contains(&expected.to_owned()), "{faults:?}");
    }
    assert_eq!(project.summary()["rebuilt"], 0);
}

#[test]
fn a_loop_is_taken_for_endless_only_if_nothing_could_end_it() {
    let project = Project::library("", &[]);
    let source = r#"use std::{io::Write, sync::atomic::{AtomicBool, Ordering::SeqCst}, thread, time::*};
        fn note(mark: &str) { std::fs::File::options().append(true).create(true).open(LOG).unwrap().write_all(mark.as_bytes()).unwrap(); }
        const PAUSE: Duration = Duration::from_millis(100);
        pub fn circles(a: bool, b: bool) { if a && b { note("c"); let mut n = 0u8; loop { n = n.wrapping_add(1); } } }
        pub fn climbs(a: bool, b: bool) { if a && b { note("u"); let mut n = 0u64; loop { n += 1; } } }
        pub fn counts_on_the_heap(a: bool, b: bool) { if a && b { let mut n = Box::new([0u32; 2]); while tick(&mut n) {} } }
        fn tick(n: &mut [u32; 2]) -> bool { n[0] += 1; n[0] < 3_000_000 }
        pub fn awaits_a_thread(a: bool, b: bool) { static DONE: AtomicBool = AtomicBool::new(false);
            if a && b { thread::spawn(|| { thread::sleep(PAUSE); DONE.store(true, SeqCst) }); while !DONE.load(SeqCst) {} } }
        extern "C" { fn time(to: usize) -> i64; fn waitpid(child: u32, status: usize, options: i32) -> i32; }
        pub fn awaits_a_second(a: bool, b: bool) { if a && b { let start = unsafe { time(0) }; while unsafe { time(0) } == start {} } }
        pub fn awaits_a_child(a: bool, b: bool) { if a && b { let child = std::process::Command::new("sleep").arg("0.3").spawn().unwrap().id();
            while unsafe { waitpid(child, 0, 1) } == 0 {} } }
        #[test] fn t() { for f in [circles, climbs, counts_on_the_heap, awaits_a_thread, awaits_a_child] { f(true, false); } }
        #[test] fn with_time_to_spare() { thread::sleep(PAUSE); awaits_a_second(true, false); }"#;
    project.write(
        "src/lib.rs",
        &source.replace("LOG", &format!("{:?}", project.path("log"))),
    );
    project.run("--count all --classes logical --first-kill");
    let survived = "survived ";
    assert_eq!(
        project.faults("status how"),
        [
            "detected hang",
            "detected hang",
            survived,
            survived,
            survived,
            survived
        ]
    );
    // Only the loop that never repeats itself is run a second time, by the clock.
    let runs = ['c', 'u'].map(|mark| project.read("log").matches(mark).count());
    let can_prove = cfg!(all(target_os = "linux", target_arch = "x86_64"))
        && std::env::var_os("SEED_PORTABLE").is_none();
    assert_eq!(runs, [if can_prove { 1 } else { 2 }, 2]);
}

#[test]
fn a_constant_is_rebuilt_unless_it_keeps_its_value_in_every_build() {
    let source = "pub const ONE: u8 = 1; #[cfg(test)] const IN_TESTS: u8 = 2; #[cfg(not(test))] const IN_TESTS: u8 = ONE;
        pub const PLAIN: u8 = 6 * ONE;
        pub const VARIES: u8 = 6 * IN_TESTS;
        #[test] fn t() { assert_eq!((PLAIN, VARIES), (6, 12)); }";
    let project = Project::library(source, &[]);
    project.run_both("--count all --classes arithmetic");
    assert_eq!(
        project.faults("replacement status"),
        [
            "6 / ONE survived",
            "6 + ONE detected",
            "6 / IN_TESTS detected",
            "6 + IN_TESTS detected"
        ]
    );
    assert_eq!(project.summary()["rebuilt"], 3);
}

#[test]
fn doctests_are_the_originals_though_they_are_compiled_with_the_faults() {
    let documented = |example: &str, rest: &str| {
        format!(
            "#[test] fn t() {{}}\n/// ```\n/// {example}\n/// ```\npub const fn both(a: bool, b: bool) -> bool {{ a && b }}\n{rest}"
        )
    };
    let nested = "pub fn outer(a: bool) -> bool {\n/// ```\n/// assert!(true);\n/// ```\nfn inner() {}\na && a }";
    let constant = "const NO: bool =\n/// app::both(true, false); assert!(!NO);";
    // Nothing foresees this one, so the build that lacks the `const` is thrown away.
    let length = "assert!([0; app::both(true, false) as usize].is_empty());";
    for (example, rest, tests, is_built_once) in [
        (constant, "", 2, true),
        (length, "", 2, false),
        ("assert!(!app::both(true, false));", nested, 3, true),
    ] {
        let project = Project::library(&documented(example, rest), &[]);
        let said = project.run_both("--count all --classes logical").stderr;
        let builds = said.matches("building the faults in").count();
        assert_eq!(builds == 1, is_built_once, "{said}");
        assert_eq!(project.faults("status")[0], "detected");
        assert_eq!(project.summary()["tests"], tests);
    }
    Project::library(&documented("assert!(app::both(true, false));", ""), &[])
        .seed("--app app --out out")
        .ends(3, "1 test fails with no fault seeded");
}

#[test]
fn a_drawn_fault_with_which_a_constant_has_no_value_gives_way() {
    let source = "const fn table<const N: usize>(step: usize) -> [u8; N] { let (mut out, mut i) = ([0; N], 0);
            while i < N { out[i] = 7; i += step; } out }
        const STEP: usize = 1;
        const SIZE: usize = 2;
        pub const TABLE: [u8; SIZE] = table(STEP);
        pub const PAIR: [u8; SIZE] = [1, 2];
        pub fn own() -> u8 { const SUM: u8 = { let mut n = 0; while n < 2 { n += 1; } n }; SUM }
        #[test] fn t() { assert_eq!((TABLE, own()), ([7, 7], 2)); }";
    let project = Project::library(source, &[]);
    let flags = "--classes arithmetic,integer";
    project.run(&format!("--count all {flags}"));
    let summary = project.summary();
    let unbuilt = Vec::from_iter(
        summary["not_built"]
            .as_array()
            .unwrap()
            .iter()
            .map(ToString::to_string),
    );
    // `STEP` is 0; `i *= step` and `i = step`; `n *= 1` and `n = 1`, and `n += 0`.
    let endless = unbuilt
        .iter()
        .filter(|fault| fault.contains("within 4096 turns"));
    assert_eq!(endless.count(), 6, "{unbuilt:#?}");
    // Two more overflow in a loop. Another `SIZE` is a type error, and so no opportunity at all.
    assert_eq!(unbuilt.len(), 8, "{unbuilt:#?}");
    assert!(!project.faults("line").contains(&"4".to_owned()));

    project.listed(&format!("--app app {flags}"));
    let listed = project.table("out/plan.csv").into_iter();
    assert_eq!(
        Vec::from_iter(listed.map(|row| row["id"].clone())),
        project.faults("id")
    );
}

#[test]
fn a_chain_of_a_thousand_operators_is_planned_as_a_short_one_is() {
    let chain = |term: &str, count| vec![term; count].join(" + ");
    let source = format!(
        "pub fn sum(a: i64) -> i64 {{ {} }}\npub fn text(a: String, b: &str) -> String {{ a + {} }}\n\
         pub fn calls(a: i64, b: i64, c: u8) -> i64 {{ {} }}",
        chain("a", 1001),
        chain("b", 40),
        chain("i64::abs(a)", 41)
    );
    let project = Project::library(&source, &[]);
    project.listed("--app app --classes arithmetic,variable");
    let plan = project.table("out/plan.csv");
    let count = |line: &str, class: &str| {
        let is_meant = |row: &&Row| row["line"] == line && row["class"] == class;
        plan.iter().filter(is_meant).count()
    };
    assert_eq!(
        [
            count("1", "3"),
            count("2", "3"),
            count("3", "3"),
            count("3", "9")
        ],
        [2000, 0, 80, 41]
    );
}
