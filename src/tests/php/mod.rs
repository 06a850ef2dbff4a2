//! PHP projects, with PHPUnit, commands and requests. They need `php`.

mod loading;
mod pages;
mod phpunit;

use crate::support::Project;

const SETTINGS: &str = r#"<phpunit bootstrap="tests/bootstrap.php" failOnRisky="true">
<testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>"#;

/// With one source, and one class of tests that has these members.
fn with_tests(source: &str, members: &str) -> Project {
    let class = format!("<?php class ATest extends PHPUnit\\Framework\\TestCase {{\n{members}\n}}");
    Project::of(&[
        ("phpunit.xml", SETTINGS),
        ("src/a.php", source),
        (
            "tests/bootstrap.php",
            "<?php require_once __DIR__ . '/../src/a.php';",
        ),
        ("tests/ATest.php", &class),
    ])
}

/// The last run's faults in the order of their lines, each with the tests that reveal it.
fn revealing(project: &Project) -> Vec<String> {
    let matrix = project.table("out/matrix.csv");
    let mut faults = project.table("out/faults.csv");
    faults.sort_by_key(|fault| fault["line"].parse::<usize>().unwrap());
    let described = faults.iter().map(|fault| {
        let tests = matrix.iter().filter(|test| test[&fault["id"]] == "1");
        let names = Vec::from_iter(tests.map(|test| test["test"].replace("ATest::test", "")));
        let words = [&*fault["line"], &fault["status"], &names.join(" ")];
        words.join(" ").trim_end().to_owned()
    });
    described.collect()
}
