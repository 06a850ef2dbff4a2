//! Tries the proposals in `macro_rules!`, which can have no siblings. Many are applied at once, the crates
//! that expand them are checked, and each error is traced to its cause through rustc's macro backtrace.
//!
//! An error that is missed costs only a build: that of the fault, which then is not scored.

use std::collections::{BTreeMap, BTreeSet, HashSet};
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

/// The checks of one round. It is fixed, so that no answer depends on the number of workers.
const LAYERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untried,
    /// No error pointed at it, but another may have hidden one.
    Likely,
    Builds,
    Fails,
}

type States = BTreeMap<Proposal, State>;

/// What one check says of the proposals that were applied in it.
#[derive(Default)]
struct Outcome {
    failed: HashSet<Proposal>,
    /// Those that are pointed at by an error which code anywhere may have caused.
    suspected: BTreeSet<Proposal>,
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
                State::Untried | State::Likely => continue,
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
        let open_sites = |states: &States| next_due(states, most).chunk_by(is_same_site).count();
        let mut open = open_sites(states);
        (self.events).stage("checking which faults in macros compile", Some(open));
        // The items where a proposal has compiled alone after all, so that errors there name no suspect.
        let (mut layers, mut misleading) = (Vec::<Vec<Proposal>>::new(), HashSet::new());
        loop {
            let are_parts = !layers.is_empty();
            if !are_parts {
                layers = job.packed(next_due(states, most), states);
            }
            if layers.is_empty() {
                return Ok(());
            }
            let outcomes = parallel::map(&self.trees, &layers, |tree, layer| {
                job.applied(tree, dependents, &crates, layer)
            })?;
            for (layer, mut outcome) in std::mem::take(&mut layers).iter().zip(outcomes) {
                let has_errors = outcome.is_partial || !outcome.troubled.is_empty();
                match layer[..] {
                    [alone] if has_errors => outcome.failed.extend([alone]),
                    [alone] if are_parts => misleading.extend([job.item_key(&alone)]),
                    _ if has_errors => {
                        (outcome.suspected).retain(|own| !misleading.contains(&job.item_key(own)));
                        layers.extend(job.parts(layer, &outcome));
                    }
                    _ => {}
                }
                for proposal in layer {
                    let is_troubled = outcome.troubled.contains(&job.item_key(proposal));
                    let state = match outcome.failed.contains(proposal) {
                        true => State::Fails,
                        false if outcome.is_partial || is_troubled => State::Likely,
                        false => State::Builds,
                    };
                    states.insert(*proposal, state);
                }
            }
            let left = open.min(open_sites(states));
            (self.events).advance(std::mem::replace(&mut open, left) - left);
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

    /// Up to [`LAYERS`] groups of proposals that can be applied together.
    fn packed(self, mut due: Vec<Proposal>, states: &States) -> Vec<Vec<Proposal>> {
        // A likely one is confirmed only where its item has no error, so it waits for the untried ones.
        let untried = due.iter().filter(|own| states[own] == State::Untried);
        let busy: HashSet<Key> = untried.map(|own| self.item_key(own)).collect();
        due.retain(|own| states[own] == State::Untried || !busy.contains(&self.item_key(own)));
        due.sort_by_key(|own| (own.source, self.edit(own).range.start));
        let mut layers = vec![Vec::<Proposal>::new(); LAYERS];
        for proposal in due {
            let (item, start) = (self.item_key(&proposal), self.edit(&proposal).range.start);
            let is_clear = |last: &Proposal| {
                // One fault could keep another's endless loop from being entered.
                !(self.item_key(last) == item && self.item(item).may_loop)
                    && (last.source != item.0 || self.edit(last).range.end < start)
            };
            let mut free = layers
                .iter_mut()
                .filter(|own| own.last().is_none_or(is_clear));
            free.next().into_iter().for_each(|own| own.push(proposal));
        }
        layers.retain(|layer| !layer.is_empty());
        layers
    }

    /// The smaller groups to try next, where a layer's errors have named no culprit.
    fn parts(self, layer: &[Proposal], outcome: &Outcome) -> Vec<Vec<Proposal>> {
        let suspects = outcome.suspected.iter();
        let suspects = suspects.filter(|own| !outcome.failed.contains(own));
        let mut parts = Vec::from_iter(suspects.map(|own| vec![*own]));
        let is_named = |own| outcome.failed.contains(own) || outcome.suspected.contains(own);
        let mut halves = [Vec::new(), Vec::new()];
        for own in layer.chunk_by(|a, b| self.item_key(a) == self.item_key(b)) {
            let is_troubled = outcome.troubled.contains(&self.item_key(&own[0]));
            if is_troubled && own.len() > 1 && !own.iter().any(is_named) {
                halves[0].extend(&own[..own.len() / 2]);
                halves[1].extend(&own[own.len() / 2..]);
            }
        }
        // Only errors that are left without an explanation are worth a search of the whole layer.
        if outcome.failed.is_empty()
            && parts.is_empty()
            && (halves[0].is_empty() || outcome.is_partial)
        {
            let (first, second) = layer.split_at(layer.len() / 2);
            halves = [first.to_vec(), second.to_vec()];
        }
        parts.extend(halves.into_iter().filter(|half| !half.is_empty()));
        parts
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
            let mut errors = errors.unwrap_or_default();
            // Where an expansion has failed, sound code misses the items that it would have made.
            if errors.iter().any(|error| error.code.is_none()) {
                errors.retain(|error| error.code.is_none());
            }
            for error in &errors {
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
                    Some(&own) if has_far_cause(error) => outcome.suspected.extend([own]),
                    Some(&own) => outcome.failed.extend([own]),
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
