//! Faults that change what a closure captures or what type is inferred. They have an effect even where
//! their own expression is never run.

use crate::support::{Project, manifest};

const CLASSES: &str = "--count all --classes method,attribute,variable,arguments";

/// `Loud` notes its being dropped, and `dropped` tells the notes so far.
const LOUD: &str = "// seed: off
    pub struct Loud(pub char); thread_local!(static LOG: std::cell::RefCell<String> = Default::default());
    impl Drop for Loud { fn drop(&mut self) { LOG.with_borrow_mut(|log| log.push(self.0)) } }
    pub fn dropped() -> String { LOG.take() } pub fn look<T>(_: &T) {} pub fn both<T, U>(_: T, _: U) {}";

#[track_caller]
fn assert_verdicts(project: &Project, expected: &[&str]) {
    let faults = project.faults("line original replacement status");
    for verdict in expected {
        assert!(
            faults.contains(&verdict.to_string()),
            "{verdict}: {faults:#?}"
        );
    }
}

#[test]
fn a_returned_closure_or_future_captures_what_the_fault_names_and_no_more() {
    let source = r#"pub struct Pair { pub x: Loud, pub y: Loud }
        pub fn keeps(a: Loud, b: Loud) -> impl FnOnce() { move || { let _kept = a; } }
        pub fn awaits(a: Loud, b: Loud) -> impl std::future::Future { async move { let _kept = a; } }
        pub fn part(p: Pair) -> impl FnOnce() { move || { let _kept = p.x; } }
        pub fn shown(wide: u64, narrow: u8) -> impl Sized { let n = 1; if narrow > 9 { wide } else { n } }
        pub fn small(limit: u8) -> impl Fn(u8) -> bool { move |n| n < limit }
        #[test] fn called() { let f = keeps(Loud('a'), Loud('b')); assert_eq!(dropped(), "b"); f(); }
        #[test] fn never_called() { let _f = keeps(Loud('a'), Loud('b')); assert_eq!(dropped(), "b"); }
        #[test] fn never_polled() { let _f = awaits(Loud('a'), Loud('b')); assert_eq!(dropped(), "b"); }
        #[test] fn one_field() { let _f = part(Pair { x: Loud('x'), y: Loud('y') }); assert_eq!(dropped(), "y"); }
        #[test] fn size() { assert_eq!(size_of_val(&shown(1, 1)), 8); }
        #[test] fn limit() { assert!(small(2)(1)); }"#;
    let project = Project::library(&format!("{source}\n{LOUD}"), &[]);
    let said = project.run_both(CLASSES).stderr;
    assert!(!said.contains("every fault will be built"), "{said}");
    let expected = [
        "2 a b detected",
        "3 a b detected",
        "4 p.x p.y detected",
        "5 wide n detected",
    ];
    assert_verdicts(&project, &expected);
    // Another operator changes no capture, so it is still switched.
    project.run("--count all --classes relational --function small");
    assert_eq!(project.summary()["rebuilt"], 0);
}

#[test]
fn a_closure_that_is_never_called_still_captures() {
    let source = r#"pub struct Pair { pub x: Loud, pub y: Loud } pub type Later = Box<dyn FnOnce()>;
        pub fn boxed(a: Loud, b: Loud) -> Later { Box::new(move || { let _kept = a; }) }
        pub fn part(p: Pair) -> Later { Box::new(move || { let _kept = p.x; }) }
        pub fn ordered(a: Loud, b: Loud) -> Later { Box::new(|| { both(a, b); }) }
        pub fn future(a: Loud, b: Loud) -> String { let f = async { let _kept = a; }; std::mem::drop(f); dropped() }
        pub fn lends(it: Loud) -> String { { let _f = || { it.first(); }; } dropped() }
        impl Loud { fn first(&self) {} fn last(self) {} }
        #[test] fn t_boxed() { let _f = boxed(Loud('a'), Loud('b')); assert_eq!(dropped(), "b"); }
        #[test] fn t_part() { let _f = part(Pair { x: Loud('x'), y: Loud('y') }); assert_ne!(dropped(), "x"); }
        #[test] fn t_ordered() { drop(ordered(Loud('a'), Loud('b'))); assert_eq!(dropped(), "ab"); }
        #[test] fn t_future() { assert_eq!(future(Loud('a'), Loud('b')), "a"); }
        #[test] fn t_lends() { assert_eq!(lends(Loud('a')), ""); }"#;
    // Before edition 2021 a closure takes the whole pair, whichever field it names.
    for (edition, part) in [("2021", "detected"), ("2018", "unreached")] {
        let manifest = manifest("app", "").replace("2021", edition);
        let project = Project::library(&format!("{source}\n{LOUD}"), &[("Cargo.toml", &manifest)]);
        project.run_both(CLASSES);
        let expected = [
            "2 a b detected",
            &format!("3 p.x p.y {part}"),
            "4 a, b b, a detected",
            "5 a b detected",
            "6 first last detected",
        ];
        assert_verdicts(&project, &expected);
        assert_eq!(project.summary()["rebuilt"], 0);
    }
}

#[test]
fn a_branch_that_is_never_taken_still_decides_a_type() {
    let source = r#"pub fn size<T>(_: T) -> usize { size_of::<T>() } fn alike<T>(_: T, _: T) {} fn pick<T, U>(first: T, _: U) -> T { first }
        pub fn later(never: bool, wide: u64, narrow: u8) -> usize { let mut n = 0; if never { n = wide; } size_of_val(&n) }
        pub fn within(never: bool, wide: u64, narrow: u8) -> usize { size(if never { wide } else { 0 }) }
        pub fn field(never: bool, p: (u64, u8)) -> usize { let n = 0; if never { alike(n, p.0); } size_of_val(&n) }
        pub fn order(never: bool) -> usize { size(if never { pick(1u64, 2u8) } else { 0 }) }
        pub fn bytes(never: bool) -> usize { let mut b = None; if never { b = Some(b"abc"); } size(b.copied()) }
        pub fn plain(never: bool, a: u8, b: u8) -> u8 { if never { return a; } 0 }
        #[test] fn t_later() { assert_eq!(later(false, 1, 1), 8); }
        #[test] fn t_within() { assert_eq!(within(false, 1, 1), 8); }
        #[test] fn t_within_taken() { within(true, 1, 1); }
        #[test] fn t_field() { assert_eq!(field(false, (1, 1)), 8); }
        #[test] fn t_order() { assert_eq!(order(false), 8); }
        #[test] fn t_bytes() { assert_eq!(bytes(false), 4); }
        #[test] fn t_plain() { assert_eq!(plain(false, 1, 2), 0); }
        pub fn apart() -> u8 { 1 }"#;
    let project = Project::library(source, &[]);
    let flags = format!("{CLASSES},string");
    project.run_both(&flags);
    let expected = [
        "2 wide narrow detected",
        "3 wide narrow detected",
        "4 p.0 p.1 detected",
        "5 1u64, 2u8 2u8, 1u64 detected",
        "6 b\"abc\" b\"\" detected",
        "7 a b unreached",
    ];
    assert_verdicts(&project, &expected);
    assert_eq!(project.summary()["rebuilt"], 0);

    let results = || {
        [
            project.read("out/faults.csv"),
            project.read("out/matrix.csv"),
        ]
    };
    let before = results();
    project.write("src/lib.rs", &source.replace("u8 { 1 }", "u8 { 2 }"));
    project.run(&flags).ends(0, "earlier verdicts");
    assert_eq!(results(), before);
}

#[test]
fn parameters_are_dropped_in_their_order_whichever_a_fault_names() {
    let source = r#"pub fn alone(a: Loud, b: Loud) { let n = 0; both(n, &b); look(&n); }
        pub struct Pair { pub x: Loud, pub y: Loud }
        impl Pair { pub fn part(self) { let n = 0; both(n, &self.x); look(&n); } }
        #[test] fn t_alone() { alone(Loud('a'), Loud('b')); assert_eq!(dropped(), "ba"); }
        #[test] fn t_part() { Pair { x: Loud('x'), y: Loud('y') }.part(); assert_eq!(dropped(), "xy"); }"#;
    let project = Project::library(&format!("{source}\n{LOUD}"), &[]);
    project.run_both(CLASSES);
    assert_verdicts(&project, &["1 b a survived", "3 self.x self.y survived"]);
    assert_eq!(project.summary()["rebuilt"], 0);
}
