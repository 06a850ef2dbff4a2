//! Leaving out code and tests, and saying how the tests are run.

use crate::support::{AGES, Project};

const FLAGS: &str = "--count all --classes relational";

fn tests(project: &Project) -> Vec<String> {
    let rows = project.table("out/tests.csv").into_iter();
    rows.map(|row| row["test"].clone()).collect()
}

#[test]
#[ignore = "needs Python"]
fn exclusions_are_read_as_in_gitignore_and_taken_over_from_cargo_mutants() {
    let (code, mutants) = (
        "def kept(a):\n    return a < 1\ndef shown(a):\n    return a < 2\n",
        "exclude_globs = ['made', 'pkg/*.py', 'deep/**', './kept.py']\nexclude_re = ['shown', 'impl Debug']\ntimeout_multiplier = 2.0",
    );
    let files = ["pkg/top.py", "pkg/deep/kept.py", "pkg/deep/made/by_tool.py"];
    let project = Project::of(&files.map(|file| (file, code)));
    project.write(".cargo/mutants.toml", mutants);
    let list = "list --app app --classes relational";
    project.seed(list).ends(0, "mutants.toml do not apply");
    project
        .seed("init app --own-tests")
        .ok()
        .prints("but for 1");
    assert!(
        project
            .read("app/seed.toml")
            .contains("exclude_re \"impl Debug\"")
    );
    assert!(!project.seed(list).ok().stderr.contains("mutants.toml"));
    assert_eq!(
        project.listed("--app app --classes relational"),
        ["pkg/deep/kept.py:2"]
    );
    project
        .seed("init app --own-tests")
        .ends(2, "has a `[run]` section already");
}

#[test]
fn tests_are_chosen_by_name_target_and_argument() {
    let source = format!(
        "/// ```\n/// assert!(app::is_zero(0));\n/// ```\n{AGES}
        #[test] fn broken() {{ panic!() }}
        #[test] #[ignore] fn slow() {{ assert!(!is_small(3) && std::env::var(\"MODE\").unwrap() == \"a=b\") }}"
    );
    let project = Project::library(&source, &[("tests/outer.rs", "#[test] fn one() {}")]);
    let flags = format!("{FLAGS} --skip-test broken --skip-test ^nothing");
    project
        .run(&format!("{flags} --lib"))
        .ends(0, "`^nothing` matches no test");
    assert_eq!(tests(&project), ["lib::adult", "lib::both", "lib::child"]);
    let said = project.run(&format!("{flags} --test-arg --include-ignored --test-arg --skip=lib.rs --test-arg --test-threads --test-arg 4 --test-env MODE=a=b"));
    assert!(!said.stderr.contains("reusing"));
    assert_eq!(
        tests(&project),
        [
            "lib::adult",
            "lib::both",
            "lib::child",
            "lib::slow",
            "test/outer::one"
        ]
    );
    assert!(
        project
            .faults("line replacement status")
            .contains(&"5 age <= 3 detected".to_owned())
    );
}

#[test]
fn a_named_profile_is_used_and_a_missing_lock_file_is_refused() {
    let manifest = crate::support::manifest(
        "app",
        "[profile.no-checks]\ninherits = 'dev'\ndebug-assertions = false",
    );
    let test = "#[test] fn unchecked() { assert!(!cfg!(debug_assertions) && !app::is_zero(1)) }";
    let project = Project::library(AGES, &[("Cargo.toml", &manifest), ("tests/outer.rs", test)]);
    project.run(&format!("{FLAGS} --profile no-checks --test outer"));
    assert_eq!(tests(&project), ["test/outer::unchecked"]);
    assert!(
        project
            .faults("line status")
            .contains(&"3 detected".to_owned())
    );
    project.seed("--app app --locked").ends(3, "--locked");
}

#[test]
#[ignore = "needs Python"]
fn a_timeout_replaces_the_usual_limit_but_must_leave_room() {
    let code = "import time\ndef wait(is_long):\n    time.sleep(0.02)\n    if is_long:\n        time.sleep(1.5)\n";
    let test = "import unittest, code_\nclass T(unittest.TestCase):\n    def test_it(self):\n        code_.wait(False)\n";
    let project = Project::of(&[("code_.py", code), ("test_code.py", test)]);
    project.run("--count all --classes condition --timeout 60s");
    assert_eq!(project.faults("status"), ["survived"]);
    project
        .seed("--app app --timeout 0.03s")
        .ends(2, "--timeout is too short");
}

#[test]
fn one_fault_is_judged_by_its_id_whatever_its_class() {
    let project = Project::library(
        AGES,
        &[("seed.toml", "[run]\ncount = 2\nclasses = 'integer'")],
    );
    project.listed("--app app --classes body --function is_small");
    let id = &project.table("out/plan.csv")[0]["id"];
    project.run(&format!("--fault {id}"));
    assert_eq!(project.faults("id status"), [format!("{id} survived")]);
    project
        .seed("--app app --fault rel-zzzzzz")
        .ends(2, "no fault `rel-zzzzzz`");
}
