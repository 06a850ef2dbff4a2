//! Other methods and fields in a typed language. They may be declared anywhere in the project, and
//! its compiler has the last word.

use itertools::Itertools;

use super::index::{Class, Member};
use super::{Id, Spot};
use crate::operators::is_near;

/// Where an object's class is not evident, so many of those that have its member are tried.
const GUESSES: usize = 3;

type Members<'a> = for<'c> fn(&'c Class<'a>) -> &'c [Member<'a>];

impl<'a> Spot<'a> {
    /// Whether this is a name that no local has, and so may be a field's.
    pub fn is_bare_field(&self) -> bool {
        self.grammar().is_typed
            && self.is("name")
            && self.scopes.bound_local(self.node, self.text()).is_none()
    }

    /// Those of the project with the same signature and a near name, nearest first; then the library's.
    pub(super) fn methods_like(&self, callee: Id) -> Vec<&'a str> {
        let (tree, name) = (self.tree, self.tree.text(callee));
        let object = self.part("call.object");
        // One that calls itself never ends.
        let caller = (self.scopes.function_at(self.node))
            .filter(|_| object.is_none_or(|own| tree.has(own, "receiver")))
            .and_then(|own| Some(tree.text(tree.part(own, "function.name")?)));
        let own = self.peers(object, name, |class| &class.methods).into_iter();
        let own = own.filter(|(called, other)| {
            called.shape == other.shape
                && Some(other.name) != caller
                && is_near(&words(name), &words(other.name))
        });
        let own = own.map(|(_, other)| other.name);
        let families = self.grammar().similar.iter();
        let library = families.filter(|family| family.contains(&name)).copied();
        own.sorted_by_key(|other| strsim::levenshtein(name, other))
            .chain(library.flatten().copied())
            .collect()
    }

    /// Those of the same type first, then those with the nearest name.
    pub fn fields_like(&self, field: Id) -> Vec<&'a str> {
        let (object, name) = (self.part("field.object"), self.tree.text(field));
        let is_hidden = |name| object.is_none() && self.scopes.bound_local(field, name).is_some();
        let has = |member: &Member, modifier| member.modifiers.contains(&modifier);
        let peers = self.peers(object, name, |class| &class.fields).into_iter();
        peers
            .filter(|(own, other)| has(own, "static") == has(other, "static"))
            .filter(|(own, other)| {
                !(self.is("target") && (has(own, "final") || has(other, "final")))
            })
            .filter(|(_, other)| !is_hidden(other.name))
            .sorted_by_key(|(own, other)| {
                (
                    own.shape != other.shape,
                    strsim::levenshtein(name, other.name),
                )
            })
            .map(|(_, other)| other.name)
            .collect()
    }

    /// Each member that this name may mean, with each other of its class.
    fn peers(
        &self,
        object: Option<Id>,
        name: &str,
        members: Members<'a>,
    ) -> Vec<(&'a Member<'a>, &'a Member<'a>)> {
        let has_it = |class: &&Class<'a>| members(class).iter().any(|own| own.name == name);
        let named = self.class_names(object);
        let evident = named.iter().flat_map(|name| self.index.classes_named(name));
        let is_foreign = !named.is_empty() && evident.clone().next().is_none();
        let mut classes = Vec::from_iter(evident.filter(has_it).take(1));
        if classes.is_empty() && !is_foreign {
            classes.extend(self.index.classes_with(name).filter(has_it).take(GUESSES));
        }
        let pairs = classes.into_iter().flat_map(|class| {
            let (own, others): (Vec<_>, Vec<_>) =
                members(class).iter().partition(|own| own.name == name);
            own.into_iter().cartesian_product(others)
        });
        pairs.collect()
    }

    /// The classes of which an object evidently is one; none if nothing is evident.
    fn class_names(&self, object: Option<Id>) -> Vec<&'a str> {
        let Spot { tree, scopes, .. } = *self;
        let Some(object) = object.filter(|&own| !tree.has(own, "receiver")) else {
            let names = scopes
                .owners(self.node)
                .filter_map(|own| tree.part(own, "class.name"));
            return names.map(|name| tree.text(name)).collect();
        };
        let text = tree.text(object);
        let name = match scopes.bound_local(object, text) {
            Some(local) => local
                .of_type
                .name()
                .filter(|name| *name != "var" && name.len() > 1),
            None => Some(text).filter(|_| tree.has(object, "name") && is_class_name(text)),
        };
        Vec::from_iter(name.and_then(|name| name.rsplit('.').next()))
    }
}

fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// With `_` between them.
fn words(name: &str) -> String {
    let letters = name.chars().flat_map(|letter| {
        let gap = letter.is_uppercase().then_some('_');
        gap.into_iter().chain(letter.to_lowercase())
    });
    letters.collect()
}
