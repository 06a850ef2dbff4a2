//! A project's modules as `seed suggest` calls them, and the tests that it writes, which both unittest and
//! pytest run. `runtime/_seed/programs.py` is the other end.

use std::path::Path;

use itertools::Itertools;
use regex::Regex;

use super::files::Files;
use crate::domain::error::{At, Result};
use crate::domain::template::Piece;
use crate::subject::Subject;
use crate::suggest::source::expression;
use crate::suggest::tokens::{self, Token};
use crate::suggest::{Library, Operation, Program, SEPARATORS, Seen, Statement, Value};

pub struct Modules {
    names: Vec<String>,
    /// With a slash at its end, unless it is empty.
    tests_folder: String,
}

impl Modules {
    pub fn of(subject: &Subject) -> Modules {
        let root = subject.file_in(&subject.pristine, "");
        let files = Files::under(&root);
        let tests = files
            .test_files()
            .filter_map(|file| subject.read(file).ok())
            .join("\n");
        let name = |file: &String| {
            let path = root.join(file).with_extension("");
            let from = files
                .import_path(&root)
                .into_iter()
                .find(|own| path.starts_with(own))?;
            let parts = Vec::from_iter(
                path.strip_prefix(from)
                    .ok()?
                    .iter()
                    .map(|own| own.to_string_lossy()),
            );
            // A module outside any package may be a script, which importing would run.
            let is_imported = || {
                Regex::new(&format!(
                    r"(import|from) .*\b{}\b",
                    regex::escape(&parts[0])
                ))
                .is_ok_and(|own| own.is_match(&tests))
            };
            let name = parts.iter().filter(|own| *own != "__init__").join(".");
            (!name.starts_with('_') && !name.contains("._") && (parts.len() > 1 || is_imported()))
                .then_some(name)
        };
        let folders = files
            .test_files()
            .filter(|file| !file.ends_with("conftest.py"))
            .filter_map(|file| Path::new(file).parent());
        let folder = folders
            .min_by_key(|own| own.iter().count())
            .unwrap_or("tests".as_ref());
        Modules {
            names: files.sources(&subject.config).filter_map(name).collect(),
            tests_folder: folder
                .iter()
                .map(|own| format!("{}/", own.display()))
                .collect(),
        }
    }
}

impl Library for Modules {
    fn call(&self, is_guarded: bool) -> Vec<Piece> {
        let mode = if is_guarded { "guarded" } else { "free" };
        vec![Piece::Text(format!("{mode} {}", self.names.join(" ")))]
    }

    fn operations(&mut self, describe: &dyn Fn() -> Result<String>) -> Result<Vec<Operation>> {
        serde_json::from_str(&describe()?)
            .map_err(std::io::Error::other)
            .at("the list of public functions")
    }

    fn encoded(&self, program: &Program, operations: &[Operation]) -> String {
        let steps = program.steps.iter();
        steps
            .map(|step| {
                expression(self, &operations[step.operation], step, &|at| {
                    format!("v{at}")
                })
            })
            .join(SEPARATORS[0])
    }

    fn literal(&self, value: &Value) -> String {
        match value {
            Value::Boolean(own) => if *own { "True" } else { "False" }.to_owned(),
            Value::Integer(own) => own.to_string(),
            Value::Float(own) if own.is_finite() => format!("{own:?}"),
            Value::Float(own) => format!("float(\"{own}\")"),
            Value::Text(own) => text(own),
            _ => String::new(),
        }
    }

    fn statement(
        &self,
        Statement {
            code,
            variable,
            expected,
            ..
        }: &Statement,
    ) -> String {
        let check = |code: &str| match expected {
            Some(Seen::Value(own)) if ["True", "False", "None"].contains(&own.as_str()) => {
                format!("self.assertIs({code}, {own})")
            }
            Some(Seen::Value(own)) => format!("self.assertEqual({code}, {own})"),
            Some(Seen::Shown(own)) => format!("self.assertEqual(repr({code}), {})", text(own)),
            Some(Seen::Raised(kind)) => format!("with self.assertRaises({kind}):\n    {code}"),
            _ => code.to_owned(),
        };
        match variable {
            Some((name, _)) => [format!("{name} = {code}")]
                .into_iter()
                .chain(expected.map(|_| check(name)))
                .join("\n"),
            None => check(code),
        }
    }

    fn test(&self, name: &str, remarks: &[String], statements: &[String]) -> String {
        let remarks = remarks.iter().map(|own| format!("    # {own}\n")).join("");
        let lines = statements
            .iter()
            .flat_map(|own| own.lines())
            .map(|line| format!("        {line}\n"))
            .join("");
        format!("{remarks}    def test_{name}(self):\n{lines}")
    }

    fn file(&self, _: &str, remarks: &[String], tests: &[String]) -> String {
        let (tests, mut paths) = (tests.join("\n"), Vec::<String>::new());
        let words = tokens::of(".py", &tests, false);
        for (at, token) in words.iter().enumerate() {
            match (
                token,
                at > 0 && words[at - 1] == Token::Mark("."),
                paths.last_mut(),
            ) {
                (Token::Word(word), true, Some(path)) => *path += &format!(".{word}"),
                (Token::Word(word), ..) => paths.push((*word).to_owned()),
                _ => {}
            }
        }
        let known = self
            .names
            .iter()
            .map(String::as_str)
            .chain(["datetime", "decimal"]);
        let used = known.filter(|name| {
            paths
                .iter()
                .any(|path| path.starts_with(&format!("{name}.")))
        });
        let raised = paths
            .iter()
            .tuple_windows()
            .filter(|(call, _)| *call == "self.assertRaises");
        let raised = raised.filter_map(|(_, kind)| Some(kind.rsplit_once('.')?.0));
        let imports = used
            .chain(raised)
            .chain(["unittest"])
            .sorted()
            .dedup()
            .map(|own| format!("import {own}\n"))
            .join("");
        let remarks = remarks.iter().map(|own| format!("# {own}\n")).join("");
        format!("{remarks}\n{imports}\n\nclass SuggestedTest(unittest.TestCase):\n{tests}")
    }

    fn place(&self, suffix: &str) -> String {
        format!("{}test_suggested{suffix}.py", self.tests_folder)
    }
}

fn text(text: &str) -> String {
    let letter = |own: char| match own {
        '"' | '\\' | '\n' | '\r' | '\t' => own.escape_default().to_string(),
        ' '..='~' => own.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(own)),
        _ => format!("\\U{:08x}", u32::from(own)),
    };
    format!("\"{}\"", text.chars().map(letter).join(""))
}
