//! The faults that a subject's markers describe.
//!
//! A marker in Rust that says just what an operator would propose is taken for that proposal. It
//! then has a class and a reach, and needs no build of its own.

use std::collections::{BTreeMap, HashMap};

use super::probe::{Prober, Proposal};
use super::sources::Sources;
use crate::domain::edit::splice;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::text::Lines;
use crate::domain::viability::Fits;
use crate::markers;
use crate::plan::{Candidate, Catalogue, Filter, Opportunity};
use crate::subject::workdir::Workdir;
use crate::subject::{self, Subject};

/// In a cargo project, a Rust file counts only if it is compiled.
pub fn markers_of(subject: &Subject, sources: &Sources) -> Result<Vec<Fault>> {
    let root = subject.pristine.path_of(&subject.root);
    let mut files = subject::markable_files(&root, &subject.config);
    if subject.project.is_cargo() {
        let is_named = |file: &str| subject.config.sources.is_some() && !file.ends_with(".rs");
        files.retain(|file| sources.compiled.contains(file) || is_named(file));
    }
    markers::faults(&markers::read_marked(&root, files)?)
}

impl Catalogue {
    pub fn of_markers(
        markers: Vec<Fault>,
        workdir: &Workdir,
        sources: &Sources,
        filter: &Filter,
        jobs: usize,
        events: Events,
    ) -> Result<Catalogue> {
        let proposals: Vec<Option<Proposal>> = markers
            .iter()
            .map(|marker| proposal_like(marker, sources))
            .collect();
        let known = Vec::from_iter(proposals.iter().flatten().copied());
        let compiling = if known.is_empty() {
            BTreeMap::new()
        } else {
            Prober::new(workdir, sources, jobs, events)?.compiling(
                &known,
                usize::MAX,
                &mut Fits::new(),
            )?
        };
        let mut lines = HashMap::new();
        let candidates =
            markers
                .into_iter()
                .zip(proposals)
                .map(|(marker, proposal)| {
                    match proposal.and_then(|proposal| compiling.get_key_value(&proposal)) {
                        Some((&proposal, &guard)) => {
                            let text = &sources.files[proposal.source].text;
                            let lines = lines
                                .entry(proposal.source)
                                .or_insert_with(|| Lines::new(text));
                            Candidate::proposed(marker.id, (proposal, guard), sources, lines)
                        }
                        None => Candidate {
                            fault: marker,
                            proposal: None,
                            run_time: None,
                        },
                    }
                });
        let opportunities = candidates
            .filter(|candidate| filter.admits_marker(&candidate.fault, sources))
            // With no class to go by, the draw is uniform.
            .map(|candidate| Opportunity {
                class: None,
                faults: vec![candidate],
            });
        Ok(Catalogue {
            opportunities: opportunities.collect(),
            is_marked: true,
        })
    }
}

fn proposal_like(marker: &Fault, sources: &Sources) -> Option<Proposal> {
    let [change] = &marker.changes[..] else {
        return None;
    };
    let (at, replaced) = (sources.position(&change.file)?, &change.edit.range);
    let source = &sources.files[at];
    let sites = source.survey.sites.iter().enumerate();
    let mut edits = sites.flat_map(|(site, found)| {
        found
            .edits
            .iter()
            .enumerate()
            .map(move |(edit, made)| (site, edit, made))
    });
    let (site, edit, _) = edits.find(|(_, _, made)| {
        replaced.start <= made.range.start
            && made.range.end <= replaced.end
            && markers::unmarked(&splice(&source.text, replaced.clone(), [*made])).trim()
                == change.edit.replacement.trim()
    })?;
    Some(Proposal {
        source: at,
        site,
        edit,
    })
}
