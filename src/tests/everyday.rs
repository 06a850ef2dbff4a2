//! What a maintainer uses from day to day, and in CI.

use serde_json::{Value, json};

use crate::support::{AGES, Answer, Project, manifest};

#[test]
fn survivors_redundant_tests_and_thresholds_are_reported() {
    let project = Project::library(AGES, &[]);
    let answer = project
        .run("--count all --fail-under 42 --verbose")
        .prints("3 detected, 3 survived, 1 unreached; score 42.9%\n");
    answer
        .prints("survived; run by 1 test: lib::child\n  - pub fn is_small")
        .prints("src/lib.rs:3 unreached; no test runs it\n  - pub fn is_zero")
        .prints("Redundant for these faults (redundancy.csv): 2 tests");
    assert_eq!(
        project
            .read("out/survivors.diff")
            .matches("\n+pub fn is_small")
            .count(),
        3
    );
    assert!(
        project
            .read("out/survivors.diff")
            .contains("\n+pub fn is_zero")
    );
    assert!(
        project
            .read("out/tables/classes.md")
            .contains("| 1 relational | 3 | 7 | 3 |")
    );
    let minimal = project.table("out/suites/minimal.csv");
    assert_eq!(
        (minimal.len(), minimal[0]["test"].as_str()),
        (1, "lib::both")
    );

    let mut in_actions = project.command("--app app --out out --count all --fail-under 43%");
    let answer = Answer::of(
        in_actions
            .env("GITHUB_ACTIONS", "true")
            .env_remove("GITHUB_WORKSPACE"),
    )
    .ends(1, "42.9% of the faults were detected");
    assert_eq!(
        answer
            .stdout
            .matches("\n::warning file=app/src/lib.rs,line=")
            .count(),
        4
    );
    answer.prints("survived::age < 3 → age <= 3%0Arun by 1 test: lib::child\n");

    let sampled = project
        .run("--count 4 --json --annotations")
        .ends(0, "::warning");
    let score = &serde_json::from_str::<Value>(&sampled.stdout).unwrap()["score"];
    let [low, detected, high] = [
        &score["interval"][0],
        &score["detected"],
        &score["interval"][1],
    ]
    .map(|figure| figure.as_f64().unwrap());
    assert!(low <= detected && detected < high);
}

#[test]
fn the_interval_spans_no_more_than_the_unjudged_faults_could_change() {
    let pair = |n| format!("echo {n} # FAULT{n} :\n: # FAULT1{n}0 true\n");
    let script = String::from_iter((1..=10).map(pair));
    let settings = "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncommand = ['sh', 'a.sh', '{n}']";
    let project = Project::of(&[
        ("a.sh", &script),
        ("seed.toml", settings),
        ("rows.csv", "n\n1\n"),
    ]);
    let answer = project.run("--count 19");
    let summary = project.summary();
    // Each of the 20 faults is five points.
    let low = 5 * summary["detected"].as_u64().unwrap();
    assert_eq!(
        summary["score"]["interval"],
        json!([low as f64, (low + 5) as f64])
    );
    answer.prints(&format!("(95% interval {low}% to {}%)", low + 5));
}

#[test]
fn no_name_or_code_of_the_users_is_printed_as_a_workflow_command() {
    let script =
        "cat <<END\n::error::a\nEND\necho '##[error]b' # FAULT1 echo c\n: '##[error]' # FAULT2 :\n";
    let settings =
        "[[unit]]\nname = '::error::d'\ntable = 'rows.csv'\ncommand = ['sh', 'a.sh', '{n}']";
    let project = Project::of(&[
        ("a.sh", script),
        ("seed.toml", settings),
        ("rows.csv", "n\n1\n"),
    ]);
    for words in ["--app app --out out", "list --app app", "show out 1"] {
        let printed = project.seed(words).ok().prints("##\\[error]").stdout;
        let is_command = |line: &str| line.trim().starts_with("::") || line.contains("##[");
        assert!(!printed.lines().any(is_command), "{printed}");
    }
    assert!(project.read("out/diffs/1.diff").contains("\n ::error::a\n"));
}

#[test]
fn reached_keeps_only_sites_that_a_test_runs() {
    let project = Project::library(AGES, &[]);
    assert_eq!(
        project.listed("--app app --reached"),
        ["src/lib.rs:1", "src/lib.rs:2"]
    );
    project
        .run("--count all --reached")
        .prints("3 detected, 3 survived, 0 unreached");
    assert_eq!(project.table("out/classes.csv")[0]["opportunities"], "2");
}

#[test]
fn a_skipped_site_is_no_opportunity() {
    let source = AGES
        .replacen("18 }", "18 } // seed: skip relational", 1)
        .replace(
            "pub fn is_zero",
            "#[cfg_attr(any(), mutants::skip)] pub fn is_zero",
        );
    assert_eq!(
        Project::library(&source, &[]).listed("--app app"),
        ["src/lib.rs:2"]
    );
}

#[test]
fn in_diff_takes_a_revision_or_a_file() {
    let project = Project::library(AGES, &[]);
    for words in ["init", "add .", "commit -m start"] {
        project.git(words);
    }
    project
        .run("--in-diff HEAD --fail-under 100")
        .ends(0, "no fault can be seeded in the changed lines");
    assert_eq!(project.faults("id"), [""; 0]);

    project.write(
        "src/lib.rs",
        &(AGES.replace("age < 3", "age < 4") + "pub mod new;\n"),
    );
    project.write("src/new.rs", "pub fn f(a: u8) -> bool { a > 1 }");
    assert_eq!(
        project.listed("--app app --in-diff HEAD"),
        ["src/lib.rs:2", "src/new.rs:1"]
    );
    project.write(
        "../saved.diff",
        &format!(
            "\u{feff}{}",
            project.git("diff --no-prefix").replace('\n', "\r\n")
        ),
    );
    assert_eq!(
        project.listed("--app app --in-diff saved.diff"),
        ["src/lib.rs:2"]
    );

    project.write("src/lib.rs", AGES);
    project.write("../notes.txt", "no diff\n");
    for (typed, cause) in [
        ("saved.diff", "src/lib.rs:2 does not match the diff"),
        ("notes.txt", "not a unified diff"),
        ("mian", "git cannot compare"),
    ] {
        project
            .seed(&format!("list --app app --in-diff {typed}"))
            .ends(2, cause);
    }
}

#[test]
fn the_stryker_report_counts_columns_in_utf16_from_one() {
    let source =
        "pub fn f(a: bool) -> bool { /* 𝄞 */ a && !a }\n#[test] fn t() { assert!(!f(true)); }";
    let project = Project::library(source, &[]);
    project.run("--count all --classes logical");
    let report: Value = serde_json::from_str(&project.read("out/mutation-report.json")).unwrap();
    let (file, test) = (
        &report["files"]["src/lib.rs"],
        &report["testFiles"]["lib"]["tests"][0],
    );
    let mutant = &file["mutants"][0];
    assert_eq!(
        mutant["location"],
        json!({ "start": { "line": 1, "column": 38 }, "end": { "line": 1, "column": 45 } })
    );
    assert_eq!(
        (&file["source"], &mutant["status"], &mutant["killedBy"][0]),
        (&json!(source), &json!("Killed"), &test["id"])
    );
}

#[test]
fn an_audit_fails_loudly_where_the_engines_differ() {
    let honest = Project::library(AGES, &[]);
    honest
        .run("--count all --audit 3")
        .prints("rewriting agrees on 3 of 3 faults");
    // No switch can change the text that this test reads.
    let source = "pub fn f(a: bool, b: bool) -> bool { a && b }
        #[test] fn t() { let line = include_str!(\"lib.rs\").lines().next().unwrap(); assert!(line.contains(\"a && b\")); }";
    let peeking = Project::library(source, &[]);
    peeking
        .seed("--app app --classes logical --audit 5")
        .ends(1, "AUDIT FAILED on fault log-");
}

#[test]
fn a_plan_lists_no_frames_but_still_checks_the_units() {
    let model = String::from_iter((0..60).map(|n| format!("p{n}: 1, 2, 3, 4, 5, 6, 7, 8, 9\n")));
    let settings = "[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{p1}']";
    let project = Project::of(&[
        ("a.sh", "echo 1 # FAULT1 echo 2\n"),
        ("seed.toml", settings),
        ("m.pict", &model),
    ]);
    // No pool of this strength can be made.
    project.seed("--app app --strength 6").ends(2, "m.pict");
    assert_eq!(project.listed("--app app --strength 6"), ["a.sh:1"]);
    project.write("seed.toml", &settings.replace("p1", "q1"));
    for words in ["list --app app", "apply 1 --app app"] {
        project.seed(words).ends(2, "`{q1}` is not a parameter");
    }
}

#[test]
fn an_export_names_the_binary_that_was_built() {
    let targets = "[features]\ndefault = ['cli']\ncli = []\n[[bin]]\nname = 'tool'\npath = 'tool.rs'\nrequired-features = ['cli']";
    let settings = "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncommand = ['{bin}', '{n}']";
    let project = Project::of(&[
        ("Cargo.toml", &manifest("app", targets)),
        (
            "tool.rs",
            "fn main() { let n = std::env::args().count(); if n > 1 { println!(\"a\") } }",
        ),
        ("seed.toml", settings),
        ("rows.csv", "n\n1\n"),
    ]);
    project.run("--count 1 --no-coverage");
    project
        .seed("export out --suite exhaustive")
        .ok()
        .prints("CARGO_BIN_EXE_tool");
}

#[test]
fn reports_count_lines_that_end_in_a_lone_cr() {
    let project = Project::of(&[
        ("a.py", "a = 1\rb = 2\rc = 3 # FAULT1 c = 4\rd = 5\r"),
        ("seed.toml", "test = ['true']"),
    ]);
    project.run("--count all");
    let report: Value = serde_json::from_str(&project.read("out/mutation-report.json")).unwrap();
    let file = &report["files"]["a.py"];
    assert_eq!(file["mutants"][0]["location"]["start"]["line"], 3);
    assert_eq!(file["source"].as_str().unwrap().lines().count(), 4);
    assert!(project.read("out/report.html").contains("   2  b = 2\n"));
}

#[test]
fn settings_may_end_lines_in_any_way_and_a_pasted_code_fence_is_named() {
    let project = Project::of(&[
        ("a.sh", ": # FAULT1 true\n"),
        ("b.sh", ": # FAULT2 true\n"),
        (
            "seed.toml",
            "# Only one\rsources = ['b.sh']\r\ntest = ['true']\r",
        ),
        ("study.toml", "# A study\rapps = ['.']\rcuont = 1\r"),
    ]);
    assert_eq!(project.listed("--app app"), ["b.sh:1"]);
    project
        .seed("study app/study.toml")
        .ends(2, "study.toml:3: unknown key `cuont`");
    project.write("seed.toml", "```toml\ntest = ['true']\n```\n");
    project
        .seed("list --app app")
        .ends(2, "seed.toml:1: this line is a Markdown code fence");
}
