//! Inference from the differences within pairs.

use itertools::Itertools;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Ranks;

/// Past this many differences, the test goes by the normal approximation.
const MOST_EXACT: usize = 200;
/// Differences are rounded to nine decimals, so that floating-point error does not give equal ones
/// different ranks.
const PRECISION: f64 = 1e9;

/// A summary of paired differences. The interval, effect and p need at least two pairs.
#[derive(Clone, Copy, Serialize)]
pub struct Paired {
    pub pairs: usize,
    pub mean: f64,
    /// Student's 95% confidence interval for the mean.
    pub interval: Option<[f64; 2]>,
    /// The matched-pairs rank-biserial correlation (Kerby, 2014), from −1 to 1.
    pub effect: Option<f64>,
    /// The p-value of Wilcoxon's signed-rank test, two-sided.
    pub p: Option<f64>,
    /// The pairs that count as equal, and so are left out of `effect` and `p`.
    pub ties: Option<usize>,
}

impl Paired {
    /// A difference smaller than `negligible`, which must be positive, is a tie. Ranks ignore size,
    /// so differences in the sixth decimal would otherwise be as significant as any.
    pub fn of(differences: &[f64], negligible: f64) -> Option<Paired> {
        let differences = differences
            .iter()
            .map(|difference| (difference * PRECISION).round() / PRECISION)
            .collect_vec();
        let (pairs, mean) = (differences.len(), super::mean(differences.iter().copied())?);
        let Ok(student) = StudentsT::new(0.0, 1.0, pairs as f64 - 1.0) else {
            return Some(Paired::mean_alone(pairs, mean));
        };
        let variance = differences
            .iter()
            .map(|difference| (difference - mean).powi(2))
            .sum::<f64>()
            / (pairs - 1) as f64;
        let margin = student.inverse_cdf(0.975) * (variance / pairs as f64).sqrt();
        let signed = differences
            .into_iter()
            .filter(|difference| difference.abs() >= negligible)
            .collect_vec();
        let Ranks(ranks) = Ranks::of(
            &signed
                .iter()
                .map(|difference| difference.abs())
                .collect_vec(),
        );
        let balance: f64 = ranks
            .iter()
            .zip(&signed)
            .map(|(rank, difference)| rank.copysign(*difference))
            .sum();
        Some(Paired {
            pairs,
            mean,
            interval: Some([mean - margin, mean + margin]),
            effect: Some(balance / ranks.iter().sum::<f64>().max(1.0)),
            p: Some(chance_of_balance(&ranks, balance.abs()).min(1.0)),
            ties: Some(pairs - signed.len()),
        })
    }

    pub fn mean_alone(pairs: usize, mean: f64) -> Paired {
        Paired {
            pairs,
            mean,
            interval: None,
            effect: None,
            p: None,
            ties: None,
        }
    }
}

/// The chance that the ranks, each with a random sign, sum to at least this far from zero.
fn chance_of_balance(ranks: &[f64], balance: f64) -> f64 {
    if ranks.len() > MOST_EXACT {
        return 2.0
            * Normal::standard()
                .sf(balance / ranks.iter().map(|rank| rank * rank).sum::<f64>().sqrt());
    }
    // Indexed by twice the sum of the negative ranks, which is a whole number even with ties.
    let mut chances = vec![0.0; (ranks.iter().sum::<f64>() - balance) as usize + 1];
    chances[0] = 1.0;
    for rank in ranks {
        for sum in (0..chances.len()).rev() {
            let with_it = sum
                .checked_sub((2.0 * rank) as usize)
                .map_or(0.0, |rest| chances[rest]);
            chances[sum] = (chances[sum] + with_it) / 2.0;
        }
    }
    2.0 * chances.iter().sum::<f64>()
}

/// Holm's (1979) correction of one family of p-values.
pub fn holm(values: &[f64]) -> Vec<f64> {
    let (mut corrected, mut least) = (vec![0.0; values.len()], 0.0_f64);
    for (rank, at) in (0..values.len())
        .sorted_by(|&a, &b| values[a].total_cmp(&values[b]))
        .enumerate()
    {
        least = least.max(values[at] * (values.len() - rank) as f64);
        corrected[at] = least.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_and_the_test_are_scipys_with_ties_and_zeros() {
        let few = Paired::of(&[1.5, -0.5, 2., 2., 0., 3.5, -2., 4., 1., 6.], 0.05).unwrap();
        let [low, high] = few.interval.unwrap();
        assert!(
            (low - 0.078_706_203_733_793).abs() < 1e-8
                && (high - 3.421_293_796_266_207).abs() < 1e-8
        );
        // The ranks sum to 45, of which 1 and 5 are negative.
        assert_eq!((few.p, few.effect), (Some(0.054_687_5), Some(33.0 / 45.0)));
        let many = (0..300)
            .map(|at| f64::from(at * 37 % 101 - 45))
            .collect_vec();
        assert!(
            (Paired::of(&many, 0.05).unwrap().p.unwrap() - 0.005_628_679_514_084_809).abs() < 1e-9
        );
    }

    #[test]
    fn equal_pairs_and_a_single_pair_prove_nothing() {
        let equal = Paired::of(&[0.0, 1e-13, -1e-13], 0.05).unwrap();
        assert_eq!((equal.p, equal.effect), (Some(1.0), Some(0.0)));
        assert_eq!(Paired::of(&[4.0], 0.05).unwrap().p, None);
    }

    #[test]
    fn negligible_differences_are_ties_however_many_have_one_sign() {
        let tiny = (1..=30).map(|at| f64::from(at) / 1000.0).collect_vec();
        let all = Paired::of(&tiny, 0.05).unwrap();
        assert_eq!(
            (all.p, all.effect, all.ties),
            (Some(1.0), Some(0.0), Some(30))
        );
        assert!((all.mean - 0.0155).abs() < 1e-12);
        let most = Paired::of(&[&tiny[..], &[-1.0, -2.0, -3.0]].concat(), 0.05).unwrap();
        assert_eq!(
            (most.p, most.effect, most.ties),
            (Some(0.25), Some(-1.0), Some(30))
        );
    }

    #[test]
    fn holm_rejects_just_what_its_stepwise_definition_does() {
        let values = [0.01, 0.04, 0.03, 0.005, 0.6, 0.011];
        for level in (1..100).map(|percent| f64::from(percent) / 100.0 + 1e-6) {
            let rising = values.into_iter().sorted_by(f64::total_cmp).enumerate();
            let rejected = rising
                .take_while(|(rank, value)| *value <= level / (6 - rank) as f64)
                .map(|(_, value)| value)
                .collect_vec();
            assert_eq!(
                holm(&values)
                    .iter()
                    .map(|&value| value <= level)
                    .collect_vec(),
                values.map(|value| rejected.contains(&value))
            );
        }
    }
}
