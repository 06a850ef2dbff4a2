//! How far the probe has come with each proposal.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Proposal;
use crate::domain::viability::Fit;
use crate::operators::survey::{Guard, Site};

/// What is known of a proposal, and so what is to be asked next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// Its types are to be tried as dead code.
    ToTry,
    /// It is to be checked behind a guard, with others.
    ToGroup(Guard),
    /// It is to be checked in a sibling of its own.
    ToCopy,
    /// It is to be checked in place.
    ToApply,
    Builds(Guard),
    Fails,
}

pub type States = BTreeMap<Proposal, State>;

impl State {
    pub fn at_first(site: &Site, known: Option<&Fit>) -> State {
        let guard = match site.run_time.map(|at| at.guard) {
            None | Some(Guard::Never) => Guard::Inexact,
            Some(guard) => guard,
        };
        match (known, guard, site.clause) {
            _ if !site.needs_probe => State::Builds(guard),
            (Some(Fit::Fails), ..) => State::Fails,
            (Some(Fit::Alone), ..) => State::Builds(Guard::Inexact),
            (Some(Fit::Guarded), Guard::Inexact, Some(at)) => State::Builds(Guard::Clause(at)),
            (Some(Fit::Guarded), ..) => State::Builds(guard),
            (None, Guard::Inexact, Some(_)) => State::ToTry,
            (None, Guard::Inexact, None) => State::ToCopy,
            (None, ..) => State::ToGroup(guard),
        }
    }

    pub fn fit(self) -> Option<Fit> {
        match self {
            State::Fails => Some(Fit::Fails),
            State::Builds(Guard::Inexact) => Some(Fit::Alone),
            State::Builds(_) => Some(Fit::Guarded),
            _ => None,
        }
    }
}

pub fn is_same_site(a: &Proposal, b: &Proposal) -> bool {
    (a.source, a.site) == (b.source, b.site)
}

/// The unsettled proposals to ask about next: at each site, those that come before `most` are likely
/// to build, and no more than `widest` unless more than that are wanted.
pub fn next_due(states: &States, most: usize, widest: usize) -> Vec<Proposal> {
    let (mut due, sites) = (
        Vec::new(),
        states.iter().chunk_by(|(p, _)| (p.source, p.site)),
    );
    for (_, site) in &sites {
        let (mut likely, before) = (0, due.len());
        for (proposal, state) in site {
            if likely == most || (due.len() - before >= widest && most < widest) {
                break;
            }
            likely += usize::from(matches!(state, State::Builds(_) | State::ToGroup(_)));
            if state.fit().is_none() {
                due.push(*proposal);
            }
        }
    }
    due
}
