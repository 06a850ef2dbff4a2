//! What one cell of the matrix costs, and how cost grows with jobs, faults, source and submissions.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use crate::measure::{Benchmark, Cost, cpu_of_children, measure, own_cpu};
use crate::{Result, results};

const MANIFEST: &str =
    "[package]\nname = 'made'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";

fn made(benchmark: &Benchmark, name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
    let root = benchmark.folder.join(name);
    fs::create_dir_all(root.join("src"))?;
    files
        .iter()
        .chain(&[("Cargo.toml", MANIFEST)])
        .try_for_each(|(file, text)| fs::write(root.join(file), text))?;
    Ok(root)
}

/// Functions that are all alike, each with a test.
fn functions(count: usize) -> String {
    let function = |n| {
        format!(
            "pub fn f{n}(a: i64, b: i64) -> i64 {{\n    if a < b && b != {n} {{ a * 3 + b }} else {{ (a - b) % 7 }}\n}}\n\
         #[test] fn t{n}() {{ assert_eq!([f{n}(-5, -2), f{n}(12, 3)], [-17, 2]); }}\n"
        )
    };
    (0..count).map(function).collect()
}

pub fn measure_all(benchmark: &Benchmark) -> Result<bool> {
    println!("| Work | Ratio | Own MB |\n|---|---|---|");
    let [small, large] = [40, 400].map(|count| {
        made(
            benchmark,
            &format!("source{count}"),
            &[("src/lib.rs", &functions(count))],
        )
    });
    let (small, large) = (benchmark.seed(&small?, "small", "--count all")?, large?);
    let all = benchmark.seed(&large, "large", "--count all")?;
    let faults = results::faults(&benchmark.folder.join("large"))?.len();
    let tenth = benchmark.seed(&large, "tenth", &format!("--count {}", faults / 10))?;
    println!(
        "| Ten times the source ({faults} faults) | {:.1} | {} |",
        all.cpu / small.cpu,
        all.own_memory
    );
    println!("| Ten times the faults | {:.1} | |", all.cpu / tenth.cpu);
    cells(benchmark).map(|()| true)
}

/// Each fault is in code that every row runs, so a run has faults times rows cells. Their cost is
/// all the CPU while faults are judged, runs that only confirm a verdict included.
fn cells(benchmark: &Benchmark) -> Result<()> {
    let library = "pub fn mix(n: u64) -> u64 {\n    let mut sum = n;\n    for round in 1..400u64 {\n        \
                   sum = if round % 3 == 1 && sum > 9 { sum / 2 + round } else { (sum ^ round) % 1000 };\n    }\n    sum\n}\n";
    let main = "fn main() {\n    let n = std::env::args().nth(1).unwrap().parse().unwrap();\n    \
                for _ in 1..option_env!(\"CALLS\").map_or(1, |calls| calls.parse().unwrap()) { std::hint::black_box(made::mix(n)); }\n    \
                println!(\"{}\", made::mix(n));\n}\n";
    let per_cell = |kind: &str,
                    action: &str,
                    rows: usize,
                    jobs: usize|
     -> Result<(PathBuf, f64, Cost)> {
        let settings = format!(
            "sources = ['src/lib.rs']\n[[unit]]\nname = 'mix'\ntable = 'rows.csv'\n{kind} = {action}"
        );
        let (name, table) = (
            format!("{kind}{jobs}"),
            format!("n\n{}", (0..rows).join("\n")),
        );
        let root = made(
            benchmark,
            &name,
            &[
                ("src/lib.rs", library),
                ("src/main.rs", main),
                ("seed.toml", &settings),
                ("rows.csv", &table),
            ],
        )?;
        let cost = benchmark.seed(
            &root,
            &format!("{name}-out"),
            &format!("--count all --no-coverage --jobs {jobs}"),
        )?;
        let faults = results::faults(&benchmark.folder.join(format!("{name}-out")))?.len();
        Ok((root, cost.work[0] / (faults * rows) as f64, cost))
    };
    let plain = |root: &Path, calls: usize, starts: usize| -> Result<f64> {
        duct::cmd!("cargo", "build", "--quiet")
            .dir(root)
            .env("CALLS", calls.to_string())
            .run()?;
        // Starting a process costs its parent too.
        let before = cpu_of_children() + own_cpu();
        (0..starts).try_for_each(|n| {
            Command::new(root.join("target/debug/made"))
                .arg(n.to_string())
                .output()
                .map(drop)
        })?;
        Ok((cpu_of_children() + own_cpu() - before) / (calls * starts) as f64)
    };
    let (root, call, _) = per_cell("call", "'made::mix({n})'", 30_000, 2)?;
    let bare = plain(&root, 200_000, 1)?;
    println!(
        "| A `call` cell ({:.1} µs), in plain calls ({:.1} µs) | {:.1} | |",
        1e6 * call,
        1e6 * bare,
        call / bare
    );
    let [one, two] = [1, 2].map(|jobs| per_cell("command", "['{bin}', '{n}']", 1_000, jobs));
    let ((_, _, one), (root, command, two)) = (one?, two?);
    let start = plain(&root, 1, 2_000)?;
    println!(
        "| A start of the process ({:.0} µs), in `command` cells ({:.0} µs) | {:.1} | |",
        1e6 * start,
        1e6 * command,
        start / command
    );
    println!(
        "| Two jobs against one, while judging | {:.1} | |",
        one.work[1] / two.work[1]
    );
    Ok(())
}

/// One table of 50 random rows of terpcalc's model, against 100 such.
pub fn grading(benchmark: &Benchmark) -> Result<bool> {
    let seed = |words: &str| -> Result<f64> {
        let cost = measure(
            Command::new(&benchmark.seed)
                .args(words.split(' '))
                .current_dir(&benchmark.folder)
                .stdout(Stdio::null()),
        )?;
        (cost.code == Some(0))
            .then_some(cost.cpu)
            .ok_or_else(|| format!("`seed {words}` failed").into())
    };
    seed("lab new --ready category-partition --seed 1 --out lab")?;
    let solution = fs::read_to_string(benchmark.folder.join("lab/key/solution.csv"))?;
    let (rows, rng) = (
        solution.lines().collect_vec(),
        &mut rand_chacha::ChaCha8Rng::seed_from_u64(1),
    );
    let mut costs = Vec::new();
    for students in [1, 100] {
        let folder = benchmark.folder.join(format!("in{students}"));
        fs::create_dir(&folder)?;
        for student in 0..students {
            fs::write(
                folder.join(format!("s{student}.csv")),
                format!("{}\n{}", rows[0], rows[1..].sample(rng, 50).join("\n")),
            )?;
        }
        costs.push(seed(&format!(
            "lab grade lab in{students} --out out{students}"
        ))?);
    }
    println!(
        "Grading 1 table: {:.1} s; 100 tables: {:.1} s; ratio {:.1}",
        costs[0],
        costs[1],
        costs[1] / costs[0]
    );
    Ok(true)
}
