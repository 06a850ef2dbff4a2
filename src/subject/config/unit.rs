//! A `[[unit]]`: its frames, and what is done with each.

use std::ops::Range;

use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use super::Reader;
use super::request::{RequestReader, WrittenRequest};
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::template::Piece;
use crate::domain::{template, text};
use crate::suites::covering::listing;
use crate::suites::model;
use crate::suites::model::{Frames, Language, Model, ModelError, Reading, Source, leftovers};

pub struct Unit {
    pub name: String,
    pub frames: Frames,
    pub action: Action,
    /// The action's place in `seed.toml`, for messages.
    pub place: String,
}

impl Unit {
    /// The positions of the parameters that its action names, ascending.
    pub fn used_parameters(&self) -> Vec<usize> {
        self.action
            .parameters()
            .into_iter()
            .sorted()
            .dedup()
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenUnit {
    pub name: String,
    model: Option<Spanned<String>>,
    table: Option<Spanned<String>>,
    language: Option<Spanned<String>>,
    call: Option<Spanned<String>>,
    command: Option<Spanned<Vec<String>>>,
    requests: Option<Spanned<Vec<Spanned<WrittenRequest>>>>,
}

impl Reader<'_> {
    pub(super) fn unit(&self, unit: &WrittenUnit, span: Range<usize>) -> Result<Unit> {
        let name = unit.name.clone();
        let (templates, action_span) = match (&unit.call, &unit.command, &unit.requests) {
            (Some(call), None, None) => (vec![call.get_ref().clone()], call.span()),
            (None, Some(command), None) if !command.get_ref().is_empty() => {
                (command.get_ref().clone(), command.span())
            }
            (None, None, Some(requests)) if !requests.get_ref().is_empty() => {
                let templates = requests
                    .get_ref()
                    .iter()
                    .flat_map(|request| request.get_ref().templates());
                (templates.collect(), requests.span())
            }
            _ => {
                return Err(self.error(
                    span,
                    format!("unit `{name}` needs either a `call` or a `command`, or `requests`"),
                ));
            }
        };
        let wanted: Vec<String> = templates
            .iter()
            .flat_map(|text| template::names(text))
            .collect();
        let frames = self.frames(unit, span, &wanted)?;
        let parameters: Vec<String> = frames.parameters.iter().map(|p| p.name.clone()).collect();
        let unknown = |typed: String| {
            let guess = text::suggestion(&typed, parameters.iter().map(String::as_str));
            let cause = format!(
                "the placeholder `{{{typed}}}` is not a parameter of unit `{name}`.{guess} Its parameters are: {}",
                parameters.join(", ")
            );
            self.error(action_span.clone(), cause)
        };
        let parse = |text: &str| match template::parse(text, &parameters).map_err(unknown)? {
            pieces if unit.command.is_none() && pieces.contains(&Piece::Binary) => {
                Err(unknown(template::BINARY.into()))
            }
            pieces => Ok(pieces),
        };
        let action = match (&unit.call, &unit.requests) {
            (Some(call), _) => Action::Call(parse(call.get_ref())?),
            (_, Some(requests)) => {
                let requests = requests.get_ref().iter().map(|request| {
                    let reader = RequestReader {
                        reader: self,
                        span: request.span(),
                        parse: &parse,
                        parameters: &frames.parameters,
                    };
                    reader.read(request.get_ref())
                });
                let requests: Vec<_> = requests.collect::<Result<_>>()?;
                if requests.last().is_some_and(|last| last.is_unobserved) {
                    let cause = "the last request is what a test is judged by; remove its `observe = false`";
                    return Err(self.error(action_span, cause));
                }
                Action::Requests(requests)
            }
            _ => Action::Command(
                templates
                    .iter()
                    .map(|word| parse(word))
                    .collect::<Result<_>>()?,
            ),
        };
        let place = self.place(action_span);
        let is_sheet = unit.table.is_some()
            || frames
                .source
                .as_ref()
                .is_some_and(|source| source.language == Language::AllPairs);
        if is_sheet {
            let warnings = unused(&templates, &parameters).map(|column| format!("{place}: unit `{name}` has no placeholder for the column `{column}`; remove it if it holds remarks"));
            self.warnings.borrow_mut().extend(warnings);
        }
        Ok(Unit {
            name,
            frames,
            action,
            place,
        })
    }

    fn frames(&self, unit: &WrittenUnit, span: Range<usize>, wanted: &[String]) -> Result<Frames> {
        let ((Some(file), None) | (None, Some(file))) = (&unit.model, &unit.table) else {
            return Err(self.error(
                span,
                format!("unit `{}` needs either a `model` or a `table`", unit.name),
            ));
        };
        let language = unit.language.as_ref();
        let language = language.map(|name| {
            name.get_ref()
                .parse()
                .map_err(|why: String| self.error(name.span(), why))
        });
        let (name, path) = (file.get_ref(), self.root.join(file.get_ref()));
        if !path.is_file() {
            return Err(self.error(
                file.span(),
                format!("there is no file `{name}` in the subject's folder"),
            ));
        }
        let text = text::read(&path, name)?;
        self.texts.borrow_mut().insert(name.clone(), text.clone());
        let frames = match unit.model {
            Some(_) => self.frames_of_model(name, &text, language.transpose()?, wanted),
            None => model::table(&text, wanted)
                .inspect(|table| self.warn(name, &leftovers::all(&leftovers::columns_of(table))))
                .and_then(|table| match self.scope {
                    Some(scope) => listing::check_table(&table, scope).map(|()| table),
                    None => Ok(table),
                }),
        };
        frames.map_err(|error| error.in_text(name, &text).into())
    }

    fn warn(&self, file: &str, warnings: &[ModelError]) {
        let located = warnings.iter().map(|warning| warning.located(file));
        self.warnings.borrow_mut().extend(located);
    }

    fn frames_of_model(
        &self,
        name: &str,
        text: &str,
        language: Option<Language>,
        wanted: &[String],
    ) -> std::result::Result<Frames, ModelError> {
        let model = Model::read(
            text,
            &Reading {
                language,
                wanted,
                file: name,
                ..Reading::default()
            },
        )?;
        self.warn(name, &model.warnings);
        let Some(scope) = self.scope else {
            return Ok(model.frames(Vec::new()));
        };
        let source = Source {
            text: text.to_owned(),
            language: model.language,
            wanted: wanted.to_vec(),
        };
        listing::frames(&model, source, scope)
    }
}

/// The parameters that none of the templates names.
fn unused<'p>(templates: &[String], parameters: &'p [String]) -> impl Iterator<Item = &'p String> {
    let pieces = templates
        .iter()
        .flat_map(|text| template::parse(text, parameters))
        .flatten();
    let used = pieces.filter_map(|piece| match piece {
        Piece::Value { parameter, .. } => Some(parameter),
        _ => None,
    });
    let used = Vec::from_iter(used);
    let all = parameters.iter().enumerate();
    all.filter(move |(at, _)| !used.contains(at))
        .map(|(_, name)| name)
}
