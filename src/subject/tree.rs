//! Copies of the user's files. A copy keeps each file's whole absolute path under its own top,
//! so that relative paths between folders (`../utils`) still hold.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use globset::Glob;
use walkdir::{DirEntry, WalkDir};

use crate::domain::context::Cancellation;
use crate::domain::error::{At, Result};

#[derive(Clone, Debug)]
pub struct Tree {
    pub top: PathBuf,
}

impl Tree {
    /// Where this copy keeps the user's `original`.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        self.top
            .join(original.strip_prefix("/").unwrap_or(original))
    }

    /// The user's path for one in this copy.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(path.strip_prefix(&self.top).ok()?))
    }

    /// Copies in one of the user's files or folders. Links become what they point to, so that
    /// nothing written here can reach the user's files.
    pub fn take(
        &self,
        original: &Path,
        is_left_out: &dyn Fn(&Path) -> bool,
        cancellation: &Cancellation,
    ) -> Result<()> {
        let walk = WalkDir::new(original).follow_links(true).into_iter();
        let wanted = |entry: &DirEntry| entry.depth() == 0 || !is_left_out(entry.path());
        let mut walk = walk.filter_entry(wanted);
        while let Some(entry) = walk.next() {
            cancellation.check()?;
            match entry {
                Ok(entry) if entry.path().ends_with(".git/objects") => {
                    borrow_objects(entry.path(), &self.path_of(entry.path())).at(entry.path())?;
                    walk.skip_current_dir();
                }
                Ok(entry) => copy_entry(&entry, &self.path_of(entry.path()))?,
                Err(error) => self.take_unfollowable(error, original)?,
            }
        }
        Ok(())
    }

    /// A link that loops is kept as a loop within the copy. One that dangles, and a file that
    /// we may not read, are left out: the subject's build could not use them either.
    fn take_unfollowable(&self, error: walkdir::Error, root: &Path) -> Result<()> {
        match (
            error.path(),
            error.loop_ancestor(),
            error.io_error().map(io::Error::kind),
        ) {
            (Some(link), Some(ancestor), _) => {
                let depth = link.components().count() - ancestor.components().count();
                symlink(format!("./{}", "../".repeat(depth - 1)), self.path_of(link)).at(link)
            }
            (_, _, Some(io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)) => Ok(()),
            _ => Err(error).at(root),
        }
    }

    /// Adds the name and content of each file under the user's `root` to `hasher`, git's own aside.
    /// Also returns a hash of each.
    pub fn digest(
        &self,
        root: &Path,
        hasher: &mut blake3::Hasher,
    ) -> Result<Vec<(PathBuf, blake3::Hash)>> {
        let (root, mut files) = (self.path_of(root), Vec::new());
        let walk = WalkDir::new(&root).sort_by(|a, b| a.file_name().cmp(b.file_name()));
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
        {
            let entry = entry.at(&root)?;
            if entry.file_type().is_file() {
                let path = entry.path();
                let mut content = blake3::Hasher::new();
                content.update_reader(File::open(path).at(path)?).at(path)?;
                hasher.update(
                    path.strip_prefix(&root)
                        .unwrap_or(path)
                        .as_os_str()
                        .as_bytes(),
                );
                hasher.update(content.finalize().as_bytes());
                files.extend(self.original_of(path).map(|own| (own, content.finalize())));
            }
        }
        Ok(files)
    }
}

pub fn copy_folder(
    from: &Path,
    to: &Path,
    is_left_out: &dyn Fn(&Path) -> bool,
    cancellation: &Cancellation,
) -> Result<()> {
    let walk = WalkDir::new(from).into_iter();
    for entry in walk.filter_entry(|entry| !is_left_out(entry.path())) {
        cancellation.check()?;
        let entry = entry.at(from)?;
        copy_entry(
            &entry,
            &PathBuf::from_iter(
                to.iter()
                    .chain(entry.path().strip_prefix(from).unwrap_or(entry.path())),
            ),
        )?;
    }
    Ok(())
}

/// The files that match, in the order of their names. A relative pattern starts at `root`.
pub fn files_matching(root: &Path, glob: &Glob) -> Vec<PathBuf> {
    let parts = Path::new(glob.glob()).iter();
    let fixed: PathBuf = parts
        .take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{']))
        .collect();
    let (walk, matcher) = (
        WalkDir::new(root.join(fixed)).sort_by(|a, b| a.file_name().cmp(b.file_name())),
        glob.compile_matcher(),
    );
    let matches = |path: &PathBuf| {
        path.is_file() && matcher.is_match(path.strip_prefix(root).unwrap_or(path))
    };
    walk.into_iter()
        .flatten()
        .map(DirEntry::into_path)
        .filter(matches)
        .collect()
}

pub fn copy_one(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to)).at(to)?;
    copy_file(File::open(from).at(from)?, to).at(to)
}

fn copy_entry(entry: &DirEntry, to: &Path) -> Result<()> {
    let (from, kind) = (entry.path(), entry.file_type());
    if entry.depth() == 0
        && let Some(parent) = to.parent()
    {
        fs::create_dir_all(parent).at(parent)?;
    }
    if kind.is_dir() {
        fs::create_dir_all(to).at(to)
    } else if kind.is_symlink() {
        symlink(fs::read_link(from).at(from)?, to).at(to)
    } else if kind.is_file() {
        match File::open(from) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            opened => copy_file(opened.at(from)?, to).at(to),
        }
    } else {
        Ok(())
    }
}

/// Keeps the modification time, by which build tools tell what is up to date.
fn copy_file(mut from: File, to: &Path) -> io::Result<()> {
    let (metadata, mut copy) = (from.metadata()?, File::create(to)?);
    io::copy(&mut from, &mut copy)?;
    copy.set_permissions(fs::Permissions::from_mode(
        metadata.permissions().mode() | 0o200,
    ))?;
    copy.set_modified(metadata.modified()?)
}

/// Lets git in the copy read the user's objects, which may be gigabytes, and write only its own.
fn borrow_objects(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.join("info"))?;
    fs::write(
        copy.join("info/alternates"),
        original.as_os_str().as_bytes(),
    )
}

/// Takes out `..` as a copy will see it, where no folder is a link.
pub fn resolved(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}
