//! The top of a page: what was done, and the plots of the answer.

use indicatif::HumanCount;
use itertools::Itertools;

use crate::analysis::stats;
use crate::domain::text::counted;
use crate::report::answer::{Answer, Finding};
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page};
use crate::report::plot::{self, Point};
use crate::store::{Oracle, Run};
use crate::subject::builtin;

const CURVE_POINTS: usize = 120;

/// Fills in the top of the page, and returns the plots that do not belong there.
pub fn set(page: &mut Page, group: &Group, answer: &Answer, prefix: &str) -> Vec<Figure> {
    page.about = about(group);
    if answer.finding != Finding::Score {
        page.about += " Each suite below is a way of choosing some of the tests, and is set against as many tests picked at random.";
    }
    page.answer = answer.sentence.clone();
    (page.remarks).extend(answer.sure.iter().chain(&answer.given).cloned());
    let (by_size, sure) = (found_by_size(group, prefix), sure_to_find(group, prefix));
    let (opening, later) = match answer.finding {
        Finding::Winner(_) | Finding::Nearest(_) => ([by_size, sure], [None, None]),
        // The averages show no difference, but what each suite is sure to find may.
        Finding::CannotTell { .. } | Finding::Tie => ([sure, by_size], [None, None]),
        Finding::Score => ([None, None], [by_size, sure]),
    };
    page.opening = opening.into_iter().flatten().collect();
    later.into_iter().flatten().collect()
}

pub fn score(Subject { run, analysis, .. }: Subject) -> Option<String> {
    let score = analysis.score.filter(|_| run.oracle == Oracle::Seeded)?;
    let interval = score.interval.map(|[low, high]| {
        format!(
            " Those faults are a sample of {} possible ones; over all such samples, the score is probably {:.0}% to {:.0}% (a 95% interval).",
            HumanCount(run.population as u64),
            low.floor(),
            high.ceil()
        )
    });
    Some(format!(
        "All the tests together score {:.1}%: that is the share of the planted faults that they detect.{}",
        score.detected,
        interval.unwrap_or_default()
    ))
}

/// The advice to judge every fault, and the command for it, as far as a stored run tells.
pub fn rerun(run: &Run, answer: &Answer) -> Option<[String; 2]> {
    let Finding::CannotTell { population } = answer.finding else {
        return None;
    };
    let (place, app) = if is_built_in(run) {
        ("", format!(" --app {}", run.subject))
    } else {
        (" in the project's folder", String::new())
    };
    let packages = run.packages.iter().map(|name| format!(" -p {name}"));
    let all = counted(population, "fault");
    Some([
        format!(
            "To compare them on all {all}, run this{place}, with any other flags that you used:"
        ),
        format!("seed{app}{} --count all", packages.format("")),
    ])
}

/// What was done, for a reader who knows nothing of it.
pub fn about(group: &Group) -> String {
    let faults = counted(
        group.sum(|own| own.count(|_| true)).round() as usize,
        "fault",
    );
    let tests = counted(group.pool() as usize, "test");
    let (subjects, seeds) = (group.subjects.len(), group.subjects[0].by_seed.len());
    let place = match &group.subjects[..] {
        [only] if only.run.packages.is_empty() => only.name.to_owned(),
        [only] => format!("{} (part of {})", only.run.title(), only.run.subject),
        _ => format!("{subjects} programs"),
    };
    let mut sentences = vec![match group.subjects[0].run.oracle {
        Oracle::Seeded => format!(
            "seed planted {faults} (small, deliberate changes to the code) in {place}, one at a time, to see which of {tests} would notice."
        ),
        Oracle::Errors => format!(
            "Nothing was planted: {tests} showed {faults} in {place}. Those are errors that were really reported, one for each kind and place."
        ),
        Oracle::Imported => format!(
            "seed planted nothing and ran nothing: it read a matrix of {tests} and {faults} that was made elsewhere."
        ),
    }];
    sentences.extend((seeds > 1).then(|| {
        format!("This was repeated with {seeds} seeds, and figures are averages over those.")
    }));
    sentences.extend(
        (subjects > 1).then(|| "Tests and faults are summed over the programs.".to_owned()),
    );
    sentences.extend(stand_ins(group));
    sentences.join(" ")
}

fn stand_ins(group: &Group) -> Option<String> {
    let built_in = group.subjects.iter().filter(|own| is_built_in(own.run));
    let names = built_in.map(|subject| subject.name).collect_vec();
    let are = match names.len() {
        0 => return None,
        1 => "is a stand-in",
        _ => "are stand-ins",
    };
    Some(format!(
        "{} {are}, written for this tool: not what Thakor (2008) or Alshahwan and Harman (2014) tested.",
        names.join(", ")
    ))
}

/// By its files, since a folder of the user's may have a built-in subject's name.
fn is_built_in(run: &Run) -> bool {
    let mut sources = run.sources.iter();
    sources.any(|(file, text)| builtin::has_file(&run.subject, file, text))
}

pub fn made_with(run: &Run) -> String {
    let parts = [
        format!("Version {}", run.tool),
        format!("--seed {}", run.seed),
        run.toolchain.clone(),
    ];
    parts.iter().filter(|part| !part.is_empty()).join("; ") + "."
}

pub fn found_by_size(group: &Group, prefix: &str) -> Option<Figure> {
    let points = group.totals().into_iter().map(|total| Point {
        name: total.suite,
        tests: total.tests,
        found: total.expected,
        random: total.random,
    });
    let points = points.collect_vec();
    // No one curve is the control for several subjects, whose suites take different shares of them.
    let curve = group
        .subjects
        .iter()
        .exactly_one()
        .map(random_curve)
        .unwrap_or_default();
    let caption = "Each dot is a suite. Further left is cheaper, and higher finds more. A suite is better than chance only if its dot \
                   is above its ring. The scale of faults need not start at zero.";
    let has_any = points.len() > usize::from(curve.is_empty());
    has_any.then(|| {
        Figure::plot(
            &format!("{prefix}found-by-size"),
            caption,
            plot::scatter(&points, &curve),
        )
    })
}

/// What random suites find: pairs of tests and faults, by rising size.
fn random_curve(subject: &Subject) -> Vec<[f64; 2]> {
    let pool = subject.run.pool.tests.len();
    let revealing = subject.run.matrix().into_iter().map(|tests| tests.len());
    let faults = revealing.zip(subject.weights()).into_grouping_map().sum();
    let faults = faults
        .into_iter()
        .sorted_by_key(|(revealing, _)| *revealing)
        .collect_vec();
    let size = |step: usize| {
        (pool as f64)
            .powf(step as f64 / CURVE_POINTS as f64)
            .round() as usize
    };
    let point = |drawn: usize| {
        let chances = faults
            .iter()
            .map(|&(revealing, weight)| weight * stats::chance_of_drawing(revealing, drawn, pool));
        [drawn as f64, chances.sum()]
    };
    (0..=CURVE_POINTS).map(size).dedup().map(point).collect()
}

pub fn sure_to_find(group: &Group, prefix: &str) -> Option<Figure> {
    let totals = group.totals();
    let by_size = totals.iter().sorted_by(|a, b| a.tests.total_cmp(&b.tests));
    let rows = by_size.filter_map(|total| {
        let sure = group.sum_of(&total.suite, |own| Some(own.consistent? as f64))?;
        let label = format!(
            "{} ({})",
            total.suite,
            HumanCount(total.tests.round() as u64)
        );
        Some((&*total.suite, label, sure))
    });
    let rows = rows.collect_vec();
    let caption = "What each suite is sure to find, whichever tests are picked to satisfy its rule; any more is luck. \
                   In brackets is its number of tests.";
    (rows.len() > 1).then(|| {
        Figure::plot(
            &format!("{prefix}sure-to-find"),
            caption,
            plot::suite_bars("faults that it is sure to find", &rows),
        )
    })
}
