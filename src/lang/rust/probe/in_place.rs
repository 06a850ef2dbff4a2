//! Tries proposals in the items themselves, many at a time.

use itertools::Itertools;

use super::{Job, Proposal};
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::lang::rust::evaluation;
use crate::subject::Tree;

impl Job<'_> {
    /// Groups of proposals, each within one crate, that can be applied together.
    pub fn layers(self, mut proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
        proposals.sort_by_key(|proposal| (proposal.source, self.edit(proposal).range.start));
        let mut layers: Vec<Vec<Proposal>> = Vec::new();
        for proposal in proposals {
            let fits_after = |last: &Proposal| {
                if last.source == proposal.source {
                    self.edit(last).range.end <= self.edit(&proposal).range.start
                } else {
                    self.source(last).compilation == self.source(&proposal).compilation
                }
            };
            match layers
                .iter_mut()
                .find(|layer| layer.last().is_some_and(fits_after))
            {
                Some(layer) => layer.push(proposal),
                None => layers.push(vec![proposal]),
            }
        }
        layers
    }

    /// Group testing: a group that builds clears all its members, and one that does not is halved.
    pub fn in_place(self, tree: &Tree, group: &[Proposal]) -> Result<Vec<Proposal>> {
        let edits = group
            .iter()
            .map(|p| (p.source, self.edit(p)))
            .into_group_map();
        let text = |(at, source)| {
            let own = edits.get(&at).map_or(&[][..], Vec::as_slice);
            let cuts = evaluation::cuts(source, own);
            (!own.is_empty() || !cuts.is_empty()).then(|| {
                (
                    at,
                    edited(&source.text, cuts.iter().chain(own.iter().copied())),
                )
            })
        };
        let edited = Vec::from_iter(self.sources.files.iter().enumerate().filter_map(text));
        let texts = edited
            .iter()
            .map(|(at, text)| (*at, text.as_str()))
            .collect();
        let errors = self.check(tree, self.source(&group[0]).compilation, texts)?;
        if errors.is_some_and(|errors| errors.is_empty()) {
            return Ok(group.to_vec());
        } else if group.len() == 1 {
            return Ok(Vec::new());
        }
        let (first, second) = group.split_at(group.len() / 2);
        Ok([self.in_place(tree, first)?, self.in_place(tree, second)?].concat())
    }
}
