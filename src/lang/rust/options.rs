//! The user's choices of how cargo builds the subject.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::domain::error::{Cause, Result};
use crate::domain::key::{self, Encode, Encoded};
use crate::judge::BuildKey;

pub const LOCK_FILE: &str = "Cargo.lock";

/// How the user wants cargo to be called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub packages: Vec<String>,
    pub whole_workspace: bool,
    pub test_packages: Vec<String>,
    pub features: Vec<String>,
    /// Passed on as they are.
    pub flags: Vec<String>,
    pub no_doctests: bool,
    /// If either is chosen, the pool is just these integration tests and the library's unit tests.
    pub test_targets: Vec<String>,
    pub tests_library: bool,
}

impl Options {
    /// As cargo spells it in the names of variables; None unless it was chosen by name.
    pub(super) fn profile(&self) -> Option<String> {
        let name = (self.flags.iter()).find_map(|flag| flag.strip_prefix("--profile="))?;
        Some(name.to_uppercase().replace('-', "_"))
    }

    pub fn with_only_test(self, name: &str) -> Options {
        Options {
            test_targets: vec![name.to_owned()],
            test_packages: Vec::new(),
            tests_library: false,
            no_doctests: true,
            ..self
        }
    }
}

impl Encode for Options {
    fn encoded(&self) -> String {
        let Options {
            packages,
            whole_workspace,
            test_packages,
            features,
            flags,
            no_doctests,
            test_targets,
            tests_library,
        } = self;
        let first_fields = key::record(
            "CargoOptions",
            &[
                ("packages", packages),
                ("whole_workspace", whole_workspace),
                ("test_packages", test_packages),
                ("features", features),
                ("flags", flags),
                ("no_doctests", no_doctests),
                ("test_targets", test_targets),
            ],
        );
        first_fields + if *tests_library { " --lib" } else { "" }
    }
}

/// The choices that a lab stores, as part of its format.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub(super) packages: Vec<String>,
    pub(super) features: Vec<String>,
    pub(super) cargo_flags: Vec<String>,
}

impl Selection {
    pub fn options(&self) -> crate::lang::Options {
        let rust = Options {
            packages: self.packages.clone(),
            features: self.features.clone(),
            flags: self.cargo_flags.clone(),
            ..Options::default()
        };
        crate::lang::Options {
            rust,
            ..Default::default()
        }
    }
}

/// `workspace` is a copy that has been built, so that it has a lock file even if the subject has none.
pub fn build_key(options: &Options, workspace: &Path) -> BuildKey {
    let is_for_builds = |name: &str| {
        name.starts_with("CARGO_PROFILE_")
            || name.contains("RUSTFLAGS")
            || name.contains("RUSTDOCFLAGS")
    };
    let variables = std::env::vars_os().filter(|(name, _)| is_for_builds(&name.to_string_lossy()));
    let mut variables = Vec::from_iter(variables);
    variables.sort();
    BuildKey {
        options: Encoded(options.encoded()),
        variables: Encoded(variables.encoded()),
        lock_file: fs::read(workspace.join(LOCK_FILE)).ok(),
        launch: Vec::new(),
        programs: Vec::new(),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cargo does not build {}, so its flags for packages, features, profiles and targets do not apply; leave them out, or put what you need in `build` in seed.toml", .0.display())]
struct NotCargo(PathBuf);

impl Cause for NotCargo {}

/// For a folder that cargo does not build.
pub fn refuse_flags(root: &Path, options: &Options) -> Result<()> {
    if *options == Options::default() {
        Ok(())
    } else {
        Err(NotCargo(root.to_owned()).into())
    }
}
