//! Edits of byte ranges, and applying them to a text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Replaces a range of a file's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
    pub fn new(range: Range<usize>, replacement: impl Into<String>) -> Edit {
        let replacement = replacement.into();
        Edit { range, replacement }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Edit {
        Edit::new(at..at, text)
    }

    /// Where in `text` the edit starts, and the first byte that it changes. They may be lines
    /// apart: an operator's edit takes in both operands.
    pub fn anchors(&self, text: &str) -> [usize; 2] {
        let pairs = text[self.range.clone()]
            .bytes()
            .zip(self.replacement.bytes());
        let kept = pairs.take_while(|(old, new)| old == new).count();
        [self.range.start, self.range.start + kept]
    }
}

/// The part `within` of `text`, edited. Edits must lie in that part and must not overlap;
/// insertions at one place keep their order.
pub fn splice<'a>(
    text: &str,
    within: Range<usize>,
    edits: impl IntoIterator<Item = &'a Edit>,
) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut result = String::with_capacity(within.len());
    let mut done = within.start;
    for edit in edits {
        result += &text[done..edit.range.start];
        result += &edit.replacement;
        done = edit.range.end;
    }
    result + &text[done..within.end]
}

/// The whole of `text`, edited.
pub fn edited<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    splice(text, 0..text.len(), edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splicing_keeps_insertions_in_order_and_before_a_replacement() {
        let edits = [
            Edit::new(4..5, "B"),
            Edit::insert(4, "("),
            Edit::insert(4, "["),
        ];
        assert_eq!(splice("x a b c", 2..7, &edits), "a ([B c");
    }
}
