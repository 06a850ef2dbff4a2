//! What `report.html` shows of a run, or of each setting of a study.

mod classes;
mod correlations;
mod coupling;
mod faults;
mod lead;
mod sizes;
mod study;
mod suites;
mod uniqueness;

pub use study::of_study;

use super::answer::{self, Answer};
use super::group::{Group, Subject};
use super::page::{Figure, Page};
use crate::analysis::Analysis;
use crate::store::Run;

pub fn of_run(run: &Run, analysis: &Analysis) -> Page {
    // A study's subject is reported here as one run of all its faults.
    let run = &Run {
        draws: Vec::new(),
        ..run.clone()
    };
    let name = run.title();
    let subject = Subject::of_run(&name, run, analysis);
    let group = subject.alone();
    let faults_lead = answer::has_own_tests(&group) || run.first_kill;
    let question = if faults_lead {
        "what its tests miss"
    } else {
        "which tests find the most faults?"
    };
    let mut page = Page {
        title: format!("{name}: {question}"),
        listing: faults::listing(&[subject]),
        made_with: lead::made_with(run),
        ..Page::default()
    };
    page.listing.is_first = faults_lead;
    let answer = Answer::of(&group);
    let plots = lead::set(&mut page, &group, &answer, "");
    page.remarks.extend(lead::score(subject));
    page.remarks.extend(super::score::remarks(run));
    page.advice = lead::rerun(run, &answer);
    add_comparisons(&mut page, &group, "", plots, sizes::curves(&group, ""));
    page.add(
        "Faults and tests",
        faults::notes(subject),
        faults::figures(subject),
    );
    page
}

/// `prefix` keeps the names of one setting's files apart from another's. `plots` go with the suites, and
/// `curves` with the suites at equal size.
fn add_comparisons(
    page: &mut Page,
    group: &Group,
    prefix: &str,
    plots: Vec<Figure>,
    curves: Option<Figure>,
) {
    suites::add(page, group, prefix, plots);
    sizes::add(page, group, prefix, curves);
    classes::add(page, group, prefix);
    coupling::add(page, group, prefix);
    uniqueness::add(page, group, prefix);
    correlations::add(page, group, prefix);
}
