//! The replication package, and the example that computes the tables from it.

use std::fs;
use std::process::Command;

use super::{cells, diff, script};
use crate::support::{Answer, Project, snapshot};

const TABLES: [&str; 10] = [
    "suites",
    "equal-size",
    "error-frames",
    "complementarity",
    "classes",
    "pool",
    "unseen",
    "coupling",
    "runs",
    "comparisons",
];
/// They are words, or the plan's shares, which no verdict bears on.
const NOT_RECOMPUTED: [&str; 3] = ["name", "opportunities", "due"];

/// Runs the example on a copy of `folder` without its tables. Returns the names of those that it has.
fn recomputed(project: &Project, folder: &str) -> Vec<&'static str> {
    let [copy, again] = ["copy", "again"].map(|name| format!("{folder}-{name}"));
    for file in snapshot(&project.path(folder)).into_keys() {
        let is_data = file.parent().is_some_and(|own| own.ends_with("seed-data"))
            || ["matrix.csv", "tests.csv", "faults.csv"]
                .iter()
                .any(|own| file.ends_with(own));
        if is_data {
            let to = project.path(&copy).join(&file);
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(project.path(folder).join(file), to).unwrap();
        }
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/recompute.py");
    Answer::of(
        Command::new("python3")
            .arg(script)
            .args([&copy, &again].map(|own| project.path(own))),
    )
    .ok();

    let mut names = Vec::from(TABLES);
    names.retain(|name| project.path(&format!("{folder}/{name}.csv")).exists());
    for &name in &names {
        let [mut ours, mut theirs] =
            [folder, &again].map(|own| project.table(&format!("{own}/{name}.csv")));
        if name == "classes" {
            ours.retain(|row| row["seeded"] != "0");
        }
        if ["classes", "coupling"].contains(&name) {
            for rows in [&mut ours, &mut theirs] {
                rows.sort_by_key(|row| ["app", "patch", "class"].map(|key| row.get(key).cloned()));
            }
        }
        assert_eq!(ours.len(), theirs.len(), "{name}");
        for (ours, theirs) in ours.iter().zip(&theirs) {
            for (column, cell) in ours
                .iter()
                .filter(|(own, _)| !NOT_RECOMPUTED.contains(&own.as_str()))
            {
                let other = theirs.get(column).map_or("", String::as_str);
                let is_equal = match (cell.parse::<f64>(), other.parse::<f64>()) {
                    (Ok(a), Ok(b)) => (a - b).abs() <= rounding(cell),
                    _ => cell == other,
                };
                assert!(is_equal, "{name}.csv, {column}: {ours:?} {theirs:?}");
            }
        }
    }
    names
}

/// Half of a figure's last digit, and a little for floating point.
fn rounding(figure: &str) -> f64 {
    let (digits, power) = figure.split_once('e').unwrap_or((figure, "0"));
    let last = |(_, decimals): (_, &str)| power.parse::<i32>().unwrap() - decimals.len() as i32;
    digits
        .split_once('.')
        .map_or(0.0, |parts| 0.51 * 10_f64.powi(last(parts)))
}

#[test]
#[ignore = "needs pandas and pytest"]
fn pandas_gives_the_figures_of_a_run_and_of_a_study() {
    let project = Project::of(&[]);
    for name in ["fares", "more"] {
        project.seed(&format!("init {name} --from railfare")).ok();
        let source = project.read(&format!("{name}/railfare.py"));
        let (at, line) = (1..)
            .zip(source.lines())
            .filter(|(_, own)| own.contains(" >= "))
            .last()
            .unwrap();
        project.write(
            "../bugs/edge.diff",
            &diff("railfare.py", at, line, &line.replace(" >= ", " < ")),
        );
    }
    let second = "[[unit]]\nname = 'more'\nmodel = 'more.pict'\ncall = 'abs({a as int} * {b as int}) + {c as int}'\n";
    project.write(
        "../more/seed.toml",
        &(project.read("more/seed.toml") + second),
    );
    project.write("../more/more.pict", "a: 1, 2, ~-1\nb: 0, 1, 2\nc: 0, 5\n");
    project.write("../few.txt", "ticket-9\nticket-100\n");

    let flags =
        "--faults generated --patches bugs --compare own --compare few=few.txt --strength 3";
    project
        .seed(&format!("--app more --count 40 {flags} --out run"))
        .ok();
    assert_eq!(recomputed(&project, "run"), TABLES[..8]);

    let keys = "faults = 'generated'\npatches = 'bugs'\ncompare = ['own', 'few=few.txt']";
    project.write(
        "../study.toml",
        &format!("apps = ['fares', 'more']\nseeds = 4\ncount = 12\n{keys}\n"),
    );
    project.seed("study study.toml --out study").ok();
    assert_eq!(
        recomputed(&project, "study"),
        [
            "equal-size",
            "error-frames",
            "coupling",
            "runs",
            "comparisons"
        ]
    );
}

#[test]
fn a_study_keeps_its_file_and_each_run_its_settings_and_models() {
    let (project, study) = (script(), "# Mine.\napps = ['app']\n");
    project.write("../study.toml", study);
    project.seed("study study.toml --out out").ok();
    let kept = ["seed.toml", "m.pict"].map(|name| (name, project.read(&format!("app/{name}"))));
    for folder in ["app", "out/seed-data", "out/subjects/app/seed-data"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
    project.seed("report out").ok();
    assert_eq!(project.read("out/seed-data/inputs/study.toml"), study);
    for (name, text) in kept {
        assert_eq!(
            project.read(&format!("out/subjects/app/seed-data/inputs/{name}")),
            text
        );
    }
    let subjects = project.table("out/seed-data/subjects.csv");
    assert_eq!(
        cells(&subjects, ("app", "app"), "version"),
        [env!("CARGO_PKG_VERSION")]
    );
}

#[test]
fn a_lead_that_comes_from_an_error_frame_is_not_laid_to_pairs() {
    let project = script();
    let model = "a:\n  1.\n  2.\n  3.\n  7. [error]\nb:\n  x.\n  y.\nc:\n  p.\n  q.\n";
    project.write("m.tsl", model);
    project.write(
        "seed.toml",
        &project.read("app/seed.toml").replace("m.pict", "m.tsl"),
    );
    project.run("--fault 3");
    // Pairwise takes the error frame and 6 of the 12 others; 7 random tests of 13 have it 7 times in 13.
    let columns = "tests errors_alone random effect_of_errors effect_of_pairs";
    assert_eq!(
        cells(
            &project.table("out/error-frames.csv"),
            ("suite", "pairwise"),
            columns
        ),
        ["7 1 0.5385 0.4615 0.0000"]
    );
}

#[test]
fn a_study_says_that_a_suite_beats_random_only_if_its_own_test_agrees() {
    let project = script();
    let faults = (1..=12).map(|number| format!(": # FAULT{number} [ $1 = 3 ] && echo {number}\n"));
    project.write(
        "u.sh",
        &(String::from_iter(faults) + "[ $1$2 = 3y ] && echo odd\necho\n")
            .replace("[ $1 = 3 ]", "[ $1$2 = 3y ]"),
    );
    for (seeds, words) in [(5, "leads random"), (12, "beats random")] {
        project.write(
            "../study.toml",
            &format!("apps = ['app']\ncount = 10\nseeds = {seeds}\n"),
        );
        project.seed("study study.toml --out out").ok();
        let answer = project.summary()["settings"][0]["answer"].to_string();
        assert!(answer.contains(words), "{answer}");
        assert_eq!(answer.contains("not significant (Holm p"), seeds == 5);
    }
}
