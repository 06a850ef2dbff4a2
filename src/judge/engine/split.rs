//! Both engines at once, for a subject of which only some tests can be trusted when it is instrumented.

use super::{Engine, Rewrite, Search, Switch, Tried};
use crate::domain::error::Result;
use crate::judge::trial::Trial;
use crate::plan::Candidate;

pub struct Split<'a, 's> {
    pub switch: Switch<'a>,
    pub rewrite: Rewrite<'a, 's>,
    /// The tests that need a build with just the fault in it.
    pub untrusted: &'a [usize],
}

impl Engine for Split<'_, '_> {
    fn with_fault(
        &self,
        trial: Trial,
        fault: &Candidate,
        tests: &[usize],
        search: Search,
    ) -> Result<Tried> {
        let (untrusted, trusted): (Vec<usize>, Vec<usize>) =
            tests.iter().partition(|test| self.untrusted.contains(test));
        match self.switch.with_fault(trial, fault, &trusted, search)? {
            Tried::Switched(first, _) if first.is_empty() || !trial.first_kill => Ok(
                match self.rewrite.with_fault(trial, fault, &untrusted, search)? {
                    Tried::Rebuilt(more) => Tried::Rebuilt([first, more].concat()),
                    other => other,
                },
            ),
            settled => Ok(settled),
        }
    }
}
