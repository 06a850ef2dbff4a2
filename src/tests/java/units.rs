//! Units that call Java.

use super::{JUNIT_5, add_jars};
use crate::support::Project;

fn unit(source: &str, call: &str, rows: &str) -> Project {
    let settings = format!("[[unit]]\nname = 'u'\ntable = 'rows.csv'\n{call}");
    Project::of(&[
        ("M.java", source),
        ("seed.toml", &settings),
        ("rows.csv", rows),
    ])
}

#[test]
#[ignore = "needs a JDK"]
fn the_built_in_subject_needs_only_a_jdk() {
    let project = Project::of(&[]);
    let printed = project
        .seed("--app parcelpost --count 12 --audit 3 --out out")
        .ok()
        .prints("agrees on 3 of 3")
        .stdout;
    for suite in ["pairwise", "ou-all", "statement", "branch", "path"] {
        assert!(printed.contains(&format!("\n{suite} ")), "{printed}");
    }
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn an_exported_suite_detects_what_its_unit_did() {
    let source = r#"package shop; import java.util.*; public class Fare {
        public enum Zone { INNER, OUTER }
        record Ticket(int[] cents, Set<Zone> zones, String note) {}
        private final int base;
        public Fare(byte base) { this.base = base; }
        Ticket price(Zone zone, List<Boolean> extras) {
            if (base < 0) throw new IllegalStateException();
            return new Ticket(new int[] {base + extras.size()}, new HashSet<>(List.of(zone, Zone.INNER)), "é\"\\u\n");
        } }"#;
    let project = Project::of(&[("src/shop/Fare.java", source)]);
    project.seed("init app").ok();
    assert!(
        project
            .read("app/seed.toml")
            .contains("new Fare({base}).price({zone}, {extras as List<Boolean>})")
    );
    project.run("--count all");
    let of_unit = project.faults("id status");
    assert!(of_unit.iter().any(|own| own.ends_with("detected")));

    let exported = project
        .seed("export out --suite exhaustive")
        .ends(0, "junit-jupiter-params")
        .stdout;
    project.write("test/shop/SeedOutputsTest.java", &exported);
    std::fs::remove_file(project.path("app/seed.toml")).unwrap();
    add_jars(&project, JUNIT_5);
    project.run("--count all");
    assert_eq!(project.faults("id status"), of_unit);
}

#[test]
#[ignore = "needs a JDK"]
fn no_call_meets_what_another_left_and_a_hang_costs_no_row() {
    let source = "import java.util.*; class M {
        static final Map<Integer, Boolean> SEEN = new HashMap<>();
        static int f(int n) { SEEN.put(n, null); while (n == 9) {} return SEEN.size() * n; } }";
    let project = unit(source, "call = 'M.f({n})'", "n\n1\n2\n3\nx\n");
    project
        .run_both("--count all --classes relational,arithmetic")
        .ends(0, "does not parse");
    let mut found = project.faults("replacement how revealing_tests");
    found.sort();
    assert_eq!(
        found,
        [
            "SEEN.size() + n output 3",
            "SEEN.size() / n output 2",
            "n != 9 hang 3"
        ]
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_call_that_javac_refuses_is_named_and_a_command_finds_the_classes() {
    let source = "class M { static int f(int n) { return n; } public static void main(String[] w) { System.out.print(f(1)); } }";
    let project = unit(source, "call = 'M.g({n})'", "n\n1\n");
    project
        .seed("--app app")
        .ends(2, "seed.toml:")
        .ends(2, "symbol:   method g");
    let project = unit(source, "command = ['java', 'M', '{n}']", "n\n1\n");
    project.run("--count all --classes integer");
    assert_eq!(project.faults("status"), ["detected"; 2]);
}

#[test]
fn a_missing_jdk_is_explained() {
    let project = Project::of(&[
        ("src/main/java/a/b/c/M.java", "class M {}"),
        ("src/main/java/N.java", "class N {}"),
        ("tool.py", ""),
    ]);
    let mut command = project.command("--app app");
    crate::support::Answer::of(command.env("JAVA_HOME", project.path("none")))
        .ends(2, "Install a JDK");
}
