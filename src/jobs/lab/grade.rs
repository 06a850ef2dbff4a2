//! `seed lab grade`: a folder or zip file of submissions against the held faults.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use super::gathered::Part;
use super::given::Given;
use super::gradebook::{Filled, Gradebook};
use super::grader::{Grade, Grader, Machine, Outcome};
use super::key::{Key, Use};
use super::matching::{Unmatched, Work};
use super::roster::Roster;
use super::submission::{Reader, Submission};
use super::{
    FORMAT, Hint, SOLUTION, download, gradescope, pages, pairs, remove, write_file, write_table,
};
use crate::domain::context::Context;
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::{file_name, parallel};
use crate::report::table::{Rounded, Table, row};

const GRADES: &str = "grades.csv";
pub const GRADEBOOK: &str = "gradebook.csv";
pub const UNMATCHED: &str = "unmatched.csv";
const FOR_GRADESCOPE: &str = "results.json";
/// Tags a folder as written by grading, which may therefore overwrite it. It lists the results that
/// are not always written.
pub(super) const TAG: &str = ".seed-grades";

/// What grading writes beside it: first the three that it always does.
pub(super) const RESULTS: [&str; 6] = [
    GRADES,
    pages::CLASS,
    pages::FEEDBACK,
    GRADEBOOK,
    UNMATCHED,
    FOR_GRADESCOPE,
];

pub struct Request {
    pub lab: PathBuf,
    pub submissions: PathBuf,
    pub out: PathBuf,
    /// Takes the place of the lab's own, and is given back with scores.
    pub class_list: Option<PathBuf>,
    /// The class list's column for the scores.
    pub column: Option<String>,
    /// The submissions are one student's, as Gradescope gives them.
    pub is_gradescope: bool,
    /// How much the feedback says of a missed fault.
    pub hint: Hint,
    pub machine: Machine,
}

pub struct Graded {
    /// As `grades.csv` has it.
    pub table: Table,
    pub json: Value,
    pub unmatched: Vec<Unmatched>,
    pub gradebook: Option<Filled>,
}

#[derive(Debug, thiserror::Error)]
enum GradeError {
    #[error("{} already has a `{name}` that grading did not write; choose another --out", out.display())]
    ForeignFile { out: PathBuf, name: &'static str },
    #[error("on this machine the reference solution finds {found} of the {held} held faults, so students' scores would be too low. Install what it needs or, to grade all the same, move {} away.{notes}", solution.display())]
    SolutionFails {
        solution: PathBuf,
        found: usize,
        held: usize,
        notes: String,
    },
}

impl Cause for GradeError {
    fn kind(&self) -> ErrorKind {
        match self {
            GradeError::SolutionFails { .. } => ErrorKind::Subject,
            _ => ErrorKind::Input,
        }
    }
}

pub fn grade(request: &Request, context: &Context, events: Events) -> Result<Graded> {
    let (key, out) = (Key::open(&request.lab)?, &request.out);
    let given_list = request
        .class_list
        .as_deref()
        .map(Roster::read)
        .transpose()?;
    let gradebook = (given_list.as_ref())
        .map(|roster| Gradebook::new(roster, request.column.as_deref()))
        .transpose()?;
    let terms = &key.settings.terms;
    let grader = Grader {
        folder: &key.folder,
        terms,
        machine: &request.machine,
        context,
        events,
    };
    let subject = grader.open()?.subject;
    let reader = Reader {
        subject: &subject,
        terms,
        given: &Given::of(&key.folder, &subject, terms)?,
        is_practice: false,
    };
    let (works, unmatched) = if request.is_gradescope {
        (
            vec![gradescope::work(&request.submissions, &key)?],
            Vec::new(),
        )
    } else {
        let ours = [&**out].into_iter().chain(request.class_list.as_deref());
        let roster = given_list.as_ref().or(key.class.as_ref());
        download::handed_in(&request.submissions, &ours.collect_vec(), roster, &reader)?
    };
    let optional = [
        (GRADEBOOK, gradebook.is_some()),
        (UNMATCHED, !unmatched.is_empty()),
        (FOR_GRADESCOPE, request.is_gradescope),
    ];
    let optional = optional
        .iter()
        .filter(|own| own.1)
        .map(|own| own.0)
        .collect_vec();
    let earlier = earlier_results(out, &optional)?;

    events.stage("reading the submissions", Some(works.len()));
    let read = parallel::map(&vec![(); request.machine.jobs], &works, |(), work| {
        context.cancellation.check()?;
        let read = match &work.parts[..] {
            [] if unmatched.is_empty() => Submission::refused("nothing was handed in".into()),
            [] => {
                Submission::refused("nothing was handed in, unless it is an unmatched file".into())
            }
            parts => reader.read(parts)?,
        };
        events.advance(1);
        Ok(read)
    })?;
    let held = key.with_use(Use::Held);
    let faults = held
        .iter()
        .map(|&at| key.bank.faults[at].clone())
        .collect_vec();
    let among_held = |draw: Vec<usize>| {
        draw.iter()
            .filter_map(|fault| held.iter().position(|own| own == fault))
            .collect()
    };
    let draws = draws(&key, &works, given_list.as_ref());
    let mut entries = read
        .iter()
        .zip(draws.into_iter().map(among_held))
        .collect_vec();
    // If the machine lacks what tests need, all would fail, and it would seem to be the students' fault.
    let folder = key.folder.join(SOLUTION);
    let solution = (folder.is_dir() && read.iter().any(|own| !own.tests.is_empty()))
        .then(|| reader.read(&[Part::at(&folder)]))
        .transpose()?
        .filter(|own| !own.tests.is_empty());
    entries.extend(solution.iter().map(|own| (own, (0..held.len()).collect())));
    let mut outcomes = grader.run(&faults, &entries)?;
    if let Some(own) = outcomes
        .drain(works.len()..)
        .find(|own| own.found() < held.len())
    {
        return Err(GradeError::SolutionFails {
            solution: folder,
            found: own.found(),
            held: held.len(),
            notes: own.notes.iter().flat_map(|note| ["\n", note]).collect(),
        }
        .into());
    }
    let grades = grades(works, outcomes, &read, &reader);

    earlier
        .iter()
        .try_for_each(|name| remove(&out.join(name)))?;
    write_file(&out.join(TAG), optional.join("\n"))?;
    pages::write(out, &grades, &unmatched, &faults, &key, request.hint)?;
    let table = table(&grades, terms.budget);
    write_table(&out.join(GRADES), &table)?;
    if !unmatched.is_empty() {
        write_table(&out.join(UNMATCHED), &pages::unmatched(&unmatched))?;
    }
    if request.is_gradescope {
        let results = gradescope::results(&grades[0], &faults, &key, request.hint);
        write_file(&out.join(FOR_GRADESCOPE), results)?;
    }
    Ok(Graded {
        gradebook: gradebook
            .map(|own| own.write(&out.join(GRADEBOOK), &grades))
            .transpose()?,
        json: json!({
            "format": FORMAT,
            "budget": terms.budget,
            "students": grades.iter().map(|grade| as_json(grade, terms.budget)).collect_vec(),
            "unmatched": unmatched,
        }),
        table,
        unmatched,
    })
}

/// What an earlier grading wrote in `out`. Fails if another file is in the way of the usual results,
/// or of the `optional` ones.
fn earlier_results(out: &Path, optional: &[&str]) -> Result<Vec<&'static str>> {
    let (listed, mut earlier) = (fs::read_to_string(out.join(TAG)).ok(), Vec::new());
    for (at, name) in RESULTS.into_iter().enumerate() {
        let is_usual = at < 3;
        if listed
            .as_ref()
            .is_some_and(|own| is_usual || own.lines().contains(name))
        {
            earlier.push(name);
        } else if (is_usual || optional.contains(&name)) && out.join(name).exists() {
            return Err(GradeError::ForeignFile {
                out: out.into(),
                name,
            }
            .into());
        }
    }
    Ok(earlier)
}

/// Each student's faults. One who is on the lab's own class list has those that `draws.csv` shows,
/// however `given_list`, which is in the order of `works`, names or orders them.
fn draws(key: &Key, works: &[Work], given_list: Option<&Roster>) -> Vec<Vec<usize>> {
    let mut names = key.students();
    let place = |(at, work): (usize, &Work)| {
        let aliases = given_list.iter().flat_map(|own| &own.students[at].aliases);
        let mut known_as = [&work.student].into_iter().chain(aliases);
        let listed = known_as.find_map(|name| key.class.as_ref()?.known_as(name));
        listed.unwrap_or_else(|| {
            names.push(work.student.clone());
            names.len() - 1
        })
    };
    let places = works.iter().enumerate().map(place).collect_vec();
    let draws = key.draws(&names);
    places.into_iter().map(|at| draws[at].clone()).collect()
}

fn grades(
    works: Vec<Work>,
    outcomes: Vec<Outcome>,
    read: &[Submission],
    reader: &Reader,
) -> Vec<Grade> {
    let (mut grades, terms) = (Vec::<Grade>::new(), reader.terms);
    for (work, mut outcome, submission) in itertools::izip!(works, outcomes, read) {
        let page = |stem: &str| format!("{}/{stem}.html", pages::FEEDBACK);
        let short: String = work.student.chars().take(60).collect();
        // Some file systems ignore letter case.
        let stem = file_name::unused(file_name::stem(&short, "_"), |stem| {
            let page = page(stem).to_lowercase();
            grades
                .iter()
                .any(|earlier| earlier.page.to_lowercase() == page)
        });
        let score = terms.score(outcome.tests, outcome.found(), outcome.faults.len());
        let has_cause = outcome.notes_with(terms.budget).next().is_some();
        outcome.notes.extend(work.notes);
        grades.push(Grade {
            needs_help: score < pages::LEAST_SCORE
                || outcome.rejected > 0
                || score < 100.0 && has_cause,
            score,
            page: page(&stem),
            student: work.student,
            is_late: work.is_late,
            pairs: pairs::describe_missed(submission, &reader.subject.config.units, terms),
            outcome,
        });
    }
    grades
}

fn as_json(grade: &Grade, budget: Option<usize>) -> Value {
    json!({
        "student": grade.student,
        "tests": grade.outcome.tests,
        "found": grade.outcome.found(),
        "faults": grade.outcome.faults.len(),
        "score": grade.rounded_score(),
        "late": grade.is_late,
        "notes": grade.outcome.notes_with(budget).collect_vec(),
        "feedback": grade.page,
    })
}

fn table(grades: &[Grade], budget: Option<usize>) -> Table {
    let rows = grades.iter().map(|grade| {
        let outcome = &grade.outcome;
        row![
            grade.student,
            outcome.tests,
            outcome.found(),
            outcome.faults.len(),
            Rounded(grade.score, 1),
            outcome.short_notes(budget).join("; "),
            grade.page,
            grade.is_late.then_some("yes")
        ]
    });
    Table::new(
        "student, tests, found, faults, score, note, feedback, late",
        rows,
    )
}
