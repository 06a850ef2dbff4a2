//! The CPU that two builds of `seed` take for the same work.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::measure::{Benchmark, measure};
use crate::{Result, large_pool, registry};

const ROUNDS: usize = 3;

/// Two whole runs, then work in which only `seed`'s own code is busy.
const WORK: [&str; 7] = [
    "--app terpcalc --count 20 --out run",
    "--app ../strsim-0.11.1 --count 100 --out strsim",
    "report run",
    "cover ../10x20.txt",
    "cover ../3x13.txt --strength 3",
    "analyze --matrix ../matrix.csv --outputs ../outputs.csv --coverage ../coverage.csv --out pool",
    "unique ../pages",
];

pub fn compare(benchmark: &Benchmark, programs: &[String]) -> Result<bool> {
    let [old, new] = programs else {
        return Err("name two builds of seed: OLD=path NEW=path".into());
    };
    let programs = [("old", old), ("new", new)];
    write_inputs(&benchmark.folder)?;
    println!("| CPU seconds | Old | New | Ratio |\n|---|---|---|---|");
    for work in WORK {
        let mut least = [f64::INFINITY; 2];
        for round in 0..ROUNDS {
            for ((name, program), least) in programs.iter().zip(&mut least) {
                // A folder for each round, so that no verdict is reused.
                let folder = benchmark.folder.join(format!("{name}-{round}"));
                *least = least.min(cpu(Path::new(program), work, &folder)?);
            }
        }
        let [old, new] = least;
        println!("| `seed {work}` | {old:.2} | {new:.2} | {:.2} |", new / old);
    }
    Ok(true)
}

fn cpu(program: &Path, words: &str, folder: &Path) -> Result<f64> {
    fs::create_dir_all(folder)?;
    let path = folder.join("last.log");
    let log = File::create(&path)?;
    let mut command = Command::new(std::path::absolute(program)?);
    command
        .args(words.split(' '))
        .current_dir(folder)
        .env("XDG_CACHE_HOME", folder.join("cache"))
        .stdout(log.try_clone()?)
        .stderr(log);
    match measure(&mut command)? {
        cost if cost.code == Some(0) => Ok(cost.cpu),
        _ => Err(format!("`{words}` failed; see {}", path.display()).into()),
    }
}

fn write_inputs(folder: &Path) -> Result<()> {
    registry::fetch("strsim", "0.11.1", folder)?;
    for (values, parameters) in [(10, 20), (3, 13)] {
        let list = itertools::join(0..values, ", ");
        let model: String = (0..parameters).map(|p| format!("p{p}: {list}\n")).collect();
        fs::write(folder.join(format!("{values}x{parameters}.txt")), model)?;
    }
    large_pool::write_pool(folder, 10_000, 2_000)?;
    fs::create_dir(folder.join("pages"))?;
    for number in 0..5_000 {
        let path = folder.join(format!("pages/{number}.html"));
        fs::write(path, large_pool::page(number))?;
    }
    Ok(())
}
