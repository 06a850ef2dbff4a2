//! Long checks and benchmarks of the built `seed`, too slow for CI. The Makefile has a target
//! for each. Figures go to standard output as Markdown; a wrong verdict fails the run.

mod c;
mod covering;
mod crates;
mod engines;
mod floor;
mod grading;
mod java;
mod large_pool;
mod measure;
mod operators;
mod peers;
mod php;
mod phpsysinfo;
mod published;
mod python;
mod registry;
mod results;
mod run_cost;
mod scaling;
mod slurm;
mod stryker;
mod studies;
mod suggest;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<ExitCode> {
    // Cargo adds `--bench`.
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect();
    let (check, only) = words.split_first().ok_or("name a check; see `make help`")?;
    let benchmark = measure::Benchmark::new(check)?;
    let has_passed = match check.as_str() {
        "covering" => covering::compare(&benchmark, only)?,
        "covering-large" => covering::compare_large(&benchmark, only)?,
        "engines" => engines::compare(&benchmark)?,
        "published" => published::check(&benchmark, only)?,
        "crates" => crates::check(&benchmark, only)?,
        "phpsysinfo" => phpsysinfo::study(&benchmark, only)?,
        "large-pool" => large_pool::compare(&benchmark)?,
        "slurm" => slurm::resume(&benchmark)?,
        "studies" => studies::compare(&benchmark, only)?,
        "peers" => peers::compare(&benchmark, only)?,
        "floor" => floor::measure_all(&benchmark, only)?,
        "run-cost" => run_cost::compare(&benchmark, only)?,
        "python" => python::compare(&benchmark, only)?,
        "python-verdicts" => python::check_verdicts(&benchmark, only)?,
        "php-verdicts" => php::check_verdicts(&benchmark)?,
        "java" => java::compare(&benchmark, only)?,
        "java-verdicts" => java::check_verdicts(&benchmark, only)?,
        "java-references" => java::fill_references(&benchmark, only)?,
        "c-verdicts" => c::check_verdicts(&benchmark)?,
        "suggest" => suggest::close_gaps(&benchmark, only)?,
        "new-outputs" => suggest::compare_rows(&benchmark, only)?,
        "missed-mutants" => suggest::compare_with_cargo_mutants(&benchmark, only)?,
        "scaling" => scaling::measure_all(&benchmark)?,
        "grading" => {
            (!is_chosen("tables", only) || scaling::grading(&benchmark)?)
                && grading::check(&benchmark, only)?
        }
        "stryker" => stryker::validate(&benchmark)?,
        "operators" => operators::judge(&benchmark)?,
        other => return Err(format!("there is no check `{other}`").into()),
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
