//! Tells which language a subject is in.

use std::path::{Path, PathBuf};

use super::c::{self, CProject};
use super::draft::{self, DraftedUnit};
use super::java::{self, JavaProject};
use super::php::{self, PhpProject};
use super::plain::PlainProject;
use super::python::{self, PythonProject};
use super::{Name, Options, Project, rust};
use crate::domain::action::Action;
use crate::domain::error::{At, Cause, Error, Result};
use crate::markers;
use crate::os::Supervisor;
use crate::subject::config::{self, Config};
use crate::subject::{Folder, markable_files};

#[derive(Debug, thiserror::Error)]
enum DetectError {
    #[error("{} holds no project: it has no {}, no Python, Java or PHP files, no C with a build, and no seed.toml. {}", root.display(), rust::MANIFEST, where_to_look(root))]
    NoProject { root: PathBuf },
    #[error("--lang rust: {} has no {}, or its seed.toml has a `build` command", root.display(), rust::MANIFEST)]
    NotRust { root: PathBuf },
    #[error("{} has a `build` command in its seed.toml, so it is not seeded as Python, Java or PHP; remove that, or leave out --lang and --python", root.display())]
    HasBuild { root: PathBuf },
    #[error(
        "{place}: a `call` needs a Rust, Python or Java project with no `build` command; use a `command`"
    )]
    Call { place: String },
    #[error(
        "faults are generated only for C, and for Rust, Python, Java and PHP with no `build` command; place markers in {name} by hand"
    )]
    Generation { name: String },
    #[error("{} has no {} and no Python or Java files. Name a project's folder, or see a whole subject with `seed init DIR --from terpcalc`", dir.display(), rust::MANIFEST)]
    NothingToDraft { dir: PathBuf },
}

impl Cause for DetectError {}

fn where_to_look(root: &Path) -> String {
    let has_manifest = |above: &&Path| {
        [
            rust::MANIFEST,
            python::MANIFEST,
            c::CMAKE_LISTS,
            php::MANIFEST,
        ]
        .iter()
        .chain(&java::MANIFESTS)
        .any(|name| above.join(name).is_file())
    };
    match root.ancestors().find(has_manifest) {
        Some(above) => format!("There is one above it: try `--app {}`", above.display()),
        None => "Point --app at a Rust, Python, Java, C or PHP project, describe any other in a seed.toml, or try `seed --app terpcalc`".to_owned(),
    }
}

pub fn find(folder: &Folder, options: &Options) -> Result<Box<dyn Project>> {
    let (root, has_build) = (folder.root.clone(), folder.config.build.is_some());
    let is_rust = root.join(rust::MANIFEST).is_file() && !has_build;
    let name = match options
        .name
        .or(options.python.as_ref().map(|_| Name::Python))
    {
        Some(Name::Rust) if !is_rust => return Err(DetectError::NotRust { root }.into()),
        Some(Name::Python | Name::Java | Name::Php) if has_build => {
            return Err(DetectError::HasBuild { root }.into());
        }
        Some(name) => Some(name),
        None if is_rust => Some(Name::Rust),
        None => match by_files(&root, &folder.config) {
            Some(name) if !is_run_by_commands_alone(folder, name, options)? => Some(name),
            _ => None,
        },
    };
    if name == Some(Name::Rust) {
        return rust::inspect(folder, &options.rust);
    } else if name.is_none() && !root.join(config::FILE).is_file() {
        return Err(DetectError::NoProject { root }.into());
    }
    rust::refuse_flags(&root, &options.rust)?;
    match (name, first_call(folder)) {
        (Some(Name::C) | None, Some(place)) => Err(DetectError::Call { place }.into()),
        (Some(Name::C), None) => Ok(Box::new(CProject::new(&root))),
        (Some(Name::Java), _) => Ok(Box::new(JavaProject::inspect(folder)?)),
        (Some(Name::Php), _) => Ok(Box::new(PhpProject::inspect(folder)?)),
        (Some(_), _) => Ok(Box::new(PythonProject::inspect(
            folder,
            options.python.as_deref(),
        )?)),
        (None, None) => Ok(Box::new(PlainProject::new(&root))),
    }
}

/// A project in any language may well have a script in Python. Only C is built by a `build` command.
fn by_files(root: &Path, config: &Config) -> Option<Name> {
    if config.build.is_some() {
        return c::is_project(root, true).then_some(Name::C);
    }
    let is_python = python::is_project(root);
    let other = if java::is_project(root) {
        Some((Name::Java, java::sources(root).count()))
    } else if is_python && has_tests(config) {
        // Earlier releases took such a folder for Python's, and must be matched.
        None
    } else {
        let c = c::is_project(root, false).then(|| (Name::C, c::sources(root).count()));
        let php = php::is_project(root).then(|| (Name::Php, php::sources(root).count()));
        c.into_iter().chain(php).max_by_key(|&(_, files)| files)
    };
    match other {
        Some((name, files)) if !(is_python && python::outweighs(root, files)) => Some(name),
        _ => is_python.then_some(Name::Python),
    }
}

fn has_tests(config: &Config) -> bool {
    config.test.is_some() || !config.units.is_empty()
}

/// Its place in `seed.toml`.
fn first_call(folder: &Folder) -> Option<String> {
    let mut units = folder.config.units.iter();
    let call = units.find(|unit| matches!(unit.action, Action::Call(_)));
    call.map(|unit| unit.place.clone())
}

/// A subject whose tests are commands, and whose faults are not generated, needs nothing of its
/// language. It may be in any other, and have a script in Python.
fn is_run_by_commands_alone(folder: &Folder, name: Name, options: &Options) -> Result<bool> {
    let Folder { root, config, .. } = folder;
    if !has_tests(config) || first_call(folder).is_some() || options.generates == Some(true) {
        return Ok(false);
    }
    let markers = markers::faults(&markers::read_marked(root, markable_files(root, config))?)?;
    if markers.is_empty() {
        return Ok(options.generates.is_some());
    }
    // Nothing else would compile them.
    let mut files = markers.iter().flat_map(|fault| fault.files());
    Ok(!(name == Name::C && config.build.is_none() && files.all(c::is_source)))
}

/// The error for `--faults generated` on the subject of this name.
pub fn cannot_generate(name: &str) -> Error {
    DetectError::Generation { name: name.into() }.into()
}

/// `wanted` is a function's name; without one, that with most parameters is taken.
pub fn draft_unit(
    dir: &Path,
    wanted: Option<&str>,
    supervisor: &Supervisor,
) -> Result<DraftedUnit> {
    let offers = if dir.join(rust::MANIFEST).is_file() {
        rust::init::offers(dir, wanted, supervisor)?
    } else if by_files(dir, &Config::default()) == Some(Name::Java) {
        java::offers(&dir.canonicalize().at(dir)?, wanted)?
    } else if python::is_project(dir) {
        python::offers(&dir.canonicalize().at(dir)?, wanted)?
    } else {
        return Err(DetectError::NothingToDraft { dir: dir.into() }.into());
    };
    draft::unit(&offers, wanted)
}
