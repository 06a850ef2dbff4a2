//! The files of a study's folder.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;

use super::answer::Answer;
use super::comparisons::{self, explanation};
use super::group::Group;
use super::table::{Table, row};
use super::{Files, coupling, data, figures, sizes, tables};
use crate::analysis::study::Study;
use crate::analysis::study::compare::Comparison;
use crate::analysis::{Analysis, Headline};
use crate::domain::error::Result;
use crate::store::Store;

pub fn write(store: &Store, study: &Study, comparisons: &[Comparison]) -> Result<()> {
    let (page, mut files) = (figures::of_study(study, comparisons), Files::default());
    files.add("runs.csv", |to| runs(study).csv(to));
    files.add_table("comparisons.csv", comparisons::table(comparisons));
    files.add_table("equal-size.csv", by_seed(study, sizes::curves));
    files.add_table("error-frames.csv", by_seed(study, sizes::controls));
    let coupled = study.finished().map(|(case, findings)| {
        let cells = row![case.app, case.setting];
        coupling::table(&findings.analysis).under(&["app", "setting"], &cells)
    });
    files.add_table("coupling.csv", Table::joined(coupled));
    data::add_study(&mut files, study);
    files.add("summary.json", |to| summary(study, comparisons, to));
    page.add_to(&mut files);
    files.write(store)
}

/// A run's table, for each subject and seed.
fn by_seed(study: &Study, table: fn(&Analysis) -> Table) -> Table {
    Table::joined(study.finished().flat_map(|(case, findings)| {
        let draws = findings.run.draws.iter().zip(&findings.by_seed);
        draws.map(move |(draw, analysis)| {
            let cells = row![case.app, case.setting, draw.seed];
            table(analysis).under(&["app", "setting", "seed"], &cells)
        })
    }))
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
            "package": case.package,
            "package_version": case.version,
            "flags": case.flags,
            "run": case.run_folder("".as_ref()),
            "subject_hash": run.digest,
            "toolchain": run.toolchain,
            "tests": run.pool.tests.len(),
            "distinct_faults": run.faults.len(),
            "population": run.population,
            "unseeded": run.unseeded,
            "headline": Headline::of(&findings.analysis.overlaps),
            "runs": runs.collect_vec(),
        })
    });
    let settings = Group::of_study(study, comparisons).into_iter().map(|group| {
        json!({
            "setting": group.setting,
            "answer": Answer::of(&group).sentence,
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
