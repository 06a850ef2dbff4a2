//! Every opportunity in the chosen Rust files and functions, with the faults that compile there.

use std::collections::HashMap;

use itertools::Itertools;

use super::cargo::Cargo;
use super::probe::{Prober, Proposal};
use super::skips::Skips;
use super::sources::{Source, Sources};
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::fault::{Change, Fault, Ids};
use crate::domain::text::Lines;
use crate::domain::viability::Fits;
use crate::judge::Planning;
use crate::operators::survey::{Guard, RunTime, Site};
use crate::plan::{self, Candidate, Catalogue, Filter, Opportunity};

const MAX_FAULTS_PER_SITE: usize = 3;

/// A fault, with its place in the surveyed sources.
pub struct Located<'a> {
    pub fault: &'a Fault,
    /// None for a marker that no operator would propose.
    pub proposal: Option<Proposal>,
    /// Its source file, and where its site is run; None if the compiler evaluates it.
    pub run_time: Option<(usize, RunTime)>,
}

/// The places of a catalogue's faults, by their ids.
#[derive(Default)]
pub struct Locations {
    proposals: HashMap<String, Proposal>,
    run_times: HashMap<String, (usize, RunTime)>,
}

impl Locations {
    pub fn of<'a>(&self, faults: &[&'a Candidate]) -> Vec<Located<'a>> {
        let locate = |Candidate { fault, .. }: &'a Candidate| Located {
            fault,
            proposal: self.proposals.get(&fault.id).copied(),
            run_time: self.run_times.get(&fault.id).copied(),
        };
        faults.iter().copied().map(locate).collect()
    }

    fn add(
        &mut self,
        fault: Fault,
        run_time: Option<(usize, RunTime)>,
        sources: &Sources,
    ) -> Candidate {
        self.run_times
            .extend(run_time.map(|at| (fault.id.clone(), at)));
        let run_time = run_time.map(|(source, at)| {
            let body = &sources.files[source].survey.bodies[at.body];
            plan::RunTime {
                body: (source, at.body),
                key: sources.key_of((source, body.item), &fault.place().edit),
                // The copies of a body under an attribute macro must be written beside it.
                moves_lines: body.under_macro,
            }
        });
        Candidate { fault, run_time }
    }

    /// Makes a proposal that compiles into a fault. `lines` are those of its file.
    pub fn add_proposal(
        &mut self,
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
        self.proposals.insert(id.clone(), proposal);
        let fault = Fault {
            id,
            class: Some(site.class),
            changes: vec![change],
        };
        let run_time = source.survey.run_time(site, guard);
        self.add(fault, run_time.map(|at| (proposal.source, at)), sources)
    }

    /// Takes in a fault that is known to build. One that an operator would propose can be switched.
    pub fn add_known(&mut self, fault: &Fault, sources: &Sources) -> Candidate {
        let source = sources
            .position(&fault.place().file)
            .filter(|_| fault.changes.len() == 1);
        let run_time = source.and_then(|source| {
            let mut sites = sources.files[source].survey.sites.iter();
            let site = sites.find(|site| site.edits.contains(&fault.place().edit))?;
            Some((source, site.run_time?))
        });
        self.add(fault.clone(), run_time, sources)
    }
}

pub fn generate(
    cargo: &Cargo,
    sources: &Sources,
    planning: Planning,
    fits: &mut Fits,
    locations: &mut Locations,
) -> Result<Catalogue> {
    let mut chosen = Vec::new();
    for (number, source) in sources.files.iter().enumerate() {
        if cargo.workdir.subject.config.admits(&source.file) {
            let (lines, skips) = (Lines::new(&source.text), Skips::of(&source.text));
            let is_chosen = |(_, site): &(usize, &Site)| {
                is_admitted(planning.filter, source, &lines, site)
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
    let compiling = Prober::new(cargo, sources, planning)?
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
                locations.add_proposal(named[built.0.edit].clone(), built, sources, &lines)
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

fn is_admitted(filter: &Filter, source: &Source, lines: &Lines, site: &Site) -> bool {
    let anchors = site.edits[0].anchors(&source.text);
    (filter.all_sites || !site.widened)
        && filter.admits_class(Some(site.class))
        && filter.admits_function(&source.survey.items[site.item].path)
        && anchors
            .iter()
            .any(|&at| filter.admits_line(&source.file, lines.number(at)))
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
