//! `seed cover` against PICT: rows and processor time on a list of models.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::Result;
use crate::measure::{Benchmark, Cost, measure};

/// A row of `sizes.tsv`.
#[derive(Deserialize)]
struct Case {
    model: String,
    t: u32,
    best_known: usize,
    tca: usize,
}

/// Rows and cost of PICT, of `seed` at the lowest effort, and of `seed` at the default.
type Outcomes = [(usize, Cost); 3];

/// Every case of the first `sizes.tsv` in `folders`.
pub fn compare(benchmark: &Benchmark, folders: &[String]) -> Result<bool> {
    let mut list = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(find(folders, "sizes.tsv")?)?;
    let cases: Vec<Case> = list.deserialize().collect::<csv::Result<_>>()?;
    println!(
        "| Model | t | Best known | TCA | PICT | `--effort 0` | `seed` | PICT s | `seed` s |\n{}|",
        "|---".repeat(9)
    );
    let (mut sizes, mut seconds) = (Vec::new(), [0.0; 3]);
    for Case {
        model,
        t,
        best_known,
        tca,
    } in cases
    {
        let outcomes = outcomes(benchmark, &find(folders, &format!("{model}.pict"))?, t)?;
        let [(pict, pict_cost), (quick, _), (ours, cost)] = &outcomes;
        println!(
            "| {model} | {t} | {best_known} | {tca} | {pict} | {quick} | {ours} | {:.2} | {:.2} |",
            pict_cost.cpu, cost.cpu
        );
        sizes.push([best_known, tca, *pict, *quick, *ours]);
        seconds
            .iter_mut()
            .zip(&outcomes)
            .for_each(|(sum, (_, cost))| *sum += cost.cpu);
    }
    let [_, tca, pict, quick, ours] = std::array::from_fn(|at| {
        let logarithms = sizes
            .iter()
            .map(|sizes| (sizes[at] as f64 / sizes[0] as f64).ln());
        (logarithms.sum::<f64>() / sizes.len() as f64).exp()
    });
    println!(
        "| Geometric mean, against best known | | 1 | {tca:.3} | {pict:.3} | {quick:.3} | {ours:.3} | | |\n"
    );
    let reached = sizes.iter().filter(|[best, .., ours]| ours <= best).count();
    let larger = sizes
        .iter()
        .filter(|[.., pict, _, ours]| ours > pict)
        .count();
    println!(
        "{reached} of {} reach the best known size, and {larger} are larger than PICT's.",
        sizes.len()
    );
    let [pict, quick, ours] = seconds;
    println!(
        "PICT took {pict:.1} s; `seed` {:.2} times that, and {:.2} times at `--effort 0`.",
        ours / pict,
        quick / pict
    );
    Ok(larger == 0)
}

/// The two widest constrained models at strength 3, on which PICT takes minutes.
pub fn compare_large(benchmark: &Benchmark, folders: &[String]) -> Result<bool> {
    println!(
        "| Model | Tool | Rows | Seconds | Against PICT | MB |\n{}|",
        "|---".repeat(6)
    );
    let mut is_smaller = true;
    for model in ["gcc", "apache"] {
        let outcomes = outcomes(benchmark, &find(folders, &format!("{model}.pict"))?, 3)?;
        for (tool, (rows, cost)) in ["PICT", "`seed --effort 0`", "`seed`"]
            .iter()
            .zip(&outcomes)
        {
            let ratio = cost.cpu / outcomes[0].1.cpu;
            println!(
                "| {model} | {tool} | {rows} | {:.1} | {ratio:.3} | {} |",
                cost.cpu, cost.memory
            );
        }
        is_smaller &= outcomes[2].0 <= outcomes[0].0;
    }
    Ok(is_smaller)
}

fn find(folders: &[String], name: &str) -> Result<PathBuf> {
    let found = folders
        .iter()
        .map(|folder| Path::new(folder).join(name))
        .find(|path| path.is_file());
    Ok(found.ok_or(format!("no folder in MODELS holds {name}"))?)
}

/// Each suite must pass `seed cover --check`; that PICT's do is a test of the check.
fn outcomes(benchmark: &Benchmark, model: &Path, strength: u32) -> Result<Outcomes> {
    let order = format!("/o:{strength}");
    let seed = |flags: &[&str]| {
        let mut command = Command::new(&benchmark.seed);
        command.arg("cover").arg(model).arg(&order).args(flags);
        command
    };
    let mut pict = Command::new("pict");
    pict.arg(model).arg(&order);
    let run = |tool: &str, mut command: Command| -> Result<(usize, Cost)> {
        let name = model.file_stem().unwrap_or_default().display();
        let suite = benchmark
            .folder
            .join(format!("{name}-{strength}-{tool}.tsv"));
        command
            .stdout(fs::File::create(&suite)?)
            .stderr(fs::File::create(suite.with_extension("log"))?);
        let cost = measure(&mut command).map_err(|why| format!("{tool} did not start: {why}"))?;
        if cost.code != Some(0) || !seed(&["--check"]).arg(&suite).output()?.status.success() {
            return Err(format!("{} is no valid suite", suite.display()).into());
        }
        Ok((fs::read_to_string(&suite)?.lines().count() - 1, cost))
    };
    Ok([
        run("pict", pict)?,
        run("quick", seed(&["--effort", "0"]))?,
        run("seed", seed(&[]))?,
    ])
}
