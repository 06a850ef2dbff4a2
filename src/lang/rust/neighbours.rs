//! What a cargo project needs from outside its workspace and its path dependencies.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;
use walkdir::WalkDir;

use super::project::CargoProject;
use crate::subject::{Tree, repository, resolved};

/// The files that configure the project's build, and whatever they name, short of a folder above it.
pub fn settings(project: &CargoProject) -> Vec<PathBuf> {
    let root = &project.workspace_root;
    let named = project
        .config
        .named
        .iter()
        .filter(|path| !root.starts_with(path));
    settings_above(root)
        .into_iter()
        .chain(named.cloned())
        .collect()
}

/// Settings that cargo and rustup find by looking upwards from a workspace.
pub fn settings_above(workspace_root: &Path) -> Vec<PathBuf> {
    let names = [
        ".cargo/config.toml",
        ".cargo/config",
        "rust-toolchain.toml",
        "rust-toolchain",
    ];
    // Cargo reads its home wherever it runs, and would join the lists in a second copy.
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let above = workspace_root.ancestors().skip(1);
    let files = above.flat_map(|folder| names.map(|name| folder.join(name)));
    files
        .filter(|file| file.is_file() && file.parent() != home.as_deref())
        .collect()
}

/// What string literals such as `"../../data/table.csv"` in the copied `folder` name outside it.
/// Unless the compiler includes it, only the folder's repository, or else its parent, is searched: such
/// a literal may be a mere test input.
pub fn named_in_sources(copy: &Tree, folder: &Path) -> BTreeSet<PathBuf> {
    static UPWARD: LazyLock<Regex> = LazyLock::new(|| {
        let in_macro = r#"include(?:_str|_bytes)?!\s*[(\[{][^;"]*(?:"CARGO_MANIFEST_DIR"[^;"]*)?"#;
        let literal = r#""(?:\{\w*\})?\.?/?(?<path>\.\./[^"\n{]*)"#;
        Regex::new(&format!(
            r"(?<included>{in_macro}|#\[path\s*=\s*)?{literal}"
        ))
        .expect("a valid pattern")
    });
    let bound = repository(folder)
        .filter(|top| *top != folder)
        .or(folder.parent());
    let bound = bound.filter(|bound| bound.parent().is_some());
    let files = WalkDir::new(copy.path_of(folder)).into_iter().flatten();
    let mut named = BTreeSet::new();
    for file in files.filter(|file| file.path().extension().is_some_and(|e| e == "rs")) {
        let original = copy.original_of(file.path()).unwrap_or_default();
        let package = original
            .ancestors()
            .find(|above| above.join("Cargo.toml").is_file());
        for found in UPWARD.captures_iter(&fs::read(file.path()).unwrap_or_default()) {
            let relative = String::from_utf8_lossy(&found["path"]);
            let starts = original.parent().into_iter().chain(package);
            named.extend(
                starts
                    .map(|start| resolved(&start.join(&*relative)))
                    .filter(|path| {
                        bound.is_some_and(|bound| path.starts_with(bound))
                            || (found.name("included").is_some() && path.is_file())
                    }),
            );
        }
    }
    named.retain(|path| !path.starts_with(folder) && !folder.starts_with(path) && path.exists());
    named
}
