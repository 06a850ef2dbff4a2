//! `seed init` for a Java project: drafts a `call` unit from the signature of a method, and from that of
//! a constructor if the method needs an object.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use tree_sitter::Node;

use super::files;
use super::structure::{Structure, children, has_modifier, parse, subtree};
use crate::domain::error::Result;
use crate::domain::text;
use crate::lang::draft::boundaries::{self, Choice};
use crate::lang::draft::{Compared, Draft, Offer, Operand, Parameter};
use crate::subject::config;

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// By its own name: its name from the top of its file, and its constants.
type Enums = HashMap<String, (String, Vec<String>)>;

/// One for each method of a class at the top of a file, unless it is private. `wanted` is the name that the user gave.
pub fn offers(root: &Path, wanted: Option<&str>) -> Result<Vec<Offer>> {
    let config = config::load(root, None)?;
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(root).ok()?.to_str()?;
        text::read_source(&path, name)
            .ok()
            .filter(|_| config.admits(name))
    };
    Ok(offers_in(
        &Vec::from_iter(files::tests_and_others(root).1.into_iter().filter_map(read)),
        wanted,
    ))
}

fn offers_in(texts: &[String], wanted: Option<&str>) -> Vec<Offer> {
    let (trees, mut enums, mut counts) = (
        Vec::from_iter(texts.iter().map(|text| parse(text))),
        Enums::new(),
        HashMap::<&str, usize>::new(),
    );
    for (text, tree) in texts.iter().zip(&trees) {
        for class in children(tree.root_node()) {
            *counts.entry(field(text, class, "name")).or_default() += 1;
            for own in subtree(class).filter(|own| own.kind() == "enum_declaration") {
                let constants = members(own)
                    .into_iter()
                    .filter(|own| own.kind() == "enum_constant");
                let path = [class, own]
                    .map(|own| field(text, own, "name"))
                    .into_iter()
                    .dedup()
                    .join(".");
                enums.insert(
                    field(text, own, "name").into(),
                    (
                        path,
                        constants
                            .map(|own| field(text, own, "name").into())
                            .collect(),
                    ),
                );
            }
        }
    }
    let mut offers = Vec::new();
    for (text, tree) in texts.iter().zip(&trees) {
        let structure = Structure::of(text);
        for node in children(tree.root_node()) {
            let name = field(text, node, "name");
            let package = if counts[name] > 1 {
                &*structure.package
            } else {
                ""
            };
            let class = Class {
                text,
                node,
                structure: &structure,
                enums: &enums,
                name: format!("{package}{name}"),
            };
            let methods = class.usable("method_declaration");
            for short in methods.iter().map(|&own| field(text, own, "name")).unique() {
                let overloads = Vec::from_iter(
                    methods
                        .iter()
                        .filter(|&&own| field(text, own, "name") == short),
                );
                let drafts = overloads
                    .iter()
                    .map(|&&own| class.draft(own, overloads.len() > 1));
                let path = format!("{}{name}.{short}", structure.package);
                offers.extend(
                    drafts
                        .max_by_key(|own| own.as_ref().ok().map(|own| own.parameters.len()))
                        .map(|draft| Offer {
                            is_named: wanted
                                .is_some_and(|wanted| path.ends_with(&format!(".{wanted}"))),
                            short: short.to_owned(),
                            draft,
                            path,
                        }),
                );
            }
        }
    }
    offers
}

fn field<'t>(text: &'t str, node: Node, name: &str) -> &'t str {
    node.child_by_field_name(name)
        .map_or("", |own| &text[own.byte_range()])
}

fn members(class: Node) -> Vec<Node> {
    let own = class
        .child_by_field_name("body")
        .map(children)
        .unwrap_or_default();
    let flattened = |own| {
        if Node::kind(&own) == "enum_body_declarations" {
            children(own)
        } else {
            vec![own]
        }
    };
    own.into_iter().flat_map(flattened).collect()
}

struct Class<'a> {
    text: &'a str,
    node: Node<'a>,
    structure: &'a Structure,
    enums: &'a Enums,
    /// As a call must write it.
    name: String,
}

impl<'a> Class<'a> {
    fn text(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn usable(&self, kind: &str) -> Vec<Node<'a>> {
        let mut all = members(self.node);
        all.retain(|&own| own.kind() == kind && !has_modifier(own, "private"));
        all
    }

    fn draft(&self, method: Node, is_overloaded: bool) -> std::result::Result<Draft, String> {
        if field(self.text, method, "type") == "void" {
            return Err("it returns nothing to compare".into());
        }
        let (object, mut parameters) = if has_modifier(method, "static") {
            (self.name.clone(), Vec::new())
        } else {
            self.object()?
        };
        let arguments = self.arguments(method, is_overloaded, &mut parameters)?;
        Draft::new(
            format!("{object}.{}({arguments})", field(self.text, method, "name")),
            parameters,
        )
    }

    /// An expression that makes one, with the constructor that takes most values.
    fn object(&self) -> std::result::Result<(String, Vec<Parameter>), String> {
        let mut constructors = self.usable("constructor_declaration");
        let has_own = members(self.node)
            .iter()
            .any(|own| own.kind() == "constructor_declaration");
        // A record has its parameters where a constructor does, and a class with none has none.
        constructors
            .extend((self.node.kind() == "record_declaration" || !has_own).then_some(self.node));
        let can_be_made = ["class_declaration", "record_declaration"].contains(&self.node.kind())
            && !has_modifier(self.node, "abstract");
        let made = constructors
            .iter()
            .filter(|_| can_be_made)
            .filter_map(|&own| {
                let mut parameters = Vec::new();
                let arguments = self
                    .arguments(own, constructors.len() > 1, &mut parameters)
                    .ok()?;
                Some((format!("new {}({arguments})", self.name), parameters))
            });
        made.max_by_key(|own| own.1.len())
            .ok_or_else(|| format!("no constructor of `{}` takes plain values", self.name))
    }

    fn arguments(
        &self,
        function: Node,
        states_types: bool,
        parameters: &mut Vec<Parameter>,
    ) -> std::result::Result<String, String> {
        let mut arguments = Vec::new();
        for declared in function
            .child_by_field_name("parameters")
            .map(children)
            .unwrap_or_default()
        {
            let (own, kind) = (
                field(self.text, declared, "name"),
                field(self.text, declared, "type").replace(' ', ""),
            );
            let compared = self.compared(own, function);
            let Some((kind, choices)) = self.choices(&kind, &compared) else {
                return Err(format!("no values are known for `{}`", self.text(declared)));
            };
            let is_taken = parameters
                .iter()
                .any(|other| other.name.eq_ignore_ascii_case(own));
            let name = if is_taken {
                format!("{own}2")
            } else {
                own.to_owned()
            };
            arguments.push(if states_types || kind.contains('<') {
                format!("{{{name} as {kind}}}")
            } else {
                format!("{{{name}}}")
            });
            parameters.push(Parameter::new(name, choices, compared));
        }
        Ok(arguments.join(", "))
    }

    /// With the type as a call must write it.
    fn choices(&self, kind: &str, compared: &Compared) -> Option<(String, Vec<Choice>)> {
        let generic = kind.strip_suffix('>').and_then(|own| own.split_once('<'));
        let list =
            generic.filter(|(outer, _)| ["List", "Set", "Collection", "Iterable"].contains(outer));
        if let Some(item) = kind
            .strip_suffix("[]")
            .or(list.map(|(_, item)| item))
            .filter(|item| !item.contains(['<', '[']))
        {
            let (written, items) = self.choices(item, &Compared::default())?;
            return Some((
                kind.replacen(item, &written, 1),
                boundaries::lists(&items, compared),
            ));
        }
        let primitive = match kind {
            "byte" | "Byte" => "i8",
            "short" | "Short" => "i16",
            "int" | "Integer" => "i32",
            "long" | "Long" | "BigInteger" | "BigDecimal" => "i64",
            "float" | "Float" | "double" | "Double" => "f64",
            "boolean" | "Boolean" => "bool",
            "char" | "Character" => "char",
            "String" | "CharSequence" => "str",
            _ => {
                let (path, constants) = self
                    .enums
                    .get(kind.rsplit('.').next()?)
                    .filter(|own| !own.1.is_empty())?;
                return Some((
                    path.clone(),
                    constants
                        .iter()
                        .map(|own| (own.clone(), own.clone()))
                        .collect(),
                ));
            }
        };
        Some((kind.to_owned(), boundaries::primitive(primitive, compared)?))
    }

    fn compared(&self, name: &str, function: Node) -> Compared {
        let mut compared = Compared::default();
        for node in subtree(function) {
            let part = |own| node.child_by_field_name(own);
            let pairs = match node.kind() {
                "binary_expression"
                    if COMPARISONS.contains(&field(self.text, node, "operator")) =>
                {
                    Vec::from_iter(part("left").zip(part("right")))
                }
                // As in `name.startsWith("-")`.
                "method_invocation" => Vec::from_iter(
                    part("object").zip(part("arguments").and_then(|own| own.named_child(0))),
                ),
                "switch_expression" => {
                    let labels = subtree(node).filter(|own| own.kind() == "switch_label");
                    part("condition")
                        .into_iter()
                        .cartesian_product(Vec::from_iter(labels))
                        .collect()
                }
                _ => Vec::new(),
            };
            for (subject, other) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
                let mut words = self
                    .text(subject)
                    .trim_start_matches('(')
                    .split(['.', '[', '(', ')']);
                if words.next() == Some(name) {
                    let operand = if matches!(words.next(), Some("length" | "size")) {
                        Operand::Length
                    } else {
                        Operand::Value
                    };
                    self.add_literals(other, operand, &mut compared);
                }
            }
        }
        compared
    }

    fn add_literals(&self, expression: Node, operand: Operand, compared: &mut Compared) {
        for node in subtree(expression) {
            let constant = self
                .structure
                .constants
                .iter()
                .find(|own| own.name == self.text(node));
            let text = constant.map_or(self.text(node), |own| &self.text[own.value.clone()]);
            if constant.is_none() && !node.kind().ends_with("_literal") {
                continue;
            }
            let number = text.replace('_', "");
            let number = number.trim_end_matches(['l', 'L', 'f', 'F', 'd', 'D']);
            if number.parse::<f64>().is_ok() {
                let sign = if self.text[..node.start_byte()].ends_with('-') {
                    "-"
                } else {
                    ""
                };
                compared.add_number(format!("{sign}{number}"), operand);
            } else if text.starts_with(['"', '\'']) && !text.contains('\\') {
                compared.add_text(text[1..text.len() - 1].to_owned());
            } else if text != "null" {
                compared.leave_out(text.to_owned());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drafted(text: &str) -> std::result::Result<Draft, String> {
        offers_in(&[text.to_owned()], None).remove(0).draft
    }

    #[test]
    fn values_come_from_types_and_comparisons() {
        let draft = drafted(
            "class Fare { static final int OLD = 65; enum Zone { INNER, OUTER } Fare(long age) {}
            int price(int age, Zone zone, String kind, List<Zone> via) {
                switch (kind) { case \"week\": return 1; } return age >= OLD ? 1 : 2; } }",
        )
        .unwrap();
        assert_eq!(
            draft.call,
            "new Fare({age}).price({age2}, {zone}, {kind}, {via as List<Fare.Zone>})"
        );
        let model = draft.model("Fare.price");
        for line in [
            "64.",
            "65.",
            "66.",
            "OUTER.",
            "[value \"week\"]",
            "2147483647",
        ] {
            assert!(model.contains(line), "{line} in {model}");
        }
    }

    #[test]
    fn of_overloads_the_richest_is_taken_with_its_types_stated() {
        let draft = drafted(
            "class A { static int f(int a) {} static int f(int a, char b) {} static int f(A a, A b, A c) {} }",
        );
        assert_eq!(draft.unwrap().call, "A.f({a as int}, {b as char})");
    }

    #[test]
    fn a_method_that_cannot_be_drafted_says_why() {
        let why = |text| drafted(text).err().unwrap();
        assert!(why("class A { static int f(Socket s) {} }").contains("`Socket s`"));
        assert!(why("class A { static void f(int a) {} }").contains("returns nothing"));
        assert!(why("class A { private A() {} int f(int a) {} }").contains("no constructor"));
    }
}
