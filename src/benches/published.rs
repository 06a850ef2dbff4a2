//! Every fault of three published crates: the verdicts against `patch` and `cargo test`, and the
//! cost against the rewrite engine.

use std::path::Path;

use crate::measure::{Benchmark, cpu_of_children};
use crate::results::{self, Fault};
use crate::{Result, is_chosen, registry};

const CRATES: [(&str, &str); 3] = [
    ("strsim", "0.11.1"),
    ("semver", "1.0.28"),
    ("humantime", "2.4.0"),
];
const PATCHED: usize = 100;
const REWRITTEN: usize = 41;
/// Far more than any of these suites takes, doctests and all.
const HANG_SECONDS: &str = "15";

pub fn check(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Crate | Faults | Same verdict as `cargo test` | CPU a fault: switch | rewrite | ratio | `cargo test` |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut has_passed = true;
    for (name, version) in CRATES.into_iter().filter(|(name, _)| is_chosen(name, only)) {
        let root = registry::fetch(name, version, &benchmark.folder)?;
        let switch = benchmark.seed(&root, name, "--count all")?;
        let run = benchmark.folder.join(name);
        let faults = results::faults(&run)?;
        // Rewriting is sampled, so its set-up is spread over all the faults, as the switch's is.
        let set_up = benchmark.seed(
            &root,
            &format!("{name}-set-up"),
            "--engine rewrite --count 1",
        )?;
        let sample = benchmark.seed(
            &root,
            &format!("{name}-rewrite"),
            &format!("--engine rewrite --count {REWRITTEN}"),
        )?;
        let rewrite =
            (sample.cpu - set_up.cpu) / (REWRITTEN - 1) as f64 + set_up.cpu / faults.len() as f64;
        for (id, tests) in
            results::differing_cells(&run, &benchmark.folder.join(format!("{name}-rewrite")))?
        {
            eprintln!("{name} {id}: the engines differ on {}", tests.join(", "));
        }
        let (agreeing, by_hand) = patch_and_test(&root, &run, &faults)?;
        has_passed &= agreeing == PATCHED;
        let switch = switch.cpu / faults.len() as f64;
        println!(
            "| {name} {version} | {} | {agreeing} of {PATCHED} | {:.0} ms | {:.0} ms | {:.1} | {:.0} ms |",
            faults.len(),
            1e3 * switch,
            1e3 * rewrite,
            rewrite / switch,
            1e3 * by_hand
        );
    }
    Ok(has_passed)
}

/// How many of an even sample get the same verdict without `seed`, and the CPU that each takes.
fn patch_and_test(root: &Path, run: &Path, faults: &[Fault]) -> Result<(usize, f64)> {
    let succeeds = |command: duct::Expression| -> Result<bool> {
        let command = command
            .dir(root)
            .env("RUSTFLAGS", "--cap-lints=warn")
            .env("CARGO_PROFILE_DEV_DEBUG", "0");
        let quiet = command
            .env_remove("RUST_BACKTRACE")
            .stdout_null()
            .stderr_null();
        Ok(quiet.unchecked().run()?.status.success())
    };
    let builds = || succeeds(duct::cmd!("cargo", "test", "--no-run"));
    // A fault that allocates without end must not take the machine with it.
    let passes = || {
        succeeds(duct::cmd!(
            "prlimit",
            "--data=4000000000",
            "timeout",
            "--signal=KILL",
            HANG_SECONDS,
            "cargo",
            "test"
        ))
    };
    if !(builds()? && passes()?) {
        return Err(format!("{} fails its own tests", root.display()).into());
    }
    let (cpu_before, mut agreeing) = (cpu_of_children(), 0);
    for fault in (0..PATCHED).map(|at| &faults[at * faults.len() / PATCHED]) {
        let diff = run.join(format!("diffs/{}.diff", fault.id));
        duct::cmd!("patch", "-p1", "--silent", "--input", &diff)
            .dir(root)
            .run()?;
        let found = if !builds()? {
            "does not build"
        } else if passes()? {
            "passes"
        } else {
            "fails"
        };
        duct::cmd!("patch", "-p1", "--silent", "--reverse", "--input", &diff)
            .dir(root)
            .run()?;
        match (fault.status.as_str(), found) {
            ("detected", "fails") | ("survived" | "unreached", "passes") => agreeing += 1,
            (status, _) => eprintln!("{} is {status}, but `cargo test` {found}", diff.display()),
        }
    }
    Ok((agreeing, (cpu_of_children() - cpu_before) / PATCHED as f64))
}
