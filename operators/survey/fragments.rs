//! Finds the Rust code among a transcriber's tokens. Much of it is no Rust until it is expanded, or until
//! another macro has read it, so whatever does not parse is searched for smaller parts that do.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Attribute, Block, Expr, Ident, Stmt, Token};

use super::transcribers::written;
use super::{Cfg, item_macros, range_of};

pub(super) enum Fragment {
    /// All that is between two delimiters. Items count as statements.
    Statements(Vec<Stmt>),
    /// A statement or item that is known to be whole.
    Statement(Box<Stmt>),
    /// One that may have more before it, or be followed by a comma.
    Part(Box<Stmt>),
    Function(LooseFunction),
}

/// A function whose signature or body does not parse.
pub(super) struct LooseFunction {
    pub range: Range<usize>,
    pub name: Ident,
    pub parameters: Vec<String>,
    pub code: Vec<Fragment>,
}

/// Without a `cfg`, code that the build leaves out is read too.
pub(super) fn fragments(tokens: TokenStream, cfg: Option<&Cfg>) -> Vec<Fragment> {
    if let Ok(statements) = Block::parse_within.parse2(tokens.clone()) {
        return vec![Fragment::Statements(statements)];
    }
    let mut found = Vec::new();
    // Whatever is no code is passed over, so there is no error to report.
    let _ = (|input: ParseStream| search(input, cfg, &mut found)).parse2(tokens);
    found
}

fn search(input: ParseStream, cfg: Option<&Cfg>, found: &mut Vec<Fragment>) -> syn::Result<()> {
    let mut is_at_start = true;
    while !input.is_empty() {
        let attributes = input.fork().call(Attribute::parse_outer);
        if (cfg.zip(attributes.ok())).is_some_and(|(cfg, own)| !cfg.admits(&own)) {
            item_macros::pass_block(input);
        } else if let Some(statement) = statement(input) {
            let is_whole = is_at_start && !matches!(statement, Stmt::Expr(_, None));
            is_at_start = !matches!(statement, Stmt::Expr(_, None));
            found.push(if is_whole {
                Fragment::Statement(statement.into())
            } else {
                Fragment::Part(statement.into())
            });
        } else if let Some(function) = loose_function(input, cfg) {
            found.push(Fragment::Function(function));
            is_at_start = true;
        } else if input.fork().parse::<syn::Macro>().is_ok() {
            let (attrs, mac) = (Vec::new(), input.parse()?);
            let call = Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), None);
            found.push(Fragment::Part(call.into()));
            is_at_start = false;
        } else if input.peek(Token![#]) {
            // The values in an attribute are no code.
            input.parse::<Token![#]>()?;
            input.parse::<Option<Token![!]>>()?;
            if input.peek(syn::token::Bracket) {
                input.parse::<TokenTree>()?;
            }
        } else {
            is_at_start = match input.parse()? {
                TokenTree::Group(group) => {
                    found.extend(fragments(group.stream(), cfg));
                    group.delimiter() == Delimiter::Brace
                }
                TokenTree::Punct(mark) => mark.as_char() == ';',
                _ => false,
            };
        }
    }
    Ok(())
}

/// Takes a statement, an item, or an expression that nothing can continue.
fn statement(input: ParseStream) -> Option<Stmt> {
    let ahead = input.fork();
    if let Ok(expr) = ahead.parse::<Expr>()
        && (ahead.is_empty() || ahead.peek(Token![,]) || ahead.peek(Token![=>]))
    {
        input.advance_to(&ahead);
        return Some(Stmt::Expr(expr, None));
    }
    let ahead = input.fork();
    let statement = ahead.parse().ok();
    let statement = statement.filter(|own| !matches!(own, Stmt::Item(syn::Item::Verbatim(_))))?;
    input.advance_to(&ahead);
    Some(statement)
}

fn loose_function(input: ParseStream, cfg: Option<&Cfg>) -> Option<LooseFunction> {
    let ahead = input.fork();
    let start = range_of(&ahead.parse::<Token![fn]>().ok()?).start;
    let (name, mut parameters) = (ahead.parse().ok()?, None);
    let mut is_macro = false;
    let body = loop {
        match ahead.parse().ok()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && !is_macro => {
                break group;
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
                parameters.get_or_insert_with(|| names_of_parameters(&group));
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => return None,
            TokenTree::Punct(mark) if mark.as_char() == '!' => {
                is_macro = true;
                continue;
            }
            _ => {}
        }
        is_macro = false;
    };
    input.advance_to(&ahead);
    Some(LooseFunction {
        range: start..range_of(&body).end,
        name,
        parameters: parameters.unwrap_or_default(),
        code: fragments(body.stream(), cfg),
    })
}

/// The last word before each colon or, for a parameter with no type, before its comma.
fn names_of_parameters(list: &Group) -> Vec<String> {
    let is =
        |token: &TokenTree, mark| matches!(token, TokenTree::Punct(own) if own.as_char() == mark);
    let tokens = Vec::from_iter(list.stream());
    let name = |parameter: &[TokenTree]| match parameter.split(|own| is(own, ':')).next()?.last()? {
        TokenTree::Ident(name) => Some(written(name)),
        _ => None,
    };
    let names = tokens.split(|own| is(own, ',')).filter_map(name);
    names
        .filter(|name| name != "self" && !name.starts_with(char::is_uppercase))
        .collect()
}

/// Shows each statement among the fragments to the visitor, and each loose function to `seen`.
pub(super) fn visit<V: for<'ast> Visit<'ast>>(
    found: &[Fragment],
    visitor: &mut V,
    seen: fn(&mut V, &LooseFunction),
) {
    for fragment in found {
        match fragment {
            Fragment::Statements(all) => all.iter().for_each(|own| visitor.visit_stmt(own)),
            Fragment::Statement(own) | Fragment::Part(own) => visitor.visit_stmt(own),
            Fragment::Function(function) => {
                seen(visitor, function);
                visit(&function.code, visitor, seen);
            }
        }
    }
}
