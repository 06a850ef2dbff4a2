//! The lines in which two texts differ.

use std::fmt::Write;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp};

/// A change among equal lines may be shown this many lines from where the texts first differ.
const SLACK: usize = 16;

/// As `similar::capture_diff_slices`, which would compile each of its six algorithms into `seed`.
pub fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut found = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut found, old, 0..old.len(), new, 0..new.len());
    found.into_inner().into_inner().into_ops()
}

/// A unified diff without the names of its files.
pub fn hunks(old: &str, new: &str, context_lines: usize) -> String {
    let (skipped, [old, new]) = around_changes(old, new, context_lines + SLACK);
    // `patch` ends a line only at a line feed; `similar` would end one at a lone CR too.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut diff = String::new();
    for hunk in similar::group_diff_ops(operations(&old, &new), context_lines) {
        let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
        let whole = DiffOp::Replace {
            old_index: skipped + first.old_range().start,
            old_len: last.old_range().end - first.old_range().start,
            new_index: skipped + first.new_range().start,
            new_len: last.new_range().end - first.new_range().start,
        };
        let _ = writeln!(diff, "{}", UnifiedHunkHeader::new(&[whole]));
        for change in hunk
            .iter()
            .flat_map(|operation| operation.iter_changes(&old, &new))
        {
            diff.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            diff += change.value();
            if !diff.ends_with('\n') {
                diff += "\n\\ No newline at end of file\n";
            }
        }
    }
    diff
}

/// Both texts without what lies over `margin` lines from any change, so that a small change in a long file
/// is cheap; and the number of lines dropped at the start.
fn around_changes<'a>(old: &'a str, new: &'a str, margin: usize) -> (usize, [&'a str; 2]) {
    const BLOCK: usize = 256;
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let blocks = a.chunks_exact(BLOCK).zip(b.chunks_exact(BLOCK));
    let head = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let blocks = (a[head..].rchunks_exact(BLOCK)).zip(b[head..].rchunks_exact(BLOCK));
    let tail = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let is_line_feed = |&at: &usize| a[at] == b'\n';
    let start = (0..head).rev().filter(is_line_feed).nth(margin);
    let end = (a.len() - tail..a.len()).filter(is_line_feed).nth(margin);
    let (start, dropped) = (
        start.map_or(0, |at| at + 1),
        end.map_or(0, |at| a.len() - at - 1),
    );
    let skipped = a[..start].iter().filter(|&&byte| byte == b'\n').count();
    (
        skipped,
        [old, new].map(|text| &text[start..text.len() - dropped]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_anywhere_in_a_long_file_gives_the_diff_of_the_whole() {
        let lines = Vec::from_iter((0..300).map(|number| format!("línea {number}\n")));
        for (at, new) in (0..300)
            .step_by(7)
            .zip(["", "x\n", "x\ny\n"].iter().cycle())
        {
            let mut edited = lines.clone();
            edited[at] = new.to_string();
            let (old, new) = (lines.concat(), edited.concat());
            let whole = similar::TextDiff::from_lines(&old, &new);
            assert_eq!(hunks(&old, &new, 3), whole.unified_diff().to_string());
        }
    }
}
