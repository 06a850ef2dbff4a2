//! Comparisons between suites, over a study's runs.
//!
//! The seeds of one subject draw from the same faults, so they are independent only given that
//! subject. Within a subject the unit of analysis is the seed, and the finding is about that subject
//! alone. Across subjects the unit is the subject, represented by the mean over its seeds.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::{Findings, Study};
use crate::analysis::equal_size::RANDOM;
use crate::analysis::stats::Paired;
use crate::analysis::{is_reserved, stats};

/// Two suites are tied if they differ by less than this many percentage points: one fault in 2,000,
/// and what a table would round to 0.0.
pub const NEGLIGIBLE: f64 = 0.05;

#[derive(Serialize)]
pub struct Comparison {
    pub setting: String,
    /// The subject; none for a comparison across all subjects.
    pub app: Option<String>,
    pub suite: String,
    pub against: String,
    /// `suite` less `against`, in percentage points of the seeded faults that each is expected to
    /// find.
    #[serde(flatten)]
    pub difference: Paired,
    /// The p-value with Holm's correction for the comparisons of this setting and subject: all of
    /// them if it is about a suite of `--compare`, and otherwise those of the criteria.
    pub p_holm: Option<f64>,
}

impl Comparison {
    pub fn unit(&self) -> &'static str {
        if self.app.is_some() {
            "seed"
        } else {
            "subject"
        }
    }
}

pub fn all(study: &Study) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    for setting in study.finished().map(|(case, _)| &case.setting).unique() {
        let cases = study
            .finished()
            .filter(|(case, _)| case.setting == *setting)
            .collect_vec();
        let suites = cases
            .iter()
            .flat_map(|(_, findings)| &findings.analysis.suites)
            .map(|suite| suite.suite.as_str())
            .unique()
            .sorted_by_key(|suite| !is_reserved(suite))
            .collect_vec();
        // The first suite is the whole pool, which a random suite of its size would equal.
        let controls = suites.iter().skip(1).map(|&suite| (suite, RANDOM));
        let pairs = controls
            .chain(
                suites
                    .iter()
                    .array_combinations()
                    .map(|[&earlier, &later]| (later, earlier)),
            )
            .collect_vec();
        let mut add =
            |app: Option<&String>, of: &dyn Fn((&str, &str)) -> Option<Paired>| {
                let found = pairs
                    .iter()
                    .filter_map(|&pair| Some((pair, of(pair)?)))
                    .collect_vec();
                let is_of_criteria =
                    |(suite, against): (&str, &str)| is_reserved(suite) && is_reserved(against);
                let corrected = |is_in_family: &dyn Fn((&str, &str)) -> bool| {
                    let tested = found.iter().filter(|(pair, _)| is_in_family(*pair));
                    let (pairs, values): (Vec<_>, Vec<_>) = tested
                        .filter_map(|(pair, own)| Some((*pair, own.p?)))
                        .unzip();
                    HashMap::<_, _>::from_iter(pairs.into_iter().zip(stats::holm(&values)))
                };
                // A suite of `--compare` changes no figure of the criteria.
                let mut p_holm = corrected(&|_| true);
                p_holm.extend(corrected(&is_of_criteria));
                comparisons.extend(found.iter().map(|&((suite, against), difference)| {
                    Comparison {
                        setting: setting.clone(),
                        app: app.cloned(),
                        suite: suite.to_owned(),
                        against: against.to_owned(),
                        p_holm: p_holm.get(&(suite, against)).copied(),
                        difference,
                    }
                }));
            };
        if cases.len() > 1 {
            add(None, &|pair| {
                Paired::of(
                    &cases
                        .iter()
                        .filter_map(|(_, findings)| stats::mean(differences(findings, pair)))
                        .collect_vec(),
                    NEGLIGIBLE,
                )
            });
        }
        for (case, findings) in &cases {
            // Seeds that all take the same faults are one observation, however many there are.
            let are_draws = findings
                .run
                .draws
                .iter()
                .any(|draw| draw.faults.len() < findings.run.faults.len());
            add(Some(&case.app), &|pair| {
                let paired = Paired::of(&differences(findings, pair), NEGLIGIBLE)?;
                Some(if are_draws {
                    paired
                } else {
                    Paired::mean_alone(paired.pairs, paired.mean)
                })
            });
        }
    }
    comparisons
}

/// The difference between two suites under each seed, in percentage points of the faults seeded.
fn differences(findings: &Findings, (suite, against): (&str, &str)) -> Vec<f64> {
    let runs = findings
        .by_seed
        .iter()
        .zip(&findings.run.draws)
        .filter(|(_, draw)| !draw.faults.is_empty());
    let differences = runs.filter_map(|(analysis, draw)| {
        let own = analysis.suite(suite)?;
        let other = if against == RANDOM {
            own.random
        } else {
            analysis.suite(against)?.expected
        };
        Some(100.0 * (own.expected - other) / draw.faults.len() as f64)
    });
    differences.collect()
}
