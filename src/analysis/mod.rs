//! Every table of a run, computed from its matrix.

mod criteria;
mod minimal;
mod suite;

use serde::Serialize;

use crate::fault::{Class, Status};
use crate::stats;
use crate::store::{Run, TestSet};
pub use minimal::Minimal;
pub use suite::Suite;

pub struct Analysis {
    pub suites: Vec<Suite>,
    pub inapplicable: Vec<Inapplicable>,
    pub classes: Vec<ClassTally>,
    /// None if nothing was seeded.
    pub score: Option<Score>,
    /// For a subject's own tests.
    pub minimal: Option<Minimal>,
}

/// In percent of the seeded faults.
#[derive(Clone, Copy, Serialize)]
pub struct Score {
    pub detected: f64,
    /// At 95%; none if every fault was seeded.
    pub interval: Option<[f64; 2]>,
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
        false => criteria::of(&run.pool, run.strength, run.seed),
    };
    let score = |criterion| {
        let suite = Suite::score(criterion, &matrix, run.pool.tests.len());
        Suite {
            reduction: suite.reduction.filter(|_| !run.pool.is_sampled()),
            ..suite
        }
    };
    Analysis {
        suites: criteria.into_iter().map(score).collect(),
        inapplicable,
        classes: tally(run),
        score: Score::of(run),
        minimal: (run.pool.units.is_empty() && !run.first_kill && !matrix.is_empty())
            .then(|| minimal::smallest_suite(&matrix, run.pool.tests.len())),
    }
}

impl Score {
    fn of(run: &Run) -> Option<Score> {
        let (detected, seeded) = (run.with_status(Status::Detected).count(), run.faults.len());
        (seeded > 0).then(|| Score {
            detected: (100 * detected) as f64 / seeded as f64,
            interval: (seeded < run.population)
                .then(|| stats::wilson_interval(detected, seeded).map(|end| 100.0 * end)),
        })
    }
}

/// All twelve classes, with or without opportunities; or those that the markers have.
fn tally(run: &Run) -> Vec<ClassTally> {
    let classes: Vec<Option<Class>> = match run.is_marked {
        true => run.shares.iter().map(|share| share.class).collect(),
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
