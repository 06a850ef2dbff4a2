//! The pages that grading writes: one for each student, and one for the class.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::grader::Grade;
use super::hints::{Hint, describe_size, why_missed};
use super::key::Key;
use super::matching::Unmatched;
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
/// A student with a lower score needs help.
pub const LEAST_SCORE: f64 = 50.0;
const LONGEST_REASON: usize = 200;
const PLANTED: &str = "Faults (small, deliberate changes to the code) were planted in it, one at a time, to see which the tests would notice.";

/// `faults` are the held faults, to which the positions in `grades` refer.
pub fn write(
    out: &Path,
    grades: &[Grade],
    unmatched: &[Unmatched],
    faults: &[Fault],
    key: &Key,
    hint: Hint,
) -> Result<()> {
    let pages = grades
        .iter()
        .map(|grade| (grade.page.as_str(), feedback(grade, faults, key, hint)));
    pages
        .chain([(CLASS, class(grades, unmatched, faults, key))])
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

pub fn unmatched(files: &[Unmatched]) -> Table {
    Table::new("file, why", files.iter().map(|own| row![own.file, own.why]))
}

/// Why the student needs help.
fn reason(Grade { outcome, score, .. }: &Grade, budget: Option<usize>) -> String {
    let mut reasons = outcome.short_notes(budget);
    if *score < LEAST_SCORE && outcome.tests > outcome.rejected {
        let count = |wanted| outcome.faults.iter().filter(|own| own.1 == wanted).count();
        for (status, what) in [
            (Status::Unreached, "no test runs the line of"),
            (Status::Survived, "the tests do not notice"),
        ] {
            let faults = counted(count(status), "fault");
            reasons.extend((count(status) > 0).then(|| format!("{what} {faults}")));
        }
    }
    let short = |reason: &String| match reason.char_indices().nth(LONGEST_REASON) {
        Some((end, _)) => format!("{}…", &reason[..end]),
        None => reason.clone(),
    };
    reasons.iter().map(short).join("; ")
}

/// The students who need help, lowest score first.
fn in_need(grades: &[Grade], budget: Option<usize>) -> Vec<(&Grade, String)> {
    let all = grades.iter().filter(|grade| grade.needs_help);
    let all = all.map(|grade| (grade, reason(grade, budget)));
    all.sorted_by(|a, b| a.0.score.total_cmp(&b.0.score))
        .collect()
}

/// Students with no test at all are left out of each fault's count, since they would miss them all.
fn class(grades: &[Grade], files: &[Unmatched], faults: &[Fault], key: &Key) -> Page {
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
    let in_need = in_need(grades, key.settings.terms.budget);
    let rows = in_need
        .iter()
        .map(|(grade, why)| row![grade.student, Rounded(grade.score, 1), why]);
    let help = Figure::table(
        "help",
        format!(
            "The students who score under {LEAST_SCORE}, have tests that do not count, or may have lost marks for the reason given. Each name leads to their feedback."
        ),
        Table::new("student, score, reason", rows),
    );
    let help = help.map(|own| own.with_links(in_need.iter().map(|(grade, _)| &grade.page)));
    let caption = "These files are no student's, and were not graded. Rename them or complete the class list, and grade again.";
    let strays = Figure::table("unmatched", caption, unmatched(files));
    let of_strays = (!files.is_empty())
        .then(|| format!(" {} matched no student.", counted(files.len(), "file")));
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
            "{} of {} may need help.{} The median score is {median:.1}.{}",
            in_need.len(),
            counted(grades.len(), "student"),
            of_strays.unwrap_or_default(),
            hardest.unwrap_or_default()
        ),
        opening: help.into_iter().chain(strays).collect(),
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
    let plot = (!bars.is_empty()).then(|| {
        Figure::plot(
            "missed",
            "The faults that were missed most.",
            plot::bars("percent of students who missed it", &[""], &bars),
        )
    });
    let caption = "Among the students who had the fault and handed in any test.";
    page.add(
        "Faults",
        Vec::new(),
        [
            plot,
            Figure::table(
                "faults",
                caption,
                Table::new("fault, class, place, students, missed, never ran it", rows),
            ),
        ],
    );
    let rows = grades.iter().map(
        |Grade {
             student,
             outcome,
             score,
             is_late,
             ..
         }| {
            row![
                student,
                outcome.tests,
                outcome.found(),
                outcome.faults.len(),
                Rounded(*score, 1),
                is_late.then_some("yes")
            ]
        },
    );
    page.add(
        "Students",
        Vec::new(),
        [Figure::table(
            "students",
            "grades.csv has the notes.",
            Table::new("student, tests, found, faults, score, late", rows),
        )
        .map(|own| own.with_links(grades.iter().map(|grade| &grade.page)))],
    );
    page
}
