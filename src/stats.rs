//! Estimators; no I/O.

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

#[cfg(test)]
mod tests {
    use super::*;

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
