//! What is stored before faults are judged, so that a run can be reported however it is stopped.

use std::fs;

use serde::{Deserialize, Serialize};

use super::{FOLDER, Judged, Part, PartKind, Run, Store, UNFINISHED_FILE, Unbuilt};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::share;
use crate::domain::verdict::Outcome;

/// A stored format.
#[derive(Serialize, Deserialize)]
pub struct Unfinished {
    pub format: u32,
    /// The fingerprint of the journal that has the verdicts.
    pub journal: String,
    /// Where the subject is, and how it is built.
    pub provenance: serde_json::Value,
    /// All of the run but its faults.
    pub run: Run,
    /// The numbers by which the journal knows the tests of `run`.
    pub tests: Vec<usize>,
    /// For a sample, in the order in which they are judged.
    pub faults: Vec<Fault>,
    pub part: Part,
}

impl Store {
    pub fn save_unfinished(&self, unfinished: &Unfinished) -> Result<()> {
        self.keep(UNFINISHED_FILE, unfinished)
    }

    pub fn forget_unfinished(&self) {
        let _ = fs::remove_file(self.out.join(FOLDER).join(UNFINISHED_FILE));
    }

    /// What the last run into this folder has judged, with its provenance; None if it finished, or judged nothing.
    pub fn unfinished(&self) -> Result<Option<(Run, serde_json::Value)>> {
        let Some(mut stored) = self.kept::<Unfinished>(UNFINISHED_FILE)? else {
            return Ok(None);
        };
        let (journal, mut run) = (self.journal(&stored.journal)?, stored.run);
        let set_aside = journal.set_aside();
        let is_sound = |test: usize| {
            let own = stored
                .tests
                .binary_search(&test)
                .ok()
                .and_then(|at| run.pool.tests.get(at));
            own.is_some_and(|own| set_aside.iter().all(|aside| aside.test != own.name))
        };
        let outcome = |fault: &Fault| match journal.outcome(&fault.id)? {
            Outcome::Judged(verdict) if !verdict.revealing.iter().all(is_sound) => None,
            outcome => Some(outcome),
        };
        let is_sample = stored.part.kind == PartKind::Sample;
        if is_sample {
            let are_judged = stored.faults.iter().map(|fault| outcome(fault).is_some());
            stored.faults.truncate(share::sample_length(are_judged));
        }
        let (mut judged, mut unbuilt) = (Vec::new(), Vec::new());
        for fault in stored.faults {
            match outcome(&fault) {
                Some(Outcome::Judged(mut verdict)) => {
                    verdict.keep_only(&stored.tests);
                    judged.push(Judged { fault, verdict });
                }
                Some(Outcome::DoesNotBuild(message)) => unbuilt.push(Unbuilt { fault, message }),
                None => stored.part.gaps += usize::from(is_sample),
            }
        }
        (run.faults, run.unbuilt) = (judged, unbuilt);
        run.cut_to_part(stored.part);
        let is_usable =
            !run.faults.is_empty() && run.is_consistent() && run.set_aside(&set_aside).is_ok();
        Ok(is_usable.then_some((run, stored.provenance)))
    }
}
