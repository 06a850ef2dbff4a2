//! Walks the transcribers of a `macro_rules!`.
//!
//! No copy of their code can be compiled by itself, so the compiler is asked about it in place. Only a plain
//! function of a macro that stays in its crate gets a [`super::Body`]; any other fault here is rebuilt.

use std::ops::Range;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Attribute, Block, Signature};

use super::fragments::{Fragment, LooseFunction, fragments};
use super::items::{Transcriber, Walker};
use super::transcribers::{self, DOLLAR};
use super::{ItemKind, range_of};
use crate::domain::edit::Edit;

/// A `macro_rules!`.
#[derive(Debug)]
pub struct Definition {
    pub range: Range<usize>,
    pub name: Range<usize>,
    pub is_exported: bool,
    /// Another macro's transcriber holds it, so that its own cannot be read.
    pub is_nested: bool,
}

/// Code of a transcriber that an expansion keeps or drops as a whole.
#[derive(Debug)]
pub struct Passage {
    pub range: Range<usize>,
    /// For a statement, where it starts, its attributes aside. None for an expression.
    pub code_start: Option<usize>,
    /// An index into [`super::Survey::macro_definitions`].
    pub definition: usize,
}

impl Walker<'_> {
    pub fn definition(&mut self, item: &syn::ItemMacro) {
        if !self.cfg.admits(&item.attrs) {
            return;
        }
        let exports = |own: &Attribute| {
            let text = own.meta.to_token_stream().to_string();
            !own.path().is_ident("doc") && text.contains("macro_export")
        };
        let (definition, is_nested) = (
            self.survey.macro_definitions.len(),
            self.transcriber.is_some(),
        );
        self.survey.macro_definitions.push(Definition {
            range: range_of(item),
            name: range_of(&item.ident),
            is_exported: item.attrs.iter().any(exports),
            is_nested,
        });
        let Some(name) = item.ident.as_ref().filter(|_| !is_nested) else {
            return;
        };
        let outer = (self.macro_end.take(), self.index, self.in_macro);
        (self.index, self.in_macro) = (self.index.with_definitions(), true);
        for rule in transcribers::rules(item.mac.tokens.clone()) {
            let (range, tokens) = (rule.range.clone(), rule.tokens.clone());
            self.transcriber = Some(Transcriber {
                definition,
                rule,
                is_unclear: false,
            });
            self.inside(&[], name, |walker| {
                walker.under_macro = true;
                walker.begin_item(range.clone(), &[], name, ItemKind::Transcribed);
                walker.fragments(&fragments(tokens.clone(), Some(walker.cfg)));
            });
        }
        self.transcriber = None;
        (self.macro_end, self.index, self.in_macro) = outer;
    }

    /// Walks the tokens that a transcriber gives to another macro.
    pub fn passed_on(&mut self, tokens: TokenStream) {
        let found = fragments(tokens, Some(self.cfg));
        self.unclear(|walker| walker.sealed(true, |walker| walker.fragments(&found)));
    }

    pub fn unclear(&mut self, walk: impl FnOnce(&mut Self)) {
        let set = |walker: &mut Self, is_unclear| {
            let at = walker.transcriber.as_mut();
            at.is_some_and(|at| std::mem::replace(&mut at.is_unclear, is_unclear))
        };
        let outer = set(self, true);
        walk(self);
        set(self, outer);
    }

    fn fragments(&mut self, found: &[Fragment]) {
        for fragment in found {
            match fragment {
                Fragment::Statements(all) => self.statements(all),
                Fragment::Statement(own) => self.statement(own, false),
                Fragment::Part(own) => self.unclear(|walker| match &**own {
                    syn::Stmt::Expr(expr, None) => walker.argument(expr, super::Role::Value),
                    other => walker.statement(other, false),
                }),
                Fragment::Function(function) => self.loose_function(function),
            }
        }
    }

    fn loose_function(&mut self, function: &LooseFunction) {
        let LooseFunction { range, name, .. } = function;
        self.inside(&[], name, |walker| {
            walker.begin_item(range.clone(), &[], name, ItemKind::Function);
            let parameters = function.parameters.iter().cloned();
            walker.scope.locals.extend(parameters);
            walker.fragments(&function.code);
        });
    }

    /// Walks a function of a transcriber, whose item has been begun.
    pub fn transcribed_function(&mut self, sig: &Signature, block: &Block, is_opaque: bool) {
        let (braces, Some(at)) = (range_of(block), &self.transcriber) else {
            return;
        };
        let text = &self.source[braces.clone()];
        // An exported macro's copies would be compiled by doctests and trybuild too, where a failure
        // slows every fault. A caller's items cannot be copied.
        let is_rebuilt = self.survey.macro_definitions[at.definition].is_exported
            || at.is_unclear
            || is_opaque
            || sig.constness.is_some()
            || at.rule.callers_code.iter().any(|at| braces.contains(at))
            || text.contains("#![");
        self.scope.in_constant = sig.constness.is_some();
        if !is_rebuilt && !block.stmts.is_empty() {
            self.begin_body(braces.start + 1..braces.end - 1, false);
            // The first statement may be in a repetition, and so never be run.
            self.begin_region(braces.start + 1..braces.end - 1, true, false);
        }
        self.block(block);
        if !is_opaque && !block.stmts.is_empty() {
            self.begin_passage(range_of(block), None);
            self.offer_body(sig, block);
        }
    }

    /// Does nothing outside a transcriber.
    pub fn begin_passage(&mut self, range: Range<usize>, code_start: Option<usize>) {
        let Some(at) = &self.transcriber else {
            return;
        };
        let is_cut = at.rule.straddles(&range);
        if is_cut && code_start.is_none() && self.scope.passage.is_some() {
            return;
        }
        let whole = at.rule.whole_statement(range.clone());
        let has_attributes = code_start.is_some_and(|start| start > range.start);
        let code_start = code_start.map(|start| if has_attributes { start } else { whole.start });
        let range = if is_cut || code_start.is_some() {
            whole
        } else {
            range
        };
        self.scope.passage = Some(self.survey.passages.len());
        self.survey.passages.push(Passage {
            code_start,
            range,
            definition: at.definition,
        });
    }

    /// Whether the edit leaves each repetition of a transcriber in one piece, and names no placeholder.
    pub fn can_be_written(&self, edit: &Edit) -> bool {
        let Some(Transcriber { rule, .. }) = &self.transcriber else {
            return true;
        };
        let (old, new) = (&self.source[edit.range.clone()], &edit.replacement);
        let start = edit.anchors(self.source)[1];
        let kept = start - edit.range.start;
        let ends = old
            .bytes()
            .skip(kept)
            .rev()
            .zip(new.bytes().skip(kept).rev());
        let changed = start..edit.range.end - ends.take_while(|(old, new)| old == new).count();
        let is_cut = rule.straddles(&edit.range)
            && (rule.straddles(&changed) || self.source.as_bytes()[changed].contains(&b'$'));
        !is_cut && !new.contains(DOLLAR)
    }

    /// Whether the code in this range is the same in every expansion, and so is all that is around it.
    pub fn is_literal_code(&self, range: &Range<usize>) -> bool {
        self.transcriber.as_ref().is_none_or(|at| {
            !self.source[range.clone()].contains('$') && !at.rule.is_repeated(range.start)
        })
    }
}
