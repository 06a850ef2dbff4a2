//! Subjects that cargo does not build, and test commands.

use std::path::Path;

use crate::support::{AGES, Project};

const SCRIPT: &str = "sum=$(($1 + $2))  # FAULT1 sum=$(($1 * $2))
echo $sum  # FAULT2 echo \"$sum\"  # FAULT3 while :; do :; done
exit 0  # FAULT4 exit 0 (
";

fn script_with(settings: &str) -> Project {
    let settings = format!("build = ['sh', '-n', 'add.sh']\n{settings}");
    Project::of(&[
        ("add.sh", SCRIPT),
        ("seed.toml", &settings),
        ("rows.csv", "a,b\n2,2\n2,3\n"),
    ])
}

#[test]
fn markers_in_a_script_are_judged_by_a_command_unit() {
    let project = script_with(
        "[[unit]]\nname = 'add'\ntable = 'rows.csv'\ncommand = ['sh', 'add.sh', '{a}', '{b}']",
    );
    project.run("").ends(0, "add.sh:3: fault 4 does not build");
    assert_eq!(
        project.faults("id status how revealing_tests"),
        ["1 detected output 1", "2 survived  0", "3 detected hang 2"]
    );
    project.assert_pinned("command-unit");
    assert_eq!(project.summary()["not_built"][0]["line"], 3);
    project
        .seed("--app app --faults generated")
        .ends(2, "generated only for C, and for Rust");
    project.seed("--app app --release").ends(2, "do not apply");
}

#[test]
fn a_test_command_is_one_row_or_a_row_for_each_junit_test() {
    let project = script_with("test = ['sh', 'check']");
    let check = r#"try() { [ "$(sh add.sh $1 $2)" = $3 ] || { failure='<failure/>'; status=1; }
        rows="$rows<testcase classname='add' name='$1+$2'>$failure</testcase>"; failure=; }
        try 2 2 4; try 2 3 5; mkdir -p results; echo "<testsuite>$rows</testsuite>" > results/add.xml; exit $status"#;
    project.write("check", check);
    project.run("").prints("3 faults, 1 test");
    assert_eq!(
        project.faults("status"),
        ["detected", "survived", "detected"]
    );

    project.write(
        "results/add.xml",
        "<testsuite><testcase name='stale'/></testsuite>",
    );
    project.write(
        "seed.toml",
        &(project.read("app/seed.toml") + "\njunit = 'results/*.xml'"),
    );
    project.run("");
    assert_eq!(
        project.read("out/matrix.csv"),
        "test,1,2,3\nadd.2+2,0,0,1\nadd.2+3,1,0,1\n"
    );
    project.assert_pinned("junit");

    project.write("check", "echo nothing to see");
    project
        .seed("--app app")
        .ends(3, "reported no test in `results/*.xml`");
}

#[test]
fn a_crate_may_have_a_test_command_too() {
    let project = Project::library(
        AGES,
        &[("seed.toml", "test = ['cargo', 'test', '--lib', 'child']")],
    );
    project.run("--count all --function is_adult");
    let mut faults = project.faults("replacement status");
    faults.sort();
    assert_eq!(
        faults,
        [
            "age < 18 detected",
            "age <= 18 detected",
            "age > 18 survived"
        ]
    );
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn java_with_junit_gives_a_row_for_each_test() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples/junit");
    let project = Project::of(&[]);
    std::os::unix::fs::symlink(example, project.path("example")).unwrap();
    project
        .seed("--app example --out out")
        .ok()
        .prints("4 faults, 3 tests");
    assert_eq!(
        project.faults("id status revealing_tests"),
        [
            "1 detected 1",
            "2 detected 1",
            "3 survived 0",
            "4 detected 2"
        ]
    );
}
