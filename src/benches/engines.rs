//! Every fault of terpcalc under both engines: the matrices must be the same.

use std::path::Path;

use crate::measure::Benchmark;
use crate::{Result, results};

const MEMORY_LIMIT_MB: u64 = 1000;

pub fn compare(benchmark: &Benchmark) -> Result<bool> {
    println!("| Engine | Faults | CPU | Wall | Peak memory |\n|---|---|---|---|---|");
    let mut has_passed = true;
    for engine in ["switch", "rewrite"] {
        let cost = benchmark.seed(
            Path::new("terpcalc"),
            engine,
            &format!("--count all --jobs 2 --engine {engine}"),
        )?;
        let faults = results::faults(&benchmark.folder.join(engine))?.len();
        println!(
            "| {engine} | {faults} | {:.0} s | {:.0} s | {} MB |",
            cost.cpu, cost.wall, cost.memory
        );
        has_passed &= cost.memory < MEMORY_LIMIT_MB;
    }
    let [switch, rewrite] = ["switch", "rewrite"].map(|engine| benchmark.folder.join(engine));
    let differing = results::differing_cells(&switch, &rewrite)?;
    let (switched, rewritten) = (results::faults(&switch)?, results::faults(&rewrite)?);
    let (mut at_the_limit, mut others) = (0, 0);
    for (a, b) in switched.iter().zip(&rewritten) {
        let cells = differing.get(&a.id).map_or(0, Vec::len);
        let can_hang = a.how.contains("hang") || b.how.contains("hang");
        *(if can_hang {
            &mut at_the_limit
        } else {
            &mut others
        }) += cells;
        if cells > 0 || a.status != b.status {
            println!(
                "{}: {cells} cells differ; {} ({}) against {} ({})",
                a.id, a.status, a.how, b.status, b.how
            );
        }
        has_passed &= a.id == b.id && (can_hang || a.status == b.status);
    }
    println!("\nCells that differ: {at_the_limit} of faults that hang, {others} of other faults.");
    Ok(has_passed && others == 0 && switched.len() == rewritten.len())
}
