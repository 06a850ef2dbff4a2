//! The types that variables are known to have where a clause starts.
//!
//! Stable rustc tells a type only in an error, so each is asked for by dereferencing a tuple. If
//! the message is ever worded otherwise, no type is known, and every proposal gets its own sibling.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Job, Key, Proposal, State};
use crate::lang::rust::compiler::CompileError;
use crate::operators::survey::{Guard, words};

/// A statement whose error names the types of these variables.
pub fn query<'a>(variables: impl Iterator<Item = &'a str>) -> String {
    let mut parts = variables.map(|name| format!("&{name},[();0],"));
    format!("*({}());", parts.join(""))
}

/// The types that the error of a [`query`] names; None for any other error.
pub fn told(error: &CompileError) -> Option<Vec<&str>> {
    let list = error.message.strip_prefix("type `(")?;
    let list = list.strip_suffix("())` cannot be dereferenced")?;
    Some(list.split_terminator(", [(); 0], ").collect())
}

/// Whether the type is fully inferred, so that no later code can change it.
fn is_settled(kind: &str) -> bool {
    !kind.contains('{') && !kind.contains("...") && words(kind).all(|word| word != "_")
}

/// Two `impl Trait` types that are written alike may still differ, so they never count.
pub fn are_same(one: &str, other: &str) -> bool {
    one == other && is_settled(one) && words(one).all(|word| word != "impl")
}

/// The settled type of each variable, by clause and name.
#[derive(Default)]
pub struct Types(HashMap<Key, HashMap<String, String>>);

impl Types {
    /// Takes in the error of the query before a clause.
    pub fn learn(&mut self, job: Job, (source, clause): Key, error: &CompileError) {
        let names = &job.sources.files[source].survey.clauses[clause].variables;
        if let Some(kinds) = told(error).filter(|kinds| kinds.len() == names.len()) {
            let known = names.iter().zip(kinds).filter(|(_, kind)| is_settled(kind));
            let known = known.map(|(name, kind)| (name.clone(), kind.to_owned()));
            self.0.insert((source, clause), known.collect());
        }
    }

    fn of(&self, job: Job, proposal: &Proposal, name: &str) -> Option<&str> {
        let known = self
            .0
            .get(&(proposal.source, job.clause_number(proposal)))?;
        known.get(name).map(String::as_str)
    }

    /// The type of the variable that this proposal puts for another.
    fn brought_in(&self, job: Job, proposal: &Proposal) -> Option<&str> {
        let name = words(&job.edit(proposal).replacement).last();
        self.of(
            job,
            proposal,
            name.filter(|_| job.site(proposal).exchanges_variables)?,
        )
    }

    pub fn first_step(&self, job: Job, proposal: &Proposal) -> State {
        let (text, clause, edit) = (
            &job.source(proposal).text,
            job.clause(proposal),
            job.edit(proposal),
        );
        let taken_out = self.of(job, proposal, &text[edit.range.clone()]);
        let keeps_types = (self.brought_in(job, proposal).zip(taken_out))
            .is_some_and(|(new, old)| are_same(new, old));
        let is_open =
            |word: &str| clause.variables.contains(word) && self.of(job, proposal, word).is_none();
        let mut named = words(&text[clause.range.clone()]).chain(words(&edit.replacement));
        if keeps_types && !clause.may_yield_closure {
            State::ToGroup(Guard::Clause(job.clause_number(proposal)))
        } else if clause.is_entangled || named.any(is_open) {
            State::ToCopy
        } else {
            State::ToTry
        }
    }

    /// Groups the proposals so that one trial can stand for each set: at one site, variables of the same
    /// type either all fit or all do not.
    pub fn alike(&self, job: Job, proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
        let mut sets = Vec::<Vec<Proposal>>::new();
        for proposal in proposals {
            let own = self.brought_in(job, &proposal);
            let of_site = sets.iter_mut().rev();
            let twin = of_site
                .take_while(|set| set[0].site == proposal.site)
                .find(|set| {
                    (own.zip(self.brought_in(job, &set[0]))).is_some_and(|(a, b)| are_same(a, b))
                });
            match twin {
                Some(set) => set.push(proposal),
                None => sets.push(vec![proposal]),
            }
        }
        sets
    }
}
