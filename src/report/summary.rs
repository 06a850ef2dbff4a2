//! `summary.json`: a whole run's figures, with what is needed to repeat it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

use super::tables;
use crate::analysis::{Analysis, Headline};
use crate::domain::verdict::Status;
use crate::store::{Judged, Run, Unbuilt};

pub fn write(run: &Run, analysis: &Analysis, to: &mut dyn Write) -> io::Result<()> {
    let hash = |text: &String| blake3::hash(text.as_bytes()).to_string();
    let sources: BTreeMap<_, _> = run
        .sources
        .iter()
        .map(|(file, text)| (file, hash(text)))
        .collect();
    let dominators = analysis.dominator_numbers(run.faults.len());
    let fault = |(at, Judged { fault, verdict }): (usize, &Judged)| {
        let place = fault.place();
        let mut described = json!({
        "id": fault.id,
        "class": fault.class,
        "file": place.file,
        "line": place.line,
        "column": place.column,
        "original": place.original,
        "replacement": place.edit.replacement,
        "status": verdict.status,
        "how": tables::how(verdict),
        "revealing_tests": run.revealing_count(verdict),
        "strength": analysis.strength(at).map(|strength| strength.values.len()),
        "tuple": analysis.strength(at),
        "dominator": dominators[at],
        });
        if run.triage_of(fault).is_equivalent {
            described["equivalent"] = true.into();
        }
        if let Some(reason) = run.acceptance(fault) {
            described["accepted"] = reason.into();
        }
        described
    };
    let unbuilt = |Unbuilt { fault, message }: &Unbuilt| json!({ "id": fault.id, "file": fault.place().file, "line": fault.place().line, "message": message });
    let mut summary = json!({
        "format": run.format,
        "version": run.tool,
        "subject": run.subject,
        "subject_hash": run.digest,
        "source_hashes": sources,
        "toolchain": run.toolchain,
        "seed": run.seed,
        "count": run.count,
        "engine": run.engine,
        "first_kill": run.first_kill,
        "strength": run.strength,
        "is_sampled": run.pool.is_sampled(),
        "tests": run.pool.tests.len(),
        "set_aside": run.set_aside,
        "seeded": run.faults.len(),
        "detected": run.with_status(Status::Detected).count(),
        "survived": run.with_status(Status::Survived).count(),
        "unreached": run.with_status(Status::Unreached).count(),
        "population": run.population,
        "score": analysis.score,
        "equivalent": run.equivalent(),
        "score_without_equivalent": run.score_without_equivalent(),
        "proof_audit": run.proofs,
        "rebuilt": run.faults.iter().filter(|judged| judged.verdict.rebuilt).count(),
        "not_built": run.unbuilt.iter().map(unbuilt).collect::<Vec<_>>(),
        "audit": run.audit,
        "minimal_suite": analysis.minimal.as_ref().map(|found| json!({ "tests": found.tests.len(), "is_proven": found.is_proven })),
        "suites": analysis.suites,
        "not_applicable": analysis.inapplicable,
        "classes": analysis.classes,
        "oracle": run.oracle,
        "metrics": run.metrics,
        "unseeded": run.unseeded,
        "dominator_groups": (!run.first_kill).then_some(analysis.dominators.len()),
        "complementarity": analysis.overlaps,
        "headline": Headline::of(&analysis.overlaps),
        "correlations": analysis.correlations,
        "order": analysis.order,
        "unseen": analysis.richness,
        "strengths_stopped_at": analysis.strengths.stopped_at,
        "faults": run.faults.iter().enumerate().map(fault).collect::<Vec<_>>(),
    });
    let given = analysis.suites.iter().filter_map(|suite| {
        let outside = suite.given.as_ref()?.outside.len();
        Some(json!({ "suite": suite.suite, "in_pool": suite.chosen.len(), "outside": outside }))
    });
    for (key, list) in [
        ("compared", json!(Vec::from_iter(given))),
        ("outside_set_aside", json!(run.compared.set_aside)),
        ("not_applied", json!(run.unapplied)),
        ("unloaded_files", json!(run.unloaded)),
        ("caveats", json!(run.caveats)),
    ] {
        if list != json!([]) {
            summary[key] = list;
        }
    }
    if let Some(part) = run.part {
        summary["part"] = json!(part);
    }
    serde_json::to_writer_pretty(&mut *to, &summary)?;
    writeln!(to)
}
