//! Decides from its attributes whether code is part of the program as it is built.

use std::collections::HashSet;

use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, LitBool, LitStr, Meta, Token};

/// The options that are set when a crate is compiled without its tests.
#[derive(Debug, Default)]
pub struct Cfg {
    options: HashSet<String>,
}

/// `syn` has no one way to get the attributes of a node, so they are read from its tokens.
pub fn attributes_of(node: &impl ToTokens) -> syn::Result<Vec<Attribute>> {
    let leading = |input: ParseStream| {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<proc_macro2::TokenStream>()?;
        Ok(attributes)
    };
    leading.parse2(node.to_token_stream())
}

impl Cfg {
    /// Reads the output of `rustc --print cfg`.
    pub fn parse(printed: &str) -> Cfg {
        let options = printed.lines().map(str::to_owned).collect();
        Cfg { options }
    }

    /// False for tests, and for code that the build leaves out.
    pub fn admits(&self, attributes: &[Attribute]) -> bool {
        attributes.iter().all(|attribute| {
            let name = attribute.path().segments.last();
            let name = name.map(|last| last.ident.to_string()).unwrap_or_default();
            match name.as_str() {
                "cfg" => attribute
                    .parse_args_with(|input: ParseStream| self.each(input))
                    .is_ok_and(|holds| holds == [true]),
                "test" | "bench" | "rstest" | "test_case" | "quickcheck" | "proptest" => false,
                _ => !name.ends_with("_test"),
            }
        })
    }

    /// As [`Cfg::admits`], for any node.
    pub fn admits_node(&self, node: &impl ToTokens) -> bool {
        attributes_of(node).is_ok_and(|attributes| self.admits(&attributes))
    }

    /// The value of a `#[path]`, which may be inside a `cfg_attr`.
    pub fn path(&self, attributes: &[Attribute]) -> Option<String> {
        attributes.iter().find_map(|own| self.path_in(&own.meta))
    }

    fn path_in(&self, meta: &Meta) -> Option<String> {
        match meta {
            Meta::NameValue(pair) if pair.path.is_ident("path") => Some(
                syn::parse2::<LitStr>(pair.value.to_token_stream())
                    .ok()?
                    .value(),
            ),
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                let applied = list.parse_args_with(|input: ParseStream| {
                    let holds = self.holds(input)?;
                    input.parse::<Token![,]>()?;
                    let all = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
                    Ok(holds.then_some(all))
                });
                applied.ok()??.iter().find_map(|inner| self.path_in(inner))
            }
            _ => None,
        }
    }

    fn each(&self, input: ParseStream) -> syn::Result<Vec<bool>> {
        let mut results = Punctuated::<bool, Token![,]>::new();
        while !input.is_empty() {
            results.push_value(self.holds(input)?);
            if !input.is_empty() {
                results.push_punct(input.parse()?);
            }
        }
        Ok(results.into_iter().collect())
    }

    fn holds(&self, input: ParseStream) -> syn::Result<bool> {
        if input.peek(LitBool) {
            return Ok(input.parse::<LitBool>()?.value);
        }
        let name = input.parse::<syn::Ident>()?.to_string();
        if input.parse::<Option<Token![=]>>()?.is_some() {
            let value = input.parse::<LitStr>()?.value();
            return Ok(self.options.contains(&format!("{name}=\"{value}\"")));
        }
        if !input.peek(syn::token::Paren) {
            return Ok(self.options.contains(&name));
        }
        let inner;
        syn::parenthesized!(inner in input);
        let parts = self.each(&inner)?;
        Ok(match name.as_str() {
            "all" => !parts.contains(&false),
            "any" => parts.contains(&true),
            "not" => parts == [false],
            _ => false,
        })
    }
}
