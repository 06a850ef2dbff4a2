//! The functions of a Rust file other than its tests, whether or not they are built.

use std::ops::Range;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, ItemImpl, Signature, Type};

use crate::operators::survey::{range_of, with_syntax, words};

pub struct Function {
    pub path: String,
    pub range: Range<usize>,
    /// Where its qualifiers and `fn` start.
    pub signature: usize,
    pub name: Range<usize>,
    /// Empty unless it is in a trait's `impl` block.
    pub of_trait: String,
    pub block: Option<TraitImpl>,
    /// It, or its block, has a parameter that is a type or a constant.
    pub is_generic: bool,
}

#[derive(Clone)]
pub struct TraitImpl {
    pub end: usize,
    /// That of a block for the same type, without the trait.
    pub inherent_head: String,
    /// Each with its name.
    pub types: Vec<(String, String)>,
}

/// Each comes before those inside it.
pub fn in_text(text: &str) -> Vec<Function> {
    let mut finder = Finder::default();
    let _ = with_syntax(text, |file| finder.visit_file(file));
    finder.found
}

/// The name and range of each function with an attribute such as `#[test]` or `#[tokio::test]`.
pub fn tests_in(text: &str) -> Vec<(String, Range<usize>)> {
    struct Tests(Vec<(String, Range<usize>)>);
    impl<'ast> Visit<'ast> for Tests {
        fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
            if (function.attrs.iter()).any(|own| last_name(own.path()) == "test") {
                self.0
                    .push((function.sig.ident.to_string(), range_of(function)));
            }
        }
    }
    let mut tests = Tests(Vec::new());
    let _ = with_syntax(text, |file| tests.visit_file(file));
    tests.0
}

#[derive(Default)]
struct Finder {
    found: Vec<Function>,
    owner: String,
    block: Option<(String, TraitImpl)>,
    is_generic: bool,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut texts = attributes
        .iter()
        .map(|own| own.meta.to_token_stream().to_string());
    texts.any(|text| text == "test" || text == "cfg (test)")
}

fn has_parameters(generics: &syn::Generics) -> bool {
    generics.lifetimes().count() < generics.params.len()
}

fn last_name(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default()
}

impl Finder {
    fn add(&mut self, node: &impl Spanned, signature: &Signature, body: &syn::Block) {
        let (owner, block) = (std::mem::take(&mut self.owner), self.block.take());
        let in_generic = std::mem::take(&mut self.is_generic);
        let inputs = signature.inputs.to_token_stream().to_string();
        let separator = if owner.is_empty() { "" } else { "::" };
        self.found.push(Function {
            path: format!("{owner}{separator}{}", signature.ident),
            range: range_of(node),
            signature: range_of(signature).start,
            name: range_of(&signature.ident),
            of_trait: block.as_ref().map(|own| own.0.clone()).unwrap_or_default(),
            block: block.as_ref().map(|own| own.1.clone()),
            is_generic: in_generic
                || has_parameters(&signature.generics)
                || words(&inputs).any(|own| own == "impl"),
        });
        self.visit_block(body);
        (self.owner, self.block, self.is_generic) = (owner, block, in_generic);
    }
}

impl<'ast> Visit<'ast> for Finder {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if !is_for_tests(&module.attrs) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        if !is_for_tests(&function.attrs) {
            self.add(function, &function.sig, &function.block);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        self.add(function, &function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &'ast syn::TraitItemFn) {
        if let Some(body) = &function.default {
            self.add(function, &function.sig, body);
        }
    }

    fn visit_item_trait(&mut self, declared: &'ast syn::ItemTrait) {
        (self.owner, self.is_generic) = (declared.ident.to_string(), true);
        visit::visit_item_trait(self, declared);
        (self.owner, self.is_generic) = (String::new(), false);
    }

    fn visit_item_impl(&mut self, block: &'ast ItemImpl) {
        let ItemImpl {
            generics, self_ty, ..
        } = block;
        self.owner = match &**self_ty {
            Type::Path(named) => last_name(&named.path),
            other => other.to_token_stream().to_string().replace(' ', ""),
        };
        let (bounds, types) = (&generics.where_clause, block.items.iter());
        let types = types.filter_map(|item| match item {
            ImplItem::Type(own) => {
                Some((own.ident.to_string(), own.ty.to_token_stream().to_string()))
            }
            _ => None,
        });
        self.block = block.trait_.as_ref().map(|(path, _)| {
            let own = TraitImpl {
                end: range_of(block).end,
                inherent_head: quote::quote!(impl #generics #self_ty #bounds).to_string(),
                types: types.collect(),
            };
            (last_name(path), own)
        });
        self.is_generic = has_parameters(generics);
        visit::visit_item_impl(self, block);
        (self.owner, self.block, self.is_generic) = (String::new(), None, false);
    }

    /// As in `cfg_if!` or `lazy_static!`, which take items.
    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        if let Ok(items) = call.parse_body::<syn::File>() {
            self.visit_file(&items);
        }
    }
}
