//! The range of each item, statement and expression, which tells how much code a skip comment or
//! attribute covers.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::fragments::{self, fragments};
use super::{Unreadable, item_macros, range_of, transcribers, with_syntax};

pub struct Node {
    pub range: Range<usize>,
    /// Where it starts, its attributes aside.
    pub code_start: usize,
    /// It has cargo-mutants' `#[mutants::skip]`, perhaps inside a `cfg_attr`.
    pub is_skipped: bool,
    /// It is in a `macro_rules!`.
    pub is_transcribed: bool,
}

/// Each node comes before those inside it.
pub fn outline(source: &str) -> Result<Vec<Node>, Unreadable> {
    with_syntax(source, |file| {
        let mut outline = Outline::default();
        outline.visit_file(file);
        outline.nodes
    })
}

#[derive(Default)]
struct Outline {
    nodes: Vec<Node>,
    in_definition: bool,
}

impl Outline {
    /// For what may have inner attributes, which [`Outline::add`] does not see.
    fn add_if_skipped(&mut self, attributes: &[syn::Attribute], range: impl Fn() -> Range<usize>) {
        if attributes
            .iter()
            .any(|own| asks_for_skip(&own.meta.to_token_stream()))
        {
            self.nodes.push(Node {
                range: range(),
                code_start: range().start,
                is_skipped: true,
                is_transcribed: self.in_definition,
            });
        }
    }

    fn add(&mut self, node: &impl ToTokens) {
        let (is_skipped, code_start) = past_attributes(node);
        self.nodes.extend(code_start.map(|code_start| Node {
            range: range_of(node),
            code_start,
            is_skipped,
            is_transcribed: self.in_definition,
        }));
    }

    fn add_range(&mut self, range: Range<usize>) {
        self.nodes.push(Node {
            code_start: range.start,
            range,
            is_skipped: false,
            is_transcribed: true,
        });
    }

    fn add_transcribed(&mut self, tokens: TokenStream) {
        let found = fragments(tokens, None);
        fragments::visit(&found, self, |outline, own| {
            outline.add_range(own.range.clone())
        });
    }
}

/// Where a node starts, its attributes aside.
pub(super) fn code_start(node: &impl ToTokens) -> Option<usize> {
    past_attributes(node).1
}

/// Whether one of them asks for a skip, and where the token after them starts.
fn past_attributes(node: &impl ToTokens) -> (bool, Option<usize>) {
    let is_attribute_mark =
        |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == '#');
    let (mut tokens, mut is_skipped) = (node.to_token_stream().into_iter().peekable(), false);
    while tokens.next_if(is_attribute_mark).is_some() {
        is_skipped |= matches!(tokens.next(), Some(TokenTree::Group(group)) if asks_for_skip(&group.stream()));
    }
    (
        is_skipped,
        tokens.next().map(|first| range_of(&first).start),
    )
}

macro_rules! visit_and_add {
    ($($visit:ident: $node:ident),*) => {$(
        fn $visit(&mut self, node: &'a syn::$node) {
            self.add(node);
            visit::$visit(self, node);
        }
    )*};
}

impl<'a> Visit<'a> for Outline {
    visit_and_add!(
        visit_item: Item, visit_impl_item: ImplItem, visit_trait_item: TraitItem, visit_stmt: Stmt,
        visit_arm: Arm, visit_field_value: FieldValue, visit_expr: Expr
    );

    /// The left operand starts where the whole does, which comes first.
    fn visit_expr_binary(&mut self, binary: &'a syn::ExprBinary) {
        visit::visit_expr(self, &binary.left);
        self.visit_expr(&binary.right);
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        if self.in_definition {
            return self.add_transcribed(call.tokens.clone());
        } else if item_macros::is_definition(call) {
            self.in_definition = true;
            for rule in transcribers::rules(call.tokens.clone()) {
                self.add_range(rule.range);
                for repetition in rule.repetitions.into_iter().rev() {
                    self.add_range(repetition.range);
                }
                self.add_transcribed(rule.tokens);
            }
            self.in_definition = false;
        }
        let items = item_macros::contents(call, None).items;
        items.iter().for_each(|item| self.visit_item(item));
    }

    fn visit_file(&mut self, file: &'a syn::File) {
        self.add_if_skipped(&file.attrs, || 0..usize::MAX);
        visit::visit_file(self, file);
    }

    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        self.add_if_skipped(&module.attrs, || range_of(module));
        visit::visit_item_mod(self, module);
    }
}

/// `attribute` is the text between an attribute's brackets.
fn asks_for_skip(attribute: &TokenStream) -> bool {
    let text = attribute.to_string().replace(' ', "");
    !text.starts_with("doc") && text.contains("mutants::skip")
}
