//! Finding the interpreter, the sources and the tests, and saying what is wrong with them.

use std::process::Command;

use super::{AGE_TESTS, AGES, STATUSES, ages, statuses};
use crate::support::{Answer, Project};

/// Makes the project's `.venv`, and returns its folder of packages.
fn environment(project: &Project, flags: &[&str]) -> String {
    let mut venv = Command::new("python3");
    venv.args(["-m", "venv", "--without-pip"]).args(flags);
    Answer::of(venv.arg(project.path("app/.venv"))).ok();
    let mut python = Command::new(project.path("app/.venv/bin/python"));
    let printed =
        Answer::of(python.args(["-B", "-c", "import site; print(site.getsitepackages()[0])"]));
    printed.ok().stdout.trim().to_owned()
}

fn without_active_environment(project: &Project, flags: &str) -> Answer {
    let mut seed = project.command(&format!("--app app --out out --count all {flags}"));
    Answer::of(seed.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX"))
}

const UNITTEST: &str = "\
import unittest
from ages import is_adult, is_small

class Ages(unittest.TestCase):
    def test_adult(self):
        self.assertTrue(is_adult(18) and not is_adult(17))

    def test_small(self):
        with self.subTest():
            self.assertTrue(is_small(1))
";

#[test]
#[ignore = "needs Python"]
fn no_install_of_the_original_stands_in_for_the_copy() {
    for is_editable in [true, false] {
        let project = Project::of(&[
            ("code/ages/__init__.py", AGES),
            ("tests/test_ages.py", UNITTEST),
        ]);
        let packages = environment(&project, &[]);
        if is_editable {
            project.write(
                &format!("{packages}/ages.pth"),
                &project.path("app/code").to_string_lossy(),
            )
        } else {
            project.write(&format!("{packages}/ages/__init__.py"), AGES)
        }
        let before = crate::support::snapshot(&project.path("app"));
        for engine in ["switch", "rewrite"] {
            without_active_environment(&project, &format!("--engine {engine}")).ok();
            assert_eq!(statuses(&project), STATUSES);
        }
        assert_eq!(crate::support::snapshot(&project.path("app")), before);
    }
}

#[test]
#[ignore = "needs pytest"]
fn bytecode_that_is_never_checked_against_its_source_is_not_used() {
    let project = Project::of(&[("src/ages.py", AGES), ("tests/test_ages.py", AGE_TESTS)]);
    let mut compile = Command::new("python3");
    compile.args(["-m", "compileall", "--invalidation-mode", "unchecked-hash"]);
    Answer::of(compile.arg(project.path("app"))).ok();
    project.run("--count all --engine rewrite --first-kill");
    assert_eq!(statuses(&project), STATUSES);
}

#[test]
#[ignore = "needs Python"]
fn a_missing_interpreter_or_pytest_is_named() {
    let project = ages();
    let answer = without_active_environment(&project, "--python no/such/python");
    answer.ends(2, "there is no Python interpreter at");
    without_active_environment(&project, "--python true").ends(2, "does not run as Python 3");
    environment(&project, &[]);
    without_active_environment(&project, "").ends(3, "test_ages.py cannot run without pytest");
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_cannot_be_read_or_collected_costs_only_itself() {
    let project = ages();
    project.write("old.py", "print 'x'\n");
    project.write("test_other.py", "import no_such_package\n");
    project
        .run("--count all")
        .ends(0, "old.py gets no fault: old.py:1: ")
        .ends(
            0,
            "test_other.py are left out, since they cannot be collected: ModuleNotFoundError",
        );
    assert_eq!(statuses(&project), STATUSES);
    project.write("conftest.py", "import no_such_plugin\n");
    project
        .seed("--app app --out out")
        .ends(3, "No module named 'no_such_plugin'");
}

#[test]
#[ignore = "needs pytest"]
fn a_failing_test_stops_the_run_with_its_message() {
    let project = ages();
    project.write(
        "test_other.py",
        "def test_sum():\n    assert 1 + 1 == 3, 'so sure'\n",
    );
    let answer = project.seed("--app app --out out");
    answer
        .ends(3, "test_other.py::test_sum")
        .ends(3, "AssertionError: so sure");
}

#[test]
#[ignore = "needs pytest"]
fn line_ends_and_a_byte_order_mark_change_no_verdict() {
    for end in ["\r\n", "\r"] {
        let project = ages();
        let source = AGES
            .replacen("age >= 18", "'é' and age >= 18", 1)
            .replace('\n', end);
        project.write("ages.py", &format!("\u{feff}{source}"));
        project.run("--count all --classes relational");
        assert_eq!(statuses(&project), STATUSES);
    }
}

#[test]
#[ignore = "needs Python"]
fn skips_diffs_and_function_names_choose_the_faults() {
    let source = "\
def a():
    x = 1  # seed: skip
    y = 2  # noqa  # pragma: no mutate
    # seed: skip
    if y:
        x = 3
    return 4
class C:
    def b(self):
        return 5
";
    let project = Project::of(&[("m.py", source)]);
    let listed =
        |flags: &str| project.listed(&format!("--app app --classes integer,condition {flags}"));
    assert_eq!(listed(""), ["m.py:7", "m.py:10"]);
    assert_eq!(listed("--function ^b$"), ["m.py:10"]);
    for words in ["init", "add .", "commit -m first"] {
        project.git(words);
    }
    project.write("m.py", &source.replace('4', "6"));
    assert_eq!(listed("--in-diff HEAD"), ["m.py:7"]);
}

#[test]
#[ignore = "needs Python"]
fn the_language_can_be_chosen_where_a_folder_has_two() {
    let project = Project::library("pub fn f() -> bool { true }", &[("m.py", "ON = True\n")]);
    assert_eq!(project.listed("--app app --lang python"), ["m.py:1"]);
    ages()
        .seed("--app app --lang rust")
        .ends(2, "has no Cargo.toml");
}

#[test]
#[ignore = "needs pytest"]
fn marked_faults_are_the_generated_ones() {
    let source = "# First.\nTEXT = '''a\n#b''' if True else 'c'\ndef f(a):\n    return a and \\\n        g(True,\n          False)\ndef g(a, b):\n    return a  # why\n";
    let tests = "import m\ndef test_a(): assert m.TEXT == 'a\\n#b' and m.f(1) is True\n";
    let project = Project::of(&[("m.py", source), ("test_m.py", tests)]);
    let verdicts = |app: &str| {
        project
            .seed(&format!("--app {app} --out out --count all --first-kill"))
            .ok();
        let detected = project
            .faults("status")
            .into_iter()
            .map(|status| status == "detected");
        let mut detected = Vec::from_iter(detected);
        detected.sort_unstable();
        detected
    };
    let generated = verdicts("app");
    project.seed("mark --app app --out marked --count all").ok();
    assert_eq!(verdicts("marked"), generated);
    assert!(project.faults("id").contains(&"1".to_owned()) && generated.len() > 6);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_command_with_a_report_detects_what_its_tests_do() {
    let project = Project::of(&[
        ("m.py", "def yes():\n    return True\n"),
        (
            "test_m.py",
            "import m\ndef test_yes():\n    assert m.yes()\n",
        ),
        (
            "seed.toml",
            "test = ['python3', '-m', 'pytest', '--junit-xml=r.xml']\njunit = 'r.xml'",
        ),
    ]);
    project.run("--count all");
    assert_eq!(project.faults("status"), ["detected"]);
}
