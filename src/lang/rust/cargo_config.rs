//! What cargo's configuration, in its files and in the environment, says of how to build and start tests.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_config2::{Config, Walk};
use toml::Value;

use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::text;
use crate::subject::resolved;

pub struct CargoConfig {
    pub rustc: PathBuf,
    pub workspace_wrapper: Option<PathBuf>,
    /// The triple that tests are built for.
    pub target: String,
    /// The program that starts that target's executables, and its arguments; empty if there is none.
    pub runner: Vec<OsString>,
    /// Packages that `[patch]` and `paths` put in the place of others.
    pub packages: Vec<PathBuf>,
    /// Whatever else is named by a relative path, and so must be in a copy too.
    pub named: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum ConfigError {
    #[error("cannot read cargo's configuration: {0}")]
    Unreadable(#[from] cargo_config2::Error),
    #[error(
        "cargo's `build.target` names several targets, and a run judges one; choose it by setting CARGO_BUILD_TARGET"
    )]
    SeveralTargets,
    #[error("{}: seed cannot follow `{key}` through cargo's `include`; set it in the including file, or in the environment", file.display())]
    Included { file: PathBuf, key: &'static str },
}

impl Cause for ConfigError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl CargoConfig {
    /// As cargo finds it when it is started in `folder`.
    pub fn load(folder: &Path) -> Result<CargoConfig> {
        Ok(load(folder)?)
    }

    /// Adds the paths in one file, and returns the files that it includes.
    fn add_paths(&mut self, file: &Path, table: &toml::Table) -> Vec<PathBuf> {
        let folder = file.parent().unwrap_or(file);
        let mut included = Vec::new();
        for (key, value) in table {
            let (list, base) = match key.as_str() {
                "alias" => continue,
                "include" => (&mut included, folder),
                "patch" | "paths" => (&mut self.packages, folder.parent().unwrap_or(folder)),
                _ => (&mut self.named, folder.parent().unwrap_or(folder)),
            };
            let relative = paths_in(key, value)
                .into_iter()
                .filter(|path| !path.starts_with('/'));
            list.extend(
                relative
                    .map(|path| resolved(&base.join(path)))
                    .filter(|path| path.exists()),
            );
        }
        included
    }
}

fn load(folder: &Path) -> std::result::Result<CargoConfig, ConfigError> {
    let config = Config::load_with_cwd(folder)?;
    let [target] = &config.build_target_for_config([""; 0])?[..] else {
        return Err(ConfigError::SeveralTargets);
    };
    let runner = config.runner(target)?.into_iter();
    let mut found = CargoConfig {
        rustc: config.build.rustc.clone().unwrap_or("rustc".into()),
        workspace_wrapper: config.build.rustc_workspace_wrapper.clone(),
        target: target.triple().to_owned(),
        runner: runner
            .flat_map(|runner| [vec![runner.path.into()], runner.args].concat())
            .collect(),
        packages: Vec::new(),
        named: Vec::new(),
    };
    // Cargo reads the file in its home where it lies, so its paths need no copy.
    let own = Walk::new(folder).filter(|file| file.parent() != config.cargo_home());
    let mut due = Vec::from_iter(own.map(|file| (file, false)));
    while let Some((file, is_included)) = due.pop() {
        let table = text::read_toml(&file);
        let sets = |keys: &[&str]| {
            let first = table.get(keys[0]);
            is_included
                && keys[1..]
                    .iter()
                    .fold(first, |value, key| value?.get(key))
                    .is_some()
        };
        if config.build.target.is_none() && sets(&["build", "target"]) {
            return Err(ConfigError::Included {
                file,
                key: "build.target",
            });
        } else if found.runner.is_empty() && sets(&["target", &found.target, "runner"]) {
            return Err(ConfigError::Included {
                file,
                key: "runner",
            });
        }
        for included in found.add_paths(&file, &table) {
            if !found.named.contains(&included) {
                found.named.push(included.clone());
                due.push((included, true));
            }
        }
    }
    Ok(found)
}

/// The values that are paths by their key, and the words of any other that have a slash.
fn paths_in<'v>(key: &str, value: &'v Value) -> Vec<&'v str> {
    match (key, value) {
        ("target-dir" | "build-dir", _) => Vec::new(),
        (_, Value::Array(values)) => values
            .iter()
            .flat_map(|value| paths_in(key, value))
            .collect(),
        (_, Value::Table(table)) => table
            .iter()
            .flat_map(|(key, value)| paths_in(key, value))
            .collect(),
        (
            "path" | "paths" | "include" | "directory" | "local-registry" | "value",
            Value::String(path),
        ) => vec![path],
        (_, Value::String(text)) => text
            .split([' ', '='])
            .filter(|word| word.contains('/'))
            .collect(),
        _ => Vec::new(),
    }
}
