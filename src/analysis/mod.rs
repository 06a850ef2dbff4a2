//! Every table of a run, computed from its matrix.

mod criteria;
mod suite;

use serde::Serialize;

use crate::fault::{Class, Status};
use crate::store::{Run, TestSet};
pub use suite::Suite;

pub struct Analysis {
    pub suites: Vec<Suite>,
    pub inapplicable: Vec<Inapplicable>,
    pub classes: Vec<ClassTally>,
}

/// A suite that this pool cannot have.
#[derive(Serialize)]
pub struct Inapplicable {
    pub suite: String,
    pub reason: &'static str,
}

#[derive(Serialize)]
pub struct ClassTally {
    pub class: Option<Class>,
    pub name: &'static str,
    pub opportunities: usize,
    pub due: f64,
    pub seeded: usize,
    pub detected: usize,
}

pub fn analyse(run: &Run) -> Analysis {
    let matrix: Vec<&TestSet> = run
        .faults
        .iter()
        .map(|judged| &judged.verdict.revealing)
        .collect();
    let (criteria, inapplicable) = match run.first_kill {
        true => Default::default(),
        false => criteria::of(&run.pool, run.seed),
    };
    let score = |criterion| Suite::score(criterion, &matrix, run.pool.tests.len());
    Analysis {
        suites: criteria.into_iter().map(score).collect(),
        inapplicable,
        classes: tally(run),
    }
}

/// All twelve classes, with or without opportunities; or the one row of hand-placed markers.
fn tally(run: &Run) -> Vec<ClassTally> {
    let classes: Vec<Option<Class>> = match run.shares.iter().any(|share| share.class.is_none()) {
        true => vec![None],
        false => Class::all().map(Some).collect(),
    };
    let row = |class: Option<Class>| {
        let share = run.shares.iter().find(|share| share.class == class);
        ClassTally {
            class,
            name: class.map_or("marker", Class::name),
            opportunities: share.map_or(0, |share| share.opportunities),
            due: share.map_or(0.0, |share| share.due),
            seeded: run
                .faults
                .iter()
                .filter(|judged| judged.fault.class == class)
                .count(),
            detected: run
                .with_status(Status::Detected)
                .filter(|judged| judged.fault.class == class)
                .count(),
        }
    };
    classes.into_iter().map(row).collect()
}
