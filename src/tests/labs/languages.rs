//! Labs whose students write JUnit or pytest tests.

use std::fs;
use std::process::Command;

use super::class::{Class, FORMS, Language, System};
use super::downloads::{grade_class, lab_in};
use super::{check, grades, handout_text};
use crate::support::{Answer, Project};

const IMPORTS: &str =
    "import static org.junit.jupiter.api.Assertions.*; import org.junit.jupiter.api.*;";

fn whole_class(language: Language, system: System) {
    let (project, students) = (lab_in(language), FORMS.len());
    grade_class(
        &project,
        &Class {
            language,
            system,
            forms: &FORMS,
            students,
        },
    );
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn junit_tests_score_as_their_rows_do_whatever_other_tests_do() {
    whole_class(Language::Java, System::Canvas);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_tests_score_as_their_rows_do_whatever_other_tests_do() {
    whole_class(Language::Python, System::Moodle);
}

#[track_caller]
fn assert_start(rows: &[String], starts: &[&str]) {
    let is_right = rows
        .iter()
        .zip(starts)
        .all(|(row, start)| row.starts_with(start));
    assert!(is_right && rows.len() == starts.len(), "{rows:#?}");
}

fn hold_all(project: &Project) {
    let list = project.read("lab/key/faults.csv");
    project.write(
        "../lab/key/faults.csv",
        &list
            .replace(",practice,", ",held,")
            .replace(",spare,", ",held,"),
    );
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn the_manuals_junit_example_is_a_lab() {
    let project = Project::of(&[]);
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/junit")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), project.path("app").join(file.file_name())).unwrap();
    }
    let made = project.seed("lab new --app app --out lab").ok();
    made.prints("The reference solution has 3 tests");
    assert!(!handout_text(&project).contains("isLeap(2000)"));
    check(&project, "CalendarTest.java")
        .ok()
        .prints("Found 0 of 1");
    hold_all(&project);
    let leap = "@Test void leap() { assertTrue(Calendar.isLeap(2000)); }";
    for (name, text) in [
        ("broken/A.java", format!("{IMPORTS} class A {{\n@Test void a() {{ nonsense(); }} }}")),
        ("broken/B.java", format!("{IMPORTS} class B {{ {leap} }}")),
        ("data/T.java", format!("{IMPORTS} class T {{ @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.CsvFileSource(resources = \"/years.csv\") void t(int year, boolean leap) {{ assertEquals(leap, Calendar.isLeap(year)); }} }}")),
        ("data/resources/years.csv", "2000,true\n1900,false\n".into()),
        ("none.java", "class T { }".into()),
        ("old.java", "public class Old { @org.junit.Test public void t() { org.junit.Assert.assertTrue(Calendar.isLeap(2000)); } }".into()),
        ("other.py", "def test(): pass".into()),
    ] {
        project.write(&format!("../in/{name}"), &text);
    }
    let latin = [
        b"// \xe9\n",
        format!("{IMPORTS} class T {{ {leap} }}").as_bytes(),
    ]
    .concat();
    fs::write(project.path("in/latin.java"), latin).unwrap();
    assert_start(
        &grades(&project, &["student", "tests", "found", "note"]),
        &[
            "broken|1|1|A.java does not compile: A.java:2: error: cannot find symbol",
            "data|1|2|",
            "latin|1|1|",
            "none|0|0|there is no JUnit test in none.java",
            "old|1|1|",
            "other|0|0|other.py does not count: this lab takes JUnit tests",
        ],
    );
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn a_test_that_names_a_constant_is_compiled_with_its_fault() {
    let source = "class M { static final int LIMIT = 10; static boolean fits(int n) { return n <= LIMIT; } }";
    let test = |body: &str| format!("{IMPORTS} class T {{ @Test void t() {{ {body} }} }}");
    let project = Project::of(&[
        ("M.java", source),
        (
            "seed.toml",
            "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncall = 'M.fits({n})'",
        ),
        ("rows.csv", "n\n10\n11\n"),
        ("../in/exact.java", &test("assertEquals(10, M.LIMIT);")),
        (
            "../in/relative.java",
            &test("assertTrue(M.fits(M.LIMIT)); assertFalse(M.fits(M.LIMIT + 1));"),
        ),
    ]);
    project.seed("lab new --app app --count all --out lab").ok();
    let faults = project.table("lab/key/faults.csv").into_iter();
    let of_limit = Vec::from_iter(faults.filter(|row| row["original"] == "10"));
    project.write(
        "../lab/key/faults.csv",
        &format!("id,use\n{},held\n", of_limit[0]["id"]),
    );
    assert_eq!(grades(&project, &["found"]), ["1", "0"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_projects_own_tests_are_the_solution_and_must_pass_where_it_is_graded() {
    let source = "def is_adult(age):\n    return age >= 18  # FAULT1 return age > 18\n\ndef is_old(age):\n    return age > 64  # FAULT2 return age > 65\n";
    let own = "import os\nfrom ages.rules import *\n\ndef test_all(limit):\n    assert is_adult(limit) and is_old(65) and 'BROKEN' not in os.environ\n";
    let fixture = "import pytest\n\n@pytest.fixture\ndef limit():\n    return 18\n";
    let project = Project::of(&[
        ("src/ages/__init__.py", ""),
        ("src/ages/rules.py", source),
        ("tests/conftest.py", fixture),
        ("tests/test_own.py", own),
    ]);
    project.seed("lab new --app app --out lab").ok();
    assert!(!handout_text(&project).contains("limit"));
    check(&project, "test_ages.py").ok().prints("Found 0 of 1");
    hold_all(&project);
    let adult = "from ages.rules import is_adult\ndef test_a():\n    assert is_adult(18)\n";
    for (name, text) in [
        ("a.b [1].py", adult),
        ("broken/test_a.py", adult),
        ("broken/test_b.py", "def test_b(:\n"),
        ("exits.py", &format!("{adult}raise SystemExit\n")),
        ("inside/subject/tests/__init__.py", ""),
        ("inside/subject/tests/cases.json", "18"),
        (
            "inside/subject/tests/helper.py",
            "LIMIT = int(open('tests/cases' + '.json').read())",
        ),
        (
            "inside/subject/tests/test_a.py",
            &format!(
                "from .helper import LIMIT\n{}",
                adult.replace("18", "LIMIT")
            ),
        ),
        ("named/subject/limit.json", "18"),
        (
            "named/subject/test_a.py",
            &adult.replace("18", "int(open('limit.json').read())"),
        ),
        ("none.py", "print(1)"),
        (
            "unit.py",
            "import unittest, ages.rules\nclass T(unittest.TestCase):\n    def testOld(self):\n        self.assertTrue(ages.rules.is_old(65))\n",
        ),
    ] {
        project.write(&format!("../in/{name}"), text);
    }
    assert_start(
        &grades(&project, &["student", "tests", "found", "note"]),
        &[
            "a.b [1]|1|1|",
            "broken|1|1|test_b.py cannot be imported: File \"test_b.py\", line 1",
            "exits|0|0|the tests could not be run: pytest cannot load them: ",
            "inside|1|1|",
            "named|1|1|",
            "none|0|0|there is no pytest test in none.py",
            "unit|1|1|",
        ],
    );
    let mut elsewhere = project.command("lab grade lab in --out other");
    Answer::of(elsewhere.env("BROKEN", "1")).ends(3, "the reference solution finds 0 of the 2");
    assert!(!project.path("other").exists());
}

#[test]
#[ignore = "needs a JDK, junit5 and pytest"]
fn the_ready_labs_take_only_tests_and_their_first_step_finds_a_fault() {
    for (name, starter) in [("junit", "ParcelTest.java"), ("pytest", "test_railfare.py")] {
        let project = Project::of(&[]);
        let made = project
            .seed(&format!(
                "lab new --ready {name} --count 8 --seed 1 --out lab"
            ))
            .ok();
        assert!(!made.stderr.contains("left out"), "{}", made.stderr);
        let task = project.read("lab/handout/README.md");
        let step = task
            .lines()
            .find(|line| line.trim().starts_with("assert"))
            .unwrap();
        let text = project.read(&format!("lab/handout/{starter}"));
        let comment = text.lines().find(|line| line.contains("SPEC.md")).unwrap();
        project.write(
            &format!("../in/first/{starter}"),
            &text.replace(comment, &format!(" {step}")),
        );
        hold_all(&project);
        project.write("../in/rows.csv", "age\n1\n");
        let rows = grades(&project, &["tests", "note", "found"]);
        assert_start(&rows, &["1||", "0|rows.csv does not count"]);
        assert_ne!(rows[0], "1||0");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_table_is_data_only_beside_tests_and_a_script_without_any_needs_no_pytest() {
    let unit = "[[unit]]\nname = 'a'\ntable = 't.csv'\ncall = 'ages.is_adult({age as int})'";
    let project = Project::of(&[
        (
            "ages.py",
            "def is_adult(age):\n    old = age >= 18  # FAULT1 old = age > 18\n    return old  # FAULT2 return False\n",
        ),
        ("seed.toml", unit),
        ("t.csv", "age\n17\n18\n"),
        ("../in/s001/gen.py", "open('rows.csv', 'w')"),
        ("../in/s001/rows.csv", "age\n18\n"),
    ]);
    project.seed("lab new --app app --out lab").ok();
    hold_all(&project);
    let graded = "1|2|there is no pytest test in gen.py";
    assert_eq!(grades(&project, &["tests", "found", "note"]), [graded]);

    let mut bare = Command::new("python3");
    Answer::of(
        bare.args(["-m", "venv", "--without-pip"])
            .arg(project.path("bare")),
    )
    .ok();
    let mut grade = project.command("lab grade lab in --out grades --python");
    Answer::of(grade.arg(project.path("bare/bin/python"))).ok();

    project.write("../in/s001/gen.py", "def test_it():\n    open('rows.csv')");
    assert_start(
        &grades(&project, &["tests", "found", "note"]),
        &["1|0|rows.csv is taken as data"],
    );
}
