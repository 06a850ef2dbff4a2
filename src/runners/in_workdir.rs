//! Lets tests share a bench, though any of them may write to it.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::domain::error::Result;
use crate::domain::parallel::lock;
use crate::subject::snapshot::Keeper;
use crate::subject::workdir::{Bench, Built};

pub struct Shelter {
    keeper: RwLock<Keeper>,
    /// Those that wrote when they were last run.
    writers: Mutex<HashSet<usize>>,
    /// Changes whenever the files of the bench may have.
    edition: AtomicU64,
}

impl Shelter {
    pub fn new(bench: &Bench) -> Result<Shelter> {
        Ok(Shelter {
            keeper: RwLock::new(Keeper::new(bench)?),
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
        let keeper = self
            .keeper
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        self.edition.fetch_add(1, Relaxed);
        keeper.remember(executables.map(Into::into))
    }

    pub fn edition(&self) -> u64 {
        self.edition.load(Relaxed)
    }

    /// The result of `run` in a bench that is as it was built, and that nothing else changed
    /// meanwhile. `who` tells one kind of run from another.
    pub fn run<T>(&self, who: usize, run: impl Fn() -> Result<T>) -> Result<T> {
        if !lock(&self.writers).contains(&who) {
            let keeper = self.keeper.read().unwrap_or_else(PoisonError::into_inner);
            // An error too may come from another's damage: a program that is gone, say.
            let result = run();
            if !keeper.is_disturbed() {
                return result;
            }
        }
        let mut keeper = self.keeper.write().unwrap_or_else(PoisonError::into_inner);
        let mut mend = || {
            keeper
                .mend()
                .inspect(|&was_touched| _ = self.edition.fetch_add(was_touched.into(), Relaxed))
        };
        mend()?;
        let result = run()?;
        match mend()? {
            true => lock(&self.writers).insert(who),
            false => lock(&self.writers).remove(&who),
        };
        Ok(result)
    }
}
