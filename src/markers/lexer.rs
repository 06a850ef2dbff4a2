//! Finds the comments and string literals of a source file, by the rules of its language, so that a
//! marker inside a string is not taken for one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Literal,
    BlockComment,
    LineComment,
}

#[derive(Debug)]
pub struct Span {
    pub kind: Kind,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Rust,
    /// Languages with `/* */` and `//` comments.
    C,
    Php,
    Python,
    /// Languages in which `#` after a blank opens a comment, and strings may span lines.
    Shell,
    Unknown,
}

impl Syntax {
    fn of(file: &str) -> Syntax {
        let extension = file.rsplit('.').next().unwrap_or_default().to_lowercase();
        match extension.as_str() {
            "rs" => Syntax::Rust,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "cs" | "d" | "dart" | "go" | "groovy"
            | "java" | "js" | "jsx" | "mjs" | "cjs" | "kt" | "scala" | "swift" | "ts" | "tsx" => {
                Syntax::C
            }
            "php" => Syntax::Php,
            "py" | "jl" | "ex" | "exs" | "nim" => Syntax::Python,
            "sh" | "bash" | "zsh" | "rb" | "pl" | "pm" | "r" | "tcl" | "awk" => Syntax::Shell,
            _ => Syntax::Unknown,
        }
    }
}

pub fn knows_language(file: &str) -> bool {
    file.contains('.') && Syntax::of(file) != Syntax::Unknown
}

pub fn has_only_line_comments(file: &str) -> bool {
    matches!(Syntax::of(file), Syntax::Python | Syntax::Shell)
}

/// `text` with a line feed for each lone carriage return that ends a line. Offsets stay the same.
///
/// Rust and the shells read a lone CR as part of a line. There it ends one only in a file whose
/// line ends are mostly of that kind.
pub fn with_line_feeds<'a>(file: &str, text: &'a str) -> Cow<'a, str> {
    static RETURNS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\r+\n?").expect("a valid pattern"));
    let is_stray = matches!(Syntax::of(file), Syntax::Rust | Syntax::Shell)
        && text.matches('\r').count() <= 2 * text.matches('\n').count();
    if is_stray {
        return text.into();
    }
    RETURNS.replace_all(text, |run: &regex::Captures| match &run[0] {
        line_end if line_end.ends_with('\n') => line_end.to_owned(),
        lone => "\n".repeat(lone.len()),
    })
}

pub(super) fn is_php(file: &str) -> bool {
    Syntax::of(file) == Syntax::Php
}

/// The comments and literals of `text`, in order, if all of it is code.
pub fn spans(file: &str, text: &str) -> Vec<Span> {
    let syntax = Syntax::of(file);
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(skipped) = text[at..].find(['/', '#', '"', '\'', '`', '\\']) {
        at += skipped;
        let (before, rest) = text.split_at(at);
        let found = comment(syntax, before, rest)
            .or_else(|| Some((Kind::Literal, literal(syntax, before, rest)?)));
        match found {
            Some((kind, length)) => {
                spans.push(Span {
                    kind,
                    range: at..at + length,
                });
                at += length;
            }
            None if rest.starts_with("\\\"") || rest.starts_with("\\'") => at += 2,
            None => at += 1,
        }
    }
    spans
}

fn comment(syntax: Syntax, before: &str, rest: &str) -> Option<(Kind, usize)> {
    let has_slashes = !matches!(syntax, Syntax::Python | Syntax::Shell);
    let hash_opens = match syntax {
        Syntax::Rust | Syntax::C => false,
        Syntax::Python => true,
        Syntax::Php => !rest.starts_with("#["),
        Syntax::Shell | Syntax::Unknown => {
            before.is_empty() || before.ends_with([' ', '\t', '\n', ';', '\u{feff}'])
        }
    };
    if has_slashes && rest.starts_with("/*") {
        Some((
            Kind::BlockComment,
            block_comment(rest, syntax == Syntax::Rust)?,
        ))
    } else if (has_slashes && rest.starts_with("//")) || (hash_opens && rest.starts_with('#')) {
        Some((Kind::LineComment, rest.find('\n').unwrap_or(rest.len())))
    } else {
        None
    }
}

fn block_comment(rest: &str, nests: bool) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2)? {
            b"*/" => (depth, at) = (depth - 1, at + 2),
            b"/*" if nests => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The length of the literal that opens `rest`. A quote that nothing closes is no literal: it
/// is a lifetime, a prime, or part of a regular expression.
fn literal(syntax: Syntax, before: &str, rest: &str) -> Option<usize> {
    static CHARACTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^'(\\.[^']*|[^\\'])'").expect("a valid pattern"));
    let closed_by = |opening: usize, closing: &str| {
        Some(opening + rest.get(opening..)?.find(closing)? + closing.len())
    };
    let quote = &rest[..1];
    match (syntax, quote) {
        (Syntax::Rust, "'") => Some(CHARACTER.find(rest)?.len()),
        (Syntax::Rust, "\"") => match before.trim_end_matches('#') {
            prefix if prefix.ends_with('r') => {
                closed_by(1, &format!("\"{}", &before[prefix.len()..]))
            }
            _ => escaped(rest, quote, true),
        },
        (Syntax::C, "`") => closed_by(1, "`"),
        (Syntax::C, "\"") if before.ends_with('@') => closed_by(1, "\""),
        (Syntax::C, "\"") if before.ends_with('R') => {
            closed_by(1, &format!("){}\"", &rest[1..rest.find('(')?]))
        }
        (_, "\"" | "'") if rest.starts_with(&quote.repeat(3)) && syntax != Syntax::Shell => {
            escaped(rest, &rest[..3], true)
        }
        (_, "\"") => escaped(rest, quote, matches!(syntax, Syntax::Shell | Syntax::Php)),
        (_, "'") => escaped(rest, quote, false),
        _ => None,
    }
}

fn escaped(rest: &str, quote: &str, spans_lines: bool) -> Option<usize> {
    let mut at = quote.len();
    loop {
        match rest.as_bytes().get(at..)? {
            left if left.starts_with(quote.as_bytes()) => return Some(at + quote.len()),
            [b'\\', ..] => at += 2,
            [b'\n', ..] if !spans_lines => return None,
            _ => at += 1,
        }
    }
}
