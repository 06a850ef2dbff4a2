//! Asks javac which of the operators' proposals compile. Each round tries one in every clause of every
//! file, since their errors cannot be mixed up. What is drawn is compiled exactly, in `variants`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use super::build::Build;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Class;
use crate::domain::viability::{Fit, Fits};
use crate::operators::MAX_FAULTS_PER_SITE;
use crate::plan::{Candidate, Catalogue, Opportunity};

/// Only a huge expression needs more. The rest of its proposals are taken to compile, until they are drawn.
const MOST_ROUNDS: usize = 100;

/// A proposal, with the part of the text in which an error would be its own.
struct Question<'a> {
    key: u64,
    edit: &'a Edit,
    scope: Range<usize>,
}

fn key(candidate: &Candidate) -> u64 {
    candidate.run_time.map_or(0, |at| at.key)
}

/// Leaves each site its first few proposals that compile.
pub fn keep_compiling(
    build: &Build,
    catalogue: &mut Catalogue,
    fits: &mut Fits,
    events: Events,
) -> Result<()> {
    let mut open = Vec::from_iter(&catalogue.opportunities);
    events.stage("seeing which faults compile", Some(open.len()));
    for _ in 0..MOST_ROUNDS {
        let before = open.len();
        open.retain(|site| next_unknown(site, fits).is_some());
        events.advance(before - open.len());
        let due = open.iter().filter_map(|site| next_unknown(site, fits));
        let by_file = due.into_group_map_by(|own| own.run_time.map_or(0, |at| at.body.0));
        let questions = by_file
            .into_iter()
            .map(|(file, due)| (file, questions(build, file, &due)));
        for (set, files) in questions.into_group_map_by(|(file, _)| build.files[*file].set) {
            ask(build, set, &files, fits)?;
        }
    }
    for site in &mut catalogue.opportunities {
        site.faults
            .retain(|own| !matches!(fits.get(&key(own)), Some(Fit::Fails)));
        site.faults.truncate(MAX_FAULTS_PER_SITE);
    }
    catalogue
        .opportunities
        .retain(|site| !site.faults.is_empty());
    Ok(())
}

fn next_unknown<'a>(site: &'a Opportunity, fits: &Fits) -> Option<&'a Candidate> {
    let possible = site
        .faults
        .iter()
        .filter(|own| !matches!(fits.get(&key(own)), Some(Fit::Fails)));
    possible
        .take(MAX_FAULTS_PER_SITE)
        .find(|own| !fits.contains_key(&key(own)))
}

/// As many of the proposals for a file as can be tried at once, in the order of the text.
fn questions<'a>(build: &Build, file: usize, due: &[&'a Candidate]) -> Vec<Question<'a>> {
    let structure = &build.files[file].structure;
    let (mut questions, mut clauses) = (Vec::new(), HashSet::new());
    // For each body that has a question, whether that needs all of it.
    let mut bodies = HashMap::<Option<usize>, bool>::new();
    for candidate in due {
        let edit = &candidate.fault.place().edit;
        let body = structure.body_around(&edit.range);
        // Without a statement, a variable may be unset or a `catch` needless, anywhere in the body.
        let deletes = matches!(candidate.fault.class, Some(Class::STATEMENT | Class::BODY));
        let clause = structure
            .clause_around(&edit.range)
            .filter(|&at| !(deletes || structure.clauses[at].binds) || body.is_none());
        let scope = match (clause, bodies.get(&body)) {
            (Some(clause), None | Some(false)) if clauses.insert(clause) => {
                &structure.clauses[clause].range
            }
            (None, None) => body.map_or(&edit.range, |at| &structure.bodies[at].inside),
            _ => continue,
        };
        bodies.insert(body, clause.is_none());
        questions.push(Question {
            key: key(candidate),
            edit,
            // javac names the closing brace for what a body has failed to do.
            scope: scope.start..scope.end + usize::from(deletes),
        });
    }
    questions.sort_by_key(|own| own.edit.range.start);
    questions
}

fn ask(build: &Build, set: usize, files: &[(usize, Vec<Question>)], fits: &mut Fits) -> Result<()> {
    let (mut jobs, mut scopes) = (Vec::new(), Vec::new());
    for (file, questions) in files {
        let structure = &build.files[*file].structure;
        let asked = HashSet::<_>::from_iter(
            questions
                .iter()
                .map(|own| structure.body_around(&own.edit.range)),
        );
        let unasked = structure
            .bodies
            .iter()
            .enumerate()
            .filter(|(at, body)| body.is_method && !asked.contains(&Some(*at)));
        let stubs = unasked.map(|(_, body)| Edit::new(body.inside.clone(), "throw null;"));
        // A method of an anonymous class may lie among the arguments that a question exchanges.
        let is_clear = |stub: &Edit| {
            !questions
                .iter()
                .any(|own| own.edit.range.contains(&stub.range.start))
        };
        let edits = stubs
            .filter(is_clear)
            .chain(questions.iter().map(|own| own.edit.clone()));
        let edits = Vec::from_iter(edits.sorted_by_key(|edit| edit.range.end));
        let growth = edits.iter().scan(0, |sum, edit| {
            *sum += edit.replacement.len() as isize - edit.range.len() as isize;
            Some(*sum)
        });
        let growth = Vec::from_iter([0].into_iter().chain(growth));
        let moved = |at: usize| {
            at.saturating_add_signed(growth[edits.partition_point(|edit| edit.range.end <= at)])
        };
        scopes.push(Vec::from_iter(
            questions
                .iter()
                .map(|own| moved(own.scope.start)..moved(own.scope.end)),
        ));
        jobs.push(build.job(
            *file,
            &edited(build.weaver(*file).text, &edits),
            PathBuf::new(),
        )?);
        fits.extend(questions.iter().map(|own| (own.key, Fit::Alone)));
    }
    for error in build.compiler.check(&build.settings(set), &jobs)? {
        let Some(job) = error.job else { continue };
        let blamed = scopes[job]
            .iter()
            .positions(|scope| scope.contains(&error.offset));
        fits.extend(blamed.map(|at| (files[job].1[at].key, Fit::Fails)));
    }
    Ok(())
}
