//! A published package. Its ecosystem's own tool gets it, so the user's mirrors and credentials apply.

mod download;

pub use download::{Download, Ecosystem, Package};
use itertools::Itertools;

use super::{java, python, rust};
use crate::domain::error::{Cause, Result};

const ECOSYSTEMS: [&Ecosystem; 3] = [&rust::PACKAGES, &python::PACKAGES, &java::PACKAGES];

#[derive(Debug, thiserror::Error)]
enum PackageError {
    #[error(
        "`{0}` is no package. Write {forms}, with a name of letters, digits, `.`, `_` and `-`",
        forms = ECOSYSTEMS.iter().map(|own| format!("`{}:{}`", own.tool, own.form)).join(" or ")
    )]
    BadName(String),
    #[error("`{version}` is not one fixed release of {package}; write it in full, as in \"1.4.2\"")]
    BadVersion { package: String, version: String },
}

impl Cause for PackageError {}

/// It starts with a letter or a digit, so no program takes it for a flag or a relative path.
fn is_word(text: &str, signs: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && (text.chars()).all(|own| own.is_ascii_alphanumeric() || signs.contains(own))
}

impl Package {
    /// `typed` is a tool and a name, as in `pip:tabulate`.
    pub fn new(typed: &str, version: &str) -> Result<Package> {
        let (tool, name) = typed.trim().split_once(':').unwrap_or_default();
        let (name, version) = (name.trim(), version.trim());
        let fits = |own: &&Ecosystem| {
            own.tool.eq_ignore_ascii_case(tool)
                && own.form.split(':').count() == name.split(':').count()
                && name.split(':').all(|part| is_word(part, "._-"))
        };
        let package = Package {
            ecosystem: (ECOSYSTEMS.into_iter().find(fits))
                .ok_or_else(|| PackageError::BadName(typed.into()))?,
            name: name.into(),
            version: version.into(),
        };
        if !is_word(version, "._-+") || !(package.ecosystem.is_fixed)(version) {
            let (package, version) = (package.to_string(), version.into());
            return Err(PackageError::BadVersion { package, version }.into());
        }
        Ok(package)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_read_as_people_type_it() {
        for (typed, version, name, label) in [
            ("cargo:a_b", "1.0.0+x", "cargo:a_b", "a_b-1.0.0+x"),
            (" PIP: a.b ", " 2.0rc1", "pip:a.b", "a.b-2.0rc1"),
            ("mvn:org.a:b-c", "r9", "mvn:org.a:b-c", "b-c-r9"),
        ] {
            let package = Package::new(typed, version).unwrap();
            assert_eq!([package.to_string(), package.label()], [name, label]);
        }
    }

    #[test]
    fn nothing_but_a_name_and_a_fixed_version_reaches_a_tool() {
        let refusal = |typed, version| Package::new(typed, version).err().unwrap().to_string();
        let names = "a|npm:a|pip:|pip:-r|pip:../a|pip:a b|pip:a[b]|pip:a@b|pip:a:b|mvn:a|mvn:a:|mvn:a:b:c|mvn:a:${b}|cargo:a'|cargo:é";
        for typed in names.split('|') {
            assert!(refusal(typed, "1.0.0").contains("is no package"), "{typed}");
        }
        for version in [
            "", "-1", "..", "1/2", "1.*", ">=1", "1 2", "1;a", "1'", "[1,2)",
        ] {
            assert!(refusal("pip:a", version).contains("fixed"), "{version}");
        }
        for version in ["LATEST", "RELEASE", "1.0-SNAPSHOT"] {
            assert!(refusal("mvn:a:b", version).contains("fixed"), "{version}");
        }
        assert!(refusal("cargo:a", "1.2").contains("in full"));
    }
}
