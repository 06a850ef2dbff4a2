//! The type probe: asks the compiler which proposals build, and which can share a copy.
//!
//! A *proposal* is an edit that an operator suggests. Each question about proposals is written as a
//! *sibling*: a copy of their function or constant under another name. Thousands of siblings are
//! checked in one call of rustc, and cannot disturb each other's type inference.
//!
//! The sure way is a sibling for each proposal. But where the types of a clause's variables are
//! settled before the clause, nothing in it can disturb the rest of its function either. So one
//! sibling can try many such proposals for their types, and another can check together all that passed.
//!
//! A sibling does not show what a changed constant does to the code that uses it, so those proposals
//! are then also tried in place. Neither way runs a constant's loops: see [`evaluation`].
//! Code in a `macro_rules!` can only be tried in place: see [`transcribed`].

mod answers;
mod chains;
mod in_place;
mod passages;
mod questions;
mod siblings;
mod state;
mod transcribed;
mod types;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use answers::Answer;
use itertools::Itertools;
use questions::Question;
use state::{State, States, is_same_site, next_due};
use types::Types;

use super::cargo::Cargo;
use super::compiler::CompileError;
use super::evaluation;
use super::sources::{Source, Sources};
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel;
use crate::domain::viability::{Fit, Fits};
use crate::judge::Planning;
use crate::operators::survey::{Clause, Guard, Item, ItemKind, Site};
use crate::subject::Tree;

/// Most sites are settled by their nearest proposals, so the rest are probed only where needed.
const FIRST_WAVE: usize = 4;
/// After this many rounds, what is left gets siblings of its own, which need no further round.
const SHARING_ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Proposal {
    pub source: usize,
    pub site: usize,
    pub edit: usize,
}

/// A source file and one of its items or clauses.
type Key = (usize, usize);

pub struct Prober<'a> {
    job: Job<'a>,
    trees: Vec<Tree>,
    evaluated_functions: HashSet<String>,
    /// The crates that have been checked.
    asked: HashSet<usize>,
    /// Files that turned out to be included as text.
    not_code: HashSet<usize>,
    /// The file and number of each site in a `macro_rules!` that the build never expands.
    pub unexpanded: HashSet<(usize, usize)>,
    events: Events<'a>,
}

#[derive(Clone, Copy)]
struct Job<'a> {
    cargo: &'a Cargo<'a>,
    sources: &'a Sources,
}

impl<'a> Prober<'a> {
    pub fn new(
        cargo: &'a Cargo,
        sources: &'a Sources,
        Planning { jobs, events, .. }: Planning<'a>,
    ) -> Result<Prober<'a>> {
        let workdir = &cargo.workdir;
        let copy = |number| {
            workdir
                .subject
                .copy_to(workdir.fresh_folder(&format!("probe{number}"))?)
        };
        Ok(Prober {
            job: Job { cargo, sources },
            trees: (0..jobs).map(copy).collect::<Result<_>>()?,
            evaluated_functions: sources.evaluated_functions(&[]),
            asked: HashSet::new(),
            not_code: HashSet::new(),
            unexpanded: HashSet::new(),
            events,
        })
    }

    /// Of each site's proposals, the first `most` that build, with their guards. Those of a kind
    /// that almost always builds are taken on trust. `fits` holds what an earlier run found, and
    /// is left holding what this one did.
    pub fn compiling(
        &mut self,
        proposals: &[Proposal],
        most: usize,
        fits: &mut Fits,
    ) -> Result<BTreeMap<Proposal, Guard>> {
        let (transcribed, plain): (Vec<Proposal>, Vec<Proposal>) =
            (proposals.iter()).partition(|own| self.job.site(own).passage.is_some());
        let known = std::mem::take(fits);
        let mut built = self.with_siblings(&plain, most, (&known, fits))?;
        built.extend(self.transcribed(&transcribed, most, (&known, fits))?);
        Ok(built)
    }

    fn with_siblings(
        &mut self,
        proposals: &[Proposal],
        most: usize,
        (known, fits): (&Fits, &mut Fits),
    ) -> Result<BTreeMap<Proposal, Guard>> {
        let (job, mut states) = (self.job, States::new());
        let key = |proposal: &Proposal| {
            job.sources
                .key_of(job.item_key(proposal), job.edit(proposal))
        };
        for own in proposals.chunk_by(is_same_site) {
            let mut built = 0;
            for proposal in own {
                if built == most {
                    break;
                }
                // The first release ran the loops, so it also knew failures that only a draw finds now.
                let holds = |fit: &&Fit| !(matches!(fit, Fit::Fails) && job.may_loop(proposal));
                let known = known.get(&key(proposal)).filter(holds);
                let state = State::at_first(job.site(proposal), known);
                built += usize::from(matches!(state, State::Builds(_)));
                states.insert(*proposal, state);
            }
        }
        let mut built = self.settle(&mut states, most)?;
        let probed = states
            .iter()
            .filter(|(proposal, _)| job.site(proposal).needs_probe);
        *fits = probed
            .filter_map(|(proposal, state)| Some((key(proposal), state.fit()?)))
            .collect();
        // Neither the compiler nor an earlier run can tell that a copy would share its inference.
        for (proposal, guard) in &mut built {
            if (job.site(proposal).run_time).is_some_and(|at| at.guard == Guard::Never) {
                *guard = Guard::Never;
            }
        }
        // A copy may have another `impl Trait` type than the original. The instrumented build would find
        // that too, but would then have to start again.
        let twins = built
            .iter()
            .filter(|(p, guard)| **guard != Guard::Never && job.item(job.item_key(p)).is_opaque)
            .map(|(&p, _)| (job.item_key(&p), Question::Twin(p)));
        for answer in self.ask(twins.collect())? {
            built.extend(
                answer
                    .conclusions(job)
                    .into_iter()
                    .map(|(p, _)| (p, Guard::Never)),
            );
        }
        Ok(built)
    }

    /// Checks the proposals that [`Prober::compiling`] took on trust, and returns all that build.
    pub fn confirm(&mut self, proposals: Vec<Proposal>) -> Result<BTreeSet<Proposal>> {
        let state = |proposal: &Proposal| match State::at_first(self.job.site(proposal), None) {
            State::Builds(Guard::Inexact) => State::ToCopy,
            State::Builds(guard) => State::ToGroup(guard),
            _ => State::Builds(Guard::Inexact),
        };
        let (transcribed, plain): (Vec<Proposal>, Vec<Proposal>) =
            (proposals.iter()).partition(|own| self.job.site(own).passage.is_some());
        let mut states = plain.into_iter().map(|p| (p, state(&p))).collect();
        let built = self.settle(&mut states, usize::MAX)?;
        Ok(built.into_keys().chain(transcribed).collect())
    }

    fn settle(&mut self, states: &mut States, most: usize) -> Result<BTreeMap<Proposal, Guard>> {
        let open_sites = |due: &[Proposal]| due.chunk_by(is_same_site).count();
        let mut open = open_sites(&next_due(states, most, usize::MAX));
        self.events
            .stage("checking which faults compile", Some(open));
        let types = self.types_for(states)?;
        for round in 0.. {
            let due = next_due(
                states,
                most,
                if round == 0 { FIRST_WAVE } else { usize::MAX },
            );
            let left = open.min(open_sites(&due));
            self.events
                .advance(std::mem::replace(&mut open, left) - left);
            if due.is_empty() {
                break;
            }
            for proposal in due.iter().filter(|_| round >= SHARING_ROUNDS) {
                if let Some(state @ (State::ToTry | State::ToGroup(_))) = states.get_mut(proposal) {
                    *state = State::ToCopy;
                }
            }
            self.ask_siblings(states, &due, &types, round)?;
            self.ask_in_place(states, &due)?;
        }
        self.find_what_is_not_code(states)?;
        let built = states.iter().filter_map(|(&proposal, &state)| match state {
            State::Builds(guard) if !self.not_code.contains(&proposal.source) => {
                Some((proposal, guard))
            }
            _ => None,
        });
        let built = Vec::from_iter(built);
        let sites = built.chunk_by(|a, b| is_same_site(&a.0, &b.0));
        Ok(sites
            .flat_map(|site| site.iter().take(most).copied())
            .collect())
    }

    /// Any question shows which files of its crate are only included as text, so this asks one in each
    /// crate that has had none.
    fn find_what_is_not_code(&mut self, states: &States) -> Result<()> {
        let job = self.job;
        let crates = states.keys().unique_by(|p| job.source(p).compilation);
        let unasked = crates.filter(|p| !self.asked.contains(&job.source(p).compilation));
        let questions = unasked.map(|p| (job.item_key(p), Question::Control));
        self.ask(questions.collect()).map(drop)
    }

    /// Learns the types at each clause that has something to try, and what those alone decide.
    fn types_for(&mut self, states: &mut States) -> Result<Types> {
        let job = self.job;
        let to_try = states.iter().filter(|(_, state)| **state == State::ToTry);
        let mut clauses = BTreeMap::<Key, BTreeSet<usize>>::new();
        for (proposal, _) in to_try.filter(|(p, _)| !job.clause(p).variables.is_empty()) {
            let own = clauses.entry(job.item_key(proposal)).or_default();
            own.extend(job.site(proposal).clause);
        }
        let questions = clauses
            .into_iter()
            .map(|(item, clauses)| (item, Question::Types(clauses)));
        let mut types = Types::default();
        for answer in self.ask(questions.collect())? {
            answer.add_types_to(&mut types, job);
        }
        for (proposal, state) in states
            .iter_mut()
            .filter(|(_, state)| **state == State::ToTry)
        {
            *state = types.first_step(job, proposal);
        }
        Ok(types)
    }

    fn ask_siblings(
        &mut self,
        states: &mut States,
        due: &[Proposal],
        types: &Types,
        round: usize,
    ) -> Result<()> {
        let job = self.job;
        let mut shared = BTreeMap::<Key, Vec<(Proposal, Guard)>>::new();
        for (proposal, state) in states.iter() {
            if let State::Builds(guard) = *state
                && guard != Guard::Inexact
                && job.site(proposal).needs_probe
            {
                shared
                    .entry(job.item_key(proposal))
                    .or_default()
                    .push((*proposal, guard));
            }
        }
        let mut questions = Vec::new();
        let by_item = due.iter().copied().into_group_map_by(|p| job.item_key(p));
        for (item, own) in by_item.into_iter().sorted() {
            let (mut trials, mut group) = (Vec::new(), Vec::new());
            for proposal in own {
                match states[&proposal] {
                    State::ToTry => trials.push(proposal),
                    State::ToGroup(guard) => group.push((proposal, guard)),
                    State::ToCopy => questions.push((item, Question::Copy(proposal))),
                    _ => {}
                }
            }
            // In the first round the group waits for those that pass their trials, so that one check does for all.
            if !group.is_empty() && (round > 0 || trials.is_empty()) {
                let known = shared.remove(&item).unwrap_or_default();
                questions.push((item, Question::Group { new: group, known }));
            }
            if !trials.is_empty() {
                questions.push((item, Question::Trials(types.alike(job, trials))));
            }
        }
        for answer in self.ask(questions)? {
            for (proposal, state) in answer.conclusions(job) {
                let affects_other_items =
                    matches!(state, State::Builds(_)) && self.is_evaluated(&proposal);
                states.insert(
                    proposal,
                    if affects_other_items {
                        State::ToApply
                    } else {
                        state
                    },
                );
            }
        }
        Ok(())
    }

    fn ask(&mut self, questions: Vec<(Key, Question)>) -> Result<Vec<Answer>> {
        let job = self.job;
        self.asked.extend(
            questions
                .iter()
                .map(|(item, _)| job.sources.files[item.0].compilation),
        );
        let batches = job.batches(questions, self.trees.len());
        let answered = parallel::map(&self.trees, &batches, |tree, batch| job.ask(tree, batch))?;
        let mut all = Vec::new();
        for (answers, not_code) in answered {
            all.extend(answers);
            self.not_code.extend(not_code);
        }
        Ok(all)
    }

    fn ask_in_place(&mut self, states: &mut States, due: &[Proposal]) -> Result<()> {
        let job = self.job;
        let to_apply = due.iter().copied().filter(|p| states[p] == State::ToApply);
        let layers = job.layers(to_apply.collect());
        let passed = parallel::map(&self.trees, &layers, |tree, layer| {
            job.in_place(tree, layer)
        })?;
        states.extend(layers.into_iter().flatten().map(|p| (p, State::Fails)));
        let builds = State::Builds(Guard::Inexact);
        states.extend(passed.into_iter().flatten().map(|p| (p, builds)));
        Ok(())
    }

    fn is_evaluated(&self, proposal: &Proposal) -> bool {
        let item = self.job.item(self.job.item_key(proposal));
        match item.kind {
            ItemKind::Function | ItemKind::Transcribed => false,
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

    fn item_key(self, proposal: &Proposal) -> Key {
        (proposal.source, self.site(proposal).item)
    }

    fn item(self, (source, item): Key) -> &'a Item {
        &self.sources.files[source].survey.items[item]
    }

    fn clause_number(self, proposal: &Proposal) -> usize {
        self.site(proposal)
            .clause
            .expect("only a proposal in a clause is tried")
    }

    fn clause(self, proposal: &Proposal) -> &'a Clause {
        &self.source(proposal).survey.clauses[self.clause_number(proposal)]
    }

    fn edit(self, proposal: &Proposal) -> &'a Edit {
        &self.site(proposal).edits[proposal.edit]
    }

    /// The source file that an error of a check in `tree` names.
    fn position_of(self, tree: &Tree, path: &Path) -> Option<usize> {
        self.sources.position(&self.cargo.name_of(tree, path)?)
    }

    fn may_loop(self, proposal: &Proposal) -> bool {
        self.sources.may_loop(proposal.source, proposal.site)
    }

    /// The errors with these texts in place; none if rustc gave no answer.
    fn check(
        self,
        tree: &Tree,
        compilation: usize,
        texts: Vec<(usize, &str)>,
    ) -> Result<Option<Vec<CompileError>>> {
        let mut errors = (self.sources).check(&self.cargo.workdir, tree, compilation, &texts)?;
        if errors.iter().flatten().any(|error| error.places.is_empty()) {
            self.cargo.workdir.require_room()?;
        }
        if let Some(errors) = &mut errors {
            errors.retain(|error| !evaluation::is_stopped_loop(error));
        }
        Ok(errors)
    }
}
