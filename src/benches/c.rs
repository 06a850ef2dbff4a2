//! `seed` on a published C library, as Debian has its source: its verdicts beside `patch`, CMake and CTest.

use std::process::{Command, Stdio};

use crate::measure::{Benchmark, cpu_of_children, measure, succeed};
use crate::{Result, registry, results};

const PACKAGE: &str = "cjson";

pub fn check_verdicts(benchmark: &Benchmark) -> Result<bool> {
    let library = registry::debian_source(PACKAGE, &benchmark.folder)?;
    let cost = benchmark.seed(&library, "run", "--count 100 --seed 1")?;
    let run = benchmark.folder.join("run");
    let command = |words: &str| {
        let mut command = Command::new("env");
        command.args(words.split(' ')).current_dir(&library);
        command
    };
    // Warnings are turned off only after CMake has chosen its flags by them.
    succeed(&mut command("cmake -S . -B build"))?;
    succeed(&mut command("cmake -B build -DCMAKE_C_FLAGS=-w"))?;
    let passes = || -> Result<bool> {
        succeed(&mut command("cmake --build build --parallel 2"))?;
        let mut tests = command(
            "prlimit --as=4000000000 ctest --test-dir build --timeout 10 --stop-on-failure",
        );
        Ok(measure(tests.stdout(Stdio::null()).stderr(Stdio::null()))?.code == Some(0))
    };
    if !passes()? {
        return Err(format!("the tests of {PACKAGE} fail with no fault").into());
    }
    let (faults, mut differing, cpu_before) =
        (results::faults(&run)?, Vec::new(), cpu_of_children());
    for fault in &faults {
        let diff = run.join(format!("diffs/{}.diff", fault.id));
        succeed(command("patch -p1 --fuzz=0 --input").arg(&diff))?;
        if passes()? == (fault.status == "detected") {
            differing.push(format!("{} ({})", fault.id, fault.status));
        }
        succeed(command("patch -p1 --reverse --input").arg(&diff))?;
    }
    results::print_verdicts_header("CTest");
    results::print_verdicts(PACKAGE, &faults, &differing);
    let ratio = (cpu_of_children() - cpu_before) / cost.cpu;
    println!(
        "\nThat took {ratio:.0} times the CPU of seed's full matrix, {:.0} s.",
        cost.cpu
    );
    Ok(differing.is_empty())
}
