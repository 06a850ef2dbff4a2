//! Carries verdicts over an edit that cannot have changed them.
//!
//! If only the code inside some functions has changed, a run of a test that never entered them
//! would go just as it did; and a new or edited test changes nothing for the others. Any other change of
//! any file carries nothing over.

use std::collections::HashMap;
use std::sync::Mutex;

use itertools::Itertools;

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
    has_new_tests: bool,
}

impl Cache {
    /// `now` has the hashes of the subject's code. An earlier revision called its skeleton `older`.
    pub fn open(store: &Store, mut now: Findings, older: &str, original: &Original) -> Cache {
        now.tests = observations(original);
        now.test_code.resize(now.tests.len(), 0);
        let (mut is_older, mut has_new_tests) = (false, false);
        if let Some(mut earlier) = store.findings(&now)
            && let is_same = [&now.skeleton, older].contains(&&*earlier.skeleton)
            && (is_same || earlier.without_tests == now.without_tests)
            && earlier.items.len() == now.items.len()
        {
            let edited: Vec<usize> = differing(&earlier.items, &now.items)
                .map(control::entry)
                .collect();
            let numbers = Numbers::new(&earlier, &now, is_same);
            earlier.verdicts.retain(|_, own| {
                !edited.iter().any(|&entry| own.entered.contains(entry))
                    && numbers.renumber(&mut own.verdict)
            });
            (earlier.rebuilt).retain(|_, verdict| edited.is_empty() && numbers.renumber(verdict));
            (is_older, has_new_tests) = (earlier.skeleton == older, numbers.has_new_tests());
            (now.fits, now.verdicts, now.rebuilt) =
                (earlier.fits, earlier.verdicts, earlier.rebuilt);
        }
        Cache {
            findings: Some(Mutex::new(now)),
            is_older,
            has_new_tests,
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

    /// Whether it needs to know which functions each test enters.
    pub(super) fn follows_functions(&self) -> bool {
        (self.findings.as_ref()).is_some_and(|findings| !lock(findings).items.is_empty())
    }

    /// Lets the planner read and replace what is known of which faults build.
    pub fn with_fits<T>(&self, plan: impl FnOnce(&mut Fits) -> T) -> T {
        let Some(findings) = &self.findings else {
            return plan(&mut Fits::new());
        };
        let known = &mut lock(findings).fits;
        let mut fits = known.clone();
        let planned = plan(&mut fits);
        // A plan for a few lines tells nothing of the others.
        if 2 * fits.len() >= known.len() {
            known.clear();
        }
        known.extend(fits);
        planned
    }

    /// Removes the fault's cached verdict, and returns it.
    pub(super) fn take(&self, fault: &Candidate) -> Option<Finding> {
        let mut findings = lock(self.findings.as_ref()?);
        let rebuilt = findings
            .rebuilt
            .remove(&fault.fault.id)
            .map(|verdict| Finding {
                verdict,
                entered: TestSet::default(),
            });
        (fault
            .run_time
            .and_then(|at| findings.verdicts.remove(&at.key)))
        .or(rebuilt)
    }

    /// The verdict's `reaching` must hold every test that was tried.
    pub(super) fn keep(&self, fault: &Candidate, finding: Finding) {
        let Some(findings) = &self.findings else {
            return;
        };
        if finding.verdict.rebuilt {
            (lock(findings).rebuilt).insert(fault.fault.id.clone(), finding.verdict);
        } else if let Some(at) = fault.run_time {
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
        let is_whole = |verdict: &Verdict| verdict.reaching.as_ref().is_some_and(are_kept);
        findings.verdicts.retain(|_, own| is_whole(&own.verdict));
        findings.rebuilt.retain(|_, verdict| is_whole(verdict));
        store.save_findings(&findings)
    }
}

/// What the last run found of the faults of one round.
pub(super) struct Earlier<'c> {
    /// By id.
    pub findings: HashMap<&'c str, Finding>,
    /// Some tests have not been tried on them.
    pub has_new_tests: bool,
    first_kill: bool,
}

impl<'c> Earlier<'c> {
    pub fn take(cache: &Cache, faults: &[&'c Candidate], first_kill: bool) -> Earlier<'c> {
        let known = |&own: &&'c Candidate| Some((&*own.fault.id, cache.take(own)?));
        Earlier {
            findings: faults.iter().filter_map(known).collect(),
            has_new_tests: cache.has_new_tests,
            first_kill,
        }
    }

    fn is_killed(&self, verdict: &Verdict) -> bool {
        self.first_kill && !verdict.revealing.is_empty()
    }

    /// The faults on which a test is likely to be tried, and which must therefore be built in.
    pub fn unsettled(&self, faults: &[&'c Candidate]) -> Vec<&'c Candidate> {
        let is_settled = |own: &Finding| !self.has_new_tests || self.is_killed(&own.verdict);
        let is_due = |own: &&Candidate| !self.findings.get(&*own.fault.id).is_some_and(is_settled);
        faults.iter().copied().filter(is_due).collect()
    }

    /// Those of the `exposed` tests that must still be tried. None if the verdict is of no use.
    pub fn untried(&self, verdict: &Verdict, exposed: &TestSet) -> Option<TestSet> {
        let (tried, is_killed) = (verdict.reaching.as_ref()?, self.is_killed(verdict));
        let untried = exposed
            .iter()
            .filter(|&test| !is_killed && !tried.contains(test));
        (verdict.revealing.is_subset(exposed)).then(|| untried.collect())
    }
}

/// What the tests of an earlier run are numbered now.
struct Numbers {
    /// None for one that has gone or changed. Deferred tests follow these, and cannot have changed.
    of_earlier: Vec<Option<usize>>,
    count: usize,
}

impl Numbers {
    fn new(earlier: &Findings, now: &Findings, has_same_code: bool) -> Numbers {
        let identity = |own: &Findings, test: usize| {
            (
                own.tests[test],
                own.test_code.get(test).copied().filter(|_| !has_same_code),
            )
        };
        let count = now.tests.len();
        let mut known = (0..count)
            .rev()
            .map(|test| (identity(now, test), test))
            .into_group_map();
        let number = |test| known.get_mut(&identity(earlier, test))?.pop();
        Numbers {
            of_earlier: (0..earlier.tests.len()).map(number).collect(),
            count,
        }
    }

    fn has_new_tests(&self) -> bool {
        self.of_earlier.iter().flatten().count() < self.count
    }

    /// A test that has changed counts as not tried. Fails if such a test revealed the fault.
    fn renumber(&self, verdict: &mut Verdict) -> bool {
        let number = |test: usize| match self.of_earlier.get(test) {
            Some(number) => *number,
            None => Some(test - self.of_earlier.len() + self.count),
        };
        let (Some(revealing), Some(tried)) = (
            verdict.revealing.iter().map(number).collect(),
            &verdict.reaching,
        ) else {
            return false;
        };
        (verdict.revealing, verdict.reaching) =
            (revealing, Some(tried.iter().filter_map(number).collect()));
        true
    }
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
