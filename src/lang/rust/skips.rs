//! Code that its author keeps faults out of: by `// seed: skip`, by `// seed: off` and `on`, or by
//! `#[mutants::skip]`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::sources::Source;
use crate::domain::edit::Edit;
use crate::domain::event::Events;
use crate::domain::fault::Class;
use crate::domain::text::{Lines, suggestion};
use crate::markers::lexer::{self, Kind, Span};
use crate::operators::survey::{self, ModuleName, Node};

/// A comment such as `// seed: skip integer, string - why`. The classes and the reason are optional.
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^/[/*][\s]*seed\s*:\s*(?<verb>skip|off|on)\b(?<classes>[\w, \t]*)")
        .expect("a valid pattern")
});

#[derive(Default)]
pub struct Skips {
    ranges: Vec<(Range<usize>, Vec<Class>)>,
    /// The line of each comment that has a word where a class belongs, and that word.
    unknown_classes: Vec<(usize, String)>,
}

/// The skips of each file, with those that cover its `mod` declaration. `root` is the subject's folder.
pub fn of_files(files: &[Source], root: &Path, events: Events) -> Vec<Skips> {
    let mut skips = Vec::from_iter(files.iter().map(|source| Skips::of(&source.text)));
    for (Source { file, .. }, own) in files.iter().zip(&skips) {
        for (line, word) in &own.unknown_classes {
            events.notice(format!(
                "{file}:{line}: `{word}` is not a fault class, so this comment skips every class.{} Put `-` before a reason.",
                suggestion(word, Class::all().map(Class::name))
            ));
        }
    }
    for (file, class) in inherited(files, root, &skips) {
        skips[file].ranges.push((0..usize::MAX, vec![class]));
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

impl Skips {
    fn of(text: &str) -> Skips {
        let spans = lexer::spans("rust.rs", text);
        let comments: Vec<&Span> = spans
            .iter()
            .filter(|span| span.kind != Kind::Literal)
            .collect();
        let requests: Vec<_> = comments
            .iter()
            .filter_map(|comment| {
                Some((
                    &comment.range,
                    REQUEST.captures(&text[comment.range.clone()])?,
                ))
            })
            .collect();
        if requests.is_empty() && !text.contains("mutants") {
            return Skips::default();
        }
        let (nodes, lines) = (survey::outline(text).unwrap_or_default(), Lines::new(text));
        let all = || Class::all().collect::<Vec<_>>();
        let by_attribute = nodes.iter().filter(|node| node.is_skipped);
        let mut skips: Vec<_> = by_attribute
            .map(|node| (node.range.clone(), all()))
            .collect();
        let mut unknown_classes = Vec::new();
        let mut off_since = Vec::<(Class, usize)>::new();
        for (comment, request) in requests {
            let words = request["classes"]
                .split([',', ' ', '\t'])
                .filter(|word| !word.is_empty());
            // Anything but a list of classes is a reason.
            let unknown = words.clone().find(|word| Class::parse(word).is_none());
            unknown_classes
                .extend(unknown.map(|word| (lines.number(comment.start), word.to_owned())));
            let named: Option<Vec<Class>> = words.map(Class::parse).collect();
            let classes = named.filter(|named| !named.is_empty()).unwrap_or_else(all);
            let line = lines.range(lines.number(comment.start));
            match request["verb"].to_lowercase().as_str() {
                "off" => off_since.extend(classes.into_iter().map(|class| (class, line.start))),
                "on" => {
                    let ended = off_since.extract_if(.., |(class, _)| classes.contains(class));
                    skips.extend(ended.map(|(class, start)| (start..comment.start, vec![class])));
                }
                _ if text[line.start..comment.start].trim().is_empty() => {
                    let next = next_code(text, comment.end, &comments);
                    let starts_there =
                        |node: &&Node| (node.range.start..=node.code_start).contains(&next);
                    let node = nodes
                        .iter()
                        .find(starts_there)
                        .map(|node| node.range.clone());
                    skips.push((
                        node.unwrap_or_else(|| lines.range(lines.number(next))),
                        classes,
                    ));
                }
                _ => skips.push((line, classes)),
            }
        }
        skips.extend(
            off_since
                .into_iter()
                .map(|(class, start)| (start..text.len(), vec![class])),
        );
        Skips {
            ranges: skips,
            unknown_classes,
        }
    }

    pub fn cover(&self, class: Class, edit: &Edit, text: &str) -> bool {
        let anchors = edit.anchors(text);
        (anchors.into_iter()).any(|at| self.classes_at(at).any(|skipped| skipped == class))
    }

    fn classes_at(&self, at: usize) -> impl Iterator<Item = Class> {
        let around = self
            .ranges
            .iter()
            .filter(move |(range, _)| range.contains(&at));
        around.flat_map(|(_, classes)| classes).copied()
    }
}

fn next_code(text: &str, mut at: usize, comments: &[&Span]) -> usize {
    loop {
        at = text.len() - text[at..].trim_start().len();
        match comments.binary_search_by_key(&at, |comment| comment.range.start) {
            Ok(comment) => at = comments[comment].range.end,
            Err(_) => return at,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The integer literals that may still be seeded.
    fn left(text: &str) -> String {
        let (skips, integer) = (Skips::of(text), Class::numbered(10));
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
