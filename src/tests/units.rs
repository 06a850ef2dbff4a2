//! `call` and `command` units over a model.

use crate::support::Project;

const SOURCE: &str = "pub fn share(total: u32, among: u32) -> u32 { total / among }";

#[test]
fn a_call_parses_its_values_and_observes_panics() {
    let settings =
        "[[unit]]\nname = 'share'\nmodel = 'm.pict'\ncall = 'app::share({total}, {among})'";
    let project = Project::library(
        SOURCE,
        &[
            ("seed.toml", settings),
            ("m.pict", "total: 0, 6, many\namong: 0, 3\n"),
        ],
    );
    project
        .run_both("--count all --classes arithmetic")
        .prints("6 tests");
    // Rows that do not parse never reach the function; those that divide by zero stop panicking.
    assert!(
        project
            .faults("replacement revealing_tests")
            .contains(&"total * among 3".to_owned())
    );
}

#[test]
fn a_commands_values_stay_single_arguments_and_masks_blank_what_varies() {
    let main = "fn main() {
        let words: Vec<String> = std::env::args().skip(1).collect();
        println!(\"{} in process {}\", app::share(6, words.len() as u32 + 1), std::process::id());
    }";
    let unit = "sources = ['src/lib.rs']\n[[unit]]\nname = 'run'\ntable = 'rows.csv'\ncommand = ['{bin}', '{word}']\n";
    let project = Project::library(
        SOURCE,
        &[
            ("src/main.rs", main),
            ("seed.toml", unit),
            ("rows.csv", "word\none\ntwo words\n$(false)\n"),
        ],
    );
    project.seed("--app app").ends(3, "blank it with `masks`");
    project.write(
        "seed.toml",
        &(unit.to_owned() + "[output]\nmasks = ['process \\d+']"),
    );
    project.run_both("--count all --classes arithmetic");
    assert!(
        project
            .faults("revealing_tests")
            .iter()
            .all(|count| count == "3")
    );
    assert_eq!(project.table("out/suites/ou-all.csv").len(), 1);
}

#[test]
fn values_that_do_not_parse_are_named() {
    let settings = "[[unit]]\nname = 'fare'\ntable = 'rows.csv'\ncall = 'app::fare({age}, {rate})'";
    let project = Project::library(
        "pub fn fare(age: u32, rate: f64) -> bool { age < 18 && rate > 1.0 }",
        &[
            ("seed.toml", settings),
            ("rows.csv", "age;rate;Remarks\n5.0;2;\n30;1,5;\n30;2.5;fine"),
        ],
    );
    let cause = "2 of 3 rows never made the call, since a value does not parse as its parameter's type: age = \"5.0\", rate = \"1,5\"";
    project
        .run("--count 1")
        .ends(0, cause)
        .ends(0, "no placeholder for the column `Remarks`");
}
