//! Lets tests run side by side in one working copy, though any of them may write to it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError, RwLock, RwLockWriteGuard};

use super::snapshot::Snapshot;
use crate::domain::error::Result;
use crate::domain::parallel::lock;

pub struct Isolation {
    snapshot: RwLock<Snapshot>,
    /// The tests that wrote to the working copy when they were last run.
    writers: Mutex<HashSet<String>>,
    generation: AtomicU64,
}

impl Isolation {
    pub(super) fn new(snapshot: Snapshot) -> Isolation {
        Isolation {
            snapshot: RwLock::new(snapshot),
            writers: Mutex::default(),
            generation: AtomicU64::new(0),
        }
    }

    /// Call this after each build, with what it made that tests will start.
    pub fn take_snapshot(&self, executables: impl Iterator<Item = PathBuf>) -> Result<()> {
        self.generation.fetch_add(1, Relaxed);
        self.alone().take(executables)
    }

    /// A number that changes whenever the files may have.
    pub fn generation(&self) -> u64 {
        self.generation.load(Relaxed)
    }

    /// The result of `run` in a working copy that is as it was built, and that nothing else changed
    /// meanwhile. If anything did, the files are restored and it is run again, alone.
    pub fn run<T>(&self, test: &str, run: impl Fn() -> Result<T>) -> Result<T> {
        if !lock(&self.writers).contains(test) {
            let snapshot = self.snapshot.read().unwrap_or_else(PoisonError::into_inner);
            // An error too may come from another test's damage: a program that is gone, say.
            if let Some(result) = (!snapshot.is_known_to_have_changed()).then(&run)
                && !snapshot.has_changed()
            {
                return result;
            }
        }
        let mut snapshot = self.alone();
        let mut restore = || {
            let has_changed = snapshot.restore()?;
            self.generation.fetch_add(has_changed.into(), Relaxed);
            Result::Ok(has_changed)
        };
        restore()?;
        let result = run()?;
        if restore()? {
            lock(&self.writers).insert(test.to_owned());
        } else {
            lock(&self.writers).remove(test);
        }
        Ok(result)
    }

    fn alone(&self) -> RwLockWriteGuard<'_, Snapshot> {
        self.snapshot
            .write()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::os::platform;
    use crate::subject::{BuildOutput, Tree};

    #[test]
    fn no_test_meets_what_another_did_to_the_sources_or_executables() {
        for &platform in platform::ALL {
            let folder = tempfile::tempdir().unwrap();
            let [workdir, pristine, spares] = ["w", "p", "s"].map(|name| Tree {
                top: folder.path().join(name),
            });
            let [source, output, program, litter, cached] = [
                "source",
                "out",
                "out/cache/program",
                "out/litter",
                "out/new/cache/file",
            ]
            .map(|name| workdir.top.join(name));
            fs::create_dir_all(output.join("cache")).unwrap();
            fs::write(&source, "source").unwrap();
            fs::write(&program, "program").unwrap();
            let isolation = Isolation::new(Snapshot::new(
                workdir,
                pristine,
                spares,
                Some(BuildOutput {
                    folder: output,
                    is_cache: |_, path| path.ends_with("cache"),
                }),
                platform,
            ));
            isolation
                .take_snapshot([program.clone()].into_iter())
                .unwrap();
            let seen = || [&source, &program, &litter].map(|file| fs::read_to_string(file).ok());
            let (as_built, generation) = (seen(), isolation.generation());
            for _ in 0..2 {
                let damage = || {
                    let found = seen();
                    fs::write(&source, "spoilt source").unwrap();
                    fs::remove_file(&program).unwrap();
                    fs::write(&litter, "").unwrap();
                    crate::os::files::write(&cached, "").unwrap();
                    Ok(found)
                };
                assert_eq!(isolation.run("vandal", damage).unwrap(), as_built);
                assert_eq!(isolation.run("next", || Ok(seen())).unwrap(), as_built);
            }
            assert_ne!(isolation.generation(), generation);
            assert!(cached.exists());
        }
    }
}
