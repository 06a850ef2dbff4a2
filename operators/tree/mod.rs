//! The front end for every language but Rust. It parses a file with tree-sitter, and runs the
//! operators over it. All that it knows of a language is in a [`Grammar`].

mod callees;
mod grammar;
mod index;
mod scopes;
mod spot;
mod tagged;
mod typed;

use std::collections::HashSet;
use std::ops::Range;

pub use grammar::Grammar;
pub use index::Index;
use itertools::Itertools;
use scopes::Scopes;
pub use spot::Spot;
pub use tagged::{Id, Tree};

use super::{MAX_FAULTS_PER_SITE, OPERATORS};
use crate::domain::edit::Edit;
use crate::domain::fault::Class;

const ATTRIBUTE: Class = Class::numbered(7);
/// The most that a compiler is asked about for one site.
const MAX_TYPED_PROPOSALS: usize = 6;

/// What one file offers.
pub struct Survey {
    pub sites: Vec<Site>,
    /// In the order of the text.
    pub functions: Vec<Function>,
    pub statements: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
    /// The statements that the grammar cannot read, which have no sites.
    pub unread: Vec<Range<usize>>,
}

pub struct Site {
    pub class: Class,
    pub edits: Vec<Edit>,
    /// It counts only with `--sites all`.
    pub widened: bool,
    /// The classes and functions around it, as in `Class.method`.
    pub path: String,
}

pub struct Function {
    pub path: String,
    pub range: Range<usize>,
    pub body: Range<usize>,
    /// It is inside another function.
    pub is_nested: bool,
    /// What shows of its body without a call.
    pub outward: String,
}

pub fn survey(tree: &Tree, index: &Index) -> Survey {
    let scopes = Scopes::of(tree);
    let statement = |node| {
        tree.ancestors(node)
            .find(|&above| tree.has(above, "statement"))
    };
    let errors = tree.ids().filter(|&node| tree.is_error(node));
    let unread = Vec::from_iter(
        errors
            .map(|node| statement(node).unwrap_or(node))
            .sorted()
            .dedup(),
    );
    let (mut sites, mut values, mut node) = (Vec::new(), HashSet::new(), 0);
    while tree.ids().contains(&node) {
        if tree.has(node, "unseeded") || unread.binary_search(&node).is_ok() {
            node = tree.subtree(node).end;
            continue;
        }
        let is_value = values.remove(&node) || tree.has(node, "value");
        values.extend(tree.parts(node, "wrapper.inner").filter(|_| is_value));
        let spot = Spot {
            node,
            tree,
            scopes: &scopes,
            index,
        };
        sites.extend(sites_at(spot, is_value));
        node += 1;
    }
    let ranges = |tag| tree.tagged(tag).map(|node| tree.range(node)).collect();
    Survey {
        sites,
        functions: functions_in(tree, &scopes),
        statements: ranges("statement"),
        comments: ranges("comment"),
        unread: unread.into_iter().map(|node| tree.range(node)).collect(),
    }
}

/// Those of a [`survey`], without the cost of its sites.
pub fn functions(tree: &Tree) -> Vec<Function> {
    functions_in(tree, &Scopes::of(tree))
}

fn functions_in(tree: &Tree, scopes: &Scopes) -> Vec<Function> {
    let function = |node| {
        let body = tree.part(node, "function.body")?;
        let outward = tree.subtree(body).filter(|&part| tree.has(part, "outward"));
        Some(Function {
            path: path(tree, scopes, body),
            range: tree.range(node),
            body: tree.range(body),
            is_nested: scopes.owners(node).any(|owner| tree.has(owner, "function")),
            outward: outward.map(|part| tree.text(part)).dedup().collect(),
        })
    };
    tree.tagged("function").filter_map(function).collect()
}

fn sites_at(spot: Spot, is_value: bool) -> impl Iterator<Item = Site> {
    let text = spot.tree.text;
    let most = if spot.grammar().is_typed {
        MAX_TYPED_PROPOSALS
    } else {
        MAX_FAULTS_PER_SITE
    };
    OPERATORS.iter().filter_map(move |operator| {
        let proposed = (operator.propose_in_tree)(&spot).into_iter();
        let edits = proposed
            .filter(|edit| text[edit.range.clone()] != edit.replacement)
            .unique_by(|edit| (edit.range.start, edit.replacement.clone()))
            .take(most);
        let edits = Vec::from_iter(edits.map(|edit| set_apart(edit, text)));
        let is_set = operator.class == ATTRIBUTE && spot.is("target");
        (!edits.is_empty()).then(|| Site {
            class: operator.class,
            edits,
            widened: operator.values_only && !is_value && !is_set,
            path: path(
                spot.tree,
                spot.scopes,
                spot.part("function.body").unwrap_or(spot.node),
            ),
        })
    })
}

/// With blanks where it would run into a word beside it, as in `if(x)`.
fn set_apart(mut edit: Edit, text: &str) -> Edit {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    if text[..edit.range.start].ends_with(is_word) && edit.replacement.starts_with(is_word) {
        edit.replacement.insert(0, ' ');
    }
    if text[edit.range.end..].starts_with(is_word) && edit.replacement.ends_with(is_word) {
        edit.replacement.push(' ');
    }
    edit
}

fn path(tree: &Tree, scopes: &Scopes, node: Id) -> String {
    let name = |owner| {
        tree.part(owner, "function.name")
            .or(tree.part(owner, "class.name"))
    };
    let names = Vec::from_iter(scopes.owners(node).filter_map(name));
    names
        .into_iter()
        .rev()
        .map(|name| tree.text(name))
        .join(".")
}
