//! `seed` on a published PHP library, as Debian has its source: its verdicts beside `patch` and plain PHPUnit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::measure::{Benchmark, measure, succeed};
use crate::{Result, registry, results};

const PACKAGE: &str = "php-doctrine-inflector";
/// Nearly all of its sites are words in tables, so half of the faults are drawn from the other classes.
const DRAWS: [(&str, &str); 2] = [
    ("strings", "12"),
    ("others", "1,2,3,4,5,6,7,8,9,10,11,13,14,15,16,17,18"),
];

fn fails_with(benchmark: &Benchmark, library: &Path, patch: Option<&Path>) -> Result<bool> {
    let copy = benchmark.copy(library, "patched")?;
    if let Some(patch) = patch {
        let mut command = Command::new("patch");
        command.args(["-p1", "--fuzz=0", "-i"]).arg(patch);
        succeed(command.current_dir(&copy))?;
    }
    let mut phpunit = Command::new("timeout");
    phpunit
        .args(
            "-s KILL 30 prlimit --as=4000000000 phpunit --bootstrap vendor/autoload.php".split(' '),
        )
        .current_dir(&copy)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok(measure(&mut phpunit)?.code != Some(0))
}

fn fetch(benchmark: &Benchmark) -> Result<PathBuf> {
    let library = registry::debian_source(PACKAGE, &benchmark.folder)?;
    let mut composer = Command::new("composer");
    composer.args("dump-autoload --dev --no-plugins --no-scripts --no-interaction".split(' '));
    succeed(composer.current_dir(&library)).map(|_| library)
}

pub fn check_verdicts(benchmark: &Benchmark) -> Result<bool> {
    let library = fetch(benchmark)?;
    if fails_with(benchmark, &library, None)? {
        return Err(format!("the tests of {PACKAGE} fail with no fault").into());
    }
    results::print_verdicts_header("PHPUnit");
    let (patch, mut are_equal) = (benchmark.folder.join("fault.diff"), true);
    for (run, classes) in DRAWS {
        let flags = format!("--seed 1 --count 50 --classes {classes}");
        benchmark.seed(&library, run, &flags)?;
        let (faults, mut differing) = (results::faults(&benchmark.folder.join(run))?, Vec::new());
        for fault in &faults {
            let mut show = Command::new(&benchmark.seed);
            show.args(["show", run, &fault.id]);
            fs::write(&patch, succeed(show.current_dir(&benchmark.folder))?)?;
            if fails_with(benchmark, &library, Some(&patch))? != (fault.status == "detected") {
                differing.push(format!("{} ({})", fault.id, fault.status));
            }
        }
        results::print_verdicts(&format!("{PACKAGE}, {run}"), &faults, &differing);
        are_equal &= differing.is_empty();
    }
    Ok(are_equal)
}
