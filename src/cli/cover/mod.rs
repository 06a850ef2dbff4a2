//! `seed cover`: a small suite for a model, or a judgement of someone else's.

mod arguments;
mod output;

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

pub use arguments::{Cover, without_pict_options};
use itertools::Itertools;

use super::print;
use crate::domain::error::{Cause, Error, Result};
use crate::domain::text;
use crate::domain::text::counted;
use crate::suites::covering;
use crate::suites::covering::{Request, Standing, Strength};
use crate::suites::model::limits::MAX_STRENGTH;
use crate::suites::model::{Model, ModelError, Reading, WrittenRow};

#[derive(Debug, thiserror::Error)]
enum FlagError {
    #[error("name the suite once: `--extend SUITE`, or `--check SUITE --extend`")]
    SuiteNotNamedOnce,
    #[error(
        "the value separator (/d), the alias separator (/a) and the negative prefix (/n) must differ; change one"
    )]
    SameMarks,
    #[error("strength {strength} is past the limit; give one from 1 to {MAX_STRENGTH}, or `all`")]
    StrengthTooHigh { strength: usize },
    #[error(
        "{file}: strength {strength} needs as many parameters, and the model has {parameters}; lower it"
    )]
    TooFewParameters {
        file: String,
        strength: usize,
        parameters: usize,
    },
}

impl Cause for FlagError {}

/// A file that the user named, for messages that point into it.
struct File {
    name: String,
    text: String,
}

impl File {
    fn read(path: &Path) -> Result<File> {
        let name = path.display().to_string();
        let text = text::read(path, &name)?;
        Ok(File { name, text })
    }

    fn refuse(&self, error: ModelError) -> Error {
        error.in_text(&self.name, &self.text).into()
    }

    fn warn(&self, warnings: &[ModelError]) {
        for warning in warnings {
            say(&format!("warning: {}", warning.located(&self.name)));
        }
    }

    fn rows(&self, model: &Model) -> Result<Vec<WrittenRow>> {
        let (rows, warnings) = model
            .read_rows(&self.text)
            .map_err(|error| self.refuse(error))?;
        self.warn(&warnings);
        Ok(rows)
    }
}

fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn run(flags: &Cover) -> Result<u8> {
    let extended = match (&flags.check, &flags.extend) {
        (_, None) => None,
        (None, Some(Some(suite))) | (Some(suite), Some(None)) => Some(suite),
        _ => return Err(FlagError::SuiteNotNamedOnce.into()),
    };
    let file = File::read(&flags.model)?;
    let model = read_model(flags, &file)?;
    let strength = strength(flags.strength, &model, &file)?;
    match (&flags.check, extended) {
        (Some(suite), None) => check(flags, (&model, &file), strength, &File::read(suite)?),
        _ => {
            let suite = extended.map(|path| File::read(path)).transpose()?;
            generate(flags, (&model, &file), strength, suite.as_ref()).map(|()| 0)
        }
    }
}

fn read_model(flags: &Cover, file: &File) -> Result<Model> {
    let notation = flags.notation();
    if ![
        notation.value_separator,
        notation.alias_separator,
        notation.negative_prefix,
    ]
    .iter()
    .all_unique()
    {
        return Err(FlagError::SameMarks.into());
    }
    let reading = Reading {
        language: flags.language(),
        wanted: &[],
        file: &file.name,
        notation,
    };
    let model = Model::read(&file.text, &reading).map_err(|error| file.refuse(error))?;
    file.warn(&model.warnings);
    Ok(model)
}

fn strength(asked: Option<Strength>, model: &Model, file: &File) -> Result<Strength> {
    let parameters = model.inputs().count();
    match asked.unwrap_or(Strength::Of(parameters.min(2))) {
        Strength::Of(strength) if strength > parameters => Err(FlagError::TooFewParameters {
            file: file.name.clone(),
            strength,
            parameters,
        }
        .into()),
        // Scripts for PICT ask for every combination by the number of parameters.
        Strength::Of(strength) if strength > MAX_STRENGTH => {
            if strength == parameters {
                Ok(Strength::Exhaustive)
            } else {
                Err(FlagError::StrengthTooHigh { strength }.into())
            }
        }
        strength => Ok(strength),
    }
}

fn generate(
    flags: &Cover,
    (model, file): (&Model, &File),
    strength: Strength,
    suite: Option<&File>,
) -> Result<()> {
    let started = Instant::now();
    let mut kept = usable(model, model.given.clone(), file)?;
    if let Some(suite) = suite {
        let rows = usable(model, suite.rows(model)?, suite)?;
        // The suite may have been made from this model, and hold the model's own rows already.
        kept.retain(|own| !rows.iter().any(|row| row.holds(own)));
        kept.splice(0..0, rows);
    }
    let request = Request {
        strength,
        effort: flags.effort,
        seed: flags.seed.unwrap_or(1),
    };
    let cover = covering::cover(model, request, &kept).map_err(|error| file.refuse(error))?;
    if let Some(seed) = flags.seed {
        say(&format!("Used seed: {seed}"));
    }
    let size = cover.rows.len();
    if flags.statistics {
        let rows = cover.rows.into_iter().map(WrittenRow::of).collect_vec();
        let findings =
            covering::check(model, strength, &rows).map_err(|error| file.refuse(error))?;
        return print(|out| output::statistics(findings.required, size, started.elapsed(), out));
    }
    print(|out| output::suite(model, &cover.rows, flags.format, out))?;
    let added = match kept.len() {
        0 => String::new(),
        kept => format!(" ({kept} kept, {} added)", size - kept),
    };
    say(&format!(
        "{}{added} for {}; lower bound {}",
        counted(size, "row"),
        described(model, strength),
        indicatif::HumanCount(cover.lower_bound as u64)
    ));
    Ok(())
}

/// The rows that can be kept, with a warning for each that cannot be kept as it is.
fn usable(model: &Model, rows: Vec<WrittenRow>, file: &File) -> Result<Vec<WrittenRow>> {
    let standings = covering::standings(model, &rows).map_err(|error| file.refuse(error))?;
    let keep = |(row, standing): (WrittenRow, Standing)| {
        let warn = |message| file.warn(&[ModelError::at(row.line, message)]);
        if let Standing::Invalid(cause) = standing {
            warn(format!("{cause}, and is left out"));
            return None;
        }
        if let Some(cause) = &row.unknown {
            warn(format!("{cause}; the rest of the row is kept"));
        }
        Some(row)
    };
    Ok(rows.into_iter().zip(standings).filter_map(keep).collect())
}

fn check(
    flags: &Cover,
    (model, file): (&Model, &File),
    strength: Strength,
    suite: &File,
) -> Result<u8> {
    let rows = suite.rows(model)?;
    let findings = covering::check(model, strength, &rows).map_err(|error| file.refuse(error))?;
    print(|out| output::findings(model, &findings, &suite.name, flags.format, out))?;
    say(&format!(
        "{}: {}, {} invalid; {} missing of {} for {}",
        suite.name,
        counted(rows.len(), "row"),
        findings.invalid.len(),
        findings.missed,
        counted(findings.required as usize, "tuple"),
        described(model, strength)
    ));
    if findings.missed == 0 && findings.invalid.is_empty() {
        return Ok(0);
    }
    say("add --extend to print the valid rows, with new rows for what is missing");
    Ok(1)
}

/// What was covered, for the summary line. It names the language, so that a wrong guess shows.
fn described(model: &Model, strength: Strength) -> String {
    let parameters = counted(
        model.inputs().count(),
        &format!("{} parameter", model.language.name()),
    );
    match strength {
        Strength::Of(strength) => format!("{parameters} at strength {strength}"),
        Strength::Exhaustive => format!("every frame of {parameters}"),
    }
}
