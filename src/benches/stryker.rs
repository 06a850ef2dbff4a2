//! `mutation-report.json` against the schema that Stryker publishes on npm.

use std::path::Path;

use crate::measure::Benchmark;
use crate::{Result, registry};

const PACKAGES: [&str; 3] = [
    "mutation-testing-report-schema@3.9.0",
    "ajv-cli@5.0.0",
    "ajv-formats@2.1.1",
];
const SCHEMA: &str =
    "node_modules/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json";

pub fn validate(benchmark: &Benchmark) -> Result<bool> {
    let folder = &benchmark.folder;
    duct::cmd(
        "npm",
        ["install", "--silent", "--prefix=."]
            .iter()
            .chain(&PACKAGES),
    )
    .dir(folder)
    .run()?;
    let own_tests = registry::fetch("shell-words", "1.1.1", folder)?;
    benchmark.seed(Path::new("terpcalc"), "run-of-a-unit", "--count 60")?;
    benchmark.seed(&own_tests, "run-of-own-tests", "--count all")?;
    benchmark.seed(&own_tests, "run-to-first-kill", "--first-kill")?;
    let reports = "run-*/mutation-report.json";
    let validator = duct::cmd!(
        "npx",
        "ajv",
        "validate",
        "-c",
        "ajv-formats",
        "--strict=false",
        "-s",
        SCHEMA,
        "-d",
        reports
    );
    Ok(validator.dir(folder).unchecked().run()?.status.success())
}
