//! The main job: plans the faults, runs the pool against each, and records the matrix.

mod audit;
mod baseline;
mod calls;
mod choice;
mod commands;
mod doctests;
mod doubts;
mod errors;
pub mod exam;
mod forkers;
mod harness;
mod judge;
mod lcov;
mod libtest;
mod logs;
mod observation;
mod reach;
mod rebuild;
mod record;
mod rig;
mod shelter;
mod station;
mod test_command;
mod trial;
mod unstable;
mod web;

use std::collections::HashSet;

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::event::Events;
use crate::fault::Fault;
use crate::plan::{self, Candidate, Catalogue, Prober, Shard, Sources};
use crate::store::{Journal, Ledger, Outcome, Run, Store};
use crate::subject::Subject;
use crate::subject::bench::{Bench, Built};
use crate::text::counted;
use baseline::Baseline;
pub use choice::{Choice, Origin};
use judge::Judge;
use reach::{Reach, Wanted};
pub use record::request_key;
use rig::Rig;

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
    let (bench, built) = match subject.project.is_cargo() {
        true => rig::first_build(subject, events)?,
        false => (Bench::create(subject, "bench")?, Built::default()),
    };
    let sources = Sources::discover(&bench, events)?;
    let markers = choice.markers(subject, &sources, events)?;
    let mut catalogue = choice.catalogue(markers, &bench, &sources, events)?;
    if !(choice.only_reached && subject.project.is_cargo()) {
        return plan_that_builds(&catalogue, &bench, &sources, choice, events);
    }
    let mut rig = Rig::new(bench, &built, sources, choice.jobs, events)?;
    let mut baseline = Baseline::take(&mut rig)?;
    choice.keep_reached(&mut catalogue, &mut rig, &mut baseline)?;
    rig.restore()?;
    plan_that_builds(&catalogue, &rig.bench, &rig.tools.sources, choice, events)
}

/// A run learns which faults give way by building them. Here the type probe stands in for that.
fn plan_that_builds(
    catalogue: &Catalogue,
    bench: &Bench,
    sources: &Sources,
    choice: &Choice,
    events: Events,
) -> Result<Vec<Fault>> {
    let (mut unbuildable, mut probed) = (HashSet::new(), HashSet::new());
    let mut prober = Prober::new(bench, sources, choice.jobs, events)?;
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
) -> Result<Ledger> {
    let choice = &settings.choice;
    if choice.origin == Some(Origin::Errors) {
        return Ok(Ledger {
            run: count_errors(subject, settings, store, events)?,
            catalogue: Catalogue::default(),
        });
    }
    let (bench, built) = rig::first_build(subject, events)?;
    let sources = Sources::discover(&bench, events)?;
    let markers = choice.markers(subject, &sources, events)?;
    let mut rig = Rig::new(bench, &built, sources, choice.jobs, events)?;
    let mut baseline = Baseline::take_before_doctests(&mut rig)?;
    let journal = store.journal(&record::fingerprint(&rig, settings, &baseline))?;
    if !journal.is_empty() || subject.config.lcov.is_some() {
        baseline.add_doctests(&mut rig)?;
    }
    baseline.resume(&rig.harness, &journal.set_aside(), events)?;
    let mut catalogue = choice.catalogue(markers, &rig.bench, &rig.tools.sources, events)?;
    rig.is_marked = catalogue.is_marked;
    measure_by_lcov(&mut rig, &baseline, &journal, settings)?;
    if choice.only_reached {
        choice.keep_reached(&mut catalogue, &mut rig, &mut baseline)?;
    }
    let wanted = judge_all(&catalogue, &mut rig, &mut baseline, &journal, settings)?;
    baseline.add_doctests(&mut rig)?;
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
    Ok(Ledger { run, catalogue })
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
    let (bench, built) = rig::first_build(subject, events)?;
    let sources = Sources::discover(&bench, events)?;
    let mut rig = Rig::new(bench, &built, sources, settings.choice.jobs, events)?;
    let mut baseline = Baseline::take(&mut rig)?;
    let journal = store.journal(&record::fingerprint(&rig, settings, &baseline))?;
    let mut errors = errors::find(&mut rig, &baseline)?;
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

/// The bench must still hold the original.
fn measure_by_lcov(
    rig: &mut Rig,
    baseline: &Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    match &rig.bench.subject.config.lcov {
        Some(lcov) if lacks_coverage(journal, settings) => {
            journal.keep_coverage(lcov::measure(rig, baseline, lcov)?)
        }
        _ => Ok(()),
    }
}

/// Coverage usually comes with the faults' reach. This is for a run that needed none.
fn measure_by_probes(
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    match lacks_coverage(journal, settings) && rig.can_instrument() {
        true => reach_of(&[], rig, baseline, journal, settings).map(drop),
        false => Ok(()),
    }
}

fn lacks_coverage(journal: &Journal, settings: &Settings) -> bool {
    settings.with_coverage && !journal.has_coverage()
}

fn reach_of(
    faults: &[&Candidate],
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<Reach> {
    let wanted = Wanted {
        with_copies: settings.engine == Engine::Switch && !faults.is_empty(),
        with_coverage: lacks_coverage(journal, settings) && rig.can_instrument(),
    };
    let mut reach = Reach::measure(rig, baseline, faults, wanted)?;
    journal.keep_set_aside(&baseline.set_aside)?;
    // Probes alone may build where the faults did not.
    if wanted.with_coverage && (reach.coverage.is_some() || faults.is_empty()) {
        journal.keep_coverage(reach.coverage.take().unwrap_or_default())?;
    }
    Ok(reach)
}

/// Goes on until the plan is settled. A fault that does not build gives way to another, and one
/// that an unstable test revealed is judged again without it.
fn judge_all<'c>(
    catalogue: &'c Catalogue,
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<Vec<&'c Candidate>> {
    let choice = &settings.choice;
    loop {
        let unbuildable = journal.unbuildable();
        let wanted = plan::wanted(
            catalogue,
            choice.count,
            &settings.seeds,
            settings.shard,
            &unbuildable,
        );
        let mut faults = wanted.clone();
        faults.retain(|candidate| !unbuildable.contains(&candidate.fault.id));
        let verdict_on = |candidate: &&Candidate| journal.verdict(&candidate.fault.id);
        let verdicts: Vec<_> = faults.iter().filter_map(verdict_on).collect();
        if verdicts.len() == faults.len() {
            doubts::settle(rig, baseline, &verdicts)?;
            journal.keep_set_aside(&baseline.set_aside)?;
        }
        let mut due = faults.clone();
        due.retain(|candidate| {
            verdict_on(candidate)
                .is_none_or(|verdict| !verdict.revealing.iter().all(|test| baseline.has(test)))
        });
        if due.is_empty() {
            return Ok(wanted);
        } else if due.len() < faults.len() && journal.is_untouched() {
            let known = counted(faults.len() - due.len(), "verdict");
            rig.events
                .notice(format!("going on from {known} stored earlier"));
        }
        judge_each(due, rig, baseline, journal, settings)?;
    }
}

fn judge_each(
    mut due: Vec<&Candidate>,
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    let (events, is_switched) = (rig.events, settings.engine == Engine::Switch);
    let reach = reach_of(&due, rig, baseline, journal, settings)?;
    let groups = rig.groups.clone();
    let judge = Judge {
        groups: &groups,
        baseline,
        reach: &reach,
        first_kill: settings.first_kill,
    };
    let record = |fault: &Fault, outcome: Outcome| {
        journal
            .append(&fault.id, outcome)
            .map(|()| events.advance(1))
    };
    if is_switched {
        events.stage(
            "judging faults",
            Some(due.iter().filter(|c| reach.slot(c).is_some()).count()),
        );
        due = judge.by_switching(rig, &due, &record)?;
        due = judge.by_comparing_constants(rig, &due, &record)?;
    }
    if !due.is_empty() {
        events.stage(
            format!("rebuilding for {}", counted(due.len(), "fault")),
            Some(due.len()),
        );
        judge.by_rewriting(rig, &due, &record)?;
    }
    Ok(())
}
