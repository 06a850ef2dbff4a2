//! The comments by which an author keeps faults out of code: `seed: skip`, `seed: off` and `seed: on`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::edit::Edit;
use crate::domain::event::Events;
use crate::domain::fault::Class;
use crate::domain::text::{Lines, suggestion};

/// A comment such as `// seed: skip integer, string - why`. The classes and the reason are optional.
/// mutmut's `# pragma: no mutate` is one too.
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:^/[/*]|#)\s*(?:seed\s*:\s*(?<verb>skip|off|on)\b(?<classes>[\w, \t]*)|pragma:\s*no mutate\b\s*(?<extent>start|end|block)?)")
        .expect("a valid pattern")
});

#[derive(Default)]
pub struct Skips {
    ranges: Vec<(Range<usize>, Vec<Class>)>,
    /// The line of each comment that has a word where a class belongs, and that word.
    unknown_classes: Vec<(usize, String)>,
}

/// A word such as `range` covered every class before it named one, and the same faults must still be drawn.
fn class_named(word: &str) -> Option<Class> {
    Class::parse(word).filter(|class| !class.is_opt_in())
}

impl Skips {
    /// `statement_at` gives the item or statement that starts at an offset.
    pub fn requested(
        text: &str,
        comments: &[Range<usize>],
        statement_at: impl Fn(usize) -> Option<Range<usize>>,
    ) -> Skips {
        let requests = comments.iter().filter_map(|comment| {
            let request = REQUEST.captures(&text[comment.clone()])?;
            // One `#` comment may hold several, for several tools.
            (request.get_match().start() == 0 || text[comment.clone()].starts_with('#'))
                .then_some((comment, request))
        });
        let (mut skips, lines) = (Vec::new(), Lines::new(text));
        let all = || Class::all().collect::<Vec<_>>();
        let mut unknown_classes = Vec::new();
        let mut off_since = Vec::<(Class, usize)>::new();
        for (comment, request) in requests {
            let part = |name| request.name(name).map_or("", |part| part.as_str());
            let words = part("classes")
                .split([',', ' ', '\t'])
                .filter(|word| !word.is_empty());
            // Anything but a list of classes is a reason.
            let unknown = words.clone().find(|word| class_named(word).is_none());
            unknown_classes
                .extend(unknown.map(|word| (lines.number(comment.start), word.to_owned())));
            let named: Option<Vec<Class>> = words.map(class_named).collect();
            let classes = named.filter(|named| !named.is_empty()).unwrap_or_else(all);
            let line = lines.range(lines.number(comment.start));
            match [part("verb"), part("extent")]
                .concat()
                .to_lowercase()
                .as_str()
            {
                "off" | "start" => {
                    off_since.extend(classes.into_iter().map(|class| (class, line.start)))
                }
                "on" | "end" => {
                    let ended = off_since.extract_if(.., |(class, _)| classes.contains(class));
                    skips.extend(ended.map(|(class, start)| (start..comment.start, vec![class])));
                }
                _ if text[line.start..comment.start].trim().is_empty() => {
                    let next = next_code(text, comment.end, comments);
                    let next_line = || lines.range(lines.number(next));
                    skips.push((statement_at(next).unwrap_or_else(next_line), classes));
                }
                "block" => {
                    let statement = statement_at(next_code(text, line.start, comments));
                    skips.push((statement.unwrap_or(line), classes));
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

    pub fn add(&mut self, range: Range<usize>, classes: Vec<Class>) {
        self.ranges.push((range, classes));
    }

    pub fn notice_unknown_classes(&self, file: &str, events: Events) {
        for (line, word) in &self.unknown_classes {
            events.notice(format!(
"{file}:{line}: `{word}` is not a fault class that a skip can name, so this comment skips every class.{} Put `-` before a reason.",
suggestion(word, Class::all().filter(|own| !own.is_opt_in()).map(Class::name))
));
        }
    }

    pub fn cover(&self, class: Class, edit: &Edit, text: &str) -> bool {
        let anchors = edit.anchors(text);
        (anchors.into_iter()).any(|at| self.classes_at(at).any(|skipped| skipped == class))
    }

    pub fn classes_at(&self, at: usize) -> impl Iterator<Item = Class> {
        let around = self
            .ranges
            .iter()
            .filter(move |(range, _)| range.contains(&at));
        around.flat_map(|(_, classes)| classes).copied()
    }
}

fn next_code(text: &str, mut at: usize, comments: &[Range<usize>]) -> usize {
    loop {
        at = text.len() - text[at..].trim_start().len();
        match comments.binary_search_by_key(&at, |comment| comment.start) {
            Ok(comment) => at = comments[comment].end,
            Err(_) => return at,
        }
    }
}
