//! Splits TSL text into categories, their choices, and each choice's tags.

use crate::suites::model::ModelError;
use crate::suites::model::names::{excerpt, suggestion};

const TAG_NAMES: [&str; 6] = ["property", "if", "else", "single", "error", "value"];

pub struct Category<'a> {
    pub name: &'a str,
    pub line: usize,
    pub choices: Vec<Choice<'a>>,
}

pub struct Choice<'a> {
    pub name: &'a str,
    pub line: usize,
    /// Its tags, each with the line that it is on.
    pub tags: Vec<(usize, Tag<'a>)>,
}

pub enum Tag<'a> {
    Properties(Vec<&'a str>),
    If(&'a str),
    Else,
    /// `[single]` or `[error]`, which have the same effect on frames.
    Special,
    Value(String),
}

/// The categories that have choices; the others are headings such as `Parameters:`.
pub fn categories(text: &str) -> Result<Vec<Category<'_>>, ModelError> {
    let mut categories = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while !rest.is_empty() {
        let length = item(rest, line, &mut categories).map_err(|e| ModelError::at(line, e))?;
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    categories.retain(|category| !category.choices.is_empty());
    Ok(categories)
}

/// Reads the blanks, comment, tag, category or choice that starts `text`, and gives its length.
fn item<'a>(text: &'a str, line: usize, into: &mut Vec<Category<'a>>) -> Result<usize, String> {
    if text.starts_with(char::is_whitespace) {
        return Ok(text.len() - text.trim_start().len());
    }
    if text.starts_with('#') {
        return Ok(text.find('\n').unwrap_or(text.len()));
    }
    if text.starts_with('[') {
        let end = tag_end(text)?;
        let choice = into.last_mut().and_then(|last| last.choices.last_mut());
        let choice = choice.ok_or("a tag must follow a choice; move it after the choice's `.`")?;
        choice.tags.push((line, tag(text[1..end].trim())?));
        return Ok(end + 1);
    }
    let end = name_end(text)?;
    let name = text[..end].trim();
    if text[end..].starts_with(':') {
        let choices = Vec::new();
        into.push(Category {
            name,
            line,
            choices,
        });
    } else {
        let category = into.last_mut().ok_or_else(|| {
            let name = excerpt(name);
            format!("the choice `{name}` has no category; put `Name:` above, or `#` before it")
        })?;
        let tags = Vec::new();
        category.choices.push(Choice { name, line, tags });
    }
    Ok(end + 1)
}

/// Where the `:` or `.` that ends a name stands. One inside a word, as in `v1.5` or `12:30`, is
/// part of the name.
fn name_end(text: &str) -> Result<usize, String> {
    for (at, character) in text.char_indices() {
        let after = &text[at + character.len_utf8()..];
        let ends_word = after.is_empty()
            || after.starts_with(char::is_whitespace)
            || after.starts_with(['[', '#']);
        match character {
            ':' | '.' if ends_word => return Ok(at),
            ':' if after.starts_with(char::is_alphabetic) => {
                return Err(format!(
                    "in `{}` the `:` could end a category; put a blank after it, \
                     or give the text in a `[value \"…\"]` tag",
                    excerpt(text)
                ));
            }
            '\n' => break,
            '#' if text[..at].ends_with(char::is_whitespace) => break,
            '[' if TAG_NAMES.contains(&&*split_word(after).0.to_lowercase()) => break,
            _ => {}
        }
    }
    Err(format!(
        "`{}` is neither a category nor a choice; end a category with `:` and a choice with `.`, \
         or start a comment with `#`",
        excerpt(text)
    ))
}

fn tag_end(text: &str) -> Result<usize, String> {
    let mut quoted = false;
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match (character, quoted) {
            ('"', _) => quoted = !quoted,
            ('\\', true) => _ = characters.next(),
            (']', false) => return Ok(at),
            ('[', false) | ('\n', true) => break,
            _ => {}
        }
    }
    let closer = if quoted { '"' } else { ']' };
    let tag = excerpt(text);
    Err(format!(
        "the tag `{tag}` lacks its closing `{closer}`; add it"
    ))
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    )
}

fn tag(content: &str) -> Result<Tag<'_>, String> {
    let (word, argument) = split_word(content);
    match (&*word.to_lowercase(), argument.trim()) {
        ("single" | "error", "") => Ok(Tag::Special),
        ("else", "") => Ok(Tag::Else),
        ("if", condition) => Ok(Tag::If(condition)),
        ("property", list) => properties(list).map(Tag::Properties),
        ("value", quoted) => unquoted(quoted).map(Tag::Value).ok_or_else(|| {
            r#"write the value in straight double quotes, with \" for a quote: `[value "text"]`"#
                .to_owned()
        }),
        _ => Err(format!(
            "`[{}]` is not a tag{}; the tags are {}, each in its own brackets",
            excerpt(content),
            suggestion(word, TAG_NAMES),
            TAG_NAMES.join(", ")
        )),
    }
}

pub fn is_property_character(character: char) -> bool {
    !character.is_whitespace() && !"!&|(),;".contains(character)
}

fn properties(list: &str) -> Result<Vec<&str>, String> {
    let names: Vec<&str> = list.split(',').map(str::trim).collect();
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(is_property_character);
    if !names.iter().all(is_name) {
        let list = excerpt(list);
        return Err(format!(
            "`{list}` is not a list of properties; write one-word names separated by commas"
        ));
    }
    Ok(names)
}

/// The text inside double quotes. `\"` and `\\` are escapes; any other backslash stands for itself.
fn unquoted(quoted: &str) -> Option<String> {
    let mut characters = quoted.strip_prefix('"')?.chars().peekable();
    let mut text = String::new();
    loop {
        match characters.next()? {
            '"' => return characters.next().is_none().then_some(text),
            '\\' => text.push(characters.next_if(|c| "\"\\".contains(*c)).unwrap_or('\\')),
            character => text.push(character),
        }
    }
}
