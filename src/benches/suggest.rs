//! What becomes of undetected faults: proofs and suggested tests, rows for new outputs, and the opt-in classes.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::measure::{Benchmark, succeed};
use crate::peers::CRATES;
use crate::results::{self, Fault};
use crate::{Result, is_chosen, java, python, registry};

const PYTHON: [&str; 3] = ["inflection", "isodate", "cachetools"];
const JAVA: [&str; 3] = ["commons-cli", "commons-dbutils", "commons-numbers-fraction"];
const RUN: &str = "--classes all --first-kill";
const WITH_UNITS: [&str; 5] = [
    "terpcalc",
    "terppaint",
    "terppresent",
    "terpspreadsheet",
    "terpword",
];

fn suggest(benchmark: &Benchmark, run: &str, flags: &str) -> Command {
    let mut command = Command::new(&benchmark.seed);
    command
        .args(["suggest", run])
        .args(flags.split(' '))
        .current_dir(&benchmark.folder);
    command.env(
        "XDG_CACHE_HOME",
        benchmark.folder.join(format!("{run}-cache")),
    );
    command
}

pub fn close_gaps(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Project | Faults | Undetected | Proved | With a test | Share | Share in classes 1 to 12 | Tests | Detected but proved | Pasted in |\n|{}",
        "---|".repeat(10)
    );
    let mut is_sound = true;
    for (name, version, _) in CRATES.into_iter().filter(|own| is_chosen(own.0, only)) {
        let root = registry::fetch(name, version, &benchmark.folder)?;
        let flags = format!(
            "{RUN} --count {}",
            if name == "regex-syntax" { "600" } else { "all" }
        );
        let (row, revealed) = closed(benchmark, name, &root, &flags, "")?;
        let (manifest, file) = (root.join("Cargo.toml"), root.join("tests/suggested.rs"));
        fs::create_dir_all(root.join("tests"))?;
        fs::copy(benchmark.folder.join(format!("{name}.tests")), file)?;
        fs::write(
            &manifest,
            fs::read_to_string(&manifest)? + "\n[[test]]\nname = 'suggested'\n",
        )?;
        succeed(
            Command::new("cargo")
                .args(["test", "--test", "suggested"])
                .current_dir(&root),
        )?;
        benchmark.seed(&root, &format!("{name}-run"), &flags)?;
        let again = results::faults(&benchmark.folder.join(format!("{name}-run")))?;
        let detected = again
            .iter()
            .filter(|own| own.status == "detected" && revealed.contains(&own.id))
            .count();
        println!("{row} pass, and detect {detected} of {} |", revealed.len());
        is_sound &= detected == revealed.len();
    }
    let chosen = |names: [&str; 3]| {
        Vec::from_iter(
            names
                .into_iter()
                .filter(|own| is_chosen(own, only))
                .map(str::to_owned),
        )
    };
    if !chosen(PYTHON).is_empty() {
        for (name, root) in python::folders(benchmark, &chosen(PYTHON))? {
            println!(
                "{} |",
                closed(
                    benchmark,
                    &name,
                    &root,
                    &format!("{RUN} --count 600 --python env"),
                    ""
                )?
                .0
            );
        }
    }
    if !chosen(JAVA).is_empty() {
        for (name, root, options) in java::folders(benchmark, &chosen(JAVA))? {
            println!(
                "{} |",
                closed(
                    benchmark,
                    &name,
                    &root,
                    &format!("{RUN} --count 300"),
                    &options
                )?
                .0
            );
        }
    }
    Ok(is_sound)
}

/// The start of a row, and the ids of the faults that have a test. Fails if a detected fault is proved.
fn closed(
    benchmark: &Benchmark,
    name: &str,
    root: &Path,
    flags: &str,
    java_options: &str,
) -> Result<(String, HashSet<String>)> {
    let (run, tests) = (format!("{name}-run"), format!("{name}.tests"));
    let mut seed = benchmark.seed_command(root, &run, &format!("{flags} --audit-proofs 200"));
    let mut suggest = suggest(benchmark, &run, &format!("--time 60s --out {tests}"));
    for (step, command) in [("run", &mut seed), ("suggest", &mut suggest)] {
        command.envs(Some(("JAVA_TOOL_OPTIONS", java_options)).filter(|own| !own.1.is_empty()));
        benchmark.cpu(&format!("{name}-{step}"), command)?;
    }
    let (faults, summary) = (
        results::faults(&benchmark.folder.join(&run))?,
        results::summary(&benchmark.folder.join(&run))?,
    );
    let undetected = Vec::from_iter(faults.iter().filter(|own| own.status != "detected"));
    let revealed = Vec::from_iter(
        undetected
            .iter()
            .filter(|own| !own.suggested_test.is_empty()),
    );
    let share = |last_class| {
        let own = Vec::from_iter(
            undetected
                .iter()
                .filter(|own| own.class <= Some(last_class)),
        );
        let closed = own
            .iter()
            .filter(|own| own.equivalent == "yes" || !own.suggested_test.is_empty());
        100.0 * closed.count() as f64 / own.len() as f64
    };
    let row = format!(
        "| {name} | {} | {} | {} | {} | {:.0}% | {:.0}% | {} | {} of {} |",
        faults.len(),
        undetected.len(),
        summary["equivalent"],
        revealed.len(),
        share(u8::MAX),
        share(12),
        revealed
            .iter()
            .map(|own| &own.suggested_test)
            .unique()
            .count(),
        summary["proof_audit"]["wrong"]
            .as_array()
            .map_or(0, Vec::len),
        summary["proof_audit"]["audited"],
    );
    Ok((
        row,
        revealed.into_iter().map(|own| own.id.clone()).collect(),
    ))
}

/// Each set of rows becomes further units beside the subject's own, and all are judged in one run.
pub fn compare_rows(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    const GOALS: [&str; 2] = ["outputs", "random"];
    println!(
        "| Subject | Faults | Found by the model | By rows for outputs | By random rows | Beyond the model: outputs | Beyond the model: random |\n|{}",
        "---|".repeat(7)
    );
    for name in WITH_UNITS.into_iter().filter(|own| is_chosen(own, only)) {
        let root = benchmark.folder.join(name);
        succeed(
            Command::new(&benchmark.seed)
                .arg("init")
                .arg(&root)
                .args(["--from", name]),
        )?;
        let run = format!("{name}-run");
        benchmark.seed(&root, &run, "--count 1 --first-kill")?;
        let mut settings: toml::Table = fs::read_to_string(root.join("seed.toml"))?.parse()?;
        let units = settings["unit"].as_array_mut().ok_or("no units")?;
        let mut added = Vec::new();
        for goal in GOALS {
            let rows = succeed(&mut suggest(
                benchmark,
                &run,
                &format!("--for {goal} --rows 100 --time 10s --allow ."),
            ))?;
            let mut reader = csv::Reader::from_reader(rows.as_bytes());
            let (header, rows) = (
                reader.headers()?.clone(),
                reader.records().collect::<csv::Result<Vec<_>>>()?,
            );
            for unit in units.iter().filter_map(toml::Value::as_table) {
                let own = unit["name"].as_str().unwrap_or_default();
                let rows = Vec::from_iter(
                    rows.iter()
                        .filter(|row| &header[0] != "unit" || &row[0] == own),
                );
                let (name, action) = (
                    format!("{goal}-{own}"),
                    unit.get("call")
                        .or(unit.get("command"))
                        .ok_or("no action")?
                        .to_string(),
                );
                let columns = Vec::from_iter(
                    header
                        .iter()
                        .positions(|column| action.contains(&format!("{{{column}"))),
                );
                let mut table = csv::Writer::from_path(root.join(format!("{name}.csv")))?;
                for row in [&header].into_iter().chain(rows.iter().copied()) {
                    table.write_record(columns.iter().map(|&at| &row[at]))?;
                }
                let mut unit = unit.clone();
                unit.retain(|key, _| key != "model" && key != "language");
                unit.extend([
                    ("table".to_owned(), format!("{name}.csv").into()),
                    ("name".to_owned(), name.into()),
                ]);
                added.extend((!rows.is_empty()).then_some(toml::Value::Table(unit)));
            }
        }
        units.extend(added);
        fs::write(root.join("seed.toml"), settings.to_string())?;
        benchmark.seed(&root, &run, "--count 300 --seed 2 --no-coverage")?;
        let mut found: [BTreeSet<usize>; 3] = Default::default();
        for row in csv::Reader::from_path(benchmark.folder.join(&run).join("matrix.csv"))?.records()
        {
            let row = row?;
            let set = GOALS
                .iter()
                .position(|goal| row[0].starts_with(&format!("{goal}-")))
                .map_or(0, |at| at + 1);
            found[set].extend(row.iter().positions(|cell| cell == "1"));
        }
        let faults = results::faults(&benchmark.folder.join(&run))?.len();
        let beyond = found[1..]
            .iter()
            .map(|own| own.difference(&found[0]).count())
            .join(" | ");
        println!(
            "| {name} | {faults} | {} | {beyond} |",
            found.iter().map(BTreeSet::len).join(" | ")
        );
    }
    Ok(true)
}

/// cargo-mutants, which must be on the PATH, is run only on the functions in which `seed` has no undetected fault.
pub fn compare_with_cargo_mutants(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!("| Crate | Mutants in functions with no undetected fault | Missed |\n|---|---|---|");
    for (name, version, _) in CRATES[..4].iter().filter(|own| is_chosen(own.0, only)) {
        let (root, run) = (
            registry::fetch(name, version, &benchmark.folder)?,
            format!("{name}-run"),
        );
        benchmark.seed(&root, &run, &format!("{RUN} --count all"))?;
        let faults = results::faults(&benchmark.folder.join(run))?;
        let mutants = |words: &str| {
            let mut command = Command::new("cargo");
            command
                .arg("mutants")
                .args(words.split(' '))
                .current_dir(&root);
            command
        };
        let all: Vec<serde_json::Value> =
            serde_json::from_str(&succeed(&mut mutants("--list --json"))?)?;
        let due = all.iter().filter(|mutant| {
            let line = |end: &str| {
                mutant["function"]["span"][end]["line"]
                    .as_u64()
                    .or(mutant["span"][end]["line"].as_u64())
                    .unwrap_or(0) as usize
            };
            let is_beside = |own: &Fault| {
                own.status != "detected"
                    && mutant["file"] == own.file
                    && (line("start")..=line("end")).contains(&own.line)
            };
            !faults.iter().any(is_beside)
        });
        let names = Vec::from_iter(
            due.filter_map(|own| own["name"].as_str())
                .map(|own| format!("--re=^{}$", regex::escape(own))),
        );
        let log = fs::File::create(benchmark.folder.join(format!("{name}-mutants.log")))?;
        // It exits with an error if it misses any.
        mutants("--jobs 2 --timeout 10")
            .args(&names)
            .stdout(log.try_clone()?)
            .stderr(log)
            .status()?;
        let missed = fs::read_to_string(root.join("mutants.out/missed.txt"))?;
        println!(
            "| {name} | {} of {} | {} |",
            names.len(),
            all.len(),
            missed.lines().join("; ")
        );
    }
    Ok(true)
}
