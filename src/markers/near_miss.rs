//! Comments that were probably meant as markers, but are not spelt as one.

use std::path::Path;
use std::sync::LazyLock;
use std::{fmt, fs};

use regex::Regex;

use super::lexer::{self, Kind};
use super::read;
use crate::domain::error::{At, Result};
use crate::domain::text::Lines;

/// It is shown as a notice for the user.
pub struct NearMiss {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for NearMiss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}:{}: this comment looks like a fault marker, but is not spelt as one and is ignored; to make it one, write `/*FAULT01 code */` or `# FAULT01 code`",
            self.file, self.line
        )
    }
}

/// The near misses in `files` under `root`, in order. The files may be in any encoding.
pub fn near_misses(root: &Path, files: &[String]) -> Result<Vec<NearMiss>> {
    let mut found = Vec::new();
    for file in files {
        let bytes = fs::read(root.join(file)).at(file)?;
        let lines = lines_in(file, &encoding_rs::UTF_8.decode(&bytes).0);
        found.extend(lines.into_iter().map(|line| NearMiss {
            file: file.clone(),
            line,
        }));
    }
    Ok(found)
}

pub(super) fn lines_in(file: &str, text: &str) -> Vec<usize> {
    let text = &*lexer::with_line_feeds(file, text);
    let mut suspects = lexer::spans(file, text);
    suspects
        .retain(|span| span.kind != Kind::Literal && resembles_marker(&text[span.range.clone()]));
    if suspects.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(text);
    let markers = read::starts(file, text, &lines);
    let starts = suspects.iter().map(|span| span.range.start);
    starts
        .filter(|start| markers.binary_search(start).is_err())
        .map(|start| lines.number(start))
        .collect()
}

/// Whether a comment starts with something like `FAULT07`, and what follows is like code.
fn resembles_marker(comment: &str) -> bool {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^(?<word>[A-Za-z]{4,6})(?:(?<number>[ _\#-]?[0-9]+)\s*:*|\s*(?<colons>:+)|\s)";
        Regex::new(pattern).expect("a valid pattern")
    });
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^[\w$(!{}*+-].*[;{}]$|^[\w$.\[\]]+\s*[-+*/]?=|^[\w$.:!]+\(.*\)$|^(?:return|if|elif|while)\b.*[\d:<>=]";
        Regex::new(pattern).expect("a valid pattern")
    });
    let text = comment.trim_start_matches(|c: char| c.is_whitespace() || "/*#!".contains(c));
    let Some(label) = LABEL.captures(text) else {
        return false;
    };
    let rest = text[label.get_match().end()..]
        .trim_end_matches("*/")
        .trim();
    let (word, number) = (&label["word"], label.name("number"));
    let is_code = || CODE.is_match(rest.lines().next().unwrap_or_default().trim_end());
    match strsim::osa_distance(&word.to_uppercase(), "FAULT") {
        0 if word == "FAULT" && number.is_some_and(|number| !number.as_str().starts_with(' ')) => {
            true
        }
        0 => is_code(),
        // `FAULTS` and `VAULT` are words too, so a misspelling needs a marker's punctuation.
        1 => {
            (number.is_some() || label.name("colons").is_some_and(|colons| colons.len() > 1))
                && is_code()
        }
        _ => false,
    }
}
