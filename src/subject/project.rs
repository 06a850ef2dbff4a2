//! What cargo says of the subject: its workspace, its packages and the folders that they need.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};
use serde::Serialize;

use crate::error::{At, Error, Result};
use crate::process::{Launch, Limits};
use crate::text;

/// How the user wants cargo to be called.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CargoOptions {
    pub packages: Vec<String>,
    pub test_packages: Vec<String>,
    /// Passed on as they are: features and the profile.
    pub flags: Vec<String>,
    pub no_doctests: bool,
}

pub struct Project {
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
    /// The packages that get faults.
    pub seeded: Vec<Package>,
    /// The packages whose tests are run.
    pub tested: Vec<Package>,
    pub options: CargoOptions,
    /// The output of `rustc -vV`.
    pub toolchain: String,
    /// The workspace and every path dependency outside it.
    pub folders: BTreeSet<PathBuf>,
}

impl Project {
    pub fn inspect(root: &Path, options: &CargoOptions) -> Result<Project> {
        let metadata = metadata(root)?;
        let seeded = match &options.packages[..] {
            [] => metadata
                .workspace_default_packages()
                .into_iter()
                .cloned()
                .collect(),
            names => packages_named(&metadata, names)?,
        };
        let tested = match &options.test_packages[..] {
            [] => seeded.clone(),
            names => packages_named(&metadata, names)?,
        };
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Ok(Project {
            workspace_root: metadata.workspace_root.clone().into(),
            target_directory: metadata.target_directory.clone().into(),
            seeded,
            tested,
            options: options.clone(),
            toolchain: Launch::new(rustc, root)
                .args(["-vV"])
                .run(Limits::NONE)?
                .stdout_text(),
            folders: folders_needed(metadata)?,
        })
    }

    pub fn host(&self) -> &str {
        let mut lines = self.toolchain.lines();
        lines
            .find_map(|line| line.strip_prefix("host: "))
            .unwrap_or_default()
    }

    /// The arguments that choose packages, features and the profile.
    pub fn selection(&self, packages: &[Package]) -> Vec<String> {
        let named = packages
            .iter()
            .map(|p| format!("--package={}@{}", p.name, p.version));
        named.chain(self.options.flags.iter().cloned()).collect()
    }
}

/// Without `--no-deps`, cargo would write a lock file into the user's tree.
fn metadata(folder: &Path) -> Result<Metadata> {
    let ask = Launch::new("cargo", folder).args(["metadata", "--no-deps", "--format-version=1"]);
    let answer = ask.run(Limits::NONE)?;
    if !answer.succeeded() {
        let cause = answer.stderr_text();
        return Err(Error::Subject(format!(
            "cargo cannot read the subject's manifest:\n{cause}"
        )));
    }
    serde_json::from_slice(&answer.stdout).at(folder)
}

fn packages_named(metadata: &Metadata, names: &[String]) -> Result<Vec<Package>> {
    let members: Vec<&str> = metadata.packages.iter().map(|p| p.name.as_str()).collect();
    let find = |name: &String| {
        let found = metadata
            .packages
            .iter()
            .find(|package| package.name == name);
        found.cloned().ok_or_else(|| {
            let guess = text::suggestion(name, members.iter().copied());
            Error::Input(format!(
                "the workspace has no package `{name}`.{guess} It has: {}",
                members.join(", ")
            ))
        })
    };
    names.iter().map(find).collect()
}

fn folders_needed(first: Metadata) -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::<PathBuf>::new();
    let mut workspaces = vec![first];
    while let Some(workspace) = workspaces.pop() {
        let root = workspace.workspace_root.as_std_path();
        let packages = workspace.packages.iter();
        let members = packages
            .clone()
            .filter_map(|package| package.manifest_path.parent());
        folders.insert(root.to_owned());
        folders.extend(members.map(PathBuf::from));
        let declared = packages.flat_map(|package| &package.dependencies);
        let declared = declared.filter_map(|dependency| dependency.path.clone().map(PathBuf::from));
        for path in declared.chain(patches(root)) {
            let is_covered = folders.iter().any(|folder| path.starts_with(folder));
            if folders.insert(path.clone()) && path.exists() {
                // One inside a folder that is copied anyway may not be readable on its own.
                match metadata(&path) {
                    Err(Error::Subject(_)) if is_covered => {}
                    read => workspaces.push(read?),
                }
            }
        }
    }
    let is_outermost = |path: &&PathBuf| {
        !path
            .ancestors()
            .skip(1)
            .any(|above| folders.contains(above))
    };
    Ok(folders
        .iter()
        .filter(is_outermost)
        .filter(|path| path.exists())
        .cloned()
        .collect())
}

/// The folders named under `[patch]`, which `cargo metadata --no-deps` leaves out.
fn patches(workspace_root: &Path) -> Vec<PathBuf> {
    let manifest = read_manifest(&workspace_root.join("Cargo.toml"));
    let registries = manifest
        .get("patch")
        .and_then(toml::Value::as_table)
        .into_iter()
        .flatten();
    let entries = registries
        .filter_map(|(_, entries)| entries.as_table())
        .flatten();
    let paths = entries.filter_map(|(_, entry)| entry.get("path")?.as_str());
    paths
        .filter_map(|path| workspace_root.join(path).canonicalize().ok())
        .collect()
}

/// Cargo has already accepted the manifest, so there is nothing to report here.
pub fn read_manifest(path: &Path) -> toml::Table {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.parse().unwrap_or_default()
}
