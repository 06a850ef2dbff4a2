//! The opt-in classes, proofs and suggested tests.

use itertools::Itertools;

use super::folder;
use crate::suggest::closes_every_gap;

#[test]
#[ignore = "needs a JDK and junit5"]
fn suggested_tests_build_objects_and_choose_among_overloads() {
    let members = "private int total;
        public void add(long price) { if (price > 77) { throw new IllegalStateException(); } }
        public void add(String name) { total += name.length(); }
        public int total() { return total; }";
    let project = folder(members, "@Test void runs() { new M().add(1); }");
    closes_every_gap(
        &project,
        "--count all --first-kill --classes 1,13,14",
        "SuggestedTest.java",
    );
    assert!(project.read("app/SuggestedTest.java").contains(".add(77L)"));
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn javac_checks_the_proofs_and_which_statements_can_go() {
    let members = "static int f(int a) {
        int unread = 1;
        int read = 1;
        int late; late = a;
        if (a > 0) { unread = read = late; } else { unread = a; }
        return unread + read * (2 + 2); }
        static void g(int[] all) { for (int at : all) { all[0]--; }}";
    let project = folder(
        members,
        "@Test void runs() { assertEquals(5, M.f(1)); M.g(new int[1]); }",
    );
    project.run("--count all --first-kill --classes 3,10,13,14 --audit-proofs all");
    let proved = project
        .faults("equivalent line replacement")
        .into_iter()
        .filter(|own| own.starts_with("yes"));
    assert_eq!(
        proved.sorted().join(", ").replace("yes ", ""),
        "2 0, 2 2, 6 2 * 2"
    );
    let faults = project.faults("line original status");
    assert!(
        !faults.iter().any(|own| own.starts_with("4 late = a;")),
        "{faults:#?}"
    );
    assert!(
        faults.contains(&"7 for (int at : all) { all[0]--; } survived".to_owned()),
        "{faults:#?}"
    );
    assert_eq!(project.summary()["not_built"], serde_json::json!([]));
}
