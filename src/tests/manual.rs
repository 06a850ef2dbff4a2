//! Runs the commands that the manual shows, a page at a time, inside a small crate. A block whose
//! language is followed by a name is a file. A `shell` block is not run here: it installs or
//! tests `seed` itself, needs a cluster, or has a test of its own.

use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::support::{Answer, Project, manifest};

const CRATE: &str = "\
pub fn share(total: u32, among: u32) -> u32 {
    let among = if among < 1 { 1 } else { among };
    total.min(among * 1000).checked_div(2).unwrap()
}
#[test]
fn halves() { assert_eq!(share(6, 2), 3); }
";

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths
        .filter(|path| path.extension() == Some("md".as_ref()))
        .chain([root.join("README.md"), root.join("reports/README.md")]);
    paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_link_of_the_manual_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                path.clone()
            } else {
                path.with_file_name(&found[1])
            };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has = |wanted: regex::Match| {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(
                target.exists() && found.get(2).is_none_or(has),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}

#[test]
#[ignore = "slow, and needs GNU parallel"]
fn the_commands_of_the_manual_succeed() {
    let block = Regex::new(r"(?ms)^```(\w+) ?([^\n]*)\n(.*?)^```").unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_seed")).parent().unwrap();
    for (path, text) in pages() {
        let project = Project::of(&[
            ("../my-crate/Cargo.toml", &manifest("my-crate", "")),
            ("../my-crate/src/lib.rs", CRATE),
            ("../my-crate/tests/none.rs", ""),
        ]);

        let mut script = String::new();
        for found in block.captures_iter(&text) {
            match (&found[1], &found[2]) {
                ("sh", _) => script += &found[3],
                (_, "") => {}
                (_, name) => project.write(&format!("../my-crate/{name}"), &found[3]),
            }
        }
        eprintln!("{}", path.display());
        let mut shell = Command::new("bash");
        shell
            .args(["-exc", &script])
            .current_dir(project.path("my-crate"));
        Answer::of(shell.env(
            "PATH",
            format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()),
        ))
        .ok();
    }
}
