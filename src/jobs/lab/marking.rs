//! Runs submissions against faults. All rows share one build of the faults, and all Rust tests another.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::submission::{Row, Submission};
use super::{Terms, write_file};
use crate::domain::error::{At, Result};
use crate::domain::event::{Event, Events};
use crate::domain::fault::Fault;
use crate::domain::text::{counted, listed};
use crate::domain::verdict::Status;
use crate::judge::grading;
use crate::judge::grading::{Entry, Marks, Rejected};
use crate::os::Limits;
use crate::store;
use crate::subject::Subject;
use crate::subject::workdir::Workdir;
use crate::suites::covering::listing::Scope;
use crate::suites::model::Frames;

const BUILD_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 4 << 30,
    output: 0,
};
const MESSAGE_LINES: usize = 25;
/// Inside the package, where cargo finds nothing by itself.
const FOLDER: &str = "seed-lab";

pub struct Grader<'a> {
    /// Of the handout or the key.
    pub folder: &'a Path,
    pub terms: &'a Terms,
    pub jobs: usize,
    pub events: Events<'a>,
}

pub struct Mark {
    pub tests: usize,
    /// Each fault that counts, by its position, with what became of it.
    pub faults: Vec<(usize, Status)>,
    /// The ids of the faults for which it is not known which tests run them.
    pub unknown_reach: HashSet<String>,
    pub notes: Vec<String>,
}

impl Mark {
    pub fn found(&self) -> usize {
        self.faults
            .iter()
            .filter(|(_, status)| *status == Status::Detected)
            .count()
    }

    fn add(&mut self, marks: Marks, name: impl Fn(&Rejected) -> String) {
        self.tests += marks.tests;
        self.unknown_reach.extend(marks.unknown_reach);
        for ((_, status), own) in self.faults.iter_mut().zip(marks.statuses) {
            if *status == Status::Unreached || own == Status::Detected {
                *status = own;
            }
        }
        for (cause, tests) in marks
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
    pub fn open(&self) -> Result<Subject> {
        let root = Path::new(".").join(self.folder).join(&self.terms.subject);
        Subject::open(
            &root.to_string_lossy(),
            &self.terms.cargo(),
            Scope::default(),
            &store::is_result,
        )
    }

    /// Each submission comes with the positions of its faults. No subject may be open meanwhile.
    pub fn mark(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
    ) -> Result<Vec<Mark>> {
        let blank = |(submission, faults): &(&Submission, Vec<usize>)| Mark {
            tests: 0,
            unknown_reach: HashSet::new(),
            faults: faults
                .iter()
                .map(|&fault| (fault, Status::Unreached))
                .collect(),
            notes: submission.notes.clone(),
        };
        let mut marks = submissions.iter().map(blank).collect_vec();
        if submissions
            .iter()
            .any(|(submission, _)| !submission.rows.is_empty())
        {
            self.mark_rows(faults, submissions, &mut marks)?;
        }
        let with_rust = submissions
            .iter()
            .positions(|(submission, _)| !submission.rust.is_empty())
            .collect_vec();
        if !with_rust.is_empty() {
            self.mark_rust(faults, submissions, &with_rust, &mut marks)?;
        }
        Ok(marks)
    }

    /// What would be said of single tests is in their authors' notes.
    fn examine(
        &self,
        subject: &Subject,
        faults: &[Fault],
        entries: &[Entry],
    ) -> Result<Vec<Marks>> {
        let quietly = |event| {
            if !matches!(event, Event::Notice(_)) {
                (self.events.0)(event);
            }
        };
        grading::examine(subject, faults, entries, self.jobs, Events(&quietly))
    }

    fn mark_rows(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
        marks: &mut [Mark],
    ) -> Result<()> {
        let rows: Vec<&Row> = submissions
            .iter()
            .flat_map(|(submission, _)| &submission.rows)
            .sorted()
            .dedup()
            .collect();
        let mut subject = self.open()?;
        for (at, unit) in subject.config.units.iter_mut().enumerate() {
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
            targets: Vec::new(),
            faults: faults.clone(),
        };
        for (mark, own) in marks.iter_mut().zip(self.examine(
            &subject,
            faults,
            &submissions.iter().map(entry).collect_vec(),
        )?) {
            mark.add(own, |test| match test {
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

    /// Marks the submissions at the positions `with_rust`.
    fn mark_rust(
        &self,
        faults: &[Fault],
        submissions: &[(&Submission, Vec<usize>)],
        with_rust: &[usize],
        marks: &mut [Mark],
    ) -> Result<()> {
        let mut subject = self.open()?;
        if !subject.project.is_cargo() {
            with_rust.iter().for_each(|&at| {
                marks[at]
                    .notes
                    .push("this lab's subject is not in Rust; hand in a model or a table".into())
            });
            return Ok(());
        }
        (
            subject.config.units,
            subject.config.server,
            subject.config.test,
        ) = (Vec::new(), None, None);
        subject.project.options.no_doctests = true;
        subject.project.tested.truncate(1);
        let mut targets = add_targets(&subject, submissions)?;
        targets.retain(|target| with_rust.contains(&target.owner));
        let mut notes = Vec::new();
        let mut entries = submissions
            .iter()
            .map(|(_, faults)| Entry {
                faults: faults.clone(),
                ..Entry::default()
            })
            .collect_vec();
        self.events
            .stage("compiling the tests", Some(targets.len()));
        let workdir = Workdir::create(&subject, "submissions")?;
        let records = workdir.fresh_folder("records")?;
        let build = |target: &str, limits| {
            workdir
                .cargo("test", &subject.project.tested, &records)
                .args(["--no-run", "--quiet", target])
                .run(limits)
        };
        // The dependencies take what they take; only the students' files are limited.
        build(&format!("--test={EMPTY}"), Limits::NONE)?;
        for Target { owner, name, file } in targets {
            let built = build(&format!("--test={name}"), BUILD_LIMITS)?;
            let message = built
                .stderr_text()
                .replace(&format!("{FOLDER}/{owner}/"), "")
                .replace(&name, "submission");
            if built.succeeded() {
                entries[owner].targets.push(name);
            } else {
                let cause = if built.code().is_some() {
                    message.lines().take(MESSAGE_LINES).join("\n")
                } else {
                    "it takes too long, or too much memory".into()
                };
                notes.push((
                    owner,
                    format!("{} does not compile:\n{cause}", file.display()),
                ));
            }
            self.events.advance(1);
        }
        subject.project.options.test_targets = entries
            .iter()
            .flat_map(|entry| entry.targets.clone())
            .collect();
        let examined = if subject.project.options.test_targets.is_empty() {
            Vec::new()
        } else {
            self.examine(&subject, faults, &entries)?
        };
        if with_rust.len() > 1 && examined.iter().any(|own| own.has_unbuilt) {
            // Whose tests stop compiling with the fault shows only when they are built apart.
            drop(subject);
            let mut halves = with_rust.chunks(with_rust.len().div_ceil(2));
            return halves.try_for_each(|half| self.mark_rust(faults, submissions, half, marks));
        }
        notes
            .into_iter()
            .for_each(|(owner, note)| marks[owner].notes.push(note));
        for (at, own) in examined
            .into_iter()
            .enumerate()
            .filter(|(at, _)| with_rust.contains(at))
        {
            if own.tests == 0 && !entries[at].targets.is_empty() {
                marks[at]
                    .notes
                    .push("the Rust files have no #[test] function".into());
            }
            marks[at].add(own, |test| match test {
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

/// A target without tests, which shows what any target needs.
const EMPTY: &str = "seed_lab_empty";

struct Target {
    owner: usize,
    name: String,
    file: PathBuf,
}

/// Makes each submission's outermost Rust files integration tests of the subject's private copy.
fn add_targets(
    subject: &Subject,
    submissions: &[(&Submission, Vec<usize>)],
) -> Result<Vec<Target>> {
    let manifest = subject
        .pristine
        .path_of(subject.project.tested[0].manifest_path.as_std_path());
    let (mut targets, mut sections) = (Vec::new(), Vec::new());
    let mut declare = |name: &str, path: &Path| {
        sections.push(toml::Value::from(toml::Table::from_iter(
            [("name", name), ("path", &path.to_string_lossy())]
                .map(|(key, value)| (key.to_owned(), value.into())),
        )))
    };
    let empty = Path::new(FOLDER).join("empty.rs");
    write_file(&manifest.with_file_name(&empty), "")?;
    declare(EMPTY, &empty);
    for (owner, (submission, _)) in submissions.iter().enumerate() {
        let outermost = submission
            .rust
            .iter()
            .map(|(file, _)| file.iter().count())
            .min();
        for (file, text) in &submission.rust {
            let path = Path::new(FOLDER).join(owner.to_string()).join(file);
            write_file(&manifest.with_file_name(&path), text)?;
            if Some(file.iter().count()) == outermost {
                let name = format!("seed_lab_{}", targets.len());
                declare(&name, &path);
                targets.push(Target {
                    owner,
                    name,
                    file: file.clone(),
                });
            }
        }
    }
    let mut settings = crate::lang::rust::project::read_manifest(&manifest);
    settings.insert("test".into(), sections.into());
    fs::write(&manifest, settings.to_string())
        .at(&manifest)
        .map(|()| targets)
}
