//! How many faults are wanted, and each class's share of them. Part of the stored format of a run.

use serde::{Deserialize, Serialize};

use super::fault::Class;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Count {
    All,
    #[serde(untagged)]
    Exactly(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub class: Option<Class>,
    pub opportunities: usize,
    /// N·f/F, before rounding.
    pub due: f64,
}

/// How many faults, of some in a random order, make a sample. To take just those that were judged would
/// favour the quick ones, so it is a stretch from the start, with at most one in ten not judged.
pub fn sample_length(are_judged: impl Iterator<Item = bool>) -> usize {
    let (mut length, mut gaps) = (0, 0);
    for (count, is_judged) in (1..).zip(are_judged) {
        gaps += usize::from(!is_judged);
        if is_judged && 10 * gaps <= count {
            length = count;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_goes_past_few_gaps_and_never_ends_in_one() {
        let length = |marks: &str| sample_length(marks.chars().map(|mark| mark == 'x'));
        assert_eq!(
            ["", ".x", "xx.xx.", "xx.xxxxxxx..x."].map(length),
            [0, 0, 2, 10]
        );
    }
}
