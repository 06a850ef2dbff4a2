//! `call` units: writes and builds the driver that makes the call, and runs rows through it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cargo_metadata::TargetKind;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use super::cargo::{Built, Cargo};
use super::compiler::Compilation;
use super::tools;
use super::wire::{self, Reader, Writer};
use crate::domain::error::{At, Error, Result};
use crate::domain::event::Events;
use crate::domain::template::Piece;
use crate::judge::{
    Attempt, Capabilities, Conditions, DoesNotBuild, Ending, Observation, Runner, Sharing, Task,
    TestCase, Worker,
};
use crate::os::control::Trace;
use crate::os::{CommandSpec, Limits};
use crate::runners::{process, rows};
use crate::subject::config::{ConfigError, Unit};

const VALUE_MACRO: &str = "__seed_value";
const START_LIMIT: Duration = Duration::from_secs(10);

pub struct CallRunner<'s> {
    units: &'s [Unit],
    unit: usize,
    driver: CommandSpec,
}

/// A call's Rust text, with `value_macro!(position, type)` for each placeholder.
pub fn as_call(pieces: &[Piece], value_macro: &str) -> String {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Value { parameter, as_type } => format!(
            "{value_macro}!({parameter}, {})",
            as_type.as_deref().unwrap_or("_")
        ),
        Piece::Binary => String::new(),
    };
    pieces.iter().map(text).collect()
}

/// The driver's source. Values never become code: each is parsed at run time.
fn driver_source(unit: &Unit, pieces: &[Piece]) -> Result<String> {
    let call = as_call(pieces, VALUE_MACRO);
    let wrong = |cause: &str| {
        Error::from(ConfigError {
            place: unit.place.clone(),
            cause: format!("the `call` of unit `{}` {cause}", unit.name),
        })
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

/// Builds the driver of the unit at this position, as a user of the crate that `library` compiled.
pub fn link<'s>(
    cargo: &Cargo<'s>,
    built: &Built,
    library: &Compilation,
    runtime: &Path,
    number: usize,
    pieces: &[Piece],
) -> Result<Attempt<CallRunner<'s>>> {
    let (workdir, units) = (&cargo.workdir, &cargo.workdir.subject.config.units);
    let unit = &units[number];
    let driver = workdir.folder.join(format!("driver{number}"));
    let source = driver.with_extension("rs");
    fs::write(&source, driver_source(unit, pieces)?).at(&source)?;
    let mut rustc = library
        .dependent(&workdir.tree, &source, &driver)
        .args(["--edition=2021", "--cap-lints=allow"]);
    rustc = rustc.args(["--extern".into(), tools::extern_runtime(runtime)]);
    let seeded = &cargo.project.seeded;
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
    let finished = workdir.run_build(&rustc, |_| false)?;
    let message = finished
        .stderr_text()
        .replace(&*source.to_string_lossy(), "call");

    if finished.succeeded() {
        let driver = cargo.through_runner(CommandSpec::new(driver, workdir.root()));
        return Ok(Ok(CallRunner {
            units,
            unit: number,
            driver,
        }));
    }
    let hint = if message.contains("type annotations needed") {
        "\nWhere a parameter is generic, name the type: `{name as &str}`."
    } else {
        ""
    };
    Ok(Err(DoesNotBuild(format!(
        "{}: the `call` of unit `{}` does not compile:\n{}{hint}",
        unit.place,
        unit.name,
        workdir.in_users_paths(&message)
    ))))
}

impl Runner for CallRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Sharing::Process.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        Ok(rows::tests(self.units, self.unit))
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let [job_file, reports_file, errors_file] =
            ["job", "reports", "errors"].map(|name| worker.folder.join(name));
        let mut job = Writer::default();
        let memory = tasks.iter().map(|task| task.limits.memory).max();
        job.word(conditions.isolated.into())
            .word(memory.unwrap_or(0));
        for Task { test, limits, .. } in tasks {
            let values = rows::values(self.units, test);
            job.word(limits.time.as_nanos() as u64)
                .word(limits.steps)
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
        let spec = self
            .driver
            .clone()
            .args([&job_file, &reports_file, &errors_file]);
        // The driver keeps each row to its limits, but the subject's constructors run before it does.
        let for_rows: Duration = tasks.iter().map(|task| task.limits.time).sum();
        let limits = Limits {
            output: 0,
            ..Limits::of_time(START_LIMIT + 2 * for_rows)
        };
        let finished = worker
            .supervisor
            .run(&process::for_worker(spec, worker), limits)?;
        let reports = fs::read(&reports_file).at(&reports_file)?;
        let mut reader = Reader(&reports);
        let mut observations = Vec::with_capacity(tasks.len());
        while let Some((row, observation)) = read_report(&mut reader) {
            observations.truncate(row);
            observations.push(observation);
        }
        if finished.succeeded() && observations.len() == tasks.len() {
            Ok(observations)
        } else if observations.is_empty() && finished.code().is_none() && !conditions.is_original {
            Ok(vec![
                process::observation(&finished, Ending::Exited);
                tasks.len()
            ])
        } else {
            Err(std::io::Error::other(format!(
                "the driver failed: {}",
                finished.stderr_text()
            )))
            .at(&self.driver.program)
        }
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
