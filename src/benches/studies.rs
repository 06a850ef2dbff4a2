//! What a study of 30 seeds costs, against judging every fault of its subject.

use std::fs;
use std::process::{Command, Stdio};

use crate::measure::{Benchmark, measure};
use crate::{Result, is_chosen, results};

const SUBJECTS: [&str; 5] = [
    "terpcalc",
    "terppaint",
    "terppresent",
    "terpspreadsheet",
    "terpword",
];

pub fn compare(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Subject | Faults | Drawn by 30 seeds | `--count all` | Study | Ratio |\n|---|---|---|---|---|---|"
    );
    for app in SUBJECTS.into_iter().filter(|app| is_chosen(app, only)) {
        fs::write(
            benchmark.folder.join("study.toml"),
            format!("apps = ['{app}']\ncount = 20\nseeds = 30"),
        )?;
        let (out, mut study) = (format!("{app}-study"), Command::new(&benchmark.seed));
        let study = measure(
            study
                .args(["study", "study.toml", "--out", &out])
                .current_dir(&benchmark.folder)
                .stdout(Stdio::null()),
        )?;
        if study.code != Some(0) {
            return Ok(false);
        }
        let all = benchmark.seed(app.as_ref(), app, "--count all")?;
        let drawn =
            &results::summary(&benchmark.folder.join(out))?["subjects"][0]["distinct_faults"];
        let faults = results::faults(&benchmark.folder.join(app))?.len();
        println!(
            "| {app} | {faults} | {drawn} | {:.0} s | {:.0} s | {:.2} |",
            all.cpu,
            study.cpu,
            study.cpu / all.cpu
        );
    }
    Ok(true)
}
