//! What patches that follow each other do to each file in all.

use std::collections::BTreeMap;

use super::patch::{Kind, Line, Patch};

#[derive(PartialEq)]
pub enum Effect {
    /// The lines that were added and are still there, numbered as the last patch leaves them.
    Lines(Vec<Line>),
    Whole,
    Binary,
    Submodule {
        old: Option<String>,
        new: Option<String>,
    },
    /// A patch removes a line that is not as an earlier one left it, or renames onto its file.
    Conflict,
}

/// By the file's last name, less its first `folders`.
pub fn effects<'p>(
    patches: impl Iterator<Item = &'p Patch>,
    folders: usize,
) -> BTreeMap<&'p str, Effect> {
    let mut effects = BTreeMap::new();
    for patch in patches {
        let Some(name) = patch.name.stripped(folders) else {
            continue;
        };
        let old_name = patch.renamed_from.as_ref();
        let old_name = old_name.and_then(|old| old.stripped(folders));
        let effect = match (patch.kind, effects.remove(old_name.unwrap_or(name))) {
            (Kind::Deletion, _) => continue,
            _ if effects.contains_key(name) => Effect::Conflict,
            (Kind::Submodule, _) => {
                let (old, new) = patch.commits();
                let [old, new] = [old, new].map(|commit| commit.map(str::to_owned));
                Effect::Submodule { old, new }
            }
            (Kind::Whole, _) => Effect::Whole,
            (_, Some(Effect::Whole)) => Effect::Whole,
            (Kind::Binary, _) => Effect::Binary,
            (_, None) => Effect::Lines(patch.added.clone()),
            (_, Some(Effect::Lines(earlier))) => {
                carried(earlier, patch).map_or(Effect::Conflict, Effect::Lines)
            }
            (_, Some(other)) => other,
        };
        effects.insert(name, effect);
    }
    effects
}

/// The `earlier` lines that a patch leaves, under their new numbers, and those that it adds.
fn carried(earlier: Vec<Line>, patch: &Patch) -> Option<Vec<Line>> {
    let (mut lines, mut added_above) = (patch.added.clone(), 0);
    for (number, text) in earlier {
        match patch.removed.binary_search_by_key(&number, |line| line.0) {
            Ok(at) if gist(&patch.removed[at].1) == gist(&text) => {}
            Ok(_) => return None,
            Err(removed_above) => {
                let rank = number.checked_sub(removed_above)?;
                let is_above =
                    |at: usize| patch.added.get(at).is_some_and(|new| new.0 <= rank + at);
                while is_above(added_above) {
                    added_above += 1;
                }
                lines.push((rank + added_above, text));
            }
        }
    }
    lines.sort();
    Some(lines)
}

/// What is left of a line after mail has changed its blanks, or a shell its encoding.
pub fn gist(line: &str) -> String {
    let line = super::patch::without_colour(line);
    line.chars().filter(char::is_ascii_graphic).collect()
}
