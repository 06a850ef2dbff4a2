//! Finds the folder that `--app` names, and the files in it that may hold markers.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::config::{self, Config};
use super::scratch::Scratch;
use super::{applied, builtin};
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text;
use crate::markers;
use crate::suites::covering::listing::Scope;

/// A subject that has been found, but not yet copied.
pub struct Folder {
    pub root: PathBuf,
    pub config: Config,
    pub scratch: Scratch,
}

#[derive(Debug, thiserror::Error)]
enum FolderError {
    #[error("`{app}` is a file; give --app the folder that holds the project")]
    IsAFile { app: String },
    #[error(
        "`{app}` is neither a folder nor a built-in subject.{suggestion} Built in: {}",
        builtin::names().join(", ")
    )]
    Unknown { app: String, suggestion: String },
}

impl Cause for FolderError {}

impl Folder {
    /// `app` is a built-in subject's name or a folder.
    pub fn open(app: &str, scope: Option<Scope>, context: &Context) -> Result<Folder> {
        let scratch = Scratch::create(context)?;
        let root = match folder_of(app)? {
            Some(root) => root,
            None => {
                let root = scratch.path.join(app);
                builtin::unpack(app, &root)?;
                root
            }
        };
        applied::refuse_if_applied(&root)?;
        Ok(Folder {
            config: config::load(&root, scope)?,
            root,
            scratch,
        })
    }
}

/// None for a built-in subject.
pub fn folder_of(app: &str) -> Result<Option<PathBuf>> {
    let path = Path::new(app);
    if builtin::names().any(|name| name == app) {
        return Ok(None);
    } else if path.is_dir() {
        return path.canonicalize().at(path).map(Some);
    } else if path.exists() {
        return Err(FolderError::IsAFile { app: app.into() }.into());
    }
    let beside = path.parent().unwrap_or(path);
    let entries = fs::read_dir(Path::new(".").join(beside))
        .into_iter()
        .flatten()
        .flatten();
    let folders = entries.filter(|entry| entry.path().is_dir());
    let mut known: Vec<String> = folders
        .map(|entry| beside.join(entry.file_name()).display().to_string())
        .collect();
    known.extend(builtin::names().map(str::to_owned));
    Err(FolderError::Unknown {
        app: app.into(),
        suggestion: text::suggestion(app, known.iter().map(String::as_str)),
    }
    .into())
}

/// The files under `root` that may hold markers: those that `sources` names or, without that,
/// those of a known language.
pub fn markable_files(root: &Path, config: &Config) -> Vec<String> {
    let walk = walkdir::WalkDir::new(root)
        .into_iter()
        .filter_entry(|entry| {
            let path = entry.path();
            entry.depth() == 0
                || !(path.ends_with(".git") || entry.file_type().is_dir() && is_build_output(path))
        });
    let files = walk.flatten().filter(|entry| entry.path().is_file());
    let names =
        files.filter_map(|file| Some(file.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    let is_source = |name: &String| {
        config.admits(name) && (config.sources.is_some() || markers::knows_language(name))
    };
    names.filter(is_source).collect()
}

/// Many build tools put this file in the folders that they can make again.
pub const BUILD_OUTPUT_TAG: &str = "CACHEDIR.TAG";

pub fn is_build_output(path: &Path) -> bool {
    path.join(BUILD_OUTPUT_TAG).exists()
}

/// The top of the git work tree that holds a folder.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The path of a folder from the top of its git work tree; empty if it is in none.
pub fn in_repository(folder: &Path) -> String {
    let within = repository(folder).and_then(|top| folder.strip_prefix(top).ok());
    within.map_or(String::new(), |path| path.to_string_lossy().into_owned())
}
