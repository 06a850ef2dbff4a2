//! The command line as it was typed, from which the next command is suggested.

use std::ffi::OsString;
use std::path::Path;

use itertools::Itertools;

/// The same command, on every fault.
pub fn with_all_faults() -> String {
    let typed = Vec::from_iter(std::env::args_os().map(lossy));
    for_a_shell(with_count_all(&typed))
}

pub fn show(run: &Path, fault: &str) -> String {
    // As typed, since a build that is not installed is not on the PATH.
    let program = std::env::args_os().next().map_or("seed".into(), lossy);
    for_a_shell([&program, "show", &run.to_string_lossy(), fault])
}

fn lossy(word: OsString) -> String {
    word.to_string_lossy().into_owned()
}

fn with_count_all(typed: &[String]) -> Vec<&str> {
    let (mut words, mut kept) = (typed.iter(), Vec::new());
    while let Some(word) = words.next() {
        if word == "--count" {
            words.next();
        } else if !word.starts_with("--count=") {
            kept.push(word.as_str());
        }
    }
    kept.extend(["--count", "all"]);
    kept
}

fn for_a_shell<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    // Quoting fails only on a zero byte, which no argument can hold.
    let quoted = |word| shlex::try_quote(word).unwrap_or_default();
    words.into_iter().map(quoted).join(" ")
}
