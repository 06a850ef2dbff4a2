//! The rewrite engine, which is Thakor's (2008) and the reference: in a working copy, one fault is
//! applied, built, tested and reverted.

use std::sync::Mutex;

use super::marked::Marked;
use super::{Engine, Search, Tried};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel::lock;
use crate::judge::language::{Attempt, DoesNotBuild, Language};
use crate::judge::original::Original;
use crate::judge::pool::Pool;
use crate::judge::trial::{Revealing, Trial};
use crate::judge::worker::Worker;
use crate::plan::Candidate;

/// A working copy for each worker, made when it is first needed and kept for the whole run.
pub struct Copies<'s>(Vec<Mutex<Option<Box<dyn Language<'s> + 's>>>>);

impl Copies<'_> {
    pub fn new(workers: usize) -> Self {
        Copies((0..workers).map(|_| Mutex::default()).collect())
    }
}

pub struct Rewrite<'a, 's> {
    original: &'a Original<'s>,
    copies: &'a Copies<'s>,
    marked: Marked,
}

impl<'a, 's> Rewrite<'a, 's> {
    /// `is_marked` says that the faults are the subject's own markers.
    pub fn new(
        original: &'a Original<'s>,
        copies: &'a Copies<'s>,
        faults: &[&Candidate],
        is_marked: bool,
    ) -> Result<Rewrite<'a, 's>> {
        let faults: Vec<&Fault> = faults.iter().map(|candidate| &candidate.fault).collect();
        let marked = Marked::new(&*original.language, &faults, is_marked)?;
        for copy in &copies.0 {
            lock(copy)
                .iter()
                .try_for_each(|copy| marked.install(&**copy))?;
        }
        Ok(Rewrite {
            original,
            copies,
            marked,
        })
    }

    /// Does `work` with the pool of a build that has the fault in it.
    pub fn with_build<T>(
        &self,
        worker: &Worker,
        fault: &Candidate,
        work: impl FnOnce(&Pool) -> Result<T>,
    ) -> Result<Attempt<T>> {
        let mut copy = lock(&self.copies.0[worker.number]);
        let copy = match &mut *copy {
            Some(copy) => copy,
            none => {
                let copy = self
                    .original
                    .language
                    .copy(&format!("rebuild{}", worker.number))?;
                self.marked.install(&*copy)?;
                none.insert(copy)
            }
        };
        self.marked.apply(&fault.fault.id, &**copy)?;
        let runners = match copy.build_with(&fault.fault)? {
            Ok(()) => copy.runners()?,
            Err(message) => Err(message),
        };
        let result = match runners {
            Ok(runners) => {
                let result = work(&self.original.pool.with_runners(runners))?;
                copy.late_failure(&fault.fault).map_or(Ok(result), Err)
            }
            Err(message) => worker.require_free_space().map(|()| Err(message))?,
        };
        self.marked.revert(&fault.fault.id, &**copy)?;
        Ok(result)
    }

    /// As the reference, this runs every test, whatever it reaches. Deferred tests come last, since
    /// they must be compiled first.
    pub fn search_all(trial: Trial, tests: &[usize], search: Search) -> Result<Revealing> {
        let (deferred, others): (Vec<usize>, Vec<usize>) = tests
            .iter()
            .partition(|&&test| trial.pool.is_deferred(test));
        let mut revealing = search(trial, &others)?;
        if !trial.first_kill || revealing.is_empty() {
            revealing.extend(search(trial, &deferred)?);
        }
        Ok(revealing)
    }
}

impl Engine for Rewrite<'_, '_> {
    fn with_fault(
        &self,
        trial: Trial,
        fault: &Candidate,
        tests: &[usize],
        search: Search,
    ) -> Result<Tried> {
        let run = |pool: &Pool| Rewrite::search_all(Trial { pool, ..trial }, tests, search);
        Ok(match self.with_build(trial.worker, fault, run)? {
            Ok(revealing) => Tried::Rebuilt(revealing),
            Err(DoesNotBuild(message)) => Tried::DoesNotBuild(message),
        })
    }
}
