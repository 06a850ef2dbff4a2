//! The kinds to which the `subtypes` criterion reduces a hidden input's value.

use regex::bytes::Regex;

/// The user's own kinds, each a pattern of the whole value. The first that fits holds.
#[derive(Clone, Default)]
pub struct Subtypes {
    patterns: Vec<String>,
    compiled: Vec<Regex>,
}

impl Subtypes {
    pub fn add(&mut self, pattern: &str) -> Result<(), regex::Error> {
        // It is compiled without the anchors first, so that an error shows only what the user
        // typed.
        Regex::new(pattern)?;
        self.compiled.push(Regex::new(&format!("^(?:{pattern})$"))?);
        self.patterns.push(pattern.to_owned());
        Ok(())
    }

    pub fn of_patterns(patterns: &[String]) -> Result<Subtypes, regex::Error> {
        let mut subtypes = Subtypes::default();
        patterns
            .iter()
            .try_for_each(|pattern| subtypes.add(pattern))?;
        Ok(subtypes)
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The number of the value's kind: equal for two values exactly if they are of one kind.
    pub(super) fn number(&self, value: Option<&[u8]>) -> usize {
        let own =
            value.and_then(|value| self.compiled.iter().position(|kind| kind.is_match(value)));
        own.map_or_else(
            || Subtype::of(value) as usize,
            |own| Subtype::Null as usize + 1 + own,
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Subtype {
    Positive,
    Negative,
    Zero,
    String,
    Empty,
    Null,
}

impl Subtype {
    fn of(value: Option<&[u8]>) -> Self {
        match value {
            None => Self::Null,
            Some([]) => Self::Empty,
            Some(value) => Self::of_number(value).unwrap_or(Self::String),
        }
    }

    /// The sign is read from the digits, since a float would take `inf` for a
    /// number and `1e-999` for zero.
    fn of_number(value: &[u8]) -> Option<Self> {
        let text = str::from_utf8(value).ok()?;
        text.parse::<f64>().ok()?;
        let mantissa = text.split(['e', 'E']).next()?;
        let largest_digit = mantissa.bytes().filter(u8::is_ascii_digit).max()?;
        Some(match largest_digit {
            b'0' => Self::Zero,
            _ if text.starts_with('-') => Self::Negative,
            _ => Self::Positive,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_number_only_if_all_of_it_is_a_decimal() {
        for (subtype, values) in [
            (Subtype::Positive, ["7", "+.5", "1e-999", "1e999"]),
            (Subtype::Negative, ["-7", "-0.01", "-2E3", "-007"]),
            (Subtype::Zero, ["0", "-0", "0.00", "0e5"]),
            (Subtype::String, ["inf", "NaN", "7px", " "]),
        ] {
            for value in values {
                assert_eq!(Subtype::of(Some(value.as_bytes())), subtype, "{value}");
            }
        }
    }
}
