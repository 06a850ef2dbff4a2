//! Proves faults equivalent by comparing optimised code (Papadakis et al., 2015).
//!
//! Each fault gets a copy of its function, beside an unedited copy, and all are compiled in one call of
//! rustc. The copies are exported, so that the compiler emits them and assumes nothing of their callers.
//! A generic function has no one code, and proves nothing.

mod ir;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;

use ir::Module;
use itertools::Itertools;
use regex::{NoExpand, Regex};

use super::cargo::Cargo;
use super::compiler;
use super::functions::{self, Function};
use super::sources::Sources;
use super::weave::{Woven, Wrap, weave};
use crate::domain::edit::{Edit, splice};
use crate::domain::error::{At, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::judge::{Attempt, DoesNotBuild};
use crate::subject::Tree;

/// An early error may hide later ones.
const MOST_ATTEMPTS: usize = 5;

/// A function with faults.
struct Due<'a> {
    source: usize,
    function: &'a Function,
    faults: Vec<&'a Fault>,
}

/// The functions of one crate, by numbers that stay as they are while some are dropped.
type Dues<'a> = BTreeMap<usize, Due<'a>>;

fn symbol(function: usize, copy: &str) -> String {
    format!(
        "__seed_{function}_{}",
        copy.replace(|own: char| !own.is_ascii_alphanumeric(), "_")
    )
}

pub fn equivalent(
    cargo: &Cargo,
    sources: &Sources,
    faults: &[&Fault],
    events: Events,
) -> Result<HashSet<String>> {
    let placed = faults
        .iter()
        .filter_map(|&own| Some((sources.position(&own.place().file)?, own)))
        // A macro's code may be expanded outside its function, and a proc macro can export no copies.
        .filter(|&(at, own)| {
            let survey = &sources.files[at].survey;
            !sources.is_in_proc_macro(at) && !survey.is_in_definition(own.place().edit.range.start)
        });
    let by_file = placed
        .into_group_map()
        .into_iter()
        .sorted_by_key(|own| own.0);
    let by_file =
        by_file.map(|(at, faults)| (at, functions::in_text(&sources.files[at].text), faults));
    let (by_file, mut by_crate) = (Vec::from_iter(by_file), BTreeMap::<usize, Dues>::new());
    for (source, functions, faults) in &by_file {
        let file = &sources.files[*source];
        for function in functions {
            // The code of a future, of a returned closure, or of what a macro rewrites may lie elsewhere.
            let is_plain = file.survey.bodies.iter().any(|body| {
                file.survey.items[body.item].name == function.name && body.closure_returns.is_some()
            });
            let has_items = |at| {
                functions
                    .iter()
                    .any(|inner| function.name.end < inner.name.start && inner.range.contains(&at))
            };
            let is_inside = |fault: &&Fault| {
                let edited = &fault.place().edit.range;
                function.name.end < edited.start
                    && edited.end < function.range.end
                    && !has_items(edited.start)
            };
            let faults = Vec::from_iter(faults.iter().copied().filter(is_inside));
            // What a `cfg!` turns off is no proof for other builds.
            if is_plain
                && !function.is_generic
                && !faults.is_empty()
                && !file.text[function.range.clone()].contains("cfg!")
            {
                let dues = by_crate.entry(file.compilation).or_default();
                dues.insert(
                    dues.len(),
                    Due {
                        source: *source,
                        function,
                        faults,
                    },
                );
            }
        }
    }
    let tree = cargo
        .workdir
        .subject
        .copy_to(cargo.workdir.fresh_folder("proofs")?)?;
    let (prover, mut proved) = (
        Prover {
            cargo,
            sources,
            tree,
        },
        HashSet::new(),
    );
    for (compilation, dues) in by_crate {
        match prover.prove(compilation, dues)? {
            Ok(ids) => proved.extend(ids),
 Err(said) => events.notice(format!(
                "--prove proves nothing in {}, since the copies of its functions do not compile:\n{said}",
                sources.compilations[compilation].crate_name
            )),
        }
    }
    Ok(proved)
}

struct Prover<'a> {
    cargo: &'a Cargo<'a>,
    sources: &'a Sources,
    tree: Tree,
}

impl Prover<'_> {
    fn prove(&self, compilation: usize, mut dues: Dues) -> Result<Attempt<Vec<String>>> {
        // A copy that calls the original would seem to end where the faulty function itself does not.
        let plain = match self.compiled(compilation, &mut dues, false)? {
            Ok(module) => module,
            Err(said) => return Ok(Err(said)),
        };
        dues.retain(|&number, due| {
            let original = symbol(number, "original");
            let callers = plain.callers_of(&original);
            let is_sound = |copy: &str| {
                plain.defines(&symbol(number, copy)) && !callers.contains(&*symbol(number, copy))
            };
            due.faults.retain(|fault| is_sound(&fault.id));
            is_sound("unedited") && !due.faults.is_empty()
        });
        if dues.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let optimised = self.compiled(compilation, &mut dues, true)?;
        let all = dues
            .iter()
            .flat_map(|(&number, due)| due.faults.iter().map(move |own| (number, &own.id)));
        Ok(optimised.map(|module| {
            let same = all.filter(|(number, id)| {
                module.are_same(&symbol(*number, "unedited"), &symbol(*number, id))
            });
            same.map(|(_, id)| id.clone()).collect()
        }))
    }

    /// Drops the copies that do not compile.
    fn compiled(
        &self,
        compilation: usize,
        dues: &mut Dues,
        is_optimised: bool,
    ) -> Result<Attempt<Module>> {
        let (subject, output) = (self.cargo.workdir.subject, self.tree.top.join("proofs.ll"));
        let files = BTreeSet::from_iter(dues.values().map(|due| due.source));
        let mut said = String::new();
        for _ in 0..MOST_ATTEMPTS {
            let mut written = HashMap::new();
            for &at in &files {
                let (source, woven) = (
                    &self.sources.files[at],
                    self.with_copies(at, dues, !is_optimised),
                );
                subject.write(&self.tree, &source.file, &woven.text)?;
                written.insert(source.file.clone(), woven);
            }
            let emitted =
                self.sources.compilations[compilation].emit(&self.tree, is_optimised, &output)?;
            for source in files.iter().map(|&at| &self.sources.files[at]) {
                subject.write(&self.tree, &source.file, &source.text)?;
            }
            let Err(errors) = emitted else {
                let names = Vec::from_iter(written.keys().map(String::as_str));
                return Ok(Ok(Module::parse(
                    &fs::read_to_string(&output).at(&output)?,
                    &names,
                )));
            };
            let blamed = errors.iter().filter_map(|error| {
                error.places.iter().find_map(|(path, offset)| {
                    written
                        .get(&self.cargo.name_of(&self.tree, path)?)?
                        .owner_at(*offset)
                })
            });
            let blamed = BTreeSet::from_iter(blamed);
            said = compiler::rendered(&errors);
            if blamed.is_empty() {
                break;
            }
            dues.retain(|&number, due| {
                let mut positions = 0..;
                due.faults
                    .retain(|_| !blamed.contains(&(number, positions.next())));
                !blamed.contains(&(number, None))
            });
        }
        Ok(Err(DoesNotBuild(self.cargo.workdir.in_users_paths(&said))))
    }

    /// Each copy belongs to its function, and to the position of its fault.
    fn with_copies(
        &self,
        source: usize,
        dues: &Dues,
        marks_originals: bool,
    ) -> Woven<(usize, Option<usize>)> {
        let (text, mut wraps) = (&self.sources.files[source].text, Vec::new());
        let exported = |symbol: &str| format!("#[unsafe(export_name = {symbol:?})] ");
        for (
            &number,
            Due {
                function, faults, ..
            },
        ) in dues.iter().filter(|(_, due)| due.source == source)
        {
            let mut insert = |at, code: String, fault| {
                let (before, after) = (
                    Woven::plain(code).owned_by((number, fault)),
                    Woven::plain(""),
                );
                wraps.push(Wrap {
                    range: at..at,
                    rank: 0,
                    before,
                    after,
                    owner: None,
                });
            };
            let edited = faults
                .iter()
                .enumerate()
                .map(|(at, own)| (Some(at), &*own.id, Some(&own.place().edit)));
            for (fault, name, edit) in edited.chain([(None, "unedited", None)]) {
                let symbol = symbol(number, name);
                let renaming = Edit::new(function.name.clone(), &symbol);
                let code = splice(
                    text,
                    function.signature..function.range.end,
                    [&renaming].into_iter().chain(edit),
                );
                let copy = format!("\n#[inline(never)] {}{code}\n", exported(&symbol));
                match &function.block {
                    None => insert(function.range.end, copy, fault),
                    Some(block) => {
                        let copy = block.types.iter().fold(copy, |copy, (name, kind)| {
                            let named =
                                Regex::new(&format!(r"\bSelf::{name}\b")).expect("a valid pattern");
                            named.replace_all(&copy, NoExpand(kind)).into_owned()
                        });
                        insert(
                            block.end,
                            format!("{} {{{copy}}}", block.inherent_head),
                            fault,
                        );
                    }
                }
            }
            if marks_originals {
                insert(
                    function.range.start,
                    exported(&symbol(number, "original")),
                    None,
                );
            }
        }
        weave(text, 0..text.len(), wraps)
    }
}
