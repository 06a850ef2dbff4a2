//! An `--out` folder: claiming it for one run or study, and writing to it.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::read::{load, refuse_newer};
use super::{
    FOLDER, FORMAT, GITIGNORE, Journal, OPTIONAL_RESULTS, RESULTS, RUN_FILE, Run, STUDY_FILE,
    atomic,
};
use crate::domain::error::{At, Cause, Result};

/// Holds the key of the stored run: a hash of the subject and settings that it was made from.
const KEY_FILE: &str = "key";
const LIST_FILE: &str = "files.json";
/// Journals and findings of earlier settings are kept, so that going back to them is quick.
const EARLIER_KEPT: usize = 4;

#[derive(Debug, thiserror::Error)]
enum FolderError {
    #[error("--out {out} is a file; name a folder")]
    IsAFile { out: PathBuf },
    #[error("{out} holds a {kind}; choose another --out")]
    HoldsOtherKind { out: PathBuf, kind: &'static str },
    #[error(
        "{out} already has a `{name}` that no run of seed wrote; move it, or choose another --out"
    )]
    WouldOverwrite { out: PathBuf, name: &'static str },
    #[error("another run is using {out}; wait for it, or choose another --out")]
    InUse { out: PathBuf },
}

impl Cause for FolderError {}

/// An `--out` folder, which no other run can use while this is held.
pub struct Store {
    pub out: PathBuf,
    _lock: File,
    /// The outermost folder that was created for this run, if `out` did not hold a store already.
    made: Option<PathBuf>,
}

impl Store {
    /// Claims the folder for one run.
    pub fn open(out: &Path) -> Result<Store> {
        Store::lock(out, Store::prepare(out, STUDY_FILE)?)
    }

    /// Claims a folder that the user did not name. If it is new, git is told to ignore it.
    pub fn open_usual(out: &Path) -> Result<Store> {
        let (is_new, store) = (!out.exists(), Store::open(out)?);
        if is_new {
            fs::write(out.join(GITIGNORE[0]), GITIGNORE[1]).at(out)?;
        }
        Ok(store)
    }

    pub fn open_for_study(out: &Path) -> Result<Store> {
        Store::lock(out, Store::prepare(out, RUN_FILE)?)
    }

    /// Marks the folder as a study's, without claiming it: its shards may run side by side.
    pub fn share_for_study(out: &Path) -> Result<()> {
        Store::prepare(out, RUN_FILE).map(drop)
    }

    /// Checks that `out` can be used, creates the store in it, and returns the outermost folder
    /// that had to be created. `other_kind` is the file that marks a study's folder if this is a
    /// run, and a run's if this is a study.
    fn prepare(out: &Path, other_kind: &'static str) -> Result<Option<PathBuf>> {
        let folder = out.join(FOLDER);
        if out.exists() && !out.is_dir() {
            return Err(FolderError::IsAFile { out: out.into() }.into());
        }
        if folder.join(other_kind).exists() {
            let (out, kind) = (out.into(), other_kind.trim_end_matches(".json"));
            return Err(FolderError::HoldsOtherKind { out, kind }.into());
        }
        // Another shard may be starting in this folder. It creates the store before any result, so
        // looking in the opposite order never takes its results for the user's files.
        if let Some(name) = RESULTS.into_iter().find(|name| {
            !OPTIONAL_RESULTS.contains(name) && out.join(name).symlink_metadata().is_ok()
        }) && !folder.is_dir()
        {
            let out = out.into();
            return Err(FolderError::WouldOverwrite { out, name }.into());
        }
        if folder.join(RUN_FILE).exists() {
            refuse_newer(out, &fs::read(folder.join(RUN_FILE)).at(&folder)?)?;
        }
        let absent = folder
            .ancestors()
            .take_while(|above| !above.exists() && !above.as_os_str().is_empty());
        let made = absent.last().map(Path::to_owned);
        fs::create_dir_all(&folder).at(out).map(|()| made)
    }

    fn lock(out: &Path, made: Option<PathBuf>) -> Result<Store> {
        Ok(Store {
            out: out.to_owned(),
            _lock: claim(&out.join(FOLDER), out)?,
            made,
        })
    }

    pub fn journal(&self, fingerprint: &str) -> Result<Journal> {
        Journal::open(self.journal_path(fingerprint), fingerprint)
    }

    /// Files a journal under a new fingerprint, if the old one has a journal and the new one has none.
    pub fn rename_journal(&self, old: &str, new: &str) -> Result<()> {
        let [old, new] = [old, new].map(|fingerprint| self.journal_path(fingerprint));
        if old.exists() && !new.exists() {
            fs::rename(&old, new).at(old)
        } else {
            Ok(())
        }
    }

    fn journal_path(&self, fingerprint: &str) -> PathBuf {
        self.out.join(FOLDER).join(format!(
            "verdicts-{FORMAT}-{}.jsonl",
            fingerprint.get(..32).unwrap_or_default()
        ))
    }

    /// The start of each stored journal's fingerprint.
    pub fn fingerprints(&self) -> Result<Vec<String>> {
        let start = format!("verdicts-{FORMAT}-");
        let own = |entry: &fs::DirEntry| {
            Some(
                entry
                    .path()
                    .file_stem()?
                    .to_str()?
                    .strip_prefix(&start)?
                    .to_owned(),
            )
        };
        Ok(self.files(&start)?.iter().filter_map(own).collect())
    }

    fn files(&self, start: &str) -> Result<Vec<fs::DirEntry>> {
        let entries = fs::read_dir(self.out.join(FOLDER)).at(&self.out)?.flatten();
        Ok(entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
            .collect())
    }

    /// The stored run, if it was saved with this key.
    pub fn finished(&self, key: &str) -> Option<Run> {
        let stored = fs::read_to_string(self.out.join(FOLDER).join(KEY_FILE)).ok()?;
        (stored == key).then(|| load(&self.out).ok())?
    }

    pub fn save_study(&self, study: &impl serde::Serialize) -> Result<()> {
        self.keep(STUDY_FILE, study)
    }

    /// Stores a finished run, and prunes old journals. Without a key, [`Store::finished`] never
    /// returns it.
    pub fn save(&self, run: &Run, key: Option<&str>) -> Result<()> {
        let key_file = Path::new(FOLDER).join(KEY_FILE);
        let _ = fs::remove_file(self.out.join(&key_file));
        self.update(run)?;
        self.forget_unfinished();
        key.map_or(Ok(()), |key| {
            self.replace(&key_file, |file| file.write_all(key.as_bytes()))
        })?;
        self.prune_journals()
    }

    /// A store inside this one, for verdicts that other tests give.
    pub fn inner(&self, name: &str) -> Result<Store> {
        Store::open(&self.out.join(FOLDER).join(name))
    }

    pub fn prune_journals(&self) -> Result<()> {
        self.prune("verdicts-")
    }

    /// Of the files whose names start so, keeps the latest few. The largest stays too, so that a full
    /// run's verdicts outlast any number of runs of a few faults.
    pub(super) fn prune(&self, start: &str) -> Result<()> {
        let mut files = self.files(start)?;
        files.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|found| found.modified()).ok())
        });
        let size = |entry: &&fs::DirEntry| entry.metadata().map_or(0, |found| found.len());
        let largest = files.iter().rev().max_by_key(size).map(fs::DirEntry::path);
        let old = files.iter().skip(EARLIER_KEPT).map(fs::DirEntry::path);
        old.filter(|old| Some(old) != largest.as_ref())
            .try_for_each(|old| fs::remove_file(&old).at(old))
    }

    /// Stores the run with what has since been learnt of its faults.
    pub fn update(&self, run: &Run) -> Result<()> {
        self.keep(RUN_FILE, run)
    }

    /// Writes a file of the store.
    pub fn keep(&self, name: &str, content: &impl serde::Serialize) -> Result<()> {
        self.replace(&Path::new(FOLDER).join(name), |file| {
            Ok(serde_json::to_writer(file, content)?)
        })
    }

    /// None if [`Store::keep`] has not written it, or it is damaged.
    pub fn kept<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let bytes = fs::read(self.out.join(FOLDER).join(name)).unwrap_or_default();
        refuse_newer(&self.out, &bytes).map(|()| serde_json::from_slice(&bytes).ok())
    }

    /// Writes a file of the folder whole or not at all.
    pub fn replace(
        &self,
        name: &Path,
        write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        let draft = self.out.join(FOLDER).join("draft");
        atomic::write(&self.out.join(name), &draft, write)
    }

    /// Whether the user has a file or folder of their own where this optional result would go.
    pub fn is_taken(&self, name: &Path) -> bool {
        is_users(&self.out, name)
    }

    /// Removes the files that the last run wrote and that are not in `written`, and stores that
    /// list for the next run.
    pub fn retire_all_but(&self, written: &[PathBuf]) -> Result<()> {
        let kept: std::collections::HashSet<&PathBuf> = written.iter().collect();
        for name in last_written(&self.out) {
            let is_inside = name
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)));
            if is_inside
                && RESULTS.iter().any(|result| name.starts_with(result))
                && !kept.contains(&name)
            {
                // It may be gone already.
                let _ = fs::remove_file(self.out.join(name));
            }
        }
        self.keep(LIST_FILE, &written)
    }
}

impl Drop for Store {
    /// Removes the folders that were created for this run, if they are still empty.
    fn drop(&mut self) {
        if let Some(made) = &self.made
            && fs::remove_dir(self.out.join(FOLDER)).is_ok()
            && self.out.starts_with(made)
        {
            let _ = fs::remove_file(self.out.join(GITIGNORE[0]));
            let _ = (self.out.ancestors())
                .take_while(|above| above.starts_with(made))
                .try_for_each(fs::remove_dir);
        }
    }
}

fn last_written(out: &Path) -> Vec<PathBuf> {
    let list = fs::read(out.join(FOLDER).join(LIST_FILE));
    serde_json::from_slice(&list.unwrap_or_default()).unwrap_or_default()
}

/// Whether `name` is, or is in, something in `out` that has an optional result's name but that no run wrote.
pub(super) fn is_users(out: &Path, name: &Path) -> bool {
    OPTIONAL_RESULTS.iter().any(|result| {
        name.starts_with(result)
            && out.join(result).symlink_metadata().is_ok()
            && !last_written(out).iter().any(|own| own.starts_with(result))
    })
}

/// Locks a folder against other runs, until the returned file is dropped. `shown` is its name in
/// messages.
pub fn claim(folder: &Path, shown: &Path) -> Result<File> {
    let lock = File::open(folder).at(folder)?;
    match lock.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(FolderError::InUse { out: shown.into() }.into()),
        // Some clusters' file systems have no locks on folders.
        _ => Ok(lock),
    }
}
