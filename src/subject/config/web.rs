//! `[server]`, and the requests of a web unit.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{ConfigError, Reader};
use crate::domain::action::{Fields, Request};
use crate::domain::error::Result;
use crate::domain::template;
use crate::domain::template::Piece;

/// The one parameter of a server's commands.
const PORT: &str = "port";

pub struct Server {
    pub start: Vec<Vec<Piece>>,
    pub reset: Reset,
    pub place: String,
}

/// What is done before each test.
pub enum Reset {
    Restart,
    Command(Vec<Vec<Piece>>),
    Request(Request),
    /// The server keeps no state but what cookies lead to.
    Nothing,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenServer {
    start: Spanned<Vec<String>>,
    reset: Option<Spanned<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenRequest {
    method: Option<String>,
    path: String,
    query: BTreeMap<String, Value>,
    form: BTreeMap<String, Value>,
    json: BTreeMap<String, Value>,
    headers: BTreeMap<String, Value>,
    keep_hidden: bool,
}

impl WrittenRequest {
    pub fn templates(&self) -> impl Iterator<Item = String> {
        let fields = [&self.query, &self.form, &self.json, &self.headers];
        let values = fields
            .into_iter()
            .flat_map(BTreeMap::values)
            .flat_map(texts);
        values.chain([self.path.clone()])
    }
}

/// A list gives its name once for each value.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(values) => values.iter().flat_map(texts).collect(),
        other => vec![other.to_string()],
    }
}

impl Reader<'_> {
    /// `web_unit` is the place of a unit that sends requests, if there is one.
    pub(super) fn server(
        &self,
        written: Option<&Spanned<WrittenServer>>,
        web_unit: Option<&str>,
    ) -> Result<Option<Server>> {
        let WrittenServer { start, reset } = match (written, web_unit) {
            (None, None) => return Ok(None),
            (Some(written), Some(_)) => written.get_ref(),
            (Some(written), None) => {
                return Err(self.error(
                    written.span(),
                    "no unit uses this server; add a `[[unit]]` with `requests`",
                ));
            }
            (None, Some(place)) => {
                return Err(ConfigError { place: place.to_owned(), cause: "`requests` need a server; add `[server]` with a `start` command that listens on 127.0.0.1:{port}".into() }.into());
            }
        };
        let words = self.server_command(&self.words(start)?, start.span())?;
        if !template::has_values(&words) {
            return Err(self.error(
                start.span(),
                "`start` must name `{port}`, the free port on which the server is to listen",
            ));
        }
        Ok(Some(Server {
            start: words,
            reset: reset
                .as_ref()
                .map_or(Ok(Reset::Restart), |reset| self.reset(reset))?,
            place: self.place(start.span()),
        }))
    }

    fn reset(&self, written: &Spanned<Value>) -> Result<Reset> {
        let span = written.span();
        match written.get_ref() {
            Value::Boolean(false) => Ok(Reset::Nothing),
            words @ Value::Array(list) if !list.is_empty() => self.server_command(&texts(words), span).map(Reset::Command),
            table @ Value::Table(_) => {
                let request = table.clone().try_into().map_err(|why: toml::de::Error| self.error(span.clone(), why.message()))?;
                self.request(&request, span, &|text| Ok(vec![Piece::Text(text.to_owned())])).map(Reset::Request)
            }
            _ => Err(self.error(
                span,
                "`reset` is a command such as [\"./reset-db\"], a request such as { method = \"POST\", path = \"/reset\" }, or false",
            )),
        }
    }

    fn server_command(&self, words: &[String], span: Range<usize>) -> Result<Vec<Vec<Piece>>> {
        let unknown = |typed| {
            self.error(
                span.clone(),
                format!("a server's commands know `{{port}}` and `{{bin}}`, but not `{{{typed}}}`"),
            )
        };
        words
            .iter()
            .map(|word| template::parse(word, &[PORT.to_owned()]).map_err(unknown))
            .collect()
    }

    pub(super) fn request(
        &self,
        written: &WrittenRequest,
        span: Range<usize>,
        parse: &dyn Fn(&str) -> Result<Vec<Piece>>,
    ) -> Result<Request> {
        let has_body = !(written.form.is_empty() && written.json.is_empty());
        let usual = if has_body { "POST" } else { "GET" };
        let method = written
            .method
            .as_deref()
            .unwrap_or(usual)
            .trim()
            .to_uppercase();
        let methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
        let is_no_header = |name: &&String| ureq::http::HeaderName::try_from(*name).is_err();
        let mistake = if !methods.contains(&method.as_str()) {
            format!(
                "`{method}` is not a method; use one of {}",
                methods.join(", ")
            )
        } else if !written.path.starts_with('/') {
            "a request's `path` starts with `/`; it always goes to the server that seed starts"
                .to_owned()
        } else if has_body && !["POST", "PUT", "PATCH"].contains(&method.as_str()) {
            format!("a {method} request has no body; use `query`, or method = \"POST\"")
        } else if !written.form.is_empty() && !written.json.is_empty() {
            "a request has one body; keep `form` or `json`".to_owned()
        } else if let Some(name) = written.headers.keys().find(is_no_header) {
            format!("`{name}` cannot be a header's name")
        } else {
            let fields = |table: &BTreeMap<String, Value>| -> Result<Fields> {
                let pairs = table.iter().flat_map(|(name, value)| {
                    texts(value).into_iter().map(move |text| (name, text))
                });
                pairs
                    .map(|(name, text)| Ok((name.clone(), parse(&text)?)))
                    .collect()
            };
            return Ok(Request {
                method,
                path: parse(&written.path)?,
                query: fields(&written.query)?,
                form: fields(&written.form)?,
                json: fields(&written.json)?,
                headers: fields(&written.headers)?,
                keep_hidden: written.keep_hidden,
            });
        };
        Err(self.error(span, mistake))
    }
}
