//! Writes the calls of all units as one class, the driver, and compiles it.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::compiler::{Compiler, Settings, message};
use super::modules::{Modules, SourceSet, TestSuite};
use super::structure::Structure;
use crate::domain::action::Action;
use crate::domain::error::{Cause, Result};
use crate::domain::template::Piece;
use crate::os::files;
use crate::subject::Workdir;
use crate::subject::config::Unit;
use crate::suites::model::Frames;

pub const DRIVER: &str = "SeedCalls";

#[derive(Debug, thiserror::Error)]
#[error(
    "{place}: javac refuses this call. Name each method with its class, as in `Fare.price({{age}})`; if it is overloaded, state types, as in `{{age as int}}`.\n{said}"
)]
struct BadCall {
    place: String,
    said: String,
}

impl Cause for BadCall {}

fn calls(units: &[Unit]) -> impl Iterator<Item = (usize, &Unit, &[Piece])> {
    units
        .iter()
        .enumerate()
        .filter_map(|(number, unit)| match &unit.action {
            Action::Call(pieces) => Some((number, unit, &pieces[..])),
            _ => None,
        })
}

/// A string literal in ASCII. The compiler reads `\u` before it does quotes, so controls are in octal.
pub fn literal(text: &str) -> String {
    let escaped = text.encode_utf16().map(|unit| match unit {
        10 => "\\n".to_owned(),
        34 | 92 => format!("\\{}", char::from(unit as u8)),
        0..32 | 127 => format!("\\{unit:03o}"),
        32..127 => char::from(unit as u8).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    format!("\"{}\"", escaped.format(""))
}

/// The call, with its values parsed from the array `row`.
pub fn expression(pieces: &[Piece], frames: &Frames) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Binary => "{bin}".to_owned(),
        Piece::Value { parameter, as_type } => {
            let arguments = format!(
                "{}, row[{parameter}]",
                literal(&frames.parameters[*parameter].name)
            );
            let Some(stated) = as_type.as_deref().map(str::trim) else {
                return format!("Values.of({arguments})");
            };
            let boxed = match stated {
                "int" => "Integer".to_owned(),
                "char" => "Character".to_owned(),
                "boolean" | "byte" | "short" | "long" | "float" | "double" => {
                    stated[..1].to_uppercase() + &stated[1..]
                }
                _ => stated.to_owned(),
            };
            format!("(({stated}) new Values.As<{boxed}>() {{}}.of({arguments}))")
        }
    };
    pieces.iter().map(piece).collect()
}

/// Puts the calls in the package of the first class that they name, and imports the others.
pub fn imports<'a>(units: &[Unit], files: impl Iterator<Item = &'a Structure>) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\w$]+(\.[\w$]+)*").expect("a valid pattern"));
    let text = calls(units)
        .map(|(_, unit, pieces)| expression(pieces, &unit.frames))
        .join(" ");
    let classes = Vec::from_iter(
        files.flat_map(|file| file.classes.iter().map(|class| (&file.package, class))),
    );
    let named = NAME.find_iter(&text).filter_map(|name| {
        let name = format!("{}.", name.as_str());
        let mut meant = classes.iter().filter(|(package, class)| {
            *class != "Values"
                && [format!("{class}."), format!("{package}{class}.")]
                    .iter()
                    .any(|own| name.starts_with(own))
        });
        meant.next().filter(|_| meant.next().is_none())
    });
    let named = Vec::from_iter(named.unique_by(|(_, class)| class));
    // A class with no package cannot be imported.
    let Some((own, _)) = named
        .iter()
        .find(|(package, _)| package.is_empty())
        .or(named.first())
    else {
        return String::new();
    };
    let package = own
        .strip_suffix('.')
        .map(|name| format!("package {name};\n\n"));
    let others = named.iter().filter(|(package, _)| package != own);
    package
        .into_iter()
        .chain(others.map(|(package, class)| format!("import {package}{class};\n")))
        .collect()
}

/// What a call may use besides the project's classes.
pub const USUAL_IMPORTS: &str = "import java.math.*;\nimport java.time.*;\nimport java.util.*;\n";

/// If there are calls, makes their class the last set of sources, and the only suite.
pub fn add(
    modules: &mut Modules,
    imports: &str,
    workdir: &Workdir,
    compiler: &Compiler,
    runtime: &Path,
) -> Result<()> {
    let units = &workdir.subject.config.units;
    let Some((_, first, _)) = calls(units).next() else {
        return Ok(());
    };
    let mut text = format!(
        "{}{USUAL_IMPORTS}import seed_runtime.Values;
        public final class {DRIVER} implements java.util.concurrent.Callable<Object> {{
            private int unit;
            private String[] row;
            public static String[] observe(String[] fields) {{
                {DRIVER} call = new {DRIVER}();
                call.unit = Integer.parseInt(fields[0]);
                call.row = java.util.Arrays.copyOfRange(fields, 1, fields.length);
                return Values.observe(call);
            }}
            public Object call() throws Exception {{ switch (unit) {{",
        imports
    );
    let mut starts = Vec::new();
    for (number, unit, pieces) in calls(units) {
        starts.push((text.len(), unit));
        text += &format!(
            "case {number}: return ({}\n);\n",
            expression(pieces, &unit.frames)
        );
    }
    let folder = workdir.tree.top.join("seed-calls");
    let (file, output) = (
        folder.join(format!("{DRIVER}.java")),
        folder.join("classes"),
    );
    files::write(&file, text + "default: return null; } } }")?;
    let used = modules
        .suites
        .iter()
        .flat_map(|own| &own.path)
        .chain(modules.sets.iter().flat_map(|own| &own.settings.path));
    let path = Vec::from_iter([&output].into_iter().chain(used).unique().cloned());
    let flags = modules
        .sets
        .iter()
        .find(|own| !own.is_test)
        .map(|own| own.settings.flags.clone())
        .unwrap_or_default();
    let preview = flags.iter().filter(|flag| *flag == "--enable-preview");
    let suite = TestSuite {
        flags: preview.cloned().chain(["-ea".into()]).collect(),
        folder: workdir.root(),
        path: path.clone(),
        ..TestSuite::default()
    };
    let settings = Settings {
        path: [path, vec![runtime.to_owned()]].concat(),
        flags,
        encoding: "UTF-8".into(),
        time: None,
    };
    let errors = compiler.compile(&settings, &[(file.clone(), output.clone())])?;
    if let Some(error) = errors.first() {
        let unit = starts
            .iter()
            .rfind(|(start, _)| *start <= error.offset)
            .map_or(first, |own| own.1);
        let said = message(&errors[..1], |_| String::new());
        let said = said
            .split_once("error: ")
            .map_or("", |parts| parts.1)
            .to_owned();
        return Err(BadCall {
            place: unit.place.clone(),
            said,
        }
        .into());
    }
    modules.sets.push(SourceSet {
        is_test: true,
        files: vec![file],
        output,
        settings,
    });
    modules.suites = vec![suite];
    Ok(())
}
