//! `--compare`.

use super::{cells, diff, script};
use crate::support::{AGES, Project, snapshot};

const FIGURES: &str = "tests found expected consistent inconsistent random";

#[test]
fn tests_from_outside_the_pool_count_in_their_own_row_alone() {
    let project = script();
    let files = [
        "faults.csv",
        "matrix.csv",
        "tests.csv",
        "pool.csv",
        "classes.csv",
        "suites/ou-all.csv",
    ];
    let others = || files.map(|name| project.read(&format!("out/{name}")));
    let answer = project.run("").stdout;
    let (before, suites, sizes) = (
        others(),
        project.read("out/suites.csv"),
        project.read("out/equal-size.csv"),
    );
    let score = project.summary()["score"].clone();

    project.write("../rows.csv", "b;a\nx;7\ny;1\nx;7\n");
    project.write("../names.txt", "u-5\n");
    let said = project.run("--compare rows=rows.csv --compare names=names.txt");
    let said = said
        .ends(0, "without 1 repeat")
        .prints("(1 that the pool misses)");
    assert_eq!((others(), &project.summary()["score"]), (before, &score));
    assert!(project.read("out/suites.csv").starts_with(&suites));
    assert!(project.read("out/equal-size.csv").starts_with(&sizes));
    assert_eq!(said.stdout.lines().nth(1), answer.lines().nth(1));
    // Two of six tests hold one of two that reveal fault 1 in 9 of 15 draws, and one of three in 12.
    assert_eq!(project.suite("rows", FIGURES), "2 2 2.0000 2 1 1.4000");
    assert_eq!(project.suite("names", FIGURES), "1 1 1.0000 1 1 0.8333");
    let curve = cells(
        &project.table("out/equal-size.csv"),
        ("suite", "rows"),
        "tests expected",
    );
    assert_eq!(curve[..3], ["1 1.0000", "2 2.0000", "3 2.4000"]);
    assert_eq!(
        project.read("out/suites/rows.csv"),
        "test,unit,a,b\nu-2,u,1,y\nu-outside-1,u,7,x\n"
    );
    project
        .seed("show out 3")
        .ok()
        .prints("Suite rows reveals it");
    project
        .seed("export out --suite rows")
        .ends(2, "outside the pool");

    let whole = snapshot(&project.path("out"));
    project.seed("report out").ok();
    assert_eq!(snapshot(&project.path("out")), whole);
}

#[test]
fn a_suite_that_is_larger_than_the_pool_gets_no_verdict() {
    let project = script();
    let rows = String::from_iter((1..=9).map(|a| format!("{a},x\n{a},y\n")));
    project.write("../rows.csv", &format!("a,b\n{rows}"));
    let said = project
        .run("--compare big=rows.csv")
        .stdout
        .replace('\n', " ");
    assert!(
        said.contains("find 2. It is larger than its pool"),
        "{said}"
    );
    assert_eq!(
        project.suite("big", "tests reduction found random"),
        "18 -200.00 3 2.0000"
    );
}

#[test]
fn other_rows_with_the_same_outputs_are_judged_afresh() {
    let project = script();
    project.write(
        "u.sh",
        "[ $1 = 7 ] && : # FAULT1 [ $1 = 7 ] && echo seven\necho\n",
    );
    for (row, found) in [("7", "1"), ("8", "0")] {
        project.write("../rows.csv", &format!("a,b\n{row},x\n"));
        project.run("--compare mine=rows.csv");
        assert_eq!(project.suite("mine", "found"), found);
    }
}

#[test]
fn a_mistake_in_a_suite_is_refused_before_any_fault_is_judged() {
    let project = script();
    for (flags, text, cause) in [
        ("mine=s.csv", "u-7\n", "s.csv: there is no test `u-7`"),
        ("mine=s.csv", "other\n", "s.csv: there is no test `other`"),
        ("mine=s.csv", "a\n1\n", "no column `b`"),
        ("mine=none.csv", "", "none.csv"),
        ("pairwise=s.csv", "", "choose another name"),
        ("../x=s.csv", "", "only letters"),
        ("s.csv", "", "NAME=FILE"),
        ("mine=s.csv --first-kill", "u-1\n", "cannot be used with"),
    ] {
        project.write("../s.csv", text);
        let refusal = project
            .seed(&format!("--app app --out out --compare {flags}"))
            .ends(2, cause);
        assert!(!refusal.stderr.contains("rebuilding"));
    }
}

#[test]
fn an_outside_row_that_hangs_or_is_unstable_is_set_aside() {
    let project = script();
    let unsound = "[ $1 = 8 ] && sleep 600\n[ $1 = 9 ] && od -N8 /dev/urandom\n";
    project.write("u.sh", &format!("{unsound}{}", project.read("app/u.sh")));
    for (rows, found, cause) in [
        ("8,x\n7,x", "1", "it does not always end"),
        // A suite that is left with no test has no row.
        ("9,x", "", "it does not do the same"),
    ] {
        project.write("../rows.csv", &format!("a,b\n{rows}\n"));
        (project.run("--compare mine=rows.csv --timeout 2s")).ends(0, cause);
        assert_eq!(project.suite("mine", "found"), found);
    }
}

#[test]
fn own_tests_that_there_are_not_are_missed_before_any_fault_is_judged() {
    let refusal = (script().seed("--app app --out out --compare own"))
        .ends(3, "--compare own needs the project's own tests");
    assert!(!refusal.stderr.contains("rebuilding"));
}

#[test]
fn the_users_own_folder_of_seed_data_is_left_alone() {
    let project = script();
    project.write("../out/seed-data/run.csv", "mine");
    let before = snapshot(&project.path("out/seed-data"));
    for flags in ["", "--count 1"] {
        project.run(flags);
        assert_eq!(snapshot(&project.path("out/seed-data")), before);
    }
}

/// `project` has `unit` in its settings, and tests of its own. `row` is outside the unit's table.
fn own_tests_and_rows_find_what_they_do_as_the_pool(
    project: &Project,
    (table, row): (&str, &str),
    patch: &str,
) {
    let (settings, flags) = (
        project.read("app/seed.toml"),
        "--count all --patches bugs --faults generated",
    );
    project.write("../bugs/real.diff", patch);
    let detected = || {
        project.run(flags);
        project.summary()["detected"].to_string()
    };
    project.write("rows.csv", row);
    let by_row = detected();
    project.write("seed.toml", "");
    let by_own_tests = detected();
    let own_tests = project.table("out/tests.csv");

    project.write("seed.toml", &settings);
    project.write("rows.csv", table);
    project.write("../row.csv", row);
    let of_pool = detected();
    let (faults, matrix) = (
        project.read("out/faults.csv"),
        project.read("out/matrix.csv"),
    );
    project.write("../one.txt", &own_tests[0]["test"]);
    project.run(&format!(
        "{flags} --compare own --compare row=row.csv --compare one=one.txt"
    ));
    assert_eq!(
        project.suite("own", "tests found"),
        format!("{} {by_own_tests}", own_tests.len())
    );
    assert_eq!(
        [project.suite("row", "found"), project.suite("one", "tests")],
        [&*by_row, "1"]
    );
    assert_eq!(
        (
            project.read("out/faults.csv"),
            project.read("out/matrix.csv")
        ),
        (faults, matrix)
    );
    assert!(by_row != of_pool && by_own_tests != of_pool);
    assert_eq!(
        project.faults("id status patch").last().unwrap(),
        "real survived yes"
    );
}

fn unit(call: &str) -> String {
    format!("[[unit]]\nname = 'u'\ntable = 'rows.csv'\ncall = '{call}'\n")
}

const ROWS: (&str, &str) = ("age\n40\n50\n", "age\n18\n");

#[test]
fn own_tests_rows_and_patches_in_rust() {
    let project = Project::library(AGES, &[("seed.toml", &unit("app::is_adult({age})"))]);
    let line = AGES.lines().next().unwrap();
    let patch = diff("src/lib.rs", 1, line, &line.replace("18", "19 - 0"));
    own_tests_and_rows_find_what_they_do_as_the_pool(&project, ROWS, &patch);

    // A finished run is not taken for that of another file.
    for (row, found) in [("18", "1"), ("20", "0")] {
        project.write("../row.csv", &format!("age\n{row}\n"));
        project.run("--patches bugs --compare row=row.csv");
        assert_eq!(project.suite("row", "found"), found);
    }
}

#[test]
#[ignore = "needs pytest"]
fn own_tests_rows_and_patches_in_python() {
    let project = Project::of(&[
        ("ages.py", "def is_adult(age):\n    return age >= 18\n"),
        (
            "test_ages.py",
            "from ages import *\ndef test_both():\n    assert is_adult(18) and not is_adult(17)\n",
        ),
        ("seed.toml", &unit("ages.is_adult({age as int})")),
    ]);
    let patch = diff("ages.py", 2, "    return age >= 18", "    return age >= 19");
    project.write(
        "../bugs/broken.diff",
        &diff("ages.py", 2, "    return age >= 18", "    return ("),
    );
    own_tests_and_rows_find_what_they_do_as_the_pool(&project, ROWS, &patch);
    assert_eq!(project.summary()["not_built"][0]["id"], "broken");
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn own_tests_rows_and_patches_in_java() {
    let method = "public static boolean isAdult(int age) { return age >= 18; }";
    let test = "@Test void both() { assertTrue(M.isAdult(18) && !M.isAdult(17)); }";
    let project = crate::java::folder(&format!("\n{method}\n"), test);
    project.write("seed.toml", &unit("M.isAdult({age})"));
    for (name, old, new) in [("broken", "18", "none"), ("renamed", "isAdult", "adult")] {
        let patch = diff("M.java", 2, method, &method.replace(old, new));
        project.write(&format!("../bugs/{name}.diff"), &patch);
    }
    let patch = diff("M.java", 2, method, &method.replace("18", "19"));
    own_tests_and_rows_find_what_they_do_as_the_pool(&project, ROWS, &patch);
    let unbuilt = &project.summary()["not_built"];
    assert_eq!(
        [&unbuilt[0]["id"], &unbuilt[1]["id"]],
        ["broken", "renamed"]
    );
}

#[test]
fn the_files_of_run_in_seed_toml_lie_beside_it() {
    let project = script();
    let keys = "[run]\ncompare = ['mine=s.csv']\npatches = 'bugs'\n";
    project.write("seed.toml", &(project.read("app/seed.toml") + keys));
    project.write("s.csv", "a,b\n1,x\n");
    project.write("bugs/quiet.diff", &diff("u.sh", 5, "echo \"$out\"", ":"));
    project.run("");
    assert_eq!(project.suite("mine", "tests found"), "1 1");
    project.seed("list --app app").ok().prints("quiet");
    assert_eq!(
        project.read("out/seed-data/inputs/compare/mine/s.csv"),
        "a,b\n1,x\n"
    );
}

#[test]
fn a_study_has_each_subjects_suite_whole_or_in_shards() {
    let project = script();
    let study = "apps = ['app']\nseeds = 6\ncount = 2\n";
    project.write("../study.toml", study);
    project.seed("study study.toml --out plain").ok();
    project.write(
        "../study.toml",
        &format!("{study}compare = 'mine={{app}}.csv'\n"),
    );
    project.write("../app.csv", "a,b\n7,x\n3,y\n");
    project.seed("study study.toml --out whole").ok();
    let runs = project.table("whole/runs.csv");
    assert_eq!(cells(&runs, ("suite", "mine"), "found"), ["2"; 6]);
    let comparisons = project.table("whole/comparisons.csv");
    assert!((project.table("plain/comparisons.csv").iter()).all(|row| comparisons.contains(row)));
    assert_eq!(
        cells(&comparisons, ("suite", "mine"), "against n")[0],
        "random 6"
    );

    let shard = |number| {
        project
            .seed(&format!(
                "study ./study.toml --out parts --shard {number}/2"
            ))
            .ok()
    };
    let _ = (shard(1), shard(2));
    project.seed("merge parts --out merged").ok();
    for file in [
        "runs.csv",
        "report.html",
        "subjects/app/seed-data/outside.csv",
    ] {
        let [merged, whole] = ["merged", "whole"].map(|out| project.read(&format!("{out}/{file}")));
        assert_eq!(merged, whole);
    }
    project.write("../app.csv", "a,b\n8,x\n3,y\n");
    shard(2);
    project
        .seed("merge parts --out merged")
        .ends(2, "differ in the --compare or --patches files");
}
