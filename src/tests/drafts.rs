//! From a function to a test file: `seed init`, `--strength` and `seed export`.

use std::process::Command;

use crate::support::{Answer, Project};

const FARE: &str = r#"
mod fares {
    #[derive(Clone, Copy, PartialEq)]
    pub enum Zone { Inner, Outer }
    pub fn fare(age: u8, zone: Zone, rides: Option<u8>, card: impl AsRef<str>) -> u8 {
        let base = if age >= 18 { 3 } else { 1 } + u8::from(zone == Zone::Outer);
        if card.as_ref() == "staff" { 0 } else { base * rides.unwrap_or(1) }
    }
}
pub use fares::{Zone, fare};
pub fn total(prices: &[i32], scale: &f32, label: &[u8], mark: char) -> String {
    format!("{mark}{}", prices.len() as f32 * scale + label.len() as f32)
}
"#;

fn passes(project: &Project) -> bool {
    let cargo = |words: &[&str]| {
        let mut cargo = Command::new("cargo");
        Answer::of(cargo.args(words).current_dir(project.path("app")))
    };
    cargo(&["test", "--tests", "--no-run"]).ok();
    cargo(&["test", "--tests"]).code == Some(0)
}

/// The exported suite passes, and fails with just those faults that the run says it found.
fn check_export(project: &Project, suite: &str) {
    let file = project
        .seed(&format!("export out --suite {suite}"))
        .ok()
        .stdout;
    project.write("tests/exported.rs", &file);
    assert!(passes(project));
    let (chosen, matrix) = (
        project.table(&format!("out/suites/{suite}.csv")),
        project.table("out/matrix.csv"),
    );
    let original = project.read("app/src/lib.rs");
    let mut outcomes = Vec::new();
    for id in project.faults("id") {
        let mut rows = matrix
            .iter()
            .filter(|row| chosen.iter().any(|test| test["test"] == row["test"]));
        let is_found = rows.any(|row| row[&id] == "1");
        let diff = project.read(&format!("out/diffs/{id}.diff"));
        project.write(
            "src/lib.rs",
            &diffy::apply(&original, &diffy::Patch::from_str(&diff).unwrap()).unwrap(),
        );
        assert_eq!(passes(project), !is_found, "{diff}");
        outcomes.push(is_found);
    }
    assert!(outcomes.contains(&true));
}

#[test]
fn drafted_units_run_at_any_strength_and_their_suites_export() {
    let project = Project::library(FARE, &[]);
    project
        .seed("init app")
        .ok()
        .prints("app::fare, with 4 parameters")
        .prints("another: total");
    project.seed("init app").ends(2, "is there already");
    project
        .seed("init app --function totl")
        .ends(2, "Did you mean `total`?");
    project.seed("init app --function total").ok();
    project.run("--count 5 --strength 3").prints("3-way");
    let suites = project.table("out/suites.csv");
    let size = |at: usize| suites[at]["tests"].parse::<usize>().unwrap();
    assert!(size(1) < size(2) && size(2) < size(0));
    project
        .seed("export out --suite 4-way")
        .ends(2, "--strength adds");
    check_export(&project, "pairwise");
}

const GENERIC: &str = r#"
use std::{fmt::Display, ops::Add, str::FromStr};
pub fn larger<T: Ord>(a: T, b: T) -> T { if a > b { a } else { b } }
pub fn sum<T>(all: &[T], start: impl Into<u64>) -> (Option<T>, u64) where T: Copy + Add<Output = T> {
    (all.iter().copied().reduce(T::add), start.into())
}
pub fn parse<T: FromStr>(text: impl AsRef<str>) -> Option<T> { text.as_ref().parse().ok() }
pub fn join<I>(words: I) -> String where I: IntoIterator, I::Item: AsRef<str> {
    words.into_iter().map(|word| word.as_ref().to_owned()).collect()
}
pub fn count<T: Display>(items: impl Iterator<Item = T>) -> usize { items.count() }
pub trait Shape {
    fn area(&self, side: u8) -> u32;
    fn double(&self, side: u8) -> u32 { 2 * self.area(side) }
}
#[derive(Debug, Default)]
pub struct Square;
impl Shape for Square { fn area(&self, side: u8) -> u32 { u32::from(side).pow(2) } }
pub fn measure(shape: &impl Shape, side: u8) -> u32 { shape.area(side) }
pub trait Shout { fn shout(&self) -> String; }
impl Shout for str { fn shout(&self) -> String { self.to_uppercase() } }
#[derive(Debug)]
pub struct Span<T>(pub T, pub T);
impl<T: PartialOrd> Span<T> { pub fn new(low: T, high: T) -> Self { Span(low, high) } }
impl TryFrom<u8> for Square {
    type Error = ();
    fn try_from(corners: u8) -> Result<Self, Self::Error> { (corners == 4).then_some(Square).ok_or(()) }
}
"#;

#[test]
fn generic_functions_and_trait_methods_are_drafted_as_calls_that_run() {
    let project = Project::library(GENERIC, &[]);
    let names =
        "larger sum parse join count Square::area Shape::double measure shout Span::new try_from";
    for name in names.split(' ') {
        project.seed(&format!("init app --function {name}")).ok();
    }
    let units = project.read("app/seed.toml");
    assert!(units.contains("app::larger::<i32>({a}, {b})"), "{units}");
    project.run("--count all --classes relational --function larger|try_from");
    let statuses = project.faults("line status");
    assert_eq!(
        statuses
            .iter()
            .filter(|row| row.ends_with("detected"))
            .count(),
        3,
        "{statuses:?}"
    );
}

#[test]
fn a_commands_suite_exports_with_its_values_as_text() {
    let main = "fn main() {
        let word = std::env::args().nth(1).unwrap();
        println!(\"{word}\");
        std::process::exit(app::code(word.len()));
    }";
    let unit = "sources = ['src/lib.rs']\n[[unit]]\nname = 'a b'\ntable = 'rows.csv'\ncommand = ['{bin}', '-{word}']\n";
    let rows = "word\nx\n\"\"\"); panic!(); //\\\"\n";
    let project = Project::library(
        "pub fn code(n: usize) -> i32 { i32::from(n > 5) }",
        &[
            ("src/main.rs", main),
            ("seed.toml", unit),
            ("rows.csv", rows),
        ],
    );
    project.run("--count all --classes relational");
    check_export(&project, "exhaustive");
}

#[test]
fn a_model_too_large_to_run_whole_is_sampled_and_says_what_is_not_known() {
    let model: String = ('a'..='f')
        .map(|name| format!("{name}: 0, 1, 2, 3, 4, 5, 6\n"))
        .collect();
    let unit =
        "[[unit]]\nname = 'f'\nmodel = 'm.pict'\ncall = 'app::f([{a}, {b}, {c}, {d}, {e}, {f}])'";
    let project = Project::library(
        "pub fn f(all: [u8; 6]) -> bool { all[0] < all[5] }",
        &[("seed.toml", unit), ("m.pict", &model)],
    );
    project
        .run("--count all --classes relational --verbose")
        .prints("Not applicable: exhaustive")
        .prints("too large to run whole");
    let suites = project.table("out/suites.csv");
    let cells =
        ["suite", "tests", "found", "reduction", "consistent"].map(|column| &suites[1][column]);
    assert_eq!(cells, ["pairwise", "49", "3", "", ""]);
    assert_eq!(suites[0]["suite"], "pool");
    let again = project.run("--count all --classes relational --seed 2");
    assert!(!again.stderr.contains("stored earlier"));
}

#[test]
fn a_built_in_subject_unpacks_only_into_an_empty_folder() {
    let project = Project::library("", &[]);
    project
        .seed("init app --from terpcalc")
        .ends(2, "is in use");
    project
        .seed("init new --from terpclac")
        .ends(2, "Did you mean `terpcalc`?");
    project.seed("init new --from terpcalc").ok();
    assert!(project.read("new/Cargo.toml").contains("terpcalc"));
}
