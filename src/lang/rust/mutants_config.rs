//! cargo-mutants' settings, of which a project that moves to `seed` will want to keep the exclusions.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::domain::error::Result;
use crate::domain::text;

pub const FILE: &str = ".cargo/mutants.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Exclusions {
    pub examine_globs: Vec<String>,
    pub exclude_globs: Vec<String>,
    /// Patterns of functions.
    pub exclude_re: Vec<String>,
    /// The settings that choose mutants, and have no like in `seed`.
    #[serde(skip)]
    pub others: Vec<String>,
    examine_re: Vec<String>,
    skip_calls: Vec<String>,
}

/// None if the project has no such file.
pub fn read(root: &Path) -> Result<Option<Exclusions>> {
    /// Its patterns match a mutant's whole description, with its file and change. These cannot be of a path alone.
    static NOT_A_PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[ /<>^$]|\.rs|\\s").expect("a valid pattern"));
    let path = root.join(FILE);
    if !path.is_file() {
        return Ok(None);
    }
    let text = text::read_settings(&path, FILE)?;
    let mut own: Exclusions =
        toml::from_str(&text).map_err(|error| text::toml_error(&error, FILE, &text))?;
    let unfit = own
        .exclude_re
        .extract_if(.., |pattern| NOT_A_PATH.is_match(pattern))
        .collect();
    for (key, values) in [
        ("exclude_re", &unfit),
        ("examine_re", &own.examine_re),
        ("skip_calls", &own.skip_calls),
    ] {
        own.others
            .extend(values.iter().map(|value| format!("{key} {value:?}")));
    }
    Ok(Some(own))
}
