//! The main job: plans the faults, runs the pool against each, and records the matrix.

mod baseline;
mod calls;
mod commands;
mod doctests;
mod harness;
mod judge;
mod libtest;
mod observation;
mod reach;
mod record;
mod rig;
mod station;
mod trial;

use std::collections::HashSet;

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::event::Events;
use crate::fault::Fault;
use crate::plan::{self, Candidate, Catalogue, Count, Filter, Plan, Sources};
use crate::store::{Journal, Outcome, Run, Store};
use crate::subject::Subject;
use crate::subject::bench::Bench;
use crate::text::counted;
use baseline::Baseline;
use judge::Judge;
use reach::Reach;
use rig::Rig;

/// Which faults to seed.
pub struct Choice {
    pub filter: Filter,
    pub count: Count,
    pub seed: u64,
    pub jobs: usize,
}

pub struct Settings {
    pub choice: Choice,
    pub engine: Engine,
    pub first_kill: bool,
}

/// The plan alone, with no test run.
pub fn list(subject: &Subject, choice: &Choice, events: Events) -> Result<Vec<Fault>> {
    let (bench, _) = rig::first_build(subject, events)?;
    let sources = Sources::discover(&bench, events)?;
    let catalogue = catalogue(&bench, &sources, choice, events)?;
    let plan = plan::draw(&catalogue, choice.count, choice.seed, &HashSet::new());
    notice_shortfall(&plan, choice, events);
    Ok(plan
        .faults
        .iter()
        .map(|candidate| candidate.fault.clone())
        .collect())
}

pub fn run(subject: &Subject, settings: &Settings, store: &Store, events: Events) -> Result<Run> {
    let Settings {
        choice,
        engine,
        first_kill,
    } = settings;
    let (bench, built) = rig::first_build(subject, events)?;
    let sources = Sources::discover(&bench, events)?;
    if sources.compilations.is_empty() {
        return Err(no_opportunities(subject));
    }
    let mut rig = Rig::new(bench, &built, sources, choice.jobs, events)?;
    let mut baseline = Baseline::take(
        &rig.harness,
        &mut rig.stations,
        rig.tools.sources.declare_state(),
        events,
    )?;
    let catalogue = catalogue(&rig.bench, &rig.tools.sources, choice, events)?;
    let journal = store.journal(&record::fingerprint(
        subject,
        settings,
        &rig.harness,
        &baseline,
    ))?;
    let mut rebuilders = Vec::new();
    // A fault that turns out not to build gives way to another, which then needs a verdict too.
    let plan = loop {
        let plan = plan::draw(
            &catalogue,
            choice.count,
            choice.seed,
            &journal.unbuildable(),
        );
        let due: Vec<&Candidate> = plan
            .faults
            .iter()
            .copied()
            .filter(|c| journal.outcome(&c.fault.id).is_none())
            .collect();
        if due.is_empty() {
            break plan;
        }
        let reach = Reach::measure(&mut rig, &mut baseline, &due, *engine == Engine::Switch)?;
        let judge = Judge {
            baseline: &baseline,
            reach: &reach,
            first_kill: *first_kill,
        };
        let record = |fault: &Fault, outcome| note(&journal, fault, outcome, events);
        let mut left = due;
        if *engine == Engine::Switch {
            events.stage(
                "judging faults",
                Some(left.iter().filter(|c| reach.slot(c).is_some()).count()),
            );
            left = judge.by_switching(&mut rig, &left, &record)?;
        }
        if !left.is_empty() {
            events.stage(
                format!("rebuilding for {}", counted(left.len(), "fault")),
                Some(left.len()),
            );
            judge.by_rewriting(&mut rig, &mut rebuilders, &left, &record)?;
        }
    };
    notice_shortfall(&plan, choice, events);
    record::assemble(subject, settings, &rig.harness, &baseline, &plan, &journal)
}

fn note(journal: &Journal, fault: &Fault, outcome: Outcome, events: Events) -> Result<()> {
    events.advance(1);
    journal.append(&fault.id, outcome)
}

fn catalogue(
    bench: &Bench,
    sources: &Sources,
    choice: &Choice,
    events: Events,
) -> Result<Catalogue> {
    let catalogue = Catalogue::generate(bench, sources, &choice.filter, choice.jobs, events)?;
    match catalogue.opportunities.is_empty() {
        true => Err(no_opportunities(bench.subject)),
        false => Ok(catalogue),
    }
}

fn no_opportunities(subject: &Subject) -> Error {
    Error::Input(format!(
        "there are no opportunities for a fault in {}. Tests and code that is not built are never seeded; \
         check --file, --function, --classes and `sources` in seed.toml, or try `--sites all`",
        subject.name
    ))
}

fn notice_shortfall(plan: &Plan, choice: &Choice, events: Events) {
    if let Count::Exactly(wanted) = choice.count
        && wanted > plan.faults.len()
    {
        events.notice(format!(
            "{wanted} faults were asked for, but there are only {}; taking them all",
            plan.faults.len()
        ));
    }
}
