//! Applies a diff to a subject's files, in memory. A hunk may have moved, but all its lines must match.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use similar::DiffTag;

use super::patch::{self, Hunk, Kind, Malformed, Patch};
use crate::domain::edit::Edit;
use crate::domain::fault::Change;
use crate::domain::line_diff;
use crate::domain::text::Lines;
use crate::markers::lexer::with_line_feeds;

const BOM: char = '\u{feff}';

/// One file before and after a diff.
pub struct Patched {
    pub file: String,
    pub old: String,
    pub new: String,
}

#[derive(Debug, thiserror::Error)]
pub enum DoesNotApply {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("it changes no line")]
    Empty,
    #[error(
        "it adds, removes or renames {0}, or changes it as a whole; only lines of existing files can be patched"
    )]
    WholeFile(String),
    #[error("the subject has no text file {0}")]
    NoFile(String),
    #[error("its hunk for {file}:{line} does not match the file")]
    Mismatch { file: String, line: usize },
    #[error(
        "{0} already reads as it would leave it. If it is a fix, reverse it, as with `git diff -R`"
    )]
    Reversed(String),
}

/// The files that `diff` changes, in order of name. `read` gives the text of one of the subject's files.
pub fn apply(
    diff: &str,
    read: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<Patched>, DoesNotApply> {
    let mut files = BTreeMap::<String, Patched>::new();
    for patch in patch::parse(diff)? {
        let is_new = (patch.old_name.iter()).any(|name| name.text == "/dev/null");
        if patch.kind != Kind::Edit || patch.renamed_from.is_some() || is_new {
            return Err(DoesNotApply::WholeFile(patch.name.text));
        } else if patch.hunks.is_empty() {
            continue;
        }
        let (file, old) =
            find(&patch, read).ok_or(DoesNotApply::NoFile(patch.name.text.clone()))?;
        // A series of commits may change a file again.
        let own = files.entry(file.clone()).or_insert_with(|| Patched {
            file,
            new: old.clone(),
            old,
        });
        own.new = patched(&own.new, &patch.hunks, ['-', '+']).map_err(|line| {
            let file = own.file.clone();
            match patched(&own.new, &patch.hunks, ['+', '-']) {
                Ok(_) => DoesNotApply::Reversed(file),
                Err(_) => DoesNotApply::Mismatch { file, line },
            }
        })?;
    }
    files.retain(|_, own| own.old != own.new);
    if files.is_empty() {
        return Err(DoesNotApply::Empty);
    }
    Ok(files.into_values().collect())
}

/// The file that a patch is for, with its text: the longest end of its name that the subject has.
/// One folder is taken off first, as git's prefix.
fn find(patch: &Patch, read: &dyn Fn(&str) -> Option<String>) -> Option<(String, String)> {
    let names = || patch.old_name.iter().chain([&patch.name]);
    let deepest = names().map(|name| name.text.matches('/').count()).max()?;
    let depths = [1, 0].into_iter().chain(2..=deepest);
    let mut ends = depths.flat_map(|depth| names().filter_map(move |name| name.stripped(depth)));
    ends.find_map(|end| {
        let mut parts = Path::new(end).components();
        let is_inside = parts.all(|part| matches!(part, Component::Normal(_)));
        let file = Path::new(end).components().collect::<std::path::PathBuf>();
        let file = file.to_str().filter(|_| is_inside)?;
        Some((file.to_owned(), read(file)?))
    })
}

/// `signs` are those of the lines to remove and to add. Fails with the line of a hunk that fits nowhere.
fn patched(text: &str, hunks: &[Hunk], [removed, added]: [char; 2]) -> Result<String, usize> {
    let body = text.trim_start_matches(BOM);
    let lines = Vec::from_iter(body.split_inclusive('\n'));
    let is_crlf = lines.first().is_some_and(|line| line.ends_with("\r\n"));
    let line_end = if is_crlf { "\r\n" } else { "\n" };
    let (mut result, mut done, mut shift) = (text[..text.len() - body.len()].to_owned(), 0, 0);
    for hunk in hunks {
        let old = hunk
            .lines
            .iter()
            .filter(|(sign, _)| [removed, ' '].contains(sign));
        let old = Vec::from_iter(old.map(|(_, line)| line.trim_start_matches(BOM)));
        let fits = |&at: &usize| {
            let own = lines[at..at + old.len()].iter();
            own.map(|line| line.trim_end_matches(['\r', '\n']))
                .eq(old.iter().copied())
        };
        let stated = hunk.start.saturating_add_signed(shift);
        let places = done..(lines.len() + 1).saturating_sub(old.len());
        // With no line to match, only its number says where it goes.
        let places = places.filter(|&at| !old.is_empty() || at == stated);
        let nearest = places.filter(fits).min_by_key(|at| at.abs_diff(stated));
        let at = nearest.ok_or(hunk.start + 1)?;
        result.extend(lines[done..at].iter().copied());
        (done, shift) = (at, at as isize - hunk.start as isize);
        for (number, (sign, line)) in hunk.lines.iter().enumerate() {
            if *sign == added {
                result += line.trim_start_matches(BOM);
                let is_unended = (hunk.lines.get(number + 1)).is_some_and(|next| next.0 == '\\');
                result += if is_unended { "" } else { line_end };
            } else if *sign != '\\' {
                result += if *sign == removed { "" } else { lines[done] };
                done += 1;
            }
        }
    }
    Ok(result + &lines[done..].concat())
}

impl Patched {
    /// One for each run of changed lines.
    pub fn changes(&self) -> Vec<Change> {
        let [old, new] =
            [&self.old, &self.new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let with_line_feeds = with_line_feeds(&self.file, &self.old);
        let (lines, mut start, mut changes) = (Lines::new(&with_line_feeds), 0, Vec::new());
        for operation in line_diff::operations(&old, &new) {
            let [before, after] =
                [&old[operation.old_range()], &new[operation.new_range()]].map(<[_]>::concat);
            if operation.tag() != DiffTag::Equal {
                let line_end = ["\r\n", "\n"]
                    .into_iter()
                    .find(|end| before.ends_with(end) && after.ends_with(end));
                let [original, replacement] = [&before, &after]
                    .map(|text| &text[..text.len() - line_end.map_or(0, str::len)]);
                changes.push(Change {
                    file: self.file.clone(),
                    line: lines.number(start),
                    column: 0,
                    original: original.to_owned(),
                    edit: Edit::new(start..start + original.len(), replacement),
                });
            }
            start += before.len();
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::edit::edited;

    fn applied(text: &str, diff: &str) -> Result<String, String> {
        let files = apply(diff, &|file| (file == "src/a.c").then(|| text.to_owned()));
        let changes = files.map_err(|cause| cause.to_string())?[0].changes();
        Ok(edited(text, changes.iter().map(|change| &change.edit)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_diff_of_two_texts_turns_the_one_into_the_other(old in "[abc\n]{1,40}", new in "[abc\n]{1,40}", context in 0_usize..4) {
            prop_assume!(old != new);
            let diff = format!("--- a/src/a.c\n+++ b/src/a.c\n{}", line_diff::hunks(&old, &new, context));
            prop_assert_eq!(applied(&old, &diff), Ok(new));
        }
    }

    #[test]
    fn the_file_is_found_under_the_names_that_git_and_diff_give() {
        for (old, new) in [
            ("src/a.c", "src/a.c"),
            ("a/lib/core/src/a.c", "b/lib/core/src/a.c"),
            (
                "src/a.c.orig\t2024-01-01 10:00:00",
                "src/a.c\t2024-01-01 10:00:01",
            ),
            ("./src/a.c", "/tmp/mutant7.c"),
        ] {
            let diff = format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-x\n+y\n");
            assert_eq!(applied("x\n", &diff).as_deref(), Ok("y\n"), "{old}");
        }
    }

    #[test]
    fn a_hunk_that_has_moved_applies_and_keeps_the_files_line_ends() {
        let diff = "--- a/src/a.c\n+++ b/src/a.c\n@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n";
        let result = applied("\u{feff}new\r\na\r\nb\r\n", diff);
        assert_eq!(result.as_deref(), Ok("\u{feff}new\r\na\r\nc\r\nd\r\n"));
    }

    #[test]
    fn a_diff_that_does_not_apply_says_why() {
        for (diff, cause) in [
            (
                "--- a/src/a.c\n+++ b/src/a.c\n@@ -1,2 +1,2 @@\n z\n-x\n+y\n",
                "src/a.c:1 does not match",
            ),
            (
                "--- a/src/a.c\n+++ b/src/a.c\n@@ -1 +1 @@\n-w\n+x\n",
                "reverse it",
            ),
            (
                "--- /dev/null\n+++ b/src/a.c\n@@ -0,0 +1 @@\n+x\n",
                "adds, removes or renames",
            ),
            (
                "--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-x\n+y\n",
                "no text file b/b.c",
            ),
            ("", "changes no line"),
            ("some words\n", "not a unified diff"),
        ] {
            let said = applied("x\n", diff).unwrap_err();
            assert!(said.contains(cause), "{said}");
        }
    }
}
