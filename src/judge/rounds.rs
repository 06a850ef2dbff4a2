//! Judges faults in rounds, until the journal has a verdict on each that the plan needs.

use std::collections::HashSet;

use itertools::Itertools;

use super::audit;
use super::engine::{Copies, Engine, Rewrite, Split, Switch, Tried};
use super::incremental::{self, Cache};
use super::original::{Original, Wanted};
use super::reach::Reach;
use super::search::{self, Group};
use super::trial::{Revealing, Trial};
use crate::domain::error::Result;
use crate::domain::parallel;
use crate::domain::text::counted;
use crate::domain::verdict::{self, Outcome, Verdict};
use crate::plan::Candidate;
use crate::store::{Audit, Finding, Journal, Store};

/// One worker takes up to this many faults of a function in a row, and tries first the tests that
/// revealed the earlier ones. So the order does not depend on how the workers take turns.
const LONGEST_SERIES: usize = 24;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub engine: verdict::Engine,
    /// Stop at each fault's first revealing test.
    pub first_kill: bool,
    pub with_coverage: bool,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
    /// If there are any, a fault is tried only until each group that it counts for has revealed it.
    pub groups: &'a [Group],
}

pub struct Judge<'a, 's> {
    original: &'a mut Original<'s>,
    journal: &'a Journal,
    cache: &'a Cache,
    options: Options<'a>,
    copies: Copies<'s>,
}

impl<'a, 's> Judge<'a, 's> {
    pub fn new(
        original: &'a mut Original<'s>,
        journal: &'a Journal,
        cache: &'a Cache,
        options: Options<'a>,
    ) -> Judge<'a, 's> {
        Judge {
            copies: Copies::new(original.pool.workers.len()),
            original,
            journal,
            cache,
            options,
        }
    }

    /// `plan` gives the faults that are wanted, given the ids of those that do not build. It is asked
    /// again until all have outcomes; and a fault that a flaky test revealed is judged again without
    /// that test. Returns the last plan.
    pub fn judge_all<'c>(
        &mut self,
        plan: impl Fn(&HashSet<String>) -> Vec<&'c Candidate>,
    ) -> Result<Vec<&'c Candidate>> {
        let (journal, mut evaluated) = (self.journal, HashSet::new());
        loop {
            let unbuildable = journal.unbuildable();
            let wanted = plan(&unbuildable);
            let mut faults = wanted.clone();
            faults.retain(|candidate| !unbuildable.contains(&candidate.fault.id));
            let verdict_on = |candidate: &&Candidate| journal.verdict(&candidate.fault.id);
            let verdicts: Vec<_> = faults.iter().filter_map(verdict_on).collect();
            let Original { pool, baseline, .. } = self.original;
            let mut unsteady = Vec::new();
            if verdicts.len() == faults.len() {
                unsteady = baseline.recheck(pool, &verdicts)?;
                journal.keep_set_aside(&baseline.set_aside)?;
            }
            let is_sound = |verdict: Verdict| {
                verdict
                    .revealing
                    .iter()
                    .all(|test| baseline.has(test) && !unsteady.contains(&test))
            };
            let mut due = faults.clone();
            due.retain(|candidate| !verdict_on(candidate).is_some_and(is_sound));
            if due.is_empty() {
                if !faults.is_empty() && journal.is_untouched() {
                    let known = counted(faults.len(), "verdict");
                    pool.events.notice(format!("reusing {known} stored earlier, since nothing that they depend on has changed"));
                }
                return self.original.add_deferred_tests().map(|()| wanted);
            } else if due.len() < faults.len() && journal.is_untouched() {
                let known = counted(faults.len() - due.len(), "verdict");
                pool.events.notice(format!(
                    "going on from {known} that an earlier run stored in this folder"
                ));
            }
            let mut new = due.clone();
            new.retain(|candidate| evaluated.insert(&candidate.fault.id));
            if self.all_evaluate(&new)? {
                self.round(&due)?;
            }
        }
    }

    /// Records those that do not, so that others are drawn before anything is built.
    fn all_evaluate(&self, faults: &[&Candidate]) -> Result<bool> {
        let Original { language, pool, .. } = &*self.original;
        let failed = language.unevaluable(faults, pool.workers.len())?;
        for (id, cause) in &failed {
            (self.journal).append(id, Outcome::DoesNotBuild(cause.to_string()))?;
        }
        Ok(failed.is_empty())
    }

    /// Stores what a run after an edit can reuse.
    pub fn save_cache(&self, store: &Store) -> Result<()> {
        self.cache.save(store, &self.original.baseline)
    }

    /// Coverage usually comes with the faults' reach. This is for a run that needed none.
    pub fn measure_coverage(&mut self) -> Result<()> {
        if self.lacks_coverage() {
            self.instrument(&[], &[])?;
        }
        Ok(())
    }

    /// Judges up to `count` of the faults that were switched on again, by rewriting.
    pub fn audit(&self, faults: &[&Candidate], count: usize, seed: u64) -> Result<Audit> {
        let sample = audit::sample(faults, self.journal, count, seed);
        let rewrite = Rewrite::new(self.original, &self.copies, &sample, self.options.is_marked)?;
        audit::compare(
            self.original,
            &rewrite,
            &sample,
            self.journal,
            self.options.first_kill,
        )
    }

    fn lacks_coverage(&self) -> bool {
        self.options.with_coverage
            && !self.journal.has_coverage()
            && self.original.language.can_instrument()
    }

    fn instrument(&mut self, faults: &[&Candidate], switched: &[&Candidate]) -> Result<Reach> {
        let is_switching = self.options.engine == verdict::Engine::Switch && !faults.is_empty();
        let wanted = Wanted {
            switched: is_switching.then_some(switched),
            with_entries: self.cache.is_enabled(),
            with_coverage: self.lacks_coverage(),
        };
        let reach = self.original.instrument(faults, wanted)?;
        self.journal
            .keep_set_aside(&self.original.baseline.set_aside)?;
        // If the faults did not build, the probes alone still may.
        let coverage = reach.coverage();
        if wanted.with_coverage && (coverage.is_some() || faults.is_empty()) {
            self.journal.keep_coverage(coverage.unwrap_or_default())?;
        }
        Ok(reach)
    }

    fn round(&mut self, faults: &[&Candidate]) -> Result<()> {
        let (mut due, mut cached) = (Vec::new(), Vec::new());
        for &candidate in faults {
            match self.cache.take(candidate) {
                Some(finding) => cached.push((candidate, finding)),
                None => due.push(candidate),
            }
        }
        let reach = self.instrument(faults, &due)?;
        self.reuse(cached, &reach)?;
        let events = self.original.pool.events;
        if self.options.engine == verdict::Engine::Switch {
            let switchable = due.iter().filter(|fault| reach.slot(fault).is_some());
            events.stage("judging faults", Some(switchable.count()));
            let body = |fault: &Candidate| fault.run_time.map(|at| at.body);
            let functions = due.chunk_by(|a, b| self.options.first_kill && body(a) == body(b));
            let series = functions.flat_map(|faults| faults.chunks(LONGEST_SERIES));
            due = self.judge_with(
                &*self.switch_engine(&reach, &due)?,
                &series.collect_vec(),
                &reach,
            )?;
            let unchanged = self.original.language.unchanged(&due)?;
            for fault in due.extract_if(.., |candidate| unchanged.contains(&candidate.fault.id)) {
                self.record(fault, Outcome::Judged(verdict(&Vec::new(), fault, &reach)))?;
            }
        }
        if !due.is_empty() {
            events.stage(
                format!("rebuilding for {}", counted(due.len(), "fault")),
                Some(due.len()),
            );
            let rewrite = Rewrite::new(self.original, &self.copies, &due, self.options.is_marked)?;
            self.judge_with(&rewrite, &due.chunks(1).collect_vec(), &reach)?;
        }
        // Tests are checked again on the original, where these would seem flaky.
        if !reach.untrusted.is_empty() {
            self.original.restore()?;
        }
        Ok(())
    }

    fn switch_engine<'e>(
        &'e self,
        reach: &'e Reach,
        faults: &[&Candidate],
    ) -> Result<Box<dyn Engine + 'e>> {
        let switch = Switch::new(reach);
        Ok(match &reach.untrusted[..] {
            [] => Box::new(switch),
            untrusted => Box::new(Split {
                switch,
                rewrite: Rewrite::new(self.original, &self.copies, faults, self.options.is_marked)?,
                untrusted,
            }),
        })
    }

    /// Shares the series among the workers. Returns the faults that the engine declined.
    fn judge_with<'c>(
        &self,
        engine: &dyn Engine,
        series: &[&[&'c Candidate]],
        reach: &Reach,
    ) -> Result<Vec<&'c Candidate>> {
        let (Original { pool, baseline, .. }, options) = (&*self.original, self.options);
        let tests = search::in_order(baseline, options.first_kill);
        let declined = parallel::map(pool.workers, series, |worker, series| {
            let trial = Trial::new(pool, baseline, worker, options.first_kill);
            let (mut declined, mut likely) = (Vec::new(), Vec::new());
            for &fault in *series {
                let search = |trial: Trial, tests: &[usize]| match options.groups {
                    [] => trial.revealing(&search::promoted(baseline, tests, &likely)),
                    groups => search::by_groups(trial, groups, &fault.fault.id, tests),
                };
                match engine.with_fault(trial, fault, &tests, &search)? {
                    Tried::Switched(revealing, entered) => {
                        likely.extend(revealing.first().map(|(test, _)| *test));
                        let mut verdict = verdict(&revealing, fault, reach);
                        self.record(fault, Outcome::Judged(verdict.clone()))?;
                        // A later run must know every test that was tried.
                        verdict.reaching = reach.exposed(fault).cloned();
                        self.cache.keep(fault, Finding { verdict, entered });
                    }
                    Tried::Rebuilt(revealing) => {
                        let mut verdict = verdict(&revealing, fault, reach);
                        verdict.rebuilt = true;
                        self.record(fault, Outcome::Judged(verdict))?;
                    }
                    Tried::DoesNotBuild(message) => {
                        self.record(fault, Outcome::DoesNotBuild(message))?
                    }
                    Tried::Declined => declined.push(fault),
                }
            }
            Ok(declined)
        })?;
        Ok(declined.into_iter().flatten().collect())
    }

    fn record(&self, fault: &Candidate, outcome: Outcome) -> Result<()> {
        self.journal.append(&fault.fault.id, outcome)?;
        self.original.pool.events.advance(1);
        Ok(())
    }

    /// A fault whose cached verdict does not hold after all is left for the next round.
    fn reuse(&self, cached: Vec<(&Candidate, Finding)>, reach: &Reach) -> Result<()> {
        let mut count = 0;
        for (fault, Finding { verdict, entered }) in cached {
            let holding =
                |reaching| incremental::still_holding(&verdict, reaching, self.options.first_kill);
            if let Some(verdict) = reach.exposed(fault).and_then(holding) {
                let Verdict { revealing, how, .. } = verdict.clone();
                let kept = Verdict::new(revealing, how, reach.tests(fault).cloned());
                self.journal
                    .append(&fault.fault.id, Outcome::Judged(kept))?;
                self.cache.keep(fault, Finding { verdict, entered });
                count += 1;
            }
        }
        if count > 0 {
            self.original.pool.events.notice(format!(
                "keeping {}: the tests of those faults run none of the code that you changed",
                counted(count, "earlier verdict")
            ));
        }
        Ok(())
    }
}

fn verdict(revealing: &Revealing, fault: &Candidate, reach: &Reach) -> Verdict {
    Verdict::new(
        revealing.iter().map(|(test, _)| *test).collect(),
        revealing.iter().map(|(_, how)| *how).collect(),
        reach.tests(fault).cloned(),
    )
}
