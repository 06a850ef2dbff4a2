//! `[server]`: how a web application is started and reset.

use std::ops::Range;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::request::{RequestReader, WrittenRequest, texts};
use super::{ConfigError, Reader};
use crate::domain::action::Request;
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
            words @ Value::Array(list) if !list.is_empty() && !list.iter().any(Value::is_table) => self.server_command(&texts(words), span).map(Reset::Command),
            table @ Value::Table(_) => {
                let request = table.clone().try_into().map_err(|why: toml::de::Error| self.error(span.clone(), why.message()))?;
                self.reset_request(&request, span).map(Reset::Request)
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

    fn reset_request(&self, written: &WrittenRequest, span: Range<usize>) -> Result<Request> {
        let parse = |text: &str| {
            let typed = match template::parse(text, &[PORT.to_owned()]) {
                Ok(pieces) if !pieces.contains(&Piece::Binary) => return Ok(pieces),
                Ok(_) => template::BINARY.to_owned(),
                Err(typed) => typed,
            };
            let cause = format!(
                "`reset` knows only `{{port}}`; for the text `{{{typed}}}`, write `{{{{{typed}}}}}`"
            );
            Err(self.error(span.clone(), cause))
        };
        let reader = RequestReader {
            reader: self,
            span: span.clone(),
            parse: &parse,
            parameters: &[],
        };
        reader.read(written)
    }
}
