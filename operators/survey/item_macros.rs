//! Finds the items among the tokens of a macro, such as `cfg_if!` or `cfg_rt! { fn … }`. Only the compiler
//! can tell which of them the macro keeps.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Delimiter, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block, Token};

use super::{Cfg, range_of};

/// A function among a macro's tokens.
#[derive(Debug)]
pub struct MacroFunction {
    pub range: Range<usize>,
    pub name: Range<usize>,
    /// The code between its braces.
    pub code: Range<usize>,
}

/// What becomes of a [`MacroFunction`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expansion {
    Dropped,
    /// The macro reads the function's code in a way of its own.
    Unknown,
    Compiled,
    /// As `Compiled`, and so would a copy beside it be.
    CompiledWithCopies,
}

/// By where each function's name starts.
pub type Expansions = HashMap<usize, Expansion>;

#[derive(Default)]
pub(super) struct Contents {
    pub items: Vec<syn::Item>,
    /// Functions that are no Rust until the macro has rewritten them.
    pub unread: Vec<MacroFunction>,
}

/// Without a `cfg`, code that the build leaves out is read too.
pub(super) fn contents(call: &syn::Macro, cfg: Option<&Cfg>) -> Contents {
    let mut reader = Reader {
        cfg,
        found: Contents::default(),
    };
    if !is_definition(call) {
        reader.group(call.tokens.clone());
    }
    reader.found
}

pub(super) fn is_definition(call: &syn::Macro) -> bool {
    call.path.is_ident("macro_rules")
}

struct Reader<'a> {
    cfg: Option<&'a Cfg>,
    found: Contents,
}

impl Reader<'_> {
    fn group(&mut self, tokens: proc_macro2::TokenStream) {
        // Whatever is no item is passed over, so there is no error to report.
        let _ = (|input: ParseStream| self.read(input)).parse2(tokens);
    }

    fn read(&mut self, input: ParseStream) -> syn::Result<()> {
        while !input.is_empty() {
            let ahead = input.fork();
            if let Ok(item) = ahead.parse::<syn::Item>()
                && !matches!(item, syn::Item::Verbatim(_))
            {
                input.advance_to(&ahead);
                self.found.items.push(item);
                continue;
            }
            let attributes = input.fork().call(Attribute::parse_outer);
            if (self.cfg.zip(attributes.ok())).is_some_and(|(cfg, own)| !cfg.admits(&own)) {
                pass_block(input);
                continue;
            }
            match input.parse()? {
                TokenTree::Group(group) => self.group(group.stream()),
                TokenTree::Ident(word) if word == "fn" && !input.peek(syn::token::Paren) => {
                    let (start, name) = (range_of(&word).start, input.span().byte_range());
                    let function = pass_block(input).map(|braces| MacroFunction {
                        range: start..braces.end,
                        name,
                        code: braces.start + 1..braces.end - 1,
                    });
                    self.found.unread.extend(function);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Passes the tokens up to a semicolon or the end of a block, and returns the block's range.
pub(super) fn pass_block(input: ParseStream) -> Option<Range<usize>> {
    loop {
        match input.parse().ok()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                return Some(range_of(&group));
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => return None,
            _ => {}
        }
    }
}

/// The branch that the build takes of a `cfg_if!` in a function.
pub(super) fn chosen_branch(call: &syn::Macro, cfg: &Cfg) -> Option<Block> {
    let branches = |input: ParseStream| {
        let mut chosen = None;
        while !input.is_empty() {
            input.parse::<Option<Token![else]>>()?;
            input.parse::<Option<Token![if]>>()?;
            let (condition, block) = (input.call(Attribute::parse_outer)?, input.parse()?);
            chosen = chosen.or(cfg.admits(&condition).then_some(block));
        }
        Ok(chosen)
    };
    let is_cfg_if = call.path.segments.last()?.ident == "cfg_if";
    is_cfg_if.then(|| call.parse_body_with(branches).ok()?)?
}
