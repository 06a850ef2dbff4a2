//! The comments and literals of a PHP file. What stands outside its tags is printed, so that counts as
//! a literal, together with the tags around it.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::{self, Kind, Span};

static HEREDOC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^<<<[ \t]*["']?(\w+)["']?\r?\n"#).expect("a valid pattern"));

/// None for a file in another language, or without tags.
pub fn spans(file: &str, text: &str) -> Option<Vec<Span>> {
    let mut at = lexer::is_php(file).then(|| end_of_opening_tag(text))??;
    let mut spans = vec![Span {
        kind: Kind::Literal,
        range: 0..at,
    }];
    while let Some(skipped) = text[at..].find(['/', '#', '"', '\'', '`', '<', '?']) {
        at += skipped;
        let Some((kind, length)) = opened_by(&text[at..]) else {
            at += 1;
            continue;
        };
        // What is never closed runs to the end.
        let range = at..length.map_or(text.len(), |length| at + length);
        at = range.end;
        spans.push(Span { kind, range });
    }
    Some(spans)
}

/// `<?php` needs the blank that follows it.
fn end_of_opening_tag(text: &str) -> Option<usize> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<\?(xml|=|php(\r\n|\s)?)?").expect("a valid pattern"));
    let mut tags = TAG.find_iter(text);
    Some(tags.find(|tag| tag.as_str() != "<?xml")?.end())
}

/// What `rest` starts with, and its length.
fn opened_by(rest: &str) -> Option<(Kind, Option<usize>)> {
    Some(match rest.as_bytes() {
        [b'?', b'>', ..] => (Kind::Literal, end_of_opening_tag(rest)),
        [b'/', b'*', ..] => (Kind::BlockComment, rest[2..].find("*/").map(|at| at + 4)),
        [b'#', b'[', ..] => return None,
        [b'/', b'/', ..] | [b'#', ..] => {
            let line = rest.split('\n').next().unwrap_or(rest);
            (Kind::LineComment, line.find("?>").or(Some(line.len())))
        }
        [b'"' | b'\'' | b'`', ..] => (Kind::Literal, quoted(rest.as_bytes())),
        [b'<', ..] => {
            let opening = HEREDOC.captures(rest)?;
            (Kind::Literal, heredoc(rest, &opening[1]))
        }
        _ => return None,
    })
}

/// A string may hold code in `{$…}`, and that may hold strings.
fn quoted(rest: &[u8]) -> Option<usize> {
    let (mut closers, mut at) = (vec![rest[0]], 1);
    while let Some(&closer) = closers.last() {
        match (closer, rest.get(at..)?) {
            (_, []) => return None,
            (_, [b'\\', ..]) => at += 1,
            (_, [next, ..]) if *next == closer => drop(closers.pop()),
            (b'}', [b'{', ..]) | (b'"' | b'`', [b'{', b'$', ..]) => closers.push(b'}'),
            (b'}', [quote @ (b'"' | b'\''), ..]) => closers.push(*quote),
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

fn heredoc(rest: &str, name: &str) -> Option<usize> {
    rest.match_indices('\n').find_map(|(at, _)| {
        let line = rest[at + 1..].trim_start_matches([' ', '\t']);
        let after = line.strip_prefix(name)?;
        let goes_on = after.starts_with(|next: char| next.is_alphanumeric() || next == '_');
        (!goes_on).then_some(rest.len() - after.len())
    })
}
