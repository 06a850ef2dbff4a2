//! The subjects and the classes of their faults: the figures of Thakor (2008).

use itertools::Itertools;

use crate::analysis::{Analysis, ClassTally};
use crate::domain::fault::{Class, MARKER, PATCH};
use crate::domain::verdict::Status;
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page, Term};
use crate::report::plot;
use crate::report::table::{Rounded, Table, row};
use crate::store::Oracle;

const SERIES: [&str; 3] = ["seeded", "detected", "by pairwise"];

pub fn add(page: &mut Page, group: &Group, prefix: &str) {
    let name = |figure: &str| format!("{prefix}{figure}");
    let tallies = group
        .subjects
        .iter()
        .flat_map(|subject| &subject.analysis.classes);
    let classes = tallies
        .map(|tally| tally.class)
        .sorted()
        .dedup()
        .collect_vec();
    let terms = classes.iter().filter_map(|&class| match class {
        Some(_) => Term::of_class(class),
        None => Term::of(&label(group, class)),
    });
    // Thakor's figures show the pairwise suite beside the whole pool.
    let has_pairwise = group.totals().iter().any(|total| total.suite == "pairwise");
    let series = &SERIES[..2 + usize::from(has_pairwise)];
    let by_class = classes.iter().map(|&class| {
        let values = [
            tally(group, class, |tally| tally.seeded),
            tally(group, class, |tally| tally.detected),
            group.sum(|subject| pairwise_finds(subject, |own| own == class)),
        ];
        (label(group, class), values[..series.len()].to_vec())
    });
    let mut by_class = by_class.collect_vec();
    let by_subject = group.subjects.iter().map(|subject| {
        let values = [
            subject.count(|_| true),
            subject.count(|status| status == Status::Detected),
            pairwise_finds(subject, |_| true),
        ];
        (subject.name.to_owned(), values[..series.len()].to_vec())
    });
    let rows = classes
        .iter()
        .zip(&by_class)
        .map(|(&class, (label, values))| {
            row![
                label,
                Rounded(tally(group, class, |tally| tally.opportunities), 0),
                Rounded(values[0], 1),
                Rounded(values[1], 1),
                values.get(2).map(|&found| Rounded(found, 1))
            ]
        });
    let class_table = Table::new("class, opportunities, seeded, detected, by pairwise", rows)
        .with_whole_counts(&SERIES);
    by_class.retain(|(_, values)| values[0] > 0.0);
    let plotted = |figure: &str, caption: &str, rows: &[_]| {
        (!classes.is_empty() && !rows.is_empty())
            .then(|| Figure::plot(&name(figure), caption, plot::bars("faults", series, rows)))
    };
    let by_pairwise = [(
        "by pairwise",
        "The faults that a pairwise suite finds, on average.",
    )];
    let figures = [
        Figure::table(
            &name("subjects"),
            "The size of each subject, and what became of the faults of one run. Lines leave out blanks and comments.",
            subjects(group),
        ),
        Figure::table(
            &name("classes"),
            "Faults are seeded in proportion to each class's opportunities.",
            class_table,
        )
        .map(|figure| figure.with_terms(terms).with_columns(&by_pairwise)),
        plotted(
            "faults-by-class",
            "Faults seeded and detected, by class.",
            &by_class,
        ),
        plotted(
            "faults-by-subject",
            "Faults seeded and detected, by subject.",
            &by_subject.collect_vec(),
        ),
    ];
    page.add(group.titled("Subjects and classes"), Vec::new(), figures);
}

fn subjects(group: &Group) -> Table {
    let subjects = group.subjects.iter().map(|subject| {
        let run = subject.run;
        let count = |status| Rounded(subject.count(|own| own == status), 1);
        row![
            subject.name,
            run.metrics.map(|metrics| metrics.files),
            run.metrics.map(|metrics| metrics.lines),
            run.metrics.map(|metrics| metrics.functions),
            Some(run.pool.units.len()).filter(|&units| units > 0),
            run.pool.tests.len(),
            (run.oracle == Oracle::Seeded).then(|| run
                .shares
                .iter()
                .map(|share| share.opportunities)
                .sum::<usize>()),
            Rounded(subject.count(|_| true), 0),
            count(Status::Detected),
            count(Status::Survived),
            count(Status::Unreached),
        ]
    });
    Table::new("subject, files, lines, functions, units, tests, opportunities, faults, detected, survived, unreached", subjects)
        .with_whole_counts(&["detected", "survived", "unreached"])
}

fn label(group: &Group, class: Option<Class>) -> String {
    let has_patches = (group.subjects.iter()).any(|own| own.run.patches().next().is_some());
    class.map_or(if has_patches { PATCH } else { MARKER }.into(), |class| {
        format!("{} {}", class.number(), class.name())
    })
}

/// One count of a class, summed over the subjects and averaged over the seeds.
fn tally(group: &Group, class: Option<Class>, of: fn(&ClassTally) -> usize) -> f64 {
    let count = |analysis: &Analysis| {
        let own = analysis.classes.iter().filter(|tally| tally.class == class);
        own.map(of).sum::<usize>() as f64
    };
    group.sum(|subject| subject.mean(count))
}

/// How many faults of the chosen classes a pairwise suite finds, on average.
fn pairwise_finds(subject: &Subject, is_chosen: impl Fn(Option<Class>) -> bool) -> f64 {
    let run = subject.run;
    let of_seed = |(at, analysis): (usize, &Analysis)| {
        let class = |fault: usize| {
            run.faults[run.draws.get(at).map_or(fault, |draw| draw.faults[fault])]
                .fault
                .class
        };
        let prospects = analysis
            .suite("pairwise")
            .into_iter()
            .flat_map(|suite| suite.prospects.iter().enumerate());
        prospects
            .filter(|(fault, _)| is_chosen(class(*fault)))
            .fold(0.0, |sum, (_, prospect)| sum + prospect.chance)
    };
    crate::analysis::stats::mean(subject.by_seed.iter().enumerate().map(of_seed)).unwrap_or(0.0)
}
