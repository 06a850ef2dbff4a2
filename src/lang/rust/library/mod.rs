//! A crate as `seed suggest` calls it, and the integration tests that it writes for it.

mod operations;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;

use super::MANIFEST;
use super::draft::Api;
use super::project::CargoProject;
use crate::domain::error::Result;
use crate::domain::template::Piece;
use crate::operators::survey::Cfg;
use crate::os::files;
use crate::subject::Subject;
use crate::suggest::{Library, Operation, Seen, Statement, Value};

const TABLE: &str = "seed-operations.rs";

pub struct Crate {
    /// With their closures as their ids, until the search asks for them.
    operations: Vec<Operation>,
    /// The file in which each of those has a line, after the first.
    table: PathBuf,
    /// The folder of its package, from the subject's.
    folder: PathBuf,
    /// Otherwise its manifest must list each integration test.
    finds_tests: bool,
}

impl Crate {
    /// The library of the package that holds the first of these files that is in one.
    pub fn around(
        project: &CargoProject,
        subject: &Subject,
        files: &[&str],
    ) -> Result<Option<Crate>> {
        let libraries = project.seeded.iter().filter_map(|package| {
            let library = package
                .targets
                .iter()
                .find(|own| own.is_lib() || own.is_rlib())?;
            Some((
                package,
                library,
                package
                    .manifest_path
                    .parent()?
                    .as_std_path()
                    .strip_prefix(&subject.root)
                    .ok()?,
            ))
        });
        let holder = |file: &&str| {
            libraries
                .clone()
                .filter(|own| Path::new(file).starts_with(own.2))
                .max_by_key(|own| own.2.iter().count())
        };
        let Some((package, library, folder)) = files.iter().find_map(holder) else {
            return Ok(None);
        };
        let mut cfg = project.default_cfg(package, subject.supervisor())?;
        let has_all = project
            .options
            .flags
            .iter()
            .any(|flag| flag == "--all-features");
        let is_on = |feature: &&String| {
            has_all
                || project
                    .options
                    .features
                    .iter()
                    .any(|own| own.rsplit('/').next() == Some(feature))
        };
        cfg.extend(
            package
                .features
                .keys()
                .filter(is_on)
                .map(|feature| format!("feature={feature:?}\n")),
        );
        let api = Api::read(
            &library.name,
            library.src_path.as_std_path(),
            &Cfg::parse(&cfg),
        )?;
        let manifest = subject.read(&folder.join(MANIFEST).to_string_lossy())?;
        let parsed = manifest.parse::<toml::Table>().unwrap_or_default();
        let finds_tests = match parsed.get("package").and_then(|own| own.get("autotests")) {
            Some(stated) => stated.as_bool() == Some(true),
            None => package.edition.as_str() != "2015" || !parsed.contains_key("test"),
        };
        let own = Crate {
            operations: operations::of(&api),
            table: subject.scratch.path.join(TABLE),
            folder: folder.to_owned(),
            finds_tests,
        };
        own.write_table().map(|()| Some(own))
    }

    fn write_table(&self) -> Result<()> {
        let lines = self
            .operations
            .iter()
            .map(|own| format!("{},\n", own.id))
            .join("");
        files::write(&self.table, format!("&[\n{lines}]\n"))
    }
}

impl Library for Crate {
    fn call(&self, _: bool) -> Vec<Piece> {
        vec![
            Piece::Text("{ use __seed::programs::*; run(".into()),
            Piece::Value {
                parameter: 0,
                as_type: Some("&str".into()),
            },
            Piece::Text(format!(", include!({:?})) }}", self.table)),
        ]
    }

    fn leave_out(&mut self, message: &str) -> Result<bool> {
        let place = Regex::new(&format!(r"(?:-->|:::) .*{TABLE}:(\d+):")).expect("a valid pattern");
        let lines: HashSet<usize> = place
            .captures_iter(message)
            .filter_map(|found| found[1].parse().ok())
            .collect();
        let (before, mut numbers) = (self.operations.len(), 2..);
        self.operations
            .retain(|_| !numbers.next().is_some_and(|line| lines.contains(&line)));
        self.write_table().map(|()| self.operations.len() < before)
    }

    fn operations(&mut self, _: &dyn Fn() -> Result<String>) -> Result<Vec<Operation>> {
        let numbered = self.operations.iter().enumerate();
        Ok(numbered
            .map(|(at, own)| Operation {
                id: at.to_string(),
                ..own.clone()
            })
            .collect())
    }

    fn covers(&self, file: &str) -> bool {
        Path::new(file).starts_with(&self.folder)
    }

    fn literal(&self, value: &Value) -> String {
        match value {
            Value::Boolean(own) => own.to_string(),
            Value::Integer(own) => own.to_string(),
            Value::Float(own) if own.is_nan() => "0.0 / 0.0".into(),
            Value::Float(own) if own.is_infinite() => format!("{:?} / 0.0", own.signum()),
            Value::Float(own) => format!("{own:?}"),
            Value::Character(own) => format!("{own:?}"),
            Value::Text(own) => text(own),
            _ => String::new(),
        }
    }

    fn statement(
        &self,
        Statement {
            operation,
            code,
            variable,
            expected,
        }: &Statement,
    ) -> String {
        let check = |code: &str| match expected {
            Some(Seen::Shown(own))
                if operation.note == operations::PLAIN
                    && !["NaN", "inf", "-inf"].contains(&&**own) =>
            {
                match own.as_str() {
                    "true" => format!("assert!({code});"),
                    "false" => format!("assert!(!{code});"),
                    _ => format!("assert_eq!({code}, {own});"),
                }
            }
            Some(Seen::Shown(own)) => {
                format!("assert_eq!(format!(\"{{:?}}\", {code}), {});", text(own))
            }
            Some(_) => format!(
                "let call = std::panic::AssertUnwindSafe(|| drop({code}));\nassert!(std::panic::catch_unwind(call).is_err());"
            ),
            None => format!("let _ = {code};"),
        };
        match variable {
            Some((name, is_changed)) => {
                let binding = format!(
                    "let {}{name} = {code};",
                    if *is_changed { "mut " } else { "" }
                );
                [binding]
                    .into_iter()
                    .chain(expected.map(|_| check(name)))
                    .join("\n")
            }
            None => check(code),
        }
    }

    fn test(&self, name: &str, remarks: &[String], statements: &[String]) -> String {
        let remarks = remarks.iter().map(|own| format!("// {own}\n")).join("");
        let lines = statements
            .iter()
            .flat_map(|own| own.lines())
            .map(|line| format!("    {line}\n"))
            .join("");
        format!("{remarks}#[test]\nfn {name}() {{\n{lines}}}\n")
    }

    fn file(&self, _: &str, remarks: &[String], tests: &[String]) -> String {
        let remarks = remarks.iter().map(|own| format!("//! {own}\n")).join("");
        format!(
            "{remarks}\n#![allow(warnings, clippy::all, clippy::pedantic)]\n\n{}",
            tests.join("\n")
        )
    }

    fn place(&self, suffix: &str) -> String {
        self.folder
            .join(format!("tests/suggested{suffix}.rs"))
            .to_string_lossy()
            .into_owned()
    }

    fn registration(&self, place: &str) -> Option<(String, String)> {
        let name = Path::new(place).file_stem().unwrap_or_default();
        let file = self.folder.join(MANIFEST).to_string_lossy().into_owned();
        (!self.finds_tests).then(|| (file, format!("\n[[test]]\nname = {name:?}\n")))
    }
}

/// A raw string, where that is easier to read.
fn text(text: &str) -> String {
    let is_plain =
        text.chars().all(|own| own == ' ' || own.is_ascii_graphic()) && !text.contains("\"#");
    match (is_plain && text.contains(['"', '\\']), text.contains('"')) {
        (true, true) => format!("r#\"{text}\"#"),
        (true, false) => format!("r\"{text}\""),
        _ => format!("{text:?}"),
    }
}
