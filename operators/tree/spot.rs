//! One node of a tree, as an operator sees it.

use super::grammar::Grammar;
use super::index::Index;
use super::scopes::{Scopes, Type};
use super::tagged::{Id, Tree};
use crate::domain::edit::Edit;
use crate::operators::{Alternatives, wrapped};

/// How far along a chain such as `a + b + "c"` a type is looked for.
const CHAIN: usize = 6;

#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub node: Id,
    pub tree: &'a Tree<'a>,
    pub scopes: &'a Scopes<'a>,
    pub(super) index: &'a Index<'a>,
}

impl<'a> Spot<'a> {
    pub fn is(&self, tag: &str) -> bool {
        self.tree.has(self.node, tag)
    }

    pub fn part(&self, tag: &str) -> Option<Id> {
        self.tree.part(self.node, tag)
    }

    pub fn text(&self) -> &'a str {
        self.tree.text(self.node)
    }

    pub fn grammar(&self) -> &'static Grammar {
        self.tree.grammar
    }

    pub fn replace(&self, node: Id, replacement: impl Into<String>) -> Edit {
        Edit::new(self.tree.range(node), replacement)
    }

    pub fn variants_beside(&self, name: &str, owner: Option<&str>) -> Vec<&'a str> {
        self.index.variants_beside(name, owner)
    }

    pub fn type_of(&self, node: Id) -> Type {
        self.type_within(node, CHAIN)
    }

    fn type_within(&self, node: Id, depth: usize) -> Type {
        let Spot { tree, scopes, .. } = self;
        if let Some(name) = tree.stated_type(node) {
            return Type::Evident(name);
        }
        let declared = if tree.subtree(node).len() == 1 || tree.has(node, "name") {
            scopes.local(node, tree.text(node))
        } else {
            scopes.member(node)
        };
        if let Some(declared) = declared {
            return declared.of_type.clone();
        }
        let operands = self.operator_of(node).and_then(|own| tree.neighbours(own));
        let operands = operands.into_iter().flat_map(<[Id; 2]>::from);
        let parts = operands.chain(tree.parts(node, "wrapper.inner"));
        let mut types = (parts.filter(|_| depth > 0)).map(|part| self.type_within(part, depth - 1));
        types
            .find(|found| !self.has_arithmetic(found))
            .unwrap_or_default()
    }

    fn has_arithmetic(&self, of_type: &Type) -> bool {
        let mut without = self.grammar().without_arithmetic.iter();
        (of_type.name()).is_none_or(|name| !without.any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// Whether this is an operator that joins or formats values such as strings.
    pub fn joins(&self) -> bool {
        let plain = |operator| self.tree.text(operator).trim_end_matches('=');
        let is_alike = |&above: &Id| self.operator_of(above).map(plain) == Some(plain(self.node));
        let chain = self.tree.ancestors(self.node).skip(1).take(CHAIN);
        self.is("operator")
            && (chain.take_while(is_alike)).any(|above| !self.has_arithmetic(&self.type_of(above)))
    }

    fn operator_of(&self, node: Id) -> Option<Id> {
        let second = self.tree.children(node).nth(1);
        second.filter(|&child| self.tree.has(child, "operator"))
    }

    fn strength(&self, node: Id) -> Option<usize> {
        Some(
            self.grammar()
                .strength(&self.symbol(self.operator_of(node)?)),
        )
    }

    fn symbol(&self, operator: Id) -> String {
        Vec::from_iter(self.tree.text(operator).split_whitespace()).join(" ")
    }

    /// An edit for each of the alternatives to this operator; none unless it is one.
    pub fn swap_operator(&self, alternatives: Alternatives) -> Vec<Edit> {
        if !self.is("operator") {
            return Vec::new();
        }
        let grammar = self.grammar();
        let symbols = alternatives(grammar.in_rust(&self.symbol(self.node))).iter();
        let swap = |symbol: &&str| self.with_operator(grammar.spelt(symbol));
        symbols.filter_map(swap).collect()
    }

    /// With the parentheses that keep each operand where it was.
    fn with_operator(&self, symbol: &str) -> Option<Edit> {
        let (tree, strength) = (self.tree, self.grammar().strength(symbol));
        let (whole, (left, right)) = (tree.parent(self.node)?, tree.neighbours(self.node)?);
        let wrap_left = self.strength(left).is_some_and(|own| own < strength);
        let wrap_right = self
            .strength(right)
            .is_some_and(|own| own <= strength && strength > 0);
        let binding = tree.parent(whole).and_then(|above| {
            let is_right = tree.range(above).start < tree.range(whole).start;
            Some(self.strength(above)? + usize::from(is_right))
        });
        let [left, operator, right] = [left, self.node, right].map(|node| tree.range(node));
        let text = [
            &wrapped(&tree.text[left.clone()], wrap_left),
            &tree.text[left.end..operator.start],
            symbol,
            &tree.text[operator.end..right.start],
            &wrapped(&tree.text[right.clone()], wrap_right),
        ];
        let is_looser = binding.is_some_and(|binding| strength < binding);
        Some(Edit::new(
            left.start..right.end,
            wrapped(&text.concat(), is_looser),
        ))
    }
}
