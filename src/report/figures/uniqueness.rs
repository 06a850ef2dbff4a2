//! The tables of Alshahwan and Harman (2014), over every fault that any seed drew.

use indicatif::HumanCount;
use itertools::Itertools;

use crate::analysis::Overlap;
use crate::domain::text::counted;
use crate::report::group::{Group, Subject};
use crate::report::page::{Figure, Page};
use crate::report::table::{Rounded, Table, row};
use crate::report::tables;

const OVERLAP_COLUMNS: [(&str, &str); 12] = [
    ("F", "All detected faults."),
    ("B", "Those that coverage is sure to find."),
    ("F-B", "Those that coverage may miss."),
    ("O", "Those that the criterion is sure to find."),
    ("F-O", "Those that the criterion may miss."),
    ("union", "In B, or O, or both."),
    ("both", "In B and in O."),
    ("B-O", "In B alone."),
    ("O-B", "In O alone."),
    ("neither", "Detected, but in neither B nor O."),
    (
        "both/B %",
        "How much of B the criterion is sure to find too.",
    ),
    ("(O-B)/B %", "What the criterion adds, as a share of B."),
];

pub fn add(page: &mut Page, group: &Group, prefix: &str) {
    let mut figures = vec![Figure::table(
        &format!("{prefix}pool"),
        "What the pool holds: its tests, the faults that they detect, and the paths, branches and statements that they cover. \
         From “all” on, each column counts the classes of outputs under the criterion of that name: ou-all, and so on.",
        each(group, pool),
    )];
    figures.extend(overlaps(group, prefix).into_iter().map(Some));
    figures.extend([unseen(group, prefix), order(group, prefix)]);
    page.add(
        group.titled("Output uniqueness"),
        Vec::from_iter(headline(group)),
        figures,
    );
}

/// One table from those of the subjects whose tests have outputs.
fn each(group: &Group, table: impl Fn(&Subject) -> Table) -> Table {
    let subjects = group.subjects.iter();
    Table::joined(
        subjects
            .filter(|subject| !subject.analysis.richness.is_empty())
            .map(table),
    )
}

/// The published table leaves out the total numbers of branches and statements, which would make
/// this one too wide.
fn pool(subject: &Subject) -> Table {
    let mut table = tables::pool(subject.run, subject.analysis);
    let width = table
        .header
        .iter()
        .take_while(|name| !name.starts_with("all_"))
        .count();
    table
        .rows
        .iter_mut()
        .chain([&mut table.header])
        .for_each(|row| row.truncate(width));
    table
}

/// A table for each kind of coverage; the first has the key for all.
fn overlaps(group: &Group, prefix: &str) -> Vec<Figure> {
    let header = format!(
        "criterion, {}",
        OVERLAP_COLUMNS.map(|(name, _)| name).join(",")
    );
    let figures = ["branch", "statement", "path"].into_iter().filter_map(|coverage| {
        let table = each(group, |subject| {
            let own = subject.analysis.overlaps.iter().filter(|overlap| overlap.coverage == coverage);
            let rows = tables::complementarity(&own.cloned().collect_vec()).rows;
            group.named(subject, Table::new(&header, rows.iter().map(|row| row[1..].to_vec())))
        });
        let caption = format!("Complementarity: does choosing by outputs find other faults than choosing by {coverage} coverage?");
        Figure::table(&format!("{prefix}complementarity-{coverage}"), caption, table)
    });
    let keyed = |(at, figure): (usize, Figure)| {
        figure.with_columns(if at == 0 { &OVERLAP_COLUMNS } else { &[] })
    };
    figures.enumerate().map(keyed).collect()
}

fn unseen(group: &Group, prefix: &str) -> Option<Figure> {
    let table = each(group, |subject| {
        let rows = subject.analysis.richness.iter().map(|own| {
            row![
                own.suite,
                own.classes,
                own.once,
                own.twice,
                Rounded(own.unseen, 0),
                format!("{:.1}%", 100.0 * own.chance_of_new)
            ]
        });
        group.named(
            subject,
            Table::new(
                "criterion, classes, seen once, seen twice, unseen, chance of a new one",
                rows,
            ),
        )
    });
    let caption = "Would more tests give new outputs? Both estimates take the pool for a random sample of all inputs, which the frames of a model are not, so read them as rough.";
    let columns = [
        ("seen once", "Classes of outputs that just one test gives."),
        ("seen twice", "Those that just two tests give."),
        (
            "unseen",
            "Chao's estimate of the classes that no test has given yet. Where few are seen twice it is huge, and means no more than “many”.",
        ),
        (
            "chance of a new one",
            "The chance that one more test gives an output of a new class.",
        ),
    ];
    Some(Figure::table(&format!("{prefix}unseen"), caption, table)?.with_columns(&columns))
}

fn order(group: &Group, prefix: &str) -> Option<Figure> {
    let table = each(group, |subject| {
        let rows = subject.analysis.order.iter().filter_map(|order| {
            Some(row![
                subject.name,
                Rounded(100.0 * order.apfd?, 2),
                Rounded(100.0 * order.random_apfd?, 2),
                subject.analysis.dominators.len()
            ])
        });
        Table::new(
            "subject, most different outputs first, random order, dominator groups",
            rows,
        )
    });
    let caption = "Does running the tests with the most different outputs first find faults sooner? Each order of the whole pool is scored by \
                   the average percentage of faults detected (APFD) as its tests are run one by one. Nearer to 100 is sooner; with many tests and easy faults, any order is near 100.";
    Figure::table(&format!("{prefix}order"), caption, table)
}

/// The summed counts come first, since a reader can check them against the table.
fn headline(group: &Group) -> Option<String> {
    let sum = group.pooled_overlap()?;
    let (pooled, mean) = (sum.ratios()?, group.headline()?);
    let mut text = format!(
        "Branch coverage finds {} consistently. ou-all consistently finds {} of those ({:.1}%), and {} ({:.1}% more).",
        counted(sum.by_coverage, "fault"),
        HumanCount(sum.by_both as u64),
        pooled.shared,
        counted(sum.by_outputs - sum.by_both, "other"),
        pooled.extra
    );
    if group
        .subjects
        .iter()
        .any(|subject| subject.by_seed.len() > 1)
    {
        text += " Every fault that any seed drew is counted once.";
    }
    let overlaps = group
        .subjects
        .iter()
        .filter_map(|subject| Overlap::leading(&subject.analysis.overlaps));
    if overlaps.clone().count() > 1 {
        text += &format!(
            " These are sums over the subjects. Alshahwan and Harman give the unweighted mean of the subjects' own percentages instead, \
             which is {:.1}% and {:.1}% more, over the {} in which branch coverage finds any fault consistently.",
            mean.shared,
            mean.extra,
            counted(overlaps.filter_map(Overlap::ratios).count(), "subject")
        );
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::store::{Oracle, Run};
    use crate::suites::covering::listing::Scope;

    #[test]
    fn the_headline_gives_the_tables_sums_and_labels_the_mean_of_ratios() {
        let scope = Scope {
            strength: 2,
            seed: 1,
        };
        let run = Run::unseeded(
            String::new(),
            Oracle::Imported,
            Default::default(),
            Vec::new(),
            scope,
        );
        let analyses =
            [[10, 30, 10], [90, 91, 81], [0, 5, 0]].map(|[by_coverage, by_outputs, by_both]| {
                Analysis {
                    overlaps: vec![Overlap {
                        coverage: "branch".into(),
                        criterion: "ou-all".into(),
                        faults: 100,
                        by_coverage,
                        by_outputs,
                        by_both,
                    }],
                    ..Analysis::default()
                }
            });
        let subjects = analyses.iter().map(|analysis| Subject {
            name: "",
            folder: "",
            run: &run,
            analysis,
            by_seed: &[],
        });
        let group = Group {
            setting: String::new(),
            against_random: Vec::new(),
            subjects: subjects.collect(),
        };
        let text = headline(&group).unwrap();
        for part in [
            "100 faults consistently. ou-all consistently finds 91 of those (91.0%), and 35 others (35.0% more).",
            "unweighted mean",
            "95.0% and 105.6% more, over the 2 subjects",
        ] {
            assert!(text.contains(part), "{text}");
        }
        assert!(
            !headline(&group.subjects[0].alone())
                .unwrap()
                .contains("mean")
        );
    }
}
