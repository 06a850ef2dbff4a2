//! The functions and fields of a whole project, by the classes that declare them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::tagged::{Id, Tree};
use crate::operators::nearest_alike;

#[derive(Default)]
pub struct Index<'a> {
    defined: HashSet<&'a str>,
    /// Only a typed language has any. In the order of the files.
    classes: Vec<Class<'a>>,
    /// The positions of the classes that have each name, or a member of that name.
    by_name: HashMap<&'a str, Vec<usize>>,
    by_member: HashMap<&'a str, Vec<usize>>,
    /// By name, each with its constants, which have no fields.
    enums: BTreeMap<&'a str, Vec<(String, String)>>,
}

#[derive(Default)]
pub struct Class<'a> {
    pub methods: Vec<Member<'a>>,
    pub fields: Vec<Member<'a>>,
}

pub struct Member<'a> {
    pub name: &'a str,
    /// A field's type, or all of a method's signature but its name.
    pub shape: String,
    pub modifiers: Vec<&'a str>,
}

impl<'a> Index<'a> {
    pub fn of(trees: &[Tree<'a>]) -> Index<'a> {
        let mut index = Index::default();
        for tree in trees {
            let mut positions = HashMap::new();
            for node in tree.ids() {
                let name = tree.part(node, "function.name").map(|own| tree.text(own));
                index.defined.extend(name);
                if tree.has(node, "variant")
                    && let Some(owner) = tree
                        .ancestors(node)
                        .find_map(|own| tree.part(own, "class.name"))
                {
                    let constants = index.enums.entry(tree.text(owner)).or_default();
                    constants.push((tree.text(node).to_owned(), String::new()));
                }
                if tree.grammar.is_typed {
                    index.add(tree, node, &mut positions);
                }
            }
        }
        index
    }

    /// `positions` has those of the file's classes so far.
    fn add(&mut self, tree: &Tree<'a>, node: Id, positions: &mut HashMap<Id, usize>) {
        if let Some(name) = tree.part(node, "class.name") {
            let named = self.by_name.entry(tree.text(name)).or_default();
            named.push(self.classes.len());
            positions.insert(node, self.classes.len());
            self.classes.push(Class::default());
        }
        let method = tree.part(node, "function.name");
        let Some(name) = method.or(tree.part(node, "member")) else {
            return;
        };
        let class = tree.ancestors(node).find(|&above| tree.has(above, "class"));
        // The functions outside all classes are as one more.
        if class.is_none() && method.is_some() && !positions.contains_key(&0) {
            positions.insert(0, self.classes.len());
            self.classes.push(Class::default());
        }
        let Some(&position) = class
            .or(method.map(|_| 0))
            .and_then(|own| positions.get(&own))
        else {
            return;
        };
        let parameters = tree.part(node, "function.parameters").into_iter();
        let parameters = parameters.flat_map(|list| tree.subtree(list));
        let shape = (parameters.filter_map(|own| tree.part(own, "local.type")))
            .chain(tree.parts(node, "function.signature"))
            .chain(tree.parts(node, "member.type"));
        let member = Member {
            name: tree.text(name),
            shape: shape.map(|part| tree.squeezed(part) + " ").collect(),
            modifiers: Vec::from_iter(
                tree.parts(node, "member.modifier")
                    .map(|own| tree.text(own)),
            ),
        };
        let owners = self.by_member.entry(member.name).or_default();
        if owners.last() != Some(&position) {
            owners.push(position);
        }
        let class = &mut self.classes[position];
        match method {
            Some(_) => class.methods.push(member),
            None => class.fields.push(member),
        }
    }

    /// Without an `owner`, those of any enum that has the name.
    pub fn variants_beside(&self, name: &str, owner: Option<&str>) -> Vec<&str> {
        let of = |constants| nearest_alike(Vec::as_slice(constants), name);
        match owner.and_then(|owner| owner.rsplit('.').next()) {
            Some(owner) => self.enums.get(owner).map_or(Vec::new(), of),
            None => self.enums.values().flat_map(of).collect(),
        }
    }

    pub fn defines(&self, function: &str) -> bool {
        self.defined.contains(function)
    }

    pub fn classes_named<'i>(
        &'i self,
        name: &str,
    ) -> impl Iterator<Item = &'i Class<'a>> + Clone + use<'i, 'a> {
        let positions = self.by_name.get(name).into_iter().flatten();
        positions.map(|&at| &self.classes[at])
    }

    pub fn classes_with(&self, member: &str) -> impl Iterator<Item = &Class<'a>> {
        let positions = self.by_member.get(member).into_iter().flatten();
        positions.map(|&at| &self.classes[at])
    }
}
