//! Tries proposals in the items themselves, many at a time.

use super::{Job, Proposal};
use crate::domain::edit::edited;
use crate::domain::error::Result;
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
        let edited: Vec<(usize, String)> = group
            .chunk_by(|a, b| a.source == b.source)
            .map(|own| {
                (
                    own[0].source,
                    edited(&self.source(&own[0]).text, own.iter().map(|p| self.edit(p))),
                )
            })
            .collect();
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
