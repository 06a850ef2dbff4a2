//! The statistical estimators that the analysis uses.

mod paired;
mod ranks;

pub use paired::{Paired, holm};
pub use ranks::{Ranks, partial};
use serde::Serialize;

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

/// Wilson's 95% score interval for a share, from `hits` of `trials`.
pub fn wilson_interval(hits: usize, trials: usize) -> [f64; 2] {
    /// The normal distribution's 97.5th percentile.
    const Z: f64 = 1.959_963_984_540_054;
    let (hits, trials) = (hits as f64, trials as f64);
    let spread = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|side| ((hits + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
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
    fn each_end_of_wilsons_interval_is_a_share_that_the_score_test_just_accepts() {
        for (hits, trials) in [(16, 20), (1, 200), (99, 100)] {
            let [low, high] = wilson_interval(hits, trials);
            let observed = hits as f64 / trials as f64;
            let score =
                |share: f64| (observed - share) / (share * (1.0 - share) / trials as f64).sqrt();
            assert!((score(low) - 1.96).abs() < 1e-3 && (score(high) + 1.96).abs() < 1e-3);
        }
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
