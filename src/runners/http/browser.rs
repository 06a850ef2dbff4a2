//! Sends one test's requests to the server, as a browser with no history would.

use std::io::{ErrorKind, Read};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::{self, header};
use ureq::{Agent, Body};
use url::{Url, form_urlencoded};

use crate::domain::action::{Fields, Request};
use crate::domain::template;
use crate::domain::template::Piece;
use crate::judge::{Ending, OUTPUT_CAP, Observation};
use crate::os::LOOPBACK;
use crate::suites::uniqueness::markup;
use crate::suites::uniqueness::markup::Token;

/// As in browsers. A redirect after that many is taken as the response.
const MOST_REDIRECTS: usize = 20;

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

pub struct Browser {
    agent: Agent,
    port: u16,
    /// The last response; `earlier` holds those before it.
    pub seen: Observation,
}

/// Why a request got no whole answer.
#[derive(Clone, Copy, PartialEq)]
pub enum NoAnswer {
    NotListening,
    Broken,
}

struct Message {
    method: String,
    address: String,
    /// Its content type and its text.
    body: Option<(&'static str, String)>,
}

impl Browser {
    pub fn new(port: u16) -> Browser {
        let settings = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent("seed");
        Browser {
            agent: settings.build().new_agent(),
            port,
            seen: Observation::new(Ending::Normal),
        }
    }

    /// Follows redirects, on this server only.
    pub fn visit(&mut self, request: &Request, values: &[&str]) -> Result<(), NoAnswer> {
        let (mut message, headers) = (
            self.message(request, values),
            filled(&request.headers, values),
        );
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&message, &headers)?;
            let (status, next) = (
                response.status().as_u16(),
                self.redirect(&message, &response),
            );
            self.take(status, response.into_body())?;
            message = match next {
                None => break,
                Some(address) if matches!(status, 307 | 308) || message.method == "HEAD" => {
                    Message { address, ..message }
                }
                Some(address) => Message {
                    method: "GET".into(),
                    address,
                    body: None,
                },
            };
        }
        Ok(())
    }

    fn message(&self, request: &Request, values: &[&str]) -> Message {
        let in_path = |piece: &Piece| match piece {
            Piece::Text(text) => utf8_percent_encode(text, IN_PATH).to_string(),
            _ => utf8_percent_encode(
                &template::fill(std::slice::from_ref(piece), values, ""),
                IN_VALUE,
            )
            .to_string(),
        };
        let mut path: String = request.path.iter().map(in_path).collect();
        let has_body = matches!(request.method.as_str(), "POST" | "PUT" | "PATCH");
        let [mut query, mut form, json] =
            [&request.query, &request.form, &request.json].map(|fields| filled(fields, values));
        if request.keep_hidden {
            let (fields, mut hidden) = (
                if has_body { &mut form } else { &mut query },
                hidden_inputs(&self.seen.output, &path),
            );
            hidden.retain(|(name, _)| fields.iter().all(|(given, _)| given != name));
            fields.append(&mut hidden);
        }
        let encoded = |fields| {
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .finish()
        };
        if !query.is_empty() {
            path.push(if path.contains('?') { '&' } else { '?' });
            path += &encoded(query);
        }
        let body = if json.is_empty() {
            ("application/x-www-form-urlencoded", encoded(form))
        } else {
            (
                "application/json",
                serde_json::Value::from_iter(json).to_string(),
            )
        };
        Message {
            method: request.method.clone(),
            address: format!("http://{LOOPBACK}:{}{path}", self.port),
            body: has_body.then_some(body),
        }
    }

    fn send(
        &self,
        message: &Message,
        headers: &[(String, String)],
    ) -> Result<http::Response<Body>, NoAnswer> {
        // Simple servers hang up after each answer without saying so; a kept connection would race with that.
        let mut request = http::Request::builder()
            .method(&*message.method)
            .uri(&message.address)
            .header(header::CONNECTION, "close");
        for (name, value) in headers {
            request = request.header(name, utf8_percent_encode(value, CONTROLS).to_string());
        }
        let answer = match &message.body {
            Some((kind, body)) => request
                .header(header::CONTENT_TYPE, *kind)
                .body(body.as_str())
                .map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        match answer {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(ureq::Error::Io(error))) if error.kind() == ErrorKind::ConnectionRefused => {
                Err(NoAnswer::NotListening)
            }
            _ => Err(NoAnswer::Broken),
        }
    }

    fn redirect(&self, from: &Message, response: &http::Response<Body>) -> Option<String> {
        let location = response
            .headers()
            .get(header::LOCATION)
            .filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308))?;
        let to = Url::parse(&from.address)
            .ok()?
            .join(&String::from_utf8_lossy(location.as_bytes()))
            .ok()?;
        let is_here = to.scheme() == "http"
            && matches!(to.host_str()?, LOOPBACK | "localhost")
            && to.port() == Some(self.port);
        is_here.then(|| {
            format!(
                "http://{LOOPBACK}:{}{}",
                self.port,
                &to[url::Position::BeforePath..url::Position::AfterQuery]
            )
        })
    }

    fn take(&mut self, status: u16, body: Body) -> Result<(), NoAnswer> {
        self.seen.follow_with(Ending::Answered(status));
        body.into_reader()
            .take(OUTPUT_CAP as u64 + 1)
            .read_to_end(&mut self.seen.output)
            .map_err(|_| NoAnswer::Broken)?;
        if self.seen.output.len() > OUTPUT_CAP {
            (self.seen.ending, self.seen.output) = (Ending::Flooded, Vec::new());
        }
        Ok(())
    }
}

fn filled(fields: &Fields, values: &[&str]) -> Vec<(String, String)> {
    fields
        .iter()
        .map(|(name, value)| (name.clone(), template::fill(value, values, "")))
        .collect()
}

/// The hidden inputs of the page's first form that is sent to `path`; failing that, of its first that has any.
fn hidden_inputs(page: &[u8], path: &str) -> Vec<(String, String)> {
    let text =
        |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
    let mut forms = vec![(String::new(), Vec::new())];
    markup::tokenize(page, |token| match token {
        Token::Tag(tag) if tag.name == b"form" => {
            forms.push((text(tag.attribute(b"action")), Vec::new()))
        }
        Token::Tag(tag)
            if tag.name == b"input" && tag.is_hidden() && tag.attribute(b"name").is_some() =>
        {
            let last = forms.len() - 1;
            forms[last]
                .1
                .push((text(tag.attribute(b"name")), text(tag.attribute(b"value"))));
        }
        _ => {}
    });
    let target = |address: &str| {
        address
            .split('?')
            .next()
            .and_then(|path| path.rsplit('/').next())
            .map(str::to_owned)
    };
    forms.retain(|(_, inputs)| !inputs.is_empty());
    let aimed = forms
        .iter()
        .position(|(action, _)| target(action) == target(path));
    forms
        .into_iter()
        .nth(aimed.unwrap_or(0))
        .map(|(_, inputs)| inputs)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_inputs_come_from_the_form_that_is_sent() {
        let page = b"<form action=/logout><input type=hidden name=a value=1></form>
            <form action='save.php?x'><input type=HIDDEN name=b value='&amp;'><input name=c></form>";
        assert_eq!(
            hidden_inputs(page, "/app/save.php"),
            [("b".into(), "&".into())]
        );
        assert_eq!(hidden_inputs(page, "/other"), [("a".into(), "1".into())]);
    }
}
