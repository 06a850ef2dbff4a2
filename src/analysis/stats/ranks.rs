//! Spearman's rank correlation.

use itertools::Itertools;

/// The rank of each value, from 1; tied values share the mean of their ranks.
pub struct Ranks(pub Vec<f64>);

impl Ranks {
    pub fn of(values: &[f64]) -> Ranks {
        let order = (0..values.len())
            .sorted_by(|&a, &b| values[a].total_cmp(&values[b]))
            .collect_vec();
        let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
        for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
            tied.iter()
                .for_each(|&at| ranks[at] = below as f64 + (tied.len() + 1) as f64 / 2.0);
            below += tied.len();
        }
        Ranks(ranks)
    }

    /// Spearman's ρ; none if either side is constant.
    pub fn correlation(&self, other: &Ranks) -> Option<f64> {
        let middle = (self.0.len() + 1) as f64 / 2.0;
        let product = |a: &Ranks, b: &Ranks| {
            a.0.iter()
                .zip(&b.0)
                .map(|(a, b)| (a - middle) * (b - middle))
                .sum::<f64>()
        };
        let scale = (product(self, self) * product(other, other)).sqrt();
        (scale > 0.0).then(|| product(self, other) / scale)
    }
}

/// The correlation of `x` and `y` with `given` held fixed; none if `given` fully determines either.
pub fn partial(x: &Ranks, y: &Ranks, given: &Ranks) -> Option<f64> {
    let (of_x, of_y) = (x.correlation(given)?, y.correlation(given)?);
    let left = (1.0 - of_x * of_x) * (1.0 - of_y * of_y);
    let shared = x.correlation(y)? - of_x * of_y;
    (left > 1e-15).then(|| (shared / left.sqrt()).clamp(-1.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn correlations_with_ties_are_scipys() {
        let x = Ranks::of(&[1., 2., 2., 4., 7., 7., 7., 9., 12., 15.]);
        let y = Ranks::of(&[3., 1., 4., 4., 5., 9., 2., 6., 10., 8.]);
        let z = Ranks::of(&[2., 7., 1., 8., 2., 8., 9., 4., 9., 11.]);
        // `spearmanr`; then `pearsonr` of the ranks' residuals after a fit on those of z.
        assert!((x.correlation(&y).unwrap() - 0.743_883_852_476_722_2).abs() < 1e-12);
        assert!((partial(&x, &y, &z).unwrap() - 0.746_126_345_302_408_1).abs() < 1e-12);
        assert_eq!(
            (x.correlation(&Ranks::of(&[5.0; 10])), partial(&x, &y, &x)),
            (None, None)
        );
    }
}
