//! What cargo says of the subject: its workspace, its packages and the folders that they need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};

use super::MANIFEST;
use super::cargo_config::CargoConfig;
use super::options::Options;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::text;
use crate::os::{CommandSpec, Limits, Supervisor};
use crate::subject::resolved;

pub struct CargoProject {
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
    /// The packages that get faults.
    pub seeded: Vec<Package>,
    /// The packages whose tests are run.
    pub tested: Vec<Package>,
    pub options: Options,
    pub config: CargoConfig,
    /// The output of `rustc -vV`.
    pub toolchain: String,
    /// The workspace and every path dependency outside it.
    pub folders: BTreeSet<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum ProjectError {
    #[error("the workspace in {} has no packages", root.display())]
    NoPackages { root: PathBuf },
    #[error("package `{package}` lies outside {}; give `--app {}`", root.display(), workspace.display())]
    PackageOutside {
        package: String,
        root: PathBuf,
        workspace: PathBuf,
    },
    #[error("the workspace has no package `{name}`.{guess} It has: {known}")]
    NoPackage {
        name: String,
        guess: String,
        known: String,
    },
    #[error("--features: no chosen package has a feature `{name}`.{guess} They have: {known}")]
    NoFeature {
        name: String,
        guess: String,
        known: String,
    },
    #[error("cargo cannot read the subject's manifest:\n{cause}")]
    BadManifest { cause: String },
    #[error("`{command}` fails; mend the toolchain:\n{cause}")]
    NoAnswer { command: String, cause: String },
}

impl Cause for ProjectError {
    fn kind(&self) -> ErrorKind {
        match self {
            ProjectError::BadManifest { .. } => ErrorKind::Subject,
            ProjectError::NoAnswer { .. } => ErrorKind::Machine,
            _ => ErrorKind::Input,
        }
    }
}

impl CargoProject {
    /// What `rustc --print=cfg` would say for a package with its default features, without a build.
    pub fn default_cfg(&self, package: &Package, supervisor: &Supervisor) -> Result<String> {
        let mut cfg = rustc(
            &self.config,
            &self.workspace_root,
            &["--print=cfg"],
            supervisor,
        )?;
        let (mut due, mut seen) = (vec!["default"], BTreeSet::new());
        while let Some(feature) = due.pop() {
            if seen.insert(feature) {
                cfg += &format!("feature={feature:?}\n");
                due.extend(
                    package
                        .features
                        .get(feature)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
            }
        }
        Ok(cfg)
    }

    pub fn default_run(&self) -> Option<&str> {
        self.seeded
            .iter()
            .find_map(|package| package.default_run.as_deref())
    }

    pub fn inspect(
        root: &Path,
        options: &Options,
        supervisor: &Supervisor,
    ) -> Result<CargoProject> {
        let metadata = metadata(root, supervisor)?;
        let seeded: Vec<Package> = match &options.packages[..] {
            [] if options.whole_workspace => metadata.packages.clone(),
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
        if seeded.is_empty() {
            return Err(ProjectError::NoPackages {
                root: root.to_owned(),
            }
            .into());
        }
        // Files are named from the subject's folder, where `patch -p1` must find them.
        if let Some(outside) = seeded.iter().find(|p| !p.manifest_path.starts_with(root)) {
            return Err(ProjectError::PackageOutside {
                package: outside.name.to_string(),
                root: root.to_owned(),
                workspace: metadata.workspace_root.clone().into(),
            }
            .into());
        }
        let features = options
            .features
            .iter()
            .map(|name| feature(name, &seeded, &tested));
        let options = Options {
            features: features.collect::<Result<_>>()?,
            ..options.clone()
        };

        let config = CargoConfig::load(root)?;
        Ok(CargoProject {
            workspace_root: metadata.workspace_root.clone().into(),
            target_directory: metadata.target_directory.clone().into(),
            seeded,
            tested,
            options,
            toolchain: rustc(&config, root, &["-vV"], supervisor)?,
            folders: folders_needed(metadata, &config, supervisor)?,
            config,
        })
    }

    /// The arguments that choose the pool's targets; none for all.
    pub fn chosen_targets(&self) -> impl Iterator<Item = String> {
        self.options
            .test_targets
            .iter()
            .map(|name| format!("--test={name}"))
            .chain(self.options.tests_library.then(|| "--lib".to_owned()))
    }

    /// Whether tests are built for another target than the compiler's own.
    pub fn is_cross_built(&self) -> bool {
        let mut lines = self.toolchain.lines();
        !lines.any(|line| line.strip_prefix("host: ") == Some(&self.config.target))
    }

    /// The arguments that choose packages, features and the profile.
    pub fn choose(&self, packages: &[Package]) -> Vec<String> {
        let named = packages
            .iter()
            .map(|p| format!("--package={}@{}", p.name, p.version));
        let features = self
            .options
            .features
            .iter()
            .map(|name| format!("--features={name}"));
        named
            .chain(features)
            .chain(self.options.flags.iter().map(ToString::to_string))
            .collect()
    }
}

/// A feature as cargo wants it named when it is asked for the tested packages.
fn feature(name: &str, seeded: &[Package], tested: &[Package]) -> Result<String> {
    let has_it = |package: &&Package| package.features.contains_key(name);
    if name.contains('/') || name == "default" || tested.iter().any(|package| has_it(&package)) {
        return Ok(name.to_owned());
    } else if let Some(package) = seeded.iter().find(has_it) {
        return Ok(format!("{}/{name}", package.name));
    }
    let known: BTreeSet<&str> = seeded
        .iter()
        .chain(tested)
        .flat_map(|p| p.features.keys())
        .map(String::as_str)
        .collect();
    let guess = text::suggestion(name, known.iter().copied());
    let known = if known.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(known).join(", ")
    };
    Err(ProjectError::NoFeature {
        name: name.to_owned(),
        guess,
        known,
    }
    .into())
}

fn rustc(
    config: &CargoConfig,
    dir: &Path,
    question: &[&str],
    supervisor: &Supervisor,
) -> Result<String> {
    let ask = CommandSpec::new(&config.rustc, dir).args(question);
    let answer = supervisor.run(&ask, Limits::NONE)?;
    if !answer.succeeded() || answer.stdout.is_empty() {
        return Err(ProjectError::NoAnswer {
            command: format!("{} {}", config.rustc.display(), question.join(" ")),
            cause: answer.stderr_text(),
        }
        .into());
    }
    Ok(answer.stdout_text())
}

/// Without `--no-deps`, cargo would write a lock file into the user's tree.
fn metadata(folder: &Path, supervisor: &Supervisor) -> Result<Metadata> {
    let ask =
        CommandSpec::new("cargo", folder).args(["metadata", "--no-deps", "--format-version=1"]);
    let answer = supervisor.run(&ask, Limits::NONE)?;
    if !answer.succeeded() {
        let cause = answer.stderr_text();
        return Err(ProjectError::BadManifest { cause }.into());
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
            ProjectError::NoPackage {
                name: name.clone(),
                guess,
                known: members.join(", "),
            }
            .into()
        })
    };
    names.iter().map(find).collect()
}

fn folders_needed(
    first: Metadata,
    config: &CargoConfig,
    supervisor: &Supervisor,
) -> Result<BTreeSet<PathBuf>> {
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
        // A target's root file may lie outside its package, with its modules beside it.
        for target in packages.clone().flat_map(|package| &package.targets) {
            let file = resolved(target.src_path.as_std_path());
            let beside = file.parent().filter(|folder| !root.starts_with(folder));
            folders.insert(beside.unwrap_or(&file).to_owned());
        }
        let declared = packages.flat_map(|package| &package.dependencies);
        let declared = declared.filter_map(|dependency| dependency.path.clone().map(PathBuf::from));
        for path in declared.chain(patches(root)).chain(config.packages.clone()) {
            let is_covered = folders.iter().any(|folder| path.starts_with(folder));
            if folders.insert(path.clone()) && path.exists() {
                // One inside a folder that is copied anyway may not be readable on its own.
                match metadata(&path, supervisor) {
                    Err(error) if is_covered && error.kind() == ErrorKind::Subject => {}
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
    let manifest = text::read_toml(&workspace_root.join(MANIFEST));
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
