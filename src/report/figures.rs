//! What `report.html` shows of a run, or of each setting of a study.

use indicatif::HumanCount;
use itertools::Itertools;

use super::group::{ANSWER_RULE, Group, Subject};
use super::page::{Figure, Listing, Page, Shown};
use super::table::{Rounded, Table, row};
use super::{plot, tables};
use crate::analysis::correlation::{FAULTS, SAMPLES};
use crate::analysis::{Analysis, COVERAGE_SUITES, ClassTally, Overlap};
use crate::domain::fault::Class;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::store::{Judged, Oracle, Run};

const CONTEXT_LINES: usize = 100;
/// The most faults that the page's table lists; `faults.csv` has them all.
const MOST_ROWS: usize = 500;

pub fn of_run(run: &Run, analysis: &Analysis) -> Page {
    // A study's subject is reported here as one run of all its faults.
    let run = &Run {
        draws: Vec::new(),
        ..run.clone()
    };
    let subject = Subject {
        name: &run.subject,
        folder: "",
        run,
        analysis,
        by_seed: std::slice::from_ref(analysis),
    };
    let (group, faults, tests) = (
        subject.alone(),
        counted(run.faults.len(), "fault"),
        counted(run.pool.tests.len(), "test"),
    );
    let mut page = Page {
        title: run.subject.clone(),
        about: format!(
            "{faults}, {tests}, seed {}. Made with seed {}; {}",
            run.seed, run.tool, run.toolchain
        )
        .trim_end_matches([';', ' '])
        .to_owned(),
        answer: group.answer(),
        opening: opening(&group, "").into_iter().collect(),
        listing: listing(&[(String::new(), subject)]),
        ..Page::default()
    };
    add_comparisons(&mut page, &group, "");
    add_subject(
        &mut page,
        "Correlations and the matrix".into(),
        subject,
        Vec::new(),
    );
    page
}

/// The plot at the top of a page. `prefix` keeps the names of one setting's files apart from
/// another's.
pub fn opening(group: &Group, prefix: &str) -> Option<Figure> {
    let summed = match group.subjects.len() {
        1 => "",
        _ => {
            " Tests and faults are summed over the subjects. The curve takes the same share of each pool; a ring is a suite's own control."
        }
    };
    let caption = format!(
        "A suite above the curve finds more than as many tests drawn at random.{summed} {ANSWER_RULE}"
    );
    Some(Figure::plot(
        &format!("{prefix}found-by-size"),
        caption,
        group.plot()?,
    ))
}

pub fn add_comparisons(page: &mut Page, group: &Group, prefix: &str) {
    add_suites(page, group, prefix);
    add_faults(page, group, prefix);
    add_uniqueness(page, group, prefix);
}

fn add_suites(page: &mut Page, group: &Group, prefix: &str) {
    let (totals, pool) = (group.totals(), group.pool());
    let mut notes = Vec::new();
    for subject in &group.subjects {
        let (run, name) = (subject.run, subject.name);
        for lacking in subject
            .analysis
            .inapplicable
            .chunk_by(|a, b| a.reason == b.reason)
        {
            notes.push(format!(
                "Not applicable to {name}: {} ({}).",
                lacking.iter().map(|own| &own.suite).join(", "),
                lacking[0].reason
            ));
        }
        notes.extend(run.pool.is_sampled().then(|| format!("The pool of {name} is a sample of its frames, drawn once with the first seed; its figures hold for that pool alone.")));
        notes.extend((!run.set_aside.is_empty()).then(|| {
            format!(
                "Set aside in {name}, as unstable or dependent on others: {}.",
                counted(run.set_aside.len(), "test")
            )
        }));
    }
    let caption = "Expected is the mean over equally valid suites, and random the mean for as many random tests. Every such suite finds the \
                   consistent faults. Dominators is expected over the dominator groups alone. An ou or coverage suite needs one run of the whole pool first.";
    let bars = |name: &str, title: &str, caption: &str, of: &dyn Fn(f64) -> f64| {
        let rows = totals
            .iter()
            .map(|total| (total.suite.clone(), vec![of(total.tests)]))
            .collect_vec();
        (rows.len() > 1).then(|| {
            Figure::plot(
                &format!("{prefix}{name}"),
                caption,
                plot::bars(title, &[""], &rows),
            )
        })
    };
    let is_whole = group
        .subjects
        .iter()
        .all(|subject| !subject.run.pool.is_sampled());
    page.add(
        group.titled("Suites"),
        notes,
        [
            Figure::table(&format!("{prefix}suites"), caption, group.suites_table()),
            bars("suite-sizes", "tests", "Suite sizes.", &f64::round),
            bars(
                "reduction",
                "percent fewer tests",
                "Reduction against the exhaustive suite.",
                &|tests| 100.0 - 100.0 * tests / pool,
            )
            .filter(|_| is_whole),
        ],
    );
}

/// The figures of Thakor (2008).
fn add_faults(page: &mut Page, group: &Group, prefix: &str) {
    let name = |figure: &str| format!("{prefix}{figure}");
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
    let subjects = Table::new(
        "subject, files, lines, functions, units, tests, opportunities, faults, detected, survived, unreached",
        subjects,
    ).with_whole_counts(&["detected", "survived", "unreached"]);
    let classes = group
        .subjects
        .iter()
        .flat_map(|subject| &subject.analysis.classes)
        .map(|tally| tally.class)
        .sorted()
        .dedup()
        .collect_vec();
    let label = |class: Option<Class>| {
        class.map_or("marker".into(), |class| {
            format!("{} {}", class.number(), class.name())
        })
    };
    let tally = |class, of: fn(&ClassTally) -> usize| {
        group.sum(|subject| {
            subject.mean(|analysis| {
                analysis
                    .classes
                    .iter()
                    .filter(|tally| tally.class == class)
                    .map(of)
                    .sum::<usize>() as f64
            })
        })
    };
    // Thakor's figures show the pairwise suite beside the whole pool.
    let has_pairwise = group.totals().iter().any(|total| total.suite == "pairwise");
    let series = &["seeded", "detected", "by pairwise"][..2 + usize::from(has_pairwise)];
    let by_pairwise = |class| group.sum(|subject| pairwise_finds(subject, |own| own == class));
    let by_class = classes.iter().map(|&class| {
        let values = [
            tally(class, |tally| tally.seeded),
            tally(class, |tally| tally.detected),
            by_pairwise(class),
        ];
        (label(class), values[..series.len()].to_vec())
    });
    let by_class = by_class.collect_vec();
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
                Rounded(tally(class, |tally| tally.opportunities), 0),
                Rounded(values[0], 1),
                Rounded(values[1], 1),
                values.get(2).map(|&found| Rounded(found, 1))
            ]
        });
    let class_table = Table::new("class, opportunities, seeded, detected, by pairwise", rows)
        .with_whole_counts(&["seeded", "detected", "by pairwise"]);
    let plotted = |figure: &str, caption: &str, rows: &[_]| {
        (!classes.is_empty() && !rows.is_empty())
            .then(|| Figure::plot(&name(figure), caption, plot::bars("faults", series, rows)))
    };
    page.add(group.titled("Subjects and classes"), Vec::new(), [
        Figure::table(&name("subjects"), "Subject metrics. Lines leave out blanks and comments; faults are those of one run.", subjects),
        Figure::table(&name("classes"), "Faults are seeded in proportion to each class's opportunities.", class_table),
        plotted("faults-by-class", "Faults seeded and detected, by class.", &by_class.iter().filter(|(_, values)| values[0] > 0.0).cloned().collect_vec()),
        plotted("faults-by-subject", "Faults seeded and detected, by subject.", &by_subject.collect_vec()),
    ]);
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

/// The tables of Alshahwan and Harman (2014), over every fault that any seed drew.
fn add_uniqueness(page: &mut Page, group: &Group, prefix: &str) {
    let subjects = group
        .subjects
        .iter()
        .filter(|subject| !subject.analysis.richness.is_empty());
    let each = |table: &dyn Fn(&Subject) -> Table| {
        let named = |subject: &Subject| {
            table(subject).under(
                &["subject"],
                &[if group.subjects.len() > 1 {
                    subject.name
                } else {
                    ""
                }
                .to_owned()],
            )
        };
        Table::joined(subjects.clone().map(named))
    };
    let mut pools = Table::joined(
        subjects
            .clone()
            .map(|subject| tables::pool(subject.run, subject.analysis)),
    );
    // The published table leaves out the total numbers of branches and statements, which would make
    // this one too wide.
    let width = pools
        .header
        .iter()
        .take_while(|name| !name.starts_with("all_"))
        .count();
    pools
        .rows
        .iter_mut()
        .chain([&mut pools.header])
        .for_each(|row| row.truncate(width));
    let mut figures = vec![Figure::table(
        &format!("{prefix}pool"),
        "The pool: its distinct detected faults, what it covers, and its classes under each criterion.",
        pools,
    )];
    figures.extend(["branch", "statement", "path"].map(|coverage| {
        let table = each(&|subject| {
            let own = subject.analysis.overlaps.iter().filter(|overlap| overlap.coverage == coverage).cloned().collect_vec();
            let rows = tables::complementarity(&own).rows.into_iter().map(|row| row[1..].to_vec());
            Table::new("criterion, F, B, F-B, O, F-O, union, both, B-O, O-B, neither, both/B %, (O-B)/B %", rows)
        });
        let caption = format!("Against {coverage} coverage. Of F detected faults, coverage finds B consistently, and the criterion finds O.");
        Figure::table(&format!("{prefix}complementarity-{coverage}"), caption, table)
    }));
    let unseen = each(&|subject| {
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
        Table::new(
            "criterion, classes, seen once, seen twice, unseen, chance of a new one",
            rows,
        )
    });
    figures.push(Figure::table(&format!("{prefix}unseen"), "Classes of outputs not yet seen (Chao's estimate), if the pool is taken for a sample of all inputs.", unseen));
    let order = each(&|subject| {
        let rows = subject.analysis.order.iter().filter_map(|order| {
            Some(row![
                Rounded(100.0 * order.apfd?, 2),
                Rounded(100.0 * order.random_apfd?, 2),
                subject.analysis.dominators.len()
            ])
        });
        Table::new(
            "most different outputs first, random order, dominator groups",
            rows,
        )
    });
    figures.push(Figure::table(
        &format!("{prefix}order"),
        "The average percentage of faults detected (APFD) by two orders of the whole pool.",
        order,
    ));
    page.add(
        group.titled("Output uniqueness"),
        Vec::from_iter(headline(group)),
        figures,
    );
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

/// Adds a section for one subject: `figures`, then its box plots and heat map.
pub fn add_subject(
    page: &mut Page,
    title: String,
    subject: Subject,
    mut figures: Vec<Option<Figure>>,
) {
    let (run, correlations) = (subject.run, &subject.analysis.correlations);
    let name = |figure: &str| {
        [subject.folder, figure]
            .join("-")
            .trim_start_matches('-')
            .to_owned()
    };
    for y in COVERAGE_SUITES.into_iter().chain([FAULTS]) {
        let shown = correlations
            .iter()
            .filter(|own| own.y == y && own.suites == SAMPLES[2] && own.rho.is_some());
        let rows = shown
            .map(|own| (own.x.clone(), vec![own.rho, own.partial]))
            .collect_vec();
        let with = if y == FAULTS {
            "faults found".to_owned()
        } else {
            format!("{y} coverage")
        };
        let caption = format!(
            "Correlation with {with}, over 30 samples of 500 random suites. Whiskers reach the extremes."
        );
        let boxes = plot::boxes(
            &format!("Spearman's ρ with {with}"),
            &["plain", "size held fixed"],
            &rows,
        );
        figures.push(
            (!rows.is_empty())
                .then(|| Figure::plot(&name(&format!("correlation-{y}")), caption, boxes)),
        );
    }
    let by_sample = correlations
        .iter()
        .filter(|own| own.x == "ou-all" && own.y == FAULTS && own.rho.is_some());
    let rows = by_sample
        .map(|own| (format!("{} suites", own.suites), vec![own.rho]))
        .collect_vec();
    let boxes = plot::boxes("Spearman's ρ of ou-all with faults found", &[""], &rows);
    figures.push((!rows.is_empty()).then(|| {
        Figure::plot(
            &name("correlation-by-sample"),
            "How the spread depends on the number of suites in a sample.",
            boxes,
        )
    }));
    if !run.first_kill && !run.faults.is_empty() {
        let caption = "The matrix. A stronger colour means that more of the tests there reveal the faults there.";
        figures.push(Some(Figure::plot(
            &name("matrix"),
            caption,
            plot::heat_map(&run.matrix(), run.pool.tests.len()),
        )));
    }
    if run.oracle != Oracle::Seeded {
        let rows =
            run.faults
                .iter()
                .enumerate()
                .take(MOST_ROWS)
                .map(|(at, Judged { fault, verdict })| {
                    let (place, strength) = (fault.place(), subject.analysis.strength(at));
                    row![
                        fault.id,
                        place.to_string(),
                        verdict.revealing.len(),
                        strength.map(|own| own.tuple()),
                        place.edit.replacement
                    ]
                });
        let caption = format!("The faults; faults.csv has any past the first {MOST_ROWS}.");
        figures.push(Figure::table(
            &name("faults"),
            caption,
            Table::new("id, place, revealing tests, always with, message", rows),
        ));
    }
    page.add(title, Vec::new(), figures);
}

/// The source listing of the subjects, each given with the label to put before its files' names.
pub fn listing(subjects: &[(String, Subject)]) -> Listing {
    let seeded = subjects
        .iter()
        .filter(|(_, subject)| subject.run.oracle == Oracle::Seeded);
    let faults = seeded.flat_map(|(label, Subject { run, analysis, .. })| {
        run.faults
            .iter()
            .enumerate()
            .map(|(at, Judged { fault, verdict })| {
                let always = analysis
                    .strength(at)
                    .map(|strength| format!(", and always with {}", strength.tuple()))
                    .unwrap_or_default();
                let remark = match (verdict.status, run.revealing_count(verdict)) {
                    (Status::Detected, Some(count)) => format!(
                        "revealed by {} ({}){always}",
                        counted(count, "test"),
                        tables::how(verdict)
                    ),
                    (Status::Detected, None) => format!(
                        "revealed by {}",
                        verdict
                            .revealing
                            .iter()
                            .map(|test| &run.pool.tests[test].name)
                            .join(", ")
                    ),
                    _ => super::survivors::run_by(run, verdict, 3),
                };
                Shown {
                    subject: label,
                    fault,
                    status: verdict.status,
                    remark,
                    sources: &run.sources,
                }
            })
    });
    Listing::new("Faults in the source", &faults.collect_vec(), CONTEXT_LINES)
}

#[cfg(test)]
mod tests {
    use super::*;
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
