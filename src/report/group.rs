//! Subjects that are reported together, with their figures summed over the subjects and averaged
//! over the seeds. A single run is a group of one subject with one seed.

use itertools::Itertools;

use super::table::{Rounded, Table, row};
use crate::analysis::equal_size::RANDOM;
use crate::analysis::study::Study;
use crate::analysis::study::compare::Comparison;
use crate::analysis::{Analysis, Headline, Overlap, Suite, stats};
use crate::domain::verdict::Status;
use crate::store::Run;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a str,
    /// The prefix of the names of its own plot and table files.
    pub folder: &'a str,
    /// One run that holds every fault that any seed drew.
    pub run: &'a Run,
    pub analysis: &'a Analysis,
    pub by_seed: &'a [Analysis],
}

pub struct Group<'a> {
    pub setting: String,
    pub subjects: Vec<Subject<'a>>,
    /// A study's tests of each suite against random tests: across the subjects, or within the only one.
    pub against_random: Vec<&'a Comparison>,
}

/// One suite's figures, summed over the subjects and averaged over the seeds.
pub struct Total {
    pub suite: String,
    pub tests: f64,
    pub expected: f64,
    pub random: f64,
}

impl<'a> Subject<'a> {
    /// As one run of all its faults. If the run has draws, [`Subject::weights`] still goes by those.
    pub fn of_run(name: &'a str, run: &'a Run, analysis: &'a Analysis) -> Subject<'a> {
        Subject {
            name,
            folder: "",
            run,
            analysis,
            by_seed: std::slice::from_ref(analysis),
        }
    }

    pub fn mean(&self, of: impl Fn(&Analysis) -> f64) -> f64 {
        stats::mean(self.by_seed.iter().map(of)).unwrap_or(0.0)
    }

    fn mean_of(&self, suite: &str, of: impl Fn(&Suite) -> Option<f64>) -> Option<f64> {
        stats::mean(
            self.by_seed
                .iter()
                .filter_map(|analysis| of(analysis.suite(suite)?)),
        )
    }

    /// For each fault, the share of the seeds that drew it.
    pub fn weights(&self) -> Vec<f64> {
        let draws = &self.run.draws;
        let mut weights = vec![if draws.is_empty() { 1.0 } else { 0.0 }; self.run.faults.len()];
        draws
            .iter()
            .flat_map(|draw| &draw.faults)
            .for_each(|&fault| weights[fault] += 1.0 / draws.len() as f64);
        weights
    }

    /// How many faults of these statuses a seed drew, on average.
    pub fn count(&self, is_counted: impl Fn(Status) -> bool) -> f64 {
        let weights = self.weights().into_iter().zip(&self.run.faults);
        weights
            .filter(|(_, judged)| is_counted(judged.verdict.status))
            .fold(0.0, |sum, (weight, _)| sum + weight)
    }

    /// The stem of the files of one of its own plots or tables.
    pub fn stem(&self, figure: &str) -> String {
        match self.folder {
            "" => figure.to_owned(),
            folder => format!("{folder}-{figure}"),
        }
    }

    pub fn alone(self) -> Group<'a> {
        Group {
            setting: String::new(),
            subjects: vec![self],
            against_random: Vec::new(),
        }
    }
}

impl<'a> Group<'a> {
    /// A group for each of the study's settings.
    pub fn of_study(study: &'a Study, comparisons: &'a [Comparison]) -> Vec<Group<'a>> {
        let group = |setting: &String| {
            let subjects = study
                .finished()
                .filter(|(case, _)| case.setting == *setting)
                .map(|(case, findings)| Subject {
                    name: &case.app,
                    folder: &case.folder,
                    run: &findings.run,
                    analysis: &findings.analysis,
                    by_seed: &findings.by_seed,
                });
            let subjects = subjects.collect_vec();
            let is_overall = |own: &&Comparison| {
                own.setting == *setting
                    && own.against == RANDOM
                    && own.app.is_some() == (subjects.len() == 1)
            };
            Group {
                setting: setting.clone(),
                against_random: comparisons.iter().filter(is_overall).collect(),
                subjects,
            }
        };
        study
            .finished()
            .map(|(case, _)| &case.setting)
            .unique()
            .map(group)
            .collect()
    }

    pub fn titled(&self, title: &str) -> String {
        if self.setting.is_empty() {
            title.to_owned()
        } else {
            format!("{title} ({})", self.setting)
        }
    }

    pub fn sum(&self, of: impl Fn(&Subject) -> f64) -> f64 {
        self.subjects.iter().map(of).sum()
    }

    pub fn sum_of(&self, suite: &str, of: impl Fn(&Suite) -> Option<f64>) -> Option<f64> {
        self.subjects
            .iter()
            .map(|subject| subject.mean_of(suite, &of))
            .sum()
    }

    /// `ou-all` against branch coverage, with the counts summed over the subjects.
    pub fn pooled_overlap(&self) -> Option<Overlap> {
        let overlaps = self
            .subjects
            .iter()
            .filter_map(|subject| Overlap::leading(&subject.analysis.overlaps));
        overlaps.cloned().reduce(Overlap::plus)
    }

    /// The unweighted mean of the subjects' own percentages.
    pub fn headline(&self) -> Option<Headline> {
        Headline::mean(
            self.subjects
                .iter()
                .filter_map(|subject| Headline::of(&subject.analysis.overlaps)),
        )
    }

    /// The number of tests in all the subjects' pools.
    pub fn pool(&self) -> f64 {
        self.sum(|subject| subject.run.pool.tests.len() as f64)
    }

    /// The totals of the suites that apply to every subject.
    pub fn totals(&self) -> Vec<Total> {
        let total = |Suite { suite, .. }: &Suite| {
            Some(Total {
                tests: self.sum_of(suite, |own| Some(own.tests as f64))?,
                expected: self.sum_of(suite, |own| Some(own.expected))?,
                random: self.sum_of(suite, |own| Some(own.random))?,
                suite: suite.clone(),
            })
        };
        self.subjects[0]
            .analysis
            .suites
            .iter()
            .filter_map(total)
            .collect()
    }

    pub fn suites_table(&self) -> Table {
        let is_one_run = matches!(&self.subjects[..], [only] if only.by_seed.len() == 1);
        let rows = self.totals().into_iter().map(
            |Total {
                 suite,
                 tests,
                 expected,
                 random,
             }| {
                let count = |of: fn(&Suite) -> Option<usize>| {
                    self.sum_of(&suite, |own| Some(of(own)? as f64))
                        .map(|sum| Rounded(sum, 1))
                };
                let reduction = self
                    .sum_of(&suite, |own| own.reduction)
                    .map(|_| format!("{:.1}%", 100.0 - 100.0 * tests / self.pool()));
                row![
                    suite,
                    Rounded(tests, 0),
                    reduction,
                    count(|own| Some(own.found)).filter(|_| is_one_run),
                    Rounded(expected, 2),
                    Rounded(random, 2),
                    count(|own| own.consistent),
                    count(|own| own.inconsistent),
                    self.sum_of(&suite, |own| Some(own.dominators_expected))
                        .map(|sum| Rounded(sum, 2)),
                ]
            },
        );
        Table::new("suite, tests, reduction, found, expected, random, consistent, inconsistent, dominators", rows)
            .with_whole_counts(&["found", "consistent", "inconsistent"])
            .without_empty_columns()
    }

    /// One subject's part of a table, with its name before each row if there are several subjects.
    pub fn named(&self, subject: &Subject, table: Table) -> Table {
        match self.subjects.len() {
            1 => table,
            _ => table.under(&["subject"], &[subject.name.to_owned()]),
        }
    }
}
