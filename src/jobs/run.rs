//! The main job: plans the faults, runs the pool against each, and records the matrix.

use std::collections::HashSet;

pub use super::choice::{Choice, Origin};
use super::record;
pub use super::record::request_key;
use super::shard_result::ShardResult;
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::verdict::Engine;
use crate::domain::viability::Fits;
use crate::judge::baseline::Baseline;
use crate::judge::incremental::Cache;
use crate::judge::original::Rig;
use crate::judge::reach::Reach;
use crate::judge::rounds::{judge_all, measure_by_lcov, measure_by_probes};
use crate::judge::search::Judge;
use crate::judge::{audit, original, real_errors};
use crate::lang::rust::probe::Prober;
use crate::lang::rust::sources::Sources;
use crate::plan;
use crate::plan::{Catalogue, Shard};
use crate::store::{Journal, Run, Store};
use crate::subject::Subject;
use crate::subject::workdir::{Built, Workdir};

pub struct Settings {
    pub choice: Choice,
    /// The faults that any of these draws are judged. The first is the choice's.
    pub seeds: Vec<u64>,
    pub shard: Shard,
    pub engine: Engine,
    pub first_kill: bool,
    pub with_coverage: bool,
    /// The highest strength of a suite.
    pub strength: usize,
    /// How many of the switch engine's verdicts to check by rewriting.
    pub audit: Option<usize>,
}

/// The plan alone. No test is run, unless it is to see what the tests reach.
pub fn list(subject: &Subject, choice: &Choice, events: Events) -> Result<Vec<Fault>> {
    let (workdir, built) = if subject.project.is_cargo() {
        original::first_build(subject, events)?
    } else {
        (Workdir::create(subject, "bench")?, Built::default())
    };
    let sources = Sources::discover(&workdir, events)?;
    let markers = choice.markers(subject, &sources, events)?;
    let mut catalogue = choice.catalogue(markers, &workdir, &sources, &mut Fits::new(), events)?;
    if !(choice.only_reached && subject.project.is_cargo()) {
        return plan_that_builds(&catalogue, &workdir, &sources, choice, events);
    }
    let mut rig = Rig::new(workdir, &built, sources, choice.jobs, events)?;
    let mut baseline = Baseline::take(&mut rig)?;
    choice.keep_reached(&mut catalogue, &mut rig, &mut baseline)?;
    rig.restore()?;
    plan_that_builds(&catalogue, &rig.workdir, &rig.tools.sources, choice, events)
}

/// A run learns which faults give way by building them. Here the type probe stands in for that.
fn plan_that_builds(
    catalogue: &Catalogue,
    workdir: &Workdir,
    sources: &Sources,
    choice: &Choice,
    events: Events,
) -> Result<Vec<Fault>> {
    let (mut unbuildable, mut probed) = (HashSet::new(), HashSet::new());
    let mut prober = Prober::new(workdir, sources, choice.jobs, events)?;
    loop {
        let plan = plan::draw(catalogue, choice.count, choice.seed, &unbuildable);
        let drawn = plan
            .faults
            .iter()
            .filter_map(|candidate| Some((candidate.proposal?, &candidate.fault.id)));
        let unsure: Vec<_> = drawn
            .filter(|(proposal, _)| probed.insert(*proposal))
            .collect();
        if unsure.is_empty() {
            choice.notice_shortfall(&plan, events);
            return Ok(plan
                .faults
                .iter()
                .map(|candidate| candidate.fault.clone())
                .collect());
        }
        let compiling = prober.confirm(unsure.iter().map(|(proposal, _)| *proposal).collect())?;
        let failed = unsure
            .into_iter()
            .filter(|(proposal, _)| !compiling.contains(proposal));
        unbuildable.extend(failed.map(|(_, id)| id.clone()));
    }
}

/// The whole job, for one seed.
pub fn run(subject: &Subject, settings: &Settings, store: &Store, events: Events) -> Result<Run> {
    let run = judge(subject, settings, store, events)?.into_run(&settings.seeds);
    Ok(Run {
        draws: Vec::new(),
        ..run.expect("every drawn fault has been judged")
    })
}

pub fn judge(
    subject: &Subject,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<ShardResult> {
    let choice = &settings.choice;
    if choice.origin == Some(Origin::Errors) {
        return Ok(ShardResult {
            run: count_errors(subject, settings, store, events)?,
            catalogue: Catalogue::default(),
        });
    }
    let (workdir, built) = original::first_build(subject, events)?;
    let sources = Sources::discover(&workdir, events)?;
    let markers = choice.markers(subject, &sources, events)?;
    let mut rig = Rig::new(workdir, &built, sources, choice.jobs, events)?;
    let mut baseline = Baseline::take_before_doctests(&mut rig)?;
    rig.carryover = Cache::open(store, &rig, settings, &baseline);
    let journal = open_journal(store, &mut rig, &mut baseline, settings)?;
    baseline.resume(&rig.harness, &journal.set_aside(), events)?;
    let mut catalogue = rig.carryover.with_fits(|fits| {
        choice.catalogue(markers, &rig.workdir, &rig.tools.sources, fits, events)
    })?;
    rig.is_marked = catalogue.is_marked;
    measure_by_lcov(&mut rig, &baseline, &journal, settings)?;
    if choice.only_reached {
        choice.keep_reached(&mut catalogue, &mut rig, &mut baseline)?;
    }
    let wanted = judge_all(&catalogue, &mut rig, &mut baseline, &journal, settings)?;
    baseline.add_doctests(&mut rig)?;
    rig.carryover.save(store, &baseline)?;
    choice.notice_shortfall(
        &plan::draw(
            &catalogue,
            choice.count,
            choice.seed,
            &journal.unbuildable(),
        ),
        events,
    );
    measure_by_probes(&mut rig, &mut baseline, &journal, settings)?;
    let mut run = record::assemble(&rig, settings, &baseline, &wanted, &journal)?;
    if let Some(count) = settings.audit {
        let judge = Judge {
            baseline: &baseline,
            reach: &Reach::default(),
            groups: &[],
            first_kill: settings.first_kill,
        };
        run.audit = Some(audit::audit(
            &mut rig,
            judge,
            &wanted,
            &journal,
            count,
            choice.seed,
        )?);
    }
    Ok(ShardResult { run, catalogue })
}

/// Doctests wait for the instrumented build, unless something needs them before it.
fn open_journal(
    store: &Store,
    rig: &mut Rig,
    baseline: &mut Baseline,
    settings: &Settings,
) -> Result<Journal> {
    let fingerprint = record::fingerprint(rig, settings, baseline);
    if store.may_have_older_journals() {
        baseline.add_doctests(rig)?;
        store.rename_journal(&record::fingerprint(rig, settings, baseline), &fingerprint)?;
    }
    let journal = store.journal(&fingerprint)?;
    if !journal.is_empty() || rig.workdir.subject.config.lcov.is_some() {
        baseline.add_doctests(rig)?;
    }
    Ok(journal)
}

fn count_errors(
    subject: &Subject,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<Run> {
    if subject.config.output.errors.is_empty() || subject.config.units.is_empty() {
        return Err(Error::Input(
            "`--faults errors` needs units in seed.toml, and patterns that tell an error, such as:\n    [output]\n    errors = [\"php\", \"sql\"]".into(),
        ));
    }
    let (workdir, built) = original::first_build(subject, events)?;
    let sources = Sources::discover(&workdir, events)?;
    let mut rig = Rig::new(workdir, &built, sources, settings.choice.jobs, events)?;
    let mut baseline = Baseline::take(&mut rig)?;
    let journal = store.journal(&record::fingerprint(&rig, settings, &baseline))?;
    let mut errors = real_errors::find(&mut rig, &baseline)?;
    measure_by_lcov(&mut rig, &baseline, &journal, settings)?;
    measure_by_probes(&mut rig, &mut baseline, &journal, settings)?;
    errors.retain(|error| {
        error
            .verdict
            .revealing
            .iter()
            .any(|test| baseline.has(test))
    });
    Ok(record::of_faults(
        &rig, settings, &baseline, errors, &journal,
    ))
}
