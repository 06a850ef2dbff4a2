//! Runs submissions against faults. All rows share one build of the faults, and all Rust tests another.

use std::collections::HashSet;
use std::path::Path;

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
use crate::jobs::grading::{self, Entry, Findings, Rejected};
use crate::lang::rust::lab::{StudentFile, StudentTests};
use crate::suites::covering::listing::Scope;
use crate::suites::model::Frames;

pub struct Grader<'a> {
    /// The folder of the handout or the key.
    pub folder: &'a Path,
    pub terms: &'a Terms,
    pub jobs: usize,
    pub context: &'a Context,
    pub events: Events<'a>,
}

/// What one submission's tests found.
pub struct Outcome {
    pub tests: usize,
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
    pub pairs: Option<String>,
    /// Its feedback page, within the folder of the grades.
    pub page: String,
}

impl Outcome {
    pub fn found(&self) -> usize {
        self.faults
            .iter()
            .filter(|(_, status)| *status == Status::Detected)
            .count()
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

    /// Adds the results of the submission's rows, or of its Rust tests. `name` describes a test.
    fn add(&mut self, findings: Findings, name: impl Fn(&Rejected) -> String) {
        self.tests += findings.tests;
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
            let names = listed(tests.iter().map(|(test, _)| name(test)), 3);
            self.notes.push(format!(
                "{} left out, since {cause}: {names}",
                counted(tests.len(), "test")
            ));
        }
    }
}

impl Grader<'_> {
    pub fn open(&self) -> Result<App> {
        let root = Path::new(".").join(self.folder).join(&self.terms.subject);
        App::open(
            &root.to_string_lossy(),
            &self.terms.build.options(),
            Some(Scope::default()),
            self.context,
        )
    }

    /// Each submission comes with the positions in `faults` of those that it is graded on.
    pub fn run(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
    ) -> Result<Vec<Outcome>> {
        let blank = |(submission, faults): &(&Submission, Vec<usize>)| Outcome {
            tests: 0,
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
        Ok(outcomes)
    }

    /// Drops the run's notices: a problem with a test is reported in its submission's notes instead.
    fn run_tests(&self, app: &App, faults: &[Fault], entries: &[Entry]) -> Result<Vec<Findings>> {
        let quietly = |event| {
            if !matches!(event, Event::Notice(_)) {
                (self.events.0)(event);
            }
        };
        grading::grade(app, faults, entries, self.jobs, Events(&quietly))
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
            rows: submission
                .rows
                .iter()
                .filter_map(|row| rows.binary_search(&row).ok())
                .collect(),
            units: Vec::new(),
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
            outcome.add(own, |test| match test {
                Rejected::Row(row) => format!(
                    "({})",
                    rows[*row]
                        .1
                        .iter()
                        .map(|value| String::from_iter(value.chars().take(30)))
                        .join(", ")
                ),
                Rejected::Named(name) => name.clone(),
            });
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
                outcomes[at]
                    .notes
                    .push("this lab's subject is not in Rust; hand in a model or a table".into());
            }
            return Ok(());
        };
        let entry = |(_, faults): &(_, Vec<usize>)| Entry {
            faults: faults.clone(),
            ..Entry::default()
        };
        let (mut entries, mut notes) = (submissions.iter().map(entry).collect_vec(), Vec::new());
        for StudentTests { owner, unit } in compiled {
            match unit {
                Ok(unit) => entries[owner].units.push(unit),
                Err(note) => notes.push((owner, note)),
            }
        }
        let graded = if entries.iter().all(|entry| entry.units.is_empty()) {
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
            if own.tests == 0 && !entries[at].units.is_empty() {
                outcomes[at]
                    .notes
                    .push("the Rust files have no #[test] function".into());
            }
            outcomes[at].add(own, |test| match test {
                Rejected::Named(name) => name
                    .split_once("::")
                    .map_or(&**name, |(_, own)| own)
                    .to_owned(),
                Rejected::Row(_) => String::new(),
            });
        }
        Ok(())
    }
}
