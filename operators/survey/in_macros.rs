//! Walks the items that a macro is given.

use std::ops::Range;

use syn::spanned::Spanned;
use syn::{Attribute, Block, Signature};

use super::item_macros::{self, Expansion, MacroFunction};
use super::items::Walker;
use super::{Module, ModuleName, range_of};

impl Walker<'_> {
    pub fn item_macro(&mut self, node: &impl Spanned, attrs: &[Attribute], call: &syn::Macro) {
        if !self.cfg.admits(attrs) {
            return;
        }
        if self.transcriber.is_some() {
            return self.passed_on(call.tokens.clone());
        } else if call.path.is_ident("include")
            && let Ok(path) = call.parse_body::<syn::LitStr>()
        {
            self.survey.modules.push(Module {
                at: range_of(&call.path).start,
                within: Vec::new(),
                name: ModuleName::Path(path.value()),
            });
        }
        let contents = item_macros::contents(call, Some(self.cfg));
        self.survey.unread_functions.extend(contents.unread);
        let outer = (self.macro_end, self.under_macro);
        self.macro_end.get_or_insert_with(|| range_of(node).end);
        self.under_macro = true;
        self.within_macro(|walker| contents.items.iter().for_each(|item| walker.item(item)));
        (self.macro_end, self.under_macro) = outer;
    }

    pub fn within_macro(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = (self.in_macro, self.index);
        if !self.in_macro {
            (self.in_macro, self.index) = (true, self.index.with_macros());
        }
        walk(self);
        (self.in_macro, self.index) = outer;
    }

    /// Where a function's copies may go; None if it is in a macro, and not known to be compiled.
    pub fn place_of_copies(
        &mut self,
        range: Range<usize>,
        sig: &Signature,
        block: &Block,
    ) -> Option<usize> {
        let Some(macro_end) = self.macro_end else {
            return Some(range.end);
        };
        let braces = block.brace_token.span.join().byte_range();
        let function = MacroFunction {
            range,
            name: range_of(&sig.ident),
            code: braces.start + 1..braces.end - 1,
        };
        match self.expansions.get(&function.name.start) {
            Some(Expansion::CompiledWithCopies) => return Some(function.range.end),
            Some(Expansion::Compiled) => return Some(macro_end),
            Some(Expansion::Dropped) => {}
            Some(Expansion::Unknown) => self.survey.unread_functions.push(function),
            None => self.survey.macro_functions.push(function),
        }
        None
    }
}
