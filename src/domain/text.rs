//! Text that people typed: decoding it, finding lines in it, and guessing at typos.

use std::borrow::Cow;
use std::fs;
use std::ops::Range;
use std::path::Path;

use super::error::{At, Cause, Error, Result};

#[derive(Debug, thiserror::Error)]
enum TextError {
    #[error("{file}:{line}: this is not UTF-8 text; save the file as UTF-8")]
    NotUtf8 { file: String, line: usize },
    #[error("{file}:{line}: {cause}\n    {text}")]
    Toml {
        file: String,
        line: usize,
        cause: String,
        text: String,
    },
}

impl Cause for TextError {}

/// Reads a settings or model file. `shown` is its name in messages.
pub fn read(path: &Path, shown: &str) -> Result<String> {
    let bytes = fs::read(path).at(shown)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        Err(not_utf8(&text, shown))
    } else {
        Ok(text.into_owned())
    }
}

/// As [`read`], with line feeds for the line ends, since TOML refuses a lone CR.
pub fn read_settings(path: &Path, shown: &str) -> Result<String> {
    Ok(read(path, shown)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads source code, every byte of which must be kept.
pub fn read_source(path: &Path, shown: &str) -> Result<String> {
    String::from_utf8(fs::read(path).at(shown)?)
        .map_err(|error| not_utf8(&String::from_utf8_lossy(error.as_bytes()), shown))
}

fn not_utf8(decoded: &str, shown: &str) -> Error {
    let at = decoded.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    let line = Lines::new(decoded).number(at);
    TextError::NotUtf8 {
        file: shown.to_owned(),
        line,
    }
    .into()
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// A sentence to append to a message about an unknown name; empty if nothing is near.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map_or_else(String::new, |name| format!(" Did you mean `{name}`?"))
}

/// A TOML file's error, with its line and a guess at any mistyped key.
pub fn toml_error(error: &toml::de::Error, file: &str, text: &str) -> Error {
    let lines = Lines::new(text);
    let number = lines.number(error.span().unwrap_or_default().start);
    let mut quoted = error.message().split('`').skip(1).step_by(2);
    let cause = match (error.message().starts_with("unknown field"), quoted.next()) {
        (true, Some(key)) => {
            let known: Vec<&str> = quoted.collect();
            let guess = suggestion(key, known.iter().copied());
            format!(
                "unknown key `{key}`.{guess} The keys here are: {}",
                known.join(", ")
            )
        }
        _ if error.message().contains("expected a sequence") => format!(
            "{}; write a list, with each word of a command apart: [\"make\", \"all\"]",
            error.message()
        ),
        _ if lines.text(number).contains(['“', '”', '‘', '’']) => {
            "this line has curly quotes; type straight ones".to_owned()
        }
        _ if lines.text(number).trim_start().starts_with("```") => {
            "this line is a Markdown code fence; remove it".to_owned()
        }
        _ if lines.text(number).contains('\u{a0}') => {
            "this line has a no-break space; type a plain one".to_owned()
        }
        _ => error.message().to_owned(),
    };
    TextError::Toml {
        file: file.to_owned(),
        line: number,
        cause,
        text: lines.text(number).trim().to_owned(),
    }
    .into()
}

/// A spreadsheet would run a cell that opens like a formula, so such a cell gets an apostrophe
/// first. So does one that has only apostrophes before that, which keeps the rule reversible.
pub fn as_cell(text: &str) -> Cow<'_, str> {
    if looks_like_a_formula(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Undoes [`as_cell`].
pub fn from_cell(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|text| looks_like_a_formula(text))
        .unwrap_or(cell)
}

fn looks_like_a_formula(text: &str) -> bool {
    let rest = text.trim_start_matches('\'');
    rest.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !rest.parse::<f64>().is_ok_and(f64::is_finite)
}

/// `1 test`, `4,102 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(count as u64))
}

/// The first `most` of `items`, joined by commas; the list trails off if there are more.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items: Vec<String> = items
        .into_iter()
        .take(most + 1)
        .map(|item| item.to_string())
        .collect();
    if let Some(surplus) = items.get_mut(most) {
        *surplus = "…".to_owned();
    }
    items.join(", ")
}

/// Maps byte offsets to lines, which are numbered from 1.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let rest = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = std::iter::once(first).chain(rest).collect();
        Lines { text, starts }
    }

    pub fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset).max(1)
    }

    /// The column of an offset, in characters from 1.
    pub fn column(&self, offset: usize) -> usize {
        let start = self.starts[self.number(offset) - 1];
        self.text[start..offset.max(start)].chars().count() + 1
    }

    /// The same in UTF-16 units, as JavaScript counts.
    pub fn utf16_column(&self, offset: usize) -> usize {
        let start = self.starts[self.number(offset) - 1];
        self.text[start..offset.max(start)].encode_utf16().count() + 1
    }

    /// The bytes of a line, less its line end.
    pub fn range(&self, number: usize) -> Range<usize> {
        let start = self.starts[number - 1];
        let end = self.starts.get(number).map_or(self.text.len(), |at| at - 1);
        start..start + self.text[start..end].trim_end_matches('\r').len()
    }

    pub fn text(&self, number: usize) -> &'a str {
        &self.text[self.range(number)]
    }
}

/// A TOML file that its owner has accepted already, so that there is nothing to report.
pub fn read_toml(path: &Path) -> toml::Table {
    let text = read_settings(path, "").unwrap_or_default();
    text.parse().unwrap_or_default()
}

/// Whether `name` labels totals. In lower case, `sum` and `total` are as likely to name a test.
pub fn is_total(name: &str) -> bool {
    let word = name.trim_end_matches(':').to_lowercase();
    name.starts_with(char::is_uppercase)
        && ["total", "totals", "grand total", "sum"].contains(&&*word)
}

/// A share as a percentage. It never rounds "nearly all" up to 100%, nor "a few" down to 0%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        nearly if nearly > 99.9 && nearly < 100.0 => ">99.9%".to_owned(),
        barely if barely > 0.0 && barely < 0.1 => "<0.1%".to_owned(),
        other => format!("{other:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_leave_out_the_bom_and_line_ends() {
        let text = "\u{feff}é = 1;\r\nnext";
        let lines = Lines::new(text);
        assert_eq!((lines.text(1), lines.text(2)), ("é = 1;", "next"));
        let one = text.find('1').unwrap();
        assert_eq!((lines.number(one), lines.column(one)), (1, 5));
    }

    #[test]
    fn formulas_become_text_and_negative_numbers_stay_numbers() {
        let texts = [
            "=1+1", "-x", "@a", "'=b", "-inf", "-8", "-2.5e3", "'a'", "y = x",
        ];
        let cells = [
            "'=1+1", "'-x", "'@a", "''=b", "'-inf", "-8", "-2.5e3", "'a'", "y = x",
        ];
        assert_eq!(texts.map(as_cell), cells);
        assert_eq!(cells.map(from_cell), texts);
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(nearest("TerpClac", ["terpcalc", "x"]), Some("terpcalc"));
        assert_eq!(nearest("zzz", ["terpcalc"]), None);
    }
}
