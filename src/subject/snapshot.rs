//! Keeps a working copy as it was built. A faulty test may overwrite or delete the files around it, and
//! every later verdict would be wrong if that were not noticed and undone.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::folder::BUILD_OUTPUT_TAG;
use super::tree::{self, Tree};
use crate::domain::error::{At, Result};
use crate::os::files::remove;
use crate::os::platform::{FileWatch, Platform};

#[derive(Clone, PartialEq)]
enum Entry {
    Folder {
        mode: u32,
    },
    Link(PathBuf),
    File {
        mode: u32,
        length: u64,
        modified: Option<SystemTime>,
    },
}

/// The folder in which builds leave their files.
#[derive(Clone)]
pub struct BuildOutput {
    pub folder: PathBuf,
    /// Whether a path in it, given after the folder, is one that the build tool keeps up to date by
    /// itself. The rest is restored like any other part of the copy.
    pub is_cache: fn(&Path, &Path) -> bool,
}

pub struct Snapshot {
    workdir: Tree,
    pristine: Tree,
    /// Holds the files that differ from the pristine ones.
    spares: Tree,
    build_output: Option<BuildOutput>,
    /// Files that are restored even though they lie in a cache.
    built: Vec<PathBuf>,
    entries: BTreeMap<PathBuf, Entry>,
    /// Without one, every file is looked at after every test.
    watch: Option<Box<dyn FileWatch>>,
}

impl Snapshot {
    pub fn new(
        workdir: Tree,
        pristine: Tree,
        spares: Tree,
        build_output: Option<BuildOutput>,
        platform: &dyn Platform,
    ) -> Snapshot {
        Snapshot {
            workdir,
            pristine,
            spares,
            build_output,
            built: Vec::new(),
            entries: BTreeMap::new(),
            watch: platform.watch_files(),
        }
    }

    /// Records the working copy as it is now, as the state to go back to.
    pub fn take(&mut self, executables: impl Iterator<Item = PathBuf>) -> Result<()> {
        self.built = executables.collect();
        let (now, _) = self.scan();
        for (path, entry) in &now {
            let is_new =
                matches!(entry, Entry::File { .. }) && self.entries.get(path) != Some(entry);
            if is_new && !self.is_pristine(path, entry) {
                tree::copy_one(path, &self.counterpart(&self.spares, path))?;
            }
        }
        self.entries = now;
        self.watch_all();
        Ok(())
    }

    /// Whether anything has been touched since the last `take` or `restore`.
    pub fn has_changed(&self) -> bool {
        match &self.watch {
            Some(watch) => watch.has_changes(),
            None => self.scan().0 != self.entries,
        }
    }

    /// Whether that is known already, without looking at any file.
    pub fn is_known_to_have_changed(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.has_changes())
    }

    /// Undoes any change, and says whether there was one.
    pub fn restore(&mut self) -> Result<bool> {
        if !self.has_changed() {
            return Ok(false);
        }
        // Folders first, since a test may have locked us out of them.
        for (path, entry) in &self.entries {
            if matches!(entry, Entry::Folder { .. }) && entry_at(path).as_ref() != Some(entry) {
                self.restore_entry(path, entry)?;
            }
        }
        let (mut now, mut caches) = self.scan();
        // Whatever damaged the tag went through all of the build output, which the build tool would trust.
        if let Some(BuildOutput { folder: target, .. }) = &self.build_output
            && let tag = target.join(BUILD_OUTPUT_TAG)
            && now.get(&tag) != self.entries.get(&tag)
        {
            remove(target);
            (now, caches) = self.scan();
        }
        // A test may start the build tool, whose new cache must outlast the test. The folder of a built
        // file must stay too, even once it no longer looks like a cache.
        for folder in caches
            .iter()
            .chain(&self.built)
            .flat_map(|kept| kept.ancestors().skip(1))
        {
            if let Some(entry) = now.get(folder) {
                self.entries
                    .entry(folder.to_owned())
                    .or_insert_with(|| entry.clone());
            }
        }
        now.keys()
            .filter(|path| !self.entries.contains_key(*path))
            .for_each(|path| _ = remove(path));
        for (path, entry) in self
            .entries
            .iter()
            .filter(|(path, entry)| now.get(*path) != Some(entry))
        {
            self.restore_entry(path, entry)?;
        }
        self.watch_all();
        Ok(true)
    }

    fn restore_entry(&self, path: &Path, entry: &Entry) -> Result<()> {
        if !matches!(
            (entry, entry_at(path)),
            (Entry::Folder { .. }, Some(Entry::Folder { .. }))
        ) {
            remove(path);
        }
        match entry {
            Entry::Folder { mode } => fs::create_dir_all(path)
                .and_then(|()| fs::set_permissions(path, fs::Permissions::from_mode(*mode)))
                .at(path),
            Entry::Link(to) => symlink(to, path).at(path),
            Entry::File { mode, .. } => {
                let source = if self.is_pristine(path, entry) {
                    &self.pristine
                } else {
                    &self.spares
                };
                tree::copy_one(&self.counterpart(source, path), path)?;
                fs::set_permissions(path, fs::Permissions::from_mode(*mode)).at(path)
            }
        }
    }

    fn counterpart(&self, tree: &Tree, path: &Path) -> PathBuf {
        tree.path_of(&self.workdir.original_of(path).unwrap_or_default())
    }

    fn is_pristine(&self, path: &Path, entry: &Entry) -> bool {
        entry_at(&self.counterpart(&self.pristine, path)).as_ref() == Some(entry)
    }

    /// What there is, and the caches that were passed over.
    fn scan(&self) -> (BTreeMap<PathBuf, Entry>, Vec<PathBuf>) {
        let mut caches = Vec::new();
        let walk = WalkDir::new(&self.workdir.top)
            .into_iter()
            .filter_entry(|entry| {
                let (path, output) = (entry.path(), self.build_output.as_ref());
                let is_cache = output.is_some_and(|BuildOutput { folder, is_cache }| {
                    path != folder && path.starts_with(folder) && is_cache(folder, path)
                });
                caches.extend(is_cache.then(|| path.to_owned()));
                !is_cache
            });
        let paths = walk
            .flatten()
            .map(|entry| entry.into_path())
            .chain(self.built.iter().cloned());
        let entries = paths
            .filter_map(|path| entry_at(&path).map(|entry| (path, entry)))
            .collect();
        (entries, caches)
    }

    fn watch_all(&mut self) {
        let Some(watch) = &self.watch else {
            return;
        };
        let folders = self
            .entries
            .iter()
            .filter(|(_, entry)| matches!(entry, Entry::Folder { .. }));
        let built = self
            .built
            .iter()
            .filter(|path| self.entries.contains_key(*path));
        let is_set = folders
            .map(|(path, _)| path)
            .chain(built)
            .all(|path| watch.add(path));
        watch.reset();
        if !is_set {
            self.watch = None;
        }
    }
}

fn entry_at(path: &Path) -> Option<Entry> {
    let found: Metadata = fs::symlink_metadata(path).ok()?;
    let mode = found.permissions().mode();
    if found.is_dir() {
        Some(Entry::Folder { mode })
    } else if found.is_file() {
        Some(Entry::File {
            mode,
            length: found.len(),
            modified: found.modified().ok(),
        })
    } else {
        fs::read_link(path).ok().map(Entry::Link)
    }
}
