//! `[output]` and `[coverage]`: how what a test leaves behind is read.

use std::collections::BTreeMap;

use globset::Glob;
use itertools::Itertools;
use regex::bytes::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::Reader;
use crate::domain::error::Result;
use crate::suites::uniqueness::Subtypes;

/// PHP prints an error as HTML in a page and as plain text in a log. Only an uncaught
/// exception's message runs over several lines.
const PHP: &str = concat!(
    r"(?:<b>|PHP |(?m:^))(?<kind>Warning|Notice|Deprecated|Strict Standards|Parse error|(?:Catchable |Recoverable )?[Ff]atal error)(?:</b>)?: ",
    r"(?: *Uncaught (?s-u:.)*?|(?-u:[^<\n])*?(?:<a (?-u:[^<\n])*</a>(?-u:[^<\n])*?)?) in (?:<b>)?(?<file>/(?-u:[^<\n:])+?|[^\s<]+)(?:</b>)? on line (?:<b>)?(?<line>\d+)",
);

/// The words of PDO, MySQL, PostgreSQL, SQLite and Oracle. They name no place in the program.
const SQL: &str = concat!(
    r"(?<kind>SQLSTATE\[\w+\]|You have an error in your SQL syntax|Unknown column|Duplicate entry|Column count doesn't match",
    r"|syntax error at or near|violates [a-z -]+ constraint|no such (?:table|column)|[A-Z ]+ constraint failed|unrecognized token|ORA-\d{5})(?-u:[^<\n])*",
);

#[derive(Default)]
pub struct Output {
    pub masks: Vec<Regex>,
    /// Each match is a real error, by its groups `kind`, `file` and `line`.
    pub errors: Vec<Regex>,
    /// Files in which to look for errors too.
    pub logs: Vec<Glob>,
    pub subtypes: Subtypes,
}

pub struct Lcov {
    /// It may hold [`Lcov::TEST`].
    pub file: String,
    /// Run after each test, to write the file.
    pub collect: Option<Vec<String>>,
    pub place: String,
}

impl Lcov {
    pub const TEST: &str = "{test}";
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenOutput {
    masks: Vec<Spanned<String>>,
    errors: Vec<Spanned<String>>,
    logs: Vec<Spanned<String>>,
    subtypes: BTreeMap<String, Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenCoverage {
    lcov: Spanned<String>,
    collect: Option<Spanned<Vec<String>>>,
}

impl Reader<'_> {
    pub(super) fn output(&self, written: &WrittenOutput) -> Result<Output> {
        let invalid = |written: &Spanned<String>, what: &str, why: regex::Error| {
            self.error(written.span(), format!("this {what} is not valid: {why}"))
        };
        let mask = |mask: &Spanned<String>| {
            Regex::new(mask.get_ref()).map_err(|why| invalid(mask, "mask", why))
        };
        let error = |error: &Spanned<String>| {
            let pattern = match error.get_ref().to_lowercase().as_str() {
                "php" => PHP,
                "sql" => SQL,
                _ => error.get_ref(),
            };
            Regex::new(pattern).map_err(|why| invalid(error, "pattern", why))
        };
        let mut subtypes = Subtypes::default();
        for pattern in written
            .subtypes
            .values()
            .sorted_by_key(|pattern| pattern.span().start)
        {
            subtypes
                .add(pattern.get_ref())
                .map_err(|why| invalid(pattern, "subtype", why))?;
        }
        Ok(Output {
            masks: written.masks.iter().map(mask).try_collect()?,
            errors: written
                .errors
                .iter()
                .sorted_by_key(|pattern| pattern.get_ref().eq_ignore_ascii_case("sql"))
                .map(error)
                .try_collect()?,
            logs: written
                .logs
                .iter()
                .map(|log| self.glob(log))
                .try_collect()?,
            subtypes,
        })
    }

    pub(super) fn lcov(
        &self,
        written: &Spanned<WrittenCoverage>,
        is_one_command: bool,
    ) -> Result<Lcov> {
        let WrittenCoverage { lcov, collect } = written.get_ref();
        let file = lcov.get_ref().clone();
        if file.starts_with('/') || file.contains("..") {
            return Err(self.error(
                lcov.span(),
                "tests run in copies of the subject, so `lcov` must name a file inside its folder",
            ));
        } else if is_one_command && !file.contains(Lcov::TEST) {
            return Err(self.error(lcov.span(), "`test` runs all tests at once, so each needs a file of its own: put `{test}` in the name"));
        }
        Ok(Lcov {
            file,
            collect: collect
                .as_ref()
                .map(|words| self.words(words))
                .transpose()?,
            place: self.place(lcov.span()),
        })
    }
}
