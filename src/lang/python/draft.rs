//! `seed init` for a Python project: drafts a `call` unit from the signature of a public function.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use super::files::Files;
use super::grammar::PYTHON;
use crate::domain::error::Result;
use crate::domain::text;
use crate::lang::draft::boundaries::{self, Choice};
use crate::lang::draft::{Compared, Draft, Offer, Operand, Parameter};
use crate::operators::tree::{Id, Tree};
use crate::subject::config;

const COMPARISONS: [&str; 8] = ["<", "<=", ">", ">=", "==", "!=", "in", "not in"];

/// One for each public function at the top of a module. `wanted` is the name that the user gave.
pub fn offers(root: &Path, wanted: Option<&str>) -> Result<Vec<Offer>> {
    let (files, config) = (Files::under(root), config::load(root, None)?);
    let (folders, mut offers) = (files.import_path(root), Vec::new());
    for file in files.sources(&config) {
        let path = root.join(file).with_extension("");
        let inside = folders
            .iter()
            .find_map(|folder| path.strip_prefix(folder).ok());
        let parts = inside
            .into_iter()
            .flatten()
            .map(|part| part.to_string_lossy());
        let module = parts.filter(|part| part != "__init__").join(".");
        let is_importable = !module.contains(['-', ' ']) && !module.ends_with("__main__");
        let Some(text) = text::read_source(&root.join(file), file)
            .ok()
            .filter(|_| is_importable)
        else {
            continue;
        };
        let tree = Tree::parse(&text, &PYTHON);
        let own = Module::of(&tree);
        // A later definition replaces an earlier one, as it does its overloads.
        for &(name, function) in own
            .functions
            .iter()
            .rev()
            .unique_by(|own| own.0)
            .collect_vec()
            .into_iter()
            .rev()
        {
            let path = format!("{module}.{name}");
            offers.push(Offer {
                is_named: wanted.is_some_and(|wanted| path.ends_with(&format!(".{wanted}"))),
                short: name.to_owned(),
                draft: own.draft(function, &path),
                path,
            });
        }
    }
    Ok(offers)
}

struct Module<'a> {
    tree: &'a Tree<'a>,
    functions: Vec<(&'a str, Id)>,
    /// The values of its constants, and its classes.
    names: HashMap<&'a str, Id>,
}

impl<'a> Module<'a> {
    fn of(tree: &'a Tree<'a>) -> Module<'a> {
        let is_at_top = |&node: &Id| !tree.ancestors(node).any(|above| tree.has(above, "block"));
        let named = |tag, name| {
            let nodes = tree.tagged(tag).filter(is_at_top);
            nodes.filter_map(move |node| Some((tree.text(tree.part(node, name)?), node)))
        };
        let constants = tree.tagged("local").filter(is_at_top);
        let constants =
            constants.filter_map(|name| Some((tree.text(name), tree.part(name, "local.value")?)));
        let functions = named("function", "function.name");
        Module {
            tree,
            functions: functions
                .filter(|(name, _)| !name.starts_with('_'))
                .collect(),
            names: constants.chain(named("class", "class.name")).collect(),
        }
    }

    fn draft(&self, function: Id, path: &str) -> std::result::Result<Draft, String> {
        let tree = self.tree;
        let [list, body] = ["function.parameters", "function.body"]
            .map(|part| tree.part(function, part).unwrap_or(function));
        let gives = |node| tree.text(node) == "yield" || tree.text(node).starts_with("return ");
        if !tree.subtree(body).any(gives) {
            return Err("it returns nothing to compare".into());
        }
        let (mut arguments, mut parameters, mut by_keyword) = (Vec::new(), Vec::new(), false);
        for declared in tree.children(list) {
            by_keyword |= tree.text(declared).starts_with('*');
            let Some(node) = tree
                .subtree(declared)
                .take(2)
                .find(|&node| tree.has(node, "local"))
            else {
                continue;
            };
            let (name, has_default) = (
                tree.text(node),
                tree.children(declared).any(|part| tree.text(part) == "="),
            );
            let compared = self.compared(name, body);
            let annotation = tree
                .part(node, "local.type")
                .map(|own| tree.squeezed(own).replace("typing.", ""));
            let guess = || self.guess(node, body, &compared, has_default).to_owned();
            let kind = annotation.clone().unwrap_or_else(guess);
            let Some(choices) = self.choices(&kind, &compared) else {
                if !has_default {
                    return Err(format!(
                        "no values are known for `{name}`, of type `{kind}`"
                    ));
                }
                by_keyword = true;
                continue;
            };
            let keyword = if by_keyword {
                format!("{name}=")
            } else {
                String::new()
            };
            let stated = annotation.map_or(format!(" as {kind}"), |_| String::new());
            arguments.push(format!("{keyword}{{{name}{stated}}}"));
            parameters.push(Parameter::new(name.to_owned(), choices, compared));
        }
        Draft::new(format!("{path}({})", arguments.join(", ")), parameters)
    }

    /// The type of a parameter that has no annotation.
    fn guess(
        &self,
        parameter: Id,
        body: Id,
        compared: &Compared,
        has_default: bool,
    ) -> &'static str {
        let tree = self.tree;
        let is_number = |operator: Id| {
            ["-", "*", "/", "//", "**"].contains(&tree.text(operator))
                && (tree.neighbours(operator)).is_some_and(|(a, b)| {
                    [a, b]
                        .map(|own| tree.text(own))
                        .contains(&tree.text(parameter))
                })
        };
        match tree
            .part(parameter, "local.value")
            .and_then(|value| tree.stated_type(value))
        {
            Some(stated) if stated != "null" => stated,
            _ if compared.numbers.iter().any(|number| number.contains('.')) => "float",
            _ if !compared.numbers.is_empty() || tree.subtree(body).any(is_number) => "int",
            _ if has_default && compared.texts.is_empty() => "object",
            _ => "str",
        }
    }

    fn choices(&self, kind: &str, compared: &Compared) -> Option<Vec<Choice>> {
        let (outer, inner) = kind
            .trim_end_matches(']')
            .split_once('[')
            .unwrap_or((kind, ""));
        let literal = |text: &str| (text.to_owned(), text.to_owned());
        let optional = kind
            .strip_suffix("|None")
            .or((outer == "Optional").then_some(inner));
        if let Some(kind) = optional {
            return Some(
                [
                    vec![("none".into(), String::new())],
                    self.choices(kind, compared)?,
                ]
                .concat(),
            );
        }
        match outer {
            "int" => {
                let mut choices = boundaries::primitive("i128", compared)?;
                // Python's integers have no least and no most.
                choices.retain(|(name, value)| name == value);
                Some(choices)
            }
            "float" => boundaries::primitive("f64", compared),
            "bool" => Some(["False", "True"].map(literal).into()),
            "str" | "bytes" => boundaries::primitive("str", compared),
            "Literal" => Some(
                inner
                    .split(',')
                    .map(|own| literal(own.trim_matches(['"', '\''])))
                    .collect(),
            ),
            "list" | "List" | "set" | "Set" | "Sequence" | "Iterable" if !inner.contains('[') => {
                Some(boundaries::lists(
                    &self.choices(inner, &Compared::default())?,
                    compared,
                ))
            }
            _ => {
                let (tree, class) = (self.tree, *self.names.get(outer)?);
                let is_enum =
                    tree.has(class, "class") && tree.text(class).lines().next()?.contains("Enum");
                let members = tree
                    .subtree(class)
                    .filter(|&node| is_enum && tree.has(node, "member"));
                Some(members.map(|name| literal(tree.text(name))).collect_vec())
                    .filter(|own| !own.is_empty())
            }
        }
    }

    fn compared(&self, name: &str, body: Id) -> Compared {
        let (tree, mut compared) = (self.tree, Compared::default());
        for node in tree.subtree(body) {
            let pairs = if COMPARISONS.contains(&tree.text(node)) && tree.has(node, "operator") {
                Vec::from_iter(
                    tree.neighbours(node)
                        .into_iter()
                        .flat_map(|(a, b)| [(a, b), (b, a)]),
                )
            } else if tree.text(node) == "case" {
                let subject = tree
                    .ancestors(node)
                    .nth(3)
                    .and_then(|own| tree.children(own).nth(1));
                Vec::from_iter(
                    subject.zip(tree.parent(node).and_then(|own| tree.children(own).nth(1))),
                )
            } else {
                // As in `name.startswith("-")`.
                let object = tree
                    .part(node, "call.callee")
                    .and_then(|own| tree.part(own, "field.object"));
                Vec::from_iter(object.zip(tree.part(node, "call.argument")))
            };
            for (subject, other) in pairs {
                let operand = match tree.squeezed(subject) {
                    own if own == format!("len({name})") => Operand::Length,
                    own if own.split(['.', '[']).next() == Some(name) => Operand::Value,
                    _ => continue,
                };
                let constant = self
                    .names
                    .get(tree.text(other))
                    .filter(|&&own| !tree.has(own, "class"));
                self.add_literals(*constant.unwrap_or(&other), operand, &mut compared);
            }
        }
        compared
    }

    fn add_literals(&self, expression: Id, operand: Operand, compared: &mut Compared) {
        let tree = self.tree;
        // Only the keys of a dictionary are compared.
        let is_mapped =
            |node| tree.stated_type(expression) == Some("dict") && tree.has(node, "value");
        for node in tree.subtree(expression).filter(|&node| !is_mapped(node)) {
            let text = tree.text(node);
            if matches!(tree.stated_type(node), Some("int" | "float")) && !tree.has(node, "call") {
                let sign = if tree.text[..tree.range(node).start].ends_with('-') {
                    "-"
                } else {
                    ""
                };
                compared.add_number(format!("{sign}{}", text.replace('_', "")), operand);
            } else if tree.has(node, "string") {
                if text.starts_with(['"', '\'']) && !text.contains('\\') {
                    compared.add_text(text.trim_matches(['"', '\'']).to_owned())
                } else {
                    compared.leave_out(text.to_owned())
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drafted(text: &str) -> std::result::Result<Draft, String> {
        let tree = Tree::parse(text, &PYTHON);
        let module = Module::of(&tree);
        module.draft(module.functions[0].1, "m.f")
    }

    #[test]
    fn types_come_from_annotations_defaults_and_comparisons() {
        let text = "
LIMIT = 65
class Zone(Enum):
    INNER = 1
    OUTER = 2
def f(age, zone: Zone, kind, key=None, loud=False):
    match kind:
        case 'day' | 'week':
            return age >= LIMIT
";
        let draft = drafted(text).unwrap();
        assert_eq!(
            draft.call,
            "m.f({age as int}, {zone}, {kind as str}, loud={loud as bool})"
        );
        let model = draft.model("m.f");
        for line in ["64.", "65.", "66.", "OUTER.", "[value \"week\"]"] {
            assert!(model.contains(line), "{line} in {model}");
        }
    }

    #[test]
    fn a_function_that_cannot_be_drafted_says_why() {
        let why = |text| drafted(text).err().unwrap();
        assert!(why("def f(a: Socket): return a").contains("`a`, of type `Socket`"));
        assert!(why("def f(a: int): print(a)").contains("returns nothing"));
    }
}
