//! The range of each item, statement and expression, which tells how much code a skip comment or
//! attribute covers.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::{Unreadable, item_macros, range_of, with_syntax};

pub struct Node {
    pub range: Range<usize>,
    /// Where it starts, its attributes aside.
    pub code_start: usize,
    /// It has cargo-mutants' `#[mutants::skip]`, perhaps inside a `cfg_attr`.
    pub is_skipped: bool,
}

/// Each node comes before those inside it.
pub fn outline(source: &str) -> Result<Vec<Node>, Unreadable> {
    with_syntax(source, |file| {
        let mut outline = Outline(Vec::new());
        outline.visit_file(file);
        outline.0
    })
}

struct Outline(Vec<Node>);

impl Outline {
    /// For what may have inner attributes, which [`Outline::add`] does not see.
    fn add_if_skipped(&mut self, attributes: &[syn::Attribute], range: impl Fn() -> Range<usize>) {
        if attributes
            .iter()
            .any(|own| asks_for_skip(&own.meta.to_token_stream()))
        {
            self.0.push(Node {
                range: range(),
                code_start: range().start,
                is_skipped: true,
            });
        }
    }

    fn add(&mut self, node: &impl ToTokens) {
        let is_attribute_mark =
            |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == '#');
        let (mut tokens, mut is_skipped) = (node.to_token_stream().into_iter().peekable(), false);
        while tokens.next_if(is_attribute_mark).is_some() {
            is_skipped |= matches!(tokens.next(), Some(TokenTree::Group(group)) if asks_for_skip(&group.stream()));
        }
        self.0.extend(tokens.next().map(|first| Node {
            range: range_of(node),
            code_start: first.span().byte_range().start,
            is_skipped,
        }));
    }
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
