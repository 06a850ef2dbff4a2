//! `seed lab`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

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
use crate::domain::text::counted;
use crate::jobs::lab::{
    self, HANDOUT, Hint, KEY, Options, autograder, check, create, grade, ready,
};
use crate::suites::model::limits::MAX_STRENGTH;

#[derive(Subcommand)]
pub enum Lab {
    /// Make a handout for students, and a key for the instructor
    New(Box<New>),
    /// In a handout: try your model, table or tests on the practice faults
    Check(Check),
    /// Grade a folder or zip file of submissions on the held faults
    Grade(Grade),
    /// Make the folder from which Gradescope builds an autograder
    Autograder(Autograder),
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
    /// Names, or an export of Canvas, Moodle or GitHub Classroom; each student gets faults of their own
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
    /// Models, tables (.csv, .tsv or .xlsx), tests, or folders or zip files of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How much to say of a missed fault [default: more each time]
    #[arg(long, value_enum)]
    hint: Option<HintName>,
    /// Try a model at this strength, or `all`, instead of the lab's
    #[arg(long, value_name = "T", value_parser = strength_or_all)]
    strength: Option<usize>,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
struct Running {
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Python's interpreter [default: the active environment's, or python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// How many faults or students to judge at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<u16>,
}

impl Running {
    fn machine(&self) -> lab::Machine {
        lab::Machine {
            jobs: self.jobs.map_or_else(parallel::processors, usize::from),
            python: self.python.clone(),
        }
    }

    fn said(&self, text: String, json: serde_json::Value) -> Said {
        if self.json {
            Said::Json(json)
        } else {
            Said::Text(text)
        }
    }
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
    after_help = "Tests are code, and are not sandboxed.\n\nExamples:\n  seed lab grade lab submissions --out grades\n  seed lab grade lab submissions.zip --class-list canvas.csv --column 'Lab 3' --out grades"
)]
pub struct Grade {
    /// The lab's folder
    lab: PathBuf,
    /// A folder or zip file: a course system's download, or a file or folder named after each student
    submissions: PathBuf,
    /// The folder for grades.csv and the pages
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How much a student's page says of a graded fault; `diff` shows them all
    #[arg(long, value_enum, default_value = "class")]
    hint: HintName,
    /// Names, or an export of Canvas, Moodle or GitHub Classroom; it comes back with scores, as gradebook.csv
    #[arg(long, value_name = "FILE")]
    class_list: Option<PathBuf>,
    /// The class list's column for the scores [default: Moodle's Grade, or a new one]
    #[arg(long, value_name = "NAME", requires = "class_list")]
    column: Option<String>,
    /// SUBMISSIONS is one student's, as Gradescope gives it; write results.json too
    #[arg(long, conflicts_with = "class_list")]
    gradescope: bool,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
#[command(after_help = "Example:\n  seed lab autograder lab --out autograder")]
pub struct Autograder {
    /// The lab's folder
    lab: PathBuf,
    /// A new or empty folder; it will hold the key
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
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

enum Said {
    Text(String),
    Json(serde_json::Value),
}

pub fn run(command: &Lab) -> Result<()> {
    let said = match with_progress(|events| outcome(command, &context()?, events))? {
        Said::Text(text) => super::escape::lines(&text),
        Said::Json(json) => format!("{json:#}"),
    };
    print(|out| writeln!(out, "{said}"))
}

/// Does the command, and returns what to tell the user.
fn outcome(command: &Lab, context: &Context, events: Events) -> Result<Said> {
    Ok(match command {
        Lab::New(flags) => Said::Text(new(flags, context, events)?),
        Lab::Refresh(flags) => Said::Text(lab::refresh(&flags.lab)?),
        Lab::Autograder(Autograder { lab, out }) => {
            autograder::write(lab, out, context)?;
            Said::Text(format!(
                "Zip the files in {}, not the folder, and upload that to a Gradescope assignment of 100 points.\nThey hold the key, so keep them from students.",
                out.display()
            ))
        }
        Lab::Check(flags) => {
            let request = check::Request {
                files: flags.files.clone(),
                strength: flags.strength,
                hint: flags.hint.map(Hint::from),
                machine: flags.running.machine(),
            };
            let feedback = check::check(&request, context, events)?;
            flags.running.said(feedback.text, feedback.json)
        }
        Lab::Grade(flags) => {
            let request = grade::Request {
                lab: flags.lab.clone(),
                submissions: flags.submissions.clone(),
                out: flags.out.clone(),
                class_list: flags.class_list.clone(),
                column: flags.column.clone(),
                is_gradescope: flags.gradescope,
                hint: flags.hint.into(),
                machine: flags.running.machine(),
            };
            let graded = grade::grade(&request, context, events)?;
            flags
                .running
                .said(summary(&graded, &flags.out), graded.json)
        }
    })
}

fn summary(graded: &grade::Graded, out: &Path) -> String {
    let printable =
        |text: &str, most| String::from_iter(text.chars().filter(|c| !c.is_control()).take(most));
    let mut table = graded.table.clone();
    for row in &mut table.rows {
        for (cell, column) in row.iter_mut().zip(&table.header) {
            *cell = printable(cell, if column == "feedback" { 0 } else { 70 });
        }
    }
    let mut text = format!(
        "{}\n\nIn {}: grades.csv, a page for each student in feedback, and class.html, which shows the\ngraded faults and so is not for students.",
        table.without_empty_columns(),
        out.display()
    );
    if let Some(filled) = &graded.gradebook {
        text += &format!(
            "\n{} has {} under {}`{}`.",
            grade::GRADEBOOK,
            counted(filled.scores, "score"),
            if filled.is_new {
                "the new heading "
            } else {
                ""
            },
            printable(&filled.column, 70)
        );
        if let left @ 1.. = graded.table.rows.len() - filled.scores {
            text += &format!(
                " It leaves {} unchanged: excused, or with no test to grade.",
                counted(left, "student")
            );
        }
    }
    if !graded.unmatched.is_empty() {
        let files = counted(graded.unmatched.len(), "file");
        text += &format!(
            "\n\nNot graded, and listed in {}: {files}.",
            grade::UNMATCHED
        );
        for own in &graded.unmatched {
            text += &format!(
                "\n  {}: {}",
                printable(&own.file, 200),
                printable(&own.why, 200)
            );
        }
    }
    text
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
