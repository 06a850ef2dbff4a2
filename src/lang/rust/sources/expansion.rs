//! Asks the compiler which of the functions among macros' tokens are part of the program. Each gets a
//! `compile_error!` of its own, which is reported only if the macro keeps it and no `cfg` removes it.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Source, Sources};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::lang::rust::compiler::CompileError;
use crate::operators::survey::{Expansion, Expansions, MacroFunction};
use crate::subject::Workdir;

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^seed-kept-\w+$").expect("a valid pattern"));

#[derive(Debug, thiserror::Error)]
#[error("rustc gave no answer when asked which functions the macros of `{name}` keep; try again")]
struct NoAnswer {
    name: String,
}

impl Cause for NoAnswer {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

/// For each file, what becomes of its [`crate::operators::survey::Survey::macro_functions`].
pub fn ask(workdir: &Workdir, sources: &Sources) -> Result<Vec<Expansions>> {
    let mut expansions = vec![Expansions::new(); sources.files.len()];
    let files = sources.files.iter().enumerate();
    let by_crate = files
        .filter(|(_, source)| !source.survey.macro_functions.is_empty())
        .into_group_map_by(|(_, source)| source.compilation);
    if by_crate.is_empty() {
        return Ok(expansions);
    }
    let tree = (workdir.subject).copy_to(workdir.fresh_folder("expansion")?)?;
    for (compilation, files) in by_crate {
        let check = |with_copies: bool| -> Result<(HashSet<String>, Vec<CompileError>)> {
            let text = |&(at, source): &(usize, &Source)| (at, marked(at, source, with_copies));
            let texts = Vec::from_iter(files.iter().map(text));
            let name = sources.compilations[compilation].crate_name.clone();
            let errors = sources.check(workdir, &tree, compilation, &texts)?;
            let errors = errors.ok_or(NoAnswer { name })?.into_iter();
            let (marks, others): (Vec<_>, _) = errors.partition(|own| MARK.is_match(&own.message));
            Ok((marks.into_iter().map(|own| own.message).collect(), others))
        };
        // A macro may choose by position, so only the check without copies tells what it keeps.
        let (kept, other_errors) = check(false)?;
        let with_copies = if kept.is_empty() {
            HashSet::new()
        } else {
            check(true)?.0
        };
        for &(at, source) in &files {
            let mut places = other_errors.iter().flat_map(|error| &error.places);
            let is_refused = places.any(|(path, _)| path.ends_with(&source.file));
            for function in &source.survey.macro_functions {
                let [own, copy] = marks(at, function);
                let takes_copy = with_copies.contains(&own) && with_copies.contains(&copy);
                let expansion = match kept.contains(&own) {
                    true if takes_copy => Expansion::CompiledWithCopies,
                    true => Expansion::Compiled,
                    false if is_refused => Expansion::Unknown,
                    false => Expansion::Dropped,
                };
                expansions[at].insert(function.name.start, expansion);
            }
        }
    }
    Ok(expansions)
}

/// The messages of the function's error, and of its copy's.
fn marks(file: usize, function: &MacroFunction) -> [String; 2] {
    ["own", "copy"].map(|which| format!("seed-kept-{which}_{file}_{}", function.name.start))
}

fn marked(file: usize, Source { text, survey, .. }: &Source, with_copies: bool) -> String {
    let mut edits = Vec::new();
    for function in &survey.macro_functions {
        let MacroFunction { range, name, code } = function;
        // The inner block is for a macro that takes one expression.
        let [own, copy] =
            marks(file, function).map(|mark| format!("{{core::compile_error!({mark:?})}}"));
        edits.push(Edit::new(code.clone(), own));
        if with_copies {
            let (head, signature) = (&text[range.start..name.start], &text[name.end..code.start]);
            let copy = format!("\n{head}__seed_{}{signature}{copy}}}", name.start);
            edits.push(Edit::insert(range.end, copy));
        }
    }
    edited(text, &edits)
}
