//! `seed` on its own operators, with their unit tests as the pool.
//!
//! They are made a crate of their own. In place, the pool would also hold the tests of the command,
//! each of which runs `seed` for seconds.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::measure::Benchmark;

const DEPENDENCIES: [&str; 8] = [
    "blake3",
    "proc-macro2",
    "quote",
    "regex",
    "serde",
    "strsim",
    "syn",
    "thiserror",
];

pub fn judge(benchmark: &Benchmark) -> Result<bool> {
    let (checkout, root) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        benchmark.folder.join("crate"),
    );
    fs::create_dir_all(root.join("src"))?;
    duct::cmd!("cp", "-R", "operators", "src/fault.rs", root.join("src"))
        .dir(checkout)
        .run()?;
    fs::write(root.join("src/lib.rs"), "mod fault;\nmod operators;\n")?;
    let own: toml::Table = fs::read_to_string(checkout.join("Cargo.toml"))?.parse()?;
    let dependencies = DEPENDENCIES.map(|name| format!("{name} = {}\n", own["dependencies"][name]));
    let package = "[package]\nname = 'operators'\nedition = '2024'\n[dependencies]\n";
    fs::write(
        root.join("Cargo.toml"),
        package.to_owned() + &dependencies.concat(),
    )?;
    benchmark.seed(
        &root,
        "run",
        "--count all --file src/operators --first-kill",
    )?;
    print!("{}", fs::read_to_string(benchmark.folder.join("run.log"))?);
    Ok(true)
}
