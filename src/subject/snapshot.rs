//! Keeps a workdir as it was built. A faulty test may overwrite or delete the files around it, and
//! every later verdict would be wrong if that were not noticed and undone.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use walkdir::WalkDir;

use super::tree::{self, Tree};
use super::workdir::Workdir;
use crate::domain::error::{At, Result};
use crate::os::reaper;

/// Cargo writes it into every target folder and never changes it.
const TARGET_TAG: &str = "CACHEDIR.TAG";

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

pub struct Snapshot {
    workdir: Tree,
    pristine: Tree,
    /// Holds the files that differ from the pristine ones.
    spares: Tree,
    /// Cargo's output, which tests may use as they please, but for `built`.
    target: Option<PathBuf>,
    built: Vec<PathBuf>,
    entries: BTreeMap<PathBuf, Entry>,
    /// Has something to read once anything is touched. Without one, every file is looked at.
    alarm: Option<OwnedFd>,
}

impl Snapshot {
    pub fn new(workdir: &Workdir) -> Result<Snapshot> {
        Ok(Snapshot {
            workdir: workdir.tree.clone(),
            pristine: workdir.subject.pristine.clone(),
            spares: Tree {
                top: workdir.fresh_folder("spares")?,
            },
            target: workdir.subject.project.is_cargo().then(|| workdir.target()),
            built: Vec::new(),
            entries: BTreeMap::new(),
            alarm: inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok(),
        })
    }

    /// Takes the workdir as it is now for the one to keep.
    pub fn remember(&mut self, executables: impl Iterator<Item = PathBuf>) -> Result<()> {
        self.built = executables
            .chain(self.target.iter().map(|target| target.join(TARGET_TAG)))
            .collect();
        let now = self.scan();
        for (path, entry) in &now {
            let is_new =
                matches!(entry, Entry::File { .. }) && self.entries.get(path) != Some(entry);
            if is_new && !self.is_pristine(path, entry) {
                tree::copy_one(path, &self.counterpart(&self.spares, path))?;
            }
        }
        self.entries = now;
        self.set_alarm();
        Ok(())
    }

    /// Stays true until the workdir is mended.
    pub fn is_disturbed(&self) -> bool {
        match &self.alarm {
            Some(alarm) => rustix::io::ioctl_fionread(alarm) != Ok(0),
            None => self.scan() != self.entries,
        }
    }

    /// Says whether anything had been touched.
    pub fn mend(&mut self) -> Result<bool> {
        if !self.is_disturbed() {
            return Ok(false);
        }
        // Folders first, since a test may have locked us out of them.
        for (path, entry) in &self.entries {
            if matches!(entry, Entry::Folder { .. }) && look_at(path).as_ref() != Some(entry) {
                self.restore(path, entry)?;
            }
        }
        let mut now = self.scan();
        // Whatever damaged the tag went through all of cargo's output, which cargo would trust.
        if let Some(target) = &self.target
            && let tag = target.join(TARGET_TAG)
            && now.get(&tag) != self.entries.get(&tag)
        {
            remove(target);
            now = self.scan();
        }
        now.keys()
            .filter(|path| !self.entries.contains_key(*path))
            .for_each(|path| remove(path));
        for (path, entry) in self
            .entries
            .iter()
            .filter(|(path, entry)| now.get(*path) != Some(entry))
        {
            self.restore(path, entry)?;
        }
        self.set_alarm();
        Ok(true)
    }

    fn restore(&self, path: &Path, entry: &Entry) -> Result<()> {
        if !matches!(
            (entry, look_at(path)),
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
        look_at(&self.counterpart(&self.pristine, path)).as_ref() == Some(entry)
    }

    fn scan(&self) -> BTreeMap<PathBuf, Entry> {
        let walk = WalkDir::new(&self.workdir.top).into_iter();
        let walk = walk.filter_entry(|entry| Some(entry.path()) != self.target.as_deref());
        let paths = walk
            .flatten()
            .map(|entry| entry.into_path())
            .chain(self.built.iter().cloned());
        paths
            .filter_map(|path| look_at(&path).map(|entry| (path, entry)))
            .collect()
    }

    fn set_alarm(&mut self) {
        let Some(alarm) = &self.alarm else {
            return;
        };
        let changes = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE
            | WatchFlags::MOVE_SELF;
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
            .all(|path| inotify::add_watch(alarm, path, changes).is_ok());
        while rustix::io::read(alarm, &mut [0; 1 << 14]).is_ok() {}
        if !is_set {
            self.alarm = None;
        }
    }
}

fn look_at(path: &Path) -> Option<Entry> {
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

fn remove(path: &Path) {
    if fs::remove_file(path).is_err() {
        reaper::remove(path);
    }
}
