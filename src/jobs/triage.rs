//! Notes what can be told of a run's undetected faults without another test.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::verdict::Status;
use crate::judge::Language;
use crate::lang::{functions, labels};
use crate::store::{Proofs, Run, Triage};

/// Gives each its function, and its label if it has one.
pub fn describe(run: &mut Run) {
    let undetected = run
        .faults
        .iter()
        .filter(|own| own.verdict.status != Status::Detected);
    let by_file = undetected
        .map(|own| &own.fault)
        .into_group_map_by(|own| &own.place().file);
    for (file, faults) in by_file {
        let text = &run.sources[file];
        let functions = functions::in_file(file, text);
        for fault in faults {
            let function = functions::around(&functions, fault.place().edit.range.start);
            let triage = Triage {
                function: function.map(|own| own.path.clone()).unwrap_or_default(),
                label: labels::of(fault, function, text).map(str::to_owned),
                ..Triage::default()
            };
            run.triage.insert(fault.id.clone(), triage);
        }
    }
}

/// The prover is also given `audited` of the detected faults, and is not told which they are.
pub fn prove(
    run: &mut Run,
    language: &mut dyn Language,
    audited: usize,
    events: Events,
) -> Result<()> {
    let (detected, undetected): (Vec<_>, Vec<_>) = run
        .faults
        .iter()
        .partition(|own| own.verdict.status == Status::Detected);
    let mut rng = ChaCha8Rng::seed_from_u64(run.seed);
    let audited = Vec::from_iter(detected.sample(&mut rng, audited.min(detected.len())));
    let faults = undetected
        .iter()
        .chain(audited.iter().copied())
        .map(|own| &own.fault);
    let faults =
        Vec::from_iter(faults.filter(|fault| fault.changes.len() == 1 && !fault.is_patch()));
    events.stage("proving faults equivalent", None);
    let proved = language.equivalent(&faults, events)?;
    let wrong = audited.iter().map(|own| own.fault.id.clone());
    run.proofs = Some(Proofs {
        audited: audited.len(),
        wrong: wrong.filter(|id| proved.contains(id)).collect(),
    });
    for (id, triage) in &mut run.triage {
        triage.is_equivalent = proved.contains(id);
    }
    Ok(())
}
