//! Whether cargo builds a folder, and what cannot be done where it does not.

use std::path::{Path, PathBuf};

use super::options::Options;
use crate::domain::action::Action;
use crate::domain::error::{Cause, Error, Result};
use crate::subject::{Folder, config};

pub const MANIFEST: &str = "Cargo.toml";

#[derive(Debug, thiserror::Error)]
enum NotCargo {
    #[error("{} holds no project: it has neither Cargo.toml nor seed.toml. {}", root.display(), where_to_look(root))]
    NoProject { root: PathBuf },
    #[error(
        "cargo does not build {}, so its flags for packages, features, profiles and doctests do not apply; put what you need in `build` in seed.toml",
        root.display()
    )]
    Flags { root: PathBuf },
    #[error("{place}: a `call` needs a project that cargo builds; use a `command`")]
    Call { place: String },
    #[error("faults are generated only for what cargo builds; place markers in {name} by hand")]
    Generation { name: String },
}

impl Cause for NotCargo {}

fn where_to_look(root: &Path) -> String {
    match root.ancestors().find(|above| above.join(MANIFEST).is_file()) {
        Some(above) => format!("There is one above it: try `--app {}`", above.display()),
        None => "Point --app at a cargo project, describe any other in a seed.toml, or try `seed --app terpcalc`".to_owned(),
    }
}

/// Fails if the folder has no settings of its own either.
pub fn builds(Folder { root, config, .. }: &Folder) -> Result<bool> {
    let has_manifest = root.join(MANIFEST).is_file();
    if !has_manifest && !root.join(config::FILE).is_file() {
        return Err(NotCargo::NoProject { root: root.clone() }.into());
    }
    Ok(has_manifest && config.build.is_none())
}

/// For a folder that cargo does not build.
pub fn refuse_what_needs_it(Folder { root, config, .. }: &Folder, options: &Options) -> Result<()> {
    if *options != Options::default() {
        return Err(NotCargo::Flags { root: root.clone() }.into());
    }
    match config
        .units
        .iter()
        .find(|unit| matches!(unit.action, Action::Call(_)))
    {
        Some(unit) => Err(NotCargo::Call {
            place: unit.place.clone(),
        }
        .into()),
        None => Ok(()),
    }
}

/// The error for `--faults generated` on the subject of this name.
pub fn cannot_generate(name: &str) -> Error {
    NotCargo::Generation { name: name.into() }.into()
}
