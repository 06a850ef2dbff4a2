//! The suites: how large each is, and what it finds.

use itertools::Itertools;

use crate::analysis::Suite;
use crate::domain::text::counted;
use crate::report::answer::{self, Answer, Finding};
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page};
use crate::report::plot;

const COLUMNS: [(&str, &str); 7] = [
    (
        "reduction",
        "How much smaller the suite is than the whole pool.",
    ),
    (
        "found",
        "Faults that the one suite in the folder `suites` finds.",
    ),
    (
        "expected",
        "Faults found on average, over the many suites that satisfy the same rule.",
    ),
    (
        "random",
        "Faults that as many tests, drawn at random, find on average.",
    ),
    (
        "consistent",
        "Faults that the suite is sure to find: every suite that satisfies its rule does.",
    ),
    (
        "inconsistent",
        "The other detected faults, which it finds only by luck.",
    ),
    (
        "dominators",
        "As `expected`, but counting only the hardest faults, one for each dominator group.",
    ),
];

pub fn add(page: &mut Page, group: &Group, prefix: &str, plots: Vec<Figure>) {
    let (totals, pool) = (group.totals(), group.pool());
    let bars = |name: &str, title: &str, caption: &str, of: &dyn Fn(f64) -> f64| {
        let rows = totals
            .iter()
            .map(|total| (&*total.suite, total.suite.clone(), of(total.tests)));
        (totals.len() > 1).then(|| {
            Figure::plot(
                &format!("{prefix}{name}"),
                caption,
                plot::suite_bars(title, &rows.collect_vec()),
            )
        })
    };
    let is_whole = group
        .subjects
        .iter()
        .all(|subject| !subject.run.pool.is_sampled());
    let mut caption = "Each suite chooses some of the tests by a rule.".to_owned();
    let mut suites = group
        .subjects
        .iter()
        .flat_map(|subject| &subject.analysis.suites);
    if suites.any(|suite| suite.needs_outputs) {
        caption += " To choose by outputs or by coverage, every test must first be run once.";
    }
    let table = Figure::table(&format!("{prefix}suites"), caption, group.suites_table());
    let sizes = [
        bars("suite-sizes", "tests", "Suite sizes.", &f64::round),
        bars(
            "reduction",
            "percent fewer tests",
            "Reduction against the exhaustive suite.",
            &|tests| (100.0 - 100.0 * tests / pool).max(0.0),
        )
        .filter(|_| is_whole),
    ];
    let figures = [table.map(|table| table.with_rows_defined().with_columns(&COLUMNS))];
    let mut notes = Vec::from_iter(group.subjects.iter().flat_map(caveats));
    if Answer::of(group).finding != Finding::Score {
        notes.push(answer::RULE.to_owned());
    }
    if let [only] = &group.subjects[..] {
        notes.extend(coverage(only));
        notes.extend(
            only.by_seed
                .iter()
                .exactly_one()
                .ok()
                .and_then(|run| spread(&run.suites)),
        );
    }
    page.add(
        group.titled("Suites"),
        Vec::new(),
        figures
            .into_iter()
            .chain(plots.into_iter().map(Some))
            .chain(sizes),
    );
    page.add(group.titled("Notes on the suites"), notes, []);
}

fn caveats(
    &Subject {
        run,
        name,
        analysis,
        ..
    }: &Subject,
) -> Vec<String> {
    let lacking = analysis.inapplicable.chunk_by(|a, b| a.reason == b.reason);
    let mut notes = Vec::from_iter(lacking.map(|own| {
        format!(
            "Not applicable to {name}: {} ({}).",
            own.iter().map(|own| &own.suite).format(", "),
            own[0].reason
        )
    }));
    notes.extend(run.pool.is_sampled().then(|| {
        format!("The model of {name} is too large to run whole, so its pool is a sample of its frames, drawn once with the first seed. Its figures hold for that pool alone, and a test outside it may reveal an undetected fault.")
    }));
    notes.extend((!run.set_aside.is_empty()).then(|| {
        format!(
            "Set aside in {name}, as unstable or dependent on others: {}.",
            counted(run.set_aside.len(), "test")
        )
    }));
    notes.extend(analysis.suites.iter().filter_map(|suite| {
        let outside = suite.given.as_ref()?.outside.len();
        Some(format!(
            "In {name}, suite {} was given with --compare. It has {} of the pool, and {outside} from outside it, which count in its row alone.",
            suite.suite,
            counted(suite.chosen.len(), "test")
        ))
    }));
    notes
}

fn coverage(subject: &Subject) -> Option<String> {
    let coverage = &subject.run.pool.coverage;
    let measures = [
        (&coverage.statements, "statements"),
        (&coverage.branches, "branches"),
    ];
    let covered = measures.into_iter().filter_map(|(measure, name)| {
        let measure = measure.as_ref()?;
        Some(format!(
            "{} of {} {name}",
            measure.covered().len(),
            measure.total
        ))
    });
    let paths = coverage
        .paths
        .iter()
        .map(|paths| counted(paths.count(), "path"));
    let covered = covered.chain(paths).join(", ");
    (!covered.is_empty()).then(|| format!("All the tests together cover {covered}."))
}

/// How much the suites differ, where `expected` is the mean of a sample of them.
fn spread(suites: &[Suite]) -> Option<String> {
    let sentences = suites.iter().filter_map(|suite| {
        let repeats = suite.repeats?;
        let tried = counted(repeats.suites, &format!("{} suite", suite.suite));
        Some(match counted(repeats.most, "fault") {
            _ if repeats.suites == 1 => {
                format!("The average for {} rests on a single suite.", suite.suite)
            }
            most if repeats.fewest == repeats.most => {
                format!("The {tried} tried each found {most}.")
            }
            most => format!("The {tried} tried found {} to {most}.", repeats.fewest),
        })
    });
    Some(sentences.collect_vec().join(" ")).filter(|text| !text.is_empty())
}
