//! The program under test: finding it, reading its settings, and copying and building it in
//! scratch space. The user's own files are only ever read.

pub mod applied;
pub mod builtin;
pub mod config;
pub mod scratch;
pub mod snapshot;
pub mod tree;
pub mod workdir;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use config::{Config, Unit};
use scratch::Scratch;
pub use tree::{Tree, copy_folder, files_matching};

use crate::domain::action::Action;
use crate::domain::error::{At, Error, Result};
use crate::domain::fault::Fault;
use crate::domain::text;
use crate::lang::rust::neighbours;
use crate::lang::rust::project::{CargoOptions, Project};
use crate::markers;
use crate::suites::covering::listing::Scope;

pub struct Subject {
    pub name: String,
    /// The user's folder, to which files in every table are relative.
    pub root: PathBuf,
    pub config: Config,
    pub project: Project,
    /// The user's files as they were when the run began.
    pub pristine: Tree,
    /// The user's folders and files that make up the subject.
    parts: Vec<PathBuf>,
    /// Changes when any of those files does.
    pub digest: String,
    /// Of each, by the user's path.
    pub file_hashes: Vec<(PathBuf, blake3::Hash)>,
    pub scratch: Scratch,
}

impl Subject {
    /// `app` is a built-in subject's name or a folder. `is_result` tells the files that runs
    /// wrote, which are no part of the subject.
    pub fn open(
        app: &str,
        options: &CargoOptions,
        scope: Scope,
        is_result: &dyn Fn(&Path) -> bool,
    ) -> Result<Subject> {
        let scratch = Scratch::create()?;
        let root = locate(app, &scratch)?;
        applied::refuse_if_applied(&root)?;
        let has_manifest = root.join("Cargo.toml").is_file();
        if !has_manifest && !root.join(config::FILE).is_file() {
            return Err(no_project(&root));
        }
        let config = config::load(&root, scope)?;
        let project = if has_manifest && config.build.is_none() {
            Project::inspect(&root, options)?
        } else {
            Project::plain(&root, options)?
        };
        let is_call = |unit: &&Unit| matches!(unit.action, Action::Call(_));
        if let Some(unit) = config
            .units
            .iter()
            .find(is_call)
            .filter(|_| !project.is_cargo())
        {
            return Err(Error::Input(format!(
                "{}: a `call` needs a project that cargo builds; use a `command`",
                unit.place
            )));
        }
        let pristine = Tree {
            top: scratch.folder("pristine")?,
        };
        let is_left_out = |path: &Path| {
            path == project.target_directory
                || path == scratch.path
                || is_build_output(path)
                || is_result(path)
        };
        let (mut hasher, mut parts) = (blake3::Hasher::new(), Vec::<PathBuf>::new());
        let mut file_hashes = Vec::new();
        let mut take = |original: &Path| {
            if !parts.iter().any(|part| original.starts_with(part)) {
                let is_taken = |path: &Path| parts.iter().any(|part| part == path);
                pristine.take(original, &|path| is_left_out(path) || is_taken(path))?;
                file_hashes.extend(pristine.digest(original, &mut hasher)?);
                parts.push(original.to_owned());
            }
            Ok::<(), Error>(())
        };
        project
            .folders
            .iter()
            .chain(&config.copy)
            .try_for_each(|path| take(path))?;
        for folder in project.folders.iter().filter(|_| project.is_cargo()) {
            neighbours::named_in_sources(&pristine, folder)
                .iter()
                .try_for_each(|path| take(path))?;
        }
        let mut surroundings = neighbours::settings_above(&project.workspace_root);
        surroundings
            .extend(neighbours::repository(&project.workspace_root).map(|top| top.join(".git")));
        surroundings.iter().try_for_each(|path| take(path))?;
        parts.retain(|part| !surroundings.contains(part));
        Ok(Subject {
            name: root
                .file_name()
                .unwrap_or("subject".as_ref())
                .to_string_lossy()
                .into_owned(),
            digest: hasher.finalize().to_string(),
            file_hashes,
            root,
            config,
            project,
            pristine,
            parts,
            scratch,
        })
    }

    /// Where a tree keeps one of the subject's files.
    pub fn file_in(&self, tree: &Tree, file: &str) -> PathBuf {
        tree.path_of(&self.root).join(file)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        text::read_source(&self.file_in(&self.pristine, file), file)
    }

    /// Writes the subject into `folder`, with whatever it needs from beside it, but no history.
    /// Returns the folder that takes the place of `root`.
    pub fn copy_into(&self, folder: &Path) -> Result<PathBuf> {
        let holds_all = |above: &&Path| self.parts.iter().all(|part| part.starts_with(above));
        let top = self.root.ancestors().find(holds_all).unwrap_or(&self.root);
        tree::copy_folder(&self.pristine.path_of(top), folder, &|path| {
            path.ends_with(".git")
        })?;
        let inside = self.root.strip_prefix(top).unwrap_or(&self.root);
        Ok(folder.iter().chain(inside).collect())
    }

    /// The files that these faults change.
    pub fn texts_of<'f>(
        &self,
        faults: impl Iterator<Item = &'f Fault>,
    ) -> Result<BTreeMap<String, String>> {
        let files: BTreeSet<&str> = faults.flat_map(Fault::files).collect();
        files
            .into_iter()
            .map(|file| Ok((file.to_owned(), self.read(file)?)))
            .collect()
    }

    pub fn write(&self, tree: &Tree, file: &str, text: &str) -> Result<()> {
        let path = self.file_in(tree, file);
        fs::write(&path, text).at(&path)
    }

    /// The name by which tables know a file in a tree, if it is the subject's.
    pub fn name_of(&self, tree: &Tree, path: &Path) -> Option<String> {
        let original = tree.original_of(&path.canonicalize().ok()?)?;
        let workspace = &self.project.workspace_root;
        if !original.starts_with(workspace) || original.starts_with(workspace.join(workdir::TARGET))
        {
            return None;
        }
        Some(original.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }
}

fn locate(app: &str, scratch: &Scratch) -> Result<PathBuf> {
    let unpacked = scratch.path.join(app);
    folder_of(app)?.map_or_else(|| builtin::unpack(app, &unpacked).map(|()| unpacked), Ok)
}

/// None for a built-in subject.
pub fn folder_of(app: &str) -> Result<Option<PathBuf>> {
    let path = Path::new(app);
    if builtin::names().any(|name| name == app) {
        Ok(None)
    } else if path.is_dir() {
        path.canonicalize().at(path).map(Some)
    } else if path.exists() {
        Err(Error::Input(format!(
            "`{app}` is a file; give --app the folder that holds the project"
        )))
    } else {
        let beside = path.parent().unwrap_or(path);
        let entries = fs::read_dir(Path::new(".").join(beside))
            .into_iter()
            .flatten()
            .flatten();
        let folders = entries.filter(|entry| entry.path().is_dir());
        let mut known: Vec<String> = folders
            .map(|e| beside.join(e.file_name()).display().to_string())
            .collect();
        known.extend(builtin::names().map(str::to_owned));
        Err(Error::Input(format!(
            "`{app}` is neither a folder nor a built-in subject.{} Built in: {}",
            text::suggestion(app, known.iter().map(String::as_str)),
            builtin::names().collect::<Vec<_>>().join(", ")
        )))
    }
}

fn no_project(root: &Path) -> Error {
    let advice = match root
        .ancestors()
        .find(|above| above.join("Cargo.toml").is_file())
    {
        Some(above) => format!("There is one above it: try `--app {}`", above.display()),
        None => "Point --app at a cargo project, describe any other in a seed.toml, or try `seed --app terpcalc`".to_owned(),
    };
    Error::Input(format!(
        "{} holds no project: it has neither Cargo.toml nor seed.toml. {advice}",
        root.display()
    ))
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
    let is_source = |name: &String| match &config.sources {
        Some(globs) => globs.is_match(name),
        None => markers::knows_language(name),
    };
    names.filter(is_source).collect()
}

/// Cargo and other tools tag the folders that they can make again.
pub fn is_build_output(path: &Path) -> bool {
    path.join("CACHEDIR.TAG").exists()
}
