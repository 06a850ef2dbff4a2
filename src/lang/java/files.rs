//! The files of a Java project, as far as they can be told without its build tool.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::lang::walk;

pub const POM: &str = "pom.xml";
pub const MANIFESTS: [&str; 5] = [
    POM,
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
];
/// Deep enough for a package such as `org.example.app`, and no walk through a whole home folder.
const DEPTH_OF_SIGNS: usize = 4;

pub fn is_project(root: &Path) -> bool {
    MANIFESTS.iter().any(|name| root.join(name).is_file())
        || ending_in("java", root, DEPTH_OF_SIGNS).next().is_some()
        || sources(&root.join("src")).next().is_some()
}

/// What Maven and Gradle have built.
pub fn is_left_out(path: &Path) -> bool {
    let is_beside = |names: &[&str]| names.iter().any(|name| path.with_file_name(name).is_file());
    (path.ends_with("target") && is_beside(&[POM]))
        || ((path.ends_with("build") || path.ends_with(".gradle"))
            && path.is_dir()
            && is_beside(&MANIFESTS[1..]))
}

/// In the order of their names.
pub fn ending_in(
    ending: &'static str,
    root: &Path,
    depth: usize,
) -> impl Iterator<Item = PathBuf> + use<> {
    walk::ending_in(ending, root, depth, is_left_out)
}

/// All but the descriptions of modules, since everything is put on the class path.
pub fn sources(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    ending_in("java", root, usize::MAX).filter(|path| !path.ends_with("module-info.java"))
}

/// The sources of a plain folder. A test may have all that it needs of JUnit from another.
pub fn tests_and_others(root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut tests, mut others): (Vec<_>, Vec<_>) =
        sources(root).partition(|file| is_test(root, file));
    let mut known = 0;
    while known < tests.len() {
        let names = tests[known..]
            .iter()
            .filter_map(|file| Some(regex::escape(file.file_stem()?.to_str()?)));
        let inherits = Regex::new(&format!(
            r"\b(extends|implements)\s+([\w.]+\s*,\s*)*({})\b",
            Vec::from_iter(names).join("|")
        ));
        known = tests.len();
        let is_heir = |file: &mut PathBuf| {
            inherits
                .as_ref()
                .is_ok_and(|own| own.is_match(&std::fs::read(file).unwrap_or_default()))
        };
        tests.extend(others.extract_if(.., is_heir));
    }
    (tests, others)
}

pub fn uses_junit(text: &[u8]) -> bool {
    static USES_JUNIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:import\s+(?:static\s+)?|@|extends\s+)(?:org\.junit|junit\.framework)\.")
            .expect("a valid pattern")
    });
    USES_JUNIT.is_match(text)
}

fn is_test(root: &Path, file: &Path) -> bool {
    let mut folders = file.strip_prefix(root).unwrap_or(file).iter();
    folders
        .any(|folder| folder.eq_ignore_ascii_case("test") || folder.eq_ignore_ascii_case("tests"))
        || uses_junit(&std::fs::read(file).unwrap_or_default())
}
