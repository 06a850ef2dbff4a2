//! The `php` that is on the PATH, and its check of a file's syntax.

use std::path::{Path, PathBuf};

use crate::domain::error::{Cause, ErrorKind, Result};
use crate::judge::{Attempt, DoesNotBuild};
use crate::os::{CommandSpec, Limits, Supervisor, files};
use crate::subject::Workdir;

pub const PROGRAM: &str = "php";
const OLDEST: u32 = 70400;
const DESCRIBE: &str = r#"echo "\n", json_encode([PHP_VERSION_ID, get_loaded_extensions(), get_include_path(),
    (bool) ini_get("short_open_tag"), (bool) ini_get("auto_prepend_file")]);"#;

pub struct Interpreter {
    pub toolchain: String,
    pub include_path: Vec<PathBuf>,
    /// Its settings have it run a file of the user's before every script.
    pub prepends: bool,
    has_short_tags: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("seed needs PHP 7.4 or later as `php` on the PATH. That one said:\n{said}")]
struct Unusable {
    said: String,
}

impl Cause for Unusable {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl Interpreter {
    pub fn find(root: &Path, supervisor: &Supervisor) -> Result<Interpreter> {
        type Description = (u32, Vec<String>, String, bool, bool);
        let spec = CommandSpec::new(PROGRAM, root).args(["-r", DESCRIBE]);
        let finished = supervisor.run(&spec, Limits::NONE)?;
        let printed = finished.stdout_text();
        match serde_json::from_str::<Description>(printed.lines().last().unwrap_or_default()) {
            Ok((version @ OLDEST.., extensions, path, has_short_tags, prepends)) => {
                Ok(Interpreter {
                    toolchain: format!("PHP {version} with {}", extensions.join(" ")),
                    include_path: std::env::split_paths(&path).collect(),
                    prepends,
                    has_short_tags,
                })
            }
            _ => {
                let said = printed + &finished.stderr_text();
                Err(Unusable { said }.into())
            }
        }
    }

    /// What `php -l` says of a text that is meant for `file`.
    pub fn check(&self, workdir: &Workdir, file: &str, text: &str) -> Result<Attempt<()>> {
        let thread = format!("{:?}.php", std::thread::current().id());
        let path = workdir.folder.join(thread);
        files::write(&path, text)?;
        // Without its settings it loads no extensions, which take most of its time.
        let tags = format!("short_open_tag={}", u8::from(self.has_short_tags));
        let spec = CommandSpec::new(PROGRAM, workdir.root()).args(["-n", "-d", &tags, "-l"]);
        let finished = workdir.run_build(&spec.args([&path]), |own| own.code() == Some(255))?;
        if finished.succeeded() {
            return Ok(Ok(()));
        }
        let said = (finished.stdout_text()).replace(&*path.to_string_lossy(), file);
        let cause = said.lines().find(|line| line.contains(" error: "));
        Ok(Err(DoesNotBuild(cause.unwrap_or(&said).to_owned())))
    }
}
