//! Grades a made-up class of 150 in each language, and compares the cost of 150 JUnit submissions with
//! that of building and running them.

#[path = "../tests/labs/class.rs"]
mod class;

use std::fs;
use std::path::Path;
use std::process::Command;

use class::{Class, FORMS, Language, System};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use crate::measure::{Benchmark, measure};
use crate::{Result, is_chosen};

const STUDENTS: usize = 150;
const TESTS_EACH: usize = 20;
/// How many of the submissions get a plain run.
const SAMPLE: usize = 15;
/// Grading a submission must cost less than this many plain runs.
const TARGET: f64 = 3.0;
const JUNIT: &str = "/usr/share/java/junit-jupiter-api.jar:/usr/share/java/junit-jupiter-engine.jar:/usr/share/java/junit-platform-console.jar";

pub fn check(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    let mut is_right = true;
    println!("\n| Language | System | Students | CPU | Wall | Wrong |\n|---|---|---|---|---|---|");
    for (name, language, system) in [
        ("java", Language::Java, System::Canvas),
        ("python", Language::Python, System::Moodle),
        ("rust", Language::Rust, System::Classroom),
    ] {
        if is_chosen(name, only) {
            let class = Class {
                language,
                system,
                forms: &FORMS,
                students: STUDENTS,
            };
            is_right &= grade_class(benchmark, &benchmark.folder.join(name), &class)?;
        }
    }
    Ok((!is_chosen("cost", only) || compare_cost(benchmark)?) && is_right)
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, content)?)
}

fn seed(benchmark: &Benchmark, folder: &Path, words: &str) -> Command {
    let mut command = Command::new(&benchmark.seed);
    command.args(words.split(' ')).current_dir(folder);
    command
}

fn grade_class(benchmark: &Benchmark, folder: &Path, class: &Class) -> Result<bool> {
    for (name, text) in class.language.subject() {
        write(&folder.join("app").join(name), text)?;
    }
    let new = "lab new --app app --count all --practice 2 --seed 1 --out lab";
    benchmark.cpu("new", &mut seed(benchmark, folder, new))?;
    let (zip, list) = class.download();
    write(&folder.join("in.zip"), zip)?;
    write(&folder.join("class.csv"), list)?;
    let mut grade = seed(
        benchmark,
        folder,
        "lab grade lab in.zip --class-list class.csv --out grades --json",
    );
    let printed = folder.join("grades.json");
    let cost = measure(
        grade
            .args(class.flags())
            .stdout(fs::File::create(&printed)?),
    )?;
    let json = serde_json::from_slice(&fs::read(printed)?)?;
    let mistakes = class.mistakes(
        &json,
        &fs::read_to_string(folder.join("grades/gradebook.csv"))?,
    );
    mistakes.iter().for_each(|mistake| eprintln!("{mistake}"));
    println!(
        "| {:?} | {:?} | {} | {:.0} s | {:.0} s | {} |",
        class.language,
        class.system,
        class.students,
        cost.cpu,
        cost.wall,
        mistakes.len()
    );
    Ok(mistakes.is_empty())
}

/// A call with its arguments for each case in the tables of the ready lab's solution, and the methods
/// that those call.
fn cases(solution: &str) -> (Vec<String>, String) {
    let argument = |cell: &str| match cell.trim() {
        zone @ ("HOME" | "NEAR" | "FAR") => format!("Parcel.Zone.{zone}"),
        plain if plain.parse::<i32>().is_ok() || plain.parse::<bool>().is_ok() => plain.to_owned(),
        text => format!("{text:?}"),
    };
    let (mut calls, mut methods) = (Vec::new(), String::new());
    for test in solution.split("@ParameterizedTest").skip(1) {
        let (table, method) = test.split_once("})").unwrap_or_default();
        let name = method
            .split([' ', '('])
            .filter(|word| !word.trim().is_empty())
            .nth(1);
        for row in table.split('"').skip(1).step_by(2) {
            let cells = row.split(if row.contains('|') { '|' } else { ',' });
            calls.push(format!(
                "{}({})",
                name.unwrap_or_default(),
                cells.map(argument).join(", ")
            ));
        }
        methods += method;
    }
    (calls, methods)
}

fn compare_cost(benchmark: &Benchmark) -> Result<bool> {
    let folder = benchmark.folder.join("cost");
    fs::create_dir(&folder)?;
    benchmark.cpu(
        "new",
        &mut seed(
            benchmark,
            &folder,
            "lab new --ready junit --count 40 --seed 1 --out lab",
        ),
    )?;
    let (calls, methods) = cases(&fs::read_to_string(
        folder.join("lab/key/solution/QuoteTest.java"),
    )?);
    let (rng, mut plain) = (&mut rand_chacha::ChaCha8Rng::seed_from_u64(1), 0.0);
    for student in 1..=STUDENTS {
        let tests = calls.sample(rng, TESTS_EACH).enumerate();
        let mut tests = tests.map(|(at, call)| format!("@Test void test{at}() {{ {call}; }}"));
        let file = folder.join(format!("in/s{student:03}/ParcelTest.java"));
        let imports =
            "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;";
        write(
            &file,
            format!(
                "{imports}\nclass ParcelTest {{\n{}{methods}",
                tests.join("\n")
            ),
        )?;
        if student % (STUDENTS / SAMPLE) == 0 {
            let mut build = Command::new("javac");
            build.args(["-d", "classes", "-cp", JUNIT, "lab/key/subject/Parcel.java"]);
            plain += benchmark.cpu("javac", build.arg(file).current_dir(&folder))?;
            let mut run = Command::new("java");
            run.args(["-cp", &format!("classes:{JUNIT}")]);
            run.args([
                "org.junit.platform.console.ConsoleLauncher",
                "--select-class=ParcelTest",
            ]);
            plain += benchmark.cpu("java", run.current_dir(&folder))?;
        }
    }
    let graded = benchmark.cpu(
        "grade",
        &mut seed(benchmark, &folder, "lab grade lab in --out grades"),
    )?;
    let mut grades = csv::Reader::from_path(folder.join("grades/grades.csv"))?;
    let grades: Vec<csv::StringRecord> = grades.records().try_collect()?;
    let is_whole = |row: &csv::StringRecord| {
        row[1] == TESTS_EACH.to_string() && &row[2] != "0" && row[5].is_empty()
    };
    let (each, plain) = (graded / STUDENTS as f64, plain / SAMPLE as f64);
    println!(
        "\n{STUDENTS} JUnit submissions of {TESTS_EACH} tests, each on {} faults: {graded:.0} s of CPU, or {each:.2} s each. \
         A plain run of javac and JUnit: {plain:.2} s, the mean of a sample of {SAMPLE}. Ratio: {:.2}",
        &grades[0][3],
        each / plain
    );
    Ok(grades.len() == STUDENTS && grades.iter().all(is_whole) && each < TARGET * plain)
}
