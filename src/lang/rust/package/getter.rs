//! Cargo has no command that only downloads a crate, so it is asked about a package that depends on
//! that crate. The benchmarks share this file.

use std::path::Path;

use cargo_metadata::Metadata;
use cargo_metadata::semver::Version;

pub fn manifest(name: &str, version: &str) -> String {
    format!(
        "[package]\nname = 'seed-getter'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [dependencies]\n'{name}' = {{ version = '={version}', default-features = false }}\n"
    )
}

/// Where cargo has unpacked the crate.
pub fn folder<'m>(metadata: &'m Metadata, name: &str, version: &str) -> Option<&'m Path> {
    let (mut packages, version) = (metadata.packages.iter(), Version::parse(version).ok()?);
    let found =
        packages.find(|own| own.name == name && own.version.cmp_precedence(&version).is_eq());
    found?.manifest_path.as_std_path().parent()
}
