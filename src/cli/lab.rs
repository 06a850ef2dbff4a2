//! `seed lab`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueEnum};
use globset::Glob;

use super::arguments::Faults;
use super::progress::with_progress;
use super::values::jobs;
use super::{context, print};
use crate::analysis;
use crate::domain::context::Context;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel;
use crate::jobs::lab::{self, HANDOUT, Hint, KEY, Options, check, create, grade, ready};
use crate::suites::model::limits::MAX_STRENGTH;

#[derive(Subcommand)]
pub enum Lab {
    /// Make a handout for students, and a key for the instructor
    New(Box<New>),
    /// In a handout: try your model, table or tests on the practice faults
    Check(Check),
    /// Grade a folder of submissions on the held faults
    Grade(Grade),
    /// Bring the handout into line with a key that you have edited
    Refresh(Refresh),
}

pub const EXAMPLES: &str = "\
Examples:
  seed lab new --ready pairwise --out lab
  seed lab check graph.tsl
  seed lab grade lab submissions --out grades";

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed lab new --ready category-partition --out lab\n  seed lab new --app my-crate --budget 30 --class-list class.csv --out lab",
    mut_arg("seed", |seed| seed.help("The seed of the draw [default: a secret one, kept in the key]")),
    mut_arg("count", |count| count.help("How many faults a student meets, for practice and for grading")),
    mut_arg("strength", |strength| strength.help("The strength of the suite that a student's model stands for"))
)]
pub struct New {
    /// A new or empty folder, for `handout` and `key`
    #[arg(long, value_name = "LAB")]
    out: PathBuf,
    /// One of the labs that ship with seed, in place of --app
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(ready::NAMES), conflicts_with_all = ["app", "suite", "solution", "unit", "strength"])]
    ready: Option<String>,
    /// The most tests that can earn full marks
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    budget: Option<u32>,
    /// How many of the faults are for practice [default: half]
    #[arg(long, value_name = "N")]
    practice: Option<usize>,
    /// Names, one a line or in a `student` column; each gets faults of their own
    #[arg(long, value_name = "FILE")]
    class_list: Option<PathBuf>,
    /// The suite of your models that is the reference solution [default: that of --strength]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Your own reference solution, as a student would hand it in
    #[arg(long, value_name = "FILE", conflicts_with = "suite")]
    solution: Option<PathBuf>,
    /// Give students your models, in place of starters
    #[arg(long)]
    give_models: bool,
    /// Only this unit; may be repeated
    #[arg(long, value_name = "NAME")]
    unit: Vec<String>,
    /// Hand out these files of the subject even if they seem to give answers away; may be repeated
    #[arg(long, value_name = "GLOB")]
    keep: Vec<Glob>,
    #[command(flatten)]
    faults: Faults,
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed lab check graph.tsl\n  seed lab check rows.csv tests.rs --hint diff"
)]
pub struct Check {
    /// Models, tables (.csv or .tsv), Rust tests, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How much to say of a missed fault [default: more each time]
    #[arg(long, value_enum)]
    hint: Option<HintName>,
    /// Try a model at this strength, or `all`, instead of the lab's
    #[arg(long, value_name = "T", value_parser = strength_or_all)]
    strength: Option<usize>,
    /// How many faults to judge at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<u16>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HintName {
    Class,
    Line,
    Diff,
}

impl From<HintName> for Hint {
    fn from(name: HintName) -> Hint {
        match name {
            HintName::Class => Hint::Class,
            HintName::Line => Hint::Line,
            HintName::Diff => Hint::Diff,
        }
    }
}

#[derive(Args)]
#[command(
    after_help = "Rust tests are code, and are not sandboxed.\n\nExample:\n  seed lab grade lab submissions --out grades"
)]
pub struct Grade {
    /// The lab's folder
    lab: PathBuf,
    /// A folder with one file or folder for each student, named after them
    submissions: PathBuf,
    /// The folder for grades.csv and the pages
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How much a student's page says of a graded fault; `diff` shows them all
    #[arg(long, value_enum, default_value = "class")]
    hint: HintName,
    /// How many faults to judge at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<u16>,
}

#[derive(Args)]
#[command(after_help = "Example:\n  seed lab refresh lab")]
pub struct Refresh {
    /// The lab's folder
    lab: PathBuf,
}

fn strength_or_all(typed: &str) -> std::result::Result<usize, String> {
    let number = typed
        .parse()
        .ok()
        .filter(|strength| (1..=MAX_STRENGTH).contains(strength));
    number
        .or(typed.eq_ignore_ascii_case("all").then_some(0))
        .ok_or_else(|| format!("give 1 to {MAX_STRENGTH}, or `all`"))
}

pub fn run(command: &Lab) -> Result<()> {
    let said = with_progress(|events| outcome(command, &context()?, events))?;
    print(|out| writeln!(out, "{}", super::escape::lines(&said)))
}

/// Does the command, and returns what to tell the user.
fn outcome(command: &Lab, context: &Context, events: Events) -> Result<String> {
    let jobs = |jobs: Option<u16>| jobs.map_or_else(parallel::processors, usize::from);
    Ok(match command {
        Lab::New(flags) => new(flags, context, events)?,
        Lab::Refresh(flags) => lab::refresh(&flags.lab)?,
        Lab::Check(flags) => {
            let hint = flags.hint.map(Hint::from);
            check::check(
                &check::Request {
                    files: flags.files.clone(),
                    strength: flags.strength,
                    hint,
                    jobs: jobs(flags.jobs),
                },
                context,
                events,
            )?
        }
        Lab::Grade(flags) => {
            let mut grades = grade::grade(
                &flags.lab,
                &flags.submissions,
                &flags.out,
                flags.hint.into(),
                jobs(flags.jobs),
                context,
                events,
            )?;
            grades
                .rows
                .iter_mut()
                .for_each(|row| row.last_mut().into_iter().for_each(String::clear));
            grades.rows.iter_mut().flatten().for_each(|cell| {
                *cell = cell.chars().filter(|c| !c.is_control()).take(70).collect()
            });
            format!(
                "{}\n\nIn {}: grades.csv, a page for each student in feedback, and class.html, which shows the\ngraded faults and so is not for students.",
                grades.without_empty_columns(),
                flags.out.display()
            )
        }
    })
}

fn new(flags: &New, context: &Context, events: Events) -> Result<String> {
    let (out, mut faults) = (&flags.out, flags.faults.clone());
    let suite = flags.suite.as_ref().map_or_else(
        || analysis::t_way(faults.strength.into()),
        |name| name.to_lowercase(),
    );
    let usual = Options {
        strength: if suite == "exhaustive" {
            0
        } else {
            faults.strength.into()
        },
        suite,
        ..Options::default()
    };
    let (app, options) = flags
        .ready
        .as_deref()
        .and_then(ready::named)
        .map_or((None, usual), |(app, options)| (Some(app), options));
    let options = Options {
        budget: flags.budget.map(|budget| budget as usize),
        practice: flags.practice,
        solution: flags.solution.clone(),
        gives_models: options.gives_models || flags.give_models,
        units: flags.unit.clone(),
        class_list: flags.class_list.clone(),
        keep: flags.keep.clone(),
        ..options
    };
    faults.app = app.map_or(faults.app, str::to_owned);
    faults.strength = faults.strength.max(
        options
            .suite
            .strip_suffix("-way")
            .and_then(|strength| strength.parse().ok())
            .unwrap_or(0)
            .min(MAX_STRENGTH as u8),
    );
    // With the default seed, students could list the held faults with `seed list`.
    faults.seed = faults.seed.or_else(|| Some(RandomState::new().hash_one(0)));
    let made = create::create(faults.choice(), &options, out, context, events)?;
    let [handout, key] = [HANDOUT, KEY].map(|name| out.join(name));
    Ok(format!(
        "{made}\nGive students {}, and keep {} from them.\nTo grade: seed lab grade {} SUBMISSIONS --out grades",
        handout.display(),
        key.display(),
        out.display()
    ))
}
