//! Accepted faults, and the files that a run writes for a pull request.

use serde_json::{Value, json};

use crate::support::{AGES, Project};

#[test]
fn a_baseline_fails_only_on_faults_that_it_lacks() {
    let project = Project::library(AGES, &[]);
    let job = "--app app --out out --count all --classes relational";
    let checked = format!("{job} --baseline known.toml --annotations");
    project
        .seed(&checked)
        .ends(2, "there is no file known.toml");
    project.seed(job).ok();
    let id = |status: &str| {
        let faults = project.table("out/faults.csv").into_iter();
        faults.rev().find(|row| row["status"] == status).unwrap()["id"].clone()
    };
    let (survivor, accept) = (id("survived"), "accept out --out known.toml");
    project
        .seed(&format!("{accept} {}", id("detected")))
        .ends(2, "is detected");
    project
        .seed(&format!("{accept} {survivor} --reason harmless"))
        .ok();
    let answer = project
        .seed(&checked)
        .ends(1, "3 faults undetected and not in the baseline");
    assert_eq!(answer.stdout.matches("::warning").count(), 3);
    assert!(!project.read("out/summary.md").contains(&survivor));
    let log: Value = serde_json::from_str(&project.read("out/results.sarif")).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 4);
    assert_eq!(results[3]["suppressions"][0]["justification"], "harmless");
    assert_eq!(
        results[3]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "src/lib.rs" },
            "region": { "startLine": 2, "startColumn": 37, "endLine": 2, "endColumn": 44 },
        })
    );

    // As an editor on Windows might leave it.
    let edited =
        format!("\u{feff}# ours\n{}", project.read("known.toml").trim_end()).replace('\n', "\r\n");
    project.write("../known.toml", &edited);
    project
        .seed(accept)
        .ok()
        .prints("Added 3 faults to known.toml, which had 1 already");
    assert!(project.read("known.toml").starts_with(&edited));
    project.write(
        "src/lib.rs",
        &format!("\n{AGES}#[test] fn zero() {{ assert!(is_zero(0)) }}"),
    );
    project
        .seed(&checked)
        .ok()
        .prints("3 accepted, 0 new. Now detected");

    project.write("../mine/summary.md", "notes");
    project.seed("--app app --count 1 --out mine").ok();
    assert_eq!(project.read("mine/summary.md"), "notes");

    project.write("../known.toml", "format = 2\nother = 1");
    project.seed(&checked).ends(2, "newer seed");
    project.write("../known.toml", "[[fault]]\nreason = 'no id'");
    project.seed(&checked).ends(2, "known.toml:1");
}

#[test]
#[ignore = "needs Python"]
fn git_ignores_a_new_default_folder_and_sarif_names_files_from_the_repository() {
    let test =
        "import unittest, a\nclass T(unittest.TestCase):\n    def test_it(self):\n        a.f(1)\n";
    let project = Project::of(&[
        ("sub dir/a.py", "def f(x):\n    return x < 1\n"),
        ("sub dir/test_a.py", test),
    ]);
    project.git("init");
    project.git("add .");
    let (before, mut job) = (
        project.git("status --porcelain"),
        project.command("--count 1"),
    );
    job.current_dir(project.path("app/sub dir"));
    crate::support::Answer::of(&mut job).ok();
    assert_eq!(project.git("status --porcelain"), before);
    assert!(
        project
            .read("app/sub dir/reports/sub dir/results.sarif")
            .contains("\"sub%20dir/a.py\"")
    );
    crate::support::Answer::of(&mut job).ends(0, "nothing has changed");
}
