//! The files of a C project, as far as they can be told without building it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::compiler::DATABASE;
use crate::lang::walk;

pub const CMAKE_LISTS: &str = "CMakeLists.txt";
pub const CTEST_LIST: &str = "CTestTestfile.cmake";
const CMAKE_CACHE: &str = "CMakeCache.txt";

/// `has_build` says that `seed.toml` has a `build` command.
pub fn is_project(root: &Path, has_build: bool) -> bool {
    let signs = [CMAKE_LISTS, DATABASE, "Makefile"];
    (has_build || signs.iter().any(|name| root.join(name).is_file()))
        && sources(root).next().is_some()
}

/// What CMake has made. It names the user's own folder, so a build or a test from it would go there.
pub fn is_left_out(path: &Path) -> bool {
    let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    is_named(&[CMAKE_CACHE, "CMakeFiles", CTEST_LIST])
        || (is_named(&["Makefile", "build.ninja"]) && path.with_file_name("CMakeFiles").is_dir())
        || path.join(CMAKE_CACHE).is_file()
}

pub fn is_source(file: &str) -> bool {
    file.ends_with(".c") || file.ends_with(".h")
}

pub fn sources(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk::ending_in("c", root, usize::MAX, is_left_out)
}

/// Whether the name is that of a test, or of other code that the project's users do not run.
pub fn is_test(file: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let folders = r"(^|/)(t|tests?|testing|testsuite|examples?|bench(es|marks?)?|fuzz\w*|third[-_]party|vendor)/";
        let files = r"(^|/)(tests?|tests?[-_][^/]*|check_[^/]*|[^/]*[-_]tests?)\.[ch]$";
        Regex::new(&format!("(?i){folders}|{files}")).expect("a valid pattern")
    });
    NAME.is_match(file)
}
