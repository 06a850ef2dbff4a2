//! Which files of a Python project are its sources, which its tests, and which neither.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::subject::config::Config;
use crate::subject::{is_build_output, repository};

pub const MANIFEST: &str = "pyproject.toml";
pub const MANIFESTS: [&str; 3] = [MANIFEST, "setup.py", "setup.cfg"];
/// Folders from which packages are imported, unless they are packages themselves.
const IMPORT_FOLDERS: [&str; 3] = ["src", "lib", "python"];
pub const TEST_FOLDERS: [&str; 2] = ["test", "tests"];
/// At the top of a project, these hold no code that its users run.
const TOOLING: [&str; 20] = [
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "testing",
    "dodo.py",
    "fabfile.py",
    "hatch_build.py",
    "manage.py",
    "noxfile.py",
    "runtests.py",
    "setup.py",
    "toxfile.py",
    "versioneer.py",
];

pub struct Files {
    /// Every module, by its path from the project's folder, in order.
    all: Vec<String>,
}

pub fn is_project(root: &Path) -> bool {
    let has_modules = |folder: &Path| modules(folder, 2).next().is_some();
    MANIFESTS.iter().any(|name| root.join(name).is_file())
        || has_modules(root)
        || has_modules(&root.join("src"))
}

/// Whether a project is Python's, though it has this many files of another language.
pub fn outweighs(root: &Path, others: usize) -> bool {
    let Files { all } = Files::under(root);
    MANIFESTS.iter().any(|name| root.join(name).is_file())
        || all.len() >= others
        || all
            .iter()
            .any(|file| file_name(file).starts_with("test") || is_named_for_pytest(file))
}

/// Environments and caches, which are no part of a project.
pub fn is_left_out(path: &Path) -> bool {
    ["__pycache__", ".hypothesis", ".tox", ".nox"]
        .iter()
        .any(|name| path.ends_with(name))
        || ["pyvenv.cfg", "conda-meta"]
            .iter()
            .any(|sign| path.join(sign).exists())
}

/// What pytest reads from the folders above a project that is part of a repository.
pub fn settings_above(root: &Path) -> Vec<PathBuf> {
    let top = repository(root).unwrap_or(root);
    let above = root
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top));
    let names = [
        "pytest.ini",
        "pytest.toml",
        "pyproject.toml",
        "tox.ini",
        "setup.cfg",
        "conftest.py",
    ];
    let files = above.flat_map(|folder| names.map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).collect()
}

fn modules(root: &Path, depth: usize) -> impl Iterator<Item = String> {
    let walk = WalkDir::new(root)
        .max_depth(depth)
        .into_iter()
        .filter_entry(|entry| {
            let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
            let is_foreign =
                name.starts_with('.') || name == "node_modules" || name == "site-packages";
            entry.depth() == 0 || !(is_foreign || is_left_out(path) || is_build_output(path))
        });
    let files = walk.flatten().filter(|entry| entry.path().is_file());
    let names = files
        .filter_map(move |file| Some(file.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    names.filter(|name| name.ends_with(".py"))
}

fn file_name(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}

fn is_named_for_pytest(file: &str) -> bool {
    file_name(file).starts_with("test_") || file.ends_with("_test.py")
}

pub fn is_test(file: &str) -> bool {
    let is_for_tests = |part: &str| TEST_FOLDERS.contains(&part.trim_end_matches(".py"));
    is_named_for_pytest(file)
        || file_name(file) == "conftest.py"
        || file.split('/').any(is_for_tests)
}

impl Files {
    pub fn under(root: &Path) -> Files {
        Files {
            all: modules(root, usize::MAX).sorted().collect(),
        }
    }

    fn is_package(&self, folder: &str) -> bool {
        let own = Path::new(folder).join("__init__.py");
        self.all
            .binary_search_by(|file| file.as_str().cmp(&own.to_string_lossy()))
            .is_ok()
    }

    /// Those that may get faults. `sources` in seed.toml may name tooling too.
    pub fn sources<'a>(&'a self, config: &'a Config) -> impl Iterator<Item = &'a String> {
        let is_tooling = |file: &str| TOOLING.contains(&file.split('/').next().unwrap_or(file));
        self.all.iter().filter(move |file| {
            config.admits(file) && !is_test(file) && (config.sources.is_some() || !is_tooling(file))
        })
    }

    /// The test files to name to the framework: none if pytest finds them by itself.
    pub fn tests(&self, has_pytest: bool) -> Vec<&String> {
        if has_pytest && self.all.iter().any(|file| is_named_for_pytest(file)) {
            return Vec::new();
        }
        let is_test =
            |file: &&String| file_name(file).starts_with("test") || is_named_for_pytest(file);
        self.all
            .iter()
            .filter(is_test)
            .filter(|file| !file.starts_with("build/"))
            .collect()
    }

    pub fn test_files(&self) -> impl Iterator<Item = &String> {
        self.all
            .iter()
            .filter(|file| is_test(file) && !file.starts_with("build/"))
    }

    /// The folders from which its modules are imported.
    pub fn import_path(&self, root: &Path) -> Vec<PathBuf> {
        if self.is_package("") {
            return Vec::from_iter(root.parent().map(Path::to_owned));
        }
        let has_modules = |folder: &&str| {
            self.all
                .iter()
                .any(|file| Path::new(file).starts_with(folder))
        };
        let folders = IMPORT_FOLDERS
            .into_iter()
            .filter(|folder| has_modules(folder) && !self.is_package(folder));
        folders
            .map(|folder| root.join(folder))
            .chain([root.to_owned()])
            .collect()
    }

    /// The folders of its outermost packages.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        let folders = self
            .all
            .iter()
            .filter_map(|file| file.strip_suffix("/__init__.py"));
        folders
            .filter(|folder| !self.is_package(folder.rsplit_once('/').map_or("", |parts| parts.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: &str) -> Files {
        Files {
            all: names.split(' ').map(str::to_owned).sorted().collect(),
        }
    }

    #[test]
    fn tests_and_tooling_are_no_sources() {
        let files = files(
            "setup.py conftest.py docs/conf.py tests/util.py tests.py p/__init__.py p/build/a.py p/a_test.py p/testing.py p/tests/x.py",
        );
        assert_eq!(
            files.sources(&Config::default()).join(" "),
            "p/__init__.py p/build/a.py p/testing.py"
        );
    }

    #[test]
    fn a_folder_is_on_the_path_unless_it_is_a_package() {
        let path = |names| files(names).import_path(Path::new("/a/b"));
        assert_eq!(
            path("src/p/__init__.py lib/__init__.py"),
            ["/a/b/src", "/a/b"].map(PathBuf::from)
        );
        assert_eq!(path("__init__.py"), [PathBuf::from("/a")]);
    }
}
