//! Every opportunity in the chosen files and functions, with its faults.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Filter;
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::{Change, Class, Fault, Ids};
use crate::domain::text::Lines;
use crate::domain::viability::Fits;
use crate::lang::rust::probe::{Prober, Proposal};
use crate::lang::rust::skips::Skips;
use crate::lang::rust::sources::{Source, Sources};
use crate::operators::survey::{Guard, RunTime, Site};
use crate::subject::workdir::Workdir;

const MAX_FAULTS_PER_SITE: usize = 3;

/// Part of the stored format of a shard.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub opportunities: Vec<Opportunity>,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
}

/// A site at which a class has a fault that compiles.
#[derive(Serialize, Deserialize)]
pub struct Opportunity {
    pub class: Option<Class>,
    pub faults: Vec<Candidate>,
}

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub fault: Fault,
    /// None for a marker that no operator would propose.
    #[serde(skip)]
    pub proposal: Option<Proposal>,
    /// Where its site is run, unless the compiler evaluates it.
    #[serde(skip)]
    pub run_time: Option<(usize, RunTime)>,
}

impl Candidate {
    pub fn proposed(
        id: String,
        (proposal, guard): (Proposal, Guard),
        sources: &Sources,
        lines: &Lines,
    ) -> Candidate {
        let source = &sources.files[proposal.source];
        let site = &source.survey.sites[proposal.site];
        let edit = site.edits[proposal.edit].clone();
        let change = Change {
            file: source.file.clone(),
            line: lines.number(edit.range.start),
            column: lines.column(edit.range.start),
            original: source.text[edit.range.clone()].to_owned(),
            edit,
        };
        Candidate {
            fault: Fault {
                id,
                class: Some(site.class),
                changes: vec![change],
            },
            proposal: Some(proposal),
            run_time: site
                .run_time
                .map(|at| (proposal.source, RunTime { guard, ..at })),
        }
    }
}

impl Catalogue {
    /// Of faults that are known to build. One that an operator would propose can be switched.
    pub fn of_given(faults: &[Fault], sources: &Sources) -> Catalogue {
        let run_time = |fault: &Fault| {
            let source = sources
                .position(&fault.place().file)
                .filter(|_| fault.changes.len() == 1)?;
            let site = sources.files[source]
                .survey
                .sites
                .iter()
                .find(|site| site.edits.contains(&fault.place().edit))?;
            Some((source, site.run_time?))
        };
        let opportunity = |fault: &Fault| Opportunity {
            class: None,
            faults: vec![Candidate {
                fault: fault.clone(),
                proposal: None,
                run_time: run_time(fault),
            }],
        };
        Catalogue {
            opportunities: faults.iter().map(opportunity).collect(),
            is_marked: true,
        }
    }

    pub fn generate(
        workdir: &Workdir,
        sources: &Sources,
        filter: &Filter,
        fits: &mut Fits,
        jobs: usize,
        events: Events,
    ) -> Result<Catalogue> {
        let mut chosen = Vec::new();
        for (number, source) in sources.files.iter().enumerate() {
            if workdir.subject.config.admits(&source.file) {
                let (lines, skips) = (Lines::new(&source.text), Skips::of(&source.text));
                let is_chosen = |(_, site): &(usize, &Site)| {
                    filter.admits(source, &lines, site)
                        && !skips.cover(site.class, &site.edits[0], &source.text)
                };
                let sites = source.survey.sites.iter().enumerate();
                chosen.extend(sites.filter(is_chosen).map(|(site, _)| (number, site)));
            }
        }
        let proposals = chosen.iter().flat_map(|&(source, site)| {
            let count = sources.files[source].survey.sites[site].edits.len();
            (0..count).map(move |edit| Proposal { source, site, edit })
        });
        let compiling = Prober::new(workdir, sources, jobs, events)?
            .compiling(&Vec::from_iter(proposals), MAX_FAULTS_PER_SITE, fits)?
            .into_iter()
            .into_group_map_by(|(proposal, _)| (proposal.source, proposal.site));
        let (mut opportunities, mut ids) = (Vec::new(), Ids::default());
        for (number, source) in sources.files.iter().enumerate() {
            let lines = Lines::new(&source.text);
            for (position, site) in source.survey.sites.iter().enumerate() {
                // Every proposal takes an id, so that no id depends on what else was chosen.
                let named: Vec<String> = site
                    .edits
                    .iter()
                    .map(|edit| id(source, &lines, site, edit, &mut ids))
                    .collect();
                let Some(edits) = compiling.get(&(number, position)) else {
                    continue;
                };
                let candidate = |&built: &(Proposal, Guard)| {
                    Candidate::proposed(named[built.0.edit].clone(), built, sources, &lines)
                };
                opportunities.push(Opportunity {
                    class: Some(site.class),
                    faults: edits.iter().map(candidate).collect(),
                });
            }
        }
        Ok(Catalogue {
            opportunities,
            is_marked: false,
        })
    }
}

fn id(source: &Source, lines: &Lines, site: &Site, edit: &Edit, ids: &mut Ids) -> String {
    /// Enough of a line to tell it from its neighbours; generated code has very long ones.
    const CONTEXT: usize = 120;
    let squeezed = |text: &str| {
        text.split_whitespace()
            .flat_map(str::chars)
            .take(CONTEXT)
            .collect::<String>()
    };
    let identity = [
        &source.file,
        &source.survey.items[site.item].path,
        &squeezed(lines.text(lines.number(edit.range.start))),
        &squeezed(&source.text[edit.range.clone()]),
        &squeezed(&edit.replacement),
    ];
    ids.next(&site.class.name()[..3], &identity.map(String::as_str))
}
