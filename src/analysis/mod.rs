//! Every table of a run, computed from its matrix.

pub mod classes;
pub mod complement;
pub mod control;
pub mod correlation;
pub mod coupling;
pub mod criteria;
pub mod dominators;
pub mod equal_size;
pub mod error_frames;
mod given;
pub mod import;
pub mod minimal;
pub mod order;
pub mod stats;
pub mod strength;
pub mod study;
pub mod suite;

pub use classes::{OutputClasses, Richness};
pub use complement::{Headline, Overlap};
use correlation::Correlation;
use coupling::Coupling;
pub use criteria::{COVERAGE_SUITES, is_reserved, t_way};
use equal_size::Curves;
use error_frames::Controls;
pub use minimal::Minimal;
use order::Order;
use serde::Serialize;
use strength::Strengths;
pub use suite::Suite;

use crate::domain::fault::{Class, MARKER, PATCH};
use crate::domain::verdict::Status;
use crate::store::{Oracle, PartKind, Run};

/// The figures of one run. With `--first-kill` there is no matrix, so only `classes` and `score`
/// are filled in.
#[derive(Default)]
pub struct Analysis {
    pub suites: Vec<Suite>,
    pub inapplicable: Vec<Inapplicable>,
    pub classes: Vec<ClassTally>,
    /// None if there is no fault.
    pub score: Option<Score>,
    /// The positions of the faults of each dominator group.
    pub dominators: Vec<Vec<usize>>,
    pub overlaps: Vec<Overlap>,
    /// The smallest suite that detects as much as the pool; only for a pool with neither a model
    /// nor outputs.
    pub minimal: Option<Minimal>,
    pub richness: Vec<Richness>,
    pub correlations: Vec<Correlation>,
    pub order: Option<Order>,
    pub strengths: Strengths,
    pub curves: Curves,
    /// For each t-way suite.
    pub controls: Vec<Controls>,
    pub coupling: Vec<Coupling>,
}

/// The mutation score, in percent of the seeded faults.
#[derive(Clone, Copy, Serialize)]
pub struct Score {
    pub detected: f64,
    /// The 95% confidence interval for the mean score of all draws of this size; none if every
    /// fault was seeded.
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
    let (classes, matrix) = (OutputClasses::of(&run.pool), run.matrix());
    let compared = of_one_draw(run, &classes);
    if run.first_kill {
        return compared;
    }
    Analysis {
        minimal: (run.pool.units.is_empty() && !run.pool.has_outputs() && !matrix.is_empty())
            .then(|| minimal::smallest_suite(&matrix, run.pool.tests.len())),
        richness: classes.richness(),
        correlations: correlation::experiment(run, &classes),
        order: order::by_outputs(&classes, &matrix, run.seed),
        strengths: strength::of(&run.pool, &matrix),
        coupling: coupling::of(run),
        ..compared
    }
}

/// For each seed of a study, the figures that depend on which faults it drew. Empty for a plain run.
pub fn by_seed(run: &Run) -> Vec<Analysis> {
    if run.draws.is_empty() {
        return Vec::new();
    }
    let classes = OutputClasses::of(&run.pool);
    let of_draw = |draw| of_one_draw(&run.of_draw(draw), &classes);
    run.draws.iter().map(of_draw).collect()
}

fn of_one_draw(run: &Run, classes: &OutputClasses) -> Analysis {
    let compared = compare_suites(run, classes);
    Analysis {
        curves: equal_size::curves(run, classes, &compared.suites),
        controls: error_frames::controls(run, &compared.suites),
        ..compared
    }
}

/// The score and the comparison of suites, without the slower parts of [`analyse`].
pub fn compare_suites(run: &Run, classes: &OutputClasses) -> Analysis {
    let tallied = Analysis {
        classes: tally(run),
        score: Score::of(run),
        ..Analysis::default()
    };
    if run.first_kill {
        return tallied;
    }
    let (matrix, (criteria, mut inapplicable)) = (run.matrix(), criteria::of(run, classes));
    let dominators = dominators::groups(&matrix);
    let score = |criterion| Suite::score(criterion, &matrix, run.pool.tests.len());
    let mut suites: Vec<Suite> = criteria.into_iter().map(score).collect();
    for own in &run.compared.suites {
        match given::suite(run, own) {
            Some(suite) => suites.push(suite),
            None => inapplicable.push(Inapplicable {
                suite: own.name.clone(),
                reason: "all its tests were skipped or set aside",
            }),
        }
    }
    let finish = |suite: Suite| Suite {
        reduction: suite.reduction.filter(|_| !run.pool.is_sampled()),
        ..suite.with_dominators(&dominators)
    };
    let suites: Vec<Suite> = suites.into_iter().map(finish).collect();
    Analysis {
        overlaps: complement::overlaps(&suites, run.with_status(Status::Detected).count()),
        suites,
        inapplicable,
        dominators,
        ..tallied
    }
}

impl Analysis {
    pub fn suite(&self, name: &str) -> Option<&Suite> {
        self.suites.iter().find(|suite| suite.suite == name)
    }

    /// For each of a run's `faults`, the number of its dominator group, from 1.
    pub fn dominator_numbers(&self, faults: usize) -> Vec<Option<usize>> {
        let mut numbers = vec![None; faults];
        for (number, group) in (1..).zip(&self.dominators) {
            group
                .iter()
                .for_each(|&fault| numbers[fault] = Some(number));
        }
        numbers
    }

    pub fn strength(&self, fault: usize) -> Option<&strength::Strength> {
        self.strengths.of_fault.get(fault)?.as_ref()
    }
}

impl Score {
    fn of(run: &Run) -> Option<Score> {
        let (detected, seeded) = (run.with_status(Status::Detected).count(), run.faults.len());
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        let score = percent(detected, seeded);
        // The population is the faults, not the sites: a draw that takes every site still leaves
        // their other faults unjudged.
        let interval = || {
            // Those that were not judged in time may all have gone either way.
            let gaps = run.part.map_or(0, |part| part.gaps);
            // Every draw has all the patches, so only the other faults are a sample.
            let patches = run.patches().count();
            let fixed = run
                .patches()
                .filter(|own| own.verdict.status == Status::Detected)
                .count();
            let [hits, drawn, all] = [detected - fixed, seeded - patches, run.population - patches];
            let ends = |hits| stats::hits_in_population(hits, drawn + gaps, all);
            let [low, high] = [ends(hits)[0], ends(hits + gaps)[1]].map(|faults| {
                percent(fixed, seeded) + percent(faults, all) * (drawn as f64 / seeded as f64)
            });
            // The ends are whole numbers of faults, so the score may lie just outside them.
            [low.min(score), high.max(score)]
        };
        let is_random = run.part.is_none_or(|part| part.kind == PartKind::Sample);
        (seeded > 0).then(|| Score {
            detected: score,
            interval: (seeded < run.population && is_random).then(interval),
        })
    }
}

/// A row for each default class, even one without opportunities, and for each opt-in class that has
/// some; for hand-placed markers, only for the classes that they have. Patches have the last row.
fn tally(run: &Run) -> Vec<ClassTally> {
    let patches = run.patches().count();
    let are_alone = patches > 0 && run.shares.is_empty();
    let classes: Vec<Option<Class>> = if run.is_marked || run.oracle != Oracle::Seeded || are_alone
    {
        run.shares.iter().map(|share| share.class).collect()
    } else {
        let has_share = |class| run.shares.iter().any(|share| share.class == Some(class));
        let shown = Class::all().filter(|&class| !class.is_opt_in() || has_share(class));
        shown.map(Some).collect()
    };
    let row = |class: Option<Class>| {
        let share = run.shares.iter().find(|share| share.class == class);
        let unshared = if class.is_none() { patches } else { 0 };
        ClassTally {
            class,
            name: class.map_or(if patches > 0 { PATCH } else { MARKER }, Class::name),
            opportunities: share.map_or(unshared, |share| share.opportunities),
            due: share.map_or(unshared as f64, |share| share.due),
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
    let of_patches = (patches > 0).then_some(None);
    classes.into_iter().chain(of_patches).map(row).collect()
}
