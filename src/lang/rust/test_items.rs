//! The Rust code that is there only for tests, told from the text of files.

use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Meta, Token};

use crate::operators::survey::{attributes_of, range_of, with_syntax};

/// The text of each item under `#[cfg(test)]`.
pub fn in_text(text: &str) -> Vec<&str> {
    let mut finder = Finder {
        text,
        found: Vec::new(),
    };
    let _ = with_syntax(text, |file| {
        if are_for_tests(&file.attrs) {
            finder.found.push(text);
        }
        finder.visit_file(file);
    });
    finder.found
}

/// The lines of the examples in doc comments, which are tests too.
pub fn examples(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim_start);
    let comments = lines.filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    let mut is_inside = false;
    comments.filter(move |line| {
        is_inside ^= line.trim_start().starts_with("```");
        is_inside
    })
}

/// Whether the file's module, or one around it, is declared under `#[cfg(test)]`.
pub fn is_test_module(file: &str, read: &dyn Fn(&str) -> Option<String>) -> bool {
    let path = Path::new(file.trim_end_matches(".rs"));
    path.ancestors().any(|module| {
        let Some((folder, name)) = module.parent().zip(module.file_name()) else {
            return false;
        };
        let declaration = format!("mod {};", name.display());
        let inside = ["mod.rs", "lib.rs", "main.rs"].map(|own| folder.join(own));
        let parents = inside.into_iter().chain([folder.with_extension("rs")]);
        let mut texts = parents.filter_map(|parent| read(parent.to_str()?));
        texts.any(|text| {
            in_text(&text)
                .iter()
                .any(|item| item.ends_with(&declaration))
        })
    })
}

fn are_for_tests(attributes: &[Attribute]) -> bool {
    (attributes.iter()).any(|own| own.path().is_ident("cfg") && needs_test(&own.meta))
}

fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|parts| parts.iter().any(needs_test)),
        other => other.path().is_ident("test"),
    }
}

struct Finder<'t> {
    text: &'t str,
    found: Vec<&'t str>,
}

impl Finder<'_> {
    fn add(&mut self, item: &impl quote::ToTokens) {
        if attributes_of(item).is_ok_and(|own| are_for_tests(&own)) {
            self.found.push(&self.text[range_of(item)]);
        }
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        self.add(item);
        visit::visit_item(self, item);
    }

    fn visit_impl_item(&mut self, item: &'ast syn::ImplItem) {
        self.add(item);
        visit::visit_impl_item(self, item);
    }
}
