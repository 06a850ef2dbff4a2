//! Which locals, fields and functions are surely there at a place in a file, and their types.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::tagged::{Id, Tree};

/// How many declarations on either side of a name's own may stand in for it.
const NEIGHBOURS: usize = 32;

pub struct Scopes<'a> {
    tree: &'a Tree<'a>,
    /// For each node, the function in whose body it is, or else the class, whichever is nearer.
    owners: Vec<Option<Id>>,
    locals: HashMap<Id, Declarations<'a>>,
    members: HashMap<Id, Declarations<'a>>,
    functions: HashMap<Option<Id>, Vec<Id>>,
    classes: HashMap<&'a str, Id>,
    reserved: HashSet<(Option<Id>, &'a str)>,
    imports: HashSet<&'a str>,
}

#[derive(Default)]
struct Declarations<'a> {
    all: Vec<Declaration<'a>>,
    /// The position of each name's first.
    first: HashMap<&'a str, usize>,
}

pub struct Declaration<'a> {
    name: &'a str,
    node: Id,
    pub of_type: Type,
    /// The part of the text in which it is surely bound.
    bound: Range<usize>,
}

/// As far as one expression or declaration shows it.
#[derive(Clone, Default, PartialEq)]
pub enum Type {
    #[default]
    Unknown,
    Annotated(String),
    Evident(&'static str),
}

impl Type {
    /// Without its parameters.
    pub fn name(&self) -> Option<&str> {
        match self {
            Type::Unknown => None,
            Type::Annotated(text) => text.split(['[', '<', '|']).next(),
            Type::Evident(name) => Some(name),
        }
    }

    pub fn may_be(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Annotated(own), Type::Annotated(other)) => own == other,
            _ => (self.name().zip(other.name())).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b)),
        }
    }
}

impl<'a> Declarations<'a> {
    fn add(&mut self, declaration: Declaration<'a>) {
        self.first.entry(declaration.name).or_insert(self.all.len());
        self.all.push(declaration);
    }

    fn named(&self, name: &str) -> Option<&Declaration<'a>> {
        Some(&self.all[*self.first.get(name)?])
    }

    /// Others of a like type, or of `any_type`: those that surely have its own first, then the nearest.
    fn beside(&self, name: &str, any_type: bool) -> impl Iterator<Item = &Declaration<'a>> {
        let found = self.first.get(name).into_iter().flat_map(move |&at| {
            let own = &self.all[at];
            let near = at.saturating_sub(NEIGHBOURS)..self.all.len().min(at + NEIGHBOURS + 1);
            let type_of = |other: usize| &self.all[self.first[self.all[other].name]].of_type;
            near.filter(|&other| self.all[other].name != own.name)
                .filter(|&other| any_type || type_of(other).may_be(&own.of_type))
                .sorted_by_key(|&other| (*type_of(other) != own.of_type, other.abs_diff(at)))
        });
        found.map(|other| &self.all[other])
    }
}

impl<'a> Scopes<'a> {
    pub fn of(tree: &'a Tree<'a>) -> Scopes<'a> {
        let mut owners = Vec::<Option<Id>>::new();
        for node in tree.ids() {
            let owns =
                |above| tree.part(above, "function.body") == Some(node) || tree.has(above, "class");
            let owner = |above| {
                if owns(above) {
                    Some(above)
                } else {
                    owners[above]
                }
            };
            owners.push(tree.parent(node).and_then(owner));
        }
        let reserved = tree.tagged("reserved");
        let class_name = |class| Some((tree.text(tree.part(class, "class.name")?), class));
        let mut scopes = Scopes {
            tree,
            locals: HashMap::new(),
            members: HashMap::new(),
            functions: tree
                .tagged("function")
                .into_group_map_by(|&own| owners[own]),
            classes: tree.tagged("class").filter_map(class_name).collect(),
            reserved: reserved
                .map(|name| (owners[name], tree.text(name)))
                .collect(),
            imports: tree.tagged("import").map(|name| tree.text(name)).collect(),
            owners,
        };
        tree.tagged("local").for_each(|name| scopes.add_local(name));
        tree.tagged("member")
            .for_each(|name| scopes.add_member(name));
        scopes
    }

    fn declaration(
        &self,
        node: Id,
        [annotation, value]: [&str; 2],
        bound: Range<usize>,
    ) -> Declaration<'a> {
        let tree = self.tree;
        let evident = tree.part(node, value).unwrap_or(node);
        let of_type = match (tree.part(node, annotation), tree.stated_type(evident)) {
            (Some(written), _) => Type::Annotated(tree.squeezed(written).replace(['"', '\''], "")),
            // What starts as nothing is meant to become something.
            (None, Some(name)) if name != "null" => Type::Evident(name),
            _ => Type::Unknown,
        };
        Declaration {
            name: tree.text(node),
            node,
            of_type,
            bound,
        }
    }

    fn add_local(&mut self, name: Id) {
        let tree = self.tree;
        let scope = tree.part(name, "local.scope");
        let rest_of_block = |from: Id| {
            let block = tree
                .ancestors(from)
                .find(|&above| tree.has(above, "block"))?;
            Some(tree.range(from).end..tree.range(block).end)
        };
        let bound = (scope.map(|scope| tree.range(scope)))
            .or_else(|| rest_of_block(tree.part(name, "local.from")?));
        if let Some(function) = self.function_at(scope.unwrap_or(name)) {
            let local = self.declaration(
                name,
                ["local.type", "local.value"],
                bound.unwrap_or_default(),
            );
            self.locals.entry(function).or_default().add(local);
        }
    }

    fn add_member(&mut self, name: Id) {
        let from = self.tree.part(name, "member.from").unwrap_or(name);
        if let Some(class) = self.class_at(name) {
            let bound = self.tree.range(from).end..usize::MAX;
            let member = self.declaration(name, ["member.type", "member.value"], bound);
            self.members.entry(class).or_default().add(member);
        }
    }

    /// The functions and classes around a node, innermost first.
    pub fn owners(&self, node: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(self.owners[node], |&owner| self.owners[owner])
    }

    pub fn function_at(&self, node: Id) -> Option<Id> {
        self.owners[node].filter(|&owner| self.tree.has(owner, "function"))
    }

    fn class_at(&self, node: Id) -> Option<Id> {
        self.owners(node)
            .find(|&owner| self.tree.has(owner, "class"))
    }

    pub fn local(&self, at: Id, name: &str) -> Option<&Declaration<'a>> {
        self.locals.get(&self.function_at(at)?)?.named(name)
    }

    /// The local that a name means here, in this function or one around it.
    pub fn bound_local(&self, at: Id, name: &str) -> Option<&Declaration<'a>> {
        let start = self.tree.range(at).start;
        let functions = self.owners(at).filter_map(|owner| self.locals.get(&owner));
        let mut locals = functions
            .flat_map(|locals| &locals.all[*locals.first.get(name).unwrap_or(&locals.all.len())..]);
        locals.find(|own| own.name == name && own.bound.contains(&start))
    }

    /// The locals that could be read in place of this one.
    pub fn locals_beside(&self, name: Id) -> Vec<&'a str> {
        let (function, text) = (self.function_at(name), self.tree.text(name));
        let is_free = |name: &&str| !self.reserved.contains(&(function, *name));
        let locals = function.and_then(|own| self.locals.get(&own));
        let others = locals.filter(|_| is_free(&text)).into_iter();
        others
            .flat_map(|locals| locals.beside(text, self.tree.grammar.is_typed))
            .filter(|other| other.bound.contains(&self.tree.range(name).start))
            .filter(|other| {
                !self.tree.has(other.node, "receiver") && !self.tree.has(name, "receiver")
            })
            .map(|other| other.name)
            .filter(is_free)
            .collect()
    }

    /// The class of an object, if it is the receiver or a local that is declared to be of one.
    pub fn class_of(&self, object: Id) -> Option<Id> {
        if self.tree.has(object, "receiver") {
            return self.class_at(object);
        }
        let local = self.local(object, self.tree.text(object))?;
        self.classes.get(local.of_type.name()?).copied()
    }

    fn members_of(&self, field: Id) -> Option<(&Declarations<'a>, Id)> {
        let class = self.class_of(self.tree.part(field, "field.object")?)?;
        Some((
            self.members.get(&class)?,
            self.tree.part(field, "field.name")?,
        ))
    }

    pub fn member(&self, field: Id) -> Option<&Declaration<'a>> {
        let (members, name) = self.members_of(field)?;
        members.named(self.tree.text(name))
    }

    /// The fields that could be used in place of this one. None can where it is first set, since
    /// objects would then lack it.
    pub fn members_beside(&self, field: Id) -> Vec<&'a str> {
        let is_first = |name| self.member(field).is_some_and(|own| own.node == name);
        let Some((members, name)) = self.members_of(field).filter(|own| !is_first(own.1)) else {
            return Vec::new();
        };
        let is_set = |other: &&Declaration| {
            self.owners[other.node] != self.owners[field]
                || other.bound.contains(&self.tree.range(field).start)
        };
        let others = members.beside(self.tree.text(name), false).filter(is_set);
        others.map(|other| other.name).collect()
    }

    /// The methods of a class, or the functions at the top of the file.
    pub fn functions_of(&self, class: Option<Id>) -> &[Id] {
        self.functions.get(&class).map_or(&[], Vec::as_slice)
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.imports.contains(name)
    }
}
