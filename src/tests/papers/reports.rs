//! Other tools' reports, in `seed analyze` and in a study.

use serde_json::{Value, json};

use super::{cells, script};
use crate::support::{AGES, Project};

fn stryker(config: Value, killers: &[&str]) -> String {
    let mutant = |id: &str, status: &str, killed_by: &[&str]| {
        let place = json!({ "line": 3, "column": 1 });
        json!({ "id": id, "mutatorName": "EqualityOperator", "status": status, "killedBy": killed_by,
            "coveredBy": ["0", "1"], "location": { "start": place, "end": place } })
    };
    let mutants = [
        mutant("1", "Killed", killers),
        mutant("2", "Survived", &[]),
        mutant("3", "NoCoverage", &[]),
        mutant("4", "Timeout", &[]),
        mutant("5", "CompileError", &[]),
    ];
    let tests = |id: &str| json!({ "tests": [{ "id": id, "name": "adds" }] });
    json!({
        "schemaVersion": "1.0",
        "config": config,
        "files": { "a.js": { "language": "javascript", "source": "", "mutants": mutants } },
        "testFiles": { "a.spec.js": tests("0"), "b.spec.js": tests("1"), "c.spec.js": { "tests": [{ "id": "2", "name": "idle" }] } },
    })
    .to_string()
}

#[test]
fn strykers_report_is_a_matrix_only_if_it_did_not_bail() {
    let project = Project::of(&[("../mine.txt", "idle\nb.spec.js: adds\n")]);
    let analyse = |config, killers: &[&str]| {
        project.write("../mutation.json", &stryker(config, killers));
        project.seed("analyze --matrix mutation.json --compare mine=mine.txt --out out")
    };
    analyse(json!({ "disableBail": false }), &["0"]).ends(2, "only the first test");
    analyse(Value::Null, &["0"]).ends(2, "only the first test");
    analyse(Value::Null, &["0", "1"])
        .ok()
        .prints("does not say that every test");
    analyse(json!({ "disableBail": true }), &["1"])
        .ok()
        .prints("Timeout (4)");
    assert_eq!(
        project.read("out/matrix.csv"),
        "test,1,2,3\na.spec.js: adds,0,0,0\nb.spec.js: adds,1,0,0\nidle,0,0,0\n"
    );
    assert_eq!(
        project.faults("file line status"),
        ["a.js 3 detected", "a.js 3 survived", "a.js 3 unreached"]
    );
    assert_eq!(project.suite("mine", "tests found random"), "2 1 0.6667");
    project.write("../mutation.json", "{ \"files\": 1 }");
    project
        .seed("analyze --matrix mutation.json --out out")
        .ends(2, "not a report in Stryker's schema");
}

#[test]
fn the_report_of_a_run_gives_its_matrix_back() {
    let project = Project::library(AGES, &[]);
    let analyse = || project.seed("analyze --matrix out/mutation-report.json --out again");
    project.run("--count all");
    analyse().ok();
    assert_eq!(
        project.read("again/matrix.csv"),
        project.read("out/matrix.csv")
    );
    project.run("--count all --first-kill");
    analyse().ends(2, "only the first test");
}

fn pit(mutations: &[(&str, &str)]) -> String {
    let mutation = |(line, (status, tests)): (usize, &(&str, &str))| {
        format!(
            "<mutation detected='true' status='{status}'><sourceFile>M.java</sourceFile><mutatedClass>p.M$I</mutatedClass>\
             <lineNumber>{line}</lineNumber><mutator>x.MathMutator</mutator><indexes><index>{line}</index></indexes>{tests}</mutation>"
        )
    };
    let all = String::from_iter((1..).zip(mutations).map(mutation));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mutations partial=\"true\">{all}</mutations>"
    )
}

const FULL: [(&str, &str); 4] = [
    (
        "KILLED",
        "<killingTests>T.b|T.a&lt;1&gt;</killingTests><succeedingTests>T.c</succeedingTests>",
    ),
    (
        "SURVIVED",
        "<killingTests></killingTests><succeedingTests>T.c</succeedingTests>",
    ),
    ("NO_COVERAGE", "<killingTests/><succeedingTests/>"),
    ("TIMED_OUT", "<killingTests/><succeedingTests/>"),
];

#[test]
fn pits_report_is_read_only_with_its_full_matrix() {
    let project = Project::of(&[("../mutations.xml", &pit(&FULL))]);
    let analyse = || project.seed("analyze --matrix mutations.xml --out out");
    analyse().ok().prints("TIMED_OUT");
    assert_eq!(
        project.faults("file line original status"),
        [
            "p/M.java 1 MathMutator detected",
            "p/M.java 2 MathMutator survived",
            "p/M.java 3 MathMutator unreached"
        ]
    );
    assert!(
        project
            .read("out/matrix.csv")
            .ends_with("\nT.a<1>,1,0,0\nT.b,1,0,0\nT.c,0,0,0\n")
    );
    project.write(
        "../mutations.xml",
        &pit(&[("KILLED", "<killingTest>T.a</killingTest>")]),
    );
    analyse().ends(2, "fullMutationMatrix");
}

#[test]
fn a_study_holds_analysed_folders_beside_subjects() {
    let project = script();
    project.write("../mutations.xml", &pit(&FULL));
    project
        .seed("analyze --matrix mutations.xml --out pit")
        .ok();
    project.write(
        "../study.toml",
        "apps = ['app', 'pit']\nseeds = 2\ncompare = 'mine={app}.txt'\n",
    );
    project.write("../app.txt", "u-1\n");
    project.write("../pit.txt", "T.b\n");
    project
        .seed("study study.toml --out whole")
        .ok()
        .prints("pit: PIT names only");
    let runs = project.table("whole/runs.csv");
    assert_eq!(
        cells(&runs, ("suite", "mine"), "app found"),
        ["app 0", "app 0", "pit 1", "pit 1"]
    );
    for number in 1..=2 {
        project
            .seed(&format!("study study.toml --out parts --shard {number}/2"))
            .ok();
    }
    project.seed("merge parts --out parts").ok();
    assert_eq!(project.table("parts/runs.csv"), runs);
}
