//! Lets tests share a bench, though any of them may write to it.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::error::Result;
use crate::subject::bench::{Bench, Built};
use crate::subject::keeper::Keeper;
use crate::workers::lock;

pub struct Shelter {
    keeper: RwLock<Keeper>,
    /// Those that wrote when they were last run.
    writers: Mutex<HashSet<usize>>,
}

impl Shelter {
    pub fn new(bench: &Bench) -> Result<Shelter> {
        Ok(Shelter {
            keeper: RwLock::new(Keeper::new(bench)?),
            writers: Mutex::default(),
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
        keeper.remember(executables.map(Into::into))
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
        keeper.mend()?;
        let result = run()?;
        match keeper.mend()? {
            true => lock(&self.writers).insert(who),
            false => lock(&self.writers).remove(&who),
        };
        Ok(result)
    }
}
