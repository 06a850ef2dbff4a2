//! Whether a suite finds more than its control, a random suite of the same size, by more than the
//! luck of the faults that were drawn.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Analysis, stats};
use crate::store::Run;

/// The chance of calling any suite of a run better or worse than random when none is.
const RISK: f64 = 0.05;
/// A smaller lead would not show in figures of one decimal.
const VISIBLE: f64 = 0.1;

/// How many more faults a suite is expected to find than as many random tests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lead {
    /// In one draw of the faults.
    per_draw: f64,
    /// The same share of all the distinct faults that were judged.
    in_all: f64,
    /// Of `per_draw`, over the faults that could have been drawn.
    variance: f64,
    degrees_of_freedom: usize,
}

impl Lead {
    /// `by_seed` has the analysis of each of the run's draws, or of the run if it has none.
    pub fn of(suite: &str, run: &Run, by_seed: &[Analysis]) -> Lead {
        let (mut differences, mut of_patches) = (Vec::new(), 0.0);
        for (seed, analysis) in by_seed.iter().enumerate() {
            let Some(suite) = analysis.suite(suite) else {
                continue;
            };
            for (at, prospect) in suite.prospects.iter().enumerate() {
                let judged = &run.faults[run.draws.get(seed).map_or(at, |draw| draw.faults[at])];
                let (revealing, pool) = (judged.verdict.revealing.len(), run.pool.tests.len());
                let difference =
                    prospect.chance - stats::chance_of_drawing(revealing, suite.tests, pool);
                if run.is_patch(&judged.fault) {
                    of_patches += difference / by_seed.len() as f64;
                } else {
                    differences.push(difference);
                }
            }
        }
        // Every draw has all the patches, so their part of the lead owes nothing to luck.
        let patches = run.patches().count();
        let [distinct, population] = [run.faults.len(), run.population].map(|all| all - patches);
        let drawn = Lead::of_differences(&differences, by_seed.len(), distinct, population);
        Lead {
            per_draw: drawn.per_draw + of_patches,
            in_all: drawn.in_all + of_patches,
            ..drawn
        }
    }

    /// From one difference in chances for each fault of each of the `draws`.
    fn of_differences(
        differences: &[f64],
        draws: usize,
        distinct: usize,
        population: usize,
    ) -> Lead {
        let Some(mean) = stats::mean(differences.iter().copied()) else {
            return Lead::default();
        };
        let (all, degrees_of_freedom) = (differences.len() as f64, differences.len() - 1);
        let drawn = all / draws as f64;
        let squares: f64 = differences.iter().map(|own| (own - mean).powi(2)).sum();
        let undrawn_share = (1.0 - drawn / population as f64).max(0.0);
        // One fault says nothing of the spread, so take the widest that chances can have.
        let spread = match degrees_of_freedom {
            0 => 1.0,
            _ => squares / degrees_of_freedom as f64,
        };
        Lead {
            per_draw: mean * drawn,
            in_all: mean * distinct as f64,
            variance: drawn * drawn * spread / all * undrawn_share,
            degrees_of_freedom,
        }
    }

    /// The lead over two subjects, whose faults are drawn independently.
    pub fn plus(self, other: Lead) -> Lead {
        Lead {
            per_draw: self.per_draw + other.per_draw,
            in_all: self.in_all + other.in_all,
            variance: self.variance + other.variance,
            degrees_of_freedom: self.degrees_of_freedom.min(other.degrees_of_freedom),
        }
    }

    /// Whether the lead is a whole fault or more, and its confidence interval lies above zero. The
    /// risk is shared among the `suites` that are compared (Bonferroni).
    pub fn is_clear(self, suites: usize) -> bool {
        let student = StudentsT::new(0.0, 1.0, self.degrees_of_freedom.max(1) as f64)
            .expect("a positive number of degrees");
        let quantile = student.inverse_cdf(1.0 - RISK / 2.0 / suites.max(1) as f64);
        self.in_all >= 1.0 - 1e-9
            && self.per_draw >= VISIBLE
            && self.per_draw > quantile * self.variance.sqrt()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// One draw of `drawn` faults, of which `ahead` favour the suite by `by`.
    fn lead(ahead: usize, by: f64, drawn: usize, population: usize) -> Lead {
        let differences = (0..drawn).map(|at| if at < ahead { by } else { 0.0 });
        Lead::of_differences(&differences.collect_vec(), 1, drawn, population)
    }

    #[test]
    fn the_variance_is_on_average_that_of_the_lead_over_all_draws() {
        let faults = [0.0, 0.0, 0.9, -0.2, 0.4, 0.0, 0.1];
        let leads = faults.into_iter().combinations(3);
        let leads = Vec::from_iter(leads.map(|draw| Lead::of_differences(&draw, 1, 3, 7)));
        let mean = |of: &dyn Fn(&Lead) -> f64| stats::mean(leads.iter().map(of)).unwrap();
        let centre = mean(&|lead| lead.per_draw);
        let variance = mean(&|lead| (lead.per_draw - centre).powi(2));
        assert!((mean(&|lead| lead.variance) - variance).abs() < 1e-12);
    }

    #[test]
    fn a_lead_that_rests_on_a_few_faults_is_clear_only_once_all_are_judged() {
        assert!(!lead(2, 0.9, 20, 800).is_clear(1));
        assert!(lead(2, 0.9, 20, 20).is_clear(11));
        assert!(lead(20, 0.9, 200, 800).is_clear(11));
        assert!(!lead(1, 1.0, 1, 800).is_clear(1));
    }

    #[test]
    fn the_more_suites_are_compared_the_more_a_lead_needs() {
        let lead = lead(5, 0.9, 20, 800);
        assert!(lead.is_clear(1) && !lead.is_clear(11));
    }

    #[test]
    fn less_than_a_whole_fault_is_a_tie_however_steady() {
        assert!(!lead(20, 0.04, 20, 20).is_clear(1));
        assert!(!lead(20, -0.5, 20, 20).is_clear(1));
    }
}
