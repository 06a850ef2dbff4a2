//! The suites at equal size, and what a t-way suite owes to its error frames.

use crate::report::group::Group;
use crate::report::page::{Figure, Page};
use crate::report::{plot, sizes};

const METHOD: &str = "A suite that is too large is cut short at random, and one that is too small is filled up with random tests.";
const COLUMNS: [(&str, &str); 4] = [
    (
        "error frames",
        "The tests that a model marks `[error]` or `[single]`. Every such suite has them all.",
    ),
    (
        "from errors",
        "The faults gained by taking all the error frames, in place of as many random tests.",
    ),
    (
        "from units",
        "The further gain from giving each unit as many tests as the suite does.",
    ),
    (
        "from pairs",
        "The rest of the gain, which comes from covering every combination of values.",
    ),
];

fn for_each(group: &Group) -> &'static str {
    match group.subjects.len() {
        1 => "",
        _ => " The number of tests is for each program, and faults are summed over the programs.",
    }
}

pub fn curves(group: &Group, prefix: &str) -> Option<Figure> {
    let curves = sizes::of_group(group);
    let caption = format!(
        "Faults found when every way of choosing tests gets the same number of them. {METHOD}{} The scale of faults need not start at zero.",
        for_each(group)
    );
    let has_range = curves.first().is_some_and(|(_, points)| points.len() > 1);
    has_range.then(|| {
        Figure::plot(
            &format!("{prefix}equal-size"),
            caption,
            plot::curves(&curves),
        )
    })
}

/// `plot` is there unless it opens the page.
pub fn add(page: &mut Page, group: &Group, prefix: &str, plot: Option<Figure>) {
    let caption = format!(
        "Faults found on average, by the number of tests. {METHOD}{} equal-size.csv has more sizes.",
        for_each(group)
    );
    let table = sizes::shown_curves(group);
    let controls = Figure::table(
        &format!("{prefix}error-frames"),
        "Where a suite's lead over as many random tests comes from. The gains add up to the difference between the columns random and expected.",
        sizes::shown_controls(group),
    );
    let figures = [
        plot,
        Figure::table(&format!("{prefix}equal-size"), caption, table),
        controls.map(|figure| figure.with_columns(&COLUMNS)),
    ];
    page.add(group.titled("At equal size"), Vec::new(), figures);
}
