//! Tries the proposals in `macro_rules!`, which can have no siblings. Many are applied at once, the crates
//! that expand them are checked, and each error is traced to its cause through rustc's macro backtrace.
//!
//! An error that is missed costs only a build: that of the fault, which then is not scored.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::state::is_same_site;
use super::{Job, Key, Prober, Proposal};
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::key::{Encode, short_hash};
use crate::domain::parallel;
use crate::domain::viability::{Fit, Fits};
use crate::lang::rust::compiler::{CompileError, Depth};
use crate::lang::rust::sources::Dependents;
use crate::operators::survey::Guard;
use crate::subject::Tree;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untried,
    /// No error pointed at it, but another may have hidden one.
    Likely,
    /// An error that another may have caused pointed at it, so it is to be tried alone.
    Suspect,
    Builds,
    Fails,
}

type States = BTreeMap<Proposal, State>;

/// How many proposals may be applied together: in one item, and in all (None).
type Widths = HashMap<Option<Key>, usize>;

/// What one check says of the proposals that were applied in it.
#[derive(Default)]
struct Outcome {
    /// Those that an error points at, each with its new state.
    blamed: HashMap<Proposal, State>,
    /// The items that an error points into.
    troubled: HashSet<Key>,
    /// Some error points into no edited item, or may have kept rustc from the rest of the code.
    is_partial: bool,
}

impl Prober<'_> {
    /// As [`Prober::compiling`]. It also notes the sites that are never expanded.
    pub(super) fn transcribed(
        &mut self,
        proposals: &[Proposal],
        most: usize,
        (known, fits): (&Fits, &mut Fits),
    ) -> Result<BTreeMap<Proposal, Guard>> {
        let (job, files) = (self.job, &self.job.sources.files);
        // The code that expands a macro decides its types, so an edit of any function may change the answer.
        let all_items = Vec::from_iter(files.iter().map(|own| own.item_hashes.clone()));
        let all_items = short_hash(all_items.encoded());
        let key = |proposal: &Proposal, question: &str| {
            let own = (job.sources).key_of(job.item_key(proposal), job.edit(proposal));
            short_hash((own, all_items, question).encoded())
        };
        let state = |proposal: &Proposal| match known.get(&key(proposal, "builds")) {
            Some(Fit::Fails) => (*proposal, State::Fails),
            Some(_) => (*proposal, State::Builds),
            None => (*proposal, State::Untried),
        };
        let (mut unexpanded, rest): (Vec<Proposal>, Vec<Proposal>) =
            (proposals.iter()).partition(|own| known.contains_key(&key(own, "is expanded")));
        let mut states: States = rest.iter().map(state).collect();
        let due = next_due(&states, most);
        if !due.is_empty() {
            self.events
                .stage("checking which faults in macros compile", None);
            let dependents = Dependents::of(job.sources, due.iter().map(|own| own.source));
            let passages = due.iter().filter_map(|own| job.passage(own)).collect();
            let expanded = job.expanded(&self.trees[0], &dependents, passages)?;
            let is_dropped = |own: &Proposal, _: &mut State| {
                job.passage(own)
                    .is_some_and(|key| expanded.never.contains(&key))
            };
            unexpanded.extend(states.extract_if(.., is_dropped).map(|(own, _)| own));
            self.settle_in_place(&mut states, most, &dependents, expanded.crates)?;
        }
        fits.extend(
            unexpanded
                .iter()
                .map(|own| (key(own, "is expanded"), Fit::Fails)),
        );
        self.unexpanded = unexpanded
            .iter()
            .map(|own| (own.source, own.site))
            .collect();
        let mut built = Vec::new();
        for (proposal, state) in states {
            let fit = match state {
                State::Builds => Fit::Alone,
                State::Fails => Fit::Fails,
                State::Untried | State::Likely | State::Suspect => continue,
            };
            fits.insert(key(&proposal, "builds"), fit);
            built.extend((state == State::Builds).then_some(proposal));
        }
        let first = built
            .chunk_by(is_same_site)
            .flat_map(|own| own.iter().take(most));
        let guard = |own: &Proposal| job.site(own).run_time.map_or(Guard::Inexact, |at| at.guard);
        Ok(first.map(|own| (*own, guard(own))).collect())
    }

    fn settle_in_place(
        &self,
        states: &mut States,
        most: usize,
        dependents: &Dependents,
        mut crates: BTreeSet<usize>,
    ) -> Result<()> {
        let job = self.job;
        // A crate that cannot be checked this way would seem to refuse everything.
        if !crates.is_subset(&dependents.seeded())
            && (job.applied(&self.trees[0], dependents, &crates, &[])?).is_partial
        {
            crates = &crates & &dependents.seeded();
        }
        let mut widths = Widths::new();
        loop {
            let layers = job.packed(next_due(states, most), states, &widths, self.trees.len());
            if layers.is_empty() {
                return Ok(());
            }
            let outcomes = parallel::map(&self.trees, &layers, |tree, layer| {
                job.applied(tree, dependents, &crates, layer)
            })?;
            for (layer, outcome) in layers.iter().zip(outcomes) {
                let has_errors = outcome.is_partial || !outcome.troubled.is_empty();
                job.adapt(&mut widths, layer, &outcome);
                for proposal in layer {
                    let is_alone = has_errors && layer.len() == 1;
                    let is_troubled = outcome.troubled.contains(&job.item_key(proposal));
                    let state = match outcome.blamed.get(proposal) {
                        _ if is_alone => State::Fails,
                        Some(&state) => state,
                        None if outcome.is_partial || is_troubled => State::Likely,
                        None => State::Builds,
                    };
                    states.insert(*proposal, state);
                }
            }
        }
    }
}

/// At each site, the unsettled proposals among the first `most` that have not failed.
fn next_due(states: &States, most: usize) -> Vec<Proposal> {
    let left = states.iter().filter(|(_, state)| **state != State::Fails);
    let sites = left.chunk_by(|(own, _)| (own.source, own.site));
    let first = sites.into_iter().flat_map(|(_, site)| site.take(most));
    let open = first.filter(|(_, state)| **state != State::Builds);
    open.map(|(own, _)| *own).collect()
}

impl Job<'_> {
    fn passage(self, proposal: &Proposal) -> Option<Key> {
        Some((proposal.source, self.site(proposal).passage?))
    }

    /// Groups of proposals that can be applied together: `count` at most, unless there are suspects.
    fn packed(
        self,
        mut due: Vec<Proposal>,
        states: &States,
        widths: &Widths,
        count: usize,
    ) -> Vec<Vec<Proposal>> {
        let suspects = due.iter().filter(|own| states[own] == State::Suspect);
        let alone = Vec::from_iter(suspects.map(|own| vec![*own]));
        if !alone.is_empty() {
            return alone;
        }
        // A likely one is confirmed only where its item has no error, so it waits for the untried ones.
        let untried = due.iter().filter(|own| states[own] == State::Untried);
        let busy: HashSet<Key> = untried.map(|own| self.item_key(own)).collect();
        due.retain(|own| states[own] == State::Untried || !busy.contains(&self.item_key(own)));
        due.sort_by_key(|own| (own.source, self.edit(own).range.start));
        let width = |scope| widths.get(&scope).copied().unwrap_or(usize::MAX);
        let mut layers = vec![(Vec::<Proposal>::new(), HashMap::<Key, usize>::new()); count];
        for proposal in due {
            let (item, start) = (self.item_key(&proposal), self.edit(&proposal).range.start);
            let is_clear =
                |last: &Proposal| last.source != item.0 || self.edit(last).range.end < start;
            let free = layers.iter_mut().find(|(layer, in_item)| {
                layer.last().is_none_or(is_clear)
                    && layer.len() < width(None)
                    && in_item
                        .get(&item)
                        .is_none_or(|&own| own < width(Some(item)))
            });
            if let Some((layer, in_item)) = free {
                layer.push(proposal);
                *in_item.entry(item).or_default() += 1;
            }
        }
        let layers = layers.into_iter().map(|(layer, _)| layer);
        layers.filter(|layer| !layer.is_empty()).collect()
    }

    /// Where errors name no culprit, half as many proposals are tried next; where there are none, twice as many.
    fn adapt(self, widths: &mut Widths, layer: &[Proposal], outcome: &Outcome) {
        let by_item = layer.iter().into_group_map_by(|own| self.item_key(own));
        let mut has_narrowed = false;
        for (item, own) in by_item {
            let has_culprit = own.iter().any(|own| outcome.blamed.contains_key(own));
            if outcome.troubled.contains(&item) && !has_culprit {
                widths.insert(Some(item), own.len().div_ceil(2));
                has_narrowed |= own.len() > 1;
            } else if !outcome.is_partial && !outcome.troubled.contains(&item) {
                let width = widths.entry(Some(item));
                width.and_modify(|own| *own = own.saturating_mul(2));
            }
        }
        if !outcome.is_partial && outcome.troubled.is_empty() {
            (widths.entry(None)).and_modify(|own| *own = own.saturating_mul(2));
        } else if outcome.blamed.is_empty() && !has_narrowed {
            widths.insert(None, layer.len().div_ceil(2));
        }
    }

    /// Checks the crates with these proposals in place, which are in the order of their places.
    fn applied(
        self,
        tree: &Tree,
        dependents: &Dependents,
        crates: &BTreeSet<usize>,
        layer: &[Proposal],
    ) -> Result<Outcome> {
        let by_file = layer.iter().copied().into_group_map_by(|own| own.source);
        let texts = Vec::from_iter(by_file.iter().map(|(&at, own)| {
            let edits = own.iter().map(|own| self.edit(own));
            (at, edited(&self.sources.files[at].text, edits))
        }));
        let workdir = &self.cargo.workdir;
        let answers = dependents.check(workdir, tree, (crates, Depth::Types), &texts)?;
        let mut outcome = Outcome {
            is_partial: !(crates.iter()).all(|own| answers.iter().any(|(at, _)| at == own)),
            ..Outcome::default()
        };
        for (_, errors) in answers {
            if errors.iter().flatten().any(|error| error.places.is_empty()) {
                workdir.require_room()?;
            }
            outcome.is_partial |= errors.is_none();
            for error in errors.iter().flatten() {
                let places = error.places.iter().filter_map(|(path, offset)| {
                    let source = self.position_of(tree, path)?;
                    self.suspects(by_file.get(&source)?, *offset)
                });
                let suspects = Vec::from_iter(places);
                outcome.is_partial |= suspects.is_empty() || is_early(error);
                let items = suspects.iter().map(|(own, _)| self.item_key(&own[0]));
                outcome.troubled.extend(items);
                let edited = suspects.iter().find(|(_, is_in_edit)| *is_in_edit);
                let mut all = suspects.iter().flat_map(|(own, _)| own);
                let culprit = edited.map(|(own, _)| &own[0]);
                match culprit.or(all.all_equal_value().ok()) {
                    Some(&own) if has_far_cause(error) => {
                        outcome.blamed.entry(own).or_insert(State::Suspect);
                    }
                    Some(&own) => outcome.blamed.extend([(own, State::Fails)]),
                    None => {}
                }
            }
        }
        Ok(outcome)
    }

    /// Of the proposals applied in one file, that whose edit is at this offset of the edited text (and
    /// true), or else those of the innermost item around it.
    fn suspects(self, applied: &[Proposal], mut offset: usize) -> Option<(Vec<Proposal>, bool)> {
        let mut shift = 0;
        for proposal in applied {
            let edit = self.edit(proposal);
            let start = edit.range.start.wrapping_add_signed(shift);
            if offset < start {
                break;
            } else if offset < start + edit.replacement.len() {
                return Some((vec![*proposal], true));
            }
            shift += edit.replacement.len() as isize - edit.range.len() as isize;
        }
        offset = offset.wrapping_add_signed(-shift);
        let range = |own: &Proposal| -> &Range<usize> { &self.item(self.item_key(own)).range };
        let around = applied.iter().filter(|own| range(own).contains(&offset));
        let innermost = around.copied().min_set_by_key(|own| range(own).len());
        (!innermost.is_empty()).then_some((innermost, false))
    }
}

/// Whether it is an error of syntax, expansion or name resolution, after which rustc may check no types.
fn is_early(error: &CompileError) -> bool {
    (error.code.as_deref()).is_none_or(|code| ("E0400".."E0440").contains(&code))
}

/// Whether it comes from evaluating a constant, or from a cycle, so that code anywhere may have caused it.
fn has_far_cause(error: &CompileError) -> bool {
    let codes = ["E0080", "E0391", "long_running_const_eval"];
    (error.code.as_deref()).is_some_and(|code| codes.contains(&code))
}
