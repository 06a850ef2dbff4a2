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

#[cfg(test)]
mod tests {
    use super::*;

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
