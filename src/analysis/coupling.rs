//! Whether generated faults stand for real ones, after Just et al. (2014). A generated fault is coupled
//! to a patch if some test reveals it, and every test that does also reveals the patch.

use std::collections::BTreeMap;

use crate::domain::fault::Class;
use crate::store::Run;

pub struct Coupling {
    pub patch: String,
    pub revealing_tests: usize,
    /// For each class: how many faults were generated, and how many of them are coupled to the patch.
    pub by_class: BTreeMap<Class, (usize, usize)>,
}

impl Coupling {
    pub fn faults(&self) -> usize {
        self.by_class.values().map(|(_, coupled)| coupled).sum()
    }
}

/// One for each patch; none unless faults were generated too.
pub fn of(run: &Run) -> Vec<Coupling> {
    let couplings = run.patches().map(|patch| {
        let (real, mut by_class) = (&patch.verdict.revealing, BTreeMap::new());
        for judged in &run.faults {
            let (Some(class), own) = (judged.fault.class, &judged.verdict.revealing) else {
                continue;
            };
            let (generated, coupled) = by_class.entry(class).or_insert((0, 0));
            *generated += 1;
            *coupled += usize::from(!own.is_empty() && own.is_subset(real));
        }
        Coupling {
            patch: patch.fault.id.clone(),
            revealing_tests: real.len(),
            by_class,
        }
    });
    couplings.filter(|own| !own.by_class.is_empty()).collect()
}
