//! Published crates, as cargo downloads them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

/// Unpacks a crate into a new folder under `into`.
pub fn fetch(name: &str, version: &str, into: &Path) -> Result<PathBuf> {
    let getter = tempfile::tempdir_in(into)?;
    let manifest = format!(
        "[package]\nname = 'getter'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]\n[dependencies]\n{name} = '={version}'\n"
    );
    fs::write(getter.path().join("Cargo.toml"), manifest)?;
    let metadata = cargo_metadata::MetadataCommand::new()
        .current_dir(getter.path())
        .exec()?;
    let package = metadata
        .packages
        .iter()
        .find(|p| p.name == name && p.version.to_string() == version);
    let source = package
        .and_then(|p| p.manifest_path.parent())
        .ok_or(format!("cargo did not fetch {name}"))?;
    let folder = into.join(format!("{name}-{version}"));
    duct::cmd!("cp", "-R", source, &folder).run()?;
    Ok(folder)
}
