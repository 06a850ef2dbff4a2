//! Writes the files of a run, whether it has just ended, was stored, or was interrupted.

use std::path::{Path, PathBuf};

use super::{provenance, triage};
use crate::analysis::{self, Analysis};
use crate::domain::error::Result;
use crate::report;
use crate::store::{self, Run, Store};

/// A run whose files have been written.
pub struct Reported {
    pub out: PathBuf,
    pub run: Run,
    pub analysis: Analysis,
}

/// Writes the files of a stored run again; or those of an interrupted one, as far as it got.
pub fn report(out: &Path) -> Result<Reported> {
    if store::has_unfinished(out) {
        let store = Store::open(out)?;
        if let Some(run) = unfinished(&store)? {
            store.save(&run, None)?;
            return write_files(&store, run);
        }
    }
    let run = store::load(out)?;
    write_files(&Store::open(out)?, run)
}

/// The caller must save the run, since its provenance is stored here.
pub(super) fn unfinished(store: &Store) -> Result<Option<Run>> {
    let Some((mut run, provenance)) = store.unfinished()? else {
        return Ok(None);
    };
    triage::describe(&mut run);
    store
        .keep(provenance::FILE, &provenance)
        .map(|()| Some(run))
}

pub(super) fn write_files(store: &Store, run: Run) -> Result<Reported> {
    let analysis = analysis::analyse(&run);
    report::write(store, &run, &analysis, &analysis::by_seed(&run))?;
    Ok(Reported {
        out: store.out.clone(),
        run,
        analysis,
    })
}
