//! Published crates of many shapes, unchanged: a sample of each is judged, and audited.

use std::fs;
use std::path::{Path, PathBuf};

use crate::measure::Benchmark;
use crate::{Result, is_chosen, registry, results};

const FLAGS: &str = "--count 200 --audit 30";

/// A name, its version, and what is special about it.
const CRATES: [(&str, &str, &str); 14] = [
    ("adler2", "2.0.1", "`no_std`, arithmetic"),
    ("shell-words", "1.1.1", "a state machine"),
    ("heck", "0.5.0", "tests made by macros"),
    ("version_check", "0.9.5", "edition 2015"),
    ("httpdate", "1.0.4", "benchmark dependencies"),
    ("shlex", "2.0.1", "`unsafe`, bytes"),
    ("pico-args", "0.5.0", "features that are off"),
    ("lexopt", "0.3.2", "code for other platforms"),
    ("rustc-demangle", "0.1.28", "`no_std`, deep recursion"),
    ("xmlparser", "0.13.6", "`no_std`, many tests"),
    ("target-lexicon", "0.13.6", "a build script"),
    ("num-rational", "0.4.2", "heavy macros, generics"),
    ("piper", "0.2.5", "async, threads"),
    ("regex-syntax", "0.8.12", "large"),
];
/// Publishing flattens a workspace, so these two are put back under one root.
const MEMBERS: [(&str, &str); 2] = [("vte", "0.15.0"), ("utf8parse", "0.2.2")];
const WORKSPACE: &str = "workspace";

pub fn check(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    println!(
        "| Crate | Shape | Lines | Tests | Faults | Detected | Survived | Unreached | Rebuilt | Audited | Differ | Unexplained |"
    );
    println!("{}|", "|---".repeat(12));
    let mut has_passed = true;
    for (name, version, shape) in CRATES
        .into_iter()
        .filter(|(name, ..)| is_chosen(name, only))
    {
        let root = registry::fetch(name, version, &benchmark.folder)?;
        has_passed &= row(
            benchmark,
            &root,
            name,
            &format!("{name} {version} | {shape}"),
        )?;
    }
    if is_chosen(WORKSPACE, only) {
        let members = MEMBERS
            .map(|(name, version)| format!("{name} {version}"))
            .join(", ");
        let root = workspace(&benchmark.folder)?;
        has_passed &= row(
            benchmark,
            &root,
            WORKSPACE,
            &format!("{members} | a virtual workspace"),
        )?;
    }
    Ok(has_passed)
}

fn workspace(into: &Path) -> Result<PathBuf> {
    let root = into.join("members");
    fs::create_dir(&root)?;
    let mut manifest =
        "[workspace]\nresolver = '2'\nmembers = ['*-*']\n[patch.crates-io]\n".to_owned();
    for (name, version) in MEMBERS {
        registry::fetch(name, version, &root)?;
        manifest += &format!("{name}.path = '{name}-{version}'\n");
    }
    fs::write(root.join("Cargo.toml"), manifest)?;
    Ok(root)
}

fn row(benchmark: &Benchmark, root: &Path, out: &str, title: &str) -> Result<bool> {
    let cost = benchmark.try_seed(root, out, FLAGS)?;
    eprintln!("{out}: {:.0} s of CPU, {} MB", cost.cpu, cost.memory);
    let Ok(summary) = results::summary(&benchmark.folder.join(out)) else {
        println!("| {title} | failed; see {out}.log |");
        return Ok(false);
    };
    let counts = [
        "tests",
        "seeded",
        "detected",
        "survived",
        "unreached",
        "rebuilt",
    ]
    .map(|key| summary[key].to_string());
    let audit = &summary["audit"];
    let differences = audit["differences"]
        .as_array()
        .ok_or("the run has no audit")?;
    let unexplained = differences
        .iter()
        .filter(|difference| difference["is_explained"] == false)
        .count();
    println!(
        "| {title} | {} | {} | {} | {} | {unexplained} |",
        lines_of_source(root),
        counts.join(" | "),
        audit["checked"],
        differences.len()
    );
    Ok(cost.code == Some(0))
}

fn lines_of_source(root: &Path) -> usize {
    let files = walkdir::WalkDir::new(root)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|kind| kind == "rs")
            && path
                .strip_prefix(root)
                .is_ok_and(|inside| inside.iter().any(|part| part == "src"))
    };
    files
        .filter(is_source)
        .filter_map(|path| fs::read_to_string(path).ok())
        .map(|text| text.lines().count())
        .sum()
}
