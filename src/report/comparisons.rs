//! A study's comparisons between suites, as tables, and the words that explain those.

use itertools::Itertools;

use super::table::{Cell, Rounded, Table, row};
use crate::analysis::stats::Paired;
use crate::analysis::study::compare::{Comparison, NEGLIGIBLE};
use crate::domain::text::counted;

/// `comparisons.csv`.
pub fn table(comparisons: &[Comparison]) -> Table {
    let rows = comparisons.iter().map(|own| {
        let [p, holm] = [own.difference.p, own.p_holm].map(|p| p.map(|p| format!("{p:.3e}")));
        let [low, high] = [0, 1].map(|end| own.difference.interval.map(|interval| interval[end]));
        row![
            own.app,
            own.setting,
            own.suite,
            own.against,
            own.unit(),
            own.difference.pairs,
            own.difference.mean,
            low,
            high,
            own.difference.effect,
            p,
            holm,
            own.difference.ties
        ]
    });
    Table::new(
        "app, setting, suite, against, unit, n, difference, low, high, effect, p, p_holm, ties",
        rows,
    )
}

/// The table that a person reads.
pub fn shown(comparisons: &[&Comparison]) -> Table {
    let rows = comparisons.iter().map(|own| {
        let [p, holm] = [own.difference.p, own.p_holm].map(|p| {
            p.map(|p| {
                if p < 0.001 {
                    "<0.001".into()
                } else {
                    format!("{p:.3}")
                }
            })
        });
        let points = |value| Rounded(value, decimals(&own.difference)).text();
        row![
            own.suite,
            own.against,
            counted(own.difference.pairs, own.unit()),
            points(own.difference.mean),
            own.difference
                .interval
                .map(|ends| ends.map(points).join(" to ")),
            own.difference.effect.map(|effect| Rounded(effect, 2)),
            p,
            holm,
            own.difference.ties
        ]
    });
    Table::new(
        "suite, against, over, difference, interval, effect, p, Holm, ties",
        rows,
    )
    .without_empty_columns()
}

/// One, or as many as it takes for a difference that has an effect not to read as 0.0. A few small
/// differences among many ties have such a mean.
fn decimals(difference: &Paired) -> usize {
    let has_effect = difference.effect.is_some_and(|effect| effect != 0.0);
    (1..=6)
        .find(|&decimals| !has_effect || difference.mean.abs() >= 0.5 / 10f64.powi(decimals as i32))
        .unwrap_or(1)
}

/// Sentences that explain the figures that these comparisons have, and why any are missing.
pub fn explanation(comparisons: &[&Comparison]) -> Vec<String> {
    let mut sentences = vec![
        "A difference is how many more faults a suite finds on average, of every 100 planted."
            .to_owned(),
    ];
    if comparisons.iter().any(|own| own.difference.p.is_some()) {
        sentences.extend([
            "The interval is Student's, at 95%. Effect is the rank-biserial correlation; p is from Wilcoxon's signed-rank test.".to_owned(),
            format!("Effect and p leave out ties, which are differences under {NEGLIGIBLE}. Holm is p, corrected for comparing all pairs of suites."),
            "Within a subject, each seed counts as one result. Across subjects, each subject does, since its seeds draw from the same faults.".to_owned(),
        ]);
    }
    sentences.extend(why_untested(comparisons).map(str::to_owned));
    sentences
}

/// A sentence for each cause that leaves some of these comparisons without an interval and a test.
pub fn why_untested(comparisons: &[&Comparison]) -> impl Iterator<Item = &'static str> {
    let untested = comparisons.iter().filter(|own| own.difference.p.is_none());
    let cause = |own: &&Comparison| match (&own.app, own.difference.pairs) {
        (None, _) => "Suites that only one subject has cannot be tested across subjects.",
        (Some(_), 1) => {
            "One seed cannot show how much a subject's differences vary; for that, give the study more seeds."
        }
        (Some(_), _) => {
            "Where every seed took the same faults, the seeds are one observation, and nothing can be tested."
        }
    };
    untested.map(cause).unique()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row_of(differences: &[f64]) -> String {
        let difference = Paired::of(differences, NEGLIGIBLE).unwrap();
        let comparison = Comparison {
            setting: String::new(),
            app: Some("app".into()),
            suite: "pairwise".into(),
            against: "random".into(),
            difference,
            p_holm: difference.p,
        };
        shown(&[&comparison]).rows[0][3..].join("|")
    }

    #[test]
    fn a_difference_that_reads_as_zero_has_no_effect() {
        assert_eq!(row_of(&[0.004; 30]), "0.0|0.0 to 0.0|0.00|1.000|1.000|30");
        assert_eq!(
            row_of(&[&[0.1; 12][..], &[0.0; 18]].concat()),
            "0.04|0.02 to 0.06|1.00|<0.001|<0.001|18"
        );
    }
}
