//! A syntax tree whose nodes carry the tags of a grammar's query.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Parser, QueryCursor, StreamingIterator};

use super::grammar::{Grammar, TAGS};
use crate::domain::edit::{Edit, edited};

/// A node's position in the tree, in the order of the text. Being flat, the tree is never walked by
/// recursion, however deep it is.
pub type Id = usize;

pub struct Tree<'a> {
    pub text: &'a str,
    pub grammar: &'static Grammar,
    nodes: Vec<Node>,
}

struct Node {
    range: Range<usize>,
    kind: u16,
    parent: Option<Id>,
    /// The first node after its descendants.
    end: Id,
    previous: Option<Id>,
    is_error: bool,
    /// Each with the node that it links to; a plain tag links to its own.
    tags: Vec<(&'static str, Id)>,
}

impl<'a> Tree<'a> {
    pub fn parse(text: &'a str, grammar: &'static Grammar) -> Tree<'a> {
        Tree::parse_as(text, text, &[], grammar)
    }

    /// For a text that the grammar cannot read as it is. `stand_in` is as long, and is parsed with
    /// these insertions, which are in order.
    pub fn parse_as(
        text: &'a str,
        stand_in: &str,
        insertions: &[Edit],
        grammar: &'static Grammar,
    ) -> Tree<'a> {
        let code = edited(stand_in, insertions);
        let mut parser = Parser::new();
        parser
            .set_language(&(grammar.language)())
            .expect("the grammar suits this tree-sitter");
        let parsed = parser
            .parse(&code, None)
            .expect("parsing has no time limit");
        let (mut nodes, ids) = flattened(&parsed);
        let query = grammar.compiled();
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, parsed.root_node(), code.as_bytes());
        while let Some(found) = matches.next() {
            let captures = found.captures().iter();
            let captures = Vec::from_iter(captures.filter_map(|capture| {
                let name: &'static str = query.capture_names()[capture.index as usize];
                Some((name, *ids.get(&capture.node.id())?))
            }));
            for &(name, node) in &captures {
                let head = name.split_once('.').map(|(head, _)| head);
                let owner = captures.iter().find(|(other, _)| Some(*other) == head);
                let tags = &mut nodes[owner.map_or(node, |owner| owner.1)].tags;
                // Tags come in order, so a repeat is among the last.
                if !tags.iter().rev().take(8).any(|tag| *tag == (name, node)) {
                    tags.push((name, node));
                }
            }
        }
        let original = offsets_without(insertions);
        for Node { range, .. } in &mut nodes {
            *range = original(range.start)..original(range.end);
        }
        Tree {
            text,
            grammar,
            nodes,
        }
    }

    pub fn ids(&self) -> Range<Id> {
        0..self.nodes.len()
    }

    pub fn range(&self, node: Id) -> Range<usize> {
        self.nodes[node].range.clone()
    }

    pub fn text(&self, node: Id) -> &'a str {
        &self.text[self.range(node)]
    }

    /// The text without its blanks, for comparing.
    pub fn squeezed(&self, node: Id) -> String {
        self.text(node).split_whitespace().collect()
    }

    pub fn kind(&self, node: Id) -> u16 {
        self.nodes[node].kind
    }

    pub fn is_error(&self, node: Id) -> bool {
        self.nodes[node].is_error
    }

    pub fn has(&self, node: Id, tag: &str) -> bool {
        self.part(node, tag).is_some()
    }

    pub fn part(&self, node: Id, tag: &str) -> Option<Id> {
        self.parts(node, tag).next()
    }

    pub fn parts(&self, node: Id, tag: &str) -> impl Iterator<Item = Id> {
        let tags = self.nodes[node].tags.iter();
        tags.filter(move |own| own.0 == tag).map(|own| own.1)
    }

    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = Id> {
        debug_assert!(TAGS.contains(&tag), "{tag}");
        self.ids().filter(move |&node| self.has(node, tag))
    }

    /// The type that the query gives it.
    pub fn stated_type(&self, node: Id) -> Option<&'static str> {
        let mut tags = self.nodes[node].tags.iter();
        tags.find_map(|(tag, _)| tag.strip_prefix("type."))
    }

    pub fn parent(&self, node: Id) -> Option<Id> {
        self.nodes[node].parent
    }

    /// The node itself first.
    pub fn ancestors(&self, node: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    /// The node and its descendants.
    pub fn subtree(&self, node: Id) -> Range<Id> {
        node..self.nodes[node].end
    }

    /// Without comments.
    pub fn children(&self, node: Id) -> impl Iterator<Item = Id> {
        let first = Some(node + 1).filter(|first| self.subtree(node).contains(first));
        self.siblings_from(first)
    }

    /// The siblings on either side, comments aside.
    pub fn neighbours(&self, node: Id) -> Option<(Id, Id)> {
        let previous = |&node: &Id| self.nodes[node].previous;
        let mut before = std::iter::successors(previous(&node), previous);
        let before = before.find(|&node| !self.has(node, "comment"))?;
        Some((before, self.siblings_from(Some(node)).nth(1)?))
    }

    fn siblings_from(&self, first: Option<Id>) -> impl Iterator<Item = Id> {
        let next = |&node: &Id| {
            let Node { end, parent, .. } = self.nodes[node];
            (self.nodes.get(end)?.parent == parent).then_some(end)
        };
        std::iter::successors(first, next).filter(|&node| !self.has(node, "comment"))
    }
}

/// Gives the offset in a text that stands for one in the text with these insertions.
fn offsets_without(insertions: &[Edit]) -> impl Fn(usize) -> usize {
    let inserted = insertions.iter().scan(0, |growth, own| {
        let start = own.range.start + *growth;
        *growth += own.replacement.len();
        Some((start, start + own.replacement.len(), own.range.start))
    });
    let inserted = Vec::from_iter(inserted);
    move |at| {
        let before = inserted[..inserted.partition_point(|own| own.0 < at)].last();
        before.map_or(at, |&(_, end, place)| place + at.saturating_sub(end))
    }
}

/// With the position of each node, by tree-sitter's id for it.
fn flattened(tree: &tree_sitter::Tree) -> (Vec<Node>, HashMap<usize, Id>) {
    let (mut nodes, mut ids) = (Vec::<Node>::new(), HashMap::new());
    let (mut cursor, mut parent, mut previous) = (tree.walk(), None, None);
    loop {
        let (node, mut current) = (cursor.node(), nodes.len());
        ids.insert(node.id(), current);
        nodes.push(Node {
            range: node.byte_range(),
            kind: node.kind_id(),
            parent,
            end: current + 1,
            previous,
            is_error: node.is_error() || node.is_missing(),
            tags: Vec::new(),
        });
        if cursor.goto_first_child() {
            (parent, previous) = (Some(current), None);
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(above) = parent else {
                return (nodes, ids);
            };
            cursor.goto_parent();
            nodes[above].end = nodes.len();
            (current, parent) = (above, nodes[above].parent);
        }
        previous = Some(current);
    }
}
