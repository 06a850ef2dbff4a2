//! A library's modules, read from its files, and the names that each declares or re-exports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use syn::ext::IdentExt;
use syn::{Attribute, Expr, Item, Lit, UseTree, Visibility};

use crate::domain::error::{Cause, Result};
use crate::domain::text;
use crate::operators::survey::Cfg;

/// How deep modules and re-exports are followed, since either may form a cycle.
const MAX_DEPTH: usize = 16;

/// A path from the crate's root, without the crate's name.
pub type Address = Vec<String>;

#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {reason}; see whether the crate builds")]
struct SyntaxError {
    file: String,
    line: usize,
    /// What `syn` expected there.
    reason: String,
}

impl Cause for SyntaxError {}

pub struct Modules<'a> {
    pub items: BTreeMap<Address, Vec<Item>>,
    cfg: &'a Cfg,
}

impl<'a> Modules<'a> {
    pub fn read(root: &Path, cfg: &'a Cfg) -> Result<Self> {
        let mut modules = Modules {
            items: BTreeMap::new(),
            cfg,
        };
        modules.read_file(Vec::new(), root, root.with_file_name(""))?;
        Ok(modules)
    }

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
    pub fn names_in(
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
                Item::Trait(t) => (&t.vis, &t.ident),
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

pub fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}
