//! What instrumenting needs to know of one file: its bodies, its constants, and where probes go.

use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::grammar::JAVA;

const LOOPS: [&str; 4] = [
    "while_statement",
    "do_statement",
    "for_statement",
    "enhanced_for_statement",
];
const BLOCKS: [&str; 3] = ["block", "constructor_body", "switch_block_statement_group"];
/// Each of these statements is an expression or little more.
const SIMPLE: [&str; 10] = [
    "expression_statement",
    "local_variable_declaration",
    "return_statement",
    "throw_statement",
    "yield_statement",
    "assert_statement",
    "explicit_constructor_invocation",
    "field_declaration",
    "constant_declaration",
    "resource",
];

#[derive(Default)]
pub struct Structure {
    /// With a dot at its end, unless it is empty.
    pub package: String,
    /// Those at the top of the file, without their package.
    pub classes: Vec<String>,
    /// The outermost, in order.
    pub bodies: Vec<Body>,
    pub constants: Vec<Constant>,
    /// In order.
    pub clauses: Vec<Clause>,
    pub regions: Vec<Region>,
    /// In the order in which they are put in.
    pub probes: Vec<Probe>,
}

/// That of a method, a constructor or an initialiser.
pub struct Body {
    /// Between the braces, and after the call of another constructor.
    pub inside: Range<usize>,
    pub is_method: bool,
    /// A copy could not stand on one line, or would change the names of anonymous classes.
    pub is_unique: bool,
}

/// A field whose value the compiler may copy to wherever it is used.
pub struct Constant {
    pub name: String,
    pub value: Range<usize>,
    pub is_private: bool,
}

/// An expression with all that its types depend on. An error that an edit in it causes is in it too.
pub struct Clause {
    pub range: Range<usize>,
    /// Not so: it decides the type of a variable, or whether one is there.
    pub binds: bool,
}

/// Code that starts to run whenever its probe does.
pub struct Region {
    pub range: Range<usize>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Statement,
    Branch,
    Other,
}

pub struct Probe {
    pub at: usize,
    /// Where the probe that it closes is; else the same.
    pub opened_at: usize,
    /// `#` stands for the number of its region, and `@` for the class of probes.
    pub text: &'static str,
    /// None if it only counts steps.
    pub region: Option<usize>,
    /// What ends goes before what starts, and each nests as its nodes do.
    order: (bool, isize),
}

/// A node with what lies around it.
#[derive(Clone, Copy)]
struct Visit<'t> {
    node: Node<'t>,
    parent: Node<'t>,
    depth: isize,
    in_body: bool,
    in_clause: bool,
    /// It must stay a constant.
    is_fixed: bool,
}

pub fn parse(text: &str) -> tree_sitter::Tree {
    let mut parser = Parser::new();
    parser
        .set_language(&(JAVA.language)())
        .expect("the grammar suits this tree-sitter");
    parser.parse(text, None).expect("parsing has no time limit")
}

/// Without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|own| !own.is_extra())
        .collect()
}

/// The node first, in the order of the text.
pub fn subtree(node: Node) -> impl Iterator<Item = Node> {
    let mut due = vec![node];
    std::iter::from_fn(move || {
        let next = due.pop()?;
        due.extend(children(next).into_iter().rev());
        Some(next)
    })
}

pub fn has_modifier(declaration: Node, word: &str) -> bool {
    let modifiers = declaration.child(0).filter(|own| own.kind() == "modifiers");
    modifiers.is_some_and(|all| all.children(&mut all.walk()).any(|own| own.kind() == word))
}

fn is_field(parent: Node, name: &str, node: Node) -> bool {
    parent.child_by_field_name(name) == Some(node)
}

impl Structure {
    pub fn of(text: &str) -> Structure {
        let (tree, mut structure) = (parse(text), Structure::default());
        let root = tree.root_node();
        for node in children(root) {
            if node.kind() == "package_declaration" {
                structure.package = children(node).last().map_or(String::new(), |name| {
                    format!("{}.", &text[name.byte_range()])
                });
            }
            let name = node.child_by_field_name("name");
            structure
                .classes
                .extend(name.map(|name| text[name.byte_range()].to_owned()));
        }
        let bindings = Vec::from_iter(
            subtree(root)
                .filter(|&node| binds(node, text))
                .map(|node| node.start_byte()),
        );
        let has_binding = |node: Node| {
            bindings
                .get(bindings.partition_point(|&at| at < node.start_byte()))
                .is_some_and(|&at| at < node.end_byte())
        };
        let mut due = vec![Visit {
            node: root,
            parent: root,
            depth: 0,
            in_body: false,
            in_clause: false,
            is_fixed: false,
        }];
        while let Some(mut visit) = due.pop() {
            let node = visit.node;
            structure.add_probes(visit, &has_binding);
            visit.is_fixed |= ["annotation", "switch_label"].contains(&node.kind())
                || structure.add_constants(node, text);
            visit.in_body |= structure.add_body(visit);
            if !visit.in_clause && is_clause(visit) {
                visit.in_clause = true;
                structure.clauses.push(Clause {
                    range: node.byte_range(),
                    binds: has_binding(node),
                });
            }
            let inner = |child| Visit {
                node: child,
                parent: node,
                depth: visit.depth + 1,
                ..visit
            };
            due.extend(children(node).into_iter().rev().map(inner));
        }
        structure
            .probes
            .sort_by_key(|probe| (probe.at, probe.order));
        structure
    }

    /// Says whether the node declares any, in a class or a body.
    fn add_constants(&mut self, node: Node, text: &str) -> bool {
        let is_final = node.kind() == "constant_declaration"
            || (["field_declaration", "local_variable_declaration"].contains(&node.kind())
                && has_modifier(node, "final"));
        let is_plain = |own: Node| {
            ["integral_type", "floating_point_type", "boolean_type"].contains(&own.kind())
                || ["String", "java.lang.String", "var"].contains(&&text[own.byte_range()])
        };
        if !is_final || !node.child_by_field_name("type").is_some_and(is_plain) {
            return false;
        }
        let is_computed = |own: Node| {
            [
                "method_invocation",
                "object_creation_expression",
                "array_access",
                "array_initializer",
            ]
            .contains(&own.kind())
        };
        let parts =
            |own| Node::child_by_field_name(own, "name").zip(own.child_by_field_name("value"));
        let declarators = children(node);
        let constants = Vec::from_iter(
            declarators
                .iter()
                .filter_map(parts)
                .filter(|(_, value)| !subtree(*value).any(is_computed)),
        );
        for (name, value) in constants
            .iter()
            .filter(|_| node.kind() != "local_variable_declaration")
        {
            self.constants.push(Constant {
                name: text[name.byte_range()].to_owned(),
                value: value.byte_range(),
                is_private: has_modifier(node, "private"),
            });
        }
        !constants.is_empty()
    }

    /// Says whether the node is one.
    fn add_body(&mut self, visit: Visit) -> bool {
        let Visit { node, parent, .. } = visit;
        let owners = [
            "method_declaration",
            "constructor_declaration",
            "compact_constructor_declaration",
            "static_initializer",
            "class_body",
            "enum_body_declarations",
        ];
        if !["block", "constructor_body"].contains(&node.kind())
            || !owners.contains(&parent.kind())
            || node.has_error()
        {
            return false;
        }
        let call = children(node)
            .into_iter()
            .find(|own| own.kind() == "explicit_constructor_invocation");
        let inside =
            call.map_or(node.start_byte() + 1, |call| call.end_byte())..node.end_byte() - 1;
        if visit.in_body {
            self.open(inside.start, visit.depth, "@.step();", None);
        } else {
            let is_unique = subtree(node).any(|own| {
                [
                    "class_body",
                    "enum_body",
                    "interface_body",
                    "multiline_string_fragment",
                ]
                .contains(&own.kind())
            });
            self.bodies.push(Body {
                inside,
                is_method: parent.kind() == "method_declaration",
                is_unique,
            });
        }
        true
    }

    fn add_probes(&mut self, visit: Visit, has_binding: &dyn Fn(Node) -> bool) {
        let Visit {
            node,
            parent,
            depth,
            ..
        } = visit;
        let (kind, range) = (node.kind(), node.byte_range());
        let is_loop_body = LOOPS.contains(&parent.kind()) && is_field(parent, "body", node);
        let is_arm = parent.kind() == "if_statement" && !is_field(parent, "condition", node);
        if visit.is_fixed || node.has_error() || parent.is_error() {
            return;
        } else if is_loop_body {
            self.open(range.start, depth, "{@.step();", None);
            self.branch(range.start, depth, "@.take(#);");
            self.close(&range, depth, "}", None);
        } else if is_arm {
            let region = self.branch(range.start, depth, "{@.take(#);");
            self.close(&range, depth, "}", Some(region));
            if parent.child_by_field_name("alternative").is_none() {
                let region = self.region(0..0, Kind::Branch);
                self.close(&range, depth, "else{@.take(#);}", Some(region));
            }
        } else if parent.kind() == "switch_rule" && kind != "switch_label" {
            let yields = kind == "expression_statement" && is_value_of_switch(parent);
            let region = self.branch(range.start, depth, "{@.take(#);");
            self.reach(node, depth);
            self.open(
                range.start,
                depth,
                if yields { "yield " } else { "" },
                Some(region),
            );
            self.close(&range, depth, "}", Some(region));
        } else if parent.kind() == "catch_clause" && kind == "block" {
            self.branch(range.start + 1, depth, "@.take(#);");
        } else if parent.kind() == "switch_block_statement_group"
            && kind != "switch_label"
            && children(parent)
                .into_iter()
                .find(|own| own.kind() != "switch_label")
                == Some(node)
        {
            self.branch(range.start, depth, "@.take(#);");
        }
        let is_statement = is_loop_body || is_arm || BLOCKS.contains(&parent.kind());
        if is_statement
            && !["block", "switch_label", "explicit_constructor_invocation"].contains(&kind)
        {
            self.reach(node, depth);
        }
        if !visit.in_body || !["ternary_expression", "binary_expression"].contains(&parent.kind()) {
            return;
        }
        let operator = parent.child_by_field_name("operator").map(|own| own.kind());
        if is_field(parent, "condition", node) && !has_binding(node) {
            let arm = |name| {
                parent
                    .child_by_field_name(name)
                    .map_or(0..0, |own| own.byte_range())
            };
            let first = self.region(arm("consequence"), Kind::Branch);
            self.region(arm("alternative"), Kind::Branch);
            self.open(range.start, depth, "@.choose(#,", Some(first));
            self.close(&range, depth, ")", Some(first));
        } else if matches!(operator, Some("&&" | "||"))
            && is_field(parent, "right", node)
            && !has_binding(parent)
        {
            let region = self.region(range.clone(), Kind::Other);
            self.open(range.start, depth, "(@.reach(#)&&", Some(region));
            self.close(&range, depth, ")", Some(region));
        }
    }

    fn region(&mut self, range: Range<usize>, kind: Kind) -> usize {
        self.regions.push(Region { range, kind });
        self.regions.len() - 1
    }

    fn reach(&mut self, statement: Node, depth: isize) {
        let kind = if statement.kind() == "block" {
            Kind::Other
        } else {
            Kind::Statement
        };
        let region = self.region(statement.byte_range(), kind);
        self.open(
            statement.start_byte(),
            depth,
            "@.REACHED[#]=1;",
            Some(region),
        );
    }

    fn branch(&mut self, at: usize, depth: isize, text: &'static str) -> usize {
        let region = self.region(0..0, Kind::Branch);
        self.open(at, depth, text, Some(region));
        region
    }

    fn open(&mut self, at: usize, depth: isize, text: &'static str, region: Option<usize>) {
        self.probes.push(Probe {
            at,
            opened_at: at,
            text,
            region,
            order: (true, depth),
        });
    }

    fn close(
        &mut self,
        range: &Range<usize>,
        depth: isize,
        text: &'static str,
        region: Option<usize>,
    ) {
        self.probes.push(Probe {
            at: range.end,
            opened_at: range.start,
            text,
            region,
            order: (false, -depth),
        });
    }

    pub fn qualified_classes(&self) -> Vec<String> {
        self.classes
            .iter()
            .map(|class| format!("{}{class}", self.package))
            .collect()
    }

    /// The position of the region that is reached whenever the body around these bytes is.
    pub fn first_region_of_body(&self, range: &Range<usize>) -> Option<usize> {
        let body = &self.bodies[self.body_around(range)?];
        self.regions
            .iter()
            .position(|own| body.inside.contains(&own.range.start))
    }

    /// The position of the body that holds these bytes.
    pub fn body_around(&self, range: &Range<usize>) -> Option<usize> {
        let next = self
            .bodies
            .partition_point(|body| body.inside.start <= range.start);
        next.checked_sub(1)
            .filter(|&at| range.end <= self.bodies[at].inside.end)
    }

    /// The position of the clause that holds these bytes.
    pub fn clause_around(&self, range: &Range<usize>) -> Option<usize> {
        let next = self
            .clauses
            .partition_point(|own| own.range.start <= range.start);
        next.checked_sub(1)
            .filter(|&at| range.end <= self.clauses[at].range.end)
    }

    /// The position of the smallest region that holds these bytes.
    pub fn region_around(&self, range: &Range<usize>) -> Option<usize> {
        let regions = self.regions.iter().map(|own| &own.range).enumerate();
        let around = regions.filter(|(_, own)| own.contains(&range.start) && range.end <= own.end);
        Some(around.min_by_key(|(_, own)| own.len())?.0)
    }
}

fn is_clause(Visit { node, parent, .. }: Visit) -> bool {
    let is_header = (LOOPS.contains(&parent.kind()) && !is_field(parent, "body", node))
        || (is_field(parent, "condition", node) && parent.kind() != "ternary_expression")
        || (parent.kind() == "synchronized_statement" && node.kind() != "block");
    // The elements of a table have no bearing on each other.
    let is_table = |own: &Node| {
        own.child_by_field_name("value")
            .is_some_and(|value| value.kind() == "array_initializer")
    };
    is_header
        || parent.kind() == "array_initializer"
        || (parent.kind() == "enum_constant" && node.kind() == "argument_list")
        || node.kind() == "guard"
        || (SIMPLE.contains(&node.kind()) && !children(node).iter().any(is_table))
}

fn binds(node: Node, text: &str) -> bool {
    let is_inside = |own: Node| !["expression_statement", "for_statement"].contains(&own.kind());
    match node.kind() {
        "instanceof_expression" => ["name", "pattern"]
            .iter()
            .any(|part| node.child_by_field_name(part).is_some()),
        "assignment_expression" => node.parent().is_some_and(is_inside),
        "type_identifier" => &text[node.byte_range()] == "var",
        _ => false,
    }
}

/// The grammar has one kind of node for a switch that is a statement and one that has a value.
fn is_value_of_switch(rule: Node) -> bool {
    let switch = rule.parent().and_then(|block| block.parent());
    let Some((switch, around)) = switch.and_then(|own| Some((own, own.parent()?))) else {
        return false;
    };
    // It may be all of an arm of another.
    if let Some(outer) = around
        .parent()
        .filter(|own| around.kind() == "expression_statement" && own.kind() == "switch_rule")
    {
        return is_value_of_switch(outer);
    }
    let holds_statements = ["expression_statement", "labeled_statement", "if_statement"];
    !(BLOCKS.contains(&around.kind())
        || holds_statements.contains(&around.kind())
        || (LOOPS.contains(&around.kind()) && is_field(around, "body", switch)))
}
