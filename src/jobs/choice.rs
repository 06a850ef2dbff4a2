//! Which faults there are to draw from, as the user has chosen.

use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::text::counted;
use crate::domain::viability::Fits;
use crate::judge::baseline::Baseline;
use crate::judge::original::Rig;
use crate::judge::reach::{Reach, Wanted};
use crate::lang::rust::marked;
use crate::lang::rust::sources::Sources;
use crate::plan::{Candidate, Catalogue, Filter, Plan};
use crate::subject::Subject;
use crate::subject::workdir::Workdir;

pub struct Choice {
    /// None for markers where the sources have them.
    pub origin: Option<Origin>,
    pub filter: Filter,
    pub only_reached: bool,
    pub count: Count,
    pub seed: u64,
    pub jobs: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Generated,
    Markers,
    /// Nothing is seeded: the faults are the errors that the subject reports.
    Errors,
}

impl Choice {
    /// The subject's markers, if they are to be its faults; else none.
    pub fn markers(
        &self,
        subject: &Subject,
        sources: &Sources,
        events: Events,
    ) -> Result<Vec<Fault>> {
        let (name, is_cargo) = (&subject.name, subject.project.is_cargo());
        if self.origin == Some(Origin::Errors) {
            return Err(Error::Input(
                "`--faults errors` seeds nothing, so it has no plan; it is for the main job".into(),
            ));
        } else if is_cargo && sources.compilations.is_empty() {
            return Err(Error::Input(format!(
                "there are no opportunities for a fault in {name}: its tests are built with no library or binary of the chosen packages"
            )));
        } else if self.origin == Some(Origin::Generated) {
            return if is_cargo {
                Ok(Vec::new())
            } else {
                Err(Error::Input(format!(
                    "faults are generated only for what cargo builds; place markers in {name} by hand"
                )))
            };
        }
        let markers = marked::markers_of(subject, sources)?;
        if markers.is_empty() && (self.origin.is_some() || !is_cargo) {
            return Err(Error::Input(format!(
                "{name} has no markers. Put `/*FAULT01 code */` or `# FAULT01 code` after a line that `code` should replace, \
                 and check `sources` in seed.toml"
            )));
        } else if !markers.is_empty() && self.origin.is_none() && is_cargo {
            let count = counted(markers.len(), "marked fault");
            events.notice(format!(
                "using the {count} in the sources; `--faults generated` would ignore them"
            ));
        }
        Ok(markers)
    }

    pub fn catalogue(
        &self,
        markers: Vec<Fault>,
        workdir: &Workdir,
        sources: &Sources,
        fits: &mut Fits,
        events: Events,
    ) -> Result<Catalogue> {
        let catalogue = if markers.is_empty() {
            Catalogue::generate(workdir, sources, &self.filter, fits, self.jobs, events)?
        } else {
            Catalogue::of_markers(markers, workdir, sources, &self.filter, self.jobs, events)?
        };
        let advice = "Tests and code that is not built are never seeded; check --file, --function, --classes and `sources` in seed.toml, or try `--sites all`";
        self.refuse_empty(&catalogue, workdir.subject, advice)?;
        Ok(catalogue)
    }

    /// Drops the sites that no test runs. One whose reach is unknown is kept.
    pub fn keep_reached(
        &self,
        catalogue: &mut Catalogue,
        rig: &mut Rig,
        baseline: &mut Baseline,
    ) -> Result<()> {
        let sites: Vec<&Candidate> = catalogue
            .opportunities
            .iter()
            .map(|site| &site.faults[0])
            .collect();
        let reach = Reach::measure(rig, baseline, &sites, Wanted::default())?;
        let is_run = |site: &Candidate| {
            reach
                .tests(site)
                .is_none_or(|tests| tests.iter().any(|test| baseline.has(test)))
        };
        catalogue
            .opportunities
            .retain(|site| is_run(&site.faults[0]));
        let unknown = catalogue
            .opportunities
            .iter()
            .filter(|site| reach.tests(&site.faults[0]).is_none())
            .count();
        if unknown > 0 {
            rig.events.notice(format!(
                "--reached keeps {} whose reach is not known",
                counted(unknown, "site")
            ));
        }
        self.refuse_empty(
            catalogue,
            rig.workdir.subject,
            "No test runs any site; leave out --reached",
        )
    }

    /// A change that leaves nothing to seed is no mistake, and must not fail a build.
    fn refuse_empty(&self, catalogue: &Catalogue, subject: &Subject, advice: &str) -> Result<()> {
        if catalogue.opportunities.is_empty() && self.filter.changes.is_none() {
            Err(Error::Input(format!(
                "there are no opportunities for a fault in {}. {advice}",
                subject.name
            )))
        } else {
            Ok(())
        }
    }

    pub fn notice_shortfall(&self, plan: &Plan, events: Events) {
        match (self.count, plan.faults.len()) {
            (_, 0) if plan.unbuilt.is_empty() => {
                events.notice("the changed lines have no opportunities for a fault")
            }
            (Count::Exactly(wanted), found) if wanted > found => {
                events.notice(format!(
                    "taking every fault, since there are only {found} for a count of {wanted}"
                ));
            }
            _ => {}
        }
    }
}
