//! `seed init`: a first unit and model for a project, flags for its own tests, or a built-in subject as files.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::domain::context::Cancellation;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text;
use crate::lang::rust::mutants_config::{self, Exclusions};
use crate::lang::{self, DraftedUnit};
use crate::os::{Supervisor, files};
use crate::subject::{builtin, config};

const RUN_SECTION: &str = r#"# Any flag of `seed run --help` may stand here. The command line wins.
[run]
classes = "all"
count = "all"
first-kill = true
"#;

#[derive(Debug, thiserror::Error)]
enum InitError {
    #[error("{} has a `[run]` section already; edit that, or remove it first", settings.display())]
    HasRun { settings: PathBuf },
    #[error("{} has a unit, whose tests take the place of the project's own; remove it first", settings.display())]
    HasUnits { settings: PathBuf },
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
    fs::write(&model, &unit.model).at(&model)?;
    append(
        &settings,
        &format!("[[unit]]\nname = {name}\nmodel = {file}\ncall = {call}\n"),
    )?;
    Ok((unit, model))
}

/// Adds a `[run]` section for judging the project's own tests. Returns what it took from another tool's settings.
pub fn add_run_section(dir: &Path) -> Result<Option<Exclusions>> {
    let (known, settings) = (
        config::load(&dir.canonicalize().at(dir)?, None)?,
        dir.join(config::FILE),
    );
    if !known.units.is_empty() {
        return Err(InitError::HasUnits { settings }.into());
    } else if text::read_toml(&settings).contains_key("run") {
        return Err(InitError::HasRun { settings }.into());
    }
    let exclusions = mutants_config::read(dir)?;
    let mut section = String::from(RUN_SECTION);
    if let Some(own) = &exclusions {
        let keys = [
            ("file", &own.examine_globs),
            ("exclude", &own.exclude_globs),
            ("exclude-function", &own.exclude_re),
        ];
        for (key, values) in keys.into_iter().filter(|(_, values)| !values.is_empty()) {
            section += &format!("{key} = {}\n", toml::Value::from(values.clone()));
        }
        for other in &own.others {
            section += &format!(
                "# Not carried over from {}: {other}\n",
                mutants_config::FILE
            );
        }
    }
    append(&settings, &section).map(|()| exclusions)
}

fn append(settings: &Path, section: &str) -> Result<()> {
    let gap = if settings.exists() { "\n" } else { "" };
    let file = fs::File::options().create(true).append(true).open(settings);
    file.and_then(|mut file| write!(file, "{gap}{section}"))
        .at(settings)
}
