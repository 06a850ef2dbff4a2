//! The main job on the built-in calculator.

use std::collections::{BTreeMap, HashSet};

use crate::support::{Project, Row, snapshot};

const PARAMETERS: [&str; 6] = ["expression", "xmin", "xmax", "ymin", "ymax", "points"];

fn pairs(rows: &[Row]) -> HashSet<[&str; 4]> {
    let columns = (0..6).flat_map(|a| (0..a).map(move |b| (PARAMETERS[a], PARAMETERS[b])));
    columns
        .flat_map(|(a, b)| rows.iter().map(move |row| [a, &row[a], b, &row[b]]))
        .collect()
}

/// The frames with an error choice, which are the only ones that hold their value, and the rest.
fn split_errors(rows: Vec<Row>, pool: &[Row]) -> (Vec<Row>, Vec<Row>) {
    let mut uses = BTreeMap::<(&str, &str), usize>::new();
    for (row, name) in pool
        .iter()
        .flat_map(|row| PARAMETERS.map(|name| (row, name)))
    {
        *uses.entry((name, &row[name])).or_default() += 1;
    }
    rows.into_iter().partition(|row| {
        PARAMETERS
            .iter()
            .any(|&name| uses[&(name, row[name].as_str())] == 1)
    })
}

#[test]
fn the_tables_are_the_same_for_any_jobs_and_follow_from_the_matrix() {
    let project = Project::of(&[]);
    project
        .seed("--app terpcalc --count 8 --jobs 1 --out one")
        .ok()
        .prints("8 faults, 4,102 tests");
    project
        .seed("--app terpcalc --count 8 --jobs 3 --out out")
        .ok();
    let tables = |out| {
        let mut files = snapshot(&project.path(out));
        files.retain(|name, _| !name.starts_with("seed-store"));
        files
    };
    assert_eq!(tables("one"), tables("out"));

    let pool = project.table("out/tests.csv");
    let (errors, ordinary) = split_errors(project.table("out/suites/pairwise.csv"), &pool);
    assert_eq!(errors.len(), 6);
    assert!(ordinary.len() <= 19);
    assert_eq!(pairs(&ordinary).len(), 15 * 4 * 4);

    let (matrix, ids) = (project.table("out/matrix.csv"), project.faults("id"));
    let suites = project.table("out/suites.csv");
    assert_eq!(suites.len(), 12);
    for suite in suites {
        let chosen = project.table(&format!("out/suites/{}.csv", suite["suite"]));
        let chosen: HashSet<&String> = chosen.iter().map(|row| &row["test"]).collect();
        let finds = |id: &&String| {
            matrix
                .iter()
                .any(|row| row[*id] == "1" && chosen.contains(&row["test"]))
        };
        assert_eq!(suite["tests"], chosen.len().to_string());
        assert_eq!(suite["found"], ids.iter().filter(finds).count().to_string());
    }
    let classes = project.table("out/classes.csv");
    assert_eq!(
        classes
            .iter()
            .filter(|class| class["opportunities"] != "0")
            .count(),
        12
    );

    let listed = project
        .seed("list --app terpcalc --count 8 --format csv")
        .ok()
        .stdout;
    let mut listed = csv::Reader::from_reader(listed.as_bytes());
    let listed: Vec<String> = listed
        .records()
        .map(|row| row.unwrap()[0].to_owned())
        .collect();
    assert_eq!(listed, ids);
    project
        .seed(&format!("show out {}", ids[0]))
        .ok()
        .prints("+++ b/src/");
}

#[test]
fn the_engines_agree_on_a_sample() {
    let project = Project::of(&[]);
    for engine in ["switch", "rewrite"] {
        project
            .seed(&format!(
                "--app terpcalc --count 10 --seed 2 --engine {engine} --out {engine}"
            ))
            .ok();
    }
    assert_eq!(
        project.read("switch/matrix.csv"),
        project.read("rewrite/matrix.csv")
    );
}
