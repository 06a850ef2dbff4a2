//! Proves that faults change nothing: the compiler makes the very same code with one as without.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::checker::Checker;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel::{self, lock};
use crate::lang::parsed::Source;

/// The last four keep the optimiser from taking what is undefined for impossible, since a test may show it.
const OPTIMISED: [&str; 11] = [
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
    // Code that the build leaves out is the same with any fault, but a test or a user may compile it.
    let has_function = |source: &Source, edit: &Edit, assembly: &str| {
        let mut around = source
            .functions()
            .filter(|own| own.body.contains(&edit.range.start));
        around.any(|own| {
            ["", "_"]
                .iter()
                .any(|prefix| assembly.contains(&format!("\n{prefix}{}:", own.path)))
        })
    };
    with_same_code(checkers, faults, &OPTIMISED, has_function)
}

/// Those in a macro that nothing uses, which need no build.
pub fn unused(checkers: &[Checker], faults: &[&Fault]) -> Result<HashSet<String>> {
    with_same_code(checkers, faults, &["-E", "-w"], |_, _, _| true)
}

/// The ids of those with which each compilation prints the same under these flags, and one prints what `is_enough`.
fn with_same_code(
    checkers: &[Checker],
    faults: &[&Fault],
    flags: &[&str],
    is_enough: impl Fn(&Source, &Edit, &str) -> bool + Sync,
) -> Result<HashSet<String>> {
    let originals = Mutex::new(HashMap::new());
    let proved = parallel::map(checkers, faults, |checker, fault| {
        let (program, place) = (checker.program, fault.place());
        let Some(file) = program.sources.position(&place.file) else {
            return Ok(None);
        };
        let (source, mut is_proved) = (&program.sources.files[file], false);
        for compilation in program.readers(&place.file) {
            let code = |text: &str| {
                let finished = checker.compile(file, text, compilation, flags)?;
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
            is_proved |= original.is_some_and(|own| is_enough(source, &place.edit, &own));
        }
        Ok(is_proved.then(|| fault.id.clone()))
    })?;
    Ok(proved.into_iter().flatten().collect())
}
