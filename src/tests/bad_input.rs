//! Each kind of bad input has a message and an exit code of its own, and costs no results.

use crate::support::{AGES, Project, snapshot};

#[test]
fn wrong_flags_and_folders_are_named() {
    let project = Project::of(&[]);
    let cases = [
        ("--app terpclac", "Did you mean `terpcalc`?"),
        ("--app app", "holds no project"),
        (
            "--app terpcalc --count 0",
            "with no faults there is nothing to find",
        ),
        ("--app terpcalc --classes strng", "Did you mean `string`?"),
        ("show app 1", "holds no finished run"),
    ];
    for (words, message) in cases {
        project.seed(words).ends(2, message);
    }
    assert!(!project.path("reports").exists());
}

#[test]
fn mistakes_in_the_settings_name_their_line() {
    let unit = |rest: &str| format!("[[unit]]\nname = 'u'\nmodel = 'm.pict'\n{rest}");
    let cases = [
        (
            "sorces = []".to_owned(),
            "seed.toml:1: unknown key `sorces`. Did you mean `sources`?",
        ),
        (
            unit("call = 'app::is_adult({aeg})'"),
            "seed.toml:4: the placeholder `{aeg}`",
        ),
        (
            unit("call = 'app::nothing({age})'"),
            "seed.toml:4: the `call` of unit `u` does not compile",
        ),
        (
            unit(""),
            "seed.toml:1: unit `u` needs either a `call` or a `command`",
        ),
    ];
    let project = Project::library(AGES, &[("m.pict", "age: 1, 18\n")]);
    for (settings, message) in cases {
        project.write("seed.toml", &settings);
        project.seed("--app app").ends(2, message);
    }
}

#[test]
fn a_subject_that_cannot_be_judged_leaves_the_earlier_results() {
    let project = Project::library(AGES, &[("../out/notes.txt", "mine")]);
    project.run("--count 2");
    let results = snapshot(&project.path("out"));
    let cases = [
        (
            "pub fn f() -> u8 { true }",
            3,
            "does not build, even with no fault seeded",
        ),
        (
            "pub fn f() -> u8 { 1 }\n#[test] fn t() { panic!() }",
            3,
            "1 test fails with no fault",
        ),
        ("pub fn f() -> u8 { 1 }", 3, "the subject has no tests"),
        (
            "pub fn f() {}\n#[test] fn t() {}",
            2,
            "no fault can be seeded",
        ),
    ];
    for (source, code, message) in cases {
        project.write("src/lib.rs", source);
        project.seed("--app app --out out").ends(code, message);
        assert_eq!(snapshot(&project.path("out")), results);
    }
    assert_eq!(project.read("out/notes.txt"), "mine");
}

#[test]
fn a_file_that_no_run_wrote_is_not_overwritten() {
    let project = Project::library(AGES, &[("../out/faults.csv", "mine")]);
    project
        .seed("--app app --out out")
        .ends(2, "that no run of seed wrote");
    assert_eq!(project.read("out/faults.csv"), "mine");
}
