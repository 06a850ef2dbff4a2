//! A page that mixes HTML and code, behind PHP's own server.

use crate::support::Project;

const PAGE: &str = r#"<!DOCTYPE html>
<?php $age = (int) $_GET['age']; // it's a number ?>
<p class="<?= $age < 18 ? 'child' : 'adult' ?>">Don't /* panic */ at http://x #1
<?php if ($age >= 65): ?>
  <b><?= strtoupper(<<<TEXT
    senior "$age
    TEXT) . ($age - 65) ?></b>
<?php elseif ($age === 0) : echo 'new
born', $age + 1; endif ?>
<?php switch ($age): case 200: ?>old<?php print(1 + 1); endswitch;
for ($i = 0; $i < 2; $i++) echo $i ?>
"#;

const UNIT: &str = r#"
[server]
start = ["php", "-d", "display_errors=1", "-S", "127.0.0.1:{port}"]
reset = false

[[unit]]
name = "page"
model = "page.pict"
requests = [{ path = "/index.php?age={age}" }]
"#;

fn page() -> Project {
    Project::of(&[
        ("index.php", PAGE),
        ("page.pict", "age: 0, 18, 70"),
        ("seed.toml", UNIT),
    ])
}

fn statuses(project: &Project, run: &str) -> Vec<String> {
    let faults = project.table(&format!("{run}/faults.csv")).into_iter();
    let described = faults.map(|own| format!("{} {}", own["line"], own["status"] == "detected"));
    let mut all = Vec::from_iter(described);
    all.sort();
    all
}

#[test]
#[ignore = "needs PHP"]
fn both_engines_and_a_marked_copy_agree_on_a_page() {
    const FLAGS: &str = "--count all --classes relational,condition,string,method";
    let project = page();
    project.run_both(FLAGS);
    let found = project.faults("line status");
    for expected in ["3 detected", "4 survived", "4 detected", "8 detected"] {
        assert!(found.iter().any(|own| own == expected), "{found:?}");
    }
    assert!(project.read("out/suites.csv").contains("branch"));

    (project.seed(&format!("mark --app app --out marked {FLAGS}"))).ok();
    (project.seed("--app marked --out again --count all")).ok();
    assert_eq!(statuses(&project, "again"), statuses(&project, "out"));
}

#[test]
#[ignore = "needs PHP"]
fn markers_of_every_class_print_nothing_and_all_of_them_build() {
    let project = page();
    let plan = project.seed("list --app app --count all --classes all --sites all --format csv");
    let faults = plan.ok().stdout.matches("index.php").count();
    (project.seed("mark --app app --out marked --count all --classes all --sites all")).ok();
    let listed = project.seed("list --app marked --lang php --count all --format csv");
    assert!(faults > 30 && listed.ok().stdout.matches("index.php").count() == faults);
    for age in [0, 70, 200] {
        let code = format!("$_GET['age'] = {age}; require 'index.php';");
        let [plain, marked] = ["app", "marked"].map(|folder| {
            let php = duct::cmd!("php", "-r", &code).dir(project.path(folder));
            php.read().unwrap()
        });
        assert_eq!(marked, plain);
    }
}
