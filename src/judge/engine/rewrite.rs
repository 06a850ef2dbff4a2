//! Benches in which one fault at a time is applied, built, handed over for testing, and reverted.

use super::marked::Marked;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel;
use crate::judge::original::Rig;
use crate::judge::pool::Harness;
use crate::judge::worker::Station;
use crate::plan::Candidate;
use crate::subject::workdir::Bench;

pub struct Rebuilder<'s> {
    bench: Bench<'s>,
    /// Found with its first build.
    harness: Option<Harness<'s>>,
}

/// The subject with one fault built in. Its doctests are not compiled yet.
pub struct Rebuilt<'a, 's> {
    pub bench: &'a Bench<'s>,
    pub harness: &'a mut Harness<'s>,
    pub station: &'a Station,
}

/// `work` gets the compiler's message for a fault that does not build.
pub fn each<R: Send>(
    rig: &mut Rig,
    faults: &[&Candidate],
    work: impl Fn(&Candidate, std::result::Result<Rebuilt, String>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let Rig {
        bench,
        harness: first,
        stations,
        tools,
        rebuilders,
        is_marked,
        ..
    } = rig;
    let missing: Vec<usize> = (rebuilders.len()..stations.len().min(faults.len())).collect();
    rebuilders.extend(parallel::map(stations, &missing, |_, number| {
        let bench = bench.for_rebuilds(&format!("rebuild{number}"))?;
        Ok(Rebuilder {
            bench,
            harness: None,
        })
    })?);
    let planned: Vec<&Fault> = faults.iter().map(|candidate| &candidate.fault).collect();
    let marked = match is_marked {
        true => Marked::existing(bench.subject, &planned)?,
        false => Marked::new(bench.subject, &planned)?,
    };
    rebuilders
        .iter()
        .try_for_each(|rebuilder| marked.install(&rebuilder.bench))?;
    let mut workers: Vec<_> = stations.iter().zip(rebuilders).collect();
    parallel::map(
        &mut workers,
        faults,
        |(station, Rebuilder { bench, harness }), candidate| {
            marked.apply(&candidate.fault.id, bench)?;
            let linked = match bench.build()? {
                Ok(built) => {
                    let harness = match harness {
                        Some(known) => known,
                        None => harness.insert(first.like(bench, &built)?),
                    };
                    harness
                        .relink(bench, &built, tools.linker())?
                        .map(|()| Rebuilt {
                            bench,
                            harness,
                            station,
                        })
                }
                Err(broken) => Err(broken.message),
            };
            if linked.is_err() {
                station.refuse_if_full()?;
            }
            let result = work(
                candidate,
                linked.map_err(|message| bench.in_users_paths(&message)),
            )?;
            marked.revert(&candidate.fault.id, bench)?;
            Ok(result)
        },
    )
}
