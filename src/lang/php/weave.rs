//! Weaves calls of `runtime/Probes.php` into a source. Every line keeps its number.

use std::ops::Range;
use std::path::Path;

use tree_sitter::{Node, Parser};

use super::grammar::PHP;
use crate::domain::edit::{Edit, edited};

const PROBES: &str = r"\Seed\Probes";
/// PHP allows no call in these. What is in them counts as run when the code around it is.
const CONSTANT: [&str; 7] = [
    "attribute_list",
    "const_declaration",
    "declare_directive",
    "enum_case",
    "formal_parameters",
    "property_declaration",
    "static_variable_declaration",
];
/// Statements that do nothing where they stand, or that nothing may precede.
const PASSIVE: [&str; 11] = [
    "class_declaration",
    "compound_statement",
    "declare_statement",
    "empty_statement",
    "enum_declaration",
    "function_definition",
    "interface_declaration",
    "named_label_statement",
    "namespace_definition",
    "namespace_use_declaration",
    "trait_declaration",
];
/// In these, one statement may follow another.
const LISTS: [&str; 5] = [
    "program",
    "compound_statement",
    "colon_block",
    "case_statement",
    "default_statement",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Statement,
    Branch,
    Other,
}

/// No code within its range runs unless its probe has.
pub struct Region {
    pub range: Range<usize>,
    pub kind: Kind,
}

pub struct Woven {
    pub text: String,
    pub regions: Vec<Region>,
}

struct Weaver<'a> {
    text: &'a str,
    first: usize,
    regions: Vec<Region>,
    edits: Vec<Edit>,
    /// The statement that loads the runtime, until it has been placed.
    loader: Option<String>,
    /// The `<?=` that the next statement follows.
    echo_tag: Option<Range<usize>>,
}

enum Step<'t> {
    /// A node, with its parent.
    Enter(Node<'t>, Node<'t>),
    Close(Edit),
}

/// The regions are numbered from `first`. `runtime` is the folder of `Probes.php`. A text that the
/// grammar cannot read gets none, since a probe in the wrong place would hide a fault.
pub fn weave(text: &str, first: usize, runtime: &Path) -> Woven {
    let mut parser = Parser::new();
    (parser.set_language(&(PHP.language)())).expect("the grammar suits this tree-sitter");
    let tree = parser.parse(text, None).expect("parsing has no time limit");
    let folder = runtime.to_string_lossy();
    let folder = folder.replace('\\', r"\\").replace('\'', r"\'");
    let mut weaver = Weaver {
        text,
        first,
        regions: Vec::new(),
        edits: Vec::new(),
        loader: Some(format!("require_once '{folder}/Probes.php';")),
        echo_tag: None,
    };
    let root = tree.root_node();
    let mut steps = Vec::from_iter((!root.has_error()).then_some(Step::Enter(root, root)));
    while let Some(step) = steps.pop() {
        match step {
            Step::Close(edit) => weaver.edits.push(edit),
            Step::Enter(node, parent) => {
                let closing = weaver.open(node, parent);
                steps.extend(closing.map(|own| Step::Close(Edit::insert(node.end_byte(), own))));
                if !CONSTANT.contains(&node.kind()) {
                    let children = Vec::from_iter(node.named_children(&mut node.walk()));
                    steps.extend(children.into_iter().rev().map(|own| Step::Enter(own, node)));
                }
            }
        }
    }
    Woven {
        text: edited(text, &weaver.edits),
        regions: weaver.regions,
    }
}

impl Weaver<'_> {
    /// A call that marks a new region.
    fn probe(&mut self, range: Range<usize>, kind: Kind) -> String {
        self.regions.push(Region { range, kind });
        format!("{PROBES}::hit({})", self.first + self.regions.len() - 1)
    }

    /// Puts in what precedes a node, and returns what is to follow it.
    fn open(&mut self, node: Node, parent: Node) -> Option<&'static str> {
        match node.kind() {
            "php_tag" if &self.text[node.byte_range()] == "<?=" => {
                self.echo_tag = Some(node.byte_range());
                None
            }
            "case_statement" | "default_statement" => {
                let mut cursor = node.walk();
                let mut children = node.children(&mut cursor);
                let colon = children.find(|own| matches!(own.kind(), ":" | ";"))?;
                let probe = self.probe(0..0, Kind::Branch);
                (self.edits).push(Edit::insert(colon.end_byte(), format!(" {probe};")));
                None
            }
            kind if kind.ends_with("_statement") || PASSIVE.contains(&kind) => {
                self.statement(node, parent)
            }
            "const_declaration" if LISTS.contains(&parent.kind()) => self.statement(node, parent),
            _ => self.expression(node, parent),
        }
    }

    fn statement(&mut self, node: Node, parent: Node) -> Option<&'static str> {
        let (kind, mut probes) = (node.kind(), String::new());
        let may_follow_code = !matches!(
            kind,
            "declare_statement" | "namespace_definition" | "empty_statement"
        ) && parent.kind() != "namespace_definition";
        if let Some(loader) = self.loader.take_if(|_| may_follow_code) {
            probes = format!("{loader} {}; ", self.probe(0..self.text.len(), Kind::Other));
        }
        if !PASSIVE.contains(&kind) {
            probes += &format!("{}; ", self.probe(node.byte_range(), Kind::Statement));
        }
        let is_alone = !LISTS.contains(&parent.kind());
        let brace = if is_alone { "{" } else { "" };
        self.edits.push(match self.echo_tag.take() {
            Some(tag) => Edit::new(tag, format!("<?php {brace} {probes}echo ")),
            None if probes.is_empty() => return None,
            None => Edit::insert(node.start_byte(), format!("{brace} {probes}")),
        });
        // `?>` may stand for its semicolon.
        is_alone.then_some(";}")
    }

    /// Conditions get a probe, and so does whatever a statement may run without.
    fn expression(&mut self, node: Node, parent: Node) -> Option<&'static str> {
        let is = |field: &str| parent.child_by_field_name(field) == Some(node);
        let is_lazy = |operator: Node| matches!(operator.kind(), "&&" | "||" | "and" | "or" | "??");
        let (is_condition, kind) = match parent.kind() {
            "if_statement" | "else_if_clause" | "while_statement" | "do_statement"
            | "for_statement"
                if is("condition") && node.kind() != "sequence_expression" =>
            {
                (true, Kind::Other)
            }
            "conditional_expression" if is("condition") => (
                parent.child_by_field_name("body").map(|_| true)?,
                Kind::Other,
            ),
            "conditional_expression" if is("body") || is("alternative") => (false, Kind::Other),
            "binary_expression"
                if is("right") && parent.child_by_field_name("operator").is_some_and(is_lazy) =>
            {
                (false, Kind::Other)
            }
            "arrow_function"
                if is("body") && parent.child_by_field_name("reference_modifier").is_none() =>
            {
                (false, Kind::Statement)
            }
            "match_conditional_expression" | "match_default_expression"
                if is("return_expression") =>
            {
                (false, Kind::Branch)
            }
            _ => return None,
        };
        let probe = self.probe(node.byte_range(), kind);
        let (opening, closing) = if is_condition {
            // The next two regions are its outcomes.
            (0..2).for_each(|_| drop(self.probe(0..0, Kind::Branch)));
            (format!("({PROBES}::branch({probe}, (bool) ("), ")))")
        } else {
            (format!("({probe} < 0 ?: ("), "))")
        };
        self.edits.push(Edit::insert(node.start_byte(), opening));
        Some(closing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn woven(text: &str) -> String {
        let text = weave(text, 0, Path::new("r")).text;
        let text = text.replace("require_once 'r/Probes.php';", "LOAD");
        text.replace(r"\Seed\Probes::", "")
    }

    #[test]
    fn the_runtime_is_loaded_as_early_as_php_allows() {
        assert_eq!(
            woven(
                "<?php declare(strict_types=1); namespace A { class B { const C = 1 ? 2 : 3; } }"
            ),
            "<?php declare(strict_types=1); namespace A {  LOAD hit(0); class B { const C = 1 ? 2 : 3; } }"
        );
        assert_eq!(
            woven("<p><?= $a ?></p>"),
            "<p><?php  LOAD hit(0); hit(1); echo  $a ?></p>"
        );
    }

    #[test]
    fn a_lone_statement_gets_braces() {
        assert_eq!(
            woven("<?php if ($a) f() ?>"),
            "<?php  LOAD hit(0); hit(1); if (branch(hit(2), (bool) (($a)))) { hit(5); f();} ?>"
        );
    }
}
