//! The program under test: finding it, reading its settings, and copying and building it in
//! scratch space. The user's own files are only ever read.

pub mod bench;
mod builtin;
pub mod compiler;
pub mod config;
pub mod project;
mod scratch;
pub mod template;
pub mod tools;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::fault::Fault;
use crate::text;
use config::Config;
use project::{CargoOptions, Project};
use scratch::Scratch;
pub use tree::Tree;

pub struct Subject {
    pub name: String,
    /// The user's folder, to which files in every table are relative.
    pub root: PathBuf,
    pub config: Config,
    pub project: Project,
    /// The user's files as they were when the run began.
    pub pristine: Tree,
    /// Changes when any of those files does.
    pub digest: String,
    pub scratch: Scratch,
}

impl Subject {
    /// `app` is a built-in subject's name or a folder. `is_result` tells the files that runs
    /// wrote, which are no part of the subject.
    pub fn open(
        app: &str,
        options: &CargoOptions,
        is_result: &dyn Fn(&Path) -> bool,
    ) -> Result<Subject> {
        let scratch = Scratch::create()?;
        let root = locate(app, &scratch)?;
        if !root.join("Cargo.toml").is_file() {
            return Err(no_project(&root));
        }
        let config = config::load(&root)?;
        let project = Project::inspect(&root, options)?;
        let pristine = Tree {
            top: scratch.folder("pristine")?,
        };
        let is_left_out = |path: &Path| {
            path == project.target_directory
                || path == scratch.path
                || is_build_output(path)
                || is_result(path)
        };
        let mut hasher = blake3::Hasher::new();
        for original in project
            .folders
            .iter()
            .cloned()
            .chain(settings_above(&project.workspace_root))
        {
            pristine.take(&original, &is_left_out)?;
            pristine.digest(&original, &mut hasher)?;
        }
        Ok(Subject {
            name: root
                .file_name()
                .unwrap_or("subject".as_ref())
                .to_string_lossy()
                .into_owned(),
            digest: hasher.finalize().to_string(),
            root,
            config,
            project,
            pristine,
            scratch,
        })
    }

    /// Where a tree keeps one of the subject's files.
    pub fn file_in(&self, tree: &Tree, file: &str) -> PathBuf {
        tree.path_of(&self.root).join(file)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        fs::read_to_string(self.file_in(&self.pristine, file)).at(file)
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
        if !original.starts_with(workspace) || original.starts_with(workspace.join(bench::TARGET)) {
            return None;
        }
        Some(original.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }
}

fn locate(app: &str, scratch: &Scratch) -> Result<PathBuf> {
    let path = Path::new(app);
    if builtin::names().any(|name| name == app) {
        let folder = scratch.path.join(app);
        builtin::unpack(app, &folder)?;
        Ok(folder)
    } else if path.is_dir() {
        path.canonicalize().at(path)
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
        None => "Point --app at a cargo project, or try `seed --app terpcalc`".to_owned(),
    };
    Error::Input(format!(
        "{} holds no project: it has no Cargo.toml. {advice}",
        root.display()
    ))
}

/// Cargo and other tools tag the folders that they can make again.
fn is_build_output(path: &Path) -> bool {
    path.join("CACHEDIR.TAG").exists()
}

/// Settings that cargo and rustup find by looking upwards from a workspace.
fn settings_above(workspace_root: &Path) -> Vec<PathBuf> {
    let names = [
        ".cargo/config.toml",
        ".cargo/config",
        "rust-toolchain.toml",
        "rust-toolchain",
    ];
    // Cargo reads its home wherever it runs, and would join the lists in a second copy.
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let above = workspace_root.ancestors().skip(1);
    let files = above.flat_map(|folder| names.map(|name| folder.join(name)));
    files
        .filter(|file| file.is_file() && file.parent() != home.as_deref())
        .collect()
}
