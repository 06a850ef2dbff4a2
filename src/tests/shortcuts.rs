//! What the switch engine does to save time, where that could cost a verdict.

use crate::support::Project;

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
        .ends(3, "1 test fails with no fault in the subject");
}
