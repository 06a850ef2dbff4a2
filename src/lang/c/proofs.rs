//! Proves faults equivalent: optimised, the compiler makes the very same code with one as without.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::checker::Checker;
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel::{self, lock};

/// The last four keep the optimiser from taking what is undefined for impossible, since a test may show it.
const FLAGS: [&str; 11] = [
    "-S",
    "-o-",
    "-w",
    "-O2",
    "-g0",
    "-fkeep-static-functions",
    "-fkeep-inline-functions",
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
        let source = &program.sources.files[file];
        let mut functions = source.functions();
        let Some(function) = functions.find(|own| own.body.contains(&place.edit.range.start))
        else {
            return Ok(None);
        };
        // Code that the build leaves out is the same with any fault, but a test or a user may compile it.
        let labels = ["", "_"].map(|prefix| format!("\n{prefix}{}:", function.path));
        let mut is_emitted = false;
        for compilation in program.readers(&place.file) {
            let code = |text: &str| {
                let finished = checker.compile(file, text, compilation, &FLAGS)?;
                Result::Ok(
                    finished
                        .succeeded()
                        .then(|| Arc::new(finished.stdout_text())),
                )
            };
            let known = lock(&originals).get(compilation).cloned();
            let original = known.map_or_else(|| code(&source.text), Ok)?;
            lock(&originals).insert(compilation, original.clone());
            if original.is_none() || original != code(&edited(&source.text, [&place.edit]))? {
                return Ok(None);
            }
            is_emitted |=
                original.is_some_and(|own| labels.iter().any(|label| own.contains(label)));
        }
        Ok(is_emitted.then(|| fault.id.clone()))
    })?;
    Ok(proved.into_iter().flatten().collect())
}
