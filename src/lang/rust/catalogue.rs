//! Every opportunity in the chosen Rust files and functions, with the faults that compile there.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::cargo::Cargo;
use super::probe::{Prober, Proposal};
use super::skips;
use super::sources::{Source, Sources};
use crate::domain::error::Result;
use crate::domain::fault::{Fault, Ids};
use crate::domain::unseeded::Unseeded;
use crate::domain::viability::Fits;
use crate::judge::Planning;
use crate::lang::sites::SourceFile;
use crate::operators::MAX_FAULTS_PER_SITE;
use crate::operators::survey::{Guard, RunTime, Site};
use crate::plan::{self, Candidate, Catalogue, Filter, Opportunity};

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
        mut run_time: Option<(usize, RunTime)>,
        sources: &Sources,
    ) -> Candidate {
        // A cargo that a test starts would keep what the macro made with another fault on.
        if let Some((source, at)) = &mut run_time
            && sources.is_in_proc_macro(*source)
        {
            at.guard = Guard::Never;
        }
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

    /// Makes a proposal that compiles into a fault.
    pub fn add_proposal(
        &mut self,
        id: String,
        (proposal, guard): (Proposal, Guard),
        sources: &Sources,
        file: &SourceFile,
    ) -> Candidate {
        let source = &sources.files[proposal.source];
        let site = &source.survey.sites[proposal.site];
        let edit = site.edits[proposal.edit].clone();
        let change = file.change(edit);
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
    let (mut chosen, mut catalogue) = (Vec::new(), Catalogue::default());
    catalogue.unseeded = sources.unseeded.clone();
    let subject = cargo.workdir.subject;
    let root = subject.pristine.path_of(&subject.root);
    let skips = skips::of_files(&sources.files, &root, planning.events);
    for (number, (source, skips)) in sources.files.iter().zip(skips).enumerate() {
        if subject.config.admits(&source.file) {
            let file = SourceFile::new(&source.file, &source.text);
            let sites = source.survey.sites.iter().enumerate();
            for (at, site) in
                sites.filter(|(_, site)| is_admitted(planning.filter, source, &file, site))
            {
                if skips.cover(site.class, &site.edits[0], &source.text) {
                    catalogue.unseeded.skipped_sites += 1;
                } else {
                    chosen.push((number, at));
                }
            }
            note_what_may_get_no_fault(&mut catalogue, planning.filter, source, &file);
        }
    }
    let sample = (planning.filter.sample).and_then(|own| Some((own, own.draw(&mut chosen)?)));
    let proposals = chosen.iter().flat_map(|&(source, site)| {
        let count = sources.files[source].survey.sites[site].edits.len();
        (0..count).map(move |edit| Proposal { source, site, edit })
    });
    let mut prober = Prober::new(cargo, sources, planning)?;
    let compiling = prober
        .compiling(&Vec::from_iter(proposals), MAX_FAULTS_PER_SITE, fits)?
        .into_iter()
        .into_group_map_by(|(proposal, _)| (proposal.source, proposal.site));
    count_unexpanded(
        &mut catalogue.unseeded,
        sources,
        &chosen,
        &prober.unexpanded,
    );
    let mut ids = Ids::default();
    for (number, source) in sources.files.iter().enumerate() {
        let file = SourceFile::new(&source.file, &source.text);
        let names = ids_of_sites(source, &file, &mut ids);
        for (position, (site, named)) in source.survey.sites.iter().zip(names).enumerate() {
            let Some(edits) = compiling.get(&(number, position)) else {
                continue;
            };
            let candidate = |&built: &(Proposal, Guard)| {
                locations.add_proposal(named[built.0.edit].clone(), built, sources, &file)
            };
            catalogue.opportunities.push(Opportunity {
                class: Some(site.class),
                faults: edits.iter().map(candidate).collect(),
            });
        }
    }
    if let Some((sample, share)) = sample {
        sample.thin(&mut catalogue, share, MAX_FAULTS_PER_SITE);
    }
    Ok(catalogue)
}

/// Counts those of the `chosen` sites, and the definitions and functions that have no others.
fn count_unexpanded(
    unseeded: &mut Unseeded,
    sources: &Sources,
    chosen: &[(usize, usize)],
    unexpanded: &HashSet<(usize, usize)>,
) {
    let (mut definitions, mut functions) = (HashMap::new(), HashMap::new());
    for key @ &(source, site) in chosen {
        let survey = &sources.files[source].survey;
        let Site { passage, item, .. } = survey.sites[site];
        if let Some(passage) = passage {
            let definition = survey.passages[passage].definition;
            *definitions.entry((source, definition)).or_insert(true) &= unexpanded.contains(key);
            if survey.items[item].kind.is_function() {
                *functions.entry((source, item)).or_insert(true) &= unexpanded.contains(key);
            }
        }
    }
    unseeded.unexpanded_sites = unexpanded.len();
    unseeded.macro_definitions += definitions.values().filter(|&&all| all).count();
    unseeded.functions_in_macros += functions.values().filter(|&&all| all).count();
}

/// Counts the chosen code that only macros can read, and lists the functions that a diff has changed.
fn note_what_may_get_no_fault(
    catalogue: &mut Catalogue,
    filter: &Filter,
    source: &Source,
    file: &SourceFile,
) {
    let (survey, unseeded) = (&source.survey, &mut catalogue.unseeded);
    if filter.functions.is_none() {
        let definitions = survey.macro_definitions.iter();
        unseeded.macro_definitions += definitions
            .filter(|own| own.is_nested && file.has_chosen_line(filter, &own.range))
            .count();
    }
    let chosen = |name, range| file.chosen_function(filter, name, range);
    let unread = survey.unread_functions.iter();
    let unread = Vec::from_iter(unread.filter_map(|own| {
        chosen(
            &source.text[own.name.clone()],
            own.name.start..own.range.end,
        )
    }));
    unseeded.functions_in_macros += unread.len();
    if filter.changes.is_some() {
        let functions = survey.items.iter().filter(|item| item.kind.is_function());
        let functions =
            functions.filter_map(|item| chosen(&item.path, item.name.start..item.range.end));
        let in_order = functions.chain(unread).sorted_by_key(|own| own.range.start);
        catalogue.changed_functions.extend(in_order);
    }
}

/// Every proposal takes an id, so that no id depends on what else was chosen. Sites that are alike are told
/// apart by their order; those in macros come last, since earlier releases gave ids without them.
fn ids_of_sites(source: &Source, file: &SourceFile, ids: &mut Ids) -> Vec<Vec<String>> {
    let sites = &source.survey.sites;
    let mut names = vec![Vec::new(); sites.len()];
    for (at, site) in sites
        .iter()
        .enumerate()
        .sorted_by_key(|(_, site)| (site.passage.is_some(), site.in_macro))
    {
        names[at].extend(
            site.edits
                .iter()
                .map(|edit| file.id(site.class, &source.survey.items[site.item].path, edit, ids)),
        );
    }
    names
}

fn is_admitted(filter: &Filter, source: &Source, file: &SourceFile, site: &Site) -> bool {
    let function = &source.survey.items[site.item].path;
    (filter.all_sites || !site.widened)
        && file.is_chosen(filter, site.class, function, &site.edits[0])
}
