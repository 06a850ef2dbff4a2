//! Splits code in any of the languages into words and literals, without parsing it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::program::{Value, is_allowed};

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Literal(Value),
    Mark(&'a str),
}

/// Comments are read as code if `with_comments`, for the sake of the examples in them.
pub fn of<'a>(file: &str, code: &'a str, with_comments: bool) -> Vec<Token<'a>> {
    static PATTERNS: LazyLock<[[Regex; 2]; 2]> = LazyLock::new(|| {
        [(r"//.*|/\*(?s:.*?)\*/", ""), (r##"#.*|"""(?s:.*?)"""|'{3}(?s:.*?)'{3}"##, "*")].map(|(comment, many)| {
            [comment, "\0"].map(|comment| {
                let pattern = format!(
                    r##"(?<comment>{comment})|\br#+"(?<raw>(?s:.*?))"#+|(?<prefixed>\b[rbf]{{1,2}})?(?:"(?<double>(?:\\.|[^"\\\n])*)"|'(?<single>(?:\\u\{{?\w+\}}?|\\x\w\w|\\.|[^'\\\n]){many})')|(?<number>\b[0-9][\w]*(?:\.[0-9]\w*)?)|(?<word>[[:alpha:]_]\w*)|::|[().-]"##
                );
                Regex::new(&pattern).expect("a valid pattern")
            })
        })
    });
    let is_python = file.ends_with(".py");
    let token = |found: Captures<'a>| {
        let part = |name| found.name(name).map(|own| own.as_str());
        let is_raw = part("prefixed").is_some_and(|prefix| prefix.contains('r'));
        let read = |text: &str| {
            if is_raw {
                text.to_owned()
            } else {
                unescaped(text)
            }
        };
        Some(if part("comment").is_some() {
            return None;
        } else if let Some(word) = part("word") {
            Token::Word(word)
        } else if let Some(number) = part("number") {
            Token::Literal(number_in(number)?)
        } else if let Some(text) = part("single").filter(|_| !is_python) {
            Token::Literal(Value::Character(read(text).chars().next()?))
        } else if let Some(text) = part("raw")
            .map(str::to_owned)
            .or(part("double").or(part("single")).map(read))
        {
            Token::Literal(Value::Text(
                text.chars().filter(|&own| is_allowed(own)).collect(),
            ))
        } else {
            Token::Mark(found.get_match().as_str())
        })
    };
    let pattern = &PATTERNS[usize::from(is_python)][usize::from(with_comments)];
    pattern.captures_iter(code).filter_map(token).collect()
}

fn number_in(written: &str) -> Option<Value> {
    let written = written.replace('_', "");
    if let Some(digits) = written.strip_prefix("0x") {
        let digits = digits.split(['u', 'i', 'L', 'l']).next()?;
        return i128::from_str_radix(digits, 16).ok().map(Value::Integer);
    }
    let digits = written
        .split(|own: char| own.is_alphabetic() && own != 'e')
        .next()?;
    (digits.parse().map(Value::Integer).ok()).or_else(|| digits.parse().map(Value::Float).ok())
}

fn unescaped(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w)|(.))").expect("a valid pattern")
    });
    let letter = |escape: &Captures| {
        let code = (1..4).find_map(|at| u32::from_str_radix(escape.get(at)?.as_str(), 16).ok());
        match escape.get(4).map(|own| own.as_str()) {
            Some("n") => "\n".to_owned(),
            Some("r") => "\r".to_owned(),
            Some("t") => "\t".to_owned(),
            Some("0") => String::new(),
            Some(own @ ("\\" | "\"" | "'")) => own.to_owned(),
            Some(_) => escape[0].to_owned(),
            None => String::from_iter(code.and_then(char::from_u32).filter(|&own| is_allowed(own))),
        }
    };
    ESCAPE.replace_all(text, letter).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literals(file: &str, code: &str) -> String {
        let tokens = of(file, code, false).into_iter();
        let shown = tokens.filter_map(|own| match own {
            Token::Literal(value) => Some(format!("{value:?} ")),
            _ => None,
        });
        shown.collect()
    }

    #[test]
    fn literals_are_read_as_their_language_means_them() {
        assert_eq!(
            literals(
                "a.rs",
                r###"f::<'a>("a\n", r"\n", r#"""#, b'\x41', 0xFFu8, 1_000usize, 2.5f32, v1) // 3"###
            ),
            r#"Text("a\n") Text("\\n") Text("\"") Character('A') Integer(255) Integer(1000) Float(2.5) "#
        );
        assert_eq!(
            literals("a.py", r"f('ab', r'\d') # 'c'"),
            r#"Text("ab") Text("\\d") "#
        );
    }
}
