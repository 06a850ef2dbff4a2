//! The pool's classes under each OU criterion, and how many more there may be.

use serde::Serialize;

use super::stats;
use crate::domain::coverage::Partition;
use crate::store::Pool;
use crate::suites::uniqueness::{Classifier, Criterion, Subtypes};

/// Those criteria that apply, by the names of their suites.
pub struct OutputClasses(pub Vec<(String, Partition)>);

#[derive(Serialize)]
pub struct Richness {
    pub suite: String,
    pub classes: usize,
    /// Classes of one test, and of two.
    pub once: usize,
    pub twice: usize,
    /// An estimate from below.
    pub unseen: f64,
    /// The chance that one more test like these is in a new class (Good, 1953).
    pub chance_of_new: f64,
}

pub fn suite_name(criterion: Criterion) -> String {
    format!("ou-{}", criterion.name())
}

impl OutputClasses {
    pub fn of(pool: &Pool) -> OutputClasses {
        let mut classifier = Classifier::new(
            Vec::new(),
            Subtypes::of_patterns(&pool.subtypes).unwrap_or_default(),
        );
        let classes: Vec<_> = pool
            .outputs
            .iter()
            .map(|output| output.classes(&mut classifier))
            .collect();
        let has_tags = classes.iter().any(|classes| classes.has_tags);
        let criteria = Criterion::ALL.into_iter().enumerate();
        let applicable = criteria.filter(|(_, criterion)| {
            pool.has_outputs() && (has_tags || !criterion.is_structural())
        });
        // A panic or an exit status is all that some rows give; a page is classed as if it had been saved.
        let endings: Partition = pool
            .outputs
            .iter()
            .map(|output| {
                if output.ending.starts_with("status") {
                    ""
                } else {
                    &output.ending
                }
            })
            .collect();
        let partition = |(at, criterion): (usize, Criterion)| {
            let outputs = pool.tests.iter().filter_map(|test| test.output);
            (
                suite_name(criterion),
                outputs
                    .map(|output| (endings.0[output], classes[output].numbers[at]))
                    .collect(),
            )
        };
        OutputClasses(applicable.map(partition).collect())
    }

    pub fn richness(&self) -> Vec<Richness> {
        let of = |(suite, partition): &(String, Partition)| {
            let sizes = partition.sizes();
            let [once, twice] = [1, 2].map(|size| sizes.iter().filter(|&&own| own == size).count());
            Richness {
                suite: suite.clone(),
                classes: sizes.len(),
                once,
                twice,
                unseen: stats::unseen_classes(once, twice),
                chance_of_new: once as f64 / partition.0.len() as f64,
            }
        };
        self.0.iter().map(of).collect()
    }
}
