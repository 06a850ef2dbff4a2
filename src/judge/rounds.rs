//! Goes on judging faults, and measuring coverage, until the journal has all that the plan needs.

use super::baseline::Baseline;
use super::original::Rig;
use super::reach::{Reach, Wanted};
use super::search::Judge;
use super::{incremental, quarantine};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::text::counted;
use crate::domain::verdict::{Engine, Outcome};
use crate::jobs::run::Settings;
use crate::plan::{self, Candidate, Catalogue};
use crate::runners::lcov;
use crate::store::{Finding, Journal};

/// The workdir must still hold the original.
pub fn measure_by_lcov(
    rig: &mut Rig,
    baseline: &Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    match &rig.workdir.subject.config.lcov {
        Some(lcov) if lacks_coverage(journal, settings) => {
            journal.keep_coverage(lcov::measure(rig, baseline, lcov)?)
        }
        _ => Ok(()),
    }
}

/// Coverage usually comes with the faults' reach. This is for a run that needed none.
pub fn measure_by_probes(
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    if lacks_coverage(journal, settings) && rig.can_instrument() {
        reach_of(&[], &[], rig, baseline, journal, settings).map(drop)
    } else {
        Ok(())
    }
}

fn lacks_coverage(journal: &Journal, settings: &Settings) -> bool {
    settings.with_coverage && !journal.has_coverage()
}

fn reach_of(
    faults: &[&Candidate],
    copied: &[&Candidate],
    rig: &mut Rig,
    baseline: &mut Baseline,
    journal: &Journal,
    settings: &Settings,
) -> Result<Reach> {
    let wanted = Wanted {
        copied: (settings.engine == Engine::Switch && !faults.is_empty()).then_some(copied),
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
pub fn judge_all<'c>(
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
            quarantine::settle(rig, baseline, &verdicts)?;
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
    let (all, mut earlier) = (due.clone(), Vec::new());
    due.retain(|&candidate| {
        let finding = rig.carryover.take(&rig.tools.sources, candidate);
        finding
            .map(|finding| earlier.push((candidate, finding)))
            .is_none()
    });
    let reach = reach_of(&all, &due, rig, baseline, journal, settings)?;
    carry_over(earlier, rig, &reach, journal, settings)?;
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

/// A fault whose earlier verdict does not hold after all is left for the next round.
fn carry_over(
    earlier: Vec<(&Candidate, Finding)>,
    rig: &Rig,
    reach: &Reach,
    journal: &Journal,
    settings: &Settings,
) -> Result<()> {
    let mut count = 0;
    for (candidate, Finding { verdict, entered }) in earlier {
        let reaching = reach.tests(candidate);
        if let Some(verdict) = reaching
            .and_then(|tests| incremental::still_holding(&verdict, tests, settings.first_kill))
        {
            journal.append(&candidate.fault.id, Outcome::Judged(verdict.clone()))?;
            rig.carryover
                .note(&rig.tools.sources, candidate, Finding { verdict, entered });
            count += 1;
        }
    }
    if count > 0 {
        let kept = counted(count, "earlier verdict");
        rig.events.notice(format!(
            "keeping {kept}, whose tests ran none of the code that has changed"
        ));
    }
    Ok(())
}
