//! Keeps the built dependencies of a project from one run to the next. Cargo decides what is still
//! of use, and a cache that cannot be read or written only costs time.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::Artifact;
use etcetera::BaseStrategy;
use regex::bytes::Regex;

use super::cargo::{Built, Cargo};
use crate::domain::key::Encode;
use crate::domain::text;
use crate::os::files;

const PROJECTS_KEPT: usize = 8;

pub struct DependencyCache {
    /// Holds one folder for each project.
    parent: PathBuf,
    name: String,
}

impl DependencyCache {
    /// `left_out` names the crates that are built empty.
    pub fn of(cargo: &Cargo, left_out: &[String]) -> Option<DependencyCache> {
        let (project, home) = (
            cargo.project,
            etcetera::choose_base_strategy().ok()?.cache_dir(),
        );
        let key = (
            &project.workspace_root,
            &project.toolchain,
            &project.options.flags,
            left_out,
        );
        Some(DependencyCache {
            parent: home.join("seed/dependencies"),
            name: blake3::hash(key.encoded().as_bytes()).to_hex()[..32].to_owned(),
        })
    }

    /// A build that starts from what is kept. None, and no trace of it, if that does not work.
    pub fn build(&self, cargo: &Cargo) -> Option<Built> {
        let kept = self.parent.join(&self.name);
        File::open(&kept).ok()?.set_modified(SystemTime::now()).ok();
        // The subject's own crates must be compiled, since that is how we learn about them.
        let is_stale = |artifact: &Artifact| artifact.fresh && is_local(cargo, artifact);
        let built = cargo
            .workdir
            .subject
            .copy_folder(&kept, &cargo.target(), &|_| false)
            .ok()
            .and_then(|()| cargo.build().ok()?.ok())
            .filter(|built| !built.artifacts.iter().any(is_stale));
        if built.is_none() {
            files::remove(&cargo.target());
        }
        built
    }

    /// Stores the dependencies of a build of the original.
    pub fn keep(&self, cargo: &Cargo, built: &Built) -> Option<()> {
        let own_path =
            Regex::new(&regex::escape(cargo.workdir.subject.scratch.path.to_str()?)).ok()?;
        let (unfit, fit): (Vec<&Artifact>, Vec<&Artifact>) =
            built.artifacts.iter().partition(|artifact| {
                is_local(cargo, artifact)
                    || (!artifact.fresh && names_in_its_code(artifact, &own_path))
            });
        if fit.iter().all(|artifact| artifact.fresh) {
            return None;
        }
        let packages: HashSet<String> = unfit
            .iter()
            .filter_map(|artifact| package(artifact))
            .collect();
        let files = unfit.iter().flat_map(|artifact| &artifact.filenames);
        let files: HashSet<&Path> = files.map(|file| file.as_std_path()).collect();
        let is_left_out = |path: &Path| {
            let folder = path
                .parent()
                .and_then(Path::file_name)
                .and_then(|name| name.to_str());
            let package = path
                .file_name()
                .and_then(|name| name.to_str()?.rsplit_once('-'));
            files.contains(path)
                || (matches!(folder, Some(".fingerprint" | "build"))
                    && package.is_some_and(|(name, _)| packages.contains(name)))
        };
        fs::create_dir_all(&self.parent).ok()?;
        // Another run may be reading or writing the same, so each step is a rename.
        let draft = tempfile::tempdir_in(&self.parent).ok()?;
        let (kept, new) = (self.parent.join(&self.name), draft.path().join("new"));
        cargo
            .workdir
            .subject
            .copy_folder(&cargo.target(), &new, &is_left_out)
            .ok()?;
        fs::rename(&kept, draft.path().join("old")).ok();
        fs::rename(new, kept).ok()?;
        drop(draft);
        let mut all = Vec::from_iter(fs::read_dir(&self.parent).ok()?.flatten());
        all.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|found| found.modified()).ok())
        });
        all.iter()
            .skip(PROJECTS_KEPT)
            .for_each(|old| _ = files::remove(&old.path()));
        Some(())
    }
}

fn is_local(cargo: &Cargo, artifact: &Artifact) -> bool {
    artifact.manifest_path.starts_with(&cargo.workdir.tree.top)
}

fn package(artifact: &Artifact) -> Option<String> {
    let manifest = text::read_toml(artifact.manifest_path.as_std_path());
    Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
}

/// Whether the crate's code holds this path, and so may look for files in a folder that will be gone.
/// The path in its metadata only says where its source came from, and does not count.
fn names_in_its_code(artifact: &Artifact, path: &Regex) -> bool {
    let (mut in_metadata, mut in_all) = (0, 0);
    for file in &artifact.filenames {
        let count = path.find_iter(&fs::read(file).unwrap_or_default()).count();
        match file.extension() {
            Some("rmeta") => in_metadata += count,
            _ => in_all += count,
        }
    }
    in_all > in_metadata
}
