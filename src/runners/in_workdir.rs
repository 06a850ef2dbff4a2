//! Lets tests share a workdir, though any of them may write to it.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::domain::error::Result;
use crate::domain::parallel::lock;
use crate::subject::snapshot::Snapshot;
use crate::subject::workdir::{Built, Workdir};

pub struct Shelter {
    snapshot: RwLock<Snapshot>,
    /// Those that wrote when they were last run.
    writers: Mutex<HashSet<usize>>,
    /// Changes whenever the files of the workdir may have.
    edition: AtomicU64,
}

impl Shelter {
    pub fn new(workdir: &Workdir) -> Result<Shelter> {
        Ok(Shelter {
            snapshot: RwLock::new(Snapshot::new(workdir)?),
            writers: Mutex::default(),
            edition: AtomicU64::new(0),
        })
    }

    /// Follows each build.
    pub fn remember(&mut self, built: &Built) -> Result<()> {
        let executables = built
            .artifacts
            .iter()
            .filter_map(|artifact| artifact.executable.clone());
        let snapshot = self
            .snapshot
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        self.edition.fetch_add(1, Relaxed);
        snapshot.remember(executables.map(Into::into))
    }

    pub fn edition(&self) -> u64 {
        self.edition.load(Relaxed)
    }

    /// The result of `run` in a workdir that is as it was built, and that nothing else changed
    /// meanwhile. `who` tells one kind of run from another.
    pub fn run<T>(&self, who: usize, run: impl Fn() -> Result<T>) -> Result<T> {
        if !lock(&self.writers).contains(&who) {
            let snapshot = self.snapshot.read().unwrap_or_else(PoisonError::into_inner);
            // An error too may come from another's damage: a program that is gone, say.
            let result = run();
            if !snapshot.is_disturbed() {
                return result;
            }
        }
        let mut snapshot = self
            .snapshot
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let mut mend = || {
            snapshot
                .mend()
                .inspect(|&was_touched| _ = self.edition.fetch_add(was_touched.into(), Relaxed))
        };
        mend()?;
        let result = run()?;
        if mend()? {
            lock(&self.writers).insert(who)
        } else {
            lock(&self.writers).remove(&who)
        };
        Ok(result)
    }
}
