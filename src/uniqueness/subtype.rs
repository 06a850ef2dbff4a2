//! The kinds to which the `subtypes` criterion reduces a hidden input's value.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subtype {
    Positive,
    Negative,
    Zero,
    String,
    Empty,
    Null,
}

impl Subtype {
    pub fn of(value: Option<&[u8]>) -> Self {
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
