//! A request of a web unit, or the one that resets its server.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use toml::Value;
use ureq::http::HeaderName;

use super::Reader;
use crate::domain::action::{Fields, Name, Request};
use crate::domain::error::{Error, Result};
use crate::domain::json::{Json, JsonType};
use crate::domain::template::{self, Piece};
use crate::domain::text;
use crate::suites::model::Parameter;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

type Table = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenRequest {
    method: Option<String>,
    path: String,
    query: Table,
    form: Table,
    json: Option<Value>,
    headers: Table,
    keep_hidden: bool,
    observe: Option<bool>,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("`{method}` is not a method; use one of {}", METHODS.join(", "))]
    UnknownMethod { method: String },
    #[error("a request's `path` starts with `/`; it always goes to the server that seed starts")]
    NotAPath,
    #[error("a {method} request has no body; use `query`, or method = \"POST\"")]
    NeedlessBody { method: String },
    #[error("a request has one body; keep `form` or `json`")]
    TwoBodies,
    #[error("`{name}` cannot be a header's name")]
    BadHeader { name: String },
    #[error("a request has one `Host` header; remove the others")]
    TwoHosts,
    #[error(
        "`{name}` holds a table, which only `json` can send. Quote a name with dots or brackets, as in \"{name}.id\" = 1 or \"{name}[id]\" = 1"
    )]
    TableInField { name: String },
    #[error("`json` is a table or a list, as in json = {{ id = 1 }}, and not in quotes")]
    NotADocument,
    #[error("`keep_hidden` adds fields, so `json` must be a table")]
    HiddenInList,
    #[error("JSON has no number `{number}`")]
    NotFinite { number: f64 },
    #[error("`{typed}` is not a type in `json`; use `number`, `boolean`, `json` or `string`")]
    UnknownType { typed: String },
}

impl WrittenRequest {
    /// Every text that may hold a placeholder.
    pub fn templates(&self) -> Vec<String> {
        let fields = self.query.iter().chain(&self.form).chain(&self.headers);
        let fields = fields.flat_map(|(name, value)| [vec![name.clone()], texts(value)]);
        let json = self.json.iter().map(texts);
        let all = fields.chain(json).flatten();
        all.chain([self.path.clone()]).collect()
    }
}

/// The names and values in a value, however deep.
pub(super) fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(values) => values.iter().flat_map(texts).collect(),
        Value::Table(table) => {
            let values = table.values().flat_map(texts);
            table.keys().cloned().chain(values).collect()
        }
        other => vec![other.to_string()],
    }
}

fn has_table(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(has_table),
        other => other.is_table(),
    }
}

pub(super) struct RequestReader<'a> {
    pub reader: &'a Reader<'a>,
    pub span: Range<usize>,
    pub parse: &'a dyn Fn(&str) -> Result<Vec<Piece>>,
    /// Those whose values are known.
    pub parameters: &'a [Parameter],
}

impl RequestReader<'_> {
    pub fn read(&self, written: &WrittenRequest) -> Result<Request> {
        let has_body = !written.form.is_empty() || written.json.is_some();
        let usual = if has_body { "POST" } else { "GET" };
        let method = written.method.as_deref().unwrap_or(usual);
        let method = method.trim().to_uppercase();
        let mistake = match &written.json {
            _ if !METHODS.contains(&method.as_str()) => Mistake::UnknownMethod { method },
            _ if !written.path.starts_with('/') => Mistake::NotAPath,
            _ if has_body && !Request::has_body(&method) => Mistake::NeedlessBody { method },
            Some(_) if !written.form.is_empty() => Mistake::TwoBodies,
            Some(Value::Array(_)) if written.keep_hidden => Mistake::HiddenInList,
            Some(json) if !json.is_table() && !json.is_array() => Mistake::NotADocument,
            json => {
                return Ok(Request {
                    method,
                    path: (self.parse)(&written.path)?,
                    query: self.fields(&written.query)?,
                    form: self.fields(&written.form)?,
                    flat_json: Fields::new(),
                    json: json.as_ref().map(|json| self.json(json)).transpose()?,
                    headers: self.headers(&written.headers)?,
                    keep_hidden: written.keep_hidden,
                    is_unobserved: written.observe == Some(false),
                });
            }
        };
        Err(self.error(mistake))
    }

    fn error(&self, mistake: Mistake) -> Error {
        self.reader.error(self.span.clone(), mistake)
    }

    fn warn(&self, warning: &str) {
        let place = self.reader.place(self.span.clone());
        let mut warnings = self.reader.warnings.borrow_mut();
        warnings.push(format!("{place}: {warning}"));
    }

    /// A list gives its name once for each value.
    fn fields(&self, table: &Table) -> Result<Fields> {
        let mut fields = Fields::new();
        for (name, value) in table {
            if has_table(value) {
                return Err(self.error(Mistake::TableInField { name: name.clone() }));
            }
            for text in texts(value) {
                fields.push((Name::new((self.parse)(name)?), (self.parse)(&text)?));
            }
        }
        Ok(fields)
    }

    fn headers(&self, table: &Table) -> Result<Fields> {
        let mut hosts = 0;
        for (name, value) in table {
            let pieces = (self.parse)(name)?;
            let width = template::parameters(&pieces).max().map_or(0, |at| at + 1);
            let example = template::fill(&pieces, &vec!["x"; width], "");
            let header = HeaderName::try_from(example)
                .map_err(|_| self.error(Mistake::BadHeader { name: name.clone() }))?;
            match header.as_str() {
                "host" => hosts += texts(value).len(),
                "content-length" => self.warn("`Content-Length` is ignored; seed sends the body's"),
                _ => {}
            }
        }
        if hosts > 1 {
            return Err(self.error(Mistake::TwoHosts));
        }
        self.fields(table)
    }

    fn json(&self, written: &Value) -> Result<Json> {
        Ok(match written {
            Value::String(text) => self.json_string((self.parse)(text)?)?,
            Value::Datetime(date) => Json::Text(vec![Piece::Text(date.to_string())]),
            &Value::Float(number) if !number.is_finite() => {
                return Err(self.error(Mistake::NotFinite { number }));
            }
            Value::Float(_) | Value::Integer(_) | Value::Boolean(_) => {
                Json::Literal(written.to_string())
            }
            Value::Array(items) => {
                Json::List(items.iter().map(|item| self.json(item)).try_collect()?)
            }
            Value::Table(table) => {
                let field =
                    |(name, value): (&String, _)| Ok(((self.parse)(name)?, self.json(value)?));
                Json::Table(table.iter().map(field).collect::<Result<_>>()?)
            }
        })
    }

    /// A string, unless it is just a placeholder with a type. The types of a `call` are taken too.
    fn json_string(&self, pieces: Vec<Piece>) -> Result<Json> {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(number|int|integer|float|[iuf]\d+|[iu]size)$").expect("a valid pattern")
        });
        let [
            Piece::Value {
                parameter,
                as_type: Some(typed),
            },
        ] = &pieces[..]
        else {
            return Ok(Json::Text(pieces));
        };
        let as_type = match &*typed.trim().to_lowercase() {
            "string" | "&str" => return Ok(Json::Text(pieces)),
            "boolean" | "bool" => JsonType::Boolean,
            "json" => JsonType::Any,
            name if NUMBER.is_match(name) => JsonType::Number,
            _ => {
                return Err(self.error(Mistake::UnknownType {
                    typed: typed.clone(),
                }));
            }
        };
        if let Some(Parameter { name, values, .. }) = self.parameters.get(*parameter) {
            let others = values
                .iter()
                .filter(|value| as_type.literal(value).is_none());
            let others = text::listed(others.map(|value| format!("{value:?}")), 5);
            if !others.is_empty() {
                self.warn(&format!(
                    "`{{{name} as {typed}}}` sends these as strings, since they are not of that type: {others}"
                ));
            }
        }
        let parameter = *parameter;
        Ok(Json::Typed { parameter, as_type })
    }
}
