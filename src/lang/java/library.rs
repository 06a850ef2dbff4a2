//! A module's classes as `seed suggest` calls them, and the JUnit tests that it writes.
//! `runtime/Programs.java` is the other end.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::driver::literal;
use super::files::tests_and_others;
use crate::domain::error::{At, Result};
use crate::domain::template::Piece;
use crate::subject::Subject;
use crate::suggest::{Library, Operation, Seen, Statement, Value};

/// A literal may not pass 64 KB.
const CLASSES_IN_A_LITERAL: usize = 200;

pub struct Classes {
    names: Vec<String>,
    /// From the subject's folder: that of the module, and that for its tests in `package`.
    module: PathBuf,
    tests_folder: PathBuf,
    /// With a dot at its end, unless it is empty.
    package: String,
    has_junit_5: bool,
}

fn package_of(path: &Path) -> String {
    static PACKAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\W*?package\s+([\w.]+)\s*;").expect("a valid pattern"));
    let text = std::fs::read(path).unwrap_or_default();
    PACKAGE
        .captures(&String::from_utf8_lossy(&text))
        .map_or(String::new(), |found| format!("{}.", &found[1]))
}

impl Classes {
    /// Those of the module that holds a file.
    pub fn around(subject: &Subject, file: &str) -> Classes {
        let root = subject.file_in(&subject.pristine, "");
        let module = file.split_once("src/main/").map(|own| Path::new(own.0));
        let (tests, sources) = tests_and_others(&root.join(module.unwrap_or("".as_ref())));
        let name = |path: &PathBuf| {
            Some(format!(
                "{}{}",
                package_of(path),
                path.file_stem()?.to_str()?
            ))
        };
        // Tests stand beside the others, in whichever package those are.
        let beside = tests
            .iter()
            .filter(|own| own.to_string_lossy().ends_with("Test.java"))
            .chain(&tests)
            .min_by_key(|own| own.iter().count());
        let package = package_of(beside.unwrap_or(&root.join(file)));
        let usual = || {
            module
                .unwrap_or("".as_ref())
                .join("src/test/java")
                .join(package.replace('.', "/"))
        };
        let uses = |word| {
            tests
                .iter()
                .any(|own| std::fs::read_to_string(own).is_ok_and(|text| text.contains(word)))
        };
        Classes {
            names: sources.iter().filter_map(name).collect(),
            module: module.unwrap_or("".as_ref()).to_owned(),
            tests_folder: beside
                .and_then(|own| own.parent()?.strip_prefix(&root).ok())
                .map_or_else(usual, Path::to_owned),
            has_junit_5: uses("org.junit.jupiter") || !uses("junit."),
            package,
        }
    }

    /// Takes the packages off the names of classes, unless two would then be alike. Returns the imports too.
    fn shortened(&self, code: &str) -> (String, Vec<String>) {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|\b((?:[a-z_][\w]*\.)+)([A-Z][\w$]*)\b"#,
            )
            .expect("a valid pattern")
        });
        let is_class = |package: &str, class: &str| {
            package.contains("java.")
                || package.starts_with("org.junit")
                || self.names.contains(&format!("{package}{class}"))
        };
        let own = self
            .names
            .iter()
            .filter_map(|name| name.strip_prefix(&self.package))
            .filter(|name| !name.contains('.'));
        let mut packages =
            BTreeMap::from_iter(own.map(|name| (name.to_owned(), self.package.clone())));
        let short = NAME.replace_all(code, |found: &Captures| {
            match found.get(1).zip(found.get(2)) {
                Some((package, class))
                    if is_class(package.as_str(), class.as_str())
                        && packages
                            .entry(class.as_str().to_owned())
                            .or_insert_with(|| package.as_str().to_owned())
                            == package.as_str() =>
                {
                    class.as_str().to_owned()
                }
                _ => found[0].to_owned(),
            }
        });
        let short = short.into_owned();
        let foreign = packages
            .into_iter()
            .filter(|(_, package)| *package != self.package && package != "java.lang.");
        (
            short,
            foreign
                .map(|(class, package)| format!("import {package}{class};\n"))
                .sorted()
                .collect(),
        )
    }
}

impl Library for Classes {
    fn call(&self, _: bool) -> Vec<Piece> {
        let classes = self
            .names
            .chunks(CLASSES_IN_A_LITERAL)
            .map(|own| format!(", {}", literal(&format!("{} ", own.join(" ")))));
        vec![
            Piece::Text("seed_runtime.Programs.run(".into()),
            Piece::Value {
                parameter: 0,
                as_type: Some("String".into()),
            },
            Piece::Text(classes.collect::<String>() + ")"),
        ]
    }

    fn operations(&mut self, describe: &dyn Fn() -> Result<String>) -> Result<Vec<Operation>> {
        serde_json::from_str(&describe()?)
            .map_err(std::io::Error::other)
            .at("the list of public methods")
    }

    fn covers(&self, file: &str) -> bool {
        Path::new(file).starts_with(&self.module)
    }

    fn literal(&self, value: &Value) -> String {
        match value {
            Value::Boolean(own) => own.to_string(),
            Value::Integer(own) => own.to_string(),
            Value::Float(own) if own.is_nan() => "Double.NaN".into(),
            Value::Float(own) if own.is_infinite() => format!(
                "Double.{}_INFINITY",
                if *own > 0.0 { "POSITIVE" } else { "NEGATIVE" }
            ),
            Value::Float(own) => format!("{own:?}"),
            Value::Character('\'') => r"'\''".into(),
            Value::Character(own) if own.len_utf16() > 1 => "'?'".into(),
            Value::Character(own) => {
                let text = literal(&own.to_string());
                format!("'{}'", &text[1..text.len() - 1])
            }
            Value::Text(own) => literal(own),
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
        // A field is no statement.
        let call = if code.ends_with(')') {
            format!("{code};")
        } else {
            format!("java.util.Objects.toString({code});")
        };
        let check = |code: &str| match expected {
            Some(Seen::Value(own)) => match own.as_str() {
                "true" => format!("assertTrue({code});"),
                "false" => format!("assertFalse({code});"),
                "null" => format!("assertNull({code});"),
                _ => format!("assertEquals({own}, {code});"),
            },
            Some(Seen::Shown(own)) if operation.note == "java.lang.String" => {
                format!("assertEquals({}, {code});", literal(own))
            }
            Some(Seen::Shown(own)) if operation.note.ends_with(']') => format!(
                "assertEquals({}, java.util.Arrays.toString({code}));",
                literal(own)
            ),
            Some(Seen::Shown(own)) => format!(
                "assertEquals({}, java.util.Objects.toString({code}));",
                literal(own)
            ),
            Some(Seen::Raised(kind)) if self.has_junit_5 => {
                format!("assertThrows({kind}.class, () -> {code});")
            }
            Some(Seen::Raised(kind)) => {
                format!("try {{\n    {call}\n    fail();\n}} catch ({kind} expected) {{\n}}")
            }
            _ => call.clone(),
        };
        match variable {
            Some((name, _)) => [format!("{} {name} = {code};", operation.note)]
                .into_iter()
                .chain(expected.map(|_| check(name)))
                .join("\n"),
            None => check(code),
        }
    }

    fn test(&self, name: &str, remarks: &[String], statements: &[String]) -> String {
        // The compiler would read a `\u` even in a comment.
        let remarks = remarks
            .iter()
            .map(|own| {
                format!(
                    "    // {}\n",
                    own.replace(|own: char| own == '\\' || !own.is_ascii(), "?")
                )
            })
            .join("");
        let lines = statements
            .iter()
            .flat_map(|own| own.lines())
            .map(|line| format!("        {line}\n"))
            .join("");
        let annotation = if self.has_junit_5 {
            "org.junit.jupiter.api.Test"
        } else {
            "org.junit.Test"
        };
        format!(
            "{remarks}    @{annotation}\n    public void {name}() throws Exception {{\n{lines}    }}\n"
        )
    }

    fn file(&self, name: &str, remarks: &[String], tests: &[String]) -> String {
        let (tests, imports) = self.shortened(&tests.join("\n"));
        let remarks = remarks
            .iter()
            .map(|own| format!("// {}\n", own.replace('\\', "/")))
            .join("");
        let package = self
            .package
            .strip_suffix('.')
            .map_or(String::new(), |own| format!("package {own};\n\n"));
        let assertions = if self.has_junit_5 {
            "org.junit.jupiter.api.Assertions"
        } else {
            "org.junit.Assert"
        };
        format!(
            "{remarks}\n{package}import static {assertions}.*;\n\n{}\n@SuppressWarnings({{\"cast\", \"deprecation\", \"rawtypes\", \"removal\", \"unchecked\"}})\npublic class {name} {{\n{tests}}}\n",
            imports.concat()
        )
    }

    fn place(&self, suffix: &str) -> String {
        self.tests_folder
            .join(format!("Suggested{suffix}Test.java"))
            .to_string_lossy()
            .into_owned()
    }
}
