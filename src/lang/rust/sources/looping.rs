//! Which items a constant needs whose evaluation runs a loop.

use std::collections::HashSet;

use itertools::Itertools;

use super::Source;
use crate::operators::survey::{ItemKind, words};

/// A source file and one of its items.
type Key = (usize, usize);

/// An item is taken to use every constant and `const fn` whose name it holds.
pub fn items(files: &[Source]) -> HashSet<Key> {
    let (mut evaluable, mut with_loops) = (HashSet::new(), Vec::new());
    for (number, Source { survey, .. }) in files.iter().enumerate() {
        let constants = (survey.items.iter()).positions(|item| item.kind.is_const());
        let sites = survey.sites.iter().filter(|site| site.in_constant);
        let items = constants.chain(sites.map(|site| site.item));
        evaluable.extend(items.map(|item| (number, item)));
        with_loops.extend(survey.constant_loops.iter().map(|own| (number, own.item)));
    }
    let item = |(source, item): Key| (&files[source], &files[source].survey.items[item]);
    let by_name = evaluable.iter().copied().into_group_map_by(|&key| {
        let (source, item) = item(key);
        source.name_of(item)
    });
    let mut uses = Vec::new();
    for &user in evaluable.iter().filter(|_| !with_loops.is_empty()) {
        let (source, item) = item(user);
        let names = words(&source.text[item.name.end..item.range.end]).unique();
        let used = names.filter_map(|name| by_name.get(name)).flatten();
        uses.extend(used.map(|&used| (user, used)));
    }
    let users = reachable(with_loops, uses.iter().map(|&(user, used)| (used, user)));
    let is_evaluated = |key: &Key| !matches!(item(*key).1.kind, ItemKind::ConstFunction { .. });
    reachable(
        users.into_iter().filter(is_evaluated).collect(),
        uses.into_iter(),
    )
}

fn reachable(mut due: Vec<Key>, edges: impl Iterator<Item = (Key, Key)>) -> HashSet<Key> {
    let (mut edges, mut found) = (edges.into_group_map(), HashSet::new());
    while let Some(key) = due.pop() {
        found.insert(key);
        due.extend(edges.remove(&key).unwrap_or_default());
    }
    found
}
