//! What a call could call in place of what it does.

use super::{Id, Spot};
use crate::operators::is_near;

impl<'a> Spot<'a> {
    /// The name that this call calls, and those that could be called in its place.
    pub fn similar_callees(&self) -> Option<(Id, Vec<&'a str>)> {
        let Spot { tree, scopes, .. } = *self;
        let callee = self.part("call.callee")?;
        if self.grammar().is_typed {
            return Some((callee, self.methods_like(callee)));
        }
        let object = tree.part(callee, "field.object");
        let name = tree.part(callee, "field.name").unwrap_or(callee);
        let mut others = match object.map(|object| scopes.class_of(object)) {
            Some(None) => Vec::new(),
            class => self.own_like(tree.text(name), class.flatten()),
        };
        if !self.index.defines(tree.text(name)) {
            others.extend(self.library_like(callee, object, tree.text(name)));
        }
        if object.is_none() {
            let is_local = |name: &str| scopes.local(callee, name).is_some();
            others.retain(|other| !is_local(other) && !is_local(tree.text(name)));
        }
        Some((name, others))
    }

    fn library_like(&self, callee: Id, object: Option<Id>, name: &str) -> Vec<&'static str> {
        let root = self
            .tree
            .text(callee)
            .split(['.', '('])
            .next()
            .unwrap_or_default();
        let is_of_a_call = object.is_some_and(|object| self.tree.has(object, "call"));
        let wanted = match (object, self.scopes.is_imported(root) && !is_of_a_call) {
            (Some(_), false) => format!(".{name}"),
            (None, true) => return Vec::new(),
            _ => self.tree.squeezed(callee),
        };
        let families = self.grammar().similar.iter();
        let others = families
            .filter(|family| family.contains(&&*wanted))
            .copied()
            .flatten();
        others
            .filter_map(|other| other.rsplit('.').next())
            .collect()
    }

    /// Functions with the same signature and a near name, nearest first.
    fn own_like(&self, name: &str, class: Option<Id>) -> Vec<&'a str> {
        let Spot {
            tree, scopes, node, ..
        } = *self;
        let named = |&own: &Id| Some((tree.text(tree.part(own, "function.name")?), own));
        let peers = scopes.functions_of(class).iter().filter_map(named);
        let Some((_, called)) = peers.clone().rfind(|peer| peer.0 == name) else {
            return Vec::new();
        };
        let caller = scopes.function_at(node);
        // One that calls itself never ends, and one that is defined later does not exist yet.
        let is_callable = |peer: Id| caller.map_or(peer < node, |caller| caller != peer);
        let signature = self.signature(called);
        let mut others = Vec::from_iter(peers.filter_map(|(other, peer)| {
            (is_callable(peer) && is_near(name, other) && self.signature(peer) == signature)
                .then_some(other)
        }));
        others.sort_by_key(|other| strsim::levenshtein(name, other));
        others
    }

    /// The names of parameters count only if this call uses some.
    fn signature(&self, function: Id) -> Vec<String> {
        let tree = self.tree;
        let list = tree.part(function, "function.parameters").into_iter();
        let parameters = list.flat_map(|list| tree.children(list)).map(|parameter| {
            let annotation = tree
                .subtree(parameter)
                .find_map(|part| tree.part(part, "local.type"));
            if self.is("call.keyword") {
                tree.squeezed(parameter)
            } else {
                format!(
                    "{} {:?}",
                    tree.kind(parameter),
                    annotation.map(|own| tree.squeezed(own))
                )
            }
        });
        let rest = tree.parts(function, "function.signature");
        parameters
            .chain(rest.map(|part| tree.squeezed(part)))
            .collect()
    }
}
