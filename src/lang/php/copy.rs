//! A working copy of a PHP project, set up so that PHP runs its files as they are now and no others.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use walkdir::WalkDir;

use super::files::{self, VENDOR};
use super::interpreter::Interpreter;
use super::phpunit::PhpUnit;
use super::session::Launch;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::template::Piece;
use crate::judge::{Attempt, Runner, Runners};
use crate::os;
use crate::runners::{self, Build};
use crate::subject::{Subject, Workdir};

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/php/runtime");
const SETTINGS_VARIABLE: &str = "PHP_INI_SCAN_DIR";
/// Folders that a project's users put on the include path.
const INCLUDE_FOLDERS: [&str; 4] = ["", "src", "lib", "library"];

#[derive(Clone)]
pub struct WorkingCopy<'s> {
    pub workdir: Workdir<'s>,
    pub interpreter: &'s Interpreter,
    pub launch: Arc<Launch>,
    /// Each process notes the files that it has loaded.
    pub notes_loads: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the tests load {twin} in place of the project's {file}, so they would see no fault in it. Have them load the project's own files, by a relative path; with Composer, run `composer dump-autoload`"
)]
struct Hidden {
    file: String,
    twin: String,
}

impl Cause for Hidden {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl<'s> WorkingCopy<'s> {
    pub fn first(interpreter: &'s Interpreter, subject: &'s Subject) -> Result<WorkingCopy<'s>> {
        let runtime = subject.scratch.folder("php")?;
        for file in RUNTIME.files() {
            os::files::write(&runtime.join(file.path()), file.contents())?;
        }
        if let Some(groups) = subject.supervisor().groups() {
            os::files::remove(&runtime.join("groups"));
            symlink(groups, runtime.join("groups")).at(&runtime)?;
        }
        let copy = WorkingCopy {
            workdir: Workdir::create(subject, "original", None)?,
            interpreter,
            launch: Launch::new(runtime).into(),
            notes_loads: !interpreter.prepends,
        };
        copy.set_up().map(|()| copy)
    }

    pub fn another(&self, name: &str) -> Result<WorkingCopy<'s>> {
        let copy = WorkingCopy {
            workdir: Workdir::create(self.workdir.subject, name, None)?,
            notes_loads: false,
            ..self.clone()
        };
        copy.set_up().map(|()| copy)
    }

    fn set_up(&self) -> Result<()> {
        let Workdir { folder, tree, .. } = &self.workdir;
        // Unlike turning OPcache off, this holds even for a command that turns it on.
        let uncached = folder.join("uncached");
        os::files::write(&uncached, format!("{}/\n", tree.top.display()))?;
        let mut settings = setting("opcache.blacklist_filename", &uncached.to_string_lossy());
        settings.extend(self.include_path().map(|own| setting("include_path", &own)));
        os::files::write(&folder.join("settings/seed.ini"), settings)?;
        let script = self.launch.runtime.join("note_loads.php");
        let noting = setting("auto_prepend_file", &script.to_string_lossy());
        os::files::write(&folder.join("noting/seed.ini"), noting)?;
        self.link_own_packages()
    }

    /// With the project's folders ahead of any in which it is installed. None if it is in none.
    fn include_path(&self) -> Option<String> {
        let (root, given) = (self.workdir.root(), &self.interpreter.include_path);
        let folders = INCLUDE_FOLDERS.map(|name| root.join(name));
        let with_own = given.iter().flat_map(|installed| {
            let is_installed = move |own: &&PathBuf| {
                let is_twin =
                    |file: String| files::are_twins(&own.join(&file), &installed.join(file));
                installed.is_absolute() && files::sources(own).any(is_twin)
            };
            folders.iter().filter(is_installed).chain([installed])
        });
        let path = Vec::from_iter(with_own.map(|folder| folder.display()));
        (path.len() > given.len()).then(|| path.iter().join(":"))
    }

    /// Composer installs a package that is part of the project as a link, which copying has made a twin.
    fn link_own_packages(&self) -> Result<()> {
        let Workdir { subject, tree, .. } = &self.workdir;
        let packages = WalkDir::new(subject.root.join(VENDOR)).min_depth(2);
        for link in packages.max_depth(2).into_iter().flatten() {
            let own = tree.path_of(link.path());
            if link.file_type().is_symlink()
                && !own.is_symlink()
                && let Ok(target) = link.path().canonicalize()
                && target.starts_with(&subject.root)
                && target.is_dir()
            {
                fs::remove_dir_all(&own).at(&own)?;
                symlink(tree.path_of(&target), &own).at(&own)?;
            }
        }
        Ok(())
    }

    /// Fails if the tests that have run so far took one of the sources from elsewhere.
    pub fn check_loads<'a>(&self, sources: impl Iterator<Item = &'a str>) -> Result<()> {
        if !self.notes_loads {
            return Ok(());
        }
        let noted = fs::read(self.launch.runtime.join("loaded")).unwrap_or_default();
        let loaded = HashSet::from_iter(String::from_utf8_lossy(&noted).lines().map(PathBuf::from));
        let roots: [&Path; 2] = [&self.workdir.root(), &self.workdir.subject.root];
        let Some((file, twin)) = files::hidden(sources, &loaded, roots) else {
            return Ok(());
        };
        Err(Hidden {
            file: file.to_owned(),
            twin: self.workdir.in_users_paths(&twin.to_string_lossy()),
        }
        .into())
    }

    /// Those of the files as they are now.
    pub fn runners(&self) -> Result<Runners<'s>> {
        let mut runners = runners::configured(self)??;
        if runners.is_empty() {
            runners.push(Box::new(PhpUnit::new(self, self.launch.clone())));
        }
        self.workdir.isolation.take_snapshot(std::iter::empty())?;
        Ok(runners::in_workdir(runners, self, false))
    }
}

fn setting(name: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
    format!("{name} = \"{}\"\n", escaped.replace('$', r"\$"))
}

impl<'s> Build<'s> for WorkingCopy<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.workdir
    }

    /// An empty first folder stands for PHP's own.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        let mut folders = std::env::var_os(SETTINGS_VARIABLE).unwrap_or_default();
        let own = ["settings"].into_iter();
        for name in own.chain(self.notes_loads.then_some("noting")) {
            folders.push(":");
            folders.push(self.workdir.folder.join(name));
        }
        vec![(SETTINGS_VARIABLE.into(), folders)]
    }

    fn binary(&self) -> std::result::Result<String, &'static str> {
        Err("is in PHP, where a command starts with `php`")
    }

    fn call_runner(&self, _: usize, _: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        unreachable!("a `call` is refused when the project is found")
    }
}
