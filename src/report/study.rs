//! The files of a study's folder.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;

use super::comparisons::{self, explanation, why_untested};
use super::group::Group;
use super::page::{Figure, Page};
use super::table::{Table, row};
use super::{Files, figures, tables};
use crate::analysis::Headline;
use crate::analysis::study::Study;
use crate::analysis::study::compare::{Comparison, RANDOM};
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::store::Store;

const COMPARED: &str =
    "Against random suites and against pairwise; comparisons.csv has every pair.";

pub fn write(store: &Store, study: &Study, comparisons: &[Comparison]) -> Result<()> {
    let (page, mut files) = (page(study, comparisons), Files::default());
    files.add("runs.csv", |to| runs(study).csv(to));
    files.add_table("comparisons.csv", comparisons::table(comparisons));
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
        json!({
            "setting": group.setting,
            "answer": group.answer(),
            "headline": group.headline(),
            "headline_method": "the unweighted mean of the subjects' percentages; headline_pooled divides their summed counts",
            "headline_pooled": group.pooled_overlap().and_then(|sum| sum.ratios()),
        })
    });
    let summary = json!({
        "format": study.record.format,
        "version": study.finished().next().map(|(_, findings)| &findings.run.tool),
        "study": study.record.design.name,
        "seeds": study.record.design.seeds,
        "settings": settings.collect_vec(),
        "subjects": subjects.collect_vec(),
        "failed": study.failed().map(|(case, cause)| json!({ "app": case.app, "setting": case.setting, "cause": cause })).collect_vec(),
        "unit_of_analysis": explanation(&Vec::from_iter(comparisons)).join(" "),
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
        let compared = |app: Option<&str>| {
            let own = comparisons
                .iter()
                .filter(|own| own.setting == group.setting && own.app.as_deref() == app);
            let shown = own.filter(|own| {
                own.against == RANDOM
                    || [&own.suite, &own.against].contains(&&"pairwise".to_owned())
            });
            shown.collect_vec()
        };
        let only = group.subjects.iter().exactly_one().ok();
        let overall = compared(only.map(|only| only.name));
        if !overall.is_empty() {
            let mut notes = vec![explanation(&overall).join(" ")];
            notes.extend((2..6).contains(&group.subjects.len()).then(|| {
                "With fewer than six subjects, no p across them can be under 0.05.".to_owned()
            }));
            let table = Figure::table(
                &format!("{prefix}comparisons"),
                COMPARED,
                comparisons::shown(&overall),
            );
            page.add(group.titled("Comparisons"), notes, [table]);
        }
        figures::add_comparisons(&mut page, group, &prefix);
        for &subject in &group.subjects {
            let (own, alone) = (format!("{}-", subject.folder), subject.alone());
            let first = (group.subjects.len() > 1).then(|| {
                let suites = Figure::table(
                    &format!("{own}suites"),
                    "Means over the seeds.",
                    alone.suites_table(),
                );
                let within = compared(Some(subject.name));
                let caption = [COMPARED]
                    .into_iter()
                    .chain(why_untested(&within))
                    .join(" ");
                vec![
                    figures::opening(&alone, &own),
                    suites,
                    Figure::table(
                        &format!("{own}comparisons"),
                        caption,
                        comparisons::shown(&within),
                    ),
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
