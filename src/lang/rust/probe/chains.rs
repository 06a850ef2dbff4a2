//! Writes the proposals in a long chain of operators as a row of statements, each of which has its
//! operands in variables. Guards would copy the operands, and nest deeper than rustc can parse.

use std::collections::BTreeMap;

use super::{Job, Proposal};
use crate::lang::rust::weave::{Woven, Wrap};
use crate::operators::survey::Link;

/// Leaves out the proposals that are in no long chain.
pub fn wraps<O: Copy>(
    job: Job,
    proposals: impl Iterator<Item = Proposal>,
    owner: impl Fn(Proposal) -> O,
) -> Vec<Wrap<O>> {
    let [left, right] = Link::OPERANDS;
    let mut links = BTreeMap::<_, (&Link, Vec<Proposal>)>::new();
    for proposal in proposals {
        if let Some(link) = &job.site(&proposal).link {
            let range = &job.edit(&proposal).range;
            let place = links.entry((range.start, range.end));
            place.or_insert((link, Vec::new())).1.push(proposal);
        }
    }
    let wrap = |range, before, after| Wrap {
        range,
        rank: 3,
        before,
        after,
        owner: None,
    };
    let (links, mut wraps) = (Vec::from_iter(links), Vec::new());
    let rows = links.chunk_by(|(one, _), (next, (link, _))| *one == (next.0, link.gap.start));
    for row in rows {
        let mut pending = Woven::plain(");");
        for (_, (link, proposals)) in row {
            pending.text += &format!("let {right} = (/* ");
            wraps.push(wrap(link.gap.clone(), pending, Woven::plain(" */")));
            // The original comes first, so that an error in a proposal leaves the value its type.
            let original = &link.original;
            pending = Woven::plain(format!(
                "); let __seed_value; match 0u32 {{0 => __seed_value = {original},"
            ));
            for (&proposal, slot) in proposals.iter().zip(1..) {
                let own = job.site(&proposal).link.as_ref().unwrap_or(link);
                let arm = format!("{slot} => __seed_value = {},", own.faulty[proposal.edit]);
                pending.append(Woven::plain(arm).owned_by(owner(proposal)));
            }
            pending.text += &format!("_ => loop {{}}}} let {left} = __seed_value;");
        }
        pending.text += &format!("{left}}})");
        let ((start, end), _) = row[row.len() - 1];
        wraps.push(wrap(
            start..end,
            Woven::plain(format!("({{let {left} = (")),
            pending,
        ));
    }
    wraps
}
