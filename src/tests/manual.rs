//! Runs the commands that the manual shows, a page at a time. A block whose language is followed by
//! a name is a file. A page's `sh` blocks run inside a small crate, and must succeed. Its `console`
//! blocks start in an empty folder, and must also print what they show. A `shell` block is not run
//! here: it installs or tests `seed` itself, needs a cluster, or has a test of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::support::{Answer, Project, manifest};

const CRATE: &str = "\
pub fn share(total: u32, among: u32) -> u32 {
    let among = if among < 1 { 1 } else { among };
    total.min(among * 1000).checked_div(2).unwrap()
}
#[test]
fn halves() { assert_eq!(share(6, 2), 3); }
";

fn pages() -> Vec<(PathBuf, String)> {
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
fn the_messages_under_troubleshooting_are_in_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = walkdir::WalkDir::new(root.join("src")).into_iter();
    let files = files.filter_entry(|entry| entry.file_name() != "tests");
    let source = String::from_iter(
        files.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok()),
    );
    let page = std::fs::read_to_string(root.join("docs/troubleshooting.md")).unwrap();
    let quoted = Regex::new(r"(?m)^\| `([^`]+)` \|").unwrap();
    let messages = Vec::from_iter(quoted.captures_iter(&page).map(|row| row[1].to_owned()));
    assert!(!messages.is_empty());
    for message in messages {
        assert!(source.contains(&message), "{message}");
    }
}

/// The groups are a block's language, the name of its file, and its text.
fn blocks() -> Regex {
    Regex::new(r"(?ms)^```(\w+) ?([^\n]*)\n(.*?)^```").unwrap()
}

fn bash(script: &str, folder: &Path, project: &Project) -> Answer {
    let programs = Path::new(env!("CARGO_BIN_EXE_seed")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-o", "pipefail", "-exc", script])
        .current_dir(folder)
        .env("PATH", path)
        .env("LC_ALL", "C")
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env_remove("GITHUB_ACTIONS");
    Answer::of(&mut shell).ok()
}

#[test]
#[ignore = "slow, and needs GNU parallel"]
fn the_commands_of_the_manual_succeed() {
    for (path, text) in pages() {
        let project = Project::of(&[
            ("../my-crate/Cargo.toml", &manifest("my-crate", "")),
            ("../my-crate/src/lib.rs", CRATE),
            ("../my-crate/tests/none.rs", ""),
        ]);

        let mut script = String::new();
        for found in blocks().captures_iter(&text) {
            match (&found[1], &found[2]) {
                ("sh", _) => script += &found[3],
                (_, "") => {}
                (_, name) => project.write(&format!("../my-crate/{name}"), &found[3]),
            }
        }
        eprintln!("{}", path.display());
        bash(&script, &project.path("my-crate"), &project);
    }
}

/// A line of `…` stands for any lines.
fn is_shown(printed: &str, shown: &str) -> bool {
    let line = |line| match line {
        "…" => r"(?:.*\n)*".to_owned(),
        line => regex::escape(line) + r"\n",
    };
    let pattern = format!(r"\A{}\z", shown.lines().map(line).join(""));
    Regex::new(&pattern).unwrap().is_match(printed)
}

#[test]
fn shown_output_may_leave_out_only_the_lines_that_it_marks() {
    let printed = "a\nb.\nc\n";
    for shown in [printed, "a\n…\n", "…\nb.\n…\n"] {
        assert!(is_shown(printed, shown), "{shown}");
    }
    for shown in ["", "a\nc\n", "…\nb.\n", "a\n..\nc\n", "c\n…\na\n"] {
        assert!(!is_shown(printed, shown), "{shown}");
    }
}

/// The page, with the real output in place of any that it shows wrongly.
fn replayed(page: &str) -> String {
    let project = Project::of(&[]);
    let mut folder = project.path("app");
    let replay = |block: &Captures| {
        if !block[2].is_empty() {
            let file = folder.join(&block[2]);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, &block[3]).unwrap();
        }
        if &block[1] != "console" {
            return block[0].to_owned();
        }
        let mut replayed = String::new();
        for step in format!("\n{}", &block[3]).split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let shown = String::from_iter(shown.lines().flat_map(|line| [line, "\n"]));
            let printed = bash(command, &folder, &project).stdout;
            folder.extend(command.strip_prefix("cd "));
            let output = if is_shown(&printed, &shown) {
                shown
            } else {
                printed
            };
            replayed += &format!("$ {command}\n{output}");
        }
        format!("```console\n{replayed}```")
    };
    blocks().replace_all(page, replay).into_owned()
}

/// With `UPDATE` set, this writes the real output into the pages. `PAGE` picks those with it in
/// their name.
#[test]
#[ignore = "slow"]
fn the_tutorials_print_what_they_show() {
    let wanted = std::env::var("PAGE").unwrap_or_default();
    let mut differences = String::new();
    for (path, page) in pages() {
        if !path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .contains(&wanted)
        {
            continue;
        }
        let real = replayed(&page);
        if real != page && std::env::var_os("UPDATE").is_some() {
            std::fs::write(&path, real).unwrap();
        } else if real != page {
            let patch = diffy::create_patch(&page, &real);
            differences += &format!("{}\n{patch}", path.display());
        }
    }
    assert!(differences.is_empty(), "{differences}");
}
