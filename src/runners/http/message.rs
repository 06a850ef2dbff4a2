//! A request as it is sent, with a test's values encoded for their places.

use encoding_rs::{Encoding, UTF_8};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::form_urlencoded;

use super::form::{self, Page};
use crate::domain::action::{Request, filled};
use crate::domain::json::Json;
use crate::domain::template::{self, Piece};

/// What is encoded in a value that goes into a path, and in the path as it was typed.
const IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
const IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'`')
    .add(b'#');

pub struct Message {
    pub method: String,
    /// The path and query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

impl Message {
    /// `last` is the page that the browser shows, and `origin` is its server's.
    pub fn new(request: &Request, values: &[&str], origin: &str, last: &Page) -> Message {
        let in_path = |piece: &Piece| {
            let text = template::fill(std::slice::from_ref(piece), values, "");
            let is_typed = matches!(piece, Piece::Text(_));
            utf8_percent_encode(&text, if is_typed { IN_PATH } else { IN_VALUE }).to_string()
        };
        let mut target: String = request.path.iter().map(in_path).collect();
        let mut headers = header_map(filled(&request.headers, values));
        let has_body = Request::has_body(&request.method);
        let [mut query, mut fields] =
            [&request.query, &request.form].map(|own| filled(own, values));

        // Reading the page is slow, and makes no difference to ASCII.
        let is_ascii = |(name, value): &(String, String)| name.is_ascii() && value.is_ascii();
        let needs_form = request.keep_hidden || !query.iter().chain(&fields).all(is_ascii);
        let form = needs_form.then(|| last.form_for(&format!("{origin}{target}")));
        let form = form
            .flatten()
            .filter(|form| request.keep_hidden || form.is_aimed);
        let encoding = form.as_ref().map_or(UTF_8, |form| form.encoding);
        let hidden = form.filter(|_| request.keep_hidden).map(|form| form.hidden);
        let mut hidden = hidden.unwrap_or_default();

        let (content_type, body) = if let Some(json) = &request.json {
            ("application/json", json_with(json, hidden, values))
        } else {
            let own = if has_body { &mut fields } else { &mut query };
            hidden.retain(|(name, _)| own.iter().all(|(given, _)| given != name));
            own.append(&mut hidden);
            let stated = headers.get(header::CONTENT_TYPE);
            let stated = stated.and_then(|value| form::charset(value.as_bytes()));
            let body = url_encoded(&fields, stated.unwrap_or(encoding));
            ("application/x-www-form-urlencoded", body)
        };
        if !query.is_empty() {
            target.push(if target.contains('?') { '&' } else { '?' });
            target += &url_encoded(&query, encoding);
        }
        // Simple servers hang up after each answer without saying so; a kept connection would race with that.
        let defaults = [(header::CONNECTION, "close")]
            .into_iter()
            .chain(has_body.then_some((header::CONTENT_TYPE, content_type)));
        for (name, value) in defaults {
            headers
                .entry(name)
                .or_insert(HeaderValue::from_static(value));
        }
        Message {
            method: request.method.clone(),
            target,
            headers,
            body: has_body.then_some(body),
        }
    }

    /// As it is sent after no page, and so without hidden inputs.
    pub fn first(request: &Request, values: &[&str]) -> Message {
        let blank = Page {
            address: "",
            content_type: &[],
            bytes: &[],
        };
        Message::new(request, values, "", &blank)
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// As in the Fetch standard's "HTTP-redirect fetch".
    pub fn redirect(&mut self, status: u16, target: String) {
        self.target = target;
        let becomes_get = match status {
            301 | 302 => self.method == "POST",
            303 => !matches!(&*self.method, "GET" | "HEAD"),
            _ => false,
        };
        if becomes_get {
            (self.method, self.body) = ("GET".into(), None);
            for name in [
                header::CONTENT_ENCODING,
                header::CONTENT_LANGUAGE,
                header::CONTENT_LOCATION,
                header::CONTENT_TYPE,
                header::TRANSFER_ENCODING,
            ] {
                self.headers.remove(name);
            }
        }
    }
}

/// A character that cannot stand in its place is percent-encoded. An empty name leaves its header out.
fn header_map(headers: Vec<(String, String)>) -> HeaderMap {
    let encoded = |text: &str, is_allowed: &dyn Fn(char) -> bool| -> String {
        let each = text.chars().map(|c| {
            if is_allowed(c) {
                c.to_string()
            } else {
                utf8_percent_encode(&c.to_string(), NON_ALPHANUMERIC).to_string()
            }
        });
        each.collect()
    };
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = encoded(&name, &|c| HeaderName::try_from(c.to_string()).is_ok());
        let Ok(name) = HeaderName::try_from(name) else {
            continue;
        };
        // ureq sends only ASCII in these.
        let is_ascii = name == header::HOST || name == header::AUTHORIZATION;
        let is_allowed = |c: char| c == '\t' || !c.is_control() && (c.is_ascii() || !is_ascii);
        let value = HeaderValue::from_bytes(encoded(&value, &is_allowed).as_bytes());
        map.append(name, value.expect("controls are encoded"));
    }
    map.remove(header::CONTENT_LENGTH);
    map
}

/// The body's text, with the hidden inputs that it does not name as more strings.
fn json_with(json: &Json, mut hidden: Vec<(String, String)>, values: &[&str]) -> String {
    let Json::Table(own) = json else {
        return json.fill(values);
    };
    let names = Vec::from_iter(own.iter().map(|(name, _)| template::fill(name, values, "")));
    hidden.retain(|(name, _)| !names.contains(name));
    let text = |text| vec![Piece::Text(text)];
    let hidden = hidden.into_iter();
    let hidden = hidden.map(|(name, value)| (text(name), Json::Text(text(value))));
    Json::Table(own.iter().cloned().chain(hidden).collect()).fill(values)
}

fn url_encoded(fields: &[(String, String)], encoding: &'static Encoding) -> String {
    form_urlencoded::Serializer::new(String::new())
        .encoding_override(Some(&|text| encoding.encode(text).0))
        .extend_pairs(fields)
        .finish()
}
