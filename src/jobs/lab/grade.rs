//! `seed lab grade`: a folder of submissions against the held faults.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::given::Given;
use super::grader::{Grade, Grader};
use super::key::{Key, Use, comparable};
use super::submission::{self, Reader, Submission};
use super::{Hint, leftovers, pages, pairs, remove, write_table};
use crate::domain::context::Context;
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::domain::{file_name, parallel};
use crate::report::table::{Rounded, Table, row};

const GRADES: &str = "grades.csv";
/// An empty file that tags a folder as written by grading, which may therefore overwrite it.
pub(super) const TAG: &str = ".seed-grades";

/// What grading writes beside it.
pub(super) const RESULTS: [&str; 3] = [GRADES, pages::CLASS, pages::FEEDBACK];

const NAME_A_FOLDER: &str = "name a folder that holds one file or folder for each student";

#[derive(Debug, thiserror::Error)]
enum GradeError {
    #[error("{} already has a `{name}` that grading did not write; choose another --out", out.display())]
    ForeignFile { out: PathBuf, name: &'static str },
    #[error("{}: {why}; {NAME_A_FOLDER}", folder.display())]
    Unreadable {
        folder: PathBuf,
        why: std::io::Error,
    },
    #[error("--out is the folder of submissions; choose another")]
    OutIsSubmissions,
    #[error("{} is empty; {NAME_A_FOLDER}", .0.display())]
    Empty(PathBuf),
}

impl Cause for GradeError {}

/// Returns the gradebook. `hint` is how much the feedback pages say of a missed fault.
pub fn grade(
    lab: &Path,
    submissions: &Path,
    out: &Path,
    hint: Hint,
    jobs: usize,
    context: &Context,
    events: Events,
) -> Result<Table> {
    let key = Key::open(lab)?;
    if let Some(name) = RESULTS
        .iter()
        .find(|name| out.join(name).exists() && !out.join(TAG).exists())
    {
        return Err(GradeError::ForeignFile {
            out: out.into(),
            name,
        }
        .into());
    }
    let mut handed_in = handed_in(submissions, out)?;
    let mut students = key
        .students
        .iter()
        .map(|student| {
            (
                student.clone(),
                handed_in
                    .remove(&comparable(student))
                    .map(|(_, paths)| paths),
            )
        })
        .collect_vec();
    students.extend(
        handed_in
            .into_values()
            .map(|(student, paths)| (student, Some(paths))),
    );

    let terms = &key.settings.terms;
    let grader = Grader {
        folder: &key.folder,
        terms,
        jobs,
        context,
        events,
    };
    let subject = grader.open()?.subject;
    let reader = Reader {
        units: &subject.config.units,
        strength: terms.strength(),
        given: &Given::of(&key.folder, &subject, terms)?,
        is_practice: false,
    };
    events.stage("reading the submissions", Some(students.len()));
    let read = parallel::map(&vec![(); jobs], &students, |(), (student, paths)| {
        context.cancellation.check()?;
        let mut read = paths.as_ref().map_or_else(
            || Submission::refused("nothing was handed in".into()),
            |paths| reader.read(paths),
        );
        read.notes.extend(
            (!key.students.is_empty() && !key.students.contains(student))
                .then(|| "not on the class list".to_owned()),
        );
        events.advance(1);
        Ok(read)
    })?;
    let held = key.with_use(Use::Held);
    let faults = held
        .iter()
        .map(|&at| key.bank.faults[at].clone())
        .collect_vec();
    let draws = key.draws(
        &students
            .iter()
            .map(|(student, _)| student.clone())
            .collect_vec(),
    );
    let among_held = |draw: Vec<usize>| {
        draw.iter()
            .filter_map(|fault| held.iter().position(|own| own == fault))
            .collect()
    };
    let outcomes = grader.run(
        &faults,
        &read
            .iter()
            .zip(draws.into_iter().map(among_held))
            .collect_vec(),
    )?;

    let mut grades = Vec::<Grade>::new();
    for (((student, _), outcome), submission) in students.into_iter().zip(outcomes).zip(&read) {
        let page = |stem: &str| format!("{}/{stem}.html", pages::FEEDBACK);
        let short: String = student.chars().take(60).collect();
        // Some file systems ignore letter case.
        let stem = file_name::unused(file_name::stem(&short, "_"), |stem| {
            let page = page(stem).to_lowercase();
            grades
                .iter()
                .any(|earlier| earlier.page.to_lowercase() == page)
        });
        let pairs = pairs::describe_missed(submission, reader.units, terms);
        grades.push(Grade {
            score: terms.score(outcome.tests, outcome.found(), outcome.faults.len()),
            page: page(&stem),
            student,
            outcome,
            pairs,
        });
    }
    super::write_file(&out.join(TAG), "")?;
    remove(&out.join(pages::FEEDBACK))?;
    pages::write(out, &grades, &faults, &key, hint)?;
    let gradebook = gradebook(&grades, terms.budget);
    write_table(&out.join(GRADES), &gradebook).map(|()| gradebook)
}

/// Each student's name as written, with their files and folders, keyed by its comparable form.
fn handed_in(folder: &Path, out: &Path) -> Result<BTreeMap<String, (String, Vec<PathBuf>)>> {
    let entries = fs::read_dir(folder).map_err(|why| GradeError::Unreadable {
        folder: folder.into(),
        why,
    })?;
    let paths: Vec<PathBuf> = entries
        .map(|entry| entry.map(|entry| entry.path()))
        .try_collect()
        .at(folder)?;
    let is_results = |path: &Path| {
        out.canonicalize()
            .is_ok_and(|out| path.canonicalize().is_ok_and(|path| path == out))
    };
    if is_results(folder) {
        return Err(GradeError::OutIsSubmissions.into());
    }
    let mut students = BTreeMap::<String, (String, Vec<PathBuf>)>::new();
    for path in paths
        .into_iter()
        .sorted()
        .filter(|path| !submission::is_hidden(path) && !is_results(path))
        .filter(|path| path.is_dir() || !leftovers::is_backup(path))
    {
        let name = if path.is_dir() {
            path.file_name()
        } else {
            path.file_stem()
        };
        let name = name.unwrap_or_default().to_string_lossy().into_owned();
        students
            .entry(comparable(&name))
            .or_insert((name, Vec::new()))
            .1
            .push(path);
    }
    if students.is_empty() {
        Err(GradeError::Empty(folder.into()).into())
    } else {
        Ok(students)
    }
}

fn gradebook(grades: &[Grade], budget: Option<usize>) -> Table {
    let rows = grades.iter().map(
        |Grade {
             student,
             outcome,
             score,
             page,
             ..
         }| {
            let over = budget
                .filter(|&budget| outcome.tests > budget)
                .map(|budget| format!("over the budget of {budget}"));
            let mut notes = outcome
                .notes
                .iter()
                .map(|note| note.lines().take(2).join(" "))
                .chain(over);
            row![
                student,
                outcome.tests,
                outcome.found(),
                outcome.faults.len(),
                Rounded(*score, 1),
                notes.join("; "),
                page
            ]
        },
    );
    Table::new("student, tests, found, faults, score, note, feedback", rows)
}
