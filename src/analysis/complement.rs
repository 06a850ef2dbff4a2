//! Whether output uniqueness and coverage find the same faults: Table 3 of Alshahwan and Harman (2014).

use itertools::iproduct;
use serde::Serialize;

use super::criteria::COVERAGE_SUITES;
use super::{Suite, stats};

/// How many faults a kind of coverage, an OU criterion, and both find consistently.
#[derive(Clone, Serialize)]
pub struct Overlap {
    pub coverage: String,
    pub criterion: String,
    /// The number of faults that the pool detects.
    pub faults: usize,
    pub by_coverage: usize,
    pub by_outputs: usize,
    pub by_both: usize,
}

/// The two figures that the study leads with, each in percent of the faults that coverage finds
/// consistently.
#[derive(Clone, Copy, Serialize)]
pub struct Headline {
    /// Faults that output uniqueness finds too.
    pub shared: f64,
    /// Faults that only output uniqueness finds.
    pub extra: f64,
}

impl Overlap {
    /// The one that the study leads with: `ou-all` against branch coverage.
    pub fn leading(overlaps: &[Overlap]) -> Option<&Overlap> {
        overlaps
            .iter()
            .find(|overlap| overlap.coverage == "branch" && overlap.criterion == "ou-all")
    }

    /// The counts of two programs together.
    pub fn plus(self, other: Overlap) -> Overlap {
        Overlap {
            faults: self.faults + other.faults,
            by_coverage: self.by_coverage + other.by_coverage,
            by_outputs: self.by_outputs + other.by_outputs,
            by_both: self.by_both + other.by_both,
            ..self
        }
    }

    pub fn by_either(&self) -> usize {
        self.by_coverage + self.by_outputs - self.by_both
    }

    /// Undefined where coverage finds nothing consistently.
    pub fn ratios(&self) -> Option<Headline> {
        let percent = |count: usize| (100 * count) as f64 / self.by_coverage as f64;
        (self.by_coverage > 0).then(|| Headline {
            shared: percent(self.by_both),
            extra: percent(self.by_outputs - self.by_both),
        })
    }
}

pub fn overlaps(suites: &[Suite], detected: usize) -> Vec<Overlap> {
    let coverage = suites
        .iter()
        .filter(|suite| COVERAGE_SUITES.contains(&&*suite.suite));
    let unique = suites.iter().filter(|suite| suite.suite.starts_with("ou-"));
    let overlap = |(coverage, unique): (&Suite, &Suite)| Overlap {
        coverage: coverage.suite.clone(),
        criterion: unique.suite.clone(),
        faults: detected,
        by_coverage: coverage.consistent.unwrap_or(0),
        by_outputs: unique.consistent.unwrap_or(0),
        by_both: coverage
            .prospects
            .iter()
            .zip(&unique.prospects)
            .filter(|(a, b)| a.is_consistent && b.is_consistent)
            .count(),
    };
    iproduct!(coverage, unique).map(overlap).collect()
}

impl Headline {
    /// The study's two figures for one program.
    pub fn of(overlaps: &[Overlap]) -> Option<Headline> {
        Overlap::leading(overlaps)?.ratios()
    }

    /// The unweighted mean over programs, as in the study.
    pub fn mean(programs: impl Iterator<Item = Headline> + Clone) -> Option<Headline> {
        Some(Headline {
            shared: stats::mean(programs.clone().map(|program| program.shared))?,
            extra: stats::mean(programs.map(|program| program.extra))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_studys_own_counts_give_its_two_headline_figures() {
        // B, O and their intersection for its six programs, and a seventh that must not count.
        let counts = [
            [37, 55, 34],
            [102, 162, 88],
            [44, 77, 44],
            [4, 6, 4],
            [136, 139, 112],
            [70, 70, 66],
            [0, 5, 0],
        ];
        let programs = counts.map(|[by_coverage, by_outputs, by_both]| Overlap {
            coverage: "branch".into(),
            criterion: "ou-all".into(),
            faults: 0,
            by_coverage,
            by_outputs,
            by_both,
        });
        let shown = |Headline { shared, extra }| format!("{shared:.2} {extra:.2}");
        let mean = Headline::mean(programs.chunks(1).filter_map(Headline::of));
        assert_eq!(shown(mean.unwrap()), "92.47 46.65");
        let pooled = programs.into_iter().take(6).reduce(Overlap::plus).unwrap();
        assert_eq!(shown(pooled.ratios().unwrap()), "88.55 40.97");
    }
}
