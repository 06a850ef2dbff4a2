//! Code that its author keeps faults out of: by `// seed: skip`, by `// seed: off` and `on`, or by
//! `#[mutants::skip]`.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::sources::Source;
use crate::domain::event::Events;
use crate::domain::fault::Class;
use crate::lang::skips::Skips;
use crate::markers::lexer::{self, Kind};
use crate::operators::survey::{self, ModuleName};

/// The skips of each file, with those that cover its `mod` declaration. `root` is the subject's folder.
pub fn of_files(files: &[Source], root: &Path, events: Events) -> Vec<Skips> {
    let mut skips = Vec::from_iter(files.iter().map(|source| of_text(&source.text)));
    for (Source { file, .. }, own) in files.iter().zip(&skips) {
        own.notice_unknown_classes(file, events);
    }
    for (file, class) in inherited(files, root, &skips) {
        skips[file].add(0..usize::MAX, vec![class]);
    }
    skips
}

/// Each file and class that is skipped by a module above the file.
fn inherited(files: &[Source], root: &Path, skips: &[Skips]) -> HashSet<(usize, Class)> {
    let paths = Vec::from_iter(files.iter().map(|source| root.join(&source.file)));
    let real = |(path, at): (&PathBuf, usize)| Some((path.canonicalize().ok()?, at));
    let positions: HashMap<PathBuf, usize> = paths.iter().zip(0..).filter_map(real).collect();
    // A file, whether it is named by a path, and a class that it inherits.
    let mut due = Vec::from_iter((0..files.len()).map(|at| (at, false, None)));
    let mut seen: HashSet<_> = due.iter().copied().collect();
    while let Some((at, is_named_by_path, class)) = due.pop() {
        let owns_folder = is_named_by_path || files[at].is_root || paths[at].ends_with("mod.rs");
        for module in &files[at].survey.modules {
            let candidates = module.files(&paths[at], owns_folder);
            let Some(&child) = candidates
                .iter()
                .find_map(|path| positions.get(&path.canonicalize().ok()?))
            else {
                continue;
            };
            let own = skips[at].classes_at(module.at).map(Some);
            let by_path = matches!(module.name, ModuleName::Path(_));
            let next = own.chain([class]).map(|class| (child, by_path, class));
            due.extend(next.filter(|&next| seen.insert(next)));
        }
    }
    let skipped = seen
        .into_iter()
        .filter_map(|(at, _, class)| Some((at, class?)));
    skipped.collect()
}

fn of_text(text: &str) -> Skips {
    let spans = lexer::spans("rust.rs", text).into_iter();
    let comments = spans.filter(|span| span.kind != Kind::Literal);
    let comments = Vec::from_iter(comments.map(|comment| comment.range));
    let nodes = LazyCell::new(|| survey::outline(text).unwrap_or_default());
    let node_at = |at| {
        let mut nodes = nodes.iter();
        let node = nodes.find(|node| (node.range.start..=node.code_start).contains(&at));
        node.map(|node| node.range.clone())
    };
    let mut skips = Skips::requested(text, &comments, node_at);
    if text.contains("mutants") {
        for node in nodes.iter().filter(|node| node.is_skipped) {
            skips.add(node.range.clone(), Class::all().collect());
        }
    }
    skips
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The integer literals that may still be seeded.
    fn left(text: &str) -> String {
        let (skips, integer) = (of_text(text), Class::numbered(10));
        let sites = survey::of_one_file(text).sites;
        let edits = sites
            .iter()
            .filter(|site| site.class == integer)
            .map(|site| &site.edits[0]);
        edits
            .filter(|edit| !skips.cover(integer, edit, text))
            .map(|edit| &text[edit.range.clone()])
            .collect()
    }

    #[test]
    fn a_comment_after_code_skips_its_line_and_one_alone_skips_what_follows() {
        let text = "
            /// Documented.
            // seed: skip
            #[inline]
            fn a() { g(1); }
            fn b() {
                g(2); // Seed: Skip - too slow
                // seed: skip
                // More words.
                if c { g(3);
                       g(4); }
                g(5)
                    // seed: skip
                    .h(6)
                    .h(7);
                g(8, \"// seed: skip\"); // seed: 42
            }";
        assert_eq!(left(text), "578");
    }

    #[test]
    fn named_classes_alone_are_skipped_and_other_words_are_a_reason() {
        let text = "fn a() {
            g(1); // seed: skip string, 3
            g(2); // seed: skip relational integer: why
            g(3); // seed: skip string handling is elsewhere
        }";
        assert_eq!(left(text), "1");
    }

    #[test]
    fn off_lasts_until_on_or_the_end_of_the_file() {
        let text = "fn a() { g(1);\n// seed: off\ng(2);\n// seed: on string\ng(3);\n// seed: on\ng(4);\n/* seed: off integer */ g(5); }";
        assert_eq!(left(text), "14");
    }

    #[test]
    fn the_attribute_of_cargo_mutants_skips_its_item() {
        let text = "
            #[mutants::skip] fn a() { g(1); }
            #[cfg_attr(test, mutants::skip)] impl T { fn b() { g(2); } }
            /// Not mutants::skip.
            fn c() { g(3); }";
        assert_eq!(left(text), "3");
        assert_eq!(
            left("#![cfg_attr(test, mutants::skip)]\nfn a() { g(1); }"),
            ""
        );
    }
}
