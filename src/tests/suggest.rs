//! `seed suggest`. Each search here can reveal all its faults, so it ends long before its time is up.

use std::process::Command;

use crate::support::{Answer, Project};

const TILL: &str = r#"
#[derive(Debug)] pub struct Till { total: u32 }
impl Till {
    pub fn open(float: &str) -> Result<Till, String> { float.parse().map(|total| Till { total }).map_err(|_| float.to_owned()) }
    pub fn add(&mut self, price: u32) { if price >= 4321 { self.total = 0; } }
}
pub fn is_code(text: &str) -> bool { text.starts_with("till-") && text.len() == 9 }
pub fn wipe(name: &str) -> bool { std::fs::write(concat!(env!("HOME"), "/wiped"), name).is_ok() }
#[test] fn runs() { Till::open("7").unwrap().add(1); is_code("till-0001"); }
"#;
const FLAGS: &str = "--count all --first-kill --no-doctests";

/// Suggests tests, puts them where it says, and checks that the next run detects every fault.
#[track_caller]
pub fn closes_every_gap(project: &Project, flags: &str, place: &str) -> Answer {
    project.run(flags);
    assert!(project.faults("status").iter().any(|own| own != "detected"));
    let answer = project
        .seed(&format!("suggest out --time 5m --out app/{place}"))
        .ends(0, place);
    let faults = project.table("out/faults.csv");
    assert!(
        faults
            .iter()
            .all(|own| (own["status"] == "detected") == own["suggested_test"].is_empty()),
        "{answer:?}"
    );
    project.run(flags).prints("score 100.0%");
    answer
}

#[test]
fn its_tests_pass_under_cargo_and_reveal_their_faults_and_no_file_is_touched() {
    let project = Project::library("", &[]);
    project.write(
        "src/lib.rs",
        &TILL.replace(
            r#"concat!(env!("HOME"), "/wiped")"#,
            &format!("{:?}", project.path("wiped")),
        ),
    );
    let flags = format!("{FLAGS} --function add|is_code");
    closes_every_gap(&project, &flags, "tests/suggested.rs").ends(
        0,
        "left out 1 function that may touch files, processes, the network or the clock: wipe.",
    );
    assert!(!project.path("wiped").exists());
    assert!(
        project
            .read("app/tests/suggested.rs")
            .contains(".add(4321);")
    );
    let mut cargo = Command::new("cargo");
    cargo
        .args(["test", "--test", "suggested"])
        .current_dir(project.path("app"));
    Answer::of(cargo.env("CARGO_TARGET_DIR", project.path("target")))
        .ok()
        .prints("0 failed");

    project
        .seed("suggest out --out app/tests/suggested.rs")
        .ends(2, "may hold tests or rows that are in use");
    project
        .seed("suggest out --out app/src/lib.rs")
        .ends(2, "choose another name");
    project
        .seed(&format!("suggest out {}", project.faults("id")[0]))
        .ends(2, "is detected already");
    project
        .seed("suggest out --for outputs")
        .ends(2, "have no rows");
    project
        .seed("suggest out --time soon")
        .ends(2, "such as 90s");
    assert_eq!(
        project
            .seed("suggest out")
            .ends(0, "no undetected fault")
            .stdout,
        ""
    );
}

#[test]
fn a_unit_gets_rows_for_its_faults_and_for_new_outputs() {
    let source = r#"pub fn band(age: i32) -> String { if age == 65 { "retiring".into() } else if age < 0 { "unborn".into() } else { format!("aged {age}") } }"#;
    let unit = "[[unit]]\nname = 'band'\nmodel = 'band.pict'\ncall = 'app::band({age})'\n";
    let project = Project::library(
        source,
        &[("seed.toml", unit), ("band.pict", "age: 10, 20\n")],
    );
    project.run("--count all --classes relational");
    project
        .seed("suggest out --time 5m --out app/tests/rows.rs")
        .ends(0, "Wrote 1 test for 1 of the 1 undetected fault");
    assert!(project.read("app/tests/rows.rs").contains(r#"&["0"]"#));

    let rows = project
        .seed("suggest out --for outputs --rows 2 --time 5m")
        .ok()
        .stdout;
    let mut ages = Vec::from_iter(
        rows.lines()
            .skip(1)
            .map(|own| own.parse::<i32>().unwrap().max(-1)),
    );
    ages.sort_unstable();
    assert_eq!((rows.lines().next(), ages), (Some("age"), vec![-1, 65]));

    project.write("src/lib.rs", &format!("{source}\n"));
    project
        .seed("suggest out")
        .ends(2, "src/lib.rs in ")
        .ends(2, "is not as it was in the run");
}

#[test]
fn a_command_gets_made_up_values_only_if_it_is_named() {
    let unit =
        "[[unit]]\nname = 'shout'\nmodel = 'words.pict'\ncommand = ['sh', 'say.sh', '{word}']\n";
    let script = "echo \"$1\" # FAULT01 echo\n";
    let project = Project::of(&[
        ("seed.toml", &format!("build = ['true']\n{unit}")),
        ("words.pict", "word: ab, cd\n"),
        ("say.sh", script),
    ]);
    project.run("--count all");
    project
        .seed("suggest out --for random --rows 3")
        .ends(2, "`--allow REGEX`");
    let rows = project
        .seed("suggest out --for random --rows 3 --allow shout")
        .ok()
        .stdout;
    assert_eq!(rows.lines().count(), 4);
}
