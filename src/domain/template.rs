//! The `{placeholders}` in a unit's call, command or requests.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The placeholder for the subject's own executable.
pub const BINARY: &str = "bin";

/// Part of the stored format of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// `as_type` settles the type where a generic parameter leaves it open: `{name as &str}`.
    Value {
        parameter: usize,
        as_type: Option<String>,
    },
    Binary,
}

/// `{{name}}`, or `{name}` with no blank just inside the braces, which Rust's own blocks have.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{(?<escaped>\{[^{}]*\})\}|\{(?<name>[^{}\s](?:[^{}]*?[^{}\s])??)(?: as (?<type>[^{}]+))?\}")
        .expect("a valid pattern")
});

/// The names in braces, known or not.
pub fn names(template: &str) -> impl Iterator<Item = String> {
    let found = PLACEHOLDER.captures_iter(template);
    found.filter_map(|found| Some(found.name("name")?.as_str().to_owned()))
}

/// Fails with the first name that is not a parameter's.
pub fn parse(template: &str, parameters: &[String]) -> Result<Vec<Piece>, String> {
    let position = |name: &str| {
        let exact = parameters.iter().position(|known| known == name);
        exact.or_else(|| {
            parameters
                .iter()
                .position(|known| known.to_lowercase() == name.to_lowercase())
        })
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for found in PLACEHOLDER.captures_iter(template) {
        let whole = found.get_match();
        let inside = &template[whole.start() + 1..whole.end() - 1];
        let value = |parameter, as_type: Option<regex::Match>| Piece::Value {
            parameter,
            as_type: as_type.map(|text| text.as_str().to_owned()),
        };
        let piece = match found.name("name").map(|name| name.as_str()) {
            None => Piece::Text(inside.to_owned()),
            Some(_) if let Some(parameter) = position(inside) => value(parameter, None),
            Some(name) if let Some(parameter) = position(name) => {
                value(parameter, found.name("type"))
            }
            Some(BINARY) => Piece::Binary,
            Some(name)
                if name
                    .chars()
                    .all(|c| c.is_alphanumeric() || " _-".contains(c)) =>
            {
                return Err(name.to_owned());
            }
            // Code or JSON: `Point {x: 1}`.
            Some(_) => continue,
        };
        pieces.extend([Piece::Text(template[done..whole.start()].to_owned()), piece]);
        done = whole.end();
    }
    pieces.push(Piece::Text(template[done..].to_owned()));
    pieces.retain(|piece| *piece != Piece::Text(String::new()));
    Ok(pieces)
}

/// The positions of the parameters that it names.
pub fn parameters(pieces: &[Piece]) -> impl Iterator<Item = usize> {
    pieces.iter().filter_map(|piece| match piece {
        Piece::Value { parameter, .. } => Some(*parameter),
        _ => None,
    })
}

/// Whether any word of a command has a parameter's placeholder.
pub fn has_values(words: &[Vec<Piece>]) -> bool {
    words
        .iter()
        .flatten()
        .any(|piece| matches!(piece, Piece::Value { .. }))
}

/// The text, with `values` for the parameters and `binary` for the subject's own executable.
pub fn fill(pieces: &[Piece], values: &[&str], binary: &str) -> String {
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text,
        Piece::Value { parameter, .. } => values[*parameter],
        Piece::Binary => binary,
    });
    texts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(template: &str) -> Result<String, String> {
        let pieces = parse(template, &["age".into(), "Zone count".into()])?;
        let show = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Value { parameter, as_type } => {
                format!("<{parameter}{}>", as_type.unwrap_or_default())
            }
            Piece::Binary => "<bin>".into(),
        };
        Ok(pieces.into_iter().map(show).collect())
    }

    #[test]
    fn names_may_hold_blanks_differ_in_case_and_carry_a_type() {
        let template = "{bin} {age as u8} {zone count}";
        assert_eq!(shown(template).unwrap(), "<bin> <0u8> <1>");
    }

    #[test]
    fn other_braces_stay_text() {
        let template = "P {x: {age}} Q { age } R {y: 1} {{age}} {}";
        assert_eq!(
            shown(template).unwrap(),
            "P {x: <0>} Q { age } R {y: 1} {age} {}"
        );
    }

    #[test]
    fn a_mistyped_name_is_refused() {
        assert_eq!(shown("f({aeg})"), Err("aeg".into()));
    }
}
