//! The pairs of values that a submission's rows leave out.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::submission::Submission;
use crate::subject::config::Unit;

const EXAMPLES: usize = 3;

#[derive(Default)]
pub struct Pairs {
    pub wanted: usize,
    pub missed: usize,
    pub examples: Vec<String>,
}

impl Pairs {
    /// With `of_the_models`, counts the pairs of the instructor's models; otherwise those of the values
    /// in the student's tables. A submission without rows has none to count.
    pub fn of(submission: &Submission, units: &[Unit], of_the_models: bool) -> Pairs {
        let mut pairs = Pairs::default();
        if submission.rows.is_empty() {
            return pairs;
        }
        for (number, unit) in units.iter().enumerate() {
            let rows = submission
                .rows
                .iter()
                .filter(|(own, _)| *own == number)
                .map(|(_, values)| values)
                .collect_vec();
            let parameters = &unit.frames.parameters;
            for [a, b] in unit.used_parameters().into_iter().array_combinations() {
                let held: BTreeSet<[&String; 2]> =
                    rows.iter().map(|row| [&row[a], &row[b]]).collect();
                let mut count =
                    |wanted: usize,
                     known: usize,
                     candidates: &mut dyn Iterator<Item = [&String; 2]>| {
                        (pairs.wanted, pairs.missed) =
                            (pairs.wanted + wanted, pairs.missed + wanted - known);
                        let missing = candidates
                            .filter(|pair| !held.contains(pair))
                            .take(EXAMPLES - pairs.examples.len());
                        pairs.examples.extend(missing.map(|[x, y]| {
                            format!(
                                "{}={x:?} with {}={y:?}",
                                parameters[a].name, parameters[b].name
                            )
                        }));
                    };
                if of_the_models {
                    let frames = unit.frames.frames.iter().filter(|frame| !frame.special);
                    let frames = frames.filter(|frame| {
                        unit.frames
                            .negative_parameter(frame)
                            .is_none_or(|at| at == a || at == b)
                    });
                    let wanted: BTreeSet<_> = frames
                        .map(|frame| {
                            [a, b].map(|at| &parameters[at].values[frame.values[at] as usize])
                        })
                        .collect();
                    count(
                        wanted.len(),
                        wanted.intersection(&held).count(),
                        &mut wanted.iter().copied(),
                    );
                } else if submission.has_table {
                    let [of_a, of_b] = [0, 1]
                        .map(|side| held.iter().map(|pair| pair[side]).collect::<BTreeSet<_>>());
                    count(
                        of_a.len() * of_b.len(),
                        held.len(),
                        &mut of_a.iter().cartesian_product(&of_b).map(|(x, y)| [*x, *y]),
                    );
                } else {
                    count(held.len(), held.len(), &mut std::iter::empty());
                }
            }
        }
        pairs
    }

    /// None if there were no pairs to count.
    pub fn sentence(&self) -> Option<String> {
        let examples = if self.missed > 0 {
            format!(", such as {}", self.examples.join("; "))
        } else {
            String::new()
        };
        (self.wanted > 0).then(|| {
            format!(
                "Pairs missed: {} of {}{examples}.",
                self.missed, self.wanted
            )
        })
    }
}
