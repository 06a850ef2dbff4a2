//! `seed.toml`: where faults go, the units to test, and how to compare their outputs.

mod output;
mod request;
mod unit;
mod web;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
pub use output::{Lcov, Output};
use output::{WrittenCoverage, WrittenOutput};
use serde::Deserialize;
use toml::Spanned;
pub use unit::Unit;
use unit::WrittenUnit;
use web::WrittenServer;
pub use web::{Reset, Server};

use crate::domain::action::Action;
use crate::domain::error::{Cause, Error, Result};
use crate::domain::text;
use crate::domain::text::Lines;
use crate::suites::covering::listing::Scope;

pub const FILE: &str = "seed.toml";

#[derive(Default)]
pub struct Config {
    /// None for every file that is compiled.
    pub sources: Option<GlobSet>,
    /// The globs of `sources` that start with `!`.
    pub excluded: GlobSet,
    /// Builds the subject, in place of its language's own build tool.
    pub build: Option<Vec<String>>,
    pub test: Option<TestCommand>,
    /// What the subject needs from outside its folder.
    pub copy: Vec<PathBuf>,
    pub units: Vec<Unit>,
    pub server: Option<Server>,
    pub output: Output,
    pub lcov: Option<Lcov>,
    /// Probable mistakes in the units' models.
    pub warnings: Vec<String>,
    /// The text of this file and of each model or table, by its name.
    pub texts: BTreeMap<String, String>,
}

impl Config {
    /// One command then runs many tests, so what each of them reaches cannot be known.
    pub fn has_junit(&self) -> bool {
        self.test.as_ref().is_some_and(|test| test.junit.is_some())
    }

    /// Whether `sources` lets a file have faults.
    pub fn admits(&self, file: &str) -> bool {
        let is_named = self
            .sources
            .as_ref()
            .is_none_or(|globs| globs.is_match(file));
        is_named && !self.excluded.is_match(file)
    }
}

/// A command that runs the subject's own tests.
pub struct TestCommand {
    pub words: Vec<String>,
    /// The JUnit XML files that it writes.
    pub junit: Option<Glob>,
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
    server: Option<Spanned<WrittenServer>>,
    coverage: Option<Spanned<WrittenCoverage>>,
    /// Flags, which the command line reads.
    #[serde(rename = "run")]
    _run: Option<toml::Table>,
}

/// Reads the settings of the subject in `root`; a subject need not have any. Without a `scope`,
/// models are read and checked, but their frames are not listed.
pub fn load(root: &Path, scope: Option<Scope>) -> Result<Config> {
    if !root.join(FILE).exists() {
        return Ok(Config::default());
    }
    let text = text::read_settings(&root.join(FILE), FILE)?;
    let reader = Reader {
        root,
        lines: Lines::new(&text),
        scope,
        warnings: RefCell::default(),
        texts: RefCell::new([(FILE.to_owned(), text.clone())].into()),
    };
    let written: Written =
        toml::from_str(&text).map_err(|error| text::toml_error(&error, FILE, &text))?;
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
    let web_unit = units
        .iter()
        .find(|unit| matches!(unit.action, Action::Requests(_)));
    let (sources, excluded) = reader.sources(written.sources.as_deref())?;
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
        sources,
        excluded,
        output: reader.output(&written.output)?,
        lcov: written
            .coverage
            .as_ref()
            .map(|coverage| reader.lcov(coverage, written.test.is_some()))
            .transpose()?,
        server: reader.server(written.server.as_ref(), web_unit.map(|unit| &*unit.place))?,
        units,
        warnings: reader.warnings.take(),
        texts: reader.texts.take(),
    })
}

/// Something wrong in `seed.toml`.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ConfigError {
    /// As `seed.toml:LINE`.
    pub place: String,
    pub cause: String,
}

impl Cause for ConfigError {}

struct Reader<'a> {
    root: &'a Path,
    lines: Lines<'a>,
    scope: Option<Scope>,
    warnings: RefCell<Vec<String>>,
    texts: RefCell<BTreeMap<String, String>>,
}

impl Reader<'_> {
    fn place(&self, span: Range<usize>) -> String {
        format!("{FILE}:{}", self.lines.number(span.start))
    }

    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> Error {
        ConfigError {
            place: self.place(span),
            cause: cause.to_string(),
        }
        .into()
    }

    fn glob(&self, pattern: &Spanned<String>) -> Result<Glob> {
        GlobBuilder::new(pattern.get_ref().trim_start_matches("./"))
            .literal_separator(true)
            .build()
            .map_err(|why| self.error(pattern.span(), why))
    }

    /// The files that are named, and those that are excluded. Exclusions alone leave the usual files.
    fn sources(&self, patterns: Option<&[Spanned<String>]>) -> Result<(Option<GlobSet>, GlobSet)> {
        let (mut named, mut excluded) = (Vec::new(), Vec::new());
        for pattern in patterns.into_iter().flatten() {
            match pattern
                .get_ref()
                .strip_prefix('!')
                .map(|glob| glob.trim_end_matches('/'))
            {
                // A folder stands for the files under it.
                Some(glob) => excluded.extend(
                    [glob.to_owned(), format!("{glob}/**")]
                        .map(|glob| Spanned::new(pattern.span(), glob)),
                ),
                None => named.push(pattern.clone()),
            }
        }
        let names_files = patterns.is_some() && (excluded.is_empty() || !named.is_empty());
        let named = names_files.then(|| self.globs(&named)).transpose()?;
        Ok((named, self.globs(&excluded)?))
    }

    fn globs(&self, patterns: &[Spanned<String>]) -> Result<GlobSet> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(self.glob(pattern)?);
        }
        set.build().map_err(|why| self.error(0..0, why))
    }

    fn words(&self, command: &Spanned<Vec<String>>) -> Result<Vec<String>> {
        if command.get_ref().is_empty() {
            Err(self.error(command.span(), "this command is empty; name a program"))
        } else {
            Ok(command.get_ref().clone())
        }
    }

    fn existing(&self, name: &Spanned<String>) -> Result<PathBuf> {
        let path = super::tree::resolved(&self.root.join(name.get_ref()));
        if path.exists() {
            Ok(path)
        } else {
            Err(self.error(
                name.span(),
                format!("there is no {} to copy", path.display()),
            ))
        }
    }

    fn test_command(&self, written: &Written) -> Result<Option<TestCommand>> {
        match (&written.test, &written.junit) {
            (None, None) => Ok(None),
            (None, Some(junit)) => Err(self.error(junit.span(), "`junit` names what `test` writes; add a `test` command")),
            (Some(test), _) if !written.unit.is_empty() => {
                Err(self.error(test.span(), "tests come from either `test` or `[[unit]]`, not both; remove one"))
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
}
