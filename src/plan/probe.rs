//! The type probe: asks the compiler which proposals build.
//!
//! Each proposal is written as a sibling of its function or constant, under another name, and
//! thousands are checked in one call of rustc. Siblings cannot disturb each other's inference, so
//! each error belongs to one proposal. A sibling does not show what a changed constant does to
//! the code that uses it; those proposals are then also tried in place, many at a time.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use super::sources::{Source, Sources};
use crate::error::Result;
use crate::event::Events;
use crate::fault::{self, Edit};
use crate::operators::survey::{Item, ItemKind, Site};
use crate::process::Limits;
use crate::subject::Tree;
use crate::subject::bench::Bench;
use crate::workers;

/// Bytes of siblings for one call of rustc, which bounds its memory.
const BATCH_BYTES: usize = 600_000;
/// Fails in the borrow checker, the last pass that matters: its error shows that rustc got that
/// far, and that the file is code rather than text that is included.
const CANARY: &str = "\nfn __seed_canary() { let once = 0u8; once = 1; }\n";
/// A sibling in a trait's `impl` is no member of the trait; it is checked all the same.
const NOT_IN_TRAIT: [&str; 2] = ["E0407", "E0438"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Proposal {
    pub source: usize,
    pub site: usize,
    pub edit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sibling {
    Faulty(Proposal),
    /// An unedited copy of a source's item: if it fails, its other siblings prove nothing.
    Control(usize, usize),
    Canary(usize),
}

/// What the siblings of one batch showed.
#[derive(Default)]
struct Findings {
    compiling: Vec<Proposal>,
    undecided: Vec<Proposal>,
    not_code: Vec<usize>,
}

pub struct Prober<'a> {
    job: Job<'a>,
    trees: Vec<Tree>,
    evaluated_functions: HashSet<String>,
    not_code: HashSet<usize>,
    events: Events<'a>,
}

#[derive(Clone, Copy)]
struct Job<'a> {
    bench: &'a Bench<'a>,
    sources: &'a Sources,
}

impl<'a> Prober<'a> {
    pub fn new(
        bench: &'a Bench,
        sources: &'a Sources,
        jobs: usize,
        events: Events<'a>,
    ) -> Result<Prober<'a>> {
        let copy = |number| {
            bench
                .subject
                .pristine
                .copy_to(bench.fresh_folder(&format!("probe{number}"))?)
        };
        Ok(Prober {
            job: Job { bench, sources },
            trees: (0..jobs).map(copy).collect::<Result<_>>()?,
            evaluated_functions: sources.evaluated_functions(&[]),
            not_code: HashSet::new(),
            events,
        })
    }

    /// Those of the proposals that build, in order. Unless `doubt_all`, those of a kind that
    /// almost always builds are taken on trust.
    pub fn compiling(
        &mut self,
        proposals: Vec<Proposal>,
        doubt_all: bool,
    ) -> Result<Vec<Proposal>> {
        let (job, events) = (self.job, self.events);
        let by_crate = proposals
            .iter()
            .map(|p| job.source(p).compilation)
            .collect::<BTreeSet<_>>();
        let (doubtful, mut compiling): (Vec<_>, Vec<_>) = proposals
            .into_iter()
            .partition(|p| doubt_all || job.site(p).needs_probe);
        events.stage("checking which faults compile", Some(doubtful.len()));
        let mut batches = Vec::new();
        for compilation in by_crate {
            let own: Vec<_> = doubtful
                .iter()
                .copied()
                .filter(|p| job.source(p).compilation == compilation)
                .collect();
            batches.extend(
                job.batches(own, self.trees.len())
                    .into_iter()
                    .map(|batch| (compilation, batch)),
            );
        }
        let findings = workers::map(&mut self.trees, &batches, |tree, (compilation, batch)| {
            job.as_siblings(tree, *compilation, batch.clone())
                .inspect(|_| events.advance(batch.len()))
        })?;
        let mut in_place = Vec::new();
        for found in findings {
            let (far_reaching, local): (Vec<_>, Vec<_>) = found
                .compiling
                .into_iter()
                .partition(|p| self.is_evaluated(p));
            in_place.extend(far_reaching.into_iter().chain(found.undecided));
            compiling.extend(local);
            self.not_code.extend(found.not_code);
        }
        let layers = job.layers(in_place);
        let passed = workers::map(&mut self.trees, &layers, |tree, layer| {
            job.in_place(tree, layer)
        })?;
        compiling.extend(passed.into_iter().flatten());
        compiling.retain(|proposal| !self.not_code.contains(&proposal.source));
        compiling.sort_unstable();
        Ok(compiling)
    }

    fn is_evaluated(&self, proposal: &Proposal) -> bool {
        let item = self.job.item(proposal);
        match item.kind {
            ItemKind::Function => false,
            ItemKind::Constant => self.job.site(proposal).run_time.is_none(),
            ItemKind::ConstFunction { .. } => self
                .evaluated_functions
                .contains(self.job.source(proposal).name_of(item)),
        }
    }
}

impl<'a> Job<'a> {
    fn source(self, proposal: &Proposal) -> &'a Source {
        &self.sources.files[proposal.source]
    }

    fn site(self, proposal: &Proposal) -> &'a Site {
        &self.source(proposal).survey.sites[proposal.site]
    }

    fn item(self, proposal: &Proposal) -> &'a Item {
        &self.source(proposal).survey.items[self.site(proposal).item]
    }

    fn edit(self, proposal: &Proposal) -> &'a Edit {
        &self.site(proposal).edits[proposal.edit]
    }

    /// At least one batch, of about equal sizes. Each call also checks the crate itself, so a
    /// batch smaller than the crate would be waste.
    fn batches(self, proposals: Vec<Proposal>, workers: usize) -> Vec<Vec<Proposal>> {
        let size =
            |proposal: &Proposal| self.item(proposal).range.end - self.item(proposal).name.start;
        let crate_size: usize = self
            .sources
            .files
            .iter()
            .map(|source| source.text.len())
            .sum();
        let total: usize = proposals.iter().map(size).sum();
        let count = total
            .div_ceil(BATCH_BYTES.max(crate_size))
            .next_multiple_of(workers);
        let target = (total / count.max(1)).max(crate_size);
        let (mut batches, mut current, mut filled) = (Vec::new(), Vec::new(), 0);
        for proposal in proposals {
            if filled > target {
                batches.push(std::mem::take(&mut current));
                filled = 0;
            }
            filled += size(&proposal);
            current.push(proposal);
        }
        batches.push(current);
        batches
    }

    fn as_siblings(
        self,
        tree: &Tree,
        compilation: usize,
        mut batch: Vec<Proposal>,
    ) -> Result<Findings> {
        let files = self.sources.files.iter().enumerate();
        let own: Vec<usize> = files
            .filter(|(_, source)| source.compilation == compilation)
            .map(|(at, _)| at)
            .collect();
        let mut findings = Findings::default();
        loop {
            let failed = self.failing_siblings(tree, compilation, &own, &batch)?;
            let is_unprovable =
                |p: &mut Proposal| failed.contains(&Sibling::Control(p.source, self.site(p).item));
            let before = batch.len();
            findings
                .undecided
                .extend(batch.extract_if(.., is_unprovable));
            batch.retain(|&proposal| !failed.contains(&Sibling::Faulty(proposal)));
            let silent: Vec<usize> = own
                .iter()
                .copied()
                .filter(|&at| !failed.contains(&Sibling::Canary(at)))
                .collect();
            if silent.len() < own.len() {
                return Ok(Findings {
                    compiling: batch,
                    not_code: silent,
                    ..findings
                });
            } else if batch.len() == before {
                findings.undecided.extend(batch);
                return Ok(findings);
            }
        }
    }

    fn failing_siblings(
        self,
        tree: &Tree,
        compilation: usize,
        files: &[usize],
        batch: &[Proposal],
    ) -> Result<BTreeSet<Sibling>> {
        let written: BTreeMap<usize, _> = files
            .iter()
            .map(|&at| (at, self.with_siblings(at, batch)))
            .collect();
        let texts = written.iter().map(|(&at, (text, _))| (at, text.as_str()));
        let mut failed = BTreeSet::new();
        for error in self
            .check(tree, compilation, texts.collect())?
            .unwrap_or_default()
        {
            if error
                .code
                .as_deref()
                .is_some_and(|code| NOT_IN_TRAIT.contains(&code))
            {
                continue;
            }
            failed.extend(error.places.iter().find_map(|(path, offset)| {
                let file = self.bench.subject.name_of(tree, path)?;
                let at = self.sources.position(&file)?;
                let (_, siblings) = written.get(&at)?;
                let (range, sibling) =
                    siblings.get(siblings.partition_point(|(range, _)| range.end <= *offset))?;
                range.contains(offset).then_some(*sibling)
            }));
        }
        Ok(failed)
    }

    /// A file's text with its share of the batch, and where each sibling lies in it.
    fn with_siblings(
        self,
        at: usize,
        batch: &[Proposal],
    ) -> (String, Vec<(Range<usize>, Sibling)>) {
        let source = &self.sources.files[at];
        let mut after = BTreeMap::<usize, Vec<Sibling>>::new();
        for proposal in batch.iter().filter(|proposal| proposal.source == at) {
            let control = || vec![Sibling::Control(at, self.site(proposal).item)];
            after
                .entry(self.item(proposal).range.end)
                .or_insert_with(control)
                .push(Sibling::Faulty(*proposal));
        }
        after
            .entry(source.text.len())
            .or_default()
            .push(Sibling::Canary(at));
        let (mut text, mut placed, mut done) = (String::new(), Vec::new(), 0);
        for (end, siblings) in after {
            text += &source.text[done..end];
            done = end;
            for sibling in siblings {
                let copy = |item: &Item, edit: Option<&Edit>| {
                    let mut edits = vec![Edit::new(
                        item.name.clone(),
                        format!("__seed_{}", placed.len()),
                    )];
                    edits.extend(
                        item.unique_attributes
                            .iter()
                            .map(|range| Edit::new(range.clone(), "")),
                    );
                    format!(
                        "\n{}",
                        fault::splice(&source.text, item.range.clone(), edits.iter().chain(edit))
                    )
                };
                let start = text.len();
                text += &match sibling {
                    Sibling::Faulty(proposal) => {
                        copy(self.item(&proposal), Some(self.edit(&proposal)))
                    }
                    Sibling::Control(_, item) => copy(&source.survey.items[item], None),
                    // Files that `include!` each other share a namespace.
                    Sibling::Canary(_) => CANARY.replace("canary", &format!("canary_{at}")),
                };
                placed.push((start..text.len(), sibling));
            }
        }
        (text, placed)
    }

    /// Groups of proposals, each within one crate, that can be applied together.
    fn layers(self, mut proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
        proposals.sort_by_key(|proposal| (proposal.source, self.edit(proposal).range.start));
        let mut layers: Vec<Vec<Proposal>> = Vec::new();
        for proposal in proposals {
            let fits_after = |last: &Proposal| match last.source == proposal.source {
                true => self.edit(last).range.end <= self.edit(&proposal).range.start,
                false => self.source(last).compilation == self.source(&proposal).compilation,
            };
            match layers
                .iter_mut()
                .find(|layer| layer.last().is_some_and(fits_after))
            {
                Some(layer) => layer.push(proposal),
                None => layers.push(vec![proposal]),
            }
        }
        layers
    }

    /// Group testing: a group that builds clears all its members, and one that does not is halved.
    fn in_place(self, tree: &Tree, group: &[Proposal]) -> Result<Vec<Proposal>> {
        let edited: Vec<(usize, String)> = group
            .chunk_by(|a, b| a.source == b.source)
            .map(|own| {
                (
                    own[0].source,
                    fault::edited(&self.source(&own[0]).text, own.iter().map(|p| self.edit(p))),
                )
            })
            .collect();
        let texts = edited
            .iter()
            .map(|(at, text)| (*at, text.as_str()))
            .collect();
        let errors = self.check(tree, self.source(&group[0]).compilation, texts)?;
        if errors.is_some_and(|errors| errors.is_empty()) {
            return Ok(group.to_vec());
        } else if group.len() == 1 {
            return Ok(Vec::new());
        }
        let (first, second) = group.split_at(group.len() / 2);
        Ok([self.in_place(tree, first)?, self.in_place(tree, second)?].concat())
    }

    /// The errors with these texts in place; none if rustc gave no answer.
    fn check(
        self,
        tree: &Tree,
        compilation: usize,
        texts: Vec<(usize, &str)>,
    ) -> Result<Option<Vec<crate::subject::compiler::CompileError>>> {
        let (subject, files) = (self.bench.subject, &self.sources.files);
        for &(at, text) in &texts {
            subject.write(tree, &files[at].file, text)?;
        }
        let limits = Limits {
            time: self.bench.time_limit,
            ..Limits::NONE
        };
        let errors = self.sources.compilations[compilation].check(tree, limits)?;
        for error in errors.iter().flatten() {
            self.bench.rule_out_the_machine(&error.message)?;
        }
        for (at, _) in texts {
            subject.write(tree, &files[at].file, &files[at].text)?;
        }
        Ok(errors)
    }
}
