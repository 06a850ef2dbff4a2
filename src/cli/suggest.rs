//! `seed suggest`: tests for a run's undetected faults, or rows with new outputs.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use indicatif::HumanCount;
use regex::Regex;

use super::progress::with_progress;
use super::prose::paragraph;
use super::{context, escape, print, values};
use crate::domain::error::Result;
use crate::domain::parallel;
use crate::domain::text::counted;
use crate::jobs::suggest::{Goal, Request, Suggested, suggest};
use crate::os::files;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed suggest reports/my-crate --time 60s --out tests/suggested.rs\n  seed suggest reports/terpcalc --for outputs --out rows.csv"
)]
pub struct Suggest {
    /// The run's folder
    run: PathBuf,
    /// Only these faults, each by its id or the start of it, or as FILE:LINE [default: all undetected]
    faults: Vec<String>,
    /// What to search for
    #[arg(
        long = "for",
        value_enum,
        value_name = "GOAL",
        default_value = "faults"
    )]
    goal: GoalName,
    /// How long to search, as in 90s or 5m; building and checking come on top
    #[arg(long, default_value = "60s", value_parser = values::time)]
    time: Duration,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also call the functions and units whose names match, whatever they touch
    #[arg(long, value_name = "REGEX")]
    allow: Option<Regex>,
    /// The most rows to write, for outputs or random
    #[arg(long, value_name = "N", default_value = "100", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rows: u32,
    /// The subject's folder [default: where it was for the run]
    #[arg(long)]
    app: Option<String>,
    /// The seed of the search [default: the run's]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many processes to search with [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = values::jobs())]
    jobs: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum GoalName {
    /// Tests that reveal the undetected faults
    Faults,
    /// Rows of the units that give classes of output not yet seen
    Outputs,
    /// Rows that are made up in the same way but not chosen, as a control
    Random,
}

pub fn run(flags: &Suggest) -> Result<()> {
    let request = Request {
        run: flags.run.clone(),
        faults: flags.faults.clone(),
        goal: match flags.goal {
            GoalName::Faults => Goal::Faults,
            name => Goal::Rows {
                count: flags.rows as usize,
                is_random: name == GoalName::Random,
            },
        },
        app: flags.app.clone(),
        allowed: flags.allow.clone(),
        time: flags.time,
        out: flags.out.clone(),
        seed: flags.seed,
        jobs: flags.jobs.map_or_else(parallel::processors, usize::from),
    };
    let context = context()?;
    let suggested = with_progress(|events| suggest(&request, &context, events))?;
    match &flags.out {
        Some(_) if suggested.text.is_empty() => {}
        Some(out) => files::write(out, &suggested.text)?,
        None => print(|out| out.write_all(suggested.text.as_bytes()))?,
    }
    let _ = escape::write(&mut io::stderr(), |out| {
        summary(&suggested, flags.goal, out)
    });
    Ok(())
}

fn summary(suggested: &Suggested, goal: GoalName, out: &mut dyn Write) -> io::Result<()> {
    let (count, tried) = (suggested.count, HumanCount(suggested.tried as u64));
    let faults = counted(suggested.wanted + suggested.equivalent, "undetected fault");
    let sentence = match goal {
        GoalName::Faults if suggested.wanted + suggested.equivalent == 0 => {
            "The run has no undetected fault, so no file is written.".to_owned()
        }
        GoalName::Faults if count == 0 => {
            format!("No test was found for the {faults}, so no file is written.")
        }
        GoalName::Faults => format!(
            "Wrote {} for {} of the {faults}, from {tried} inputs. Each passes on the original and fails on its faults.",
            counted(count, "test"),
            suggested.revealed.len()
        ),
        _ if count == 0 => {
            format!("None of {tried} rows gave a new class of output, so no file is written.")
        }
        GoalName::Outputs => format!(
            "Wrote {} with a new class of output, from {tried} that were tried.",
            counted(count, "row")
        ),
        GoalName::Random => format!("Wrote {}.", counted(count, "random row")),
    };
    paragraph(&sentence, out)?;
    let left = [(suggested.equivalent, "proved equivalent")]
        .into_iter()
        .chain(suggested.left.iter().copied());
    left.filter(|own| own.0 > 0)
        .try_for_each(|(count, why)| writeln!(out, "{count:>5} {why}"))?;
    if count > 0 {
        writeln!(out, "{}", suggested.advice)?;
    }
    Ok(())
}
