//! The project's own structs, enums and functions, from which classes 6, 7 and 17 take their alternatives.

use std::collections::HashMap;
use std::sync::Arc;

use quote::ToTokens;
use syn::visit::{self, Visit};

use super::fragments::{self, fragments};
use super::transcribers::{self, DOLLAR};
use super::{Cfg, Unreadable, item_macros, with_syntax};
use crate::operators::{is_near, nearest_alike};

#[derive(Debug, Default)]
pub struct Index {
    structs: Vec<Struct>,
    structs_with_field: HashMap<String, Vec<usize>>,
    shapes_of_function: HashMap<String, Vec<Shape>>,
    functions_of_shape: HashMap<Shape, Vec<String>>,
    /// By the name of each of their variants. A variant stands for a field, and its fields for the type.
    enums: HashMap<String, Vec<Arc<Struct>>>,
    with_macros: Option<Box<Index>>,
    with_definitions: Option<Box<Index>>,
}

#[derive(Debug)]
struct Struct {
    name: String,
    /// Each field's name and type.
    fields: Vec<(String, String)>,
}

/// What two functions must share for one to be called in the other's place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Shape {
    owner: Option<String>,
    is_method: bool,
    types: String,
}

impl Index {
    pub fn add(&mut self, source: &str, cfg: &Cfg) -> Result<(), Unreadable> {
        with_syntax(source, |file| {
            let collect = |index: &mut Index, depth| {
                let mut collector = Collector {
                    index,
                    cfg,
                    depth,
                    owner: None,
                };
                collector.visit_file(file);
            };
            if cfg.admits(&file.attrs) {
                collect(self, Depth::Items);
                let inner = self.with_macros.get_or_insert_default();
                collect(inner, Depth::Calls);
                collect(
                    inner.with_definitions.get_or_insert_default(),
                    Depth::Definitions,
                );
            }
        })
    }

    /// The index that also has the items in macros. It is only for the sites in macros, so that the others
    /// keep the faults that they have always had.
    pub(super) fn with_macros(&self) -> &Index {
        self.with_macros.as_deref().unwrap_or(self)
    }

    /// Likewise, with the items in the transcribers of `macro_rules!` too.
    pub(super) fn with_definitions(&self) -> &Index {
        (self.with_macros().with_definitions.as_deref()).unwrap_or(self)
    }

    /// Fields declared beside one called `name`: those of its type first, then by name.
    pub fn fields_beside(&self, name: &str, owner: Option<&str>) -> Vec<&str> {
        let holders = self.structs_with_field.get(name).into_iter().flatten();
        let mut holders: Vec<&Struct> = holders.map(|&at| &self.structs[at]).collect();
        if holders.iter().any(|holder| Some(&*holder.name) == owner) {
            holders.retain(|holder| Some(&*holder.name) == owner);
        }
        let mut ranked = Vec::new();
        for Struct { fields, .. } in holders {
            let own_type = fields.iter().find(|(field, _)| field == name).map(|f| &f.1);
            ranked.extend(fields.iter().map(|(field, declared)| {
                let distance = strsim::levenshtein(field, name);
                (Some(declared) != own_type, distance, field.as_str())
            }));
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, _, field)| field).collect()
    }

    /// The variants with the same fields as the one called `name`, the nearest first.
    pub fn variants_beside(&self, name: &str, owner: Option<&str>) -> Vec<&str> {
        let mut enums = self.enums.get(name).into_iter().flatten();
        let found = enums.find(|own| owner.is_none_or(|owner| own.name == owner));
        found.map_or(Vec::new(), |own| nearest_alike(&own.fields, name))
    }

    /// Functions with the signature of one called `name` and a near name, nearest first.
    pub fn functions_like(&self, name: &str, is_method: bool) -> Vec<&str> {
        let shapes = self.shapes_of_function.get(name).into_iter().flatten();
        let mut peers: Vec<&str> = shapes
            .filter(|shape| shape.is_method || !is_method)
            .flat_map(|shape| &self.functions_of_shape[shape])
            .map(String::as_str)
            .filter(|peer| is_near(name, peer))
            .collect();
        peers.sort_by_cached_key(|&peer| (strsim::levenshtein(name, peer), peer));
        peers
    }
}

/// The last name in a type's path, by which its `impl` blocks are matched with it.
pub(super) fn type_name(of: &syn::Type) -> String {
    match of {
        syn::Type::Path(path) if let Some(last) = path.path.segments.last() => {
            last.ident.to_string()
        }
        syn::Type::Reference(reference) => type_name(&reference.elem),
        other => other.to_token_stream().to_string(),
    }
}

/// How far into macros a [`Collector`] goes.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Items,
    Calls,
    Definitions,
}

struct Collector<'a> {
    index: &'a mut Index,
    cfg: &'a Cfg,
    depth: Depth,
    owner: Option<String>,
}

impl Collector<'_> {
    fn function(&mut self, attributes: &[syn::Attribute], signature: &syn::Signature) {
        if !self.cfg.admits(attributes) || signature.ident.to_string().starts_with(DOLLAR) {
            return;
        }
        let inputs = signature.inputs.iter().map(|input| match input {
            syn::FnArg::Receiver(receiver) => receiver.to_token_stream(),
            syn::FnArg::Typed(typed) => typed.ty.to_token_stream(),
        });
        let output = &signature.output;
        let shape = Shape {
            owner: self.owner.clone(),
            is_method: signature.receiver().is_some(),
            types: quote::quote!(#(#inputs),* #output).to_string(),
        };
        let name = signature.ident.to_string();
        let peers = self.index.functions_of_shape.entry(shape.clone());
        let peers = peers.or_default();
        if !peers.contains(&name) {
            peers.push(name.clone());
            let shapes = self.index.shapes_of_function.entry(name).or_default();
            shapes.push(shape);
        }
    }
}

impl<'ast> Visit<'ast> for Collector<'_> {
    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        if self.depth == Depth::Definitions && item_macros::is_definition(call) {
            for rule in transcribers::rules(call.tokens.clone()) {
                fragments::visit(&fragments(rule.tokens, Some(self.cfg)), self, |_, _| {});
            }
        } else if self.depth != Depth::Items {
            let items = item_macros::contents(call, Some(self.cfg)).items;
            items.iter().for_each(|item| self.visit_item(item));
        }
    }

    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if self.cfg.admits(&module.attrs) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_impl(&mut self, block: &'ast syn::ItemImpl) {
        if self.cfg.admits(&block.attrs) {
            let outer = self.owner.replace(type_name(&block.self_ty));
            visit::visit_item_impl(self, block);
            self.owner = outer;
        }
    }

    fn visit_item_trait(&mut self, block: &'ast syn::ItemTrait) {
        if self.cfg.admits(&block.attrs) {
            let outer = self.owner.replace(block.ident.to_string());
            visit::visit_item_trait(self, block);
            self.owner = outer;
        }
    }

    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        self.function(&function.attrs, &function.sig);
        if self.cfg.admits(&function.attrs) {
            self.visit_block(&function.block);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        self.function(&function.attrs, &function.sig);
    }

    fn visit_trait_item_fn(&mut self, function: &'ast syn::TraitItemFn) {
        self.function(&function.attrs, &function.sig);
    }

    fn visit_item_enum(&mut self, item: &'ast syn::ItemEnum) {
        let built = item
            .variants
            .iter()
            .filter(|own| self.cfg.admits(&own.attrs));
        let variant = |own: &syn::Variant| {
            let fields = own
                .fields
                .iter()
                .map(|syn::Field { ident, ty, .. }| quote::quote!(#ident #ty,));
            (
                own.ident.to_string(),
                quote::quote!(#(#fields)*).to_string(),
            )
        };
        let declared = Arc::new(Struct {
            name: item.ident.to_string(),
            fields: built.map(variant).collect(),
        });
        for (name, _) in &declared.fields {
            self.index
                .enums
                .entry(name.clone())
                .or_default()
                .push(declared.clone());
        }
    }

    fn visit_item_struct(&mut self, item: &'ast syn::ItemStruct) {
        if !self.cfg.admits(&item.attrs) {
            return;
        }
        let built = item.fields.iter().filter(|f| self.cfg.admits(&f.attrs));
        let fields: Vec<_> = built
            .enumerate()
            .map(|(position, field)| {
                let name = field.ident.as_ref().map(ToString::to_string);
                let name = name.unwrap_or_else(|| position.to_string());
                (name, field.ty.to_token_stream().to_string())
            })
            .collect();
        for (name, _) in &fields {
            let holders = self.index.structs_with_field.entry(name.clone());
            holders.or_default().push(self.index.structs.len());
        }
        let name = item.ident.to_string();
        self.index.structs.push(Struct { name, fields });
    }
}
