//! A library's public functions and types, under the paths by which its users know them.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use itertools::Itertools;
use quote::ToTokens;
use syn::{Block, Expr, Generics, ImplItem, Item, ItemImpl, ItemTrait, Signature, TraitItem, Type};

use super::modules::{Address, Modules, is_public};
use crate::domain::error::Result;
use crate::operators::survey::Cfg;

/// The standard library's traits whose methods take values and return one, by module.
const STANDARD_TRAITS: [(&str, &str); 4] = [
    ("str", "FromStr"),
    ("convert", "From TryFrom"),
    ("cmp", "PartialEq PartialOrd Ord"),
    (
        "ops",
        "Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr",
    ),
];

pub struct Function {
    /// For a method, through its type: `app::Square::area`.
    pub path: String,
    /// The module in which it is declared.
    pub module: Address,
    pub owner: Option<Owner>,
    pub signature: Signature,
    pub body: Block,
}

impl Function {
    /// Whether `name` is the end of its path, or of its path through its trait: `Shape::area`.
    pub fn is_named(&self, name: &str) -> bool {
        let through_trait = self.owner.iter().flat_map(|owner| &owner.of_trait);
        let through_trait =
            through_trait.map(|(path, _)| format!("{path}::{}", self.signature.ident));
        through_trait
            .chain([self.path.clone()])
            .any(|path| path.ends_with(&format!("::{name}")))
    }
}

/// The `impl` block of a method.
#[derive(Clone)]
pub struct Owner {
    pub generics: Generics,
    pub self_type: Type,
    /// The trait's public path, and its path as the block writes it.
    pub of_trait: Option<(String, syn::Path)>,
    /// What `Self::Output` and the like stand for, by name.
    pub associated_types: BTreeMap<String, Type>,
}

pub struct PublicType {
    pub path: String,
    /// A struct or an enum.
    pub declared: Item,
    /// The names of its variants, if it is an enum without fields.
    pub variants: Vec<String>,
    /// The traits that it derives or implements, each by the last segment of its path.
    pub traits: BTreeSet<String>,
}

#[derive(Default)]
pub struct Api {
    pub functions: Vec<Function>,
    /// Public types, by declared name and then by declaring module.
    types: BTreeMap<String, BTreeMap<Address, PublicType>>,
    /// Public traits, each with its path, by declared name.
    traits: BTreeMap<String, (String, ItemTrait)>,
    /// The types that the library implements each trait for, by the trait's name.
    pub implementors: BTreeMap<String, Vec<Type>>,
    /// Constants and type aliases, public or not, by name.
    pub constants: BTreeMap<String, Expr>,
    pub aliases: BTreeMap<String, Type>,
}

impl Api {
    pub fn read(library: &str, root: &Path, cfg: &Cfg) -> Result<Api> {
        let modules = Modules::read(root, cfg)?;
        let mut api = Api::default();
        let mut public = BTreeMap::<Address, (String, &Item)>::new();
        let mut due = VecDeque::from([(Vec::new(), library.to_owned())]);
        // Breadth first, so that an item keeps its shortest path.
        while let Some((module, path)) = due.pop_front() {
            for (name, address, item) in modules.names_in(&module, true, &mut Vec::new()) {
                let path = format!("{path}::{name}");
                // A module and a function may share a name.
                let mut key = address.clone();
                key.extend(matches!(item, Item::Mod(_)).then(String::new));
                if let Entry::Vacant(entry) = public.entry(key) {
                    due.extend(matches!(item, Item::Mod(_)).then(|| (address, path.clone())));
                    entry.insert((path, item));
                }
            }
        }
        for (mut module, (path, item)) in public {
            module.pop();
            api.add(path, module, item);
        }
        let items = modules
            .items
            .iter()
            .flat_map(|(module, items)| items.iter().map(move |item| (module, item)));
        // A type's own methods come first, so that they keep their paths.
        let is_trait_impl =
            |item: &Item| matches!(item, Item::Impl(block) if block.trait_.is_some());
        for (module, item) in items.sorted_by_key(|(_, item)| is_trait_impl(item)) {
            match item {
                Item::Impl(block) => _ = api.add_impl(block, library, module, cfg),
                Item::Const(c) => _ = api.constants.insert(c.ident.to_string(), (*c.expr).clone()),
                Item::Static(s) => _ = api.constants.insert(s.ident.to_string(), (*s.expr).clone()),
                Item::Type(t) => _ = api.aliases.insert(t.ident.to_string(), (*t.ty).clone()),
                _ => {}
            }
        }
        Ok(api)
    }

    /// The type that `name` most likely means in `module`: of those so named, the nearest.
    pub fn type_named(&self, name: &str, module: &Address) -> Option<&PublicType> {
        self.types.get(name)?.get(&self.home_of(name, module)?)
    }

    /// Each with the module that declares it.
    pub fn types(&self) -> impl Iterator<Item = (&Address, &PublicType)> {
        self.types.values().flatten()
    }

    fn home_of(&self, name: &str, module: &Address) -> Option<Address> {
        let nearness = |home: &&Address| {
            (
                home.iter().zip(module).take_while(|(a, b)| a == b).count(),
                Reverse(home.len()),
            )
        };
        self.types.get(name)?.keys().max_by_key(nearness).cloned()
    }

    fn add(&mut self, path: String, module: Address, item: &Item) {
        let (name, attributes, variants) = match item {
            Item::Fn(f) => {
                let (signature, body) = (f.sig.clone(), (*f.block).clone());
                return self.functions.push(Function {
                    path,
                    module,
                    owner: None,
                    signature,
                    body,
                });
            }
            Item::Trait(t) => {
                self.traits.insert(t.ident.to_string(), (path, t.clone()));
                return;
            }
            Item::Struct(s) => (&s.ident, &s.attrs, Vec::new()),
            Item::Enum(e) => {
                let is_plain = e.variants.iter().all(|variant| variant.fields.is_empty());
                let variants = e.variants.iter().filter(|_| is_plain);
                (
                    &e.ident,
                    &e.attrs,
                    variants.map(|variant| variant.ident.to_string()).collect(),
                )
            }
            _ => return,
        };
        let mut traits = BTreeSet::new();
        for derive in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("derive"))
        {
            let _ = derive.parse_nested_meta(|derived| {
                traits.insert(last_word(&derived.path));
                Ok(())
            });
        }
        self.types.entry(name.to_string()).or_default().insert(
            module,
            PublicType {
                path,
                declared: item.clone(),
                variants,
                traits,
            },
        );
    }

    /// Adds what the block tells of its type, and its methods. None if users cannot call those.
    fn add_impl(
        &mut self,
        block: &ItemImpl,
        library: &str,
        module: &Address,
        cfg: &Cfg,
    ) -> Option<()> {
        let mut owner = Owner {
            generics: block.generics.clone(),
            self_type: (*block.self_ty).clone(),
            of_trait: None,
            associated_types: BTreeMap::new(),
        };
        let mut methods: Vec<(Signature, Block)> = Vec::new();
        for item in &block.items {
            match item {
                ImplItem::Fn(f)
                    if cfg.admits(&f.attrs) && (is_public(&f.vis) || block.trait_.is_some()) =>
                {
                    methods.push((f.sig.clone(), f.block.clone()))
                }
                ImplItem::Const(c) => {
                    _ = self
                        .constants
                        .entry(c.ident.to_string())
                        .or_insert(c.expr.clone())
                }
                ImplItem::Type(t) => {
                    _ = owner
                        .associated_types
                        .insert(t.ident.to_string(), t.ty.clone())
                }
                _ => {}
            }
        }
        let name = type_name(&block.self_ty);
        let home = self.home_of(&name, module);
        let own = home.and_then(|home| self.types.get_mut(&name)?.get_mut(&home));
        let mut prefix = own.as_ref().map(|own| own.path.clone());
        if let Some((written, _)) = &block.trait_ {
            let trait_name = last_word(written);
            own.into_iter()
                .for_each(|own| _ = own.traits.insert(trait_name.clone()));
            self.implementors
                .entry(trait_name.clone())
                .or_default()
                .push(owner.self_type.clone());
            let path = match self.traits.get(&trait_name) {
                Some((path, declared)) => {
                    methods.extend(inherited_methods(declared, &methods, cfg));
                    let is_blanket = block
                        .generics
                        .type_params()
                        .any(|generic| generic.ident == name);
                    prefix.get_or_insert(if is_blanket || name.is_empty() {
                        path.clone()
                    } else {
                        format!("{library}::{name}")
                    });
                    path.clone()
                }
                None => standard_trait(&trait_name)?,
            };
            owner.of_trait = Some((path, written.clone()));
        }
        let prefix = prefix?;
        for (signature, body) in methods {
            let mut path = format!("{prefix}::{}", signature.ident);
            // Several traits of one type, such as `From<u8>` and `From<char>`, may share a name.
            if let Some((written, _)) = &block.trait_
                && self.functions.iter().any(|other| other.path == path)
            {
                let text = written.to_token_stream().to_string();
                let mut words = text
                    .split(|c: char| !c.is_alphanumeric())
                    .filter(|word| !word.is_empty());
                path = format!("{prefix}::{}::{}", words.join("_"), signature.ident);
            }
            self.functions.push(Function {
                path,
                module: module.clone(),
                owner: Some(owner.clone()),
                signature,
                body,
            });
        }
        Some(())
    }
}

/// The trait's default methods that are not among those `written` in its `impl` block.
fn inherited_methods(
    declared: &ItemTrait,
    written: &[(Signature, Block)],
    cfg: &Cfg,
) -> Vec<(Signature, Block)> {
    let is_written = |name: &syn::Ident| {
        written
            .iter()
            .any(|(signature, _)| signature.ident == *name)
    };
    let defaults = declared.items.iter().filter_map(|item| match item {
        TraitItem::Fn(f) if cfg.admits(&f.attrs) && !is_written(&f.sig.ident) => {
            Some((f.sig.clone(), f.default.clone()?))
        }
        _ => None,
    });
    defaults.collect()
}

fn standard_trait(name: &str) -> Option<String> {
    let (module, _) = STANDARD_TRAITS
        .iter()
        .find(|(_, names)| names.split(' ').contains(&name))?;
    Some(format!("std::{module}::{name}"))
}

pub fn last_word(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default()
}

/// The last segment of a type's path, through any references; empty for a slice, tuple or the like.
pub fn type_name(kind: &Type) -> String {
    match kind {
        Type::Path(path) => last_word(&path.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => String::new(),
    }
}
