//! Marking a crate, running its markers, and applying one in place.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{AGES, Project, snapshot};

#[test]
fn a_marked_crate_gives_the_verdicts_of_the_generated_plan() {
    let awkward = "pub fn long(a: u32) -> bool {\n    a > 1 /* one */\n        && a < 9\n}\n#[test] fn l() { assert!(long(2)); }\n";
    let project = Project::library(&(AGES.to_owned() + awkward), &[]);
    let columns = "class line original status how revealing_tests";
    project.run("--count 12 --seed 3");
    let generated = project.faults(columns);
    project
        .seed("mark --app app --count 12 --seed 3 --out marked")
        .ok();
    project
        .seed("--app marked --count all --out out --audit 3")
        .ends(0, "using the 12 marked faults");
    let unmarked = |row: &String| {
        regex::Regex::new(r" ?/\*FAULT.*?\*/")
            .unwrap()
            .replace_all(row, "")
            .into_owned()
    };
    assert_eq!(
        Vec::from_iter(project.faults(columns).iter().map(unmarked)),
        generated
    );
    assert_eq!(
        project.faults("id"),
        Vec::from_iter((1..=12).map(|number| number.to_string()))
    );
    project
        .seed("mark --app app --out marked")
        .ends(2, "name a new or empty folder");
}

#[test]
fn hand_placed_markers_in_rust_are_judged_and_one_that_does_not_build_is_named() {
    let source = "pub fn twice(n: u8) -> u8 {
            n * 2 /*FAULT1 n.pow(2) */ /*FAULT2 n * n + n */ /*FAULT3 \"two\" */
        }
        #[test] fn t() { assert_eq!(twice(2), 4); }";
    let project = Project::library(source, &[]);
    project
        .run("")
        .ends(0, "src/lib.rs:2: fault 3 does not build")
        .ends(0, "mismatched types");
    assert_eq!(
        project.faults("id class status"),
        ["1  survived", "2  detected"]
    );
    project
        .seed("show out FAULT03")
        .ok()
        .prints("mismatched types");
    project.run("--faults generated --count 1");
    assert_eq!(project.faults("class"), ["3"]);
}

const MARKED: &str = "a = 1; /*FAULT01 a = 2; */\r\nb = 1; /*FAULT:: b = 2; */\r\n";

#[test]
fn apply_refuses_a_second_fault_and_revert_keeps_edits() {
    let project = Project::of(&[("A.java", MARKED), ("seed.toml", "test = ['true']")]);
    let before = snapshot(&project.path("app"));
    project
        .seed("apply 9 --app app")
        .ends(2, "there is no fault `9`");
    project.seed("apply A.java:2 --app app").ok();
    let faulty = project.read("app/A.java");
    assert_eq!(faulty, "a = 1; /*FAULT01 a = 2; */\r\nb = 2;\r\n");
    project
        .seed("apply 1 --app app")
        .ends(2, "first run `seed revert");
    project.seed("--app app").ends(2, "first run `seed revert");

    project.write("A.java", &(faulty.clone() + "mine;"));
    project
        .seed("revert --app app")
        .ends(2, "A.java has been edited since");
    assert!(project.read("app/A.java").ends_with("mine;"));

    project.write("A.java", &faulty);
    project.seed("revert --app app").ok();
    assert_eq!(snapshot(&project.path("app")), before);
    project
        .seed("revert --app app")
        .ok()
        .prints("No fault is applied");
}

#[test]
fn apply_never_writes_through_a_link() {
    let project = Project::of(&[("../Target.java", MARKED)]);
    symlink("../Target.java", project.path("app/A.java")).unwrap();
    project.seed("apply FAULT01 --app app").ok();
    assert!(project.read("app/A.java").starts_with("a = 2;"));
    assert_eq!(project.read("Target.java"), MARKED);
    project.seed("revert --app app").ok();
    assert!(fs::read_link(project.path("app/A.java")).is_ok());
}

#[test]
fn a_comment_that_is_almost_a_marker_gets_a_notice() {
    let project = Project::of(&[
        ("a.sh", "true # FAULT1 false\ntrue # fault x=1\n"),
        ("seed.toml", "sources = ['a.sh']\ntest = ['sh', 'a.sh']"),
    ]);
    let notice = "a.sh:2: this comment looks like a fault marker";
    project.seed("list --app app --count all").ends(0, notice);
    project.run("--count all").ends(0, notice);
}
