//! Sends one test's requests to the server, as a browser with no history would.

use std::io::{ErrorKind, Read};

use percent_encoding::{CONTROLS, percent_encode};
use ureq::http::{self, HeaderValue, header};
use ureq::{Agent, Body};
use url::{Position, Url};

use super::cookies::Jar;
use super::form::Page;
use super::message::Message;
use crate::domain::action::Request;
use crate::judge::{Ending, OUTPUT_CAP, Observation};
use crate::os::LOOPBACK;

/// As in browsers. A redirect after that many is taken as the response.
const MOST_REDIRECTS: usize = 20;

pub struct Browser {
    agent: Agent,
    port: u16,
    cookies: Jar,
    /// The last response; `earlier` holds those before it.
    pub seen: Observation,
    /// The last response's address and `Content-Type`.
    address: String,
    content_type: Option<HeaderValue>,
    /// The last response is kept only for its forms, until the next comes.
    is_unobserved: bool,
}

/// Why a request got no whole answer.
#[derive(Clone, Copy, PartialEq)]
pub enum NoAnswer {
    NotListening,
    Broken,
}

impl Browser {
    pub fn new(port: u16) -> Browser {
        let settings = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(0)
            .user_agent("seed");
        Browser {
            agent: settings.build().new_agent(),
            port,
            cookies: Jar::default(),
            seen: Observation::new(Ending::Normal),
            address: String::new(),
            content_type: None,
            is_unobserved: false,
        }
    }

    /// Follows redirects, on this server only.
    pub fn visit(&mut self, request: &Request, values: &[&str]) -> Result<(), NoAnswer> {
        let origin = format!("http://{LOOPBACK}:{}", self.port);
        let last = Page {
            address: &self.address,
            content_type: self.content_type.as_ref().map_or(&[], |own| own.as_bytes()),
            bytes: &self.seen.output,
        };
        let mut message = Message::new(request, values, &origin, &last);
        // What the server believes its own address to be. Nothing is ever sent there.
        let alias = message.headers.get(header::HOST);
        let alias =
            alias.and_then(|host| Url::parse(&format!("http://{}", host.to_str().ok()?)).ok());
        let host = alias.as_ref().and_then(Url::host_str).unwrap_or(LOOPBACK);
        for _ in 0..=MOST_REDIRECTS {
            self.address = format!("{origin}{}", message.target);
            let (head, body) = self.send(&message)?.into_parts();
            for cookie in head.headers.get_all(header::SET_COOKIE) {
                self.cookies.store(cookie.as_bytes(), host, message.path());
            }
            self.content_type = head.headers.get(header::CONTENT_TYPE).cloned();
            if std::mem::replace(&mut self.is_unobserved, request.is_unobserved) {
                (self.seen.ending, self.seen.output) = (Ending::Normal, Vec::new());
            }
            self.take(head.status.as_u16(), body)?;
            match self.redirect(&head, alias.as_ref()) {
                Some(target) => message.redirect(head.status.as_u16(), target),
                None => break,
            }
        }
        Ok(())
    }

    fn send(&self, message: &Message) -> Result<http::Response<Body>, NoAnswer> {
        let mut request = http::Request::builder()
            .method(&*message.method)
            .uri(&self.address);
        let mut own_cookies = Vec::new();
        for (name, value) in &message.headers {
            if name == header::COOKIE {
                own_cookies.push(value.as_bytes());
            } else {
                request = request.header(name, value);
            }
        }
        let cookies = self.cookies.header(message.path(), &own_cookies);
        if !cookies.is_empty() {
            request = request.header(header::COOKIE, cookies);
        }
        let answer = match &message.body {
            Some(body) => request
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

    /// The path and query to which a response redirects, if they are on this server.
    fn redirect(&self, response: &http::response::Parts, alias: Option<&Url>) -> Option<String> {
        let location = response
            .headers
            .get(header::LOCATION)
            .filter(|_| matches!(response.status.as_u16(), 301..=303 | 307 | 308))?;
        let location = percent_encode(location.as_bytes(), CONTROLS).to_string();
        let to = Url::parse(&self.address).ok()?.join(&location).ok()?;
        let is_here = to.scheme() == "http"
            && matches!(to.host_str()?, LOOPBACK | "localhost")
            && to.port() == Some(self.port);
        (is_here || alias.is_some_and(|alias| alias.origin() == to.origin()))
            .then(|| to[Position::BeforePath..Position::AfterQuery].to_owned())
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
