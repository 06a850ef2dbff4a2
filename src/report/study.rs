//! The files of a study's folder.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;

use super::group::Group;
use super::page::{Figure, Page};
use super::table::{Cell, Rounded, Table, row};
use super::{Files, figures, tables};
use crate::analysis::Headline;
use crate::analysis::study::Study;
use crate::analysis::study::compare::{Comparison, RANDOM};
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::store::Store;

pub const UNIT_OF_ANALYSIS: &str = "\
A difference is in expected faults found, in points of a percentage of those seeded, with Student's 95% interval.
Effect is the rank-biserial correlation; p is from Wilcoxon's signed-rank test, and Holm corrects it for all pairs.
Seeds share a subject's faults: within a subject the unit is the seed, and across subjects it is the subject.";

pub fn write(store: &Store, study: &Study, comparisons: &[Comparison]) -> Result<()> {
    let (page, mut files) = (page(study, comparisons), Files::default());
    files.add("runs.csv", |to| runs(study).csv(to));
    files.add_table("comparisons.csv", comparisons_table(comparisons));
    files.add("summary.json", |to| summary(study, comparisons, to));
    page.add_to(&mut files);
    files.write(store)
}

fn runs(study: &Study) -> Table {
    let header = tables::suites(&[])
        .under(&["app", "seed"], &[])
        .header
        .join(",")
        + ", setting, seeded";
    let rows = study.finished().flat_map(|(case, findings)| {
        findings
            .run
            .draws
            .iter()
            .zip(&findings.by_seed)
            .flat_map(move |(draw, analysis)| {
                let own = tables::suites(&analysis.suites).rows.into_iter();
                own.map(move |suite| {
                    [
                        row![case.app, draw.seed],
                        suite,
                        row![case.setting, draw.faults.len()],
                    ]
                    .concat()
                })
            })
    });
    Table::new(&header, rows)
}

fn comparisons_table(comparisons: &[Comparison]) -> Table {
    let rows = comparisons.iter().map(|own| {
        let [p, holm] = [own.difference.p, own.p_holm].map(|p| p.map(|p| format!("{p:.3e}")));
        let [low, high] = [0, 1].map(|end| own.difference.interval.map(|interval| interval[end]));
        row![
            own.app,
            own.setting,
            own.suite,
            own.against,
            own.unit(),
            own.difference.pairs,
            own.difference.mean,
            low,
            high,
            own.difference.effect,
            p,
            holm
        ]
    });
    Table::new(
        "app, setting, suite, against, unit, n, difference, low, high, effect, p, p_holm",
        rows,
    )
}

pub fn comparisons_shown<'a>(comparisons: impl Iterator<Item = &'a Comparison>) -> Table {
    let rows = comparisons.map(|own| {
        let [p, holm] = [own.difference.p, own.p_holm].map(|p| {
            p.map(|p| {
                if p < 0.001 {
                    "<0.001".into()
                } else {
                    format!("{p:.3}")
                }
            })
        });
        let interval = own
            .difference
            .interval
            .map(|ends| ends.map(|end| Rounded(end, 1).text()).join(" to "));
        let effect = own.difference.effect.map(|effect| Rounded(effect, 2));
        row![
            own.suite,
            own.against,
            counted(own.difference.pairs, own.unit()),
            Rounded(own.difference.mean, 1),
            interval,
            effect,
            p,
            holm
        ]
    });
    Table::new(
        "suite, against, over, difference, interval, effect, p, Holm",
        rows,
    )
    .without_empty_columns()
}

pub fn summary(study: &Study, comparisons: &[Comparison], to: &mut dyn Write) -> io::Result<()> {
    let subjects = study.finished().map(|(case, findings)| {
        let run = &findings.run;
        let runs = run.draws.iter().zip(&findings.by_seed).map(|(draw, analysis)| {
            let ids = draw.faults.iter().map(|&fault| &run.faults[fault].fault.id).join(" ");
            json!({ "seed": draw.seed, "seeded": draw.faults.len(), "score": analysis.score, "faults": ids })
        });
        json!({
            "app": case.app,
            "setting": case.setting,
            "flags": case.flags,
            "run": case.run_folder("".as_ref()),
            "subject_hash": run.digest,
            "toolchain": run.toolchain,
            "tests": run.pool.tests.len(),
            "distinct_faults": run.faults.len(),
            "headline": Headline::of(&findings.analysis.overlaps),
            "runs": runs.collect_vec(),
        })
    });
    let settings = Group::of_study(study).into_iter().map(|group| {

        json!({ "setting": group.setting, "answer": group.answer(), "headline": group.headline() })
    });
    let summary = json!({
        "format": study.record.format,
        "version": study.finished().next().map(|(_, findings)| &findings.run.tool),
        "study": study.record.design.name,
        "seeds": study.record.design.seeds,
        "settings": settings.collect_vec(),
        "subjects": subjects.collect_vec(),
        "failed": study.failed().map(|(case, cause)| json!({ "app": case.app, "setting": case.setting, "cause": cause })).collect_vec(),
        "unit_of_analysis": UNIT_OF_ANALYSIS.replace('\n', " "),
        "comparisons": comparisons,
    });
    serde_json::to_writer_pretty(&mut *to, &summary)?;
    writeln!(to)
}

fn page(study: &Study, comparisons: &[Comparison]) -> Page {
    let (design, groups) = (&study.record.design, Group::of_study(study));
    let apps = design.cases.iter().map(|case| &case.app).unique().count();
    let mut page = Page {
        title: design.name.clone(),
        about: format!(
            "{}, {}, {}.",
            counted(apps, "subject"),
            counted(design.seeds.len(), "seed"),
            counted(design.cases.len() / apps, "setting")
        ),
        answer: "No subject could be run.".to_owned(),
        ..Page::default()
    };
    page.add(
        "Failed",
        study
            .failed()
            .map(|(case, cause)| format!("{} is left out:\n{cause}", case.label()))
            .collect(),
        [],
    );
    let mut listed = Vec::new();
    for (number, group) in (1..).zip(&groups) {
        let prefix = if groups.len() > 1 {
            format!("setting{number}-")
        } else {
            String::new()
        };
        if number == 1 {
            (page.answer, page.opening) = (
                group.answer(),
                figures::opening(group, &prefix).into_iter().collect(),
            );
            page.about += &(if groups.len() > 1 {
                format!(" First: {}.", group.setting)
            } else {
                String::new()
            });
        } else {
            page.add(
                group.titled("The answer"),
                vec![group.answer()],
                [figures::opening(group, &prefix)],
            );
        }
        let compared = |name: String, app: Option<&str>| {
            let own = comparisons
                .iter()
                .filter(|own| own.setting == group.setting && own.app.as_deref() == app);
            let shown = own.filter(|own| {
                own.against == RANDOM
                    || [&own.suite, &own.against].contains(&&"pairwise".to_owned())
            });
            Figure::table(
                &name,
                "Against random suites and against pairwise; comparisons.csv has every pair.",
                comparisons_shown(shown),
            )
        };
        let mut notes = vec![UNIT_OF_ANALYSIS.replace('\n', " ")];
        notes.extend((2..6).contains(&group.subjects.len()).then(|| {
            "With fewer than six subjects, no p across them can be under 0.05.".to_owned()
        }));
        let overall = compared(
            format!("{prefix}comparisons"),
            group
                .subjects
                .iter()
                .exactly_one()
                .ok()
                .map(|only| only.name),
        );
        page.add(
            group.titled("Comparisons"),
            notes.into_iter().filter(|_| overall.is_some()).collect(),
            [overall],
        );
        figures::add_comparisons(&mut page, group, &prefix);
        for &subject in &group.subjects {
            let (own, alone) = (format!("{}-", subject.folder), subject.alone());
            let first = (group.subjects.len() > 1).then(|| {
                let suites = Figure::table(
                    &format!("{own}suites"),
                    "Means over the seeds.",
                    alone.suites_table(),
                );
                vec![
                    figures::opening(&alone, &own),
                    suites,
                    compared(format!("{own}comparisons"), Some(subject.name)),
                ]
            });
            figures::add_subject(
                &mut page,
                group.titled(subject.name),
                subject,
                first.unwrap_or_default(),
            );
            listed.push((group.titled(subject.name), subject));
        }
    }
    Page {
        listing: figures::listing(&listed),
        ..page
    }
}
