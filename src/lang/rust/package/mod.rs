//! A published crate, as cargo downloads it.

mod getter;

use std::path::Path;

use cargo_metadata::Metadata;
use cargo_metadata::semver::Version;

use super::MANIFEST;
use crate::domain::error::{At, Result};
use crate::domain::text;
use crate::lang::package::{Download, Ecosystem, Package};
use crate::os::{CommandSpec, files};
use crate::subject::copy_folder;

pub const PACKAGES: Ecosystem = Ecosystem {
    tool: "cargo",
    form: "NAME",
    is_fixed: |version| Version::parse(version).is_ok(),
    variant: |_| Ok(String::new()),
    fetch,
};

/// These tell a registry's copy from a vendored one, and shards must have the same files.
const BOOKKEEPING: [&str; 2] = [".cargo-ok", ".cargo-checksum.json"];

fn fetch(download: &Download, into: &Path) -> Result<()> {
    let (Package { name, version, .. }, folder) = (download.package, download.folder);
    files::write(&folder.join(MANIFEST), getter::manifest(name, version))?;
    let ask = CommandSpec::new("cargo", folder).args(["metadata", "--quiet", "--format-version=1"]);
    let metadata: Metadata = serde_json::from_slice(&download.run(&ask)?).at(folder)?;
    let unpacked = getter::folder(&metadata, name, version)
        .ok_or_else(|| download.failure("the crate has no library"))?;
    let is_left_out = |path: &Path| BOOKKEEPING.iter().any(|name| path.ends_with(name));
    let cancellation = &download.supervisor.cancellation;
    copy_folder(unpacked, into, &is_left_out, cancellation)?;
    // The cache may lie inside a workspace, as in CI, and the crate is no member of that.
    let manifest = into.join(MANIFEST);
    if !text::read_toml(&manifest).contains_key("workspace") {
        let published = std::fs::read_to_string(&manifest).at(&manifest)?;
        files::write(&manifest, published + "\n[workspace]\n")?;
    }
    Ok(())
}
