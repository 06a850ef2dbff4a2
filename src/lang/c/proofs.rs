//! Proves faults equivalent: optimised, the compiler makes the very same code with one as without.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use super::checker::Checker;
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel::{self, lock};

/// The last four keep the optimiser from taking what is undefined for impossible, since a test may show it.
const FLAGS: [&str; 9] = [
    "-S",
    "-o-",
    "-w",
    "-O2",
    "-g0",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-delete-null-pointer-checks",
    "-ftrivial-auto-var-init=pattern",
];

pub fn equivalent(checkers: &[Checker], faults: &[&Fault]) -> Result<HashSet<String>> {
    let originals = Mutex::new(HashMap::new());
    let proved = parallel::map(checkers, faults, |checker, fault| {
        let (program, place) = (checker.program, fault.place());
        let Some(file) = program.sources.position(&place.file) else {
            return Ok(None);
        };
        let text = &program.sources.files[file].text;
        for compilation in program.readers(&place.file) {
            let code = |text: &str| {
                let finished = checker.compile(file, text, compilation, &FLAGS)?;
                Result::Ok(finished.succeeded().then(|| blake3::hash(&finished.stdout)))
            };
            let known = lock(&originals).get(compilation).copied();
            let original = known.map_or_else(|| code(text), Ok)?;
            lock(&originals).insert(compilation, original);
            if original.is_none() || original != code(&edited(text, [&place.edit]))? {
                return Ok(None);
            }
        }
        Ok(Some(fault.id.clone()))
    })?;
    Ok(proved.into_iter().flatten().collect())
}
