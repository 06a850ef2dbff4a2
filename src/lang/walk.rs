//! Finds a project's source files by their ending.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::subject::is_build_output;

/// In the order of their names. `is_left_out` picks what the language's own tools have built.
pub fn ending_in(
    ending: &'static str,
    root: &Path,
    depth: usize,
    is_left_out: fn(&Path) -> bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(root)
        .max_depth(depth)
        .sort_by(|a, b| a.file_name().cmp(b.file_name()));
    let walk = walk.into_iter().filter_entry(move |entry| {
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        let is_foreign = name.starts_with('.') || name == "node_modules";
        entry.depth() == 0 || !(is_foreign || is_left_out(path) || is_build_output(path))
    });
    let paths = walk.flatten().map(walkdir::DirEntry::into_path);
    paths.filter(move |path| path.extension() == Some(ending.as_ref()) && path.is_file())
}
