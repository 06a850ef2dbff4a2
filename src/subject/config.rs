//! `seed.toml`: where faults go, the units to test, and how to compare their outputs.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::template::{self, Piece};
use crate::covering::listing::{self, Scope};
use crate::error::{Error, Result};
use crate::model::{self, Frames, Language, Model, ModelError, Reading, Source};
use crate::text::{self, Lines};

pub const FILE: &str = "seed.toml";

#[derive(Default)]
pub struct Config {
    /// None for every file that is compiled.
    pub sources: Option<GlobSet>,
    /// Builds the subject in cargo's place.
    pub build: Option<Vec<String>>,
    pub test: Option<TestCommand>,
    /// What the subject needs from outside its folder.
    pub copy: Vec<PathBuf>,
    pub units: Vec<Unit>,
    pub masks: Vec<Regex>,
    /// Probable slips in the units' models.
    pub warnings: Vec<String>,
}

/// A command that runs the subject's own tests.
pub struct TestCommand {
    pub words: Vec<String>,
    /// The JUnit XML files that it writes.
    pub junit: Option<Glob>,
}

pub struct Unit {
    pub name: String,
    pub frames: Frames,
    pub action: Action,
    /// The action's place in `seed.toml`, for messages.
    pub place: String,
}

/// Part of the stored format of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Call(Vec<Piece>),
    Command(Vec<Vec<Piece>>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    sources: Option<Vec<Spanned<String>>>,
    build: Option<Spanned<Vec<String>>>,
    test: Option<Spanned<Vec<String>>>,
    junit: Option<Spanned<String>>,
    #[serde(default)]
    copy: Vec<Spanned<String>>,
    #[serde(default)]
    unit: Vec<Spanned<WrittenUnit>>,
    #[serde(default)]
    output: WrittenOutput,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenUnit {
    name: String,
    model: Option<Spanned<String>>,
    table: Option<Spanned<String>>,
    language: Option<Spanned<String>>,
    call: Option<Spanned<String>>,
    command: Option<Spanned<Vec<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenOutput {
    #[serde(default)]
    masks: Vec<Spanned<String>>,
}

/// Reads the settings of the subject in `root`; a subject need not have any.
pub fn load(root: &Path, scope: Scope) -> Result<Config> {
    if !root.join(FILE).exists() {
        return Ok(Config::default());
    }
    let text = text::read(&root.join(FILE), FILE)?;
    let reader = Reader {
        root,
        lines: Lines::new(&text),
        scope,
        warnings: RefCell::default(),
    };
    let written: Written = toml::from_str(&text).map_err(|error| reader.syntax_error(&error))?;
    let mut units: Vec<Unit> = Vec::new();
    for unit in &written.unit {
        let name = &unit.get_ref().name;
        if units.iter().any(|earlier| earlier.name == *name) {
            return Err(reader.error(
                unit.span(),
                format!("two units are named `{name}`; rename one"),
            ));
        }
        units.push(reader.unit(unit.get_ref(), unit.span())?);
    }
    let mask = |mask: &Spanned<String>| {
        Regex::new(mask.get_ref())
            .map_err(|why| reader.error(mask.span(), format!("this mask is not valid: {why}")))
    };
    Ok(Config {
        build: written
            .build
            .as_ref()
            .map(|words| reader.words(words))
            .transpose()?,
        test: reader.test_command(&written)?,
        copy: written
            .copy
            .iter()
            .map(|name| reader.existing(name))
            .collect::<Result<_>>()?,
        sources: written
            .sources
            .map(|patterns| reader.globs(&patterns))
            .transpose()?,
        masks: written
            .output
            .masks
            .iter()
            .map(mask)
            .collect::<Result<_>>()?,
        units,
        warnings: reader.warnings.take(),
    })
}

struct Reader<'a> {
    root: &'a Path,
    lines: Lines<'a>,
    scope: Scope,
    warnings: RefCell<Vec<String>>,
}

impl Reader<'_> {
    fn place(&self, span: Range<usize>) -> String {
        format!("{FILE}:{}", self.lines.number(span.start))
    }

    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}: {cause}", self.place(span)))
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let line = self.lines.text(self.lines.number(span.start)).trim();
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let cause = match (error.message().starts_with("unknown field"), quoted.next()) {
            (true, Some(key)) => {
                let known: Vec<&str> = quoted.collect();
                let guess = text::suggestion(key, known.iter().copied());
                format!(
                    "unknown key `{key}`.{guess} The keys here are: {}",
                    known.join(", ")
                )
            }
            _ if error.message().contains("expected a sequence") => {
                format!(
                    "{}; write a list, with each word of a command apart: [\"make\", \"all\"]",
                    error.message()
                )
            }
            _ => error.message().to_owned(),
        };
        self.error(span, format!("{cause}\n    {line}"))
    }

    fn glob(&self, pattern: &Spanned<String>) -> Result<Glob> {
        GlobBuilder::new(pattern.get_ref().trim_start_matches("./"))
            .literal_separator(true)
            .build()
            .map_err(|why| self.error(pattern.span(), why))
    }

    fn globs(&self, patterns: &[Spanned<String>]) -> Result<GlobSet> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(self.glob(pattern)?);
        }
        set.build().map_err(|why| self.error(0..0, why))
    }

    fn words(&self, command: &Spanned<Vec<String>>) -> Result<Vec<String>> {
        match command.get_ref().is_empty() {
            true => Err(self.error(command.span(), "this command is empty; name a program")),
            false => Ok(command.get_ref().clone()),
        }
    }

    fn existing(&self, name: &Spanned<String>) -> Result<PathBuf> {
        let path = super::neighbours::resolved(&self.root.join(name.get_ref()));
        match path.exists() {
            true => Ok(path),
            false => Err(self.error(
                name.span(),
                format!("there is no {} to copy", path.display()),
            )),
        }
    }

    fn test_command(&self, written: &Written) -> Result<Option<TestCommand>> {
        match (&written.test, &written.junit) {
            (None, None) => Ok(None),
            (None, Some(junit)) => Err(self.error(junit.span(), "`junit` names what `test` writes; add a `test` command")),
            (Some(test), _) if !written.unit.is_empty() => {
                Err(self.error(test.span(), "the pool is either `test` or the units; keep one of them"))
            }
            (_, Some(junit)) if junit.get_ref().starts_with('/') || junit.get_ref().contains("..") => {
                Err(self.error(junit.span(), "tests run in copies of the subject, so `junit` must name files inside its folder"))
            }
            (Some(test), junit) => Ok(Some(TestCommand {
                words: self.words(test)?,
                junit: junit.as_ref().map(|junit| self.glob(junit)).transpose()?,
            })),
        }
    }

    fn unit(&self, unit: &WrittenUnit, span: Range<usize>) -> Result<Unit> {
        let name = unit.name.clone();
        let (templates, action_span) = match (&unit.call, &unit.command) {
            (Some(call), None) => (std::slice::from_ref(call.get_ref()), call.span()),
            (None, Some(command)) if !command.get_ref().is_empty() => {
                (&command.get_ref()[..], command.span())
            }
            _ => {
                return Err(self.error(
                    span,
                    format!("unit `{name}` needs either a `call` or a `command`"),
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
        let parse = |text: &String| template::parse(text, &parameters).map_err(unknown);
        let mut pieces = templates.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let action = match unit.call {
            Some(_) if pieces[0].contains(&Piece::Binary) => {
                return Err(unknown(template::BINARY.into()));
            }
            Some(_) => Action::Call(pieces.remove(0)),
            None => Action::Command(pieces),
        };
        let place = self.place(action_span);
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
        let frames = match unit.model {
            Some(_) => self.frames_of_model(name, &text, language.transpose()?, wanted),
            None => model::table(&text, wanted)
                .and_then(|table| listing::check_table(&table, self.scope).map(|()| table)),
        };
        frames.map_err(|error| Error::Input(error.illustrated(name, &text)))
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
                ..Reading::default()
            },
        )?;
        let warnings = model.warnings.iter().map(|warning| warning.located(name));
        self.warnings.borrow_mut().extend(warnings);
        let source = Source {
            text: text.to_owned(),
            language: model.language,
            wanted: wanted.to_vec(),
        };
        listing::frames(&model, source, self.scope)
    }
}
