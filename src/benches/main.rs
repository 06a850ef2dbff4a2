//! Long checks and benchmarks of the built `seed`, too slow for CI. The Makefile has a target
//! for each. Figures go to standard output as Markdown; a wrong verdict fails the run.

mod covering;
mod crates;
mod engines;
mod large_pool;
mod measure;
mod operators;
mod peers;
mod phpsysinfo;
mod published;
mod registry;
mod results;
mod scaling;
mod slurm;
mod stryker;
mod studies;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<ExitCode> {
    // Cargo adds `--bench`.
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect();
    let (trial, only) = words.split_first().ok_or("name a trial; see `make help`")?;
    let workshop = measure::Workshop::new(trial)?;
    let has_passed = match trial.as_str() {
        "covering" => covering::compare(&workshop, only)?,
        "covering-large" => covering::compare_large(&workshop, only)?,
        "engines" => engines::compare(&workshop)?,
        "published" => published::check(&workshop, only)?,
        "crates" => crates::check(&workshop, only)?,
        "phpsysinfo" => phpsysinfo::study(&workshop)?,
        "large-pool" => large_pool::compare(&workshop)?,
        "slurm" => slurm::resume(&workshop)?,
        "studies" => studies::compare(&workshop, only)?,
        "peers" => peers::compare(&workshop, only)?,
        "scaling" => scaling::measure_all(&workshop)?,
        "grading" => scaling::grading(&workshop)?,
        "stryker" => stryker::validate(&workshop)?,
        "operators" => operators::judge(&workshop)?,
        other => return Err(format!("there is no trial `{other}`").into()),
    };
    Ok(if has_passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// With no names given, all are chosen.
fn is_chosen(name: &str, only: &[String]) -> bool {
    only.is_empty() || only.iter().any(|wanted| wanted == name)
}
