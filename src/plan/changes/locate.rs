//! Finds a diff's files on disk, and checks that they are as it leaves them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::patch::{Kind, Line, Patch};
use super::series::{self, Effect};
use crate::domain::text::Lines;
use crate::markers::lexer;

pub struct Located {
    pub path: PathBuf,
    pub state: State,
}

pub enum State {
    /// Numbered as faults are.
    Lines(BTreeSet<usize>),
    Whole,
    Binary,
    Submodule {
        old: Option<String>,
        new: Option<String>,
    },
    Conflict,
    /// This line is not as the diff leaves it.
    Stale(usize),
    Missing,
}

/// A saved diff's paths start from the subject's folder or one above it, with or without a prefix,
/// and its commits come oldest or newest first. The reading that fits the files best is taken.
pub fn anywhere(
    patches: &[Patch],
    is_from_git: bool,
    root: &Path,
    is_source: impl Fn(&Path) -> bool,
) -> Vec<Located> {
    // `diff -r` names two copies of the subject by any path. In git's diff, a deeper path is of a neighbour.
    let depths = patches
        .iter()
        .map(|patch| patch.name.text.matches('/').count());
    let deepest = depths.max().filter(|_| !is_from_git).unwrap_or(0);
    let mut readings = Vec::new();
    let has_prefix = |&folders: &usize| {
        let mut edits = patches.iter().filter(|patch| patch.kind == Kind::Edit);
        edits.all(|patch| patch.name.stripped(folders).is_some())
    };
    for folders in [1, 0].into_iter().chain(2..=deepest).filter(has_prefix) {
        let mut orders = vec![
            series::effects(patches.iter(), folders),
            series::effects(patches.iter().rev(), folders),
        ];
        orders.dedup();
        let bases = root
            .ancestors()
            .take(if folders > 1 { 1 } else { usize::MAX });
        for (height, base) in bases.enumerate() {
            readings.extend(
                orders
                    .iter()
                    .map(|effects| (height, effects.len(), under(base, effects))),
            );
        }
    }
    let best = readings.into_iter().min_by_key(|(height, names, files)| {
        let count =
            |picks: &dyn Fn(&Located) -> bool| files.iter().filter(|file| picks(file)).count();
        let missing = count(&|file| matches!(file.state, State::Missing));
        let fits = |file: &Located| {
            !matches!(
                file.state,
                State::Missing | State::Stale(_) | State::Conflict
            )
        };
        let sources = count(&|file| fits(file) && is_source(&file.path));
        // A reading that leaves no file says nothing.
        let found = (Reverse(files.len() - missing), files.is_empty(), missing);
        // In the wrong order, a renamed file is left under two names.
        (found, Reverse((count(&fits), sources)), *names, *height)
    });
    best.map(|(.., files)| files).unwrap_or_default()
}

/// A file that is gone is left out, unless the diff adds to it.
pub fn under(base: &Path, effects: &BTreeMap<&str, Effect>) -> Vec<Located> {
    let located = effects.iter().filter_map(|(name, effect)| {
        let path = base.join(name);
        let state = match effect {
            _ if path.symlink_metadata().is_ok() => state(&path, effect),
            Effect::Lines(added) if !added.is_empty() => State::Missing,
            Effect::Conflict => State::Missing,
            _ => return None,
        };
        Some(Located { path, state })
    });
    located.collect()
}

fn state(path: &Path, effect: &Effect) -> State {
    match effect {
        // To git, a link is a file whose one line is its target.
        Effect::Lines(added)
            if let [(1, text)] = &added[..]
                && fs::read_link(path).is_ok_and(|target| target == Path::new(text)) =>
        {
            State::Whole
        }
        Effect::Lines(added) => lines(path, added),
        Effect::Whole => State::Whole,
        Effect::Binary => State::Binary,
        Effect::Submodule { old, new } => State::Submodule {
            old: old.clone(),
            new: new.clone(),
        },
        Effect::Conflict => State::Conflict,
    }
}

fn lines(path: &Path, added: &[Line]) -> State {
    let bytes = path.is_file().then(|| fs::read(path).ok()).flatten();
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    // A diff ends a line only at a line feed, but a marker's line may end at a lone CR.
    let with_line_feeds = lexer::with_line_feeds(&path.to_string_lossy(), &text);
    let (as_diffed, as_seeded) = (Lines::new(&text), Lines::new(&with_line_feeds));
    let (mut numbers, last) = (BTreeSet::new(), as_diffed.number(text.len()));
    for &(number, ref line) in added {
        if !(1..=last).contains(&number)
            || series::gist(as_diffed.text(number)) != series::gist(line)
        {
            return State::Stale(number);
        }
        let range = as_diffed.range(number);
        numbers.extend(as_seeded.number(range.start)..=as_seeded.number(range.end));
    }
    State::Lines(numbers)
}
