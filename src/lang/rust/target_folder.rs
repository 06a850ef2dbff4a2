//! Cargo's `target` folder, in which tests keep files too.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::subject::BuildOutput;

/// Build output goes where cargo would put it, since tests look for it there.
pub const TARGET: &str = "target";

pub fn of(workspace_root: &Path) -> BuildOutput {
    BuildOutput {
        folder: workspace_root.join(TARGET),
        is_cache,
    }
}

/// Whether the path is cargo's own. Nothing in `CARGO_TARGET_TMPDIR` is.
fn is_cache(target: &Path, path: &Path) -> bool {
    let inside = path.strip_prefix(target).unwrap_or(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if inside.iter().take(2).any(|part| part == "tmp") {
        false
    } else if path.with_file_name(".cargo-lock").exists() {
        // This is the folder of a profile, such as `debug`.
        let is_program = path
            .metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o100 != 0);
        let ending = path.extension().and_then(|ending| ending.to_str());
        is_program
            || name.starts_with('.')
            || matches!(&*name, "build" | "deps" | "examples" | "incremental")
            || matches!(ending, Some("a" | "d" | "dylib" | "rlib" | "rmeta" | "so"))
    } else {
        // Tools such as trybuild have a `target` of their own in this one.
        matches!(&*name, ".rustc_info.json" | ".future-incompat-report.json")
            || path.join(".rustc_info.json").exists()
    }
}
