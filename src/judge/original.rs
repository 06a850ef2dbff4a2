//! The subject with no fault active: its first working copy, its pool and its baseline.

use std::collections::HashSet;

use super::baseline::Baseline;
use super::language::{Instrumentation, Language};
use super::pool::Pool;
use super::reach::Reach;
use crate::domain::error::Result;
use crate::domain::verdict::SetAside;
use crate::plan::Candidate;

pub struct Original<'s> {
    pub language: Box<dyn Language<'s> + 's>,
    pub pool: Pool<'s>,
    pub baseline: Baseline,
}

/// What an instrumented build is for, besides reach.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted<'a> {
    /// The faults to build in; None if the switch engine is not to be used at all.
    pub switched: Option<&'a [&'a Candidate]>,
    pub with_entries: bool,
    pub with_coverage: bool,
}

impl<'s> Original<'s> {
    /// Takes the baseline. `pool` has the runners of the language's unseeded build.
    pub fn new(language: Box<dyn Language<'s> + 's>, mut pool: Pool<'s>) -> Result<Original<'s>> {
        Ok(Original {
            baseline: Baseline::take(&mut pool, language.keeps_state())?,
            language,
            pool,
        })
    }

    /// Deferred tests otherwise wait for the instrumented build.
    pub fn add_deferred_tests(&mut self) -> Result<()> {
        self.baseline.add_deferred(&mut self.pool)
    }

    /// Sets aside the tests that an earlier part of this run did.
    pub fn resume(&mut self, set_aside: &[SetAside]) -> Result<()> {
        self.baseline.resume(&self.pool, set_aside)
    }

    /// For each fault, whether a kept test runs its site; None where that is not known.
    pub fn reaches(&mut self, faults: &[&Candidate]) -> Result<Vec<Option<bool>>> {
        let reach = self.instrument(faults, Wanted::default())?;
        let is_run = |fault: &&Candidate| {
            Some(
                reach
                    .tests(fault)?
                    .iter()
                    .any(|test| self.baseline.has(test)),
            )
        };
        Ok(faults.iter().map(is_run).collect())
    }

    /// Takes the instrumentation out of the working copy.
    pub fn restore(&mut self) -> Result<()> {
        self.language.restore()?;
        self.pool.set_runners(self.language.runners()??);
        Ok(())
    }

    /// Instruments the working copy for these faults. It is trusted only if, with no fault on, every
    /// test does just what it did on the original. Otherwise nothing is known, and faults are rebuilt.
    pub(super) fn instrument(&mut self, faults: &[&Candidate], wanted: Wanted) -> Result<Reach> {
        let mut sites = faults.iter().filter_map(|fault| fault.run_time).peekable();
        if !self.language.can_instrument() || (sites.peek().is_none() && !wanted.with_coverage) {
            return self.add_deferred_tests().map(|()| Reach::default());
        }
        // A deferred test may be named by its line.
        if wanted.switched.is_none() || sites.any(|site| site.moves_lines) {
            self.add_deferred_tests()?;
        }
        let switched = wanted.switched.into_iter().flatten();
        let mut request = Instrumentation {
            faults,
            switched: HashSet::from_iter(switched.map(|candidate| &*candidate.fault.id)),
            with_entries: wanted.with_entries,
            with_coverage: wanted.with_coverage,
            is_cautious: false,
        };
        let stage = match wanted.switched {
            Some(_) => "building the faults in",
            None => "building to see what the tests reach",
        };
        let trouble = loop {
            self.pool.events.stage(stage, None);
            let schemata = match self.language.instrument(&request)? {
                Ok(schemata) => schemata,
                Err(message) => {
                    break format!(
                        "it does not build. Skip the code that the compiler names, with `// seed: skip`, or use --first-kill to run fewer tests:\n{message}"
                    );
                }
            };
            let took_risks = schemata.took_risks;
            let trouble = match self.language.runners()? {
                Ok(runners) => {
                    self.pool.set_runners(runners);
                    if !self.pool.has_deferred() && !self.baseline.try_deferred(&mut self.pool)? {
                        self.restore()?;
                        self.add_deferred_tests()?;
                        continue;
                    }
                    match Reach::record(&self.pool, &mut self.baseline, schemata)? {
                        Ok(reach) => return Ok(reach),
                        Err(trouble) => trouble,
                    }
                }
                Err(message) => message.0,
            };
            if !took_risks {
                break trouble;
            }
            request.is_cautious = true;
        };
        self.pool.events.notice(format!("every fault will be built on its own, which is slow, since the one build that holds them all cannot be used: {trouble}"));
        self.restore()?;
        self.add_deferred_tests().map(|()| Reach::default())
    }
}
