//! Splits constraints into tokens.

use std::fmt;
use std::ops::Range;

use crate::suites::model::ModelError;
use crate::suites::model::columns::number;
use crate::suites::model::constraint::Relation;
use crate::suites::model::names::excerpt;

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// `[name]`
    Parameter(String),
    /// `"text"`
    Text(String),
    Number(f64),
    Word(String),
    Relation(Relation),
    Symbol(char),
    /// `&&`, `||` or `=>`
    Connective(&'static str),
    End,
}

pub struct Placed {
    pub token: Token,
    pub line: usize,
    pub bytes: Range<usize>,
}

impl Placed {
    pub fn error(&self, cause: impl Into<String>) -> ModelError {
        ModelError::at_bytes(self.line, self.bytes.clone(), cause)
    }
}

const RELATIONS: [(&str, Relation); 8] = [
    ("<>", Relation::Unequal),
    ("!=", Relation::Unequal),
    ("<=", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("<", Relation::Less),
    (">", Relation::Greater),
    ("==", Relation::Equal),
    ("=", Relation::Equal),
];

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parameter(name) => write!(out, "`[{}]`", excerpt(name)),
            Self::Text(text) => write!(out, "`\"{}\"`", excerpt(text)),
            Self::Number(number) => write!(out, "`{number}`"),
            Self::Word(word) => write!(out, "`{}`", excerpt(word)),
            Self::Relation(_) => write!(out, "a comparison"),
            Self::Symbol(symbol) => write!(out, "`{symbol}`"),
            Self::Connective(symbol) => write!(out, "`{symbol}`"),
            Self::End => write!(out, "the end"),
        }
    }
}

/// The tokens of the numbered `lines`, closed by [`Token::End`].
pub fn read(lines: &[(usize, &str)], comment: &str) -> Result<Vec<Placed>, ModelError> {
    let mut tokens: Vec<Placed> = Vec::new();
    for &(line, text) in lines {
        let mut rest = text.trim_start();
        while !rest.is_empty() && !rest.starts_with(comment) {
            let start = text.len() - rest.len();
            let (token, after) =
                next(rest).map_err(|cause| ModelError::at_bytes(line, start..start, cause))?;
            tokens.push(Placed {
                token,
                line,
                bytes: start..text.len() - after.len(),
            });
            rest = after.trim_start();
        }
    }
    let (line, end) = tokens
        .last()
        .map_or((1, 0), |last| (last.line, last.bytes.end));
    tokens.push(Placed {
        token: Token::End,
        line,
        bytes: end..end,
    });
    Ok(tokens)
}

fn next(text: &str) -> Result<(Token, &str), String> {
    if let Some(rest) = text.strip_prefix('[') {
        return enclosed(rest, ']').map(|(name, rest)| (Token::Parameter(name), rest));
    }
    if let Some(rest) = text.strip_prefix('"') {
        return enclosed(rest, '"').map(|(text, rest)| (Token::Text(text), rest));
    }
    for symbol in ["&&", "||", "=>"] {
        if let Some(rest) = text.strip_prefix(symbol) {
            return Ok((Token::Connective(symbol), rest));
        }
    }
    for (spelling, relation) in RELATIONS {
        if let Some(rest) = text.strip_prefix(spelling) {
            return Ok((Token::Relation(relation), rest));
        }
    }
    let (word, rest) = text.split_at(word_length(text));
    if let Some(number) = number(word).filter(|_| !word.starts_with('+')) {
        return Ok((Token::Number(number), rest));
    }
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if first.is_alphanumeric() || first == '_' => {
            Ok((Token::Word(word.to_owned()), rest))
        }
        Some(quote @ ('“' | '”' | '„' | '\'' | '‘' | '’')) => Err(format!(
            "`{quote}` does not quote a value here; use straight double quotes (\")"
        )),
        Some(symbol) => Ok((Token::Symbol(symbol), characters.as_str())),
        None => Ok((Token::End, text)),
    }
}

/// The length of the word or number at the start. A sign belongs to it only in front, or in an
/// exponent.
fn word_length(text: &str) -> usize {
    let is_mantissa = |digits: &str| digits.parse::<f64>().is_ok();
    let ends_word = |&(at, c): &(usize, char)| match c {
        '+' | '-' => at > 0 && !text[..at].strip_suffix(['e', 'E']).is_some_and(is_mantissa),
        _ => !c.is_alphanumeric() && c != '.' && c != '_',
    };
    let end = text.char_indices().find(ends_word);
    end.map_or(text.len(), |(at, _)| at)
}

/// The text up to `closer`, unescaped, and what follows it.
fn enclosed(text: &str, closer: char) -> Result<(String, &str), String> {
    let mut content = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(escaped @ ('\\' | '"' | ']')) => content.push(escaped),
                _ => return Err(r#"a backslash escapes only `\`, `"` and `]`; double it"#.into()),
            },
            _ if character == closer => return Ok((content, characters.as_str())),
            _ => content.push(character),
        }
    }
    Err(format!(
        "a closing `{closer}` is missing; add it on this line"
    ))
}
