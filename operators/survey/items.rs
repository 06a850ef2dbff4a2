//! Walks a file's modules, `impl` blocks, functions and constants.

use std::collections::HashSet;
use std::ops::Range;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Block, Expr, ImplItem, Signature, TraitItem};

use super::index::type_name;
use super::item_macros::{self, Expansions};
use super::transcribers::{Rule, written};
use super::usages::{Usages, usages_in};
use super::{Body, Cfg, Index, Item, ItemKind, Module, ModuleName, Role, Survey, range_of};
use crate::domain::edit::Edit;
use crate::operators::body;

pub(super) struct Walker<'a> {
    pub source: &'a str,
    pub cfg: &'a Cfg,
    pub index: &'a Index,
    pub survey: Survey,
    pub scope: Scope,
    /// Names of the enclosing modules, types and functions.
    path: Vec<String>,
    inline_modules: Vec<ModuleName>,
    /// The type of the enclosing `impl`.
    pub owner: Option<String>,
    pub expansions: &'a Expansions,
    pub in_macro: bool,
    /// The end of the item macro around the walk, while that is outside its functions.
    pub macro_end: Option<usize>,
    /// An enclosing item is a macro, or carries an attribute macro.
    pub under_macro: bool,
    pub transcriber: Option<Transcriber>,
    is_associated: bool,
}

/// Where in a `macro_rules!` the walk is.
pub(super) struct Transcriber {
    pub definition: usize,
    pub rule: Rule,
    /// Another macro reads the code here, or something unknown stands before it.
    pub is_unclear: bool,
}

/// Where in a function or constant the walk is.
#[derive(Default)]
pub(super) struct Scope {
    pub item: usize,
    pub locals: Vec<String>,
    pub body: Option<usize>,
    pub region: Option<usize>,
    pub passage: Option<usize>,
    /// None where no expression may be a clause: in a constant, or a function that returns `impl
    /// Trait`.
    pub usages: Option<Usages>,
    pub clause: Option<usize>,
    /// Names that may be variables, though they are not among `locals`.
    pub unclear: HashSet<String>,
    /// This function defines a macro, whose expansion may name any variable.
    pub has_macro_rules: bool,
    /// An item has been defined in this function that may be seen outside it.
    pub has_items: bool,
    pub in_closure: bool,
    pub in_constant: bool,
    /// Under a `&`, where a constant expression is promoted to a static and a guard is not.
    pub is_borrowed: bool,
    /// No code may be added here: the compiler evaluates it, or a macro reads it.
    pub sealed: bool,
    /// Any edit here may fail to compile, whatever its class.
    pub always_probe: bool,
    /// The item's own body cannot be copied (it returns `impl Trait`, or is a constant), so each
    /// outermost closure in it is a [`Body`] instead.
    pub closures_are_bodies: bool,
    /// The body and its copies would all decide one `impl Trait` type, or the types and captures of
    /// the same variables around a closure.
    pub shares_inference: bool,
}

pub(super) fn survey(
    file: &syn::File,
    source: &str,
    cfg: &Cfg,
    index: &Index,
    expansions: &Expansions,
) -> Survey {
    let mut walker = Walker {
        source,
        cfg,
        index,
        survey: Survey::default(),
        scope: Scope::default(),
        path: Vec::new(),
        inline_modules: Vec::new(),
        owner: None,
        expansions,
        in_macro: false,
        macro_end: None,
        under_macro: false,
        transcriber: None,
        is_associated: false,
    };
    if cfg.admits(&file.attrs) {
        file.items.iter().for_each(|item| walker.item(item));
    }
    walker.survey
}

impl Walker<'_> {
    pub fn item(&mut self, item: &syn::Item) {
        self.is_associated = false;
        match item {
            syn::Item::Fn(f) => self.function(f, &f.attrs, &f.sig, &f.block),
            syn::Item::Const(c) => self.constant(c, &c.attrs, &c.ident, &c.expr),
            syn::Item::Static(s) => self.constant(s, &s.attrs, &s.ident, &s.expr),
            syn::Item::Mod(module) => self.inside(&module.attrs, &module.ident, |walker| {
                walker.module(module);
            }),
            syn::Item::Impl(block) => {
                let name = type_name(&block.self_ty);
                let outer = self.owner.replace(name.clone());
                self.inside(&block.attrs, &name, |walker| {
                    block.items.iter().for_each(|item| walker.impl_item(item));
                });
                self.owner = outer;
            }
            syn::Item::Trait(block) => self.inside(&block.attrs, &block.ident, |walker| {
                block.items.iter().for_each(|item| walker.trait_item(item));
            }),
            syn::Item::Macro(m) if item_macros::is_definition(&m.mac) => self.definition(m),
            syn::Item::Macro(m) => self.item_macro(m, &m.attrs, &m.mac),
            _ => {}
        }
    }

    fn module(&mut self, module: &syn::ItemMod) {
        let plain = || ModuleName::Plain(module.ident.unraw().to_string());
        let name = self
            .cfg
            .path(&module.attrs)
            .map_or_else(plain, ModuleName::Path);
        match &module.content {
            Some((_, items)) => {
                self.inline_modules.push(name);
                items.iter().for_each(|item| self.item(item));
                self.inline_modules.pop();
            }
            None => self.survey.modules.push(Module {
                at: range_of(&module.ident).start,
                within: self.inline_modules.clone(),
                name,
            }),
        }
    }

    fn impl_item(&mut self, item: &ImplItem) {
        self.is_associated = true;
        match item {
            ImplItem::Fn(f) => self.function(f, &f.attrs, &f.sig, &f.block),
            ImplItem::Const(c) => self.constant(c, &c.attrs, &c.ident, &c.expr),
            ImplItem::Macro(m) => self.item_macro(m, &m.attrs, &m.mac),
            _ => {}
        }
    }

    fn trait_item(&mut self, item: &TraitItem) {
        self.is_associated = true;
        match item {
            TraitItem::Fn(f) if let Some(block) = &f.default => {
                self.function(f, &f.attrs, &f.sig, block);
            }
            TraitItem::Const(c) if let Some((_, value)) = &c.default => {
                self.constant(c, &c.attrs, &c.ident, value);
            }
            TraitItem::Macro(m) => self.item_macro(m, &m.attrs, &m.mac),
            _ => {}
        }
    }

    pub fn inside(
        &mut self,
        attributes: &[Attribute],
        name: &dyn ToString,
        walk: impl Fn(&mut Self),
    ) {
        if !self.cfg.admits(attributes) {
            return;
        }
        let outer_scope = std::mem::take(&mut self.scope);
        let was_under_macro = self.under_macro;
        self.under_macro |= attributes.iter().any(is_macro);
        self.path.push(written(&name.to_string()));
        walk(self);
        self.path.pop();
        self.under_macro = was_under_macro;
        self.scope = outer_scope;
    }

    fn function(
        &mut self,
        node: &impl Spanned,
        attrs: &[Attribute],
        sig: &Signature,
        block: &Block,
    ) {
        self.inside(attrs, &sig.ident, |walker| {
            let range = range_of(node);
            let Some(copies_at) = walker.place_of_copies(range.clone(), sig, block) else {
                return;
            };
            let kind = match &sig.constness {
                Some(keyword) if walker.transcriber.is_none() => ItemKind::ConstFunction {
                    keyword: range_of(keyword),
                },
                _ => ItemKind::Function,
            };
            walker.begin_item(range, attrs, &sig.ident, kind);
            let item = &mut walker.survey.items[walker.scope.item];
            item.copies_at = copies_at;
            // A proc-macro crate may export nothing but its macros.
            if let Some(last) = attrs.last().filter(|_| attrs.iter().any(declares_macro)) {
                let visibility = range_of(last).end..range_of(sig).start;
                item.unique_attributes.push(visibility);
            }
            let mut parameters = Vec::new();
            for input in &sig.inputs {
                match input {
                    syn::FnArg::Receiver(_) => parameters.push("self".to_owned()),
                    syn::FnArg::Typed(parameter) => {
                        let declared = walker.scope.locals.len();
                        walker.bind(&parameter.pat);
                        if walker.cfg.admits(&parameter.attrs) {
                            parameters.extend_from_slice(&walker.scope.locals[declared..]);
                        }
                    }
                }
            }
            let returns = match &sig.output {
                syn::ReturnType::Default => "()".to_owned(),
                syn::ReturnType::Type(_, of) => of.to_token_stream().to_string(),
            };
            let is_opaque = returns.split([' ', '(', '[']).any(|word| word == "impl");
            if walker.transcriber.is_some() {
                return walker.transcribed_function(sig, block, is_opaque);
            }
            let tracks_caller = attrs.iter().any(|a| a.path().is_ident("track_caller"));
            let is_plain = !(is_opaque || sig.asyncness.is_some() || walker.under_macro);
            let fits_closure = is_plain && !tracks_caller;
            walker.scope.closures_are_bodies = is_opaque;
            walker.scope.shares_inference = is_opaque;
            walker.survey.items[walker.scope.item].is_opaque = is_opaque;
            if !is_opaque {
                walker.scope.usages = Some(usages_in(block, &returns, walker.source));
            }
            let body = walker.begin_body(statements(block), false);
            (body.closure_returns, body.parameters) = (fits_closure.then_some(returns), parameters);
            let macro_end = walker.macro_end.take();
            walker.block(block);
            walker.macro_end = macro_end;
            if !is_opaque {
                walker.offer_body(sig, block);
            }
            if is_plain && sig.constness.is_none() && !walker.scope.has_items {
                let mut code = statements(block);
                if attrs
                    .iter()
                    .all(|attribute| matches!(attribute.style, syn::AttrStyle::Outer))
                {
                    code.start = block.brace_token.span.open().byte_range().end;
                }
                walker.survey.items[walker.scope.item].private_code = Some(code);
            }
        });
    }

    pub fn offer_body(&mut self, sig: &Signature, block: &Block) {
        let Some(last) = block.stmts.last() else {
            return;
        };
        let mut range = statements(block).start..range_of(last).end;
        if self.transcriber.is_some() {
            // Any repetition goes too.
            let braces = range_of(block);
            let code = &self.source[braces.start + 1..braces.end - 1];
            range =
                braces.end - 1 - code.trim_start().len()..braces.start + 1 + code.trim_end().len();
        }
        let values = body::defaults(&sig.output).into_iter();
        let edits = values.map(|value| Edit::new(range.clone(), value));
        self.scope.region = (self.scope.body).and_then(|at| self.survey.bodies[at].first_region);
        self.add_edits(&body::OPERATOR, edits.collect());
    }

    fn constant(
        &mut self,
        node: &impl Spanned,
        attrs: &[Attribute],
        name: &syn::Ident,
        value: &Expr,
    ) {
        // What a macro makes of it, as `thread_local!` does, need not be a constant at all.
        if self.macro_end.is_some() {
            return;
        }
        // A function's own constant is copied with its body, and is reached when that is entered.
        if let (Some(body), true) = (self.scope.body, self.cfg.admits(attrs)) {
            let entry = self.survey.bodies[body].range.clone();
            let outer = (self.scope.region, self.scope.clause.take());
            self.begin_region(entry, true, false);
            let locals = std::mem::take(&mut self.scope.locals);
            self.sealed(true, |walker| {
                walker.scope.in_constant = true;
                walker.argument(value, Role::Value);
            });
            (self.scope.locals, (self.scope.region, self.scope.clause)) = (locals, outer);
            return;
        }
        self.inside(attrs, name, |walker| {
            let kind = match walker.transcriber {
                Some(_) => ItemKind::Transcribed,
                None => ItemKind::Constant,
            };
            walker.scope.closures_are_bodies = kind == ItemKind::Constant;
            walker.begin_item(range_of(node), attrs, name, kind);
            walker.scope.in_constant = true;
            walker.argument(value, Role::Value);
        });
    }

    pub fn begin_item(
        &mut self,
        range: Range<usize>,
        attrs: &[Attribute],
        name: &syn::Ident,
        kind: ItemKind,
    ) {
        let is_unique = |attribute: &&Attribute| {
            let unique = [
                "doc",
                "no_mangle",
                "export_name",
                "unsafe",
                "panic_handler",
                "global_allocator",
            ];
            unique.iter().any(|name| attribute.path().is_ident(name)) || declares_macro(attribute)
        };
        self.scope.item = self.survey.items.len();
        self.scope.in_constant = kind.is_const();
        self.scope.always_probe = self.scope.in_constant;
        if let Some(at) = &self.transcriber {
            self.scope.locals.clone_from(&at.rule.variables);
        }
        self.survey.items.push(Item {
            path: self.path.join("::"),
            copies_at: range.end,
            range,
            name: range_of(name),
            unique_attributes: attrs.iter().filter(is_unique).map(range_of).collect(),
            kind,
            is_associated: self.is_associated,
            may_loop: false,
            is_opaque: false,
            private_code: None,
        });
    }

    pub fn begin_body(&mut self, range: Range<usize>, is_expression: bool) -> &mut Body {
        self.scope.body = Some(self.survey.bodies.len());
        self.survey.bodies.push_mut(Body {
            range,
            is_expression,
            item: self.scope.item,
            closure_returns: None,
            parameters: Vec::new(),
            first_region: None,
            under_macro: self.under_macro,
            loops: Vec::new(),
        })
    }
}

/// From a block's first statement, after any inner attributes, to its closing brace.
pub(super) fn statements(block: &Block) -> Range<usize> {
    let end = block.brace_token.span.close().byte_range().start;
    block
        .stmts
        .first()
        .map_or(end, |first| range_of(first).start)..end
}

fn declares_macro(attribute: &Attribute) -> bool {
    let names = ["proc_macro", "proc_macro_attribute", "proc_macro_derive"];
    names.iter().any(|name| attribute.path().is_ident(name))
}

fn is_macro(attribute: &Attribute) -> bool {
    const BUILT_IN: &[&str] = &[
        "allow",
        "automatically_derived",
        "cfg",
        "cfg_attr",
        "clippy",
        "cold",
        "deny",
        "deprecated",
        "diagnostic",
        "doc",
        "expect",
        "export_name",
        "forbid",
        "inline",
        "macro_use",
        "must_use",
        "no_mangle",
        "rustfmt",
        "target_feature",
        "track_caller",
        "unsafe",
        "warn",
    ];
    let first = attribute.path().segments.first();
    first.is_some_and(|first| !BUILT_IN.iter().any(|name| first.ident == name))
        && !declares_macro(attribute)
}
