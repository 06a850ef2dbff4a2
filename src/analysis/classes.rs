//! The pool's classes under each OU criterion, and how many more there may be.

use serde::Serialize;

use super::stats;
use crate::domain::coverage::Partition;
use crate::store::Pool;
use crate::suites::uniqueness::{Classifier, Criterion, Subtypes};

/// For each OU criterion that applies: the name of its suite, and the class of each test.
pub struct OutputClasses(pub Vec<(String, Partition)>);

/// How many classes of outputs one criterion has seen, and how many it may have missed.
#[derive(Serialize)]
pub struct Richness {
    pub suite: String,
    pub classes: usize,
    /// How many classes hold exactly one test, and exactly two.
    pub once: usize,
    pub twice: usize,
    /// A lower-bound estimate of the classes that no test has met.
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
        // Some rows give only a panic or an exit status, so endings split classes too. An HTTP
        // status does not, so that a page gets the class that `seed unique` gives its saved file.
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
