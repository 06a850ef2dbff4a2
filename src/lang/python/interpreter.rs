//! Finds the interpreter that a project's tests run in.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::domain::error::{At, Cause, Result};
use crate::os::{CommandSpec, Limits, Supervisor};

/// How a run's record of its toolchain starts.
pub const NAME: &str = "Python";
const OLDEST: [u32; 3] = [3, 9, 0];
const ADVICE: &str =
    "Name Python 3.9 or later with `--python PATH`, or activate the project's environment";

pub struct Interpreter {
    pub executable: PathBuf,
    pub has_pytest: bool,
    /// Its version, and a hash of what is installed for it.
    pub toolchain: String,
}

#[derive(Deserialize)]
struct Facts {
    version: [u32; 3],
    executable: PathBuf,
    has_pytest: bool,
    packages: String,
}

#[derive(Debug, thiserror::Error)]
enum InterpreterError {
    #[error("there is no Python interpreter at {}. {ADVICE}", program.display())]
    Missing { program: OsString },
    #[error("{} does not run as Python 3: {said}. {ADVICE}", program.display())]
    Broken { program: OsString, said: String },
    #[error("{} is Python {version}, which is too old. {ADVICE}", program.display())]
    Old { program: OsString, version: String },
}

impl Cause for InterpreterError {}

impl Interpreter {
    pub fn find(root: &Path, named: Option<&Path>, supervisor: &Supervisor) -> Result<Interpreter> {
        let program = match named {
            Some(folder) if folder.is_dir() => {
                path::absolute(in_environment(folder)).at(folder)?.into()
            }
            // It is not resolved, since a link is what puts an interpreter in its environment.
            Some(file) if file.components().count() > 1 => path::absolute(file).at(file)?.into(),
            Some(name) => name.into(),
            None => usual(root),
        };
        // In the project's folder, where pyenv looks for its version; and with no module from there.
        let script = format!(
            "import sys; sys.path[0] = sys.prefix\n{}",
            include_str!("runtime/describe.py")
        );
        let spec = CommandSpec::new(&program, root)
            .args(["-B", "-c", &script])
            .args([root]);
        let finished = match supervisor.run(&spec, Limits::of_time(Duration::from_secs(120))) {
            Err(_) if supervisor.cancellation.check().is_ok() => {
                return Err(InterpreterError::Missing { program }.into());
            }
            finished => finished?,
        };
        let printed = finished.stdout_text();
        let Ok(facts) = serde_json::from_str::<Facts>(printed.lines().last().unwrap_or_default())
        else {
            let said = finished.stderr_text();
            let said = said
                .lines()
                .last()
                .unwrap_or("it gives no version")
                .to_owned();
            return Err(InterpreterError::Broken { program, said }.into());
        };
        let version = facts.version.map(|part| part.to_string()).join(".");
        if facts.version < OLDEST {
            return Err(InterpreterError::Old { program, version }.into());
        }
        let packages = blake3::hash(facts.packages.as_bytes()).to_hex();
        Ok(Interpreter {
            executable: facts.executable,
            has_pytest: facts.has_pytest,
            toolchain: format!("{NAME} {version} (packages {})", &packages[..12]),
        })
    }
}

fn usual(root: &Path) -> OsString {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(std::env::var_os);
    // Conda's own environment is active in every shell, whatever the project.
    let is_condas_own = |folder: &PathBuf| folder.join("condabin").is_dir();
    let active = active
        .map(PathBuf::from)
        .filter(|folder| !is_condas_own(folder));
    let environments = active.chain([".venv", "venv"].map(|name| root.join(name)));
    let mut found = environments.map(|folder| in_environment(&folder));
    found
        .find(|file| file.is_file())
        .map_or("python3".into(), OsString::from)
}

fn in_environment(folder: &Path) -> PathBuf {
    folder.join("bin/python")
}
