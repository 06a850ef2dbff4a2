//! Numbers the classes of a stream of outputs, and keeps none of the outputs.

use std::borrow::Cow;
use std::collections::HashMap;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{Subtypes, digest, keys};

/// One output's classes. This is part of the stored format of a run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Classes {
    /// The output's class under each of [`super::Criterion::ALL`]. Classes are numbered from 0 in
    /// order of first appearance.
    pub numbers: [u32; 7],
    pub has_tags: bool,
}

#[derive(Default)]
pub struct Classifier {
    masks: Vec<Regex>,
    subtypes: Subtypes,
    /// The classes of each output seen so far, by its digest, since most outputs of a pool are
    /// repeats.
    known: HashMap<u128, Classes>,
    numbers: [HashMap<u128, u32>; 7],
}

impl Classifier {
    pub fn new(masks: Vec<Regex>, subtypes: Subtypes) -> Classifier {
        Classifier {
            masks,
            subtypes,
            ..Classifier::default()
        }
    }

    pub fn classes(&mut self, output: &[u8]) -> Classes {
        let output = masked(output.into(), &self.masks);
        let whole = digest(&output);
        *self.known.entry(whole).or_insert_with(|| {
            let keys = keys(&output, whole, &self.subtypes);
            let number = |criterion: usize| {
                let numbers = &mut self.numbers[criterion];
                let next = numbers.len() as u32;
                *numbers.entry(keys.digests[criterion]).or_insert(next)
            };
            Classes {
                numbers: std::array::from_fn(number),
                has_tags: keys.has_tags,
            }
        })
    }
}

/// The output without what the masks match.
pub fn masked<'a>(mut output: Cow<'a, [u8]>, masks: &[Regex]) -> Cow<'a, [u8]> {
    for mask in masks {
        if let Cow::Owned(changed) = mask.replace_all(&output, b"") {
            output = changed.into();
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_subtype_splits_values_that_the_usual_ones_join() {
        let subtypes = Subtypes::of_patterns(&[r"\d{4}-\d\d".to_owned()]).unwrap();
        let mut classifier = Classifier::new(Vec::new(), subtypes);
        let numbers = ["2020-01", "1999-12", "x2020-01", "text", "7"].map(|value| {
            classifier
                .classes(format!("<input type=hidden value={value}>").as_bytes())
                .numbers[3]
        });
        assert_eq!(numbers, [0, 0, 1, 1, 2]);
    }
}
