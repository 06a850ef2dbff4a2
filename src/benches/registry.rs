//! Published crates as cargo downloads them, and the sources of Debian's packages.

#[path = "../lang/rust/package/getter.rs"]
mod getter;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::measure::succeed;

/// With lists of its own, since few machines list Debian's sources.
const GET_SOURCE: &str = r#"set -e
mkdir -p apt/lists/partial apt/none
apt-get indextargets --format 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
  'Label: Debian' 'Component: main' | sort -u >apt/sources.list
own() {
  apt-get -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none" \
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" "$@"
}
own update
own source --download-only "$0"
dpkg-source -x "$0"_*.dsc "$0""#;

/// Unpacks a source package into a new folder under `into`.
pub fn debian_source(name: &str, into: &Path) -> Result<PathBuf> {
    let mut shell = Command::new("sh");
    succeed(shell.args(["-c", GET_SOURCE, name]).current_dir(into))?;
    Ok(into.join(name))
}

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
