//! The switch engine: every fault is in one instrumented build, and is turned on at run time.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Engine, Search, Tried};
use crate::domain::error::Result;
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::judge::reach::Reach;
use crate::judge::trial::Trial;
use crate::os::protocol::ALL_CONTROLS;
use crate::plan::Candidate;

pub struct Switch<'a> {
    reach: &'a Reach,
    /// For each slot of unedited copies: the tests that have been run with it on, and those that failed.
    controls: Mutex<HashMap<u32, (TestSet, TestSet)>>,
}

impl<'a> Switch<'a> {
    pub fn new(reach: &'a Reach) -> Switch<'a> {
        Switch {
            reach,
            controls: Mutex::default(),
        }
    }

    /// Those of the tests that fail with the unedited copies of this slot on.
    fn failing_on_control(
        &self,
        trial: Trial,
        slot: u32,
        mut tests: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let mut untried = tests.clone();
        if let Some((tried, _)) = lock(&self.controls).get(&slot) {
            untried.retain(|&test| !tried.contains(test));
        }
        let control = Trial {
            slot,
            first_kill: false,
            ..trial
        };
        let failed = control.revealing(&untried)?;
        let mut known = lock(&self.controls);
        let (tried, failing) = known.entry(slot).or_default();
        untried.into_iter().for_each(|test| tried.insert(test));
        failed
            .into_iter()
            .for_each(|(test, _)| failing.insert(test));
        tests.retain(|&test| failing.contains(test));
        Ok(tests)
    }
}

impl Engine for Switch<'_> {
    fn with_fault(
        &self,
        trial: Trial,
        fault: &Candidate,
        tests: &[usize],
        search: Search,
    ) -> Result<Tried> {
        let (Some(slot), Some(reaching)) = (self.reach.slot(fault), self.reach.exposed(fault))
        else {
            return Ok(Tried::Declined);
        };
        let trial = Trial {
            slot: slot.fault,
            steps: Some(&self.reach.steps),
            ..trial
        };
        let mut tests = tests.to_vec();
        tests.retain(|&test| reaching.contains(test));
        trial.worker.control.take_entries()?;
        let revealing = search(trial, &tests)?;
        // A test that also tells the unedited copy from the original (by a line number, say, or the
        // depth of its stack) has not shown that it can tell the fault. Few tests tell any copy, so
        // one run with all the copies on clears most.
        if let Some(control) = slot.control {
            let revealers = revealing.iter().map(|(test, _)| *test).collect();
            let doubtful = self.failing_on_control(trial, ALL_CONTROLS, revealers)?;
            if !self
                .failing_on_control(trial, control, doubtful)?
                .is_empty()
            {
                return Ok(Tried::Declined);
            }
        }
        let mut entered: TestSet = trial.worker.control.take_entries()?.into_iter().collect();
        entered.add_all(&self.reach.schemata.unwatched);
        Ok(Tried::Switched(revealing, entered))
    }
}
