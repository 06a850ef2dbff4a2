//! The plan alone. No test is run, unless it is to see what the tests reach.

use std::collections::HashSet;

use super::app::{App, find_tests};
use super::choice::Choice;
use super::given::Given;
use super::patches::Patches;
use crate::domain::context::Context;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::viability::Fits;
use crate::judge::{Original, Planning};
use crate::lang::Need;

/// Whether a patch builds is not known until it is run.
pub fn list(
    choice: &Choice,
    given: &Given,
    context: &Context,
    events: Events,
) -> Result<Vec<Fault>> {
    let app = choice.open_to_plan(context)?;
    let patches = Patches::of(&given.patches, choice.origin, &app)?;
    patches.notice(events);
    if patches.are_alone {
        return Ok(patches.faults);
    }
    Ok([plan(&app, choice, events)?, patches.faults].concat())
}

pub(super) fn plan(app: &App, choice: &Choice, events: Events) -> Result<Vec<Fault>> {
    let (filter, workers) = (choice.filter(&app.subject)?, app.workers(choice.jobs)?);
    let planning = Planning {
        filter: &filter,
        jobs: choice.jobs,
        events,
    };
    let mut language = app.load(Need::Plan, events)?;
    let markers = choice.markers(app, &*language, events)?;
    let mut catalogue = choice.catalogue(
        &app.subject,
        &mut *language,
        markers,
        planning,
        &mut Fits::new(),
    )?;
    if choice.only_reached && app.project.generates_faults() {
        let pool = find_tests(&mut *language, &workers, events)?;
        let mut original = Original::new(language, pool)?;
        choice.keep_reached(&app.subject, &mut catalogue, &mut original)?;
        language = original.language;
        language.restore()?;
    }
    // A run learns which drawn faults do not build by building them. Here the language is asked.
    let (mut unbuildable, mut asked) = (HashSet::new(), HashSet::new());
    loop {
        let plan = choice.draw(&catalogue, &unbuildable);
        let mut new = plan.faults.clone();
        new.retain(|candidate| asked.insert(&candidate.fault.id));
        if new.is_empty() {
            choice.notice_shortfall(&plan, events);
            for notice in catalogue.unseeded_by(&plan.faults).notices() {
                events.notice(notice);
            }
            return Ok(plan
                .faults
                .iter()
                .map(|candidate| candidate.fault.clone())
                .collect());
        }
        unbuildable.extend(language.unbuildable(&new, planning)?);
        let unevaluable = language.unevaluable(&new, choice.jobs)?;
        unbuildable.extend(unevaluable.into_iter().map(|(id, _)| id));
    }
}
