//! What the compiler's errors in a sibling prove.

use std::collections::{HashMap, HashSet};

use super::questions::{Question, Zone};
use super::types::{self, Types};
use super::{Job, Key, Proposal, State};
use crate::lang::rust::compiler::CompileError;
use crate::operators::survey::{Guard, Usage};

/// Errors that say that a type cannot be inferred. In place, code after the clause might settle it.
const UNKNOWN_TYPE: [&str; 5] = ["E0282", "E0283", "E0284", "E0689", "E0790"];

/// The left operand's type does not have the operator, whatever is on the right.
const NO_SUCH_OPERATOR: &str = "E0369";

pub struct Answer {
    pub item: Key,
    pub question: Question,
    pub errors: Vec<Found>,
    /// The compiler went through every pass that matters, so there are no other errors.
    pub is_whole: bool,
    /// Even an unedited copy of the item does not compile.
    pub control_fails: bool,
}

pub struct Found {
    pub error: CompileError,
    /// The parts of its sibling that the error points to, the primary one first.
    pub zones: Vec<Zone>,
}

impl Answer {
    pub fn add_types_to(&self, types: &mut Types, job: Job) {
        for found in &self.errors {
            if let Zone::Query(clause) = found.zones[0] {
                types.learn(job, (self.item.0, clause), &found.error);
            }
        }
    }

    /// The new state of each proposal that this answer settles or moves on.
    pub fn conclusions(&self, job: Job) -> Vec<(Proposal, State)> {
        match &self.question {
            Question::Twin(proposal) if !self.errors.is_empty() => {
                vec![(*proposal, State::Builds(Guard::Never))]
            }
            Question::Twin(_) | Question::Types(_) | Question::Control => Vec::new(),
            Question::Trials(sets) => self.of_trials(job, sets),
            Question::Group { new, .. } => self.of_group(job, new),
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
    /// are tried alone. In a long chain that is dear, and the lack of an operator is taken as proof.
    fn of_group(&self, job: Job, new: &[(Proposal, Guard)]) -> Vec<(Proposal, State)> {
        if self.errors.is_empty() && self.is_whole {
            return new
                .iter()
                .map(|&(p, guard)| (p, State::Builds(guard)))
                .collect();
        }
        let touched: HashSet<&Zone> = self.errors.iter().flat_map(|found| &found.zones).collect();
        let lacking: HashSet<Zone> = (self.errors.iter())
            .filter(|found| found.error.code.as_deref() == Some(NO_SUCH_OPERATOR))
            .map(|found| found.zones[0])
            .collect();
        let all = new.iter().map(|&(proposal, _)| {
            let fails =
                job.site(&proposal).link.is_some() && lacking.contains(&Zone::Faulty(proposal));
            (proposal, if fails { State::Fails } else { State::ToCopy })
        });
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
