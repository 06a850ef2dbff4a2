//! Reads a macro's arguments, which `syn` leaves as tokens.

use syn::parse::ParseStream;
use syn::{Expr, Pat, Token};

use super::Role;

/// The arguments of one macro call that may be seeded.
#[derive(Default)]
pub struct Arguments {
    pub list: Vec<(Expr, Role)>,
    /// Arguments from this position on may be exchanged with each other.
    pub exchangeable_from: usize,
    /// The pattern of `matches!`, with its guard.
    pub pattern: Option<Pat>,
    /// The macro is not the standard library's, so any edit may fail to compile.
    pub is_foreign: bool,
}

/// Macros whose arguments are only a message: panics and logs.
const MESSAGES: &[&str] = &[
    "panic",
    "unreachable",
    "todo",
    "unimplemented",
    "compile_error",
    "eprint",
    "eprintln",
    "log",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "event",
    "span",
    "trace_span",
    "debug_span",
    "info_span",
    "warn_span",
    "error_span",
];

/// Macros whose arguments look like expressions but are never run as such.
const QUOTING: &[&str] = &[
    "stringify",
    "cfg",
    "env",
    "option_env",
    "include",
    "include_str",
    "include_bytes",
    "quote",
    "quote_spanned",
    "parse_quote",
    "asm",
    "naked_asm",
    "offset_of",
];

pub fn arguments(call: &syn::Macro) -> Arguments {
    let name = call.path.segments.last();
    let name = name.map(|last| last.ident.to_string()).unwrap_or_default();
    if MESSAGES.contains(&&*name) || QUOTING.contains(&&*name) {
        return Arguments::default();
    }
    if name == "matches" {
        return call.parse_body_with(pattern_test).unwrap_or_default();
    }
    let mut list = call.parse_body_with(expressions).unwrap_or_default();
    let mut exchangeable_from = 0;
    let mut is_foreign = false;
    match name.strip_prefix("debug_").unwrap_or(&name) {
        assertion @ ("assert" | "assert_eq" | "assert_ne") => {
            list.truncate(if assertion == "assert" { 1 } else { 2 });
            exchangeable_from = list.len();
        }
        "format" | "format_args" | "print" | "println" => exchangeable_from = format(&mut list, 0),
        "write" | "writeln" => exchangeable_from = format(&mut list, 1),
        "vec" => {}
        _ => is_foreign = true,
    }
    Arguments {
        list,
        exchangeable_from,
        pattern: None,
        is_foreign,
    }
}

/// Marks the format string at `position`, and says where its values start.
fn format(list: &mut [(Expr, Role)], position: usize) -> usize {
    if let Some((_, role)) = list.get_mut(position) {
        *role = Role::Format;
    }
    list.len().min(position + 1)
}

/// Parses `a, b, name = c`, or the `value; count` of `vec!`.
fn expressions(input: ParseStream) -> syn::Result<Vec<(Expr, Role)>> {
    let mut list = Vec::new();
    while !input.is_empty() {
        list.push(match input.parse()? {
            Expr::Assign(named) => (*named.right, Role::Value),
            plain => (plain, Role::Value),
        });
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(list)
}

fn pattern_test(input: ParseStream) -> syn::Result<Arguments> {
    let mut list = vec![(input.parse()?, Role::Value)];
    input.parse::<Token![,]>()?;
    let pattern = Some(Pat::parse_multi_with_leading_vert(input)?);
    if input.parse::<Option<Token![if]>>()?.is_some() {
        list.push((input.parse()?, Role::Condition));
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(Arguments {
        exchangeable_from: list.len(),
        list,
        pattern,
        is_foreign: false,
    })
}
