//! What one sibling can ask, and how it is written.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Job, Proposal, chains, types};
use crate::domain::edit::splice;
use crate::lang::rust::evaluation;
use crate::lang::rust::sources::Source;
use crate::lang::rust::weave::{Arm, Guards, Woven, Wrap, weave};
use crate::operators::survey::{Body, Guard, Usage};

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
    /// Whether its sibling may be a constant that loops for ever.
    pub fn may_loop(&self, job: Job) -> bool {
        matches!(self, Question::Copy(proposal) if job.may_loop(proposal))
    }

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
                let edit = job.edit(proposal);
                let mut cuts = evaluation::cuts(source, &[edit]);
                cuts.retain(|cut| self.may_loop(job) && within.contains(&cut.range.start));
                return Woven::plain(splice(text, within, cuts.iter().chain([edit])));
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
                let all = new.iter().chain(known);
                let arms = all
                    .clone()
                    .filter(|(proposal, _)| job.site(proposal).link.is_none())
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
                let mut wraps = guards.around(arms);
                let owner = |proposal| (sibling, Zone::Faulty(proposal));
                wraps.extend(chains::wraps(job, all.map(|own| own.0), owner));
                wraps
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
