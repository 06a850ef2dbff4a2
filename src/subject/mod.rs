//! The program under test: its folder, its settings, and its copies in scratch space. The user's
//! own files are only ever read, except by `applied`.

pub mod applied;
pub mod builtin;
pub mod config;
mod folder;
mod isolation;
mod scratch;
mod snapshot;
mod testing;
mod tree;
mod workdir;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use config::Config;
pub use folder::{Folder, folder_of, in_repository, is_build_output, markable_files, repository};
pub use isolation::Isolation;
pub use scratch::Scratch;
pub use snapshot::BuildOutput;
pub use testing::Testing;
pub use tree::{Tree, copy_folder, files_matching, resolved};
pub use workdir::Workdir;

use crate::domain::error::{At, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::text;
use crate::markers;
use crate::os::Supervisor;

const LARGEST_SOURCE: u64 = 4 << 20;

pub struct Subject {
    pub name: String,
    /// The user's folder, to which files in every table are relative.
    pub root: PathBuf,
    pub config: Config,
    pub testing: Testing,
    /// The user's files as they were when the run began.
    pub pristine: Tree,
    /// The user's folders and files that make up the subject.
    parts: Vec<PathBuf>,
    /// Changes when any of those files does.
    pub digest: String,
    /// A hash of each of those files, by the user's path.
    pub file_hashes: Vec<(PathBuf, blake3::Hash)>,
    pub scratch: Scratch,
}

/// Which of the user's files a language needs in order to build a subject.
pub struct Layout {
    /// The folder in which the build tool looks for the whole project.
    pub top: PathBuf,
    pub folders: BTreeSet<PathBuf>,
    /// The user's own build output, which is not copied.
    pub build_output: Option<PathBuf>,
    /// Picks what else is not copied.
    pub is_left_out: fn(&Path) -> bool,
    /// Files above `top` that configure the build.
    pub settings: Vec<PathBuf>,
    /// Finds what the sources in a copied folder name outside it.
    pub named_in_sources: fn(&Tree, &Path) -> BTreeSet<PathBuf>,
}

impl Subject {
    /// Copies the subject into scratch space. `is_result` tells the files that runs wrote, which are
    /// no part of it.
    pub fn copy(
        folder: Folder,
        layout: &Layout,
        testing: Testing,
        is_result: &dyn Fn(&Path) -> bool,
    ) -> Result<Subject> {
        let Folder {
            root,
            config,
            scratch,
        } = folder;
        let pristine = Tree {
            top: scratch.folder("pristine")?,
        };
        let is_left_out = |path: &Path| {
            Some(path) == layout.build_output.as_deref()
                || path == scratch.path
                || is_build_output(path)
                || (layout.is_left_out)(path)
                || is_result(path)
        };
        let (mut hasher, mut parts) = (blake3::Hasher::new(), Vec::<PathBuf>::new());
        let mut file_hashes = Vec::new();
        let mut take = |original: &PathBuf| -> Result<()> {
            if !parts.iter().any(|part| original.starts_with(part)) {
                let is_skipped =
                    |path: &Path| is_left_out(path) || parts.iter().any(|part| part == path);
                pristine.take(original, &is_skipped, &scratch.supervisor.cancellation)?;
                file_hashes.extend(pristine.digest(original, &mut hasher)?);
                parts.push(original.to_owned());
            }
            Ok(())
        };
        layout
            .folders
            .iter()
            .chain(&config.copy)
            .try_for_each(&mut take)?;
        for folder in &layout.folders {
            (layout.named_in_sources)(&pristine, folder)
                .iter()
                .try_for_each(&mut take)?;
        }
        let mut surroundings = layout.settings.clone();
        surroundings.extend(repository(&layout.top).map(|top| top.join(".git")));
        surroundings.iter().try_for_each(take)?;
        parts.retain(|part| !surroundings.contains(part));
        let name = root.file_name().unwrap_or("subject".as_ref());
        Ok(Subject {
            name: name.to_string_lossy().into_owned(),
            digest: hasher.finalize().to_string(),
            file_hashes,
            root,
            config,
            testing,
            pristine,
            parts,
            scratch,
        })
    }

    pub fn supervisor(&self) -> &Supervisor {
        &self.scratch.supervisor
    }

    /// Where a tree keeps one of the subject's files.
    pub fn file_in(&self, tree: &Tree, file: &str) -> PathBuf {
        tree.path_of(&self.root).join(file)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        text::read_source(&self.file_in(&self.pristine, file), file)
    }

    /// The text of its settings, its models, and the files that lock its dependencies' versions, by name.
    pub fn descriptions(&self) -> BTreeMap<String, String> {
        let lock = |(path, _): &(PathBuf, _)| {
            let name = path.strip_prefix(&self.root).ok()?.to_str()?;
            (!name.contains('/') && (name.ends_with(".lock") || name.ends_with(".lockfile")))
                .then(|| Some((name.to_owned(), self.read(name).ok()?)))?
        };
        let locks = self.file_hashes.iter().filter_map(lock);
        locks.chain(self.config.texts.clone()).collect()
    }

    /// The content of each file that may be code: all but documents, hidden folders and large data.
    pub fn texts(&self) -> impl Iterator<Item = Vec<u8>> {
        let may_be_code = |path: &&PathBuf| {
            let own = path.strip_prefix(&self.root).unwrap_or(Path::new(""));
            let mut folders = own.parent().into_iter().flatten();
            path.extension().is_none_or(|ending| ending != "md")
                && !folders.any(|folder| folder.as_encoded_bytes().starts_with(b"."))
        };
        let files = self
            .file_hashes
            .iter()
            .map(|(path, _)| path)
            .filter(may_be_code);
        files
            .map(|path| self.pristine.path_of(path))
            .filter(|path| {
                path.metadata()
                    .is_ok_and(|found| found.len() <= LARGEST_SOURCE)
            })
            .filter_map(|path| fs::read(path).ok())
    }

    /// A new copy of the subject under `top`.
    pub fn copy_to(&self, top: PathBuf) -> Result<Tree> {
        self.copy_folder(&self.pristine.top, &top, &|_| false)?;
        Ok(Tree { top })
    }

    /// Writes the subject into `folder`, with whatever it needs from beside it, but no history.
    /// Returns the folder that takes the place of `root`.
    pub fn copy_into(&self, folder: &Path) -> Result<PathBuf> {
        let holds_all = |above: &&Path| self.parts.iter().all(|part| part.starts_with(above));
        let top = self.root.ancestors().find(holds_all).unwrap_or(&self.root);
        self.copy_folder(&self.pristine.path_of(top), folder, &|path| {
            path.ends_with(".git")
        })?;
        let inside = self.root.strip_prefix(top).unwrap_or(&self.root);
        Ok(folder.iter().chain(inside).collect())
    }

    /// Copies any folder, unless the job is cancelled meanwhile.
    pub fn copy_folder(
        &self,
        from: &Path,
        to: &Path,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) -> Result<()> {
        tree::copy_folder(from, to, is_left_out, &self.supervisor().cancellation)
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

    /// The faults that are marked in those of its files that `is_wanted` picks.
    pub fn markers(&self, is_wanted: impl Fn(&str) -> bool, events: Events) -> Result<Vec<Fault>> {
        let root = self.pristine.path_of(&self.root);
        let mut files = markable_files(&root, &self.config);
        files.retain(|file| is_wanted(file));
        for near_miss in markers::near_misses(&root, &files)? {
            events.notice(near_miss.to_string());
        }
        markers::faults(&markers::read_marked(&root, files)?)
    }
}
