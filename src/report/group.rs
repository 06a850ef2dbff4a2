//! Subjects that are reported together, with their figures summed over the subjects and averaged
//! over the seeds. A single run is a group of one subject with one seed.

use indicatif::HumanCount;
use itertools::Itertools;

use super::plot::{self, Ink, Point};
use super::table::{Rounded, Table, row};
use crate::analysis::study::Study;
use crate::analysis::{Analysis, COVERAGE_SUITES, Headline, Overlap, Suite, stats};
use crate::domain::verdict::Status;
use crate::store::Run;

/// A report's opening sentence names the smallest suite that finds this share of the detected
/// faults.
const NEARLY_ALL: f64 = 0.95;
const CURVE_POINTS: usize = 60;
pub const ANSWER_RULE: &str = "The sentence names the smallest suite that finds, on average, 95% of what the whole pool does.";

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
}

/// One suite's figures, summed over the subjects and averaged over the seeds.
pub struct Total {
    pub suite: String,
    pub tests: f64,
    pub expected: f64,
    pub random: f64,
}

impl<'a> Subject<'a> {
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
    fn weights(&self) -> Vec<f64> {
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

    pub fn alone(self) -> Group<'a> {
        Group {
            setting: String::new(),
            subjects: vec![self],
        }
    }
}

impl<'a> Group<'a> {
    /// A group for each of the study's settings.
    pub fn of_study(study: &'a Study) -> Vec<Group<'a>> {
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
            Group {
                setting: setting.clone(),
                subjects: subjects.collect(),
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

    fn sum_of(&self, suite: &str, of: impl Fn(&Suite) -> Option<f64>) -> Option<f64> {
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

    /// The sentence that a report opens with.
    pub fn answer(&self) -> String {
        let (faults, detected) = (
            self.sum(|own| own.count(|_| true)),
            self.sum(|own| own.count(|status| status == Status::Detected)),
        );
        let whole = |count: f64| HumanCount(count.round() as u64);
        let figure = |count: f64| format!("{count:.1}").trim_end_matches(".0").to_owned();
        let totals = self.totals();
        let smaller = totals
            .iter()
            .filter(|total| total.tests < self.pool() && detected > 0.0);
        let by_size = smaller
            .clone()
            .filter(|total| total.expected >= NEARLY_ALL * detected)
            .min_by(|a, b| a.tests.total_cmp(&b.tests));
        let found = |total: &Total| {
            format!(
                "its {} tests of {} find {} of the {} detected faults on average; as many random tests find {}",
                whole(total.tests),
                whole(self.pool()),
                figure(total.expected),
                figure(detected),
                figure(total.random)
            )
        };
        match (
            by_size,
            smaller.max_by(|a, b| a.expected.total_cmp(&b.expected)),
        ) {
            (Some(best), _) => format!(
                "The {} suite finds the most for the fewest tests: {}.",
                best.suite,
                found(best)
            ),
            (_, Some(best)) => format!(
                "No smaller suite finds nearly all that the whole pool does; {} comes nearest: {}.",
                best.suite,
                found(best)
            ),
            _ => format!(
                "The pool of {} detects {} of {} faults.",
                whole(self.pool()),
                figure(detected),
                figure(faults)
            ),
        }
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

    /// Faults found against suite size; none without suites. The curve of random suites takes the
    /// same share of each subject's pool.
    pub fn plot(&self) -> Option<String> {
        let point = |Total {
                         suite,
                         tests,
                         expected,
                         random,
                     }| {
            let ink = match suite.as_str() {
                "exhaustive" | "pool" => Ink::Grey,
                name if name.starts_with("ou-") => Ink::Orange,
                name if COVERAGE_SUITES.contains(&name) => Ink::Green,
                _ => Ink::Blue,
            };
            Point {
                name: suite,
                ink,
                tests,
                found: expected,
                control: (self.subjects.len() > 1).then_some(random),
            }
        };
        let points = self.totals().into_iter().map(point).collect_vec();
        let mut curve = [[0.0; 2]; CURVE_POINTS];
        for subject in &self.subjects {
            let pool = subject.run.pool.tests.len();
            let faults = subject
                .run
                .matrix()
                .into_iter()
                .map(|revealing| revealing.len())
                .zip(subject.weights());
            let faults = faults
                .into_grouping_map()
                .sum()
                .into_iter()
                .sorted_by_key(|(revealing, _)| *revealing)
                .collect_vec();
            for (step, [tests, found]) in curve.iter_mut().enumerate() {
                let share = self
                    .pool()
                    .powf(step as f64 / (CURVE_POINTS - 1) as f64 - 1.0);
                let drawn = ((share * pool as f64).round() as usize).max(1);
                *tests += drawn as f64;
                *found += faults
                    .iter()
                    .map(|&(revealing, weight)| {
                        weight * stats::chance_of_drawing(revealing, drawn, pool)
                    })
                    .sum::<f64>();
            }
        }
        (!points.is_empty()).then(|| plot::scatter(&points, &curve))
    }
}
