//! The units' model files, as the `seed.toml` of a copy of the subject names them.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{remove, write_file};
use crate::domain::error::Result;
use crate::domain::text;
use crate::subject::config::{self, Unit};
use crate::subject::resolved;

/// A subject's `seed.toml`, to be edited.
pub struct Settings {
    /// The `[[unit]]` tables, in the order of the subject's units.
    pub units: Vec<toml::Table>,
    rest: toml::Table,
}

impl Settings {
    pub fn read(root: &Path) -> Result<Settings> {
        let path = root.join(config::FILE);
        let text = if path.exists() {
            text::read(&path, config::FILE)?
        } else {
            String::new()
        };
        let wrong = |error| text::toml_error(&error, config::FILE, &text);
        let mut rest: toml::Table = text.parse().map_err(wrong)?;
        let units = rest.remove("unit").map(toml::Value::try_into).transpose();
        Ok(Settings {
            units: units.map_err(wrong)?.unwrap_or_default(),
            rest,
        })
    }

    /// The model or table of each unit, for the subject in `root`.
    pub fn files(&self, root: &Path) -> Vec<PathBuf> {
        let file = |unit: &toml::Table| {
            let name = unit.get("model").or(unit.get("table"));
            resolved(&root.join(name.and_then(toml::Value::as_str).unwrap_or_default()))
        };
        self.units.iter().map(file).collect()
    }

    pub fn into_text(mut self) -> String {
        if !self.units.is_empty() {
            self.rest.insert("unit".into(), self.units.into());
        }
        self.rest.to_string()
    }
}

/// Removes the `test` command from the `seed.toml` in `root`, since students' tests take its place.
/// Without units, nothing else needs the `build` command.
pub fn drop_test_command(root: &Path) -> Result<()> {
    let mut settings = Settings::read(root)?;
    if settings.rest.remove("test").is_none() {
        return Ok(());
    }
    settings.rest.remove("junit");
    if settings.units.is_empty() {
        settings.rest.remove("build");
    }
    write_file(&root.join(config::FILE), settings.into_text())
}

/// Removes every unit but `kept` from the `seed.toml` in `root`, and deletes the models that only
/// those units used. Nothing outside `top`, the folder of the whole copy, is deleted.
pub fn drop_other_units(top: &Path, root: &Path, kept: &[Unit]) -> Result<()> {
    let mut settings = Settings::read(root)?;
    let all = settings.files(root);
    if all.len() == kept.len() {
        return Ok(());
    }
    settings.units.retain(|unit| {
        let name = unit.get("name").and_then(toml::Value::as_str);
        kept.iter().any(|own| name == Some(&own.name))
    });
    let needed = settings.files(root);
    all.iter()
        .unique()
        .filter(|file| file.starts_with(top) && !needed.contains(file))
        .try_for_each(|file| remove(file))?;
    write_file(&root.join(config::FILE), settings.into_text())
}
