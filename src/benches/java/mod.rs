//! `seed` on published Java projects: its verdicts beside `patch` and Maven, and its cost beside PIT.

mod pit;
mod project;
mod reference;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use serde::Deserialize;

use self::project::{Project, chosen};
use self::reference::{Faulty, Outcome};
use crate::measure::{Benchmark, Each, mean_ratio, succeed};
use crate::{Result, results};

const DRAW: &str = "--count 60 --seed 1";
/// How many times the CPU of `seed` PIT should take, for the first kill and for the full matrix.
const AIMS: [f64; 2] = [3.0, 2.0];

fn jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The name and folder of each chosen project, and the options that keep its JVMs off the network.
pub fn folders(benchmark: &Benchmark, only: &[String]) -> Result<Vec<(String, PathBuf, String)>> {
    let fetched = chosen(only).map(|own| Project::fetch(benchmark, own));
    fetched
        .map_ok(|own| (own.name.clone(), own.folder.clone(), own.offline_options()))
        .collect()
}

pub fn check_verdicts(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    results::print_verdicts_header("Maven");
    let mut are_equal = true;
    for published in chosen(only) {
        let project = Project::fetch(benchmark, published)?;
        let (faults, _) = project.seed("verdicts", DRAW)?;
        let diffs = project.path("verdicts").join("diffs");
        let patched = |fault: &results::Fault| {
            let mut patch = Command::new("patch");
            patch.args("-p1 --fuzz=0 --silent --output=- -i".split(' '));
            patch.arg(diffs.join(format!("{}.diff", fault.id)));
            Ok(Faulty {
                file: fault.file.clone(),
                text: succeed(patch.current_dir(&project.folder))?,
            })
        };
        let faulty = faults.iter().map(patched).collect::<Result<Vec<_>>>()?;
        let differing = Vec::from_iter(
            faults
                .iter()
                .zip(reference::outcomes(&project, &faulty)?)
                .filter(|(fault, outcome)| outcome.detects() != Some(fault.status == "detected"))
                .map(|(fault, outcome)| {
                    format!("{} ({}; Maven: {outcome:?})", fault.id, fault.status)
                }),
        );
        results::print_verdicts(&project.name, &faults, &differing);
        are_equal &= differing.is_empty();
    }
    Ok(are_equal)
}

/// A row of `seed list`.
#[derive(Deserialize)]
struct Planned {
    id: String,
    file: String,
    line: usize,
    column: usize,
    original: String,
    replacement: String,
}

impl Planned {
    fn applied_to(&self, source: &str) -> Option<Faulty> {
        let lines = source.split_inclusive('\n').take(self.line - 1);
        let line: usize = lines.map(str::len).sum();
        let (column, _) = source[line..].char_indices().nth(self.column - 1)?;
        let (before, rest) = source.split_at(line + column);
        let after = rest.strip_prefix(from_cell(&self.original))?;
        Some(Faulty {
            file: self.file.clone(),
            text: [before, from_cell(&self.replacement), after].concat(),
        })
    }
}

/// Takes off the apostrophe that keeps a spreadsheet from running a cell.
fn from_cell(cell: &str) -> &str {
    let is_formula = |text: &&str| {
        let rest = text.trim_start_matches('\'');
        rest.starts_with(['=', '+', '-', '@', '\t', '\r']) && rest.parse::<f64>().is_err()
    };
    cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell)
}

/// Finds Maven's outcomes for the faults that `check_verdicts` will draw, and judges none with `seed`.
pub fn fill_references(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Project | Faults | Pass | Fail | Hang | Do not compile |\n|---|---|---|---|---|---|"
    );
    for published in chosen(only) {
        let project = Project::fetch(benchmark, published)?;
        let mut list = Command::new(&benchmark.seed);
        list.args(["list", "--format", "csv", "--app"])
            .arg(&project.folder)
            .args(DRAW.split(' '));
        let plan = succeed(project.offline(&mut list, ""))?;
        let (mut ids, mut faulty) = (Vec::new(), Vec::new());
        for planned in csv::Reader::from_reader(plan.as_bytes()).deserialize() {
            let planned: Planned = planned?;
            match planned.applied_to(&fs::read_to_string(project.folder.join(&planned.file))?) {
                Some(applied) => {
                    faulty.push(applied);
                    ids.push(planned.id);
                }
                None => eprintln!("{} is not where the plan says, and is left out", planned.id),
            }
        }
        let outcomes = reference::outcomes(&project, &faulty)?;
        let having = |wanted| {
            let pairs = ids.iter().zip(&outcomes);
            pairs.filter_map(move |(id, &outcome)| (outcome == wanted).then_some(id))
        };
        let counts = [Outcome::Passes, Outcome::Fails, Outcome::Hangs]
            .map(|outcome| having(outcome).count());
        println!(
            "| {} | {} | {} | {} |",
            project.name,
            ids.len(),
            counts.iter().join(" | "),
            having(Outcome::DoesNotCompile).join(", ")
        );
    }
    Ok(true)
}

pub fn compare(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    if chosen(only).next().is_none() {
        return Ok(true);
    }
    println!("CPU ms a fault, with the number of faults that some test runs.\n");
    println!(
        "| Project | Files | Lines of code | seed, first kill | PIT | Ratio | seed, full matrix | PIT, full matrix | Ratio | Build before PIT, s |\n|---|---|---|---|---|---|---|---|---|---|"
    );
    let (mut rows, mut without_build) = (Vec::new(), Vec::new());
    for published in chosen(only) {
        let project = Project::fetch(benchmark, published)?;
        let scope = project.scope()?;
        let files = scope
            .files
            .iter()
            .map(|file| format!("--file {file}"))
            .join(" ");
        let seed = |run, flags| -> Result<Each> {
            let (faults, cpu) = project.seed(
                run,
                &format!("--count all --jobs {} {files} {flags}", jobs()),
            )?;
            Ok(Each::new(results::reached(&faults), cpu))
        };
        let row = [
            seed("first-kill", "--first-kill")?,
            pit::cost(&project, &scope, "pit", "")?,
            seed("matrix", "")?,
            pit::cost(&project, &scope, "pit-matrix", "-DfullMutationMatrix=true")?,
        ];
        let build = pit::cost_of_build(&project)?;
        without_build.push([0, 1, 2, 3].map(|at| {
            let Each { faults, seconds } = row[at];
            Each::new(faults, seconds * faults as f64 - build * (at % 2) as f64)
        }));
        let mut pairs = row.chunks(2).map(|pair| {
            let ratio = pair[1].seconds / pair[0].seconds;
            format!("{} | {} | {ratio:.1}", pair[0].cell(), pair[1].cell())
        });
        println!(
            "| {} | {} | {} | {} | {build:.0} |",
            project.name,
            scope.files.len(),
            scope.lines,
            pairs.join(" | ")
        );
        rows.push(row);
    }
    println!(
        "\nGeometric means: PIT takes {:.1} times the CPU of seed for the first kill (the aim is {}), and {:.1} times for the full matrix (the aim is {}).",
        mean_ratio(&rows, 1, 0),
        AIMS[0],
        mean_ratio(&rows, 3, 2),
        AIMS[1]
    );
    println!(
        "Without the build before PIT, but with that of seed, the ratios are {:.1} and {:.1}.",
        mean_ratio(&without_build, 1, 0),
        mean_ratio(&without_build, 3, 2)
    );
    Ok(true)
}
