//! The pages that grading writes: one for each student, and one for the class.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::grader::Grade;
use super::hints::{Hint, describe_size, why_missed};
use super::key::Key;
use super::write_file;
use crate::analysis::stats::Spread;
use crate::domain::error::{At, Result};
use crate::domain::fault::{Class, Fault};
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::report::page::{Figure, Listing, Page, Shown, Term};
use crate::report::plot;
use crate::report::table::{Rounded, Table, row};

pub const CLASS: &str = "class.html";
pub const FEEDBACK: &str = "feedback";
const MOST_BARS: usize = 20;
const PLANTED: &str = "Faults (small, deliberate changes to the code) were planted in it, one at a time, to see which the tests would notice.";

/// `faults` are the held faults, to which the positions in `grades` refer.
pub fn write(out: &Path, grades: &[Grade], faults: &[Fault], key: &Key, hint: Hint) -> Result<()> {
    let pages = grades
        .iter()
        .map(|grade| (grade.page.as_str(), feedback(grade, faults, key, hint)));
    pages
        .chain([(CLASS, class(grades, faults, key))])
        .try_for_each(|(name, page)| {
            let mut bytes = Vec::new();
            page.write(&mut bytes).at(name)?;
            write_file(&out.join(name), bytes)
        })
}

fn feedback(
    Grade {
        student,
        outcome,
        score,
        pairs,
        ..
    }: &Grade,
    faults: &[Fault],
    key: &Key,
    hint: Hint,
) -> Page {
    let terms = &key.settings.terms;
    let shown = outcome.faults.iter().map(|&(at, status)| {
        let remark = if status == Status::Detected {
            "your tests found it"
        } else {
            why_missed(status, outcome.unknown_reach.contains(&faults[at].id))
        };
        Shown {
            subject: "",
            fault: &faults[at],
            status,
            remark: remark.to_owned(),
            sources: &key.bank.sources,
        }
    });
    let mut page = Page {
        title: student.clone(),
        about: format!("Feedback on your tests of {}. {PLANTED}", terms.name),
        answer: format!(
            "Your score is {score:.1}: your tests found {} of {}. {}",
            outcome.found(),
            counted(outcome.faults.len(), "fault"),
            describe_size(outcome.tests, terms)
        ),
        ..Page::default()
    };
    page.add(
        "Notes",
        outcome.notes.iter().chain(pairs).cloned().collect(),
        [],
    );
    // A student with no test gets no hints: they would be a free list of the graded faults.
    if hint == Hint::Diff {
        page.listing = Listing::new("Your faults", &shown.collect_vec(), 3);
    } else if outcome.tests > 0 {
        let hints = outcome.missed(faults).map(|missed| {
            missed
                .hint(hint, &key.bank.sources, &key.bank.clues)
                .join(" ")
        });
        page.add("The faults that you missed", hints.collect(), []);
    }
    page
}

/// Students with no test at all are left out of each fault's count, since they would miss them all.
fn class(grades: &[Grade], faults: &[Fault], key: &Key) -> Page {
    let tried = grades
        .iter()
        .filter(|grade| grade.outcome.tests > 0)
        .flat_map(|grade| &grade.outcome.faults);
    let by_fault = tried
        .copied()
        .into_group_map()
        .into_iter()
        .map(|(at, statuses)| {
            let [found, unreached] = [Status::Detected, Status::Unreached]
                .map(|wanted| statuses.iter().filter(|&&status| status == wanted).count());
            (at, statuses.len() - found, statuses.len(), unreached)
        });
    let by_fault = by_fault
        .sorted_by_key(|&(at, missed, students, _)| {
            (Reverse(1000 * missed / students), Reverse(missed), at)
        })
        .collect_vec();
    let place = |at: usize| format!("{}:{}", faults[at].place().file, faults[at].place().line);
    let bars = by_fault
        .iter()
        .take(MOST_BARS)
        .map(|&(at, missed, students, _)| {
            (
                faults[at].id.clone(),
                vec![(100 * missed) as f64 / students as f64],
            )
        })
        .collect_vec();
    let shown = by_fault.iter().map(|&(at, missed, students, _)| Shown {
        subject: "",
        fault: &faults[at],
        status: if 2 * missed > students {
            Status::Survived
        } else {
            Status::Detected
        },
        remark: format!("missed by {missed} of {students}"),
        sources: &key.bank.sources,
    });
    let median = Spread::of(grades.iter().map(|grade| grade.score).collect())
        .map_or(0.0, |scores| scores.quartiles[2]);
    let hardest =
        by_fault
            .first()
            .filter(|(_, missed, ..)| *missed > 0)
            .map(|&(at, missed, students, _)| {
                format!(
                    " The hardest fault, at {}, was missed by {missed} of {students}.",
                    place(at)
                )
            });
    let mut page = Page {
        title: format!("Testing {}: the class", key.settings.terms.name),
        about: format!(
            "{} tested {}. {PLANTED}",
            counted(grades.len(), "student"),
            key.settings.terms.name
        ),
        terms: vec![
            Term::new("survived", "Most students' tests miss the fault."),
            Term::new("undetected", "Here, the same as survived."),
            Term::new(
                "detected",
                "The tests of at least half of the students notice the fault.",
            ),
        ],
        answer: format!(
            "The median score is {median:.1}.{}",
            hardest.unwrap_or_default()
        ),
        opening: Vec::from_iter((!bars.is_empty()).then(|| {
            Figure::plot(
                "missed",
                "The faults that were missed most.",
                plot::bars("percent of students who missed it", &[""], &bars),
            )
        })),
        listing: Listing::new(
            "Diffs (survived: missed by most students)",
            &shown.collect_vec(),
            3,
        ),
        ..Page::default()
    };
    let rows = by_fault.iter().map(|&(at, missed, students, unreached)| {
        row![
            faults[at].id,
            faults[at].class.map(Class::name),
            place(at),
            students,
            missed,
            unreached
        ]
    });
    let caption = "Among the students who had the fault and handed in any test.";
    page.add(
        "Faults",
        Vec::new(),
        [Figure::table(
            "faults",
            caption,
            Table::new("fault, class, place, students, missed, never ran it", rows),
        )],
    );
    let rows = grades.iter().map(
        |Grade {
             student,
             outcome,
             score,
             ..
         }| {
            row![
                student,
                outcome.tests,
                outcome.found(),
                outcome.faults.len(),
                Rounded(*score, 1)
            ]
        },
    );
    page.add(
        "Students",
        Vec::new(),
        [Figure::table(
            "students",
            "grades.csv has the notes.",
            Table::new("student, tests, found, faults, score", rows),
        )],
    );
    page
}
