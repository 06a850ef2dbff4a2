//! What one sibling can ask, how it is written, and what its errors prove.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::siblings::Answer;
use super::{Job, Proposal, State, types};
use crate::domain::edit::splice;
use crate::lang::rust::sources::Source;
use crate::lang::rust::weave::{Arm, Guards, Woven, Wrap, weave};
use crate::operators::survey::{Body, Guard, Usage};

/// Errors that say that a type cannot be inferred. In place, code after the clause might settle it.
const UNKNOWN_TYPE: [&str; 5] = ["E0282", "E0283", "E0284", "E0689", "E0790"];

#[derive(Clone)]
pub enum Question {
    /// The types of these clauses' variables.
    Types(BTreeSet<usize>),
    /// Whether the types fit, for the first proposal of each set; the rest of a set fare alike. Each is
    /// written as dead code before its clause.
    Trials(Vec<Vec<Proposal>>),
    /// Whether these build behind guards, beside those that are known to.
    Group {
        new: Vec<(Proposal, Guard)>,
        known: Vec<(Proposal, Guard)>,
    },
    /// Whether it builds in a copy of its own.
    Copy(Proposal),
    /// Whether a faulty copy of its body has the original's type, which the signature leaves open.
    Twin(Proposal),
    /// Whether the item can be copied at all. If not, its faulty copies prove nothing.
    Control,
}

/// A part of a sibling.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Zone {
    Query(usize),
    /// A clause, tried unedited.
    Unedited(usize),
    Faulty(Proposal),
    /// A deliberate type error, so that the borrow checker skips the dead code.
    DeliberateError,
    Rest,
}

impl Question {
    /// The part `within` of the source, made into this question. `sibling` is its number in the batch.
    pub fn written(
        &self,
        job: Job,
        source: &Source,
        within: Range<usize>,
        sibling: usize,
    ) -> Woven<(usize, Zone)> {
        let (text, clauses) = (&source.text, &source.survey.clauses);
        let zone = |code: String, zone| Woven::plain(code).owned_by((sibling, zone));
        let before_clause = |at: usize, mut opening: Woven<_>| {
            opening.text += "(";
            Wrap::of_clause(text, &clauses[at], opening, ")")
        };
        let wraps = match self {
            Question::Control => Vec::new(),
            Question::Copy(proposal) => {
                return Woven::plain(splice(text, within, [job.edit(proposal)]));
            }
            Question::Twin(proposal) => {
                let body = job
                    .site(proposal)
                    .run_time
                    .map(|at| &source.survey.bodies[at.body]);
                let twin = |body: &Body| {
                    let faulty = splice(text, body.range.clone(), [job.edit(proposal)]);
                    Wrap {
                        range: body.range.clone(),
                        rank: 0,
                        before: Woven::plain("if true {"),
                        after: Woven::plain(format!("}} else {{{faulty}}}")),
                        owner: None,
                    }
                };
                body.into_iter().map(twin).collect()
            }
            Question::Types(asked) => {
                let query =
                    |at: usize| types::query(clauses[at].variables.iter().map(String::as_str));
                let ask = |&at: &usize| before_clause(at, zone(query(at), Zone::Query(at)));
                asked.iter().map(ask).collect()
            }
            Question::Trials(sets) => {
                let mut openings = BTreeMap::new();
                for proposal in sets.iter().map(|set| &set[0]) {
                    let (at, clause) = (job.clause_number(proposal), job.clause(proposal));
                    let is_first = openings.is_empty();
                    let opening = openings.entry(at).or_insert_with(|| {
                        zone(
                            trial(&clause.usage, &text[clause.range.clone()]),
                            Zone::Unedited(at),
                        )
                    });
                    let faulty = splice(text, clause.range.clone(), [job.edit(proposal)]);
                    opening.append(zone(trial(&clause.usage, &faulty), Zone::Faulty(*proposal)));
                    if is_first {
                        opening.append(zone("*();".into(), Zone::DeliberateError));
                    }
                }
                openings
                    .into_iter()
                    .map(|(at, opening)| before_clause(at, opening))
                    .collect()
            }
            Question::Group { new, known } => {
                let arms = new
                    .iter()
                    .chain(known)
                    .zip(1..)
                    .map(|(&(proposal, guard), slot)| Arm {
                        edit: job.edit(&proposal),
                        guard,
                        slot,
                        owner: (sibling, Zone::Faulty(proposal)),
                    });
                let guards = Guards {
                    text,
                    clauses,
                    slot: ["0u32"; 2],
                    steps: &[],
                };
                guards.around(arms)
            }
        };
        weave(text, within, wraps)
    }
}

fn trial(usage: &Usage, code: &str) -> String {
    match usage {
        Usage::Discarded => format!("if false {{({code});}}"),
        Usage::Typed(kind) => format!("if false {{let _: {kind} = ({code});}}"),
        Usage::Inferred(kind) => {
            let query = types::query(["__seed_value"].into_iter());
            format!("if false {{let __seed_value: {kind} = ({code}); {query}}}")
        }
    }
}

impl Answer {
    /// The new state of each proposal that this answer settles or moves on.
    pub fn conclusions(&self, job: Job) -> Vec<(Proposal, State)> {
        match &self.question {
            Question::Twin(proposal) if !self.errors.is_empty() => {
                vec![(*proposal, State::Builds(Guard::Never))]
            }
            Question::Twin(_) | Question::Types(_) | Question::Control => Vec::new(),
            Question::Trials(sets) => self.of_trials(job, sets),
            Question::Group { new, .. } => self.of_group(new),
            Question::Copy(proposal) => {
                let state = match (self.errors.is_empty(), self.is_whole) {
                    _ if self.control_fails => State::ToApply,
                    (false, _) => State::Fails,
                    (true, true) => State::Builds(Guard::Inexact),
                    (true, false) => State::ToApply,
                };
                vec![(*proposal, state)]
            }
        }
    }

    fn of_trials(&self, job: Job, sets: &[Vec<Proposal>]) -> Vec<(Proposal, State)> {
        let (mut kinds, mut failed, mut unclear) = (HashMap::new(), HashSet::new(), HashSet::new());
        for found in &self.errors {
            let (zone, code) = (found.zones[0], found.error.code.as_deref());
            match types::told(&found.error).as_deref() {
                Some(&[kind]) => kinds.extend([(zone, kind)]),
                _ if code.is_some_and(|code| UNKNOWN_TYPE.contains(&code)) => {
                    unclear.extend([zone])
                }
                _ => failed.extend([zone]),
            }
        }
        let is_clean = |zone| !failed.contains(&zone) && !unclear.contains(&zone);
        // An early error may have kept the compiler from the types.
        let was_checked = failed.contains(&Zone::DeliberateError);
        let state = |proposal: &Proposal| {
            let clause = job.clause_number(proposal);
            let (own, unedited) = (Zone::Faulty(*proposal), Zone::Unedited(clause));
            let keeps_type = !matches!(job.clause(proposal).usage, Usage::Inferred(_))
                || (kinds.get(&own).zip(kinds.get(&unedited)))
                    .is_some_and(|(a, b)| types::are_same(a, b));
            match is_clean(Zone::Rest) && is_clean(unedited) {
                true if failed.contains(&own) && !unclear.contains(&own) => State::Fails,
                true if !was_checked => State::ToTry,
                true if is_clean(own) && keeps_type => State::ToGroup(Guard::Clause(clause)),
                _ => State::ToCopy,
            }
        };
        let shared = |set: &Vec<Proposal>| Vec::from_iter(set.iter().map(|&p| (p, state(&set[0]))));
        sets.iter().flat_map(shared).collect()
    }

    /// An error may come from one proposal or from two together, so none is rejected here: the suspects
    /// are tried alone.
    fn of_group(&self, new: &[(Proposal, Guard)]) -> Vec<(Proposal, State)> {
        if self.errors.is_empty() && self.is_whole {
            return new
                .iter()
                .map(|&(p, guard)| (p, State::Builds(guard)))
                .collect();
        }
        let touched: HashSet<&Zone> = self.errors.iter().flat_map(|found| &found.zones).collect();
        let all = new.iter().map(|&(proposal, _)| (proposal, State::ToCopy));
        let blamed = Vec::from_iter(
            all.clone()
                .filter(|(p, _)| touched.contains(&Zone::Faulty(*p))),
        );
        if blamed.is_empty() {
            all.collect()
        } else {
            blamed
        }
    }
}
