//! The template of a request's JSON body. Part of the stored format of a run.

use itertools::Itertools;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::template::{self, Piece};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Json {
    /// A number or a Boolean, as it is sent.
    Literal(String),
    Text(Vec<Piece>),
    /// A placeholder that names a type, as in `"{age as number}"`.
    Typed {
        parameter: usize,
        as_type: JsonType,
    },
    List(Vec<Json>),
    Table(Vec<(Vec<Piece>, Json)>),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum JsonType {
    Number,
    Boolean,
    Any,
}

impl JsonType {
    /// None if `value` is not one whole JSON value of this type, so that none can add a field.
    pub fn literal(self, value: &str) -> Option<String> {
        let value = value.trim();
        let literal = match self {
            _ if value.is_empty() => Some("null".to_owned()),
            // Spreadsheets write `TRUE`.
            JsonType::Boolean => Some(value.to_lowercase().parse::<bool>().ok()?.to_string()),
            JsonType::Number if !value.starts_with(|c| matches!(c, '-' | '0'..='9')) => None,
            JsonType::Number | JsonType::Any => Some(value.to_owned()),
        };
        literal.filter(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
    }
}

impl Json {
    /// The body's text, with `values` for the parameters.
    pub fn fill(&self, values: &[&str]) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let text = |pieces| quoted(&template::fill(pieces, values, ""));
        match self {
            Json::Literal(literal) => literal.clone(),
            Json::Text(pieces) => text(pieces),
            Json::Typed { parameter, as_type } => as_type
                .literal(values[*parameter])
                .unwrap_or_else(|| quoted(values[*parameter])),
            Json::List(items) => {
                let mut items = items.iter().map(|item| item.fill(values));
                format!("[{}]", items.join(","))
            }
            Json::Table(fields) => {
                let mut fields = fields
                    .iter()
                    .map(|(name, value)| format!("{}:{}", text(name), value.fill(values)));
                format!("{{{}}}", fields.join(","))
            }
        }
    }

    /// The positions of the parameters that it names.
    pub fn parameters(&self) -> Vec<usize> {
        match self {
            Json::Literal(_) => Vec::new(),
            Json::Text(pieces) => template::parameters(pieces).collect(),
            Json::Typed { parameter, .. } => vec![*parameter],
            Json::List(items) => items.iter().flat_map(Json::parameters).collect(),
            Json::Table(fields) => fields
                .iter()
                .flat_map(|(name, value)| template::parameters(name).chain(value.parameters()))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_is_not_of_its_type_is_a_string() {
        let big = "123456789012345678901234567890";
        for (as_type, value, sent) in [
            (JsonType::Number, "-1.50e3", "-1.50e3"),
            (JsonType::Number, big, big),
            (JsonType::Number, "", "null"),
            (JsonType::Number, "007", r#""007""#),
            (JsonType::Number, "true", r#""true""#),
            (JsonType::Number, r#"1,"a":2"#, r#""1,\"a\":2""#),
            (JsonType::Boolean, "TRUE", "true"),
            (JsonType::Boolean, "1", r#""1""#),
            (JsonType::Any, "[1, null]", "[1, null]"),
            (JsonType::Any, "1]", r#""1]""#),
        ] {
            let parameter = 0;
            assert_eq!(Json::Typed { parameter, as_type }.fill(&[value]), sent);
        }
    }
}
