//! The record of a run, inside its `--out` folder: a journal that grows with each verdict, and
//! the whole run once it is done.

pub mod findings;
pub mod journal;
pub mod pool;
pub mod run;
pub mod sealed;

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

pub use findings::{Finding, Findings};
pub use journal::Journal;
pub use pool::{Output, Pool, PoolUnit, Test};
pub use run::{Audit, Difference, Draw, Judged, Metrics, Oracle, Run, Unbuilt};
use serde::Deserialize;

use crate::domain::error::{At, Error, Result};

/// The version of everything in the store, and of `summary.json`.
pub const FORMAT: u32 = 1;

const FOLDER: &str = "seed-store";
const RUN_FILE: &str = "run.json";
const STUDY_FILE: &str = "study.json";
/// Says which request `RUN_FILE` answers.
const KEY_FILE: &str = "key";
/// Journals of earlier settings are kept, so that going back to them is quick.
const JOURNALS_KEPT: usize = 4;

/// What a run writes beside its store. Nothing else in the folder is ever touched.
pub const RESULTS: [&str; 24] = [
    FOLDER,
    "classes.csv",
    "diffs",
    "faults.csv",
    "matrix.csv",
    "mutation-report.json",
    "redundancy.csv",
    "suites",
    "suites.csv",
    "summary.json",
    "survivors.diff",
    "tests.csv",
    "complementarity.csv",
    "correlations.csv",
    "order.csv",
    "pool.csv",
    "unseen.csv",
    "report.html",
    "plots",
    "tables",
    "runs.csv",
    "comparisons.csv",
    "subjects",
    "shards",
];

pub struct Store {
    pub out: PathBuf,
    _lock: File,
    /// The outermost folder that this run made.
    made: Option<PathBuf>,
}

impl Store {
    /// Claims the folder for one run.
    pub fn open(out: &Path) -> Result<Store> {
        Store::lock(out, Store::prepare(out, STUDY_FILE)?)
    }

    pub fn open_for_study(out: &Path) -> Result<Store> {
        Store::lock(out, Store::prepare(out, RUN_FILE)?)
    }

    /// Marks the folder as a study's, without claiming it: its shards may run side by side.
    pub fn share_for_study(out: &Path) -> Result<()> {
        Store::prepare(out, RUN_FILE).map(drop)
    }

    /// Returns the outermost folder that it made. `foreign` is the record of the other kind of folder.
    fn prepare(out: &Path, foreign: &str) -> Result<Option<PathBuf>> {
        let (folder, shown) = (out.join(FOLDER), out.display());
        if out.exists() && !out.is_dir() {
            return Err(Error::Input(format!(
                "--out {shown} is a file; name a folder"
            )));
        }
        if folder.join(foreign).exists() {
            let kind = foreign.trim_end_matches(".json");
            return Err(Error::Input(format!(
                "{shown} holds a {kind}; choose another --out"
            )));
        }
        // The store is looked for last, since a shard beside us makes it first.
        if let Some(name) = RESULTS
            .iter()
            .find(|name| out.join(name).symlink_metadata().is_ok())
            && !folder.is_dir()
        {
            return Err(Error::Input(format!(
                "{shown} already has a `{name}` that no run of seed wrote; move it, or choose another --out"
            )));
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
        Journal::open(self.journal_path(fingerprint))
    }

    /// Unless there is none by the old fingerprint, or one by the new.
    pub fn rename_journal(&self, old: &str, new: &str) -> Result<()> {
        let [old, new] = [old, new].map(|fingerprint| self.journal_path(fingerprint));
        if old.exists() && !new.exists() {
            fs::rename(&old, new).at(old)
        } else {
            Ok(())
        }
    }

    fn journal_path(&self, fingerprint: &str) -> PathBuf {
        self.out
            .join(FOLDER)
            .join(format!("verdicts-{FORMAT}-{}.jsonl", &fingerprint[..32]))
    }

    fn journals(&self) -> Result<Vec<fs::DirEntry>> {
        let entries = fs::read_dir(self.out.join(FOLDER)).at(&self.out)?.flatten();
        Ok(entries
            .filter(|entry| entry.path().extension() == Some("jsonl".as_ref()))
            .collect())
    }

    /// The stored run, if it was saved with this key.
    pub fn finished(&self, key: &str) -> Option<Run> {
        let stored = fs::read_to_string(self.out.join(FOLDER).join(KEY_FILE)).ok()?;
        (stored == key).then(|| load(&self.out).ok())?
    }

    pub fn save_study(&self, study: &impl serde::Serialize) -> Result<()> {
        self.replace(&Path::new(FOLDER).join(STUDY_FILE), |file| {
            Ok(serde_json::to_writer(file, study)?)
        })
    }

    /// Without a key, the run is never taken for a later one.
    pub fn save(&self, run: &Run, key: Option<&str>) -> Result<()> {
        let key_file = Path::new(FOLDER).join(KEY_FILE);
        let _ = fs::remove_file(self.out.join(&key_file));
        self.replace(&Path::new(FOLDER).join(RUN_FILE), |file| {
            Ok(serde_json::to_writer(file, run)?)
        })?;
        key.map_or(Ok(()), |key| {
            self.replace(&key_file, |file| file.write_all(key.as_bytes()))
        })?;
        let mut journals = self.journals()?;
        journals.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|found| found.modified()).ok())
        });
        journals
            .iter()
            .skip(JOURNALS_KEPT)
            .try_for_each(|old| fs::remove_file(old.path()).at(old.path()))
    }

    /// Writes a file of the folder whole or not at all.
    pub fn replace(
        &self,
        name: &Path,
        write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        let (path, draft) = (self.out.join(name), self.out.join(FOLDER).join("draft"));
        let mut file = BufWriter::new(File::create(&draft).at(&path)?);
        write(&mut file).and_then(|()| file.flush()).at(&path)?;
        fs::create_dir_all(path.parent().unwrap_or(&self.out)).at(&path)?;
        fs::rename(&draft, &path).at(&path)
    }

    /// Removes the files that the last run wrote and this one will not, and notes this one's.
    pub fn retire_all_but(&self, written: &[PathBuf]) -> Result<()> {
        let list = Path::new(FOLDER).join("files.json");
        let earlier = fs::read(self.out.join(&list)).unwrap_or_default();
        let kept: std::collections::HashSet<&PathBuf> = written.iter().collect();
        for name in serde_json::from_slice::<Vec<PathBuf>>(&earlier).unwrap_or_default() {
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
        self.replace(&list, |file| Ok(serde_json::to_writer(file, written)?))
    }
}

impl Drop for Store {
    /// A run that stored nothing leaves nothing. Only empty folders can be removed this way.
    fn drop(&mut self) {
        if let Some(made) = &self.made {
            let folder = self.out.join(FOLDER);
            let _ = folder
                .ancestors()
                .take_while(|above| above.starts_with(made))
                .try_for_each(fs::remove_dir);
        }
    }
}

/// Whether a path is one that a run wrote.
pub fn is_result(path: &Path) -> bool {
    RESULTS.iter().any(|name| path.ends_with(name)) && path.with_file_name(FOLDER).is_dir()
}

/// None if the folder holds no study.
pub fn load_study<T: serde::de::DeserializeOwned>(out: &Path) -> Result<Option<T>> {
    let path = out.join(FOLDER).join(STUDY_FILE);
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = fs::read(&path).at(&path)?;
    refuse_newer(out, &bytes)?;
    serde_json::from_slice(&bytes).map_err(|why| {
        Error::Input(format!(
            "{} is damaged ({why}); run the study again",
            path.display()
        ))
    })
}

pub fn load(out: &Path) -> Result<Run> {
    let path = out.join(FOLDER).join(RUN_FILE);
    let shown = out.display();
    if out.join(FOLDER).join(STUDY_FILE).is_file() {
        return Err(Error::Input(format!(
            "{shown} holds a study; each of its subjects has a run in {}",
            out.join("subjects").display()
        )));
    } else if !path.is_file() {
        return Err(Error::Input(format!(
            "{shown} holds no finished run; name the --out folder of one, such as reports/terpcalc"
        )));
    }
    let bytes = fs::read(&path).at(&path)?;
    refuse_newer(out, &bytes)?;
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::Input(format!(
            "{} is damaged ({cause}); run seed into {shown} again",
            path.display()
        ))
    };
    let run: Run = serde_json::from_slice(&bytes).map_err(|why| damaged(&why))?;
    if run.is_consistent() {
        Ok(run)
    } else {
        Err(damaged(&"its parts do not fit together"))
    }
}

fn refuse_newer(out: &Path, bytes: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_slice(bytes).map_or(Ok(()), |Versioned { format }| {
        refuse_format(out, format, FORMAT)
    })
}

/// `known` is the latest format of its kind that this version reads.
pub fn refuse_format(path: &Path, format: u32, known: u32) -> Result<()> {
    if format > known {
        Err(Error::Input(format!(
            "{} was written by a newer seed (format {format}; this one reads {known}); upgrade to open it",
            path.display()
        )))
    } else {
        Ok(())
    }
}

/// No other run can claim the folder while the result is held. `shown` stands for it in messages.
pub fn claim(folder: &Path, shown: &Path) -> Result<File> {
    let lock = File::open(folder).at(folder)?;
    match lock.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(Error::Input(format!(
            "another run is using {}; wait for it, or choose another --out",
            shown.display()
        ))),
        // Some clusters' file systems have no locks on folders.
        _ => Ok(lock),
    }
}
