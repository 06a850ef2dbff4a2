//! What earlier releases stored must still open. The files in `stored/` are never regenerated.

use crate::support::Project;

#[test]
fn a_run_of_format_1_opens() {
    let stored = include_str!("stored/run-1.json");
    let project = Project::of(&[("../out/seed-store/run.json", stored)]);
    project
        .seed("show out 1")
        .ok()
        .prints("+sum=$(($1 * $2))")
        .prints("add-2  a=\"2\"  b=\"3\"");
    project.seed("show out 4").ok().prints("does not build");

    project.write(
        "../out/seed-store/run.json",
        &stored.replace("\"format\":1", "\"format\":99"),
    );
    project
        .seed("show out 1")
        .ends(2, "written by a newer seed");
    project.write("../out/seed-store/run.json", &stored[..stored.len() / 2]);
    project.seed("show out 1").ends(2, "is damaged");
}

#[test]
fn a_fault_applied_under_format_1_reverts() {
    let record = r#"{"format": 1, "fault": "7", "files": [{"file": "a.c", "original": "a; /*FAULT7 b; */", "faulty": "b;", "link": null}]}"#;
    let project = Project::of(&[("a.c", "b;"), (".seed-applied.json", record)]);
    project
        .seed("revert --app app")
        .ok()
        .prints("Reverted fault 7");
    assert_eq!(project.read("app/a.c"), "a; /*FAULT7 b; */");
}
