//! Every opportunity in the chosen files and functions, with its faults.

use globset::GlobSet;
use regex::Regex;

use super::probe::{self, Proposal};
use super::sources::{Source, Sources};
use crate::error::Result;
use crate::event::Events;
use crate::fault::{Change, Class, Fault, Ids};
use crate::operators::survey::{RunTime, Site};
use crate::subject::bench::Bench;
use crate::text::Lines;

const MAX_FAULTS_PER_SITE: usize = 3;
/// Most sites are settled by their nearest proposals, so the rest are probed only where needed.
const FIRST_WAVE: usize = 4;

/// The user's choice of where faults may go.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty for all.
    pub classes: Vec<Class>,
    pub all_sites: bool,
    pub files: Option<GlobSet>,
    pub functions: Option<Regex>,
}

pub struct Catalogue {
    pub opportunities: Vec<Opportunity>,
}

/// A site at which a class has a fault that compiles.
pub struct Opportunity {
    pub class: Option<Class>,
    pub faults: Vec<Candidate>,
}

pub struct Candidate {
    pub fault: Fault,
    /// Where its site is run, unless the compiler evaluates it.
    pub run_time: Option<(usize, RunTime)>,
}

impl Filter {
    fn admits(&self, source: &Source, site: &Site) -> bool {
        let name = source.file.rsplit('/').next().unwrap_or_default();
        let function = &source.survey.items[site.item].path;
        let own_name = function.rsplit("::").next().unwrap_or_default();
        (self.all_sites || !site.widened)
            && (self.classes.is_empty() || self.classes.contains(&site.class))
            && self
                .files
                .as_ref()
                .is_none_or(|globs| globs.is_match(&source.file) || globs.is_match(name))
            && self
                .functions
                .as_ref()
                .is_none_or(|names| names.is_match(function) || names.is_match(own_name))
    }
}

impl Catalogue {
    pub fn generate(
        bench: &Bench,
        sources: &Sources,
        filter: &Filter,
        jobs: usize,
        events: Events,
    ) -> Result<Catalogue> {
        let configured = bench.subject.config.sources.as_ref();
        let mut chosen = Vec::new();
        for (number, source) in sources.files.iter().enumerate() {
            if configured.is_none_or(|globs| globs.is_match(&source.file)) {
                let sites = source.survey.sites.iter().enumerate();
                chosen.extend(
                    sites
                        .filter(|(_, site)| filter.admits(source, site))
                        .map(|(site, _)| (number, site)),
                );
            }
        }
        let mut prober = probe::Prober::new(bench, sources, jobs, events)?;
        let mut compiling = std::collections::BTreeMap::<(usize, usize), Vec<usize>>::new();
        for wave in [0..FIRST_WAVE, FIRST_WAVE..usize::MAX] {
            let open = chosen
                .iter()
                .filter(|site| compiling.get(site).map_or(0, Vec::len) < MAX_FAULTS_PER_SITE);
            let proposals = open.flat_map(|&(source, site)| {
                let count = sources.files[source].survey.sites[site].edits.len();
                (wave.start..wave.end.min(count)).map(move |edit| Proposal { source, site, edit })
            });
            for Proposal { source, site, edit } in prober.compiling(proposals.collect())? {
                compiling.entry((source, site)).or_default().push(edit);
            }
        }
        let (mut opportunities, mut ids) = (Vec::new(), Ids::default());
        for (number, source) in sources.files.iter().enumerate() {
            let lines = Lines::new(&source.text);
            for (position, site) in source.survey.sites.iter().enumerate() {
                // Every proposal takes an id, so that no id depends on what else was chosen.
                let mut faults: Vec<_> = (0..site.edits.len())
                    .map(|edit| Some(fault(source, &lines, site, edit, &mut ids)))
                    .collect();
                let Some(edits) = compiling.get(&(number, position)) else {
                    continue;
                };
                let nearest = edits
                    .iter()
                    .take(MAX_FAULTS_PER_SITE)
                    .filter_map(|&edit| faults[edit].take());
                let run_time = site.run_time.map(|run_time| (number, run_time));
                opportunities.push(Opportunity {
                    class: Some(site.class),
                    faults: nearest.map(|fault| Candidate { fault, run_time }).collect(),
                });
            }
        }
        Ok(Catalogue { opportunities })
    }
}

fn fault(source: &Source, lines: &Lines, site: &Site, edit: usize, ids: &mut Ids) -> Fault {
    /// Enough of a line to tell it from its neighbours; generated code has very long ones.
    const CONTEXT: usize = 120;
    let edit = site.edits[edit].clone();
    let (line, original) = (
        lines.number(edit.range.start),
        &source.text[edit.range.clone()],
    );
    let squeezed = |text: &str| {
        text.split_whitespace()
            .flat_map(str::chars)
            .take(CONTEXT)
            .collect::<String>()
    };
    let identity = [
        &source.file,
        &source.survey.items[site.item].path,
        &squeezed(lines.text(line)),
        &squeezed(original),
        &squeezed(&edit.replacement),
    ];
    Fault {
        id: ids.next(&site.class.name()[..3], &identity.map(String::as_str)),
        class: Some(site.class),
        changes: vec![Change {
            file: source.file.clone(),
            line,
            column: lines.column(edit.range.start),
            original: original.to_owned(),
            edit,
        }],
    }
}
