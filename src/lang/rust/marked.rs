//! The faults that a subject's markers describe.
//!
//! A marker in Rust that says just what an operator would propose is taken for that proposal. It
//! then has a class and a reach, and needs no build of its own.

use std::collections::{BTreeMap, HashMap};

use super::cargo::Cargo;
use super::catalogue::Locations;
use super::probe::{Prober, Proposal};
use super::sources::Sources;
use crate::domain::edit::splice;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::{Change, Fault};
use crate::domain::viability::Fits;
use crate::judge::Planning;
use crate::lang::sites::SourceFile;
use crate::markers;
use crate::plan::{Candidate, Catalogue};
use crate::subject::Subject;

/// A Rust file counts only if it is compiled, and any other only if `sources` names it.
pub fn markers_of(subject: &Subject, sources: &Sources, events: Events) -> Result<Vec<Fault>> {
    let is_named = |file: &str| subject.config.sources.is_some() && !file.ends_with(".rs");
    subject.markers(
        |file| sources.compiled.contains(file) || is_named(file),
        events,
    )
}

pub fn catalogue(
    markers: Vec<Fault>,
    cargo: &Cargo,
    sources: &Sources,
    planning: Planning,
    locations: &mut Locations,
) -> Result<Catalogue> {
    let proposals = Vec::from_iter(markers.iter().map(|marker| proposal_like(marker, sources)));
    let known = Vec::from_iter(proposals.iter().flatten().copied());
    let compiling = if known.is_empty() {
        BTreeMap::new()
    } else {
        Prober::new(cargo, sources, planning)?.compiling(&known, usize::MAX, &mut Fits::new())?
    };
    let mut lines = HashMap::new();
    let candidate = |(marker, proposal): (Fault, Option<Proposal>)| {
        let Some((&proposal, &guard)) = proposal.and_then(|own| compiling.get_key_value(&own))
        else {
            return Candidate::from(marker);
        };
        let source = &sources.files[proposal.source];
        let lines = lines
            .entry(proposal.source)
            .or_insert_with(|| SourceFile::new(&source.file, &source.text));
        locations.add_proposal(marker.id, (proposal, guard), sources, lines)
    };
    let functions_at = |change: &Change| {
        let source = sources.position(&change.file);
        let items = source
            .into_iter()
            .flat_map(|at| &sources.files[at].survey.items);
        let around = items.filter(|item| item.range.contains(&change.edit.range.start));
        around.map(|item| item.path.as_str()).collect()
    };
    let candidates = markers.into_iter().zip(proposals).map(candidate);
    Ok(Catalogue::of_markers(candidates.filter(|candidate| {
        planning
            .filter
            .admits_marker(&candidate.fault, functions_at)
    })))
}

fn proposal_like(marker: &Fault, sources: &Sources) -> Option<Proposal> {
    let [change] = &marker.changes[..] else {
        return None;
    };
    let (at, replaced) = (sources.position(&change.file)?, &change.edit.range);
    let source = &sources.files[at];
    // A marker's class decides what `--classes` draws, so it is never one that came later.
    let sites = source.survey.sites.iter().enumerate();
    let sites = sites.filter(|(_, site)| !site.class.is_opt_in());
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
