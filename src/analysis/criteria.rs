//! Each way of choosing tests, as a set of requirements and the suites that meet them.

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::Inapplicable;
use super::classes::{OutputClasses, suite_name};
use crate::domain::coverage::{Measure, Partition};
use crate::domain::test_set::TestSet;
use crate::store::{Oracle, Pool, Run};
use crate::suites::{covering, uniqueness};

/// How many suites are drawn for statement coverage, and for branch coverage.
const COVERAGE_REPEATS: usize = 100;
pub const COVERAGE_SUITES: [&str; 3] = ["statement", "branch", "path"];

pub struct Criterion<'a> {
    pub name: String,
    pub requirements: Requirements<'a>,
    /// The suite that is written out.
    pub chosen: Vec<u32>,
    /// A sample of equally valid suites. None where the requirements partition the pool, since the
    /// expectation is then computed exactly.
    pub repeats: Option<Vec<Vec<u32>>>,
    /// The whole pool must be run once before this suite can be chosen.
    pub needs_outputs: bool,
}

pub enum Requirements<'a> {
    /// The pool is only a sample of the frames, so not all the tests that meet a requirement are
    /// known.
    Unknown,
    /// For each requirement, the tests that meet it.
    Listed(Vec<Vec<u32>>),
    Classes(Partition),
    Covered(&'a Measure),
}

/// The criteria that apply to a run, and the reason for each that does not.
pub fn of<'a>(run: &'a Run, classes: &OutputClasses) -> (Vec<Criterion<'a>>, Vec<Inapplicable>) {
    let (pool, rng) = (&*run.pool, &mut ChaCha8Rng::seed_from_u64(run.seed));
    let (mut criteria, mut inapplicable) = (Vec::new(), Vec::new());
    let mut rule_out = |suite: &str, own: &'static str, imported: &'static str| {
        let reason = if run.oracle == Oracle::Imported {
            imported
        } else {
            own
        };
        inapplicable.push(Inapplicable {
            suite: suite.to_owned(),
            reason,
        });
    };
    if pool.is_sampled() {
        rule_out(
            "exhaustive",
            "the model has too many frames to run them all",
            "",
        );
    }
    let whole = if pool.is_sampled() {
        "pool"
    } else {
        "exhaustive"
    };
    criteria.push(partition(
        whole.into(),
        Partition((0..pool.tests.len() as u32).collect()),
        rng,
    ));
    for strength in 2..=run.strength {
        let name = t_way(strength);
        if pool.units.is_empty() {
            rule_out(
                &name,
                "a subject's own tests have no model of their inputs",
                "no --inputs were given",
            )
        } else {
            criteria.push(combinatorial(name, pool, strength, run.seed))
        }
    }
    let mut needing_outputs = Vec::new();
    for suite in uniqueness::Criterion::ALL.map(suite_name) {
        match classes.0.iter().find(|(name, _)| *name == suite) {
            Some((_, classes)) => needing_outputs.push(partition(suite, classes.clone(), rng)),
            None if pool.has_outputs() => {
                rule_out(&suite, "no output has HTML tags", "no output has HTML tags")
            }
            None => rule_out(
                &suite,
                "a subject's own tests pass or fail, and have no output to class",
                "no --outputs were given",
            ),
        }
    }
    let ([statement, branch, path], coverage) = (COVERAGE_SUITES, &pool.coverage);
    let measured = [
        coverage
            .statements
            .as_ref()
            .and_then(|measure| covered(statement, measure, rng)),
        coverage
            .branches
            .as_ref()
            .and_then(|measure| covered(branch, measure, rng)),
        coverage
            .paths
            .clone()
            .map(|paths| partition(path.into(), paths, rng)),
    ];
    for (suite, criterion) in COVERAGE_SUITES.into_iter().zip(measured) {
        match criterion {
            Some(criterion) => needing_outputs.push(criterion),
            None => rule_out(
                suite,
                "no such coverage was measured",
                "no such --coverage was given",
            ),
        }
    }
    criteria.extend(needing_outputs.into_iter().map(|criterion| Criterion {
        needs_outputs: true,
        ..criterion
    }));
    (criteria, inapplicable)
}

/// Whether a name is, or may become, that of a criterion's suite or of a control.
pub fn is_reserved(name: &str) -> bool {
    let fixed = ["exhaustive", "pool", "pairwise", "minimal", "random"];
    fixed.contains(&name)
        || COVERAGE_SUITES.contains(&name)
        || name.starts_with("ou-")
        || (name.strip_suffix("-way")).is_some_and(|strength| strength.parse::<u8>().is_ok())
}

pub fn t_way(strength: usize) -> String {
    match strength {
        2 => "pairwise".into(),
        _ => format!("{strength}-way"),
    }
}

/// A criterion whose suites take one test of each class.
pub(super) fn partition(
    name: String,
    classes: Partition,
    rng: &mut ChaCha8Rng,
) -> Criterion<'static> {
    let mut chosen: Vec<u32> = classes
        .classes()
        .iter()
        .filter_map(|class| class.choose(rng).copied())
        .collect();
    chosen.sort_unstable();
    Criterion {
        name,
        requirements: Requirements::Classes(classes),
        chosen,
        repeats: None,
        needs_outputs: false,
    }
}

/// A suite visits the pool in random order, and keeps each test that covers something new.
/// None if no test covers anything.
pub(super) fn covered<'a>(
    name: &str,
    measure: &'a Measure,
    rng: &mut ChaCha8Rng,
) -> Option<Criterion<'a>> {
    let (wanted, mut order) = (
        measure.covered().len(),
        Vec::from_iter(0..measure.tests.0.len() as u32),
    );
    let suite = |_| {
        let (mut met, mut count, mut suite) = (TestSet::default(), 0, Vec::new());
        let (mut is_visited, mut unvisited) = (vec![false; measure.sets.len()], &mut order[..]);
        while count < wanted {
            let visited;
            (visited, unvisited) = unvisited.partial_shuffle(rng, 256);
            for &test in &*visited {
                let class = measure.tests.0[test as usize] as usize;
                if !std::mem::replace(&mut is_visited[class], true)
                    && !measure.sets[class].is_subset(&met)
                {
                    met.add_all(&measure.sets[class]);
                    count = met.len();
                    suite.push(test);
                }
            }
        }
        suite.sort_unstable();
        suite
    };
    let repeats: Vec<Vec<u32>> = (0..COVERAGE_REPEATS).map(suite).collect();
    (wanted > 0).then(|| Criterion {
        name: name.to_owned(),
        requirements: Requirements::Covered(measure),
        chosen: repeats[0].clone(),
        repeats: Some(repeats),
        needs_outputs: false,
    })
}

/// Each unit has its own tuples, and a suite for the subject joins one suite of each.
fn combinatorial(name: String, pool: &Pool, strength: usize, seed: u64) -> Criterion<'static> {
    let (mut requirements, mut by_unit) = (Vec::new(), Vec::new());
    for (offset, unit) in pool
        .units_with_offsets()
        .filter(|(_, unit)| !unit.frames.frames.is_empty())
    {
        let in_pool = |frames: Vec<u32>| {
            frames
                .into_iter()
                .map(|frame| frame + offset as u32)
                .collect::<Vec<_>>()
        };
        let own = match unit.frames.sample {
            Some(_) => Vec::new(),
            None => covering::pool::requirements(&unit.frames, strength),
        };
        let suites = covering::pool::suites(&unit.frames, strength, &own, seed);
        requirements.extend(own.into_iter().map(in_pool));
        by_unit.push(suites.into_iter().map(in_pool).collect::<Vec<_>>());
    }
    let count = by_unit.iter().map(Vec::len).max().unwrap_or(1);
    let joined = |repeat: usize| {
        by_unit
            .iter()
            .flat_map(|suites| &suites[repeat % suites.len()])
            .copied()
            .collect()
    };
    Criterion {
        name,
        requirements: if pool.is_sampled() {
            Requirements::Unknown
        } else {
            Requirements::Listed(requirements)
        },
        chosen: joined(0),
        repeats: Some((0..count).map(joined).collect()),
        needs_outputs: false,
    }
}
