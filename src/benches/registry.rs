//! Published crates, as cargo downloads them.

#[path = "../lang/rust/package/getter.rs"]
mod getter;

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

/// Unpacks a crate into a new folder under `into`.
pub fn fetch(name: &str, version: &str, into: &Path) -> Result<PathBuf> {
    let asking = tempfile::tempdir_in(into)?;
    let manifest = getter::manifest(name, version);
    fs::write(asking.path().join("Cargo.toml"), manifest)?;
    let metadata = cargo_metadata::MetadataCommand::new()
        .current_dir(asking.path())
        .exec()?;
    let source =
        getter::folder(&metadata, name, version).ok_or(format!("cargo did not fetch {name}"))?;
    let folder = into.join(format!("{name}-{version}"));
    duct::cmd!("cp", "-R", source, &folder).run()?;
    Ok(folder)
}
