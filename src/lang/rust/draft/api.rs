//! A library's public functions and types, under the paths by which its users know them.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use syn::ext::IdentExt;
use syn::{
    Attribute, Block, Expr, ImplItem, Item, ItemImpl, Lit, Signature, Type, UseTree, Visibility,
};

use crate::domain::error::{Cause, Result};
use crate::domain::text;
use crate::operators::survey::Cfg;

/// How deep modules and re-exports are followed, since either may form a cycle.
const MAX_DEPTH: usize = 16;

/// A path from the crate's root, without the crate's name.
type Address = Vec<String>;

#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {reason}; see whether the crate builds")]
struct SyntaxError {
    file: String,
    line: usize,
    /// What `syn` expected there.
    reason: String,
}

impl Cause for SyntaxError {}

pub struct Function {
    pub path: String,
    /// The module in which it is declared.
    pub module: Address,
    /// The type in whose `impl` block it stands.
    pub owner: Option<String>,
    pub signature: Signature,
    pub body: Block,
}

pub struct PublicType {
    pub path: String,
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
    /// Constants and type aliases, public or not, by name.
    pub constants: BTreeMap<String, Expr>,
    pub aliases: BTreeMap<String, Type>,
}

impl Api {
    pub fn read(library: &str, root: &Path, cfg: &Cfg) -> Result<Api> {
        let mut modules = Modules {
            items: BTreeMap::new(),
            cfg,
        };
        modules.read_file(Vec::new(), root, root.with_file_name(""))?;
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
        for (module, item) in modules
            .items
            .iter()
            .flat_map(|(module, items)| items.iter().map(move |item| (module, item)))
        {
            match item {
                Item::Impl(block) => api.add_impl(block, module, cfg),
                Item::Const(c) => _ = api.constants.insert(c.ident.to_string(), (*c.expr).clone()),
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
            Item::Struct(s) if s.generics.type_params().count() == 0 => {
                (&s.ident, &s.attrs, Vec::new())
            }
            Item::Enum(e) if e.generics.type_params().count() == 0 => {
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
                variants,
                traits,
            },
        );
    }

    fn add_impl(&mut self, block: &ItemImpl, module: &Address, cfg: &Cfg) {
        let Type::Path(owner) = &*block.self_ty else {
            return;
        };
        let name = last_word(&owner.path);
        let Some(owner) = self
            .home_of(&name, module)
            .and_then(|home| self.types.get_mut(&name)?.get_mut(&home))
        else {
            return;
        };
        owner
            .traits
            .extend(block.trait_.iter().map(|(path, _)| last_word(path)));
        for item in &block.items {
            if let ImplItem::Fn(f) = item
                && is_public(&f.vis)
                && cfg.admits(&f.attrs)
            {
                self.functions.push(Function {
                    path: format!("{}::{}", owner.path, f.sig.ident),
                    module: module.clone(),
                    owner: Some(name.clone()),
                    signature: f.sig.clone(),
                    body: f.block.clone(),
                });
            }
        }
    }
}

pub fn last_word(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

struct Modules<'a> {
    items: BTreeMap<Address, Vec<Item>>,
    cfg: &'a Cfg,
}

impl Modules<'_> {
    /// `folder` holds the files of its submodules.
    fn read_file(&mut self, address: Address, file: &Path, folder: PathBuf) -> Result<()> {
        let shown = file.display().to_string();
        let parsed =
            syn::parse_file(&text::read_source(file, &shown)?).map_err(|why| SyntaxError {
                file: shown,
                line: why.span().start().line,
                reason: why.to_string(),
            })?;
        self.add(address, parsed.items, &folder, &file.with_file_name(""))
    }

    /// Records a module's items and reads its submodules. Their files are in `folder`, except that
    /// a `#[path]` is relative to `beside`.
    fn add(
        &mut self,
        address: Address,
        mut items: Vec<Item>,
        folder: &Path,
        beside: &Path,
    ) -> Result<()> {
        items.retain(|item| self.cfg.admits_node(item));
        for item in items.iter_mut().filter(|_| address.len() < MAX_DEPTH) {
            let Item::Mod(module) = item else { continue };
            let inner = [&address[..], &[module.ident.to_string()]].concat();
            let own = folder.join(module.ident.unraw().to_string());
            if let Some((_, items)) = module.content.take() {
                self.add(inner, items, &own, &own)?;
            } else if let Some(file) = path_attribute(&module.attrs).map(|path| beside.join(path)) {
                self.read_file(inner, &file, file.with_file_name(""))?;
            } else if let Some(file) = [own.with_extension("rs"), own.join("mod.rs")]
                .iter()
                .find(|file| file.is_file())
            {
                self.read_file(inner, file, own)?;
            }
        }
        self.items.insert(address, items);
        Ok(())
    }

    /// What a module declares or re-exports: each item with its name there, and its own address.
    /// `within` holds the modules whose names are being looked up already.
    fn names_in(
        &self,
        module: &Address,
        only_public: bool,
        within: &mut Vec<Address>,
    ) -> Vec<(String, Address, &Item)> {
        let mut names = Vec::new();
        let follows_uses = within.len() < MAX_DEPTH && !within.contains(module);
        within.push(module.clone());
        for item in self.items.get(module).into_iter().flatten() {
            let (visibility, name) = match item {
                Item::Fn(f) => (&f.vis, &f.sig.ident),
                Item::Struct(s) => (&s.vis, &s.ident),
                Item::Enum(e) => (&e.vis, &e.ident),
                Item::Mod(m) => (&m.vis, &m.ident),
                Item::Use(used) if is_public(&used.vis) && follows_uses => {
                    names.extend(self.used(&used.tree, module.clone(), within));
                    continue;
                }
                _ => continue,
            };
            if is_public(visibility) || !only_public {
                names.push((
                    name.to_string(),
                    [&module[..], &[name.to_string()]].concat(),
                    item,
                ));
            }
        }
        within.pop();
        names
    }

    fn used(
        &self,
        tree: &UseTree,
        mut from: Address,
        within: &mut Vec<Address>,
    ) -> Vec<(String, Address, &Item)> {
        let (wanted, alias) = match tree {
            UseTree::Path(path) => {
                match path.ident.to_string() {
                    word if word == "crate" => from.clear(),
                    word if word == "super" => _ = from.pop(),
                    word if word == "self" => {}
                    word => from.push(word),
                }
                return self.used(&path.tree, from, within);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .flat_map(|tree| self.used(tree, from.clone(), within))
                    .collect();
            }
            UseTree::Glob(_) => return self.names_in(&from, true, within),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(renamed) => (&renamed.ident, &renamed.rename),
        };
        let found = self
            .names_in(&from, false, within)
            .into_iter()
            .filter(|(name, ..)| wanted == name);
        found
            .map(|(_, address, item)| (alias.to_string(), address, item))
            .collect()
    }
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(literal) if let Lit::Str(path) = &literal.lit => Some(path.value()),
        _ => None,
    }
}
