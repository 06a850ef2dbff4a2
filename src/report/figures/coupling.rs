//! Whether the generated faults stand for those of `--patches`.

use crate::report::coupling;
use crate::report::group::Group;
use crate::report::page::{Figure, Page};

const COLUMNS: [(&str, &str); 3] = [
    (
        "coupled faults",
        "Generated faults that some test reveals, but no test that misses the patch.",
    ),
    (
        "coupled patches",
        "Patches that are coupled to a fault of this class.",
    ),
    (
        "by it alone",
        "Those that are coupled to no fault of another class.",
    ),
];

pub fn add(page: &mut Page, group: &Group, prefix: &str) {
    let tables = [
        (
            "coupling-by-patch",
            "A test that reveals a coupled fault is sure to reveal the patch too (Just et al., 2014).",
            coupling::by_patch(group),
        ),
        (
            "coupling-by-class",
            "The classes that stand for the patches.",
            coupling::by_class(group),
        ),
    ];
    let figures = tables.map(|(name, caption, table)| {
        Some(Figure::table(&format!("{prefix}{name}"), caption, table)?.with_columns(&COLUMNS))
    });
    let notes = Vec::from_iter(coupling::sentence(group));
    page.add(group.titled("Coupling"), notes, figures);
}
