//! The instrumented baseline: which tests run each fault's site, and how many steps each takes.

use itertools::Itertools;

use super::baseline::{self, Baseline};
use super::original::Rig;
use super::worker::Conditions;
use crate::domain::coverage::{Coverage, Measure};
use crate::domain::error::Result;
use crate::domain::test_set::TestSet;
use crate::lang::rust::sources::Sources;
use crate::lang::rust::switch;
use crate::lang::rust::switch::{Request, Schemata, Slot};
use crate::os::control;
use crate::plan::Candidate;

#[derive(Default)]
pub struct Reach {
    schemata: Schemata,
    tests_of_region: Vec<TestSet>,
    /// For each test.
    pub steps: Vec<u64>,
    /// For every test, if it was asked for and could be measured.
    pub coverage: Option<Coverage>,
}

/// What an instrumented build is for, beside reach.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    /// The faults to build in; none if the switch engine is not to be used at all.
    pub copied: Option<&'a [&'a Candidate]>,
    pub with_coverage: bool,
}

impl Reach {
    /// None where it is not known.
    pub fn tests(&self, candidate: &Candidate) -> Option<&TestSet> {
        Some(&self.tests_of_region[self.schemata.region(candidate)?])
    }

    pub fn slot(&self, candidate: &Candidate) -> Option<Slot> {
        self.schemata.slot(candidate)
    }

    /// The entries of the functions that may have been edited and run unseen.
    pub fn unwatched(&self, sources: &Sources) -> TestSet {
        let private = sources.files.iter().flat_map(|source| {
            let items = source
                .survey
                .items
                .iter()
                .positions(|item| item.private_code.is_some());
            items.map(|item| source.first_item + item)
        });
        private
            .filter(|item| !self.schemata.watched.contains(item))
            .map(control::entry)
            .collect()
    }

    /// Instruments the rig's workdir for these faults. It is trusted only if, with no fault on, it
    /// does just what the original did; otherwise nothing is known, and faults are rebuilt.
    pub fn measure(
        rig: &mut Rig,
        baseline: &mut Baseline,
        faults: &[&Candidate],
        Wanted {
            copied,
            with_coverage,
        }: Wanted,
    ) -> Result<Reach> {
        if !rig.can_instrument()
            || (!with_coverage && faults.iter().all(|candidate| candidate.run_time.is_none()))
        {
            return baseline.add_doctests(rig).map(|()| Reach::default());
        }
        // Copies under an attribute macro move lines, and a doctest is named by its line.
        let files = &rig.tools.sources.files;
        let mut bodies = faults.iter().filter_map(|candidate| candidate.run_time);
        if copied.is_none()
            || bodies.any(|(source, at)| files[source].survey.bodies[at.body].under_macro)
        {
            baseline.add_doctests(rig)?;
        }
        let mut may_remove_const = true;
        let trouble = loop {
            rig.events.stage(
                if copied.is_some() {
                    "building the faults in"
                } else {
                    "building to see what the tests reach"
                },
                None,
            );
            let request = Request {
                sources: &rig.tools.sources,
                runtime: &rig.tools.runtime,
                idle: &rig.idle,
                faults,
                copied: copied.into_iter().flatten().map(|c| &*c.fault.id).collect(),
                // A call in every function would undo much of what an optimiser does.
                with_entries: rig.carryover.is_kept()
                    && !rig.tools.sources.compilations[0].is_optimised(),
                with_coverage,
                may_remove_const,
            };
            let (schemata, built) = match switch::build(&mut rig.workdir, &request)? {
                Ok(built) => built,
                Err(message) => break format!("it does not build:\n{message}"),
            };
            let has_removed_const = schemata.has_removed_const;
            let linked = rig
                .harness
                .relink(&rig.workdir, &built, rig.tools.linker())?;
            if !rig.harness.lacks_doctests {
                rig.harness.recompile_doctests(&rig.workdir)?;
            } else if !baseline.try_doctests(rig)? {
                rig.restore()?;
                baseline.add_doctests(rig)?;
                continue;
            }
            may_remove_const = false;
            let trouble = match linked {
                Ok(()) => match Reach::record(rig, baseline, schemata)? {
                    Ok(reach) => return Ok(reach),
                    Err(tests) => format!(
                        "it changes what these tests do: {}",
                        baseline::names(&rig.harness, &tests)
                    ),
                },
                Err(message) => message,
            };
            if !has_removed_const {
                break trouble;
            }
        };
        rig.events.notice(format!("every fault will be built on its own, which is slow, since the instrumented subject is not to be trusted: {trouble}"));
        rig.restore()?;
        baseline.add_doctests(rig).map(|()| Reach::default())
    }

    /// Fails with the tests that always differ from the original.
    fn record(
        rig: &mut Rig,
        baseline: &mut Baseline,
        schemata: Schemata,
    ) -> Result<std::result::Result<Reach, Vec<usize>>> {
        let Rig {
            harness,
            workers,
            events,
            ..
        } = rig;
        events.stage("seeing what each test reaches", Some(baseline.pool.len()));
        // A value that is computed once would otherwise seem to be reached by the first call only.
        let alone = Conditions {
            regions: schemata.region_count,
            isolated: true,
            restarts: true,
            ..Conditions::default()
        };
        let mut reach = Reach {
            tests_of_region: vec![TestSet::default(); schemata.region_count],
            steps: vec![0; harness.tests.len()],
            coverage: None,
            schemata,
        };
        let mut paths = vec![0; harness.tests.len()];
        let shared = std::sync::Mutex::new((&mut reach, &mut paths));
        let differing = baseline::pass(
            harness,
            workers,
            &baseline.pool,
            alone,
            *events,
            |test, seen| {
                let (reach, paths) = &mut *crate::domain::parallel::lock(&shared);
                (reach.steps[test], paths[test]) = (seen.trace.steps, seen.trace.path);
                seen.trace
                    .regions
                    .iter()
                    .for_each(|&region| reach.tests_of_region[region].insert(test));
                baseline.expected[test].revealed_by(&seen).map(|_| test)
            },
        )?;
        let differing: Vec<usize> = differing.into_iter().flatten().collect();
        let (_, always) = baseline.retry(harness, workers, &differing)?;
        if !always.is_empty() && (harness.patience.is_none() || always.len() == baseline.pool.len())
        {
            return Ok(Err(always));
        }
        baseline.set_aside_unstable(harness, &differing, *events)?;
        if !baseline.isolated {
            // Calls that take fewer steps in company remember something, wherever they keep it.
            let calls: Vec<usize> = baseline
                .pool
                .iter()
                .copied()
                .filter(|&test| harness.is_call(test))
                .collect();
            let remembers = |test: usize, seen: super::observation::Observation| {
                seen.trace.steps != reach.steps[test]
            };
            let in_company = baseline::pass(
                harness,
                workers,
                &calls,
                Conditions::default(),
                crate::domain::event::Events(&|_| {}),
                remembers,
            )?;
            baseline.isolated = in_company.contains(&true);
        }
        reach.coverage = reach.coverage(&paths);
        Ok(Ok(reach))
    }

    fn coverage(&self, paths: &[u64]) -> Option<Coverage> {
        let measure = |probes: &[usize]| {
            let mut covered = vec![TestSet::default(); paths.len()];
            for (item, &probe) in probes.iter().enumerate() {
                self.tests_of_region[probe]
                    .iter()
                    .for_each(|test| covered[test].insert(item));
            }
            Some(Measure::new(probes.len(), covered))
        };
        (!self.schemata.statements.is_empty()).then(|| Coverage {
            statements: measure(&self.schemata.statements),
            branches: measure(&self.schemata.branches),
            paths: Some(paths.iter().collect()),
        })
    }
}
