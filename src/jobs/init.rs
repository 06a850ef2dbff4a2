//! `seed init`: a first unit and model for a project, or a built-in subject as files.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::domain::context::Cancellation;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text;
use crate::lang::{self, DraftedUnit};
use crate::os::{Supervisor, files};
use crate::subject::{builtin, config};

#[derive(Debug, thiserror::Error)]
enum InitError {
    #[error(
        "`{app}` is not a built-in subject.{} Built in: {}",
        text::suggestion(app, builtin::names()), builtin::names().join(", ")
    )]
    NotBuiltIn { app: String },
    #[error("{} is in use; name a new or empty folder, as in `seed init my-{app} --from {app}`", dir.display())]
    InUse { dir: PathBuf, app: String },
    #[error("{} has a `test` or `build` command, which a `call` unit cannot go with; remove that first", settings.display())]
    HasCommands { settings: PathBuf },
    #[error("unit `{name}` or {} is there already; remove both, or choose another with --function", model.display())]
    UnitExists { name: String, model: PathBuf },
}

impl Cause for InitError {}

pub fn unpack(app: &str, dir: &Path) -> Result<()> {
    if builtin::names().all(|name| name != app) {
        return Err(InitError::NotBuiltIn { app: app.into() }.into());
    } else if files::is_in_use(dir) {
        return Err(InitError::InUse {
            dir: dir.into(),
            app: app.into(),
        }
        .into());
    }
    builtin::unpack(app, dir)
}

/// Adds a unit for a function to the settings, and returns it with its model's file. Nothing is
/// overwritten.
pub fn add_unit(dir: &Path, function: Option<&str>) -> Result<(DraftedUnit, PathBuf)> {
    let unit = lang::draft_unit(dir, function, &Supervisor::new(&Cancellation::default()))?;
    let (known, settings) = (config::load(dir, None)?, dir.join(config::FILE));
    let file = format!("{}.tsl", unit.name);
    let model = dir.join(&file);
    if known.test.is_some() || known.build.is_some() {
        return Err(InitError::HasCommands { settings }.into());
    } else if known.units.iter().any(|own| own.name == unit.name)
        || model.symlink_metadata().is_ok()
    {
        return Err(InitError::UnitExists {
            name: unit.name,
            model,
        }
        .into());
    }
    let [name, file, call] = [unit.name.clone(), file, unit.call.clone()].map(toml::Value::String);
    let gap = if settings.exists() { "\n" } else { "" };
    let section = format!("{gap}[[unit]]\nname = {name}\nmodel = {file}\ncall = {call}\n");
    fs::write(&model, &unit.model).at(&model)?;
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(&settings)
        .at(&settings)?;
    file.write_all(section.as_bytes()).at(&settings)?;
    Ok((unit, model))
}
