//! Loops that the compiler runs to evaluate a constant. A fault can make one endless, and rustc then
//! takes seconds to give up or, with its lints capped, never does. So the type probe cuts them short,
//! and they are run only for the faults that are drawn, with their turns counted.

use std::collections::HashMap;

use itertools::Itertools;

use super::compiler::{CompileError, rendered};
use super::sources::{Source, Sources};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::parallel;
use crate::judge::DoesNotBuild;
use crate::operators::survey::ConstantLoop;
use crate::subject::{Tree, Workdir};

/// The message with which a loop is stopped.
const STOPPED: &str = "seed-stopped-loop";
/// A loop gets the first of these numbers of turns that is `MARGIN` times what the original needs.
const TURNS: [u32; 3] = [1 << 12, 1 << 16, 1 << 20];
const MARGIN: u32 = 4;

/// The insertions that stop each of a file's constant loops in its first turn. They keep clear of `edits`.
pub fn cuts(source: &Source, edits: &[&Edit]) -> Vec<Edit> {
    let stop = format!("core::assert!(false, {STOPPED:?});");
    let cut = |own: &ConstantLoop| Edit::insert(own.first_statement, &stop);
    loops_outside(source, edits).map(cut).collect()
}

/// As [`cuts`], but each loop may take this many turns.
fn counters(source: &Source, edits: &[&Edit], turns: u32) -> Vec<Edit> {
    let count = format!("__seed_turns += 1; core::assert!(__seed_turns <= {turns}, {STOPPED:?});");
    let counter = |own: &ConstantLoop| {
        [
            Edit::insert(own.range.start, "{let mut __seed_turns = 0u32;"),
            Edit::insert(own.first_statement, &count),
            Edit::insert(own.range.end, "}"),
        ]
    };
    loops_outside(source, edits).flat_map(counter).collect()
}

fn loops_outside<'a>(
    source: &'a Source,
    edits: &[&Edit],
) -> impl Iterator<Item = &'a ConstantLoop> {
    source.survey.constant_loops.iter().filter(|own| {
        let holds_it =
            |edit: &&Edit| edit.range.start <= own.range.start && own.range.end <= edit.range.end;
        !edits.iter().any(holds_it)
    })
}

pub fn is_stopped_loop(error: &CompileError) -> bool {
    error.rendered.contains(STOPPED)
}

/// The ids of the faults with which a constant has no value, each with the cause. `due` gives each fault
/// with the number of its file.
pub fn failing(
    workdir: &Workdir,
    sources: &Sources,
    due: &[(usize, &Fault)],
    jobs: usize,
) -> Result<Vec<(String, DoesNotBuild)>> {
    let copy =
        |number| (workdir.subject).copy_to(workdir.fresh_folder(&format!("evaluation{number}"))?);
    let trees: Vec<Tree> = (0..jobs.min(due.len())).map(copy).try_collect()?;
    let check = |tree: &Tree, compilation: usize, fault: Option<(usize, &Edit)>, turns: u32| {
        let text = |(at, source): (usize, &Source)| {
            let own = Vec::from_iter(fault.filter(|fault| fault.0 == at).map(|fault| fault.1));
            let counters = counters(source, &own, turns);
            (!own.is_empty() || !counters.is_empty())
                .then(|| (at, edited(&source.text, counters.iter().chain(own))))
        };
        let texts = Vec::from_iter(sources.files.iter().enumerate().filter_map(text));
        sources.check(workdir, tree, compilation, &texts)
    };

    // A crate whose original fits no limit is left to the real build.
    let mut limits = HashMap::new();
    for compilation in due
        .iter()
        .map(|&(at, _)| sources.files[at].compilation)
        .unique()
    {
        for turns in TURNS {
            if check(&trees[0], compilation, None, turns / MARGIN)?
                .is_some_and(|errors| errors.is_empty())
            {
                limits.insert(compilation, turns);
                break;
            }
        }
    }
    let failures = parallel::map(&trees, due, |tree, &(at, fault)| {
        let compilation = sources.files[at].compilation;
        let Some(&turns) = limits.get(&compilation) else {
            return Ok(None);
        };
        let errors = check(tree, compilation, Some((at, &fault.place().edit)), turns)?;
        let cause = errors.filter(|errors| !errors.is_empty()).map(|errors| {
            if errors.iter().any(is_stopped_loop) {
                format!("a loop in a constant does not end within {turns} turns")
            } else {
                rendered(&errors)
            }
        });
        Ok(cause.map(|cause| (fault.id.clone(), DoesNotBuild(cause))))
    })?;
    Ok(failures.into_iter().flatten().collect())
}
