//! Makes a file into text that the grammar can read: without directives, without the code that the
//! preprocessor drops, and with the `int` that old code leaves out.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::grammar::C;
use crate::domain::edit::Edit;
use crate::domain::text::Lines;
use crate::markers::lexer::{self, Kind};
use crate::operators::tree::Tree;

static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(?m-u)^[ \t]*#[ \t]*(\w*)(?:\\\r?\n|[^\n])*",
        // Reserved names and guards are no constants of the program.
        r#"(?-u)^\s*#\s*define[ \t]+([A-Za-z]\w*)[ \t]+([-~( ]*(?:\d[\w.]*|"\s*"|'\s*')(?:[-+*/%<>|&^~() \t]+|\b\d[\w.]*)*?)\s*$"#,
        r"(?-u)^([\w\s*]*?)\b\w+\s*\(([^(){};]*)\)\s*(\{|[^(){};]*;)",
        r"(?-u)\bregister\s+(\**\w+\s*[;,=])",
        r"(?-u)\w+",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

/// What the preprocessor made of one file.
#[derive(Default)]
pub struct Kept {
    /// The numbers of the lines for which it wrote anything.
    pub lines: BTreeSet<usize>,
    /// Macros that stand for nothing, or only for an attribute or a storage class.
    pub decorations: HashSet<String>,
}

pub struct StandIn {
    /// As long as the file.
    text: String,
    insertions: Vec<Edit>,
    /// Where each directive starts.
    pub directives: Vec<usize>,
}

impl StandIn {
    /// Without `kept`, the first group of each conditional is taken.
    pub fn of(text: &str, kept: Option<&Kept>) -> StandIn {
        let [directive, constant, _, register, word] = &*PATTERNS;
        let (mut code, mut comments) = (text.as_bytes().to_vec(), Vec::new());
        let mut result = code.clone();
        for span in lexer::spans(".c", text) {
            let quotes = usize::from(span.kind == Kind::Literal);
            code[span.range.start + quotes..span.range.end - quotes].fill(b' ');
            comments.extend((quotes == 0).then_some(span.range));
        }
        let directives = Vec::from_iter(directive.captures_iter(&code));
        let named = directives
            .iter()
            .map(|own| (&own[1], own.get_match().range()));
        let dropped = dropped_groups(named, &Lines::new(text), kept);
        let directives = Vec::from_iter(directives.iter().map(|own| own.get_match().range()));
        let with_directives = code.clone();
        let mut blanks = [&directives[..], &dropped].concat();
        let words = word
            .find_iter(&code)
            .filter(|own| kept.is_some_and(|kept| kept.decorations.contains(&text[own.range()])));
        blanks.extend(words.map(|own| own.range()));
        for blank in blanks {
            code[blank.clone()].fill(b' ');
            result[blank].fill(b' ');
        }
        for comment in comments {
            let with_line_end = comment.start..text.len().min(comment.end + 1);
            let whole = if text[comment.clone()].starts_with("//") {
                with_line_end
            } else {
                comment
            };
            result[whole.clone()].copy_from_slice(&text.as_bytes()[whole]);
        }

        let starts = starts_of_items(&code);
        let mut insertions = Vec::new();
        for head in starts.iter().filter_map(|&at| old_style_head(&code, at)) {
            if matches!(code[head.clone()].trim_ascii(), b"" | b"static") {
                insertions.push(Edit::insert(head.end, "int "));
            }
            // The grammar knows no such definition that returns a pointer.
            head.filter(|&at| code[at] == b'*')
                .for_each(|at| result[at] = b' ');
        }
        let registers = register.captures_iter(&code).filter_map(|own| own.get(1));
        insertions.extend(registers.map(|name| Edit::insert(name.start(), "int ")));
        // A macro that is a constant is read as the variable `int NAME = value;`.
        for range in &directives {
            let item = starts[starts.partition_point(|&at| at <= range.start) - 1];
            if let Some(found) = constant.captures(&with_directives[range.clone()])
                && !found[1].ends_with(b"_H")
                && code[item..range.start].trim_ascii().is_empty()
                && !dropped.iter().any(|own| own.contains(&range.start))
            {
                let at = |part| found.get(part).map_or(0..0, |own| own.range());
                let [name, value] = [1, 2]
                    .map(at)
                    .map(|own| range.start + own.start..range.start + own.end);
                result[name.start..value.end]
                    .copy_from_slice(&text.as_bytes()[name.start..value.end]);
                insertions.extend(
                    [(name.start, "int "), (name.end, "="), (value.end, ";")]
                        .map(|(at, own)| Edit::insert(at, own)),
                );
            }
        }
        insertions.sort_by_key(|own| own.range.start);
        StandIn {
            text: String::from_utf8_lossy(&result).into_owned(),
            insertions,
            directives: directives.into_iter().map(|own| own.start).collect(),
        }
    }

    pub fn parse<'a>(&self, text: &'a str) -> Tree<'a> {
        Tree::parse_as(text, &self.text, &self.insertions, &C)
    }
}

/// `directives` has the name and the range of each.
fn dropped_groups<'a>(
    directives: impl Iterator<Item = (&'a [u8], Range<usize>)>,
    lines: &Lines,
    kept: Option<&Kept>,
) -> Vec<Range<usize>> {
    let (mut open, mut dropped) = (Vec::new(), Vec::new());
    for (name, range) in directives {
        if (name.starts_with(b"el") || name == b"endif")
            && let Some((start, is_first)) = open.pop()
        {
            let numbers = lines.number(start)..=lines.number(range.start);
            if !kept.map_or(is_first, |own| own.lines.range(numbers).next().is_some()) {
                dropped.push(start..range.start);
            }
        }
        if name.starts_with(b"if") || name.starts_with(b"el") {
            open.push((range.end, name.starts_with(b"if")));
        }
    }
    dropped
}

/// The start of the file, and each place after a `;` or `}` outside all braces.
fn starts_of_items(code: &[u8]) -> Vec<usize> {
    let (mut starts, mut depth) = (vec![0], 0usize);
    for (at, byte) in code.iter().enumerate() {
        depth = (depth + usize::from(*byte == b'{')).saturating_sub(usize::from(*byte == b'}'));
        starts.extend((depth == 0 && b";}".contains(byte)).then_some(at + 1));
    }
    starts
}

/// What comes before the name of a function that is defined here with no type, or with its parameters' types after them.
fn old_style_head(code: &[u8], start: usize) -> Option<Range<usize>> {
    let [_, _, definition, _, word] = &*PATTERNS;
    let found = definition.captures(&code[start..])?;
    let words = |part: usize| word.find_iter(&found[part]).map(|own| own.as_bytes());
    let declares_one = words(2).any(|name| words(3).skip(1).any(|own| own == name));
    let has_no_type = found[3] == *b"{" && words(1).all(|own| own == b"static");
    (declares_one || has_no_type).then_some(start..start + found[1].len())
}
