//! `call` and `command` units: running, drafting and exporting them.

use std::process::Command;

use crate::support::{Answer, Project};

const FARES: &str = "\
def price(age: int, zone: str, extras: list[float], loud: bool = False):
    if age < 0:
        raise ValueError(f'{age} at {id(zone)}')
    if zone == 'outer' and age >= 65:
        return {'cents': 150 + sum(extras), 'zones': {zone, 'any'}}
    return object() if loud else 200
";

fn pytest(project: &Project) -> Answer {
    let mut pytest = Command::new("python3");
    Answer::of(
        pytest
            .args(["-B", "-m", "pytest", "-q"])
            .current_dir(project.path("app")),
    )
}

#[test]
#[ignore = "needs Python"]
fn the_built_in_subject_gets_every_kind_of_suite() {
    let project = Project::of(&[]);
    project
        .seed("--app railfare --count 12 --audit 2 --out out")
        .ok();
    let suites = Vec::from_iter(
        project
            .table("out/suites.csv")
            .into_iter()
            .map(|row| row["suite"].clone()),
    );
    for suite in ["pairwise", "ou-all", "statement", "branch", "path"] {
        assert!(suites.contains(&suite.to_owned()), "{suite} in {suites:?}");
    }
    assert!(project.faults("status").contains(&"detected".to_owned()));
}

#[test]
#[ignore = "needs pytest"]
fn a_drafted_unit_runs_and_its_exported_suite_finds_what_the_run_says() {
    let project = Project::of(&[("src/fares.py", FARES)]);
    project.seed("init app").ok().prints("fares.price");
    assert!(
        project
            .read("app/seed.toml")
            .contains("fares.price({age}, {zone}, {extras}, {loud})")
    );
    project.run("--count all --classes relational");
    assert_eq!(project.faults("status"), ["detected"; 7]);
    let exported = project.seed("export out --suite ou-all").ok().stdout;
    project.write("tests/test_fares.py", &exported);
    pytest(&project).ok();
    project.write("src/fares.py", &FARES.replace("150", "151"));
    assert_eq!(pytest(&project).code, Some(1));
}

#[test]
#[ignore = "needs Python"]
fn values_are_data_and_a_wrong_call_is_named() {
    let unit = |call: &str| format!("[[unit]]\nname = 'u'\ntable = 'rows.csv'\ncall = '{call}'\n");
    let project = Project::of(&[
        ("m.py", "def f(n: int, text): return n > 1, text\n"),
        (
            "rows.csv",
            "n,text\n1,__import__('os').abort()\n2,007\nx,b\n",
        ),
        ("seed.toml", &unit("m.f({n}, {text})")),
    ]);
    project.run("--count all").ends(0, "n = \"x\"");
    let exported = project.seed("export out --suite exhaustive").ok();
    exported
        .prints(r#""(False, \"__import__('os').abort()\")""#)
        .prints("(True, '007')");
    project.write("seed.toml", &unit("m.g({n}, {text})"));
    let answer = project.seed("--app app --out out");
    answer.ends(2, "seed.toml").ends(2, "has no attribute 'g'");
}

#[test]
#[ignore = "needs Python"]
fn a_command_gets_generated_faults_too() {
    let project = Project::of(&[
        (
            "tool.py",
            "import sys\ndef big(n): return n > 5\nprint(big(int(sys.argv[1])))\n",
        ),
        ("rows.csv", "n\n1\n9\n"),
        (
            "seed.toml",
            "[[unit]]\nname = 'u'\ntable = 'rows.csv'\ncommand = ['python3', 'tool.py', '{n}']\n",
        ),
    ]);
    project.run_both("--count all");
    assert_eq!(
        super::statuses(&project),
        ["2 detected", "2 detected", "2 survived"]
    );
}

#[test]
#[ignore = "needs Python"]
fn a_study_takes_a_python_subject() {
    let project = Project::of(&[]);
    project.write(
        "../study.toml",
        "seeds = 2\ncount = 4\napps = ['railfare']\n",
    );
    project
        .seed("study study.toml --out out")
        .ok()
        .prints("1 subject, 2 seeds");
    assert!(project.read("out/report.html").contains("railfare"));
}
