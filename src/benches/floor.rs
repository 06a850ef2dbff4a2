//! How much of a run on Rust is left if the work that could in principle be saved costs nothing.

use itertools::Itertools;

use crate::measure::Benchmark;
use crate::peers::{CRATES, FIRST_KILL, SMALL_CRATES, add_idle_line, cold_test};
use crate::{Result, is_chosen, registry, results};

pub fn measure_all(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Crate | The original | Undetected faults | Rebuilds | Floor | Floor in `cargo test`s | Rerun after an edit | Its floor |\n|{}",
        "---|".repeat(8)
    );
    let crates = CRATES.into_iter().chain(SMALL_CRATES);
    for (name, version, _) in crates.filter(|(name, ..)| is_chosen(name, only)) {
        let root = registry::fetch(name, version, &benchmark.folder)?;
        duct::cmd!("cargo", "fetch", "--quiet").dir(&root).run()?;
        let (run, test) = (
            benchmark.folder.join(name),
            cold_test(benchmark, &root, name)?,
        );
        let cold = benchmark.seed(&root, name, FIRST_KILL)?;
        let [.., judging, rebuilding, _] = cold.steps;
        let faults = results::faults(&run)?;

        // With the dependencies built, this run's first step is what the crate itself costs.
        let out = format!("{name}-detected");
        let cache = benchmark.folder.join(format!("{name}-cache"));
        if cache.exists() {
            benchmark.copy(&cache, &format!("{out}-cache"))?;
        }
        let detected = faults.iter().filter(|fault| fault.status == "detected");
        let named = detected.map(|fault| &fault.id).join(" --fault ");
        let flags = format!("--first-kill --fault {named}");
        let [original, _, _, judging_detected, ..] = benchmark.seed(&root, &out, &flags)?.steps;
        let undetected = (judging - judging_detected).max(0.0);
        let floor = cold.cpu - original - undetected - rebuilding;

        add_idle_line(&root, &faults[faults.len() / 2])?;
        let rerun = benchmark.seed(&root, name, FIRST_KILL)?;
        let [_, _, _, judging_again, ..] = rerun.steps;
        let least = cold_test(benchmark, &root, name)? + judging_again;
        let shares = [original, undetected, rebuilding, floor];
        println!(
            "| {name} {version} | {} | {:.1} | {:.2} | {:.2} |",
            (shares.map(|cpu| format!("{:.0}%", 100.0 * cpu / cold.cpu))).join(" | "),
            floor / test,
            rerun.cpu / cold.cpu,
            least / cold.cpu,
        );
    }
    Ok(true)
}
