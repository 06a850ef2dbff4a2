//! Whether tests with more different outputs cover more code and find more faults.

use itertools::Itertools;

use crate::analysis::COVERAGE_SUITES;
use crate::analysis::correlation::{Correlation, FAULTS, SAMPLES};
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page};
use crate::report::plot;
use crate::report::table::{Cell, Rounded, Table};

const EXPLANATION: [&str; 2] = [
    "Do tests with more different outputs cover more code, and find more faults? To see, 500 suites of various sizes are drawn at random, and that is done 30 times. \
     Spearman's ρ says how closely two counts rise together over those suites: 1 is in step, 0 is unrelated, and −1 is opposed.",
    "Larger suites have more of everything, so a plain ρ is usually high. With the size held fixed (a partial correlation), what remains is what the count says beyond the number of tests.",
];

/// The plots of several subjects are left to each one's own section.
pub fn add(page: &mut Page, group: &Group, prefix: &str) {
    let tables = group
        .subjects
        .iter()
        .map(|subject| group.named(subject, table(subject)));
    let caption = "The mean ρ of each row's count with the coverage or the faults found of each column. In brackets, with size held fixed. \
                   A count that is the same in every suite has no ρ.";
    if let Some(table) = Figure::table(
        &format!("{prefix}correlations"),
        caption,
        Table::joined(tables),
    ) {
        let plots = group.subjects.iter().exactly_one().map(|only| plots(*only));
        page.add(
            group.titled("Correlations"),
            EXPLANATION.map(str::to_owned).into(),
            [Some(table)].into_iter().chain(plots.unwrap_or_default()),
        );
    }
}

fn outcomes() -> impl Iterator<Item = &'static str> {
    COVERAGE_SUITES.into_iter().chain([FAULTS])
}

/// Those over the largest sample that are defined.
fn shown<'a>(subject: &Subject<'a>) -> impl Iterator<Item = &'a Correlation> + use<'a> {
    let all = subject.analysis.correlations.iter();
    all.filter(|own| {
        own.suites == SAMPLES[2] && own.rho.is_some() && outcomes().any(|y| y == own.y)
    })
}

fn table(subject: &Subject) -> Table {
    let cell = |x: &str, y: &str| {
        let own = shown(subject).find(|own| own.x == x && own.y == y)?;
        let rho = Rounded(own.rho?.mean, 2).text();
        Some(match own.partial {
            Some(partial) => format!("{rho} ({})", Rounded(partial.mean, 2).text()),
            None => rho,
        })
    };
    let rows = shown(subject).map(|own| &own.x).unique().map(|x| {
        let cells = outcomes().map(|y| cell(x, y).text());
        [x.clone()].into_iter().chain(cells).collect()
    });
    Table::new(&format!("count, {}", outcomes().join(",")), rows)
}

pub fn plots(subject: Subject) -> Vec<Option<Figure>> {
    let with = |y: &str| {
        let own = shown(&subject).filter(|own| own.y == y);
        let rows = own
            .map(|own| (own.x.clone(), vec![own.rho, own.partial]))
            .collect_vec();
        let with = match y {
            FAULTS => "faults found".to_owned(),
            coverage => format!("{coverage} coverage"),
        };
        let caption =
            format!("Correlation with {with}. A box holds the middle half of the 30 samples.");
        let boxes = plot::boxes(
            &format!("Spearman's ρ with {with}"),
            &["plain", "size held fixed"],
            &rows,
        );
        (!rows.is_empty())
            .then(|| Figure::plot(&subject.stem(&format!("correlation-{y}")), caption, boxes))
    };
    outcomes().map(with).chain([by_sample(subject)]).collect()
}

fn by_sample(subject: Subject) -> Option<Figure> {
    let all = subject.analysis.correlations.iter();
    let rows = all
        .filter(|own| own.x == "ou-all" && own.y == FAULTS && own.rho.is_some())
        .map(|own| (format!("{} suites", own.suites), vec![own.rho]))
        .collect_vec();
    let boxes = plot::boxes(
        "Spearman's ρ of ou-all with faults found",
        &["middle half"],
        &rows,
    );
    let caption = "How much ρ varies among the 30 samples, by the number of suites in a sample.";
    (!rows.is_empty()).then(|| Figure::plot(&subject.stem("correlation-by-sample"), caption, boxes))
}
