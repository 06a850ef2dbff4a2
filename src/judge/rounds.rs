//! Judges faults in rounds, until the journal has a verdict on each that the plan needs.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;

use super::audit;
use super::clock::Clock;
use super::engine::{Copies, Rewrite};
use super::incremental::{Cache, Earlier};
use super::options::Options;
use super::original::{Original, Wanted};
use super::reach::Reach;
use super::round::Round;
use crate::domain::error::Result;
use crate::domain::share;
use crate::domain::text::counted;
use crate::domain::verdict::{self, Outcome, Verdict};
use crate::plan::Candidate;
use crate::store::{Audit, Journal, Store};

pub struct Judge<'a, 's> {
    original: &'a mut Original<'s>,
    journal: &'a Journal,
    cache: &'a Cache,
    options: Options<'a>,
    copies: Copies<'s>,
    clock: Option<Clock>,
    /// Of the last instrumented build, with the ids of its spare faults and the number of tests kept then.
    reach: Reach,
    spares: HashSet<String>,
    tests_traced: usize,
    on_start: &'a (dyn Fn(&Original) -> Result<()> + Sync),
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
            clock: None,
            reach: Reach::default(),
            spares: HashSet::new(),
            tests_traced: 0,
            on_start: &|_| Ok(()),
        }
    }

    /// With a deadline, the faults are judged in the plan's order, and only as many as there is time for.
    pub fn until(mut self, deadline: Option<Instant>) -> Self {
        self.clock = deadline.map(|deadline| Clock::new(deadline, self.original));
        self
    }

    /// `call` is told whenever the pool is complete and some faults are about to be judged.
    pub fn on_start(mut self, call: &'a (dyn Fn(&Original) -> Result<()> + Sync)) -> Self {
        self.on_start = call;
        self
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
            let mut wanted = plan(&unbuildable);
            let room = self.clock.as_ref().map_or(usize::MAX, Clock::room);
            let has_outcome = |own: &&Candidate| journal.outcome(&own.fault.id).is_some();
            if room == 0 {
                wanted.truncate(share::sample_length(wanted.iter().map(has_outcome)));
            }
            let mut faults = wanted.clone();
            faults.retain(|own| {
                !unbuildable.contains(&own.fault.id) && (room > 0 || has_outcome(own))
            });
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
            if room == 0
                && let Some(first) = due.first()
            {
                wanted.truncate(
                    wanted
                        .iter()
                        .take_while(|own| own.fault.id != first.fault.id)
                        .count(),
                );
                due.clear();
            }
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
            // The cache has the same verdict, which is in doubt.
            let doubted = due.iter().filter(|own| verdict_on(own).is_some());
            doubted.for_each(|own| drop(self.cache.take(own)));
            due.truncate(room);
            let mut new = due.clone();
            new.retain(|candidate| evaluated.insert(&candidate.fault.id));
            if self.all_evaluate(&new)? {
                let is_switching = self.options.engine == verdict::Engine::Switch;
                let spares = is_switching.then(|| spares(&plan, &due, &unbuildable));
                self.round(&due, spares.unwrap_or_default())?;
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
            with_entries: self.cache.follows_functions(),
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

    /// Judges the faults with one instrumented build, which is the last one if that holds them all.
    fn round<'c>(&mut self, faults: &[&'c Candidate], spares: Vec<&'c Candidate>) -> Result<()> {
        let earlier = Earlier::take(self.cache, faults, self.options.first_kill);
        let switched = earlier.unsettled(faults);
        let is_spare = |own: &&Candidate| self.spares.contains(&own.fault.id);
        if !faults.iter().all(is_spare) || self.original.baseline.kept.len() != self.tests_traced {
            let (started, with_spares) = (Instant::now(), |own: &[&'c Candidate]| {
                [own, &spares].concat()
            });
            self.reach = self.instrument(&with_spares(faults), &with_spares(&switched))?;
            self.spares = spares.iter().map(|own| own.fault.id.clone()).collect();
            self.tests_traced = self.original.baseline.kept.len();
            (self.clock.iter_mut()).for_each(|clock| clock.note_build(started.elapsed()));
        }
        (self.on_start)(self.original)?;
        let round = Round {
            original: self.original,
            journal: self.journal,
            cache: self.cache,
            options: self.options,
            copies: &self.copies,
            clock: self.clock.as_ref(),
            reach: &self.reach,
            earlier,
        };
        round.judge(faults, switched)?;
        // Tests are checked again on the original, where these would seem flaky.
        if !self.reach.untrusted.is_empty() {
            self.spares.clear();
            self.original.restore()?;
        }
        Ok(())
    }
}

/// The next draw of each class, which would take the place of a fault that does not build. With those
/// built in from the start, that seldom takes another build.
fn spares<'c>(
    plan: impl Fn(&HashSet<String>) -> Vec<&'c Candidate>,
    due: &[&Candidate],
    unbuildable: &HashSet<String>,
) -> Vec<&'c Candidate> {
    let planned = HashSet::<&String>::from_iter(plan(unbuildable).iter().map(|own| &own.fault.id));
    let failing = due
        .iter()
        .unique_by(|own| own.fault.class)
        .map(|own| &own.fault.id);
    let mut spares = plan(&failing.chain(unbuildable).cloned().collect());
    spares.retain(|own| own.run_time.is_some() && !planned.contains(&own.fault.id));
    spares
}
