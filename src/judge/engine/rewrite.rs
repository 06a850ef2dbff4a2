//! Benches in which one fault at a time is applied, built, handed over for testing, and reverted.

use super::marked::Marked;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel;
use crate::judge::original::Rig;
use crate::judge::pool::Harness;
use crate::judge::worker::Worker;
use crate::plan::Candidate;
use crate::subject::workdir::Workdir;

pub struct Rebuilder<'s> {
    workdir: Workdir<'s>,
    /// Found with its first build.
    harness: Option<Harness<'s>>,
}

/// The subject with one fault built in. Its doctests are not compiled yet.
pub struct Rebuilt<'a, 's> {
    pub workdir: &'a Workdir<'s>,
    pub harness: &'a mut Harness<'s>,
    pub worker: &'a Worker,
}

/// `work` gets the compiler's message for a fault that does not build.
pub fn each<R: Send>(
    rig: &mut Rig,
    faults: &[&Candidate],
    work: impl Fn(&Candidate, std::result::Result<Rebuilt, String>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let Rig {
        workdir,
        harness: first,
        workers,
        tools,
        rebuilders,
        is_marked,
        ..
    } = rig;
    let missing: Vec<usize> = (rebuilders.len()..workers.len().min(faults.len())).collect();
    rebuilders.extend(parallel::map(workers, &missing, |_, number| {
        let workdir = workdir.for_rebuilds(&format!("rebuild{number}"))?;
        Ok(Rebuilder {
            workdir,
            harness: None,
        })
    })?);
    let planned: Vec<&Fault> = faults.iter().map(|candidate| &candidate.fault).collect();
    let marked = match is_marked {
        true => Marked::existing(workdir.subject, &planned)?,
        false => Marked::new(workdir.subject, &planned)?,
    };
    rebuilders
        .iter()
        .try_for_each(|rebuilder| marked.install(&rebuilder.workdir))?;
    let mut workers: Vec<_> = workers
        .iter()
        .zip(rebuilders.iter_mut().map(std::sync::Mutex::new))
        .collect();
    parallel::map(&mut workers, faults, |(worker, own), candidate| {
        let Rebuilder { workdir, harness } = &mut **parallel::lock(own);
        marked.apply(&candidate.fault.id, workdir)?;
        let linked = match workdir.build()? {
            Ok(built) => {
                let harness = match harness {
                    Some(known) => known,
                    None => harness.insert(first.like(workdir, &built)?),
                };
                harness
                    .relink(workdir, &built, tools.linker())?
                    .map(|()| Rebuilt {
                        workdir,
                        harness,
                        worker,
                    })
            }
            Err(broken) => Err(broken.message),
        };
        if linked.is_err() {
            worker.refuse_if_full()?;
        }
        let result = work(
            candidate,
            linked.map_err(|message| workdir.in_users_paths(&message)),
        )?;
        marked.revert(&candidate.fault.id, workdir)?;
        Ok(result)
    })
}
