//! Which files of a PHP project are its sources, and which files elsewhere are twins of them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use crate::lang::walk;
use crate::subject::config::Config;

pub const MANIFEST: &str = "composer.json";
pub const VENDOR: &str = "vendor";
/// Deep enough for `src/Package/Class.php`, and no walk through a whole home folder.
const DEPTH_OF_SIGNS: usize = 3;
/// At the top of a project, these hold no code that its users run.
const TOOLING: [&str; 12] = [
    "benchmark",
    "benchmarks",
    "build",
    "doc",
    "docs",
    "example",
    "examples",
    "storage",
    "stubs",
    "var",
    "ecs.php",
    "rector.php",
];

pub fn is_project(root: &Path) -> bool {
    root.join(MANIFEST).is_file() || scripts(root, DEPTH_OF_SIGNS).next().is_some()
}

pub fn is_left_out(path: &Path) -> bool {
    path.ends_with(".phpunit.cache") || path.ends_with(".phpunit.result.cache")
}

/// The project's own `.php` files, tests included, by their paths from `root` and in order.
pub fn sources(root: &Path) -> impl Iterator<Item = String> {
    scripts(root, usize::MAX)
}

fn scripts(root: &Path, depth: usize) -> impl Iterator<Item = String> {
    let files = walk::ending_in("php", root, depth, |path| path.ends_with(VENDOR));
    files.filter_map(move |file| Some(file.strip_prefix(root).ok()?.to_str()?.to_owned()))
}

/// `sources` in seed.toml may name tooling too. A Blade template is not run as it stands.
pub fn may_get_faults(file: &str, config: &Config) -> bool {
    let is_for_tests = |folder: &str| ["test", "tests"].contains(&&*folder.to_lowercase());
    let is_tooling = TOOLING.contains(&file.split('/').next().unwrap_or(file));
    let endings = ["Test.php", "TestCase.php", ".blade.php"];
    config.admits(file)
        && !file.split('/').any(is_for_tests)
        && !endings.iter().any(|ending| file.ends_with(ending))
        && (config.sources.is_some() || !is_tooling)
}

/// A source that the tests never load, with the file that they load in its place. `root` is the
/// working copy of the user's folder, `original`.
pub fn hidden<'a>(
    mut sources: impl Iterator<Item = &'a str>,
    loaded: &HashSet<PathBuf>,
    [root, original]: [&Path; 2],
) -> Option<(&'a str, PathBuf)> {
    let is_foreign = |path: &&PathBuf| {
        (path.strip_prefix(root).ok()).is_none_or(|own| own.iter().any(|part| part == VENDOR))
    };
    let foreign = loaded.iter().filter(is_foreign).sorted();
    let by_name = foreign.into_group_map_by(|path| path.file_name());
    sources.find_map(|file| {
        let own = root.join(file);
        let alike = by_name.get(&Path::new(file).file_name());
        let mut alike = alike.filter(|_| !loaded.contains(&own))?.iter();
        let twin = alike.find(|other| ***other == original.join(file) || are_twins(&own, other))?;
        Some((file, twin.to_path_buf()))
    })
}

/// Whether two files of one name declare the same things, though perhaps in other versions.
pub fn are_twins(one: &Path, other: &Path) -> bool {
    static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = "namespace|function|class|trait|enum";
        Regex::new(&format!(
            r"(?m)^(?:<\?php +)?(?:(?:final|abstract|readonly) +)*(?:{keyword}) +([\w\\]+)"
        ))
        .expect("a valid pattern")
    });
    let declared = |path: &Path| {
        let text = fs::read(path).unwrap_or_default();
        let names = DECLARED.captures_iter(&text).take(2);
        Vec::from_iter(names.map(|found| found[1].to_vec()))
    };
    let others = declared(other);
    !others.is_empty() && declared(one) == others
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_tooling_are_no_sources() {
        let files = "index.php rector.php docs/a.php src/docs/a.php src/Tests/A.php src/ATest.php src/Contest.php a.blade.php";
        let is_source = |file: &&str| may_get_faults(file, &Config::default());
        assert_eq!(
            files.split(' ').filter(is_source).join(" "),
            "index.php src/docs/a.php src/Contest.php"
        );
    }
}
