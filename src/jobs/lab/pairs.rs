//! How many pairs of the given models' values a submission's rows leave out.

use std::collections::HashSet;

use itertools::Itertools;

use super::Terms;
use super::submission::Submission;
use crate::subject::config::Unit;

/// None unless students were given the models: the pairs of values that they chose themselves are no
/// measure of a suite, since more values mean more pairs to miss.
pub fn describe_missed(submission: &Submission, units: &[Unit], terms: &Terms) -> Option<String> {
    if !terms.gives_models || submission.rows.is_empty() {
        return None;
    }
    let (mut all, mut missed) = (0, 0);
    for (number, unit) in units.iter().enumerate() {
        let model = &unit.frames;
        let rows = submission.rows.iter().filter(|(own, _)| *own == number);
        for [a, b] in unit.used_parameters().into_iter().array_combinations() {
            let frames = model.frames.iter().filter(|frame| {
                !frame.special
                    && model
                        .negative_parameter(frame)
                        .is_none_or(|at| at == a || at == b)
            });
            let wanted: HashSet<_> = frames
                .map(|frame| {
                    [a, b].map(|at| &model.parameters[at].values[frame.values[at] as usize])
                })
                .collect();
            let covered: HashSet<_> = rows.clone().map(|(_, row)| [&row[a], &row[b]]).collect();
            all += wanted.len();
            missed += wanted.difference(&covered).count();
        }
    }
    (all > 0).then(|| format!("Pairs missed: {missed} of {all} in the models that you were given."))
}
