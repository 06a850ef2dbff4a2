//! Judges each student's test files in a working copy and processes of their own, so that no student's
//! result depends on another's.

use std::sync::Mutex;

use super::{Entry, Findings, Tests, judge};
use crate::domain::error::Result;
use crate::domain::event::{Event, Events};
use crate::domain::fault::Fault;
use crate::domain::parallel::{self, lock};
use crate::jobs::app::find_tests;
use crate::judge::Worker;
use crate::lang::{StudentCopies, TestFile};
use crate::os::files;
use crate::subject::Subject;

/// A note is cut off after this many characters.
const LONGEST_NOTE: usize = 3000;
/// On a disk with less room, a failure says nothing of a student's tests.
const LEAST_ROOM: u64 = 8 << 20;

pub struct Student<'a> {
    pub files: &'a [TestFile],
    pub faults: Vec<Fault>,
}

/// For each student: what their tests found, if any could be loaded, and notes on their files.
pub fn grade(
    subject: &Subject,
    copies: &dyn StudentCopies,
    students: &[Student],
    jobs: usize,
    events: Events,
) -> Result<Vec<(Option<Findings>, Vec<String>)>> {
    events.stage("running the tests", Some(students.len()));
    let workers_each = (jobs / students.len().max(1)).max(1);
    let numbered = Vec::from_iter(students.iter().enumerate());
    parallel::map(&vec![(); jobs], &numbered, |(), &(number, student)| {
        let (name, notes) = (format!("student{number}"), Mutex::new(Vec::new()));
        let note = |event| {
            if let Event::Notice(text) = event {
                let text = text.replace(&format!("{}/", subject.root.display()), "");
                lock(&notes).push(text.chars().take(LONGEST_NOTE).collect());
            }
        };
        let findings = grade_one(subject, copies, &name, student, workers_each, Events(&note));
        files::remove(&subject.scratch.path.join(name));
        let findings = match findings {
            Err(error) if !error.stops_every_job() => {
                files::require_room(&subject.scratch.path, LEAST_ROOM)?;
                Events(&note).notice(format!("the tests could not be run: {error}"));
                None
            }
            findings => findings?,
        };
        events.advance(1);
        Ok((findings, std::mem::take(&mut *lock(&notes))))
    })
}

fn grade_one(
    subject: &Subject,
    copies: &dyn StudentCopies,
    name: &str,
    student: &Student,
    workers: usize,
    notes: Events,
) -> Result<Option<Findings>> {
    let folder = subject.scratch.folder(name)?;
    let workers = Worker::create_all(workers, &folder, subject.supervisor())?;
    let Some(mut language) = copies.load(name, student.files, notes)? else {
        return Ok(None);
    };
    let mut pool = find_tests(&mut *language, &workers, notes)?;
    // Later notices advise a project's maintainers. What concerns a student is in the findings.
    pool.events = Events::SILENT;
    let entry = Entry {
        tests: Tests::All,
        faults: (0..student.faults.len()).collect(),
    };
    let verdicts = folder.join("verdicts");
    Ok(judge(language, pool, &student.faults, &[entry], &verdicts)?.pop())
}
