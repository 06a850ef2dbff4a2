//! A study's page: the figures of each setting, and then those of each of its subjects.

use itertools::Itertools;

use super::{add_comparisons, correlations, faults, lead, sizes};
use crate::analysis::equal_size::RANDOM;
use crate::analysis::is_reserved;
use crate::analysis::study::Study;
use crate::analysis::study::compare::Comparison;
use crate::domain::text::{counted, listed};
use crate::report::answer::{Answer, Finding};
use crate::report::comparisons::{self, explanation, why_untested};
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page};
use crate::report::score;

const COMPARED: &str =
    "Against random suites, pairwise, and any suite of --compare; comparisons.csv has every pair.";
const SUBJECTS_IN_TITLE: usize = 5;
const COLUMNS: [(&str, &str); 7] = [
    ("over", "How many paired results are compared."),
    (
        "difference",
        "How many more faults the suite finds, of every 100 planted.",
    ),
    (
        "interval",
        "The range in which the true difference probably lies.",
    ),
    (
        "effect",
        "From 1, if the suite wins every pair that is not tied, to −1, if it loses them all.",
    ),
    (
        "p",
        "The chance of so one-sided a result, were the two equally good.",
    ),
    ("Holm", "p, raised to allow for making many comparisons."),
    ("ties", "The pairs that hardly differ."),
];

pub fn of_study(study: &Study, comparisons: &[Comparison]) -> Page {
    let groups = Group::of_study(study, comparisons);
    let mut page = Page {
        title: title(study),
        answer: "No subject could be run.".to_owned(),
        ..Page::default()
    };
    let failed = study
        .failed()
        .map(|(case, cause)| format!("{} is left out:\n{cause}", case.label()));
    page.add("Failed", failed.collect(), []);
    for (number, group) in (1..).zip(&groups) {
        let prefix = match groups.len() {
            1 => String::new(),
            _ => format!("setting{number}-"),
        };
        let plots = if number == 1 {
            open(&mut page, group, &prefix, groups.len())
        } else {
            add_answer(&mut page, group, &prefix);
            Vec::new()
        };
        add_comparisons(&mut page, group, &prefix, plots, None);
        add_tests_of_differences(&mut page, group, &prefix, comparisons);
        for &subject in &group.subjects {
            add_subject(&mut page, group, subject, comparisons);
        }
    }
    let subjects = groups
        .iter()
        .flat_map(|group| group.subjects.iter().copied());
    page.listing = faults::listing(&subjects.collect_vec());
    page.listing.in_print = Some(
        "They are not printed here. Each subject has a report of its own in the folder “subjects”, which prints them.",
    );
    page
}

/// The first setting's answer opens the page. Returns the plots that do not belong there.
fn open(page: &mut Page, group: &Group, prefix: &str, settings: usize) -> Vec<Figure> {
    let answer = Answer::of(group);
    let mut plots = lead::set(page, group, &answer, prefix);
    if let Some(curves) = sizes::curves(group, prefix) {
        page.opening.insert(0, curves);
        plots.extend(page.opening.drain(2.min(page.opening.len())..));
    }
    page.advice = advice(&answer);
    if settings > 1 {
        page.about += &format!(
            " The study has {settings} settings, of which this is the first: {}.",
            group.setting
        );
    }
    plots
}

fn add_answer(page: &mut Page, group: &Group, prefix: &str) {
    let answer = Answer::of(group);
    let advice = advice(&answer).map(|advice| advice.join(" "));
    let notes = [
        Some(lead::about(group)),
        Some(answer.sentence),
        advice,
        answer.sure,
    ];
    let plots = [
        sizes::curves(group, prefix),
        lead::found_by_size(group, prefix),
        lead::sure_to_find(group, prefix),
    ];
    page.add(
        group.titled("The answer"),
        notes.into_iter().flatten().chain(answer.given).collect(),
        plots,
    );
}

fn advice(answer: &Answer) -> Option<[String; 2]> {
    let Finding::CannotTell { population } = answer.finding else {
        return None;
    };
    let all = counted(population, "fault");
    Some([
        format!("To compare them on all {all}, run the study again with this in its file:"),
        "count = \"all\"".to_owned(),
    ])
}

fn title(study: &Study) -> String {
    let design = &study.record.design;
    let names = design
        .cases
        .iter()
        .zip(&study.findings)
        .map(|(case, findings)| match findings {
            Some(findings) if !findings.run.packages.is_empty() => findings.run.title(),
            _ => case.app.clone(),
        });
    let usual = format!(
        "Which tests find the most faults in {}?",
        listed(names.unique(), SUBJECTS_IN_TITLE)
    );
    design.title.clone().unwrap_or(usual)
}

/// The comparisons of one subject, or those across subjects, that the page shows.
fn shown<'a>(
    comparisons: &'a [Comparison],
    group: &Group,
    app: Option<&str>,
) -> Vec<&'a Comparison> {
    let own = comparisons
        .iter()
        .filter(|own| own.setting == group.setting && own.app.as_deref() == app);
    let leads = |suite: &str| suite == RANDOM || suite == "pairwise" || !is_reserved(suite);
    own.filter(|own| leads(&own.suite) || leads(&own.against))
        .collect()
}

fn add_tests_of_differences(
    page: &mut Page,
    group: &Group,
    prefix: &str,
    comparisons: &[Comparison],
) {
    let only = group.subjects.iter().exactly_one().ok();
    let overall = shown(comparisons, group, only.map(|only| only.name));
    if let Some(table) = Figure::table(
        &format!("{prefix}comparisons"),
        COMPARED,
        comparisons::shown(&overall),
    ) {
        let mut notes = vec![explanation(&overall).join(" ")];
        notes.extend((2..6).contains(&group.subjects.len()).then(|| {
            "With fewer than six subjects, no p across them can be under 0.05.".to_owned()
        }));
        page.add(
            group.titled("Comparisons"),
            notes,
            [Some(table.with_columns(&COLUMNS))],
        );
    }
}

fn add_subject(page: &mut Page, group: &Group, subject: Subject, comparisons: &[Comparison]) {
    let mut figures = Vec::new();
    // An only subject's figures are those of its group.
    if group.subjects.len() > 1 {
        let (alone, within) = (
            subject.alone(),
            shown(comparisons, group, Some(subject.name)),
        );
        let caption = [COMPARED]
            .into_iter()
            .chain(why_untested(&within))
            .join(" ");
        figures.extend([
            Figure::table(
                &subject.stem("suites"),
                "Means over the seeds.",
                alone.suites_table(),
            ),
            Figure::table(
                &subject.stem("comparisons"),
                caption,
                comparisons::shown(&within),
            ),
            sizes::curves(&alone, &subject.stem("")),
            lead::found_by_size(&alone, &subject.stem("")),
        ]);
        figures.extend(correlations::plots(subject));
    }
    figures.extend(faults::figures(subject));
    let notes = score::caveats(subject.run).collect();
    page.add(group.titled(subject.name), notes, figures);
}
