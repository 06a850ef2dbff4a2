//! What a criterion's suites find, after Thakor (2008) and Alshahwan and Harman (2014).

use serde::Serialize;

use super::criteria::{Criterion, Requirements};
use super::stats;
use crate::domain::coverage::{Measure, Partition};
use crate::domain::test_set::TestSet;

#[derive(Serialize)]
pub struct Suite {
    pub suite: String,
    pub tests: usize,
    /// How many fewer tests it has than the exhaustive suite, in percent; none if the pool is a
    /// sample.
    pub reduction: Option<f64>,
    pub found: usize,
    pub expected: f64,
    /// The sample of suites that `expected` is the mean of; none where it is exact.
    pub repeats: Option<Repeats>,
    /// Faults that every adequate suite finds; none if the pool is a sample, and so holds only some
    /// of those suites.
    pub consistent: Option<usize>,
    pub inconsistent: Option<usize>,
    pub random: f64,
    pub needs_outputs: bool,
    /// As `found` and `expected`, over the dominator groups.
    pub dominators_found: usize,
    pub dominators_expected: f64,
    #[serde(skip)]
    pub chosen: Vec<u32>,
    /// The suites that `expected` is the mean of; none where it is exact.
    #[serde(skip)]
    pub tried: Vec<Vec<u32>>,
    /// None for a criterion's suite.
    #[serde(skip)]
    pub given: Option<Given>,
    /// How each of the run's faults fares, in their order.
    #[serde(skip)]
    pub prospects: Vec<Prospect>,
}

/// What a suite of `--compare` has besides `chosen`.
pub struct Given {
    /// Positions among the run's tests from outside the pool.
    pub outside: Vec<usize>,
    /// For each fault, how many of those reveal it.
    pub revealing: Vec<usize>,
}

/// How many suites were tried, and the fewest and most faults that one found.
#[derive(Clone, Copy, Serialize)]
pub struct Repeats {
    pub suites: usize,
    pub fewest: usize,
    pub most: usize,
}

/// How one fault fares under one criterion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prospect {
    pub is_found: bool,
    /// Some requirement is met only by tests that reveal it.
    pub is_consistent: bool,
    /// The share of equally valid suites that find it.
    pub chance: f64,
}

impl Suite {
    pub fn with_dominators(self, groups: &[Vec<usize>]) -> Suite {
        // A test from outside the pool may find some faults of a group, and not the others.
        let hardest = |group: &Vec<usize>| {
            let prospects = group.iter().map(|&fault| self.prospects[fault]);
            prospects.min_by(|a, b| a.chance.total_cmp(&b.chance))
        };
        let prospects = || groups.iter().filter_map(hardest);
        Suite {
            dominators_found: prospects().filter(|prospect| prospect.is_found).count(),
            dominators_expected: prospects().fold(0.0, |sum, prospect| sum + prospect.chance),
            ..self
        }
    }

    /// `matrix` holds the revealing tests of each fault.
    pub fn score(criterion: Criterion, matrix: &[&TestSet], pool: usize) -> Suite {
        let Criterion {
            name,
            requirements,
            chosen,
            repeats,
            needs_outputs,
        } = criterion;
        let are_known = !matches!(requirements, Requirements::Unknown);
        let finds = |suite: &[u32], revealing: &TestSet| {
            suite.iter().any(|&test| revealing.contains(test as usize))
        };
        let mut tally = Tally::of(&requirements);
        let prospect = |revealing: &&TestSet| {
            let shares = tally.shares(revealing);
            let is_consistent = match &requirements {
                Requirements::Unknown => false,
                Requirements::Listed(all) => all
                    .iter()
                    .any(|tests| tests.iter().all(|&test| revealing.contains(test as usize))),
                Requirements::Classes(_) => shares.iter().any(|(_, share)| *share == 1.0),
                Requirements::Covered(measure) => covers_something_alone(measure, &shares),
            };
            let chance = match &repeats {
                Some(suites) => {
                    suites
                        .iter()
                        .filter(|suite| finds(suite, revealing))
                        .count() as f64
                        / suites.len() as f64
                }
                None => 1.0 - shares.iter().map(|(_, share)| 1.0 - share).product::<f64>(),
            };
            Prospect {
                is_found: finds(&chosen, revealing),
                is_consistent,
                chance,
            }
        };
        let prospects: Vec<Prospect> = matrix.iter().map(prospect).collect();
        let consistent = prospects
            .iter()
            .filter(|prospect| prospect.is_consistent)
            .count();
        let spread = |suites: &Vec<Vec<u32>>| {
            let found = suites.iter().map(|suite| {
                matrix
                    .iter()
                    .filter(|revealing| finds(suite, revealing))
                    .count()
            });
            let found: Vec<usize> = found.collect();
            Some(Repeats {
                suites: suites.len(),
                fewest: *found.iter().min()?,
                most: *found.iter().max()?,
            })
        };
        Suite {
            suite: name,
            tests: chosen.len(),
            reduction: Some(100.0 * (pool - chosen.len()) as f64 / pool as f64),
            found: prospects
                .iter()
                .filter(|prospect| prospect.is_found)
                .count(),
            expected: prospects
                .iter()
                .fold(0.0, |sum, prospect| sum + prospect.chance),
            repeats: repeats.as_ref().and_then(spread),
            consistent: are_known.then_some(consistent),
            inconsistent: are_known.then(|| {
                matrix
                    .iter()
                    .filter(|revealing| !revealing.is_empty())
                    .count()
                    - consistent
            }),
            random: matrix.iter().fold(0.0, |sum, revealing| {
                sum + stats::chance_of_drawing(revealing.len(), chosen.len(), pool)
            }),
            dominators_found: 0,
            dominators_expected: 0.0,
            needs_outputs,
            chosen,
            tried: repeats.unwrap_or_default(),
            given: None,
            prospects,
        }
    }
}

/// Counts a fault's revealing tests by class, at a cost that does not grow with the pool.
#[derive(Default)]
pub(super) struct Tally<'a> {
    class_of: &'a [u32],
    sizes: Vec<usize>,
    counts: Vec<usize>,
}

impl<'a> Tally<'a> {
    fn of(requirements: &'a Requirements) -> Tally<'a> {
        match requirements {
            Requirements::Classes(classes) => Tally::of_classes(classes),
            Requirements::Covered(measure) => Tally::of_classes(&measure.tests),
            _ => Tally::default(),
        }
    }

    pub fn of_classes(classes: &'a Partition) -> Tally<'a> {
        Tally {
            class_of: &classes.0,
            sizes: classes.sizes(),
            counts: vec![0; classes.count()],
        }
    }

    /// Each class that has revealing tests, with the share of its tests that are revealing.
    pub fn shares(&mut self, revealing: &TestSet) -> Vec<(usize, f64)> {
        let mut touched = Vec::new();
        for &class in revealing.iter().map_while(|test| self.class_of.get(test)) {
            self.counts[class as usize] += 1;
            touched.extend((self.counts[class as usize] == 1).then_some(class as usize));
        }
        let share = |class: usize| {
            (
                class,
                std::mem::take(&mut self.counts[class]) as f64 / self.sizes[class] as f64,
            )
        };
        touched.into_iter().map(share).collect()
    }
}

/// Whether the classes whose tests all reveal a fault cover something that no other class does.
fn covers_something_alone(measure: &Measure, shares: &[(usize, f64)]) -> bool {
    let whole: TestSet = shares
        .iter()
        .filter(|(_, share)| *share == 1.0)
        .map(|(class, _)| *class)
        .collect();
    let [mut theirs, mut others] = <[TestSet; 2]>::default();
    for (class, covered) in measure
        .sets
        .iter()
        .enumerate()
        .filter(|_| !whole.is_empty())
    {
        if whole.contains(class) {
            theirs.add_all(covered)
        } else {
            others.add_all(covered)
        }
    }
    !theirs.is_subset(&others)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rand::SeedableRng;

    use super::*;
    use crate::analysis::criteria::{covered, partition};

    const POOL: usize = 7;

    fn set(bits: u32) -> TestSet {
        (0..POOL).filter(|test| bits >> test & 1 == 1).collect()
    }

    fn tests(bits: u32) -> Vec<u32> {
        set(bits).iter().map(|test| test as u32).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn consistent_faults_are_those_that_every_adequate_suite_finds(
            requirements in prop::collection::vec(1u32..1 << POOL, 1..5),
            revealing in 0u32..1 << POOL,
        ) {
            let adequate: Vec<u32> = (0..1 << POOL).filter(|suite| requirements.iter().all(|met_by| suite & met_by != 0)).collect();
            let criterion = Criterion {
                name: String::new(),
                requirements: Requirements::Listed(requirements.iter().map(|&bits| tests(bits)).collect()),
                chosen: tests(adequate[0]),
                repeats: Some(adequate.iter().map(|&bits| tests(bits)).collect()),
                needs_outputs: false,
            };
            let suite = Suite::score(criterion, &[&set(revealing)], POOL);
            let always = adequate.iter().all(|suite| suite & revealing != 0);
            prop_assert_eq!((suite.consistent, suite.inconsistent), (Some(always.into()), Some((revealing != 0 && !always).into())));
            prop_assert_eq!(suite.found, usize::from(adequate[0] & revealing != 0));

            let met_by = |test: usize| (0..requirements.len()).filter(|&at| requirements[at] >> test & 1 == 1).collect();
            let measure = Measure::new(requirements.len(), (0..POOL).map(met_by).collect());
            let criterion = covered("", &measure, &mut rand_chacha::ChaCha8Rng::seed_from_u64(0)).unwrap();
            let is_adequate = |suite: &Vec<u32>| adequate.contains(&suite.iter().map(|test| 1 << test).sum());
            prop_assert!(criterion.repeats.iter().flatten().all(is_adequate));
            prop_assert_eq!(Suite::score(criterion, &[&set(revealing)], POOL).consistent, Some(always.into()));
        }

        #[test]
        fn the_exact_expectation_is_the_mean_over_all_suites_of_one_test_a_class(
            class_of in prop::array::uniform7(0usize..3),
            revealing in 0u32..1 << POOL,
        ) {
            let members = |class| (0..POOL).filter(|&test| class_of[test] == class).map(|test| 1u32 << test).sum();
            let classes: Vec<u32> = (0..3).map(members).filter(|&bits| bits != 0).collect();
            let valid: Vec<u32> = (0..1 << POOL).filter(|suite| classes.iter().all(|class| (suite & class).count_ones() == 1)).collect();
            let mean = valid.iter().filter(|&suite| suite & revealing != 0).count() as f64 / valid.len() as f64;
            let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
            let criterion = partition(String::new(), class_of.iter().collect(), rng);
            let suite = Suite::score(criterion, &[&set(revealing)], POOL);
            prop_assert!((suite.expected - mean).abs() < 1e-12);
            prop_assert_eq!(suite.consistent, Some((mean == 1.0).into()));
            prop_assert!(valid.iter().any(|&bits| tests(bits) == suite.chosen));
        }
    }
}
