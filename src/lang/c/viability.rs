//! Asks the compiler which of the operators' proposals compile with no new complaint.
//!
//! Each proposal in a clause is written as a copy of that clause, so one call answers for a whole file.
//! The others are tried in place, many at a time.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::checker::Checker;
use super::instrument::Fallbacks;
use super::weave::{Copies, QUESTION, Weaver};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;

/// Returns the ids of those of a file's `proposals` that fail, and what cannot be done to its clauses.
pub fn ask<'a>(
    checker: &Checker,
    file: usize,
    proposals: &[(&'a str, &Edit)],
) -> Result<(HashSet<&'a str>, Fallbacks)> {
    let (source, own) = (
        &checker.program.sources.files[file],
        &checker.program.files[file],
    );
    let (mut failing, mut fallbacks) = (HashSet::new(), Fallbacks::default());
    let errors = |refused: &HashSet<usize>| {
        let weaver = Weaver {
            file: own,
            text: &source.as_read,
            refused,
            asks: false,
        };
        let found = checker.complaints(file, &weaver.woven(&Copies::new()))?;
        Result::Ok(Vec::from_iter(
            found.iter().filter(|own| own.is_error).map(|own| own.line),
        ))
    };
    while let lines = errors(&fallbacks.refused)?
        && fallbacks.learn(own, &source.as_read, &lines)
    {}

    // An undeclared name is reported only once in a function, so this goes on until nothing is.
    loop {
        let open = proposals.iter().filter(|(id, _)| !failing.contains(*id));
        let by_clause = open.into_group_map_by(|(_, edit)| fallbacks.clause_for(own, edit));
        let (mut copies, mut asked) = (Copies::new(), Vec::new());
        for (clause, own) in by_clause
            .iter()
            .filter_map(|(at, own)| Some(((*at)?, own)))
            .sorted_by_key(|own| own.0)
        {
            let unchanged = asked.len();
            for proposal in [None].into_iter().chain(own.iter().map(Some)) {
                let copy = (asked.len() as u32, proposal.map(|own| own.1));
                copies.entry(clause).or_default().push(copy);
                asked.push((clause, unchanged, proposal.map(|own| own.0)));
            }
        }
        let weaver = Weaver {
            file: own,
            text: &source.as_read,
            refused: &fallbacks.refused,
            asks: true,
        };
        let mut counts = HashMap::<usize, [usize; 2]>::new();
        for complaint in checker.complaints(file, &weaver.woven(&copies))? {
            let number = complaint
                .file
                .strip_prefix(QUESTION)
                .and_then(|own| own.parse().ok());
            number
                .into_iter()
                .for_each(|at| counts.entry(at).or_default()[usize::from(complaint.is_error)] += 1);
        }
        let before = (failing.len(), fallbacks.unique.len());
        for (&number, &[warnings, errors]) in &counts {
            let (clause, unchanged, id) = asked[number];
            let [usual, refusals] = counts.get(&unchanged).copied().unwrap_or_default();
            match id {
                _ if refusals > 0 => _ = fallbacks.unique.insert(clause),
                Some(id) if errors > 0 || warnings > usual => _ = failing.insert(id),
                _ => {}
            }
        }
        if before == (failing.len(), fallbacks.unique.len()) {
            let rest = by_clause.get(&None).into_iter().flatten();
            failing.extend(in_place(checker, file, rest.map(|own| **own).collect())?);
            return Ok((failing, fallbacks));
        }
    }
}

/// Group testing: a group that compiles clears all its members, and one that does not is halved.
fn in_place<'a>(
    checker: &Checker,
    file: usize,
    mut proposals: Vec<(&'a str, &Edit)>,
) -> Result<Vec<&'a str>> {
    if proposals.is_empty() {
        return Ok(Vec::new());
    }
    proposals.sort_by_key(|(_, edit)| edit.range.start);
    let mut groups = Vec::<Vec<(&str, &Edit)>>::new();
    for proposal in proposals {
        let is_clear = |group: &&mut Vec<(_, &Edit)>| {
            group
                .last()
                .is_some_and(|last| last.1.range.end <= proposal.1.range.start)
        };
        match groups.iter_mut().find(is_clear) {
            Some(group) => group.push(proposal),
            None => groups.push(vec![proposal]),
        }
    }
    let text = &checker.program.sources.files[file].text;
    let (usual, mut failing) = (checker.complaints(file, text)?.len(), Vec::new());
    while let Some(mut group) = groups.pop() {
        let found = checker.complaints(file, &edited(text, group.iter().map(|own| own.1)))?;
        match group[..] {
            _ if found.len() <= usual && !found.iter().any(|own| own.is_error) => {}
            [(id, _)] => failing.push(id),
            _ => groups.extend([group.split_off(group.len() / 2), group]),
        }
    }
    Ok(failing)
}
