//! `call` units: writes and builds the driver that makes the call, and runs rows through it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cargo_metadata::TargetKind;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use super::compiler::Compilation;
use super::tools;
use crate::domain::error::{At, Error, Result};
use crate::domain::template;
use crate::domain::template::Piece;
use crate::judge::observation::{Ending, Observation};
use crate::judge::worker::{Conditions, TestLimits, Worker};
use crate::os::control::Trace;
use crate::os::{CommandSpec, Limits};
use crate::subject::config::Unit;
use crate::subject::workdir::{Built, Workdir};
use crate::wire::{self, Reader, Writer};

const VALUE_MACRO: &str = "__seed_value";

/// What linking a driver needs besides the workdir's own libraries.
#[derive(Clone, Copy)]
pub struct Linker<'a> {
    /// The driver is compiled as a user of the first.
    pub compilations: &'a [Compilation],
    pub runtime: &'a Path,
}

/// The driver's source. Values never become code: each is parsed at run time.
fn driver_source(unit: &Unit, pieces: &[Piece]) -> Result<String> {
    let call = template::as_call(pieces, VALUE_MACRO);
    let wrong = |cause: &str| {
        Error::Input(format!(
            "{}: the `call` of unit `{}` {cause}",
            unit.place, unit.name
        ))
    };
    let tokens: TokenStream = call
        .parse()
        .map_err(|_| wrong("is not Rust: a bracket or quote is left open"))?;
    if count_values(tokens)
        != pieces
            .iter()
            .filter(|piece| matches!(piece, Piece::Value { .. }))
            .count()
    {
        return Err(wrong(
            "has a placeholder inside a string. A placeholder is a value already, so drop the quotes; `{{name}}` is plain text",
        ));
    }
    let names = unit
        .frames
        .parameters
        .iter()
        .map(|parameter| &parameter.name);
    let frame = quote! {
        fn main() -> std::io::Result<()> {
            __seed::driver::main(|values| {
                use __seed::values::{Debugged, Output, Verbatim};
                const NAMES: &[&str] = &[#(#names),*];
                macro_rules! __seed_value {
                    ($at:literal, $as_type:ty) => { __seed::values::value::<$as_type, _>(values[$at], NAMES[$at]) };
                }
                (&Output(&{ __seed_call })).text()
            })
        }
    };
    // The call gets lines of its own, so that the compiler's messages show only it.
    Ok(frame
        .to_string()
        .replace("__seed_call }", &format!("\n{call}\n}}")))
}

fn count_values(tokens: TokenStream) -> usize {
    let count = |token| match token {
        TokenTree::Group(group) => count_values(group.stream()),
        TokenTree::Ident(name) => usize::from(name == VALUE_MACRO),
        _ => 0,
    };
    tokens.into_iter().map(count).sum()
}

/// Fails with the compiler's message if the call does not compile.
pub fn link(
    workdir: &Workdir,
    built: &Built,
    linker: Linker,
    number: usize,
    pieces: &[Piece],
) -> Result<std::result::Result<CommandSpec, String>> {
    let unit = &workdir.subject.config.units[number];
    let driver = workdir.folder.join(format!("driver{number}"));
    let source = driver.with_extension("rs");
    fs::write(&source, driver_source(unit, pieces)?).at(&source)?;
    let mut rustc = linker.compilations[0]
        .dependent(&workdir.tree, &source, &driver)
        .args(["--edition=2021", "--cap-lints=allow"]);
    rustc = rustc.args(["--extern".into(), tools::extern_runtime(linker.runtime)]);
    let seeded = &workdir.subject.project.seeded;
    for artifact in &built.artifacts {
        let is_seeded = seeded
            .iter()
            .any(|p| workdir.tree.path_of(p.manifest_path.as_std_path()) == artifact.manifest_path);
        let is_library = artifact
            .target
            .kind
            .iter()
            .any(|kind| matches!(kind, TargetKind::Lib | TargetKind::RLib));
        if let Some(library) = artifact
            .filenames
            .iter()
            .find(|file| file.extension() == Some("rlib"))
            && is_seeded
            && is_library
        {
            rustc = rustc.args([
                "--extern".to_owned(),
                format!("{}={library}", artifact.target.name),
            ]);
        }
    }
    let finished = rustc.run(Limits {
        time: workdir.time_limit,
        ..Limits::NONE
    })?;
    let message = finished
        .stderr_text()
        .replace(&*source.to_string_lossy(), "call");
    workdir.rule_out_the_machine(&message)?;
    Ok(if finished.succeeded() {
        Ok(CommandSpec::new(driver, workdir.root()))
    } else {
        Err(message)
    })
}

/// One observation for each row, in order.
pub fn observe(
    driver: &CommandSpec,
    worker: &Worker,
    rows: &[(Vec<&str>, TestLimits)],
    conditions: Conditions,
) -> Result<Vec<Observation>> {
    let [job_file, reports_file, errors_file] =
        ["job", "reports", "errors"].map(|name| worker.folder.join(name));
    let mut job = Writer::default();
    job.word(conditions.isolated.into()).word(
        rows.iter()
            .map(|(_, allowance)| allowance.memory)
            .max()
            .unwrap_or(0),
    );
    for (values, allowance) in rows {
        job.word(allowance.time.as_nanos() as u64)
            .word(allowance.steps)
            .word(values.len() as u64);
        values
            .iter()
            .fold(&mut job, |job, value| job.bytes(value.as_bytes()));
    }
    fs::write(&job_file, &job.0).at(&job_file)?;
    fs::write(&reports_file, "").at(&reports_file)?;
    worker
        .control
        .arm(conditions.slot, u64::MAX, conditions.regions, 0)?;
    let launch = worker.prepare(
        driver
            .clone()
            .args([&job_file, &reports_file, &errors_file]),
    );
    // The driver keeps each row to its limits.
    let finished = launch.run(Limits {
        output: 0,
        ..Limits::NONE
    })?;
    let reports = fs::read(&reports_file).at(&reports_file)?;
    let mut reader = Reader(&reports);
    let mut observations = Vec::with_capacity(rows.len());
    while let Some((row, observation)) = read_report(&mut reader) {
        observations.truncate(row);
        observations.push(observation);
    }
    if finished.succeeded() && observations.len() == rows.len() {
        Ok(observations)
    } else {
        Err(std::io::Error::other(format!(
            "the driver failed: {}",
            finished.stderr_text()
        )))
        .at(&driver.program)
    }
}

fn read_report(reader: &mut Reader) -> Option<(usize, Observation)> {
    let (row, code, nanoseconds, steps) = (
        reader.word()?,
        reader.word()?,
        reader.word()?,
        reader.word()?,
    );
    let (trace, output) = (
        Trace::new(steps, reader.word()?, reader.bytes()?),
        reader.bytes()?.to_vec(),
    );
    let ending = match code {
        wire::RETURNED => Ending::Normal,
        wire::PANICKED => Ending::Panicked,
        wire::UNPARSED => Ending::Unparsed,
        wire::HUNG => Ending::Hung,
        wire::OUT_OF_MEMORY => Ending::OutOfMemory,
        wire::OVERRAN => Ending::Overran,
        _ => Ending::Crashed,
    };
    let time = Duration::from_nanos(nanoseconds);
    Some((
        row as usize,
        Observation {
            output,
            time,
            trace,
            ..Observation::new(ending)
        },
    ))
}
