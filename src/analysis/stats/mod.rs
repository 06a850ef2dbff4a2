//! The statistical estimators that the analysis uses.

mod paired;
mod ranks;

pub use paired::{Paired, holm};
pub use ranks::{Ranks, partial};
use serde::Serialize;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

/// The chance that `drawn` tests, taken without replacement from `pool`, include one of the
/// `revealing`: one less the hypergeometric probability of none, C(N−k, n) / C(N, n).
pub fn chance_of_drawing(revealing: usize, drawn: usize, pool: usize) -> f64 {
    if revealing > 0 && revealing + drawn > pool {
        return 1.0;
    }
    // The ratio is symmetric in k and n, so multiply over the smaller.
    let (few, many) = (revealing.min(drawn), revealing.max(drawn));
    1.0 - (0..few)
        .map(|at| (pool - many - at) as f64 / (pool - at) as f64)
        .product::<f64>()
}

/// The exact 95% confidence interval for how many of a `population` are hits, given `hits` among
/// `drawn` that were taken without replacement. It holds each number under which the
/// hypergeometric distribution gives both as many hits, and as few, a chance of 2.5% or more.
pub fn hits_in_population(hits: usize, drawn: usize, population: usize) -> [usize; 2] {
    /// A little under 2.5%, so that rounding never decides a chance of exactly that.
    const TAIL: f64 = 0.025 - 1e-9;
    let most = |seen: usize| {
        let is_plausible = |all: usize| {
            Hypergeometric::new(population as u64, all as u64, drawn as u64)
                .is_ok_and(|draws| draws.cdf(seen as u64) >= TAIL)
        };
        let (mut low, mut high) = (seen, seen + (population - drawn));
        while low < high {
            let middle = high - (high - low) / 2;
            if is_plausible(middle) {
                low = middle
            } else {
                high = middle - 1
            }
        }
        low
    };
    [population - most(drawn - hits), most(hits)]
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// What a box plot shows.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub count: usize,
    pub mean: f64,
    /// The least value, the three quartiles (by linear interpolation) and the greatest.
    pub quartiles: [f64; 5],
}

impl Spread {
    pub fn of(mut values: Vec<f64>) -> Option<Spread> {
        let mean = mean(values.iter().copied())?;
        values.sort_by(f64::total_cmp);
        let quartile = |number: usize| {
            let place = ((values.len() - 1) * number) as f64 / 4.0;
            let (below, above) = (
                values[place.floor() as usize],
                values[place.ceil() as usize],
            );
            below + place.fract() * (above - below)
        };
        Some(Spread {
            count: values.len(),
            mean,
            quartiles: std::array::from_fn(quartile),
        })
    }
}

/// How many classes a sample has not met, from those that it met just once and just twice: the
/// bias-corrected form of Chao's (1984) lower bound.
pub fn unseen_classes(once: usize, twice: usize) -> f64 {
    (once * once.saturating_sub(1)) as f64 / (2 * (twice + 1)) as f64
}

/// The average percentage of faults detected (Rothermel et al., 2001), as a share, from the
/// position of each fault's first revealing test. Positions count from 1.
pub fn apfd(first_positions: impl IntoIterator<Item = f64>, tests: usize) -> Option<f64> {
    Some(1.0 - (mean(first_positions)? - 0.5) / tests as f64)
}

/// The mean position of the first revealing test, over all orders.
pub fn expected_first(revealing: usize, pool: usize) -> f64 {
    (pool + 1) as f64 / (revealing + 1) as f64
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn quartiles_are_numpys() {
        let spread = Spread::of(vec![3., 1., 4., 4., 5., 9., 2., 6., 10., 8.]).unwrap();
        assert_eq!(
            (spread.mean, spread.quartiles),
            (5.2, [1., 3.25, 4.5, 7.5, 10.])
        );
    }

    #[test]
    fn the_apfd_of_random_order_is_the_mean_area_under_the_curves_of_all_orders() {
        let faults: [&[usize]; 3] = [&[0], &[1, 2], &[0, 2, 4]];
        let area = |order: Vec<usize>| {
            let found = |run: usize| {
                faults
                    .iter()
                    .filter(|tests| order[..run].iter().any(|test| tests.contains(test)))
                    .count()
            };
            (0..5)
                .map(|run| (found(run) + found(run + 1)) as f64 / 2.0)
                .sum::<f64>()
                / (5.0 * 3.0)
        };
        let counted = mean((0..5).permutations(5).map(area)).unwrap();
        let exact = apfd(faults.map(|tests| expected_first(tests.len(), 5)), 5).unwrap();
        assert!((exact - counted).abs() < 1e-12);
    }

    #[test]
    fn where_classes_are_equally_likely_the_estimate_of_the_unseen_has_its_known_mean() {
        // Summed over all samples, the estimate equals the unseen classes of those samples that
        // meet some class exactly twice.
        let samples = std::iter::repeat_n(0..5, 6).multi_cartesian_product();
        let errors = samples.map(|sample| {
            let sizes = sample.into_iter().counts().into_values().collect_vec();
            let with = |size| sizes.iter().filter(|&&own| own == size).count();
            unseen_classes(with(1), with(2)) - ((5 - sizes.len()) * with(2).min(1)) as f64
        });
        assert!(mean(errors).unwrap().abs() < 1e-12);
    }

    #[test]
    fn the_interval_holds_just_the_numbers_that_neither_exact_test_rejects() {
        let choose = |n: usize, k: usize| match n.checked_sub(k) {
            Some(rest) => (1..=k).fold(1, |ways, at| ways * (rest + at) / at),
            None => 0,
        };
        for (population, drawn) in [(20, 19), (40, 39), (30, 1), (30, 10), (45, 20), (7, 7)] {
            for hits in 0..=drawn {
                let is_accepted = |&all: &usize| {
                    let ways = |seen| choose(all, seen) * choose(population - all, drawn - seen);
                    let tails = [0..=hits, hits..=drawn].map(|tail| tail.map(ways).sum::<usize>());
                    tails
                        .iter()
                        .all(|ways| 40 * ways >= choose(population, drawn))
                };
                let [low, high] = hits_in_population(hits, drawn, population);
                assert_eq!(
                    (0..=population).filter(is_accepted).collect_vec(),
                    (low..=high).collect_vec()
                );
            }
        }
    }

    #[test]
    fn in_a_large_population_the_interval_is_clopper_and_pearsons() {
        // With no hit in 20, their upper end is the share p for which (1 − p)²⁰ = 0.025.
        let [low, high] = hits_in_population(0, 20, 100_000);
        let share = 1.0 - 0.025_f64.powf(1.0 / 20.0);
        assert!(low == 0 && (high as f64 / 100_000.0 - share).abs() < 1e-4);
    }

    #[test]
    fn the_chance_of_drawing_agrees_with_counting_every_suite() {
        let pool = 8;
        for (revealing, drawn) in (0..=pool).flat_map(|k| (0..=pool).map(move |n| (k, n))) {
            let suites: Vec<u32> = (0..1u32 << pool)
                .filter(|suite| suite.count_ones() as usize == drawn)
                .collect();
            let finding = suites
                .iter()
                .filter(|suite| *suite & ((1 << revealing) - 1) != 0)
                .count();
            let counted = finding as f64 / suites.len() as f64;
            assert!((chance_of_drawing(revealing, drawn, pool) - counted).abs() < 1e-12);
        }
    }
}
