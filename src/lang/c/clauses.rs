//! The places of one file at which faults are switched on, and reach is recorded.
//!
//! A *clause* is code that can be exchanged as a whole for a faulty copy, with no change to the types
//! around it. A *region* is code that starts to run whenever its probe does.

use std::ops::Range;

use crate::operators::tree::{Id, Tree};

#[derive(Default)]
pub struct Clauses {
    /// In the order of the text; a function's body comes before the clauses in it.
    pub all: Vec<Clause>,
    pub regions: Vec<Region>,
}

pub struct Clause {
    pub range: Range<usize>,
    pub kind: Kind,
    /// Its own, then those that are written with it.
    pub regions: Range<usize>,
    /// No directive stands in it.
    pub is_copyable: bool,
}

#[derive(PartialEq)]
pub enum Kind {
    /// The statements of a function.
    Body,
    /// One that holds no others.
    Statement,
    /// Only its truth counts.
    Condition,
    /// Its value is not used.
    Effect,
    /// The first value of the local of this name.
    Initial(String),
    /// The value of a `switch`, whose type would change beside another. It has no copies.
    Switched,
    /// The place after a `case`.
    Label,
}

pub struct Region {
    pub range: Range<usize>,
    pub probe: Probe,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Probe {
    /// That of a clause. It is counted for coverage if it is a statement.
    Entry {
        is_statement: bool,
    },
    /// An outcome of a condition, or a `case`.
    Branch,
    /// The right operand of `&&`, or of `||`.
    And,
    Or,
    /// An arm of `?:`, whose condition is at these offsets. Its type counts though it is not run.
    Arm {
        choice: (usize, usize),
        is_first: bool,
    },
}

impl Clauses {
    /// `directives` has the start of each.
    pub fn of(tree: &Tree, directives: &[usize]) -> Clauses {
        let (mut clauses, mut node, mut end_of_body) = (Clauses::default(), 0, 0);
        while tree.ids().contains(&node) {
            let (mut range, end) = (tree.range(node), tree.subtree(node).end);
            let is_body = |above| tree.part(above, "function.body") == Some(node);
            let kind = if node >= end_of_body {
                // The grammar may have had to make up its closing brace.
                (tree.parent(node).is_some_and(is_body) && tree.text(node).ends_with('}'))
                    .then_some(Kind::Body)
            } else {
                kind_of(tree, node)
            };
            let Some(kind) = kind else {
                let is_closed = tree.has(node, "_fixed") || tree.is_error(node);
                node = if is_closed { end } else { node + 1 };
                continue;
            };
            let has = |holds: &dyn Fn(Id) -> bool| tree.subtree(node).any(holds);
            let next = if kind == Kind::Body { node + 1 } else { end };
            // In a block of its own, a compound literal would end too soon.
            let is_sound = kind == Kind::Body
                || !(has(&|own| tree.is_error(own))
                    || (kind == Kind::Statement && has(&|own| tree.has(own, "_temporary"))));
            match kind {
                Kind::Body => (range, end_of_body) = (range.start + 1..range.end - 1, end),
                Kind::Label => range = range.end..range.end,
                _ => {}
            }
            if is_sound && !tree.has(node, "unseeded") {
                let first = directives.partition_point(|&at| at < range.start);
                let is_plain = directives.get(first).is_none_or(|&at| at >= range.end);
                clauses.add(tree, node, range, kind, is_plain);
            }
            node = next;
        }
        clauses
    }

    fn add(&mut self, tree: &Tree, node: Id, range: Range<usize>, kind: Kind, is_plain: bool) {
        let first = self.regions.len();
        let mut add = |range, probe| self.regions.push(Region { range, probe });
        let is_statement = !matches!(kind, Kind::Body | Kind::Effect);
        match kind {
            Kind::Label => add(0..0, Probe::Branch),
            _ => add(range.clone(), Probe::Entry { is_statement }),
        }
        if kind == Kind::Condition {
            add(0..0, Probe::Branch);
            add(0..0, Probe::Branch);
        }
        let mut part = node;
        while kind != Kind::Body && is_plain && tree.subtree(node).contains(&part) {
            let own = tree.range(part);
            for (tag, probe) in [("_and", Probe::And), ("_or", Probe::Or)] {
                if tree.has(part, tag) && part != node {
                    add(own.clone(), probe);
                }
            }
            for (at, arm) in tree.parts(part, "_choice.arm").enumerate() {
                let (choice, is_first) = ((own.start, own.end), at == 0);
                add(tree.range(arm), Probe::Arm { choice, is_first });
            }
            // A macro may print its arguments, or need them to be constants.
            part = if tree.has(part, "_fixed") {
                tree.subtree(part).end
            } else {
                part + 1
            };
        }
        self.all.push(Clause {
            is_copyable: is_plain && !matches!(kind, Kind::Switched | Kind::Label),
            regions: first..self.regions.len(),
            range,
            kind,
        });
    }

    /// The positions of those that hold this range, the innermost first.
    pub fn around(&self, range: &Range<usize>) -> impl Iterator<Item = usize> {
        let before = self
            .all
            .partition_point(|own| own.range.start <= range.start);
        let body = self.all[..before]
            .iter()
            .rposition(|own| own.kind == Kind::Body);
        let inner = (0..before).rfind(|&at| self.all[at].kind != Kind::Label);
        let found = inner
            .into_iter()
            .chain(body.filter(|&at| Some(at) != inner));
        found.filter(|&at| range.end <= self.all[at].range.end)
    }
}

fn kind_of(tree: &Tree, node: Id) -> Option<Kind> {
    let kinds = [
        ("_simple", Kind::Statement),
        ("_test", Kind::Condition),
        ("_effect", Kind::Effect),
        ("_switched", Kind::Switched),
        ("_label", Kind::Label),
    ];
    let name = tree.part(node, "_initial.name");
    let initial = name.map(|name| Kind::Initial(tree.text(name).to_owned()));
    initial.or_else(|| Some(kinds.into_iter().find(|(tag, _)| tree.has(node, tag))?.1))
}
