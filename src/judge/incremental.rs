//! Carries verdicts over an edit that cannot have changed them.
//!
//! If only the code inside some functions has changed, a run of a test that never entered them
//! would go just as it did. Any other change of any file carries nothing over.

use std::sync::Mutex;

use super::baseline::Baseline;
use super::original::Original;
use crate::domain::error::Result;
use crate::domain::key::{Encode, short_hash};
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::Verdict;
use crate::domain::viability::Fits;
use crate::os::control;
use crate::plan::Candidate;
use crate::store::{Finding, Findings, Store};

/// What the last run found that still holds, and what this one finds. The default is disabled.
#[derive(Default)]
pub struct Cache {
    findings: Option<Mutex<Findings>>,
    is_older: bool,
}

impl Cache {
    /// `skeleton` is a hash of all that verdicts depend on, except the insides of functions;
    /// `functions` has a hash of each of those. An earlier revision called the same skeleton `older`.
    pub fn open(
        store: &Store,
        [skeleton, older]: [String; 2],
        functions: Vec<u64>,
        original: &Original,
    ) -> Cache {
        let mut now = Findings {
            skeleton,
            items: functions,
            tests: observations(original),
            ..Findings::default()
        };
        let mut is_older = false;
        if let Some(mut earlier) = store.findings()
            && (earlier.skeleton == now.skeleton || earlier.skeleton == older)
            && (earlier.items.len(), earlier.tests.len()) == (now.items.len(), now.tests.len())
        {
            let edited: Vec<usize> = differing(&earlier.items, &now.items)
                .map(control::entry)
                .collect();
            let changed: TestSet = differing(&earlier.tests, &now.tests).collect();
            earlier.verdicts.retain(|_, Finding { verdict, entered }| {
                let reaching = verdict.reaching.as_ref();
                !edited.iter().any(|&entry| entered.contains(entry))
                    && reaching
                        .is_some_and(|tests| !tests.iter().any(|test| changed.contains(test)))
            });
            is_older = earlier.skeleton == older;
            (now.fits, now.verdicts) = (earlier.fits, earlier.verdicts);
        }
        Cache {
            findings: Some(Mutex::new(now)),
            is_older,
        }
    }

    /// Whether its verdicts come from an earlier revision.
    pub fn is_older(&self) -> bool {
        self.is_older
    }

    /// Forgets every verdict but those on these faults that `holds` accepts. Returns how many it refused.
    pub fn keep_only<'c>(
        &self,
        faults: impl Iterator<Item = &'c Candidate>,
        holds: impl Fn(&Candidate, &Verdict) -> bool,
    ) -> usize {
        let known = faults.filter_map(|fault| Some((fault, self.take(fault)?)));
        let (held, refused): (Vec<_>, Vec<_>) =
            known.partition(|(fault, found)| holds(fault, &found.verdict));
        self.findings
            .iter()
            .for_each(|findings| lock(findings).verdicts.clear());
        held.into_iter()
            .for_each(|(fault, found)| self.keep(fault, found));
        refused.len()
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.findings.is_some()
    }

    /// Lets the planner read and replace what is known of which faults build.
    pub fn with_fits<T>(&self, plan: impl FnOnce(&mut Fits) -> T) -> T {
        match &self.findings {
            Some(findings) => plan(&mut lock(findings).fits),
            None => plan(&mut Fits::new()),
        }
    }

    /// Removes the fault's cached verdict, and returns it.
    pub(super) fn take(&self, fault: &Candidate) -> Option<Finding> {
        lock(self.findings.as_ref()?)
            .verdicts
            .remove(&fault.run_time?.key)
    }

    pub(super) fn keep(&self, fault: &Candidate, finding: Finding) {
        if let (Some(findings), Some(at)) = (&self.findings, fault.run_time) {
            lock(findings).verdicts.insert(at.key, finding);
        }
    }

    /// Leaves out the faults that a set-aside test reaches: their verdicts say nothing of that test,
    /// and a later run may keep it.
    pub(super) fn save(&self, store: &Store, baseline: &Baseline) -> Result<()> {
        let Some(findings) = &self.findings else {
            return Ok(());
        };
        let mut findings = lock(findings);
        let are_kept = |tests: &TestSet| tests.iter().all(|test| baseline.has(test));
        findings
            .verdicts
            .retain(|_, finding| finding.verdict.reaching.as_ref().is_some_and(are_kept));
        store.save_findings(&findings)
    }
}

/// The earlier verdict, unless a test now reaches the fault that was not tried on it.
pub fn still_holding(earlier: &Verdict, reaching: &TestSet, first_kill: bool) -> Option<Verdict> {
    let is_settled = first_kill && !earlier.revealing.is_empty();
    (earlier.revealing.is_subset(reaching)
        && (is_settled || reaching.is_subset(earlier.reaching.as_ref()?)))
    .then(|| {
        Verdict::new(
            earlier.revealing.clone(),
            earlier.how.clone(),
            Some(reaching.clone()),
        )
    })
}

fn differing(earlier: &[u64], now: &[u64]) -> impl Iterator<Item = usize> {
    (0..now.len()).filter(|&at| earlier[at] != now[at])
}

/// A hash of what each test does on the original. Deferred tests may not have been found yet.
fn observations(Original { pool, baseline, .. }: &Original) -> Vec<u64> {
    let hash = |test: usize| {
        let expected = &baseline.expected[test];
        let outputs = vec![short_hash(&expected.output), short_hash(&expected.earlier)];
        let seen = baseline.has(test).then_some((expected.ending, outputs));
        short_hash((&pool.test(test).name, seen).encoded())
    };
    let tests = 0..baseline.expected.len();
    tests
        .filter(|&test| !pool.is_deferred(test))
        .map(hash)
        .collect()
}
