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

/// `bundle` has the text of each file, by its path.
fn unpacked(bundle: &str) -> Project {
    let (project, files) = (
        Project::of(&[]),
        serde_json::from_str::<std::collections::BTreeMap<String, String>>(bundle).unwrap(),
    );
    files
        .iter()
        .for_each(|(name, text)| project.write(&format!("../{name}"), text));
    project
}

#[test]
fn a_study_and_a_shard_of_format_1_open() {
    let project = unpacked(include_str!("stored/study-1.json"));
    project.seed("report out").ok().prints("1 subject, 2 seeds");
    project.seed("merge out --out merged").ok();
    assert_eq!(
        project.read("merged/runs.csv"),
        project.read("out/runs.csv")
    );
    assert!(
        project
            .read("out/runs.csv")
            .contains("app,2,exhaustive,4,0.00,2,")
    );
}

#[test]
fn a_lab_of_format_1_is_checked_and_graded() {
    let project = unpacked(include_str!("stored/lab-1.json"));
    project.write(
        "../lab/handout/in/best.csv",
        &project.read("lab/key/solution.csv"),
    );
    project
        .seed("lab check lab/handout/in/best.csv")
        .ok()
        .prints("Found 1 of 1");
    project
        .seed("lab grade lab lab/handout/in --out grades")
        .ok();
    assert_eq!(project.table("grades/grades.csv")[0]["score"], "100.0");

    // The whole handout comes back, with four rows of the student's own.
    project.write("../lab/handout/in/best.csv", "n,s\n5,x\n5,y\n6,x\n6,y\n");
    project
        .seed("lab check lab/handout")
        .ok()
        .prints("The suite has 4 tests.");
    std::fs::create_dir(project.path("back")).unwrap();
    std::fs::rename(project.path("lab/handout"), project.path("back/s1")).unwrap();
    project.seed("lab grade lab back --out grades").ok();
    let grade = &project.table("grades/grades.csv")[0];
    assert_eq!([&grade["tests"], &grade["note"]], ["4", ""]);
}

/// Stored verdicts are found by a hash that includes the toolchain's version. So this gives `seed`,
/// but not cargo, the version that the samples were made with.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn with_the_samples_toolchain(project: &Project, flags: &str) -> crate::support::Answer {
    let mut command = project.command(&format!("--app app --count all {flags}"));
    command.env("RUSTC", project.path("rustc"));
    for name in ["CARGO", "RUSTFLAGS", "RUSTDOCFLAGS"] {
        command.env_remove(name);
    }
    crate::support::Answer::of(&mut command)
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn resumed(bundle: &str, prepare: impl Fn(&Project), notice: &str) -> Project {
    use std::os::unix::fs::PermissionsExt;

    let project = unpacked(bundle);
    for script in ["rustc", "app/add.sh"].map(|name| project.path(name)) {
        let _ = std::fs::set_permissions(script, PermissionsExt::from_mode(0o755));
    }
    prepare(&project);
    for (out, notice) in [("out", notice), ("fresh", "")] {
        with_the_samples_toolchain(&project, &format!("--out {out}")).ends(0, notice);
    }
    for file in ["faults.csv", "matrix.csv"] {
        let [resumed, fresh] = ["out", "fresh"].map(|out| project.read(&format!("{out}/{file}")));
        assert_eq!(resumed, fresh);
    }
    project
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn runs_of_format_1_that_were_killed_half_way_resume() {
    for (bundle, notice) in [
        (
            include_str!("stored/half-run-1.json"),
            "such verdicts wrong\nnote: going on from 3 verdicts",
        ),
        (
            include_str!("stored/half-marked-run-1.json"),
            "going on from 2 verdicts",
        ),
    ] {
        resumed(bundle, |_| {}, notice);
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn findings_of_format_1_are_carried_over_an_edit() {
    let edit = |project: &Project| {
        let source = project.read("app/src/lib.rs");
        project.write("src/lib.rs", &source.replace("age < 3", "age < 4"));
    };
    let bundle = include_str!("stored/findings-1.json");
    resumed(bundle, edit, "keeping 3 earlier verdicts");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn verdicts_of_format_1_that_cannot_be_reused_are_not_dropped_in_silence() {
    let edit = |project: &Project| project.write("notes.txt", "");
    let bundle = include_str!("stored/half-marked-run-1.json");
    resumed(bundle, edit, "all will be judged again");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn verdicts_of_format_1_outlast_a_run_that_chooses_other_faults() {
    let narrower = |project: &Project| {
        with_the_samples_toolchain(project, "--out out --function is_zero").ok();
    };
    resumed(
        include_str!("stored/half-run-1.json"),
        narrower,
        "such verdicts wrong",
    );
}
