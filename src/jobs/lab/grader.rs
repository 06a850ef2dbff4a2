//! Runs submissions against faults. All rows share one build of the faults, and all tests another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::hints::Missed;
use super::rows::Row;
use super::submission::Submission;
use super::{Terms, causes};
use crate::domain::context::Context;
use crate::domain::error::Result;
use crate::domain::event::{Event, Events};
use crate::domain::fault::Fault;
use crate::domain::text::{counted, listed};
use crate::domain::verdict::Status;
use crate::jobs::app::App;
use crate::jobs::grading::{self, Entry, Findings, Rejected, Tests, apart};
use crate::lang;
use crate::lang::lab::TestLanguage;
use crate::lang::rust::lab::{StudentFile, StudentTests};
use crate::store;
use crate::subject::{Folder, Subject};
use crate::suites::covering::listing::Scope;
use crate::suites::model::Frames;

/// How many tests a note names, and how much of a value or an answer it shows.
const MOST_NAMED: usize = 20;
const MOST_SHOWN: usize = 60;

/// What the user has said of the machine on which tests are run.
#[derive(Clone)]
pub struct Machine {
    pub jobs: usize,
    pub python: Option<PathBuf>,
}

pub struct Grader<'a> {
    /// The folder of the handout or the key.
    pub folder: &'a Path,
    pub terms: &'a Terms,
    pub machine: &'a Machine,
    pub context: &'a Context,
    pub events: Events<'a>,
}

/// What one submission's tests found.
pub struct Outcome {
    pub tests: usize,
    /// How many of those do not count.
    pub rejected: usize,
    /// The position and status of each fault that the submission is graded on.
    pub faults: Vec<(usize, Status)>,
    /// The ids of the faults for which it is not known which tests run them.
    pub unknown_reach: HashSet<String>,
    pub notes: Vec<String>,
}

pub struct Grade {
    pub student: String,
    pub outcome: Outcome,
    pub score: f64,
    pub is_late: bool,
    /// Their score is low, some tests do not count, or a note may explain marks that they lost.
    pub needs_help: bool,
    pub pairs: Option<String>,
    /// Its feedback page, within the folder of the grades.
    pub page: String,
}

impl Grade {
    /// As tables show it.
    pub fn rounded_score(&self) -> f64 {
        rounded(self.score)
    }
}

pub fn rounded(score: f64) -> f64 {
    format!("{score:.1}").parse().unwrap_or(score)
}

impl Outcome {
    pub fn found(&self) -> usize {
        self.faults
            .iter()
            .filter(|(_, status)| *status == Status::Detected)
            .count()
    }

    /// Its notes, and one on its size if that is over the budget.
    pub fn notes_with(&self, budget: Option<usize>) -> impl Iterator<Item = String> {
        let passed = budget.filter(|&budget| self.tests > budget);
        let over = passed.map(|budget| format!("over the budget of {budget}"));
        self.notes.iter().cloned().chain(over)
    }

    /// The same, each cut down to one line.
    pub fn short_notes(&self, budget: Option<usize>) -> Vec<String> {
        let notes = self.notes_with(budget);
        notes.map(|note| note.lines().take(2).join(" ")).collect()
    }

    /// `faults` are those that the positions refer to.
    pub fn missed<'a>(&'a self, faults: &'a [Fault]) -> impl Iterator<Item = Missed<'a>> {
        let all = (1..)
            .zip(&self.faults)
            .map(|(number, &(at, status))| Missed {
                number,
                fault: &faults[at],
                status,
                is_reach_unknown: self.unknown_reach.contains(&faults[at].id),
            });
        all.filter(|missed| missed.status != Status::Detected)
    }

    /// Adds the results of the submission's rows, or of its files of tests. `name` describes a test.
    fn add(&mut self, findings: Findings, name: impl Fn(&Rejected) -> String) {
        self.tests += findings.tests;
        self.rejected += findings.rejected.len();
        self.unknown_reach.extend(findings.unknown_reach);
        for ((_, status), own) in self.faults.iter_mut().zip(findings.statuses) {
            if *status == Status::Unreached || own == Status::Detected {
                *status = own;
            }
        }
        for (cause, tests) in findings
            .rejected
            .iter()
            .into_group_map_by(|(_, cause)| cause)
            .into_iter()
            .sorted_by_key(|(cause, _)| *cause)
        {
            let names = listed(tests.iter().map(|(test, _)| name(test)), MOST_NAMED);
            self.notes.push(format!(
                "{} left out, since {cause}: {names}",
                counted(tests.len(), "test")
            ));
        }
    }
}

impl Grader<'_> {
    pub fn open(&self) -> Result<App> {
        App::open(
            &self.root(),
            &self.options(),
            Some(Scope::default()),
            self.context,
        )
    }

    fn root(&self) -> String {
        let root = Path::new(".").join(self.folder).join(&self.terms.subject);
        root.to_string_lossy().into_owned()
    }

    fn options(&self) -> lang::Options {
        lang::Options {
            python: self.machine.python.clone(),
            ..self.terms.build.options()
        }
    }

    /// Each submission comes with the positions in `faults` of those that it is graded on.
    pub fn run(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
    ) -> Result<Vec<Outcome>> {
        let blank = |(submission, faults): &(&Submission, Vec<usize>)| Outcome {
            tests: 0,
            rejected: 0,
            unknown_reach: HashSet::new(),
            faults: faults
                .iter()
                .map(|&fault| (fault, Status::Unreached))
                .collect(),
            notes: submission.notes.clone(),
        };
        let mut outcomes = submissions.iter().map(blank).collect_vec();
        if submissions
            .iter()
            .any(|(submission, _)| !submission.rows.is_empty())
        {
            self.run_rows(faults, submissions, &mut outcomes)?;
        }
        let with_rust = submissions
            .iter()
            .positions(|(submission, _)| !submission.rust.is_empty())
            .collect_vec();
        if !with_rust.is_empty() {
            self.run_rust(faults, submissions, &with_rust, &mut outcomes)?;
        }
        if submissions.iter().any(|(own, _)| !own.tests.is_empty()) {
            self.run_apart(faults, submissions, &mut outcomes)?;
        }
        Ok(outcomes)
    }

    /// Drops the run's notices: a problem with a test is reported in its submission's notes instead.
    fn run_tests(&self, app: &App, faults: &[Fault], entries: &[Entry]) -> Result<Vec<Findings>> {
        let quietly = |event| {
            if !matches!(event, Event::Notice(_)) {
                (self.events.0)(event);
            }
        };
        grading::grade(app, faults, entries, self.machine.jobs, Events(&quietly))
    }

    fn run_rows(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let rows: Vec<&Row> = submissions
            .iter()
            .flat_map(|(submission, _)| &submission.rows)
            .sorted()
            .dedup()
            .collect();
        let mut app = self.open()?;
        let units = app.subject.config.units.iter();
        let models = units
            .map(|unit| unit.frames.parameters.clone())
            .collect_vec();
        for (at, unit) in app.subject.config.units.iter_mut().enumerate() {
            unit.frames = Frames::of_parameters(
                unit.frames
                    .parameters
                    .iter()
                    .map(|parameter| parameter.name.clone()),
            );
            unit.frames.add_rows(
                rows.iter()
                    .filter(|(unit, _)| *unit == at)
                    .map(|(_, values)| values.iter().map(String::as_str)),
            );
        }
        let entry = |(submission, faults): &(&Submission, Vec<usize>)| Entry {
            tests: Tests::Rows(
                submission
                    .rows
                    .iter()
                    .filter_map(|row| {
                        let expected = submission.expected.get(row).cloned();
                        Some((rows.binary_search(&row).ok()?, expected.unwrap_or_default()))
                    })
                    .collect(),
            ),
            faults: faults.clone(),
        };
        for ((outcome, (submission, _)), own) in outcomes
            .iter_mut()
            .zip(submissions)
            .zip(self.run_tests(&app, faults, &submissions.iter().map(entry).collect_vec())?)
        {
            let units = &app.subject.config.units;
            outcome
                .notes
                .extend(causes::of(&own, submission, &rows, units, &models));
            let short = |text: &String| String::from_iter(text.chars().take(MOST_SHOWN));
            let values = |row: usize| rows[row].1.iter().map(short).join(", ");
            outcome.add(own, |test| match test {
                Rejected::Row(row) => format!("({})", values(*row)),
                Rejected::Mistaken(row, answer) => {
                    format!(
                        "({}) gives `{}`",
                        values(*row),
                        short(answer).replace('\n', " ")
                    )
                }
                Rejected::Named(name) => name.clone(),
            });
        }
        Ok(())
    }

    /// Runs tests in Java or Python, which take the place of all that `seed.toml` builds and runs.
    fn run_apart(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let mut folder = Folder::open(&self.root(), None, self.context)?;
        let config = &mut folder.config;
        (config.units, config.server, config.test, config.build) = Default::default();
        let options = lang::Options {
            name: self.terms.language.map(lang::Name::from),
            ..self.options()
        };
        let project = lang::find(&folder, &options)?;
        let subject = Subject::copy(
            folder,
            &project.layout(),
            options.testing,
            &store::is_result,
        )?;
        let Some(copies) = project.student_copies(&subject, self.events)? else {
            return Ok(());
        };
        let with_tests = submissions.iter().zip(outcomes);
        let (students, outcomes): (Vec<_>, Vec<_>) = with_tests
            .filter(|((submission, _), _)| !submission.tests.is_empty())
            .map(|((submission, drawn), outcome)| {
                let faults = drawn.iter().map(|&at| faults[at].clone()).collect();
                let files = &submission.tests;
                (apart::Student { files, faults }, outcome)
            })
            .unzip();
        let graded = apart::grade(
            &subject,
            &*copies,
            &students,
            self.machine.jobs,
            self.events,
        )?;
        for (outcome, (findings, notes)) in outcomes.into_iter().zip(graded) {
            if notes.is_empty() && findings.as_ref().is_none_or(|own| own.tests == 0) {
                let framework = self.terms.language.map_or("", TestLanguage::framework);
                (outcome.notes).push(format!("{framework} finds no test in the files"));
            }
            outcome.notes.extend(notes);
            if let Some(findings) = findings {
                outcome.add(findings, |test| match test {
                    Rejected::Named(name) => name.clone(),
                    _ => String::new(),
                });
            }
        }
        Ok(())
    }

    /// Runs the Rust tests of the submissions at the positions `with_rust`.
    fn run_rust(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
        with_rust: &[usize],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let mut app = self.open()?;
        let config = &mut app.subject.config;
        (config.units, config.server, config.test) = (Vec::new(), None, None);
        let files = with_rust.iter().flat_map(|&owner| {
            let own = submissions[owner].0.rust.iter();
            own.map(move |(path, text)| StudentFile { owner, path, text })
        });
        let Some(compiled) =
            app.project
                .use_student_tests(&app.subject, &files.collect_vec(), self.events)?
        else {
            for &at in with_rust {
                outcomes[at].notes.push(
                    "this lab's subject is not in Rust; its README.md says what to hand in".into(),
                );
            }
            return Ok(());
        };
        let (mut units, mut notes) = (vec![Vec::new(); submissions.len()], Vec::new());
        for StudentTests { owner, unit } in compiled {
            match unit {
                Ok(unit) => units[owner].push(unit),
                Err(note) => notes.push((owner, note)),
            }
        }
        let entry = |((_, faults), units): (&(_, Vec<usize>), &Vec<String>)| Entry {
            tests: Tests::Units(units.clone()),
            faults: faults.clone(),
        };
        let entries = submissions.iter().zip(&units).map(entry).collect_vec();
        let graded = if units.iter().all(Vec::is_empty) {
            Vec::new()
        } else {
            self.run_tests(&app, faults, &entries)?
        };
        if with_rust.len() > 1 && graded.iter().any(|own| own.has_unbuilt) {
            // A fault broke the shared build. Halve the group to find whose tests it breaks.
            drop(app);
            let mut halves = with_rust.chunks(with_rust.len().div_ceil(2));
            return halves.try_for_each(|half| self.run_rust(faults, submissions, half, outcomes));
        }
        notes
            .into_iter()
            .for_each(|(owner, note)| outcomes[owner].notes.push(note));
        for (at, own) in graded
            .into_iter()
            .enumerate()
            .filter(|(at, _)| with_rust.contains(at))
        {
            if own.tests == 0 && !units[at].is_empty() {
                outcomes[at]
                    .notes
                    .push("the Rust files have no #[test] function".into());
            }
            outcomes[at].add(own, |test| match test {
                Rejected::Named(name) => name
                    .split_once("::")
                    .map_or(&**name, |(_, own)| own)
                    .to_owned(),
                _ => String::new(),
            });
        }
        Ok(())
    }
}
