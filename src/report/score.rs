//! A run's score in words, with what qualifies it. The terminal and the files share them.

use itertools::Itertools;

use crate::analysis::Score;
use crate::domain::text::{counted, listed, percent};
use crate::domain::verdict::Status;
use crate::store::{Part, PartKind, Run};

pub fn line(run: &Run, score: Score) -> String {
    let [detected, survived, unreached] = [Status::Detected, Status::Survived, Status::Unreached]
        .map(|status| run.with_status(status).count());
    let interval = score
        .interval
        .map(|[low, high]| format!(" (95% interval {:.0}% to {:.0}%)", low.floor(), high.ceil()));
    format!(
        "{detected} detected, {survived} survived, {unreached} unreached; score {}{}",
        percent(score.detected / 100.0),
        interval.unwrap_or_default()
    )
}

/// A few sentences for each thing that a reader of the score should know.
pub fn remarks(run: &Run) -> impl Iterator<Item = String> {
    [part(run), proofs(run), accepted(run)]
        .into_iter()
        .flatten()
        .chain(caveats(run))
}

/// What the figures leave out. A study tells these too.
pub fn caveats(run: &Run) -> impl Iterator<Item = String> {
    let unbuilt = run.unbuilt.iter().filter(|own| own.fault.is_patch());
    let unbuilt = unbuilt.map(|own| &own.fault.id).join(", ");
    let unapplied = run.unapplied.iter().map(|own| &own.id).join(", ");
    let patches = [("apply", unapplied), ("build", unbuilt)].into_iter();
    let patches = (patches.filter(|(_, ids)| !ids.is_empty()))
        .map(|(verb, ids)| format!("Patches that do not {verb}, and are not scored: {ids}."));
    let unloaded = (!run.unloaded.is_empty()).then(|| {
        format!(
            "The totals of coverage leave out {} that no test loaded: {}.",
            counted(run.unloaded.len(), "source file"),
            listed(&run.unloaded, 5)
        )
    });
    let unbuilt = &run.compared.unbuilt;
    let outside = (!unbuilt.is_empty()).then(|| {
        format!(
            "Tests from outside the pool do not build with {}, which does not count as finding: {}.",
            counted(unbuilt.len(), "fault"),
            listed(unbuilt, 5)
        )
    });
    patches
        .chain(outside)
        .chain(unloaded)
        .chain(run.caveats.clone())
}

fn part(run: &Run) -> Option<String> {
    let Part {
        planned,
        estimated,
        kind,
        gaps,
    } = run.part?;
    let judged = match estimated {
        Some(all) => format!("{} of about {all} faults", run.faults.len()),
        None => format!("{} of the {planned} planned faults", run.faults.len()),
    };
    let gaps = match gaps {
        0 => String::new(),
        _ => format!(" The interval allows for {gaps} more that took too long."),
    };
    Some(match kind {
        PartKind::Sample => {
            format!("There was time for a random sample: {judged}.{gaps} More --time adds to it.")
        }
        PartKind::Interrupted => format!(
            "The run was interrupted after {judged}, which are not a random sample. The same command goes on."
        ),
        PartKind::Shard => format!("This shard has {judged}. `seed merge` joins it to the others."),
    })
}

fn accepted(run: &Run) -> Option<String> {
    run.accepted.as_ref()?;
    let accepted = run
        .faults
        .iter()
        .filter(|own| run.acceptance(&own.fault).is_some());
    let (stale, known): (Vec<_>, Vec<_>) =
        accepted.partition(|own| own.verdict.status == Status::Detected);
    let open = run.faults.iter().filter(|own| run.is_open(own)).count();
    let mut text = format!(
        "Against the baseline: {} accepted, {open} new.",
        known.len()
    );
    if run.part.is_some() {
        text += " The faults that were not judged may hold more.";
    }
    if !stale.is_empty() {
        let ids = listed(stale.iter().map(|own| &own.fault.id), 5);
        text += &format!(" Now detected, and no longer needed there: {ids}.");
    }
    Some(text)
}

/// The score without the faults that are proved equivalent; None unless that was tried.
fn proofs(run: &Run) -> Option<String> {
    let (equivalent, proofs) = (run.equivalent()?, run.proofs.as_ref()?);
    let mut text = format!("{equivalent} proved equivalent");
    if let Some(score) = run.score_without_equivalent().filter(|_| equivalent > 0) {
        text += &format!("; without them the score is {}", percent(score / 100.0));
    }
    if proofs.audited > 0 {
        let audited = counted(proofs.audited, "detected fault");
        text += &format!(
            ". As a check, the prover was given {audited}, and called {} equivalent",
            proofs.wrong.len()
        );
    }
    Some(text + ".")
}
