//! Statement, branch and path coverage, and the suites that they give.

use crate::support::Project;

fn sizes(project: &Project) -> Vec<String> {
    let pool = &project.table("out/pool.csv")[0];
    [
        "statements",
        "all_statements",
        "branches",
        "all_branches",
        "paths",
    ]
    .map(|name| pool[name].clone())
    .into()
}

#[test]
fn rust_is_measured_alike_by_both_engines_and_for_any_faults() {
    let source = "pub fn f(n: u32) -> u32 {
    let mut sum = 0;
    'all: for i in 0..n { if i % 2 == 1 { sum += i } else if i == 9 { break 'all } }
    let Some(less) = n.checked_sub(1) else { return 7 };
    match less { 0 => sum, 99 => { 0 } _ => sum + 1 }
}";
    let settings = "[[unit]]\nname = 'f'\ntable = 'rows.csv'\ncall = 'app::f({n})'";
    let project = Project::library(
        source,
        &[("seed.toml", settings), ("rows.csv", "n\n0\n1\n2\n3\n3\n")],
    );
    for flags in ["--count 1", "--count 5 --engine rewrite"] {
        project.run(flags);
        // Never run: `break`, `0`, and the branches into them.
        assert_eq!(sizes(&project), ["9", "11", "9", "11", "4"]);
    }
    assert_eq!(project.table("out/suites/path.csv").len(), 4);
    let branch: Vec<String> = project
        .table("out/suites/branch.csv")
        .iter()
        .map(|row| row["n"].clone())
        .collect();
    assert_eq!(
        (&branch[..2], branch.len()),
        (&["0".to_owned(), "1".to_owned()][..], 3)
    );
    project.run("--count 1 --no-coverage");
    assert_eq!(sizes(&project), [""; 5]);
}

#[test]
fn other_languages_are_measured_by_an_lcov_file_for_each_test() {
    let script = "echo $(($1 * 2)) # FAULT1 echo 2
[ -z \"$SEED_LCOV\" ] || printf 'TN:\\nSF:a.sh\\nDA:1,1\\nDA:2,0\\nBRDA:1,0,0,%s\\nBRDA:1,0,1,-\\nend_of_record\\n' $(($1 / 3)) >\"$SEED_LCOV\"";
    let settings = "[coverage]\nlcov = 'one.info'\n[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncommand = ['sh', 'a.sh', '{n}']";
    let project = Project::of(&[
        ("a.sh", script),
        ("idle.sh", "echo"),
        ("seed.toml", settings),
        ("rows.csv", "n\n1\n2\n3\n"),
    ]);
    for _ in ["measured", "stored"] {
        project
            .run("")
            .prints("1 source file that no test loaded: idle.sh.");
    }
    assert_eq!(sizes(&project), ["1", "2", "1", "2", ""]);
    assert_eq!(
        project.read("out/suites/branch.csv"),
        "test,unit,n\na-3,a,3\n"
    );
    let consistent: Vec<String> = project
        .table("out/complementarity.csv")
        .iter()
        .filter(|row| row["criterion"] == "ou-all")
        .map(|row| row["coverage_consistent"].clone())
        .collect();
    assert_eq!(consistent, ["0", "1"]);
    project.write("a.sh", script.lines().next().unwrap());
    project.seed("--app app").ends(2, "left no `one.info`");
}
