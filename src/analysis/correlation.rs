//! The correlation experiment of Alshahwan and Harman (2014): over random suites, how do the
//! number of output classes, coverage, size and faults found go together?

use itertools::{Itertools, iproduct};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::classes::OutputClasses;
use super::criteria::COVERAGE_SUITES;
use super::stats;
use super::stats::{Ranks, Spread};
use crate::domain::coverage::{Measure, Partition};
use crate::domain::test_set::TestSet;
use crate::store::Run;

/// How many random suites one correlation is taken over. A smaller sample is the start of the
/// largest.
pub const SAMPLES: [usize; 3] = [20, 100, 500];
const REPEATS: usize = 30;
const SMALLEST_SUITE: usize = 10;
const LARGEST_SUITE: usize = 500;
/// The random generator's stream, which differs from those of the draw and the audit so that they
/// are independent.
const STREAM: u64 = 101;
pub const SIZE: &str = "size";
pub const FAULTS: &str = "faults";

#[derive(Serialize)]
pub struct Correlation {
    pub x: String,
    pub y: String,
    pub suites: usize,
    /// Spearman's ρ, over the repeats in which it is defined.
    pub rho: Option<Spread>,
    /// The partial correlation, with the suite's size held fixed.
    pub partial: Option<Spread>,
}

/// Something that is counted for each suite.
enum Quantity<'a> {
    Size,
    /// The number of classes met. The vector holds the last suite that met each class, which saves
    /// clearing a set for every suite.
    Classes(&'a Partition, Vec<u32>),
    Covered(&'a Measure),
}

impl Quantity<'_> {
    fn of(&mut self, suite: &[u32], number: u32, scratch: &mut TestSet) -> f64 {
        let count = match self {
            Quantity::Size => suite.len(),
            Quantity::Classes(classes, met) => {
                let is_new = |test: &&u32| {
                    std::mem::replace(&mut met[classes.0[**test as usize] as usize], number)
                        != number
                };
                suite.iter().filter(is_new).count()
            }
            Quantity::Covered(measure) => {
                scratch.clear();
                suite
                    .iter()
                    .for_each(|&test| scratch.add_all(measure.of_test(test as usize)));
                scratch.len()
            }
        };
        count as f64
    }
}

/// Empty for a pool without outputs, or one too small for suites of different sizes.
pub fn experiment(run: &Run, classes: &OutputClasses) -> Vec<Correlation> {
    let (pool, coverage) = (run.pool.tests.len(), &run.pool.coverage);
    let largest = LARGEST_SUITE.min(pool / 2);
    if classes.0.is_empty() || largest <= SMALLEST_SUITE {
        return Vec::new();
    }
    let mut revealed = vec![TestSet::default(); pool];
    for (fault, tests) in run.matrix().into_iter().enumerate() {
        tests.iter().for_each(|test| revealed[test].insert(fault));
    }
    let revealed = Measure::new(run.faults.len(), revealed);
    let counted = |classes| Quantity::Classes(classes, vec![0; Partition::count(classes)]);
    let mut quantities = vec![
        (SIZE, Quantity::Size),
        (FAULTS, Quantity::Covered(&revealed)),
    ];
    quantities.extend(
        classes
            .0
            .iter()
            .map(|(name, classes)| (name.as_str(), counted(classes))),
    );
    let unique = 2..quantities.len();
    let [statements, branches] = [&coverage.statements, &coverage.branches]
        .map(|measure| measure.as_ref().map(Quantity::Covered));
    let measured = COVERAGE_SUITES.into_iter().zip([
        statements,
        branches,
        coverage.paths.as_ref().map(counted),
    ]);
    quantities.extend(measured.filter_map(|(name, quantity)| Some((name, quantity?))));

    let mut rng = ChaCha8Rng::seed_from_u64(run.seed);
    rng.set_stream(STREAM);
    let (mut tests, mut scratch) = (Vec::from_iter(0..pool as u32), TestSet::default());
    let mut columns = vec![Vec::new(); quantities.len()];
    for number in 1..=(REPEATS * SAMPLES[2]) as u32 {
        let size = rng.random_range(SMALLEST_SUITE..=largest);
        let (suite, _) = tests.partial_shuffle(&mut rng, size);
        for (column, (_, quantity)) in columns.iter_mut().zip(&mut quantities) {
            column.push(quantity.of(suite, number, &mut scratch));
        }
    }

    let (size, faults, all) = (0, 1, quantities.len());
    let with_faults = (2..all).chain([size]).map(|x| (x, faults));
    let pairs = iproduct!(unique.clone(), unique.end..all)
        .chain(with_faults)
        .chain((2..all).map(|x| (x, size)))
        .collect_vec();
    let mut correlations = Vec::new();
    for suites in SAMPLES.into_iter().rev() {
        let ranked = |column: &Vec<f64>| {
            column
                .chunks(SAMPLES[2])
                .map(|repeat| Ranks::of(&repeat[..suites]))
                .collect_vec()
        };
        let ranks = columns.iter().map(ranked).collect_vec();
        correlations.extend(pairs.iter().map(|&(x, y)| {
            let spread = |of: &dyn Fn(usize) -> Option<f64>| {
                Spread::of((0..REPEATS).filter_map(of).collect())
            };
            Correlation {
                x: quantities[x].0.to_owned(),
                y: quantities[y].0.to_owned(),
                suites,
                rho: spread(&|repeat| ranks[x][repeat].correlation(&ranks[y][repeat])),
                partial: spread(&|repeat| {
                    stats::partial(&ranks[x][repeat], &ranks[y][repeat], &ranks[size][repeat])
                }),
            }
        }));
    }
    correlations
}
